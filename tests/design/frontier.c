/* The frontier against that of an exhaustive search, and what its designs promise. */
#include <math.h>

#include "design/design.h"
#include "formats/loader.h"
#include "support/support.h"

#define SMALL "model.layers=2 plan.microbatches=2 node.nic-bandwidth=100Gbps fabric.radix=16 "
#define EXPERTS "workload=qwen3-235b-a22b " SMALL

static RyDesigns *designs_of(const char *settings, double budget, double gap, guint threads)
{
    g_autoptr(RyScenario) scenario = scenario_of("%s", settings);
    g_autoptr(GError) error = NULL;
    RyDesigns *designs = ry_designs_new(scenario, (RyDesignRequest){.budget = budget, .gap = gap},
                                        &(RyWorkers){.threads = threads}, &error);
    if (!designs)
        fail_msg("%s: %s", settings, error->message);
    return designs;
}

static double step_at(const RyDesigns *designs, guint index)
{
    return ry_designs_at(designs, index)->run->jobs->step_s;
}

static double step_for(const RyDesigns *designs, double price)
{
    double step_s = INFINITY;
    for (guint i = 0; i < designs->designs->len && ry_designs_at(designs, i)->parts.price <= price;
         i++)
        step_s = step_at(designs, i);
    return step_s;
}

TEST(every_price_buys_within_a_hundredth_of_what_it_could)
{
    static const char *const JOBS[] = {EXPERTS "plan.gpus=64 plan.ep=16 node.gpus=2",
                                       EXPERTS "plan.gpus=96 plan.ep=8 plan.pp=2 node.gpus=4",
                                       "workload=llama3-8b " SMALL
                                       "plan.gpus=72 plan.pp=2 node.gpus=2 nvlink.domain=6",
                                       EXPERTS "model.layers=6 plan.microbatches=3 plan.gpus=96 "
                                               "plan.ep=16 plan.pp=3 node.gpus=2 fabric.radix=32"};
    for (gsize j = 0; j < G_N_ELEMENTS(JOBS); j++) {
        g_autoptr(RyDesigns) all = designs_of(JOBS[j], INFINITY, 0, 0);
        assert_true(all->designs->len >= 3);
        assert_true(all->simulated >= all->candidates);
        double budget = ry_designs_at(all, all->designs->len / 2)->parts.price;
        g_autoptr(RyDesigns) found = designs_of(JOBS[j], budget, NAN, 0);
        assert_true(found->simulated < all->simulated);
        for (guint i = 0; i < all->designs->len; i++)
            assert_between(step_for(found, ry_designs_at(all, i)->parts.price) / step_at(all, i),
                           0.5, 1.01);
        assert_between(step_at(found, found->best) / step_for(all, budget), 0.5, 1.001);
    }
}

/* Other tenants narrow even a leaf at 1:1, so a larger leaf may be faster for keeping more inside.
 */
TEST(a_loaded_leaf_does_not_rule_out_larger_ones)
{
    static const char JOB[] = "workload=qwen3-235b-a22b model.layers=4 plan.gpus=128 plan.pp=2 "
                              "plan.ep=32 training.global-batch=256 leaf.load=75% fabric.radix=32";
    g_autoptr(RyDesigns) all = designs_of(JOB, 660e3, 0, 0);
    g_autoptr(RyDesigns) found = designs_of(JOB, 660e3, NAN, 0);
    assert_close(step_at(found, found->best), step_at(all, all->best), 1e-3);
}

/* Against every top-of-rack fabric of two tiers, whatever its leaves and cables. */
TEST(no_fabric_made_by_hand_beats_the_best_within_a_budget)
{
#define RACKS EXPERTS "plan.gpus=96 plan.ep=32 fabric.radix=64 fabric.wiring=tor fabric.planes=1 "
    enum { NICS = 8, PORTS = 64 };
    g_autoptr(GPtrArray) by_hand = g_ptr_array_new_with_free_func((GDestroyNotify)ry_designs_free);
    for (guint down = 2 * NICS; down < PORTS; down += NICS) {
        for (guint up = 4; up <= MIN(down, PORTS - down); up++) {
            g_autofree char *settings = g_strdup_printf(
                RACKS "leaf.nodes=%u leaf.oversubscription=%u:%u", down / NICS, down, up);
            g_ptr_array_add(by_hand, designs_of(settings, INFINITY, NAN, 1));
        }
    }
    for (guint i = 0; i < by_hand->len; i += 7) {
        double budget = ry_designs_at(by_hand->pdata[i], 0)->parts.price;
        g_autoptr(RyDesigns) found = designs_of(RACKS, budget, NAN, 0);
        for (guint other = 0; other < by_hand->len; other++)
            assert_between(step_at(found, found->best) / step_for(by_hand->pdata[other], budget), 0,
                           1.01);
    }
}

TEST(threads_change_nothing_and_settings_repeat_a_design)
{
    static const char JOB[] = "topology=dgx-h100 " EXPERTS "plan.gpus=64 plan.ep=16 node.gpus=2";
    g_autoptr(RyDesigns) one = designs_of(JOB, INFINITY, NAN, 1);
    g_autoptr(RyDesigns) many = designs_of(JOB, INFINITY, NAN, 3);
    assert_int_equal(one->simulated, many->simulated);
    assert_int_equal(one->designs->len, many->designs->len);
    g_autoptr(RyScenario) given = scenario_of(JOB);
    for (guint i = 0; i < one->designs->len; i++) {
        g_autoptr(RyScenario) again = ry_loader_derive_case(
            given, ry_cases_at(ry_designs_at(one, i)->settings, 0), NULL, NULL);
        g_autoptr(RyRun) run = ry_run_new(again, &(RyRunOptions){0}, NULL);
        assert_true(run->jobs->step_s == step_at(many, i));
        assert_int_equal(run->jobs->refusals->len, 0);
    }
}

TEST(dear_gpus_make_a_faster_fabric_cheaper_per_token)
{
#define PRICED EXPERTS "plan.gpus=64 plan.ep=16 node.gpus=2 prices.switch=30000 prices.optic=500 "
    g_autoptr(RyDesigns) dear = designs_of(PRICED "prices.gpu-hour=1e6", INFINITY, NAN, 0);
    g_autoptr(RyDesigns) cheap = designs_of(PRICED "prices.gpu-hour=0.01", INFINITY, NAN, 0);
    assert_int_equal(dear->cheapest_per_token, dear->designs->len - 1);
    assert_true(cheap->cheapest_per_token < dear->cheapest_per_token);
    /* 64 GPUs, and the fabric over four years of 8,766 hours. */
    const RyDesign *design = ry_designs_at(cheap, 0);
    assert_near(design->cost_per_s * 3600, 64 * 0.01 + design->parts.price / (4 * 8766));
}

/* Groups of 8 nodes in racks of 9: packed, all but the first straddle two racks. */
TEST(spare_nodes_are_bought_where_they_keep_experts_in_a_rack)
{
    g_autoptr(RyDesigns) designs = designs_of(
        EXPERTS "plan.gpus=96 plan.ep=32 node.gpus=4 nvlink.domain=36", INFINITY, NAN, 0);
    const RyDesign *best = ry_designs_at(designs, designs->best);
    assert_int_equal(best->inventory.nodes, 3 * 9);
    assert_int_equal(best->run->jobs->spread[RY_SLOT_EP].across_domains, 0);
}

TEST(the_plan_is_searched_only_if_no_degree_is_given)
{
#define OPEN                                                                               \
    "workload=llama3-8b model.layers=4 plan.gpus=16 training.global-batch=16 node.gpus=2 " \
    "fabric.radix=8 "
    g_autoptr(RyDesigns) searched = designs_of(OPEN, INFINITY, NAN, 0);
    g_autoptr(RyDesigns) given = designs_of(OPEN "plan.tp=8", INFINITY, NAN, 0);
    assert_true(searched->requirements->is_plan_open);
    assert_int_equal(ry_designs_at(given, given->best)->run->jobs->job->plan.tp, 8);
    assert_true(step_at(searched, searched->best) < step_at(given, given->best));
}

/* The job has 32 of the leaf's 64 nodes. */
TEST(a_job_pays_for_no_nodes_that_it_did_not_ask_for)
{
    g_autoptr(RyDesigns) designs = designs_of(
        EXPERTS
        "plan.gpus=64 plan.ep=16 node.gpus=2 fabric.radix=64 leaf.nodes=64 prices.gpu-hour=1",
        INFINITY, NAN, 0);
    assert_near(ry_designs_at(designs, 0)->cost_per_s * 3600, 64);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_price_buys_within_a_hundredth_of_what_it_could),
        cmocka_unit_test(a_loaded_leaf_does_not_rule_out_larger_ones),
        cmocka_unit_test(no_fabric_made_by_hand_beats_the_best_within_a_budget),
        cmocka_unit_test(threads_change_nothing_and_settings_repeat_a_design),
        cmocka_unit_test(dear_gpus_make_a_faster_fabric_cheaper_per_token),
        cmocka_unit_test(spare_nodes_are_bought_where_they_keep_experts_in_a_rack),
        cmocka_unit_test(the_plan_is_searched_only_if_no_degree_is_given),
        cmocka_unit_test(a_job_pays_for_no_nodes_that_it_did_not_ask_for),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
