/* NCCL's tuning model for gathers and scatters, and a slow site, on paper. */
#include "collective/timing.h"

#define TUNED PAPER "software.nccl=true gpu.collective-latency=1 gpu.nvlink-efficiency=100% "
#define LONE TUNED "node.gpus=1 "

static void assert_takes(RyOperation operation, double bytes, const char *settings,
                         const char *algorithm, double seconds)
{
    RyBenchRow row = measure_all(operation, bytes, settings);
    assert_string_equal(row.algorithm, algorithm);
    assert_close(row.time_s, seconds, 1e-5);
}

/* LL: 6.6 us, 47 hops of 5, and at most 25 GB/s. */
TEST(a_ring_of_lone_gpus_has_the_latency_of_a_tree)
{
    assert_takes(RY_ALL_GATHER, 96e3, LONE "plan.gpus=48", "ring", 241.6e-6 + 96e3 / 25e9);
}

/* Simple: 8.4 us and 47 hops of 14, beside 940 us or 1,880 us on the wire. */
TEST(time_on_the_wire_hides_the_hops_of_a_ring)
{
    assert_takes(RY_ALL_GATHER, 48e6, LONE "plan.gpus=48 software.ring-overlap=66%", "ring",
                 8.4e-6 + 658e-6 + (1 - 0.66) * 940e-6);
    assert_takes(RY_ALL_GATHER, 96e6, LONE "plan.gpus=48 software.ring-overlap=66%", "ring",
                 8.4e-6 + 1880e-6);
}

/* Of n ranks, a gather has n - 1 steps that send 1/n of the message, and an all-reduce twice as
 * many. A last step half as long follows. A broadcast has none, and slow NICs hide it. */
TEST(a_rings_last_step_costs_a_small_group_most)
{
#define TAILED PAPER "software.ring-tail=50% "
    assert_takes(RY_ALL_GATHER, SIZE, TAILED "plan.gpus=2", "ring", 1.5 * SIZE / 2 / NVLINK);
    assert_takes(RY_REDUCE_SCATTER, SIZE, TAILED "plan.gpus=8", "ring", 7.5 * SIZE / 8 / NVLINK);
    assert_takes(RY_ALL_REDUCE, SIZE, TAILED "plan.gpus=4 collectives.fidelity=flows", "ring",
                 6.5 * SIZE / 4 / NVLINK);
    assert_takes(RY_BROADCAST, SIZE, TAILED "plan.gpus=2", "ring", SIZE / NVLINK);
    assert_takes(RY_ALL_GATHER, SIZE, TAILED "plan.gpus=16 node.nics=1", "ring",
                 15 * SIZE / 16 / NIC);
}

/* 8 us, 5 hops of 4, and 2.8 for each rank. */
TEST(pat_takes_small_messages_of_lone_gpus)
{
    double seconds = 162.4e-6 + 4.8e6 / (0.75 * NIC);
    assert_takes(RY_ALL_GATHER, 4.8e6, LONE "plan.gpus=48 software.pat=true", "pat", seconds);
    assert_takes(RY_REDUCE_SCATTER, 4.8e6,
                 LONE "plan.gpus=48 software.pat=true collectives.fidelity=flows", "pat", seconds);
    assert_string_equal(
        measure_all(RY_ALL_GATHER, SIZE, LONE "plan.gpus=48 software.pat=true").algorithm, "ring");
    assert_string_equal(
        measure_all(RY_ALL_GATHER, 4.8e6, TUNED "plan.gpus=48 software.pat=true").algorithm,
        "ring");
}

/* Of 15 parts, the 8 + 4 that go one and two places leave a leaf of 4 from one and two of its
 * ranks, and the other 3 from all four: 8 + 8 + 12 = 28 sixteenths of the message, where a ring
 * sends 15. */
TEST(pat_loads_the_uplinks_more_than_a_ring)
{
    assert_takes(RY_ALL_GATHER, 16e4,
                 LONE "plan.gpus=16 software.pat=true leaf.nodes=4 leaf.oversubscription=4", "pat",
                 (8 + 4 * 4 + 16 * 2.8) * 1e-6 + 28e4 / NIC);
}

/* A dead NIC on a node that the job does not use makes every edge take its own route. */
TEST(pat_counted_by_tier_equals_pat_routed_edge_by_edge)
{
    for (guint gpus = 17; gpus < 60; gpus += 7) {
        g_autofree char *counted = g_strdup_printf(
            "%splan.gpus=%u software.pat=true leaf.nodes=4 leaf.oversubscription=3 spine.nodes=16 "
            "spine.oversubscription=4 core.above=spine core.nodes=64 software.switch-latency=1us",
            LONE, gpus);
        g_autofree char *routed = g_strconcat(counted, " dead-link.from=node63:0", NULL);
        assert_takes(RY_ALL_GATHER, 1e6, counted, "pat",
                     measure_all(RY_ALL_GATHER, 1e6, routed).time_s);
    }
}

TEST(nvls_takes_middling_messages_in_a_wide_domain)
{
    const char *rack = TUNED "plan.gpus=32 nvlink.domain=64 gpu.nvls-efficiency=80%";
    const char *wider = TUNED "plan.gpus=64 nvlink.domain=64 gpu.nvls-efficiency=80%";
    double seconds = (8.4 + 2 * 4) * 1e-6 + 16e6 / (0.8 * NVLINK) * 33 / 31;
    assert_takes(RY_ALL_GATHER, 16e6, rack, "nvls", seconds);
    assert_takes(RY_REDUCE_SCATTER, 16e6, rack, "nvls", seconds);
    assert_string_equal(measure_all(RY_ALL_GATHER, SIZE, rack).algorithm, "ring");
    assert_string_equal(measure_all(RY_ALL_GATHER, 16e6, wider).algorithm, "ring");
}

/* A ring that already runs at a quarter of the NICs' rate loses nothing to a cap of a half. */
TEST(collective_speed_caps_the_rate_between_domains)
{
#define HALF PAPER "software.collective-speed=50% "
    assert_near(time_of(RY_ALL_GATHER, "%s", HALF "node.gpus=1 plan.gpus=4"),
                0.75 * SIZE / (NIC / 2));
    assert_near(time_of(RY_ALL_GATHER, "%s", HALF "node.gpus=1 plan.gpus=4 slow-nic[1].factor=4"),
                0.75 * SIZE / (NIC / 4));
    /* With two GPUs on a NIC, a group of one from each node waits for both groups' added time. */
    assert_near(time_of(RY_ALL_GATHER, "%s",
                        HALF "node.gpus=2 node.nics=1 plan.gpus=2 placement.policy=interleaved "
                             "placement.nodes=n[0-1]"),
                0.5 * SIZE / (NIC / 3));
    assert_near(time_of(RY_ALL_GATHER, "%s", HALF "plan.gpus=4"), 0.75 * SIZE / NVLINK);
}

/* Four domains each send twice the message. */
TEST(a_large_tree_settles_at_more_of_its_nics)
{
    const char *tree = PAPER "plan.gpus=32 collectives.algorithm=tree";
    const double ramp = 64 << 20;
    /* 56% over 70% is 80%, and 70% over 70% is held to 92%. */
    assert_close(time_of(RY_ALL_REDUCE, "%s node.nics=1 software.tree-efficiency=56%%", tree),
                 2 * (ramp / 0.56 + (SIZE - ramp) / 0.8) / NIC, 1e-3);
    assert_close(time_of(RY_ALL_REDUCE, "%s node.nics=1 software.tree-efficiency=70%%", tree),
                 2 * (ramp / 0.7 + (SIZE - ramp) / 0.92) / NIC, 1e-3);
    /* The one NIC has two channels. */
    assert_close(
        time_of(RY_ALL_REDUCE,
                "%s node.nics=1 software.tree-efficiency=56%% gpu.tree-channel-bandwidth=16GB/s",
                tree),
        2 * (ramp / (0.56 * NIC) + (SIZE - ramp) / 32e9), 1e-3);
    /* With eight NICs the chain, which carries 7/4 of the message, is the slower. */
    assert_close(time_of(RY_ALL_REDUCE, "%s software.tree-efficiency=56%%", tree),
                 (2 * ramp / (8 * NIC) + 1.75 * (SIZE - ramp) / NVLINK) / 0.56, 1e-3);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_ring_of_lone_gpus_has_the_latency_of_a_tree),
        cmocka_unit_test(time_on_the_wire_hides_the_hops_of_a_ring),
        cmocka_unit_test(a_rings_last_step_costs_a_small_group_most),
        cmocka_unit_test(pat_takes_small_messages_of_lone_gpus),
        cmocka_unit_test(pat_loads_the_uplinks_more_than_a_ring),
        cmocka_unit_test(pat_counted_by_tier_equals_pat_routed_edge_by_edge),
        cmocka_unit_test(nvls_takes_middling_messages_in_a_wide_domain),
        cmocka_unit_test(collective_speed_caps_the_rate_between_domains),
        cmocka_unit_test(a_large_tree_settles_at_more_of_its_nics),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
