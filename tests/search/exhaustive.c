/* The search against its slow twin: simulating every plan in the space. */
#include <math.h>

#include "search/search.h"
#include "search/values.h"
#include "support/support.h"

#define SMALL                                                                            \
    "model.layers=4 model.hidden=2048 model.heads=2 model.vocab=8000 training.seq=2048 " \
    "training.global-batch=4 plan.gpus=4 node.gpus=2 "
#define FEWER "plan.cp=1 plan.tp-overlap=false plan.dp-overlap=true "
#define EXPERTS "moe.experts=4 moe.top-k=2 "

static RySearch *search_of(const char *settings)
{
    g_autoptr(RyScenario) scenario = scenario_of("%s", settings);
    RySearch *search = ry_search_new(scenario, NULL, NULL);
    assert_non_null(search);
    return search;
}

static void try_if_it_fits(RySearch *search, const RyPoint *point)
{
    g_autoptr(RyWork) legal = ry_space_work(search->space, point, NULL);
    g_autoptr(RyRun) run = legal ? ry_search_simulate(search, point, NULL, NULL) : NULL;
    assert_true(!legal || run);
    if (run && run->jobs->fits)
        g_clear_pointer(&ry_search_record(search, point, g_steal_pointer(&run))->run, ry_run_free);
}

/* Its tried plans are then all that fit, with every number of layers where a knob counts them. */
static RySearch *try_all(const char *settings)
{
    RySearch *search = search_of(settings);
    const RySpace *space = search->space;
    g_autoptr(GArray) points = g_array_new(FALSE, FALSE, sizeof(RyPoint));
    ry_values_expand(space, space->start, 0, RY_KNOBS, points);
    for (guint i = 0; i < points->len; i++) {
        RyPoint point = g_array_index(points, RyPoint, i);
        RyKnob counting = ry_values_counting_layers(space, &point);
        /* Offload counts a rank's layers, and recompute a chunk's. */
        guint stages = point.of[RY_KNOB_PP] *
                       (counting == RY_KNOB_OFFLOAD_LAYERS ? 1 : point.of[RY_KNOB_CHUNKS]);
        if (counting == RY_KNOBS)
            try_if_it_fits(search, &point);
        for (; counting < RY_KNOBS && point.of[counting] * stages < space->job->model.layers;
             point.of[counting]++)
            try_if_it_fits(search, &point);
    }
    assert_true(search->tried->len > 50);
    return search;
}

/* Among the plans of no family in the first `count` of `taken`. */
static double fastest_s(const RySearch *all, RyFilter filter, const GPtrArray *taken, guint count)
{
    double best_s = INFINITY;
    for (guint i = 0; i < all->tried->len; i++) {
        const RyTried *tried = all->tried->pdata[i];
        gboolean counts = (filter.most_peak == 0 || tried->peak_bytes <= filter.most_peak) &&
                          (filter.any_plan || !tried->is_ruled_out);
        for (guint t = 0; t < count; t++)
            counts &= !ry_points_share_a_family(&tried->point,
                                                &((const RyTried *)taken->pdata[t])->point);
        best_s = counts ? fmin(best_s, tried->step_s) : best_s;
    }
    return best_s;
}

/* Returns the winner's peak, or 0 if there is none. */
static double check_exact(const char *settings, const RySearch *all, RyFilter filter)
{
    enum { FAMILIES = 3 };
    g_autoptr(RySearch) search = search_of(settings);
    g_auto(RyFound) found = ry_search_best(search, (RyQuery){filter, .count = FAMILIES}, NULL);
    const GPtrArray *best = found.standings.best;
    for (guint i = 0; i < best->len; i++)
        assert_near(((const RyTried *)best->pdata[i])->step_s, fastest_s(all, filter, best, i));
    assert_true(best->len == FAMILIES || isinf(fastest_s(all, filter, best, best->len)));
    assert_true(found.gap == 0 && search->tried->len < all->tried->len / 2);
    return best->len ? ry_found_winner(&found)->peak_bytes : 0;
}

static void check_gap(const char *settings, const RySearch *all, RyFilter filter, double gap)
{
    g_autoptr(RySearch) search = search_of(settings);
    g_auto(RyFound) found = ry_search_best(search, (RyQuery){filter, gap, .count = 1}, NULL);
    const RyTried *winner = ry_found_winner(&found);
    assert_true(winner && (filter.any_plan || !winner->is_ruled_out));
    assert_between(found.gap, 0, gap);
    assert_between(fastest_s(all, filter, NULL, 0) / winner->step_s, 1 - found.gap - 1e-9,
                   1 + 1e-9);
}

/* Each budget is just too small for the winner before, until nothing fits. */
static void check_against_all(const char *settings)
{
    enum { BUDGETS = 4 };
    g_autoptr(RySearch) all = try_all(settings);
    for (int any_plan = FALSE; any_plan <= TRUE; any_plan++) {
        RyFilter filter = {.any_plan = any_plan};
        check_gap(settings, all, filter, RY_USUAL_GAP);
        check_gap(settings, all, filter, 0.3);
        for (guint round = 0; round == 0 || (round < BUDGETS && filter.most_peak > 0); round++)
            filter.most_peak = 0.9 * check_exact(settings, all, filter);
    }
}

TEST(no_dense_plan_beats_the_winner_by_more_than_the_gap)
{
    check_against_all(SMALL "model.tied-embeddings=true plan.dp-overlap=true plan.micro-batch=1");
}

TEST(nor_one_with_experts)
{
    check_against_all(SMALL EXPERTS FEWER "plan.tp=1 plan.micro-batch=1 plan.recompute=none");
    check_against_all(SMALL EXPERTS FEWER
                      "moe.skew=1.3 plan.dispatcher=alltoall plan.zero=1 plan.micro-batch=1");
}

TEST(nor_one_on_a_cluster_with_faults)
{
    check_against_all(SMALL FEWER "slow-gpu[2].factor=1.5 slow-nic[1].factor=3");
    check_against_all(
        SMALL EXPERTS FEWER
        "slow-gpu[3].factor=2 plan.dispatcher=deepep plan.micro-batch=1 plan.recompute=none");
}

TEST(nor_one_whose_groups_contend)
{
    check_against_all(SMALL EXPERTS FEWER
                      "leaf.nodes=1 leaf.oversubscription=2 fabric.wiring=tor plan.micro-batch=1 "
                      "plan.recompute=none plan.dispatcher=alltoall");
}

TEST(nor_one_that_offloads)
{
    check_against_all(SMALL FEWER "node.host-bandwidth=200GB/s gpu.memory=7GB plan.micro-batch=1");
    check_against_all(SMALL FEWER "plan.offload-layers=1 plan.offload-optimizer=true");
}

TEST(nor_one_with_fixed_modules)
{
    check_against_all(SMALL "plan.recompute-modules=mlp+core_attn plan.cp=1 training.precision=fp8 "
                            "training.optimizer=muon software.cuda-graphs=layers");
}

/* Only a part of the memory is left when the allocator and the communicators have theirs. */
TEST(nor_one_whose_reserve_only_just_fits)
{
    check_against_all(SMALL FEWER "plan.headroom=0% software.fragmentation=50% gpu.memory=6GB "
                                  "software.context-memory=1GB software.communicator-memory=300MB");
}

TEST(nor_one_whose_loss_is_chunked)
{
    check_against_all(SMALL "software.profile=torchtitan model.vocab=131072 plan.cp=1 "
                            "plan.tp-overlap=false plan.offload-layers=0");
}

TEST(threads_change_nothing)
{
    g_autoptr(RySearch) alone = search_of(SMALL);
    g_autoptr(RySearch) shared = search_of(SMALL);
    shared->workers.threads = 8;
    RyQuery query = {.gap = 0.01, .count = 5};
    g_auto(RyFound) first = ry_search_best(alone, query, NULL);
    g_auto(RyFound) second = ry_search_best(shared, query, NULL);
    assert_true(first.gap == second.gap);
    assert_int_equal(alone->bounded, shared->bounded);
    assert_int_equal(alone->tried->len, shared->tried->len);
    for (guint i = 0; i < alone->tried->len; i++)
        assert_memory_equal(alone->tried->pdata[i], shared->tried->pdata[i], sizeof(RyPoint));
}

TEST(an_interrupted_search_gives_its_first_plan_with_a_true_gap)
{
    static const gint YES = TRUE;
    g_autoptr(RySearch) all = try_all(SMALL FEWER);
    g_autoptr(RySearch) search = search_of(SMALL FEWER);
    search->workers.progress.is_interrupted = &YES;
    g_auto(RyFound) found = ry_search_best(search, (RyQuery){.count = 3}, NULL);
    assert_true(found.was_stopped);
    assert_int_equal(search->tried->len, 1);
    assert_between(fastest_s(all, (RyFilter){0}, NULL, 0) / ry_found_winner(&found)->step_s,
                   1 - found.gap - 1e-9, 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(no_dense_plan_beats_the_winner_by_more_than_the_gap),
        cmocka_unit_test(nor_one_with_experts),
        cmocka_unit_test(nor_one_on_a_cluster_with_faults),
        cmocka_unit_test(nor_one_whose_groups_contend),
        cmocka_unit_test(nor_one_that_offloads),
        cmocka_unit_test(nor_one_with_fixed_modules),
        cmocka_unit_test(nor_one_whose_reserve_only_just_fits),
        cmocka_unit_test(nor_one_whose_loss_is_chunked),
        cmocka_unit_test(threads_change_nothing),
        cmocka_unit_test(an_interrupted_search_gives_its_first_plan_with_a_true_gap),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
