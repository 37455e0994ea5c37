/* No bound on the way down to a plan is above the plan's simulated step, and none drops a plan that
 * only just fits. `test_search_bounds FIRST COUNT` tries other seeds. */
#include <string.h>

#include "properties/generator.h"
#include "run/recast_experts.h"
#include "search/explorer.h"
#include "search/report/plan_name.h"
#include "search/values.h"
#include "support/support.h"

enum { SEEDS = 180, MARGIN_BYTES = 2 };

typedef struct {
    guint32 first, count;
} Seeds;

static gboolean leads_to(const RySpace *space, const RyBranch *branch, const RyPoint *point)
{
    RyKnob counting = ry_values_counting_layers(space, point);
    for (RyKnob knob = 0; knob < ry_level_chosen(branch->level); knob++)
        if (knob == counting
                ? branch->point.of[knob] == 0 || branch->point.of[knob] > point->of[knob]
                : branch->point.of[knob] != point->of[knob])
            return FALSE;
    return TRUE;
}

/* Follows the tree down to a point that the filter wants, or to the same with fewer layers counted.
 */
static RyBranch follow(const RySearch *search, const RyPoint *point, RyFilter filter, double step_s,
                       const char *what)
{
    RyBranch branch = {.point = search->space->start};
    while (branch.level < RY_LEVEL_PLAN) {
        g_autoptr(GArray) branches = ry_tree_branches(&search->tree, &branch, &filter, NULL);
        guint i = 0;
        while (i < branches->len &&
               !leads_to(search->space, &g_array_index(branches, RyBranch, i), point))
            i++;
        if (i == branches->len)
            fail_msg("dropped under level %d: %s", branch.level, what);
        branch = g_array_index(branches, RyBranch, i);
        if (branch.bound_s > step_s * (1 + 1e-6))
            fail_msg("%.9g s at level %d, for a step of %.9g s: %s", branch.bound_s, branch.level,
                     step_s, what);
    }
    return branch;
}

/* With every knob given, the tree is one path. Returns the last and tightest bound. */
static double check_path(const char *settings, double step_s, double peak_bytes)
{
    g_autoptr(RyScenario) scenario = scenario_of("%s", settings);
    g_autoptr(RySearch) search = ry_search_new(scenario, NULL, NULL);
    assert_non_null(search);
    return follow(search, &search->space->start, (RyFilter){TRUE, .most_peak = peak_bytes}, step_s,
                  settings)
        .bound_s;
}

static void pin(const char *path, const char *value, gpointer settings)
{
    for (RyKnob knob = 0; knob < RY_KNOBS; knob++)
        if (strcmp(path, ry_knob_path(knob)) == 0)
            g_string_append_printf(settings, " %s=%s", path, value);
}

/* The bound over the step. */
static double tightness(const char *given)
{
    g_autoptr(RyRun) run = run_of("%s faults.jitter=0%%", given);
    g_autoptr(GString) settings = g_string_new(given);
    ry_path_foreach(run->jobs->job->settings, pin, settings);
    RyMemory memory = ry_result_with_recast_experts(run->jobs);
    g_string_append_printf(settings, " plan.headroom=0%% gpu.memory=%.0fB",
                           MAX(ry_memory_needed(&memory) + MARGIN_BYTES, 1e6));
    return check_path(settings->str, run->jobs->step_s,
                      ry_result_peak_bytes(run->jobs) + MARGIN_BYTES) /
           run->jobs->step_s;
}

static void bounds_hold_on_random_plans(void **state)
{
    const Seeds *seeds = *state;
    for (guint32 seed = seeds->first; seed < seeds->first + seeds->count; seed++) {
        g_auto(Draw) dense = draw_dense(seed);
        g_auto(Draw) any = draw_any(seed);
        assert_between(tightness(dense.settings->str), 0, 1 + 1e-6);
        assert_between(tightness(any.settings->str), 0, 1 + 1e-6);
        g_auto(Draw) hybrid = draw_hybrid(seed);
        assert_between(tightness(hybrid.settings->str), 0, 1 + 1e-6);
    }
}

static RyPoint draw_point(const RySpace *space, GRand *random)
{
    RyPoint point = space->start;
    for (RyKnob knob = 0; knob < RY_KNOBS; knob++) {
        g_autoptr(GArray) points = g_array_new(FALSE, FALSE, sizeof(RyPoint));
        ry_values_expand(space, point, knob, knob + 1, points);
        /* Most legal plans have small degrees, which come first. */
        double place = g_rand_double(random) *
                       (knob == RY_KNOB_SCHEDULE || points->len < 4 ? 1 : g_rand_double(random));
        if (points->len > 0)
            point = g_array_index(points, RyPoint, (guint)(place * points->len));
    }
    return point;
}

/* FALSE if the point is not one that a search should find. */
static gboolean check_open_path(const RySearch *search, const RyPoint *point, const char *job)
{
    const RySpace *space = search->space;
    g_autoptr(RyWork) work = ry_space_work(space, point, NULL);
    guint stages = point->of[RY_KNOB_PP] * point->of[RY_KNOB_CHUNKS];
    if (!work ||
        (ry_values_counting_layers(space, point) < RY_KNOBS &&
         2 * stages > space->job->model.layers) ||
        (point->of[RY_KNOB_RECOMPUTE] == RY_RECOMPUTE_MODULES &&
         work->plan.recompute_modules == 1U << RY_MODULE_CORE_ATTN))
        return FALSE;
    g_autoptr(RyRun) run = ry_search_simulate(search, point, NULL, NULL);
    if (!run)
        return FALSE;
    g_autofree char *name = ry_plan_name(space, point);
    g_autofree char *what = g_strconcat(name, " of ", job, NULL);
    RyFilter filter = {ry_space_rules_out(space, &run->jobs->job->plan, RY_KNOBS),
                       .most_peak = ry_result_peak_bytes(run->jobs) + MARGIN_BYTES};
    follow(search, point, filter, run->jobs->step_s, what);
    return TRUE;
}

/* The bounds high in the tree take open knobs at their best, which no single path shows. */
static void bounds_hold_while_knobs_are_open(void **state)
{
    static const char *const JOBS[] = {
        "workload=llama3-8b model.layers=11 plan.gpus=16",
        "workload=llama3-8b model.layers=8 plan.gpus=16 slow-gpu[9].factor=1.4",
        "workload=llama3-8b model.layers=6 plan.gpus=16 software.profile=torchtitan",
        "workload=llama3-8b model.layers=9 plan.gpus=8 slow-gpu[6].factor=3 "
        "software.profile=nanotron",
        "workload=nemotron3-nano-30b-a3b model.layers=14 plan.gpus=16",
        "workload=llama3-8b model.layers=12 plan.gpus=16 model.attention-pattern=F*6_*6 "
        "model.ffn=1024",
        "workload=deepseek-v3.2 model.layers=6 plan.gpus=16 model.attention-pattern=SR",
        "workload=mixtral-8x7b model.layers=8 plan.gpus=32 leaf.nodes=2 leaf.oversubscription=2",
        "workload=deepseek-v3 model.layers=13 plan.gpus=32 node.host-bandwidth=300GB/s",
        "workload=qwen3-235b-a22b model.layers=10 plan.gpus=32 topology=gb200-nvl72 "
        "nvlink.domain=12 leaf.nodes=3",
        "workload=qwen3-235b-a22b model.layers=6 plan.gpus=32 topology=gb200-nvl72 "
        "nvlink.domain=16 nvlink.racks=3,4,1,2 node.nic-bandwidth=100Gbps",
        "workload=mixtral-8x7b model.layers=12 plan.gpus=64 node.nic-bandwidth=25Gbps",
        "workload=mixtral-8x7b model.layers=4 plan.gpus=16 nvlink.wiring=mesh",
        "workload=qwen3-235b-a22b model.layers=7 plan.gpus=16 moe.skew=2 training.precision=fp8 "
        "node.nics=2",
    };
    const Seeds *seeds = *state;
    guint checked = 0;
    for (gsize j = 0; j < G_N_ELEMENTS(JOBS); j++) {
        g_autoptr(RyScenario) scenario =
            scenario_of("%s training.global-batch=64 training.seq=4096 gpu.memory=100TB", JOBS[j]);
        g_autoptr(RySearch) search = ry_search_new(scenario, NULL, NULL);
        g_autoptr(GRand) random = g_rand_new_with_seed(seeds->first);
        for (guint i = 0; i < seeds->count / 2; i++) {
            RyPoint point = draw_point(search->space, random);
            checked += (guint)check_open_path(search, &point, JOBS[j]);
        }
    }
    assert_true(checked > seeds->count / 2);
}

/* Real layers are long enough for overlap and drag to matter. */
TEST(bounds_hold_and_are_close_on_real_models)
{
    static const char *const SCHEDULES_TRIED[] = {
        "1f1b",     "gpipe",     "interleaved plan.chunks=2", "zb-h1", "zb-h2", "zb-v",
        "dualpipe", "dualpipe-v"};
    static const char *const MODELS[] = {
        "workload=gpt3-175b plan.tp=4",
        "workload=llama3-8b plan.tp=2 plan.cp=2 plan.tp-overlap=true",
        "workload=mixtral-8x7b plan.ep=8"};
    for (guint i = 0; i < 2 * G_N_ELEMENTS(SCHEDULES_TRIED) * G_N_ELEMENTS(MODELS); i++) {
        g_autofree char *settings = g_strdup_printf(
            "%s model.layers=8 plan.gpus=32 plan.pp=2 training.global-batch=64 plan.schedule=%s "
            "plan.zero=%u plan.dp-overlap=%s",
            MODELS[i % G_N_ELEMENTS(MODELS)], SCHEDULES_TRIED[i % G_N_ELEMENTS(SCHEDULES_TRIED)],
            i / 3 % 4, i % 5 ? "true" : "false");
        assert_between(tightness(settings), 0.5, 1 + 1e-6);
    }
}

/* A group of 16 has 12 members in one domain and 4 in the next, whose ports carry all their tokens.
 */
TEST(bounds_see_an_expert_group_that_domains_cut_unevenly)
{
    static const char *const VARIANTS[] = {
        "plan.dispatcher=hybridep",
        "plan.dispatcher=deepep",
        "plan.dispatcher=hybridep plan.moe-overlap=true",
        "plan.dispatcher=deepep moe.skew=2",
        "plan.dispatcher=deepep moe.skew=2 moe.capacity-factor=1",
        "plan.dispatcher=hybridep collectives.fidelity=flows",
        "plan.dispatcher=deepep plan.ep=8 plan.tp=2 plan.etp=2",
        "plan.dispatcher=deepep collectives.fidelity=flows plan.moe-overlap=true moe.skew=3"};
    for (gsize i = 0; i < G_N_ELEMENTS(VARIANTS); i++) {
        g_autofree char *settings = g_strdup_printf(
            "workload=qwen3-235b-a22b model.layers=4 topology=gb200-nvl72 nvlink.domain=12 "
            "leaf.nodes=3 node.nic-bandwidth=50Gbps plan.gpus=16 plan.ep=16 plan.micro-batch=4 "
            "plan.microbatches=16 %s",
            VARIANTS[i]);
        assert_between(tightness(settings), 0.9, 1 + 1e-6);
    }
}

static double coarse_bound_s(const char *settings)
{
    g_autoptr(RyScenario) scenario = scenario_of("%s", settings);
    g_autoptr(RySearch) search = ry_search_new(scenario, NULL, NULL);
    RyBranch branch = {.point = search->space->start};
    while (branch.level < RY_LEVEL_OVERLAP) {
        g_autoptr(GArray) branches =
            ry_tree_branches(&search->tree, &branch, &(RyFilter){.any_plan = TRUE}, NULL);
        branch = g_array_index(branches, RyBranch, 0);
    }
    return branch.bound_s;
}

/* Few microbatches hide little of the weights, gradients and sends on a slow network. A search must
 * see that before it writes a step, or it writes one for nearly every plan. */
TEST(bounds_see_a_slow_network_before_there_is_a_step)
{
    static const char *const PLANS[] = {
        "plan.pp=2 plan.schedule=1f1b", "plan.pp=4 plan.schedule=interleaved plan.chunks=2",
        "plan.pp=2 plan.schedule=interleaved plan.chunks=8",
        "plan.pp=2 plan.schedule=interleaved plan.chunks=4 plan.moe-overlap=true",
        "plan.pp=2 plan.schedule=interleaved plan.chunks=4 plan.microbatch-group=4"};
    for (gsize i = 0; i < G_N_ELEMENTS(PLANS); i++) {
        g_autofree char *given = g_strdup_printf(
            "workload=mixtral-8x7b model.layers=16 node.nic-bandwidth=50Gbps plan.gpus=128 "
            "plan.ep=8 plan.microbatches=4 placement.order=tp-cp-ep-dp-pp %s",
            PLANS[i]);
        g_autoptr(RyRun) run = run_of("%s", given);
        g_autoptr(GString) settings = g_string_new(given);
        ry_path_foreach(run->jobs->job->settings, pin, settings);
        g_string_append(settings, " gpu.memory=1TB");
        assert_between(coarse_bound_s(settings->str) / run->jobs->step_s, 0.8, 1 + 1e-6);
    }
}

/* The gathers take nearly all of this step, and in bf16 would take longer than it. */
TEST(bounds_hold_where_only_sharded_weights_are_gathered_quantized)
{
    assert_between(tightness(IDEAL_FLAT
                             "workload=llama3-8b model.layers=8 model.vocab=1024 training.seq=256 "
                             "plan.gpus=4 plan.microbatches=1 plan.zero=3 plan.dp-overlap=true "
                             "node.gpu=b200-sxm training.precision=fp8 training.fp8-recipe=mx "
                             "training.fp8-weights=true training.gradient-precision=bf16"),
                   0.5, 1 + 1e-6);
}

/* (m + p - 1)(F + B) = 11 x 30 ms, with nothing left out. */
TEST(the_bound_of_an_ideal_pipeline_is_its_step)
{
    assert_near(tightness(IDEAL "stages.forward=10ms stages.backward=20ms plan.gpus=4 plan.pp=4 "
                                "plan.microbatches=8"),
                1);
}

int main(int argc, char **argv)
{
    Seeds seeds = {0, SEEDS};
    if (argc == 3)
        seeds = (Seeds){(guint32)g_ascii_strtoull(argv[1], NULL, 10),
                        (guint32)g_ascii_strtoull(argv[2], NULL, 10)};
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_prestate(bounds_hold_on_random_plans, &seeds),
        cmocka_unit_test_prestate(bounds_hold_while_knobs_are_open, &seeds),
        cmocka_unit_test(bounds_hold_and_are_close_on_real_models),
        cmocka_unit_test(bounds_see_an_expert_group_that_domains_cut_unevenly),
        cmocka_unit_test(bounds_see_a_slow_network_before_there_is_a_step),
        cmocka_unit_test(bounds_hold_where_only_sharded_weights_are_gathered_quantized),
        cmocka_unit_test(the_bound_of_an_ideal_pipeline_is_its_step),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
