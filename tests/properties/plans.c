/* What must hold for every legal scenario. `test_properties_plans FIRST COUNT` tries other seeds.
 */
#include <math.h>

#include "closed_forms.h"
#include "support/support.h"
#include "workload/pipeline.h"

enum { DENSE_SCENARIOS = 200, PLANS = 700, NUDGES = 4 };

/* The engine's clock rounds each event to a picosecond, and folding changes the order of sums. */
#define TOLERANCE 1e-6

typedef struct {
    guint32 first, count; /* of seeds; a count of 0 means the test's own */
    guint broken;
    const Draw *draw;
} Trial;

/* Goes on after a failure, so that one run lists every scenario at fault. */
static void expect(Trial *trial, const char *what, double got, double want, double scale)
{
    if (fabs(got - want) <= TOLERANCE * scale)
        return;
    /* cmocka's own printing cuts long lines short. */
    g_printerr("%s is %.12g, not %.12g, with %s\n", what, got, want, trial->draw->settings->str);
    trial->broken++;
}

static void expect_sum(Trial *trial, const double *time_s, double step_s)
{
    double sum = 0;
    for (RyAccount account = 0; account < RY_ACCOUNTS; account++) {
        expect(trial, "a negative time", fmin(time_s[account], 0), 0, step_s);
        sum += time_s[account];
    }
    expect(trial, "the sum of times", sum, step_s, step_s);
}

static double link_bytes(const RyRun *run, guint level)
{
    return run->levels[level].mean * run->levels[level].capacity * run->jobs->step_s;
}

/* Heavy contention can be chaotic, and blow one picosecond up to 1e-4 of the step. Two runs are
 * then allowed to differ by what a change of 1e-8 in the NICs' rate does, and never by over 1e-3.
 */
static double time_scale(const Draw *draw, double folded_s, double unfolded_s)
{
    double scale = unfolded_s;
    for (guint i = 1; i <= NUDGES && fabs(folded_s - unfolded_s) > TOLERANCE * unfolded_s / 100;
         i++) {
        double nudged_s = step_of("%s engine.fold=false node.nic-bandwidth=%.12fGbps",
                                  draw->settings->str, draw->nic_gbps * (1 + 1e-8 * i / NUDGES));
        scale = fmax(scale, 2 * fabs(nudged_s - unfolded_s) / TOLERANCE);
    }
    return fmin(scale, 1e-3 * unfolded_s / TOLERANCE);
}

/* Follows every call, where the library's replay takes each segment once. */
static void replay(Trial *trial, const RySegment *segment, const double *resident, RyMemory *pools)
{
    RY_FOR_ACTIONS (action, segment) {
        if (action->kind == RY_DO_CALL)
            replay(trial, action->segment, resident, pools);
        if (action->kind != RY_DO_ALLOCATE && action->kind != RY_DO_FREE)
            continue;
        expect(trial, "a negative size", fmin(action->bytes, 0), 0, 0);
        RyMemory *now = &pools[action->pool];
        double least = action->pool == RY_POOL_EAGER ? resident[action->account] : 0;
        double *bytes = &now->bytes[action->account];
        *bytes += action->kind == RY_DO_FREE ? -action->bytes : action->bytes;
        if (action->kind == RY_DO_FREE)
            expect(trial, "what is freed and was never taken", fmin(*bytes - least, 0), 0,
                   now->peak / 1e3);
        double sum = 0;
        for (RyMemoryUse use = 0; use < RY_MEMORY_USES; use++)
            sum += now->bytes[use];
        now->peak = fmax(now->peak, sum);
    }
}

static void expect_replay(Trial *trial, const RyJobResult *result)
{
    const RyWork *work = result->job->work;
    g_autoptr(RyStep) step = ry_pipeline_step(work, NULL);
    for (guint s = 0; s < work->plan.pp; s++) {
        const double *resident = work->ranks[s].resident_bytes;
        const RyMemory *got = &result->stages[s].memory;
        RyMemory pools[RY_POOLS] = {0};
        replay(trial, ry_step_stage(step, s), resident, pools);
        double peak = pools[RY_POOL_EAGER].peak + pools[RY_POOL_GRAPHS].peak;
        expect(trial, "the peak", got->peak, peak, peak);
        expect(trial, "what is reserved", fmin(got->reserved, got->peak), got->peak, got->peak);
        for (RyMemoryUse use = 0; use < RY_MEMORY_USES; use++) {
            const char *name = RY_MEMORY_NAMES[use];
            expect(trial, name, pools[RY_POOL_EAGER].bytes[use], resident[use], peak / 1e3);
            expect(trial, name, pools[RY_POOL_GRAPHS].bytes[use], 0, peak / 1e3);
        }
        expect(trial, "activations that outlast the step", resident[RY_MEMORY_ACTIVATIONS], 0, 0);
    }
}

/* Returns the folded run. */
static RyRun *run_both_ways(Trial *trial, const Draw *draw)
{
    trial->draw = draw;
    RyRun *run = run_of("%s", draw->settings->str);
    g_autoptr(RyRun) unfolded = run_of("%s engine.fold=false", draw->settings->str);
    const RyJobResult *got = run->jobs;
    const RyJobResult *want = unfolded->jobs;
    assert_int_equal(unfolded->rank_classes, draw_gpus(draw));
    assert_true(got->step_s > 0);
    double scale = time_scale(draw, got->step_s, want->step_s);
    expect(trial, "the folded step", got->step_s, want->step_s, scale);
    expect_sum(trial, got->time_s, got->step_s);
    for (guint s = 0; s < draw->pp; s++) {
        expect_sum(trial, got->stages[s].time_s, got->step_s);
        for (RyAccount account = 0; account < RY_ACCOUNTS; account++)
            expect(trial, ry_account_name(account), got->stages[s].time_s[account],
                   want->stages[s].time_s[account], scale);
    }
    for (guint level = 0; level < RY_MAX_LEVELS; level++) {
        expect(trial, "the folded links' load", link_bytes(run, level), link_bytes(unfolded, level),
               link_bytes(unfolded, level));
        expect(trial, "the busiest link", fmax(run->levels[level].busiest, 1), 1, 1);
    }
    expect_replay(trial, got);
    return run;
}

/* A byte goes up one link and down another: on NVLink, or at each level of the fabric up to the
 * highest that it reaches. On a mesh those two are one link. */
static void expect_traffic(Trial *trial, const RyRun *run)
{
    const Draw *draw = trial->draw;
    double total = 0;
    RY_FOR_DIMENSIONS (dimension) {
        double want = expected_sent(draw, run->jobs->job, dimension);
        expect(trial, ry_account_name(dimension), ry_result_sent(run->jobs, dimension), want, want);
        total += 2 * want * draw_gpus(draw);
    }
    double local = link_bytes(run, 0) * (run->setup->topology->nvlink_wiring == RY_MESH ? 2 : 1);
    expect(trial, "the load of NVLink and NICs", local + link_bytes(run, 1), total, total);
    double reaching = 0;
    for (guint level = RY_MAX_LEVELS - 1; level > 0; level--) {
        RY_FOR_DIMENSIONS (dimension)
            reaching += 2 * run->jobs->sent[dimension][level] * draw_gpus(draw);
        expect(trial, "the load of a tier", link_bytes(run, level), reaching, total);
    }
}

static void expect_copies(Trial *trial, const RyJobResult *result)
{
    double copied[2] = {0}; /* out, and back */
    for (guint i = 0; i < result->tallies->len; i++) {
        const RyTally *tally = &g_array_index(result->tallies, RyTally, i);
        if (tally->kind == RY_SLOT_HOST)
            copied[tally->message.operation == RY_FROM_HOST] +=
                tally->count * tally->message.bytes / draw_gpus(trial->draw);
    }
    double want = expected_copied(trial->draw, result->job);
    expect(trial, "what goes to the host", copied[0], want, want);
    expect(trial, "what comes from the host", copied[1], want, want);
}

static void expect_state(Trial *trial, const RyWork *work)
{
    double bytes = 0;
    for (guint s = 0; s < work->plan.pp; s++)
        for (RyMemoryUse use = 0; use <= RY_MEMORY_OPTIMIZER; use++)
            bytes += work->ranks[s].resident_bytes[use] / work->plan.pp;
    expect(trial, "the state", bytes, expected_state(trial->draw), bytes);
}

static void dense_scenarios_fold_exactly(void **state)
{
    Trial trial = *(Trial *)*state;
    guint count = trial.count ? trial.count : DENSE_SCENARIOS;
    guint folded = 0;
    for (guint32 i = 0; i < count; i++) {
        g_auto(Draw) draw = draw_dense(trial.first + i);
        g_autoptr(RyRun) run = run_both_ways(&trial, &draw);
        folded += run->rank_classes < run->ranks;
    }
    assert_int_equal(trial.broken, 0);
    /* The comparison means nothing unless many of them do fold. */
    assert_true(folded >= count / 3);
}

static void any_plan_ends_adds_up_and_sends_what_it_should(void **state)
{
    Trial trial = *(Trial *)*state;
    for (guint32 i = 0; i < (trial.count ? trial.count : PLANS); i++) {
        g_auto(Draw) draw = draw_any(trial.first + i);
        g_autoptr(RyRun) run = run_both_ways(&trial, &draw);
        expect_traffic(&trial, run);
        expect_copies(&trial, run->jobs);
        if (!draw.timed)
            expect_state(&trial, run->jobs->job->work);
    }
    assert_int_equal(trial.broken, 0);
}

/* Whatever its operators repeat or drop, a block never keeps less than nothing. */
static void hybrids_fold_exactly_and_keep_to_their_bounds(void **state)
{
    Trial trial = *(Trial *)*state;
    guint traits = 0;
    for (guint32 i = 0; i < (trial.count ? trial.count : PLANS / 4); i++) {
        g_auto(Draw) draw = draw_hybrid(trial.first + i);
        g_autoptr(RyRun) run = run_both_ways(&trial, &draw);
        const RyJob *job = run->jobs->job;
        traits |= job->model.traits;
        for (guint b = 0; b < job->work->blocks->len; b++)
            assert_true(ry_block_saved_bytes(job->work->blocks->pdata[b]) >= 0);
    }
    assert_int_equal(trial.broken, 0);
    if (trial.count == 0)
        assert_int_equal(traits, (1U << RY_LAYER_TRAIT_COUNT) - 1);
}

/* Only with this many ranks does the engine take events in batches and prefetch for them. */
TEST(a_thousand_unfolded_ranks_run_as_their_few_classes_do)
{
    static const char JOB[] =
        "model.layers=4 model.hidden=4096 model.heads=32 model.vocab=1024 training.seq=2048 "
        "plan.gpus=1024 plan.tp=4 plan.pp=4 plan.microbatches=4 leaf.oversubscription=2:1 "
        "slow-gpu[77].factor=1.3";
    g_autoptr(RyRun) folded = run_of("%s", JOB);
    g_autoptr(RyRun) unfolded = run_of("%s engine.fold=false", JOB);
    assert_true(folded->rank_classes < unfolded->rank_classes / 2);
    assert_near(unfolded->jobs->step_s, folded->jobs->step_s);
    /* A little jitter takes the ties apart, and changes the step by about as little. */
    assert_close(step_of("%s faults.jitter=0.001%%", JOB), folded->jobs->step_s, 1e-3);
}

TEST(the_plans_pair_every_schedule_with_every_dispatcher_and_zero)
{
    guint offloading_zeros[SCHEDULES] = {0};
    guint dispatchers[SCHEDULES] = {0};
    guint zeros[SCHEDULES] = {0};
    for (guint32 seed = 0; seed < PLANS; seed++) {
        g_auto(Draw) draw = draw_any(seed);
        dispatchers[draw.schedule] |= draw.ep > 1 ? 1U << draw.dispatcher : 0;
        zeros[draw.schedule] |= draw.dp > 1 ? 1U << draw.zero : 0;
        offloading_zeros[draw.schedule] |= draw.offload_layers > 0 ? 1U << draw.zero : 0;
    }
    for (Schedule schedule = 0; schedule < SCHEDULES; schedule++) {
        assert_int_equal(dispatchers[schedule], 0xf);
        assert_int_equal(offloading_zeros[schedule], 0xf);
        assert_int_equal(zeros[schedule], 0xf);
    }
}

int main(int argc, char **argv)
{
    Trial trial = {0};
    if (argc == 3) {
        trial.first = (guint32)g_ascii_strtoull(argv[1], NULL, 10);
        trial.count = (guint32)g_ascii_strtoull(argv[2], NULL, 10);
    }
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_prestate(dense_scenarios_fold_exactly, &trial),
        cmocka_unit_test_prestate(any_plan_ends_adds_up_and_sends_what_it_should, &trial),
        cmocka_unit_test_prestate(hybrids_fold_exactly_and_keep_to_their_bounds, &trial),
        cmocka_unit_test(a_thousand_unfolded_ranks_run_as_their_few_classes_do),
        cmocka_unit_test(the_plans_pair_every_schedule_with_every_dispatcher_and_zero),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
