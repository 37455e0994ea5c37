/* Fluid collectives against their slow twin, in which every step and peer is a transfer. */
#include "collective/timing.h"

static const char *const ALGORITHMS[] = {"ring", "tree", "nvls", "sharp"};

TEST(every_operation_and_algorithm_agrees_on_odd_clusters)
{
    for (guint seed = 0; seed < 96; seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        g_autofree char *cluster = random_cluster(random);
        guint variant = seed % (RY_SHIFT + G_N_ELEMENTS(ALGORITHMS));
        RyOperation operation = variant < RY_SHIFT ? variant + 1 : RY_ALL_REDUCE;
        const char *routing = PICK(random, "spray", "ecmp", "flowlet");
        g_autofree char *settings =
            g_strdup_printf(PAPER "%s fabric.routing=%s plan.gpus=%s collectives.algorithm=%s",
                            cluster, routing, PICK(random, "3", "6", "8", "12"),
                            variant < RY_SHIFT ? "auto" : ALGORITHMS[variant - RY_SHIFT]);
        assert_close(time_of(operation, "%s collectives.fidelity=flows", settings),
                     time_of(operation, "%s", settings), 0.05);
    }
}

TEST(filling_a_deep_tree_is_not_paid_for_twice)
{
    /* The cap on a connection's rate keeps a late chunk from catching up. */
    const char *settings =
        PAPER "plan.gpus=16 node.nics=1 collectives.algorithm=tree software.tree-efficiency=50%";
    assert_close(time_of(RY_ALL_REDUCE, "%s collectives.fidelity=flows", settings),
                 time_of(RY_ALL_REDUCE, "%s", settings), 0.035);
}

TEST(nothing_beats_bytes_over_link_rate)
{
    for (guint seed = 0; seed < 180; seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        g_autofree char *cluster = random_cluster(random);
        RyOperation operation = seed % (RY_SHIFT + 1);
        g_autofree char *settings =
            g_strdup_printf(PAPER "%s plan.gpus=24 software.profile=%s", cluster,
                            PICK(random, "ideal", "megatron-core"));
        g_autoptr(RyScenario) scenario = scenario_of("%s", settings);
        g_autoptr(RySetup) setup = ry_setup_new(scenario, RY_NEED_PLAN, NULL);
        /* Whatever the algorithm, the shares of the ranks outside a domain must cross its NICs; a
         * ring of sends moves one whole message. A domain here has at most 6 of the 24 ranks. */
        const RyTopology *topology = setup->topology;
        guint nodes = MAX(topology->domain_gpus / topology->gpus_per_node, 1);
        double least_s = 18.0 / 24 * SIZE / (nodes * topology->nics_per_node * NIC);
        assert_true(time_of(operation, "%s", settings) >= least_s * (1 - 1e-9));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_operation_and_algorithm_agrees_on_odd_clusters),
        cmocka_unit_test(filling_a_deep_tree_is_not_paid_for_twice),
        cmocka_unit_test(nothing_beats_bytes_over_link_rate),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
