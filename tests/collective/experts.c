/* DeepEP's and HybridEP's exchanges, on paper and against DeepEP's own benchmark. */
#include "support/written.h"

#define BYTES 1e9
#define PAPER                                                                    \
    "software.profile=ideal node.nic-bandwidth=50GB/s nvlink.bandwidth=400GB/s " \
    "gpu.sms=120 software.hybridep-sms=24 software.hybridep-network-sms=12 "

/* With one expert a rank and one choice, a token is for each rank with equal chance. */
static RyRouter one_choice(guint ranks)
{
    return (RyRouter){ranks, 1, 1, 1, ranks, 1, 1, 1};
}

static void hybrid_both_ways(RyScript *script)
{
    ry_script_collective(script, RY_SLOT_DP, RY_HYBRID_DISPATCH, BYTES);
    ry_script_collective(script, RY_SLOT_DP, RY_HYBRID_COMBINE, BYTES);
}

TEST(hybridep_crosses_the_fabric_once_and_then_nvlink)
{
    RyRouter router = one_choice(16);
    Written run = run_written(hybrid_both_ways, &router, PAPER "plan.gpus=16");
    assert_near(run.sent[1], 2 * 16 * BYTES / 2);
    assert_near(run.sent[0], 2 * 16 * BYTES * 7 / 8);
    assert_near(run.step_s, 2 * BYTES / 2 / 50e9);
}

TEST(an_efficiency_caps_the_rate_at_either_fidelity)
{
    RyRouter router = one_choice(8);
    const char *const settings[] = {
        PAPER "plan.gpus=8 software.exchange-efficiency=50%",
        PAPER "plan.gpus=8 software.exchange-efficiency=50% collectives.fidelity=flows"};
    for (gsize i = 0; i < G_N_ELEMENTS(settings); i++) {
        Written run = run_written(hybrid_both_ways, &router, settings[i]);
        assert_near(run.step_s, 2 * BYTES * 7 / 8 / 200e9);
        assert_near(run.bound_s, run.step_s);
    }
}

static void hybrid_beside_a_kernel(RyScript *script)
{
    ry_script_post(script, RY_SLOT_DP, 0, (RyMessage){RY_HYBRID_DISPATCH, BYTES});
    ry_script_kernel(script, RY_TIME_COMPUTE, (RyKernel){"gemm", .seconds = 1});
    ry_script_wait(script, RY_SLOT_DP, 0, 0);
}

TEST(hybridep_takes_fewer_sms_between_domains)
{
    RyRouter router = one_choice(8);
    Written run = run_written(hybrid_beside_a_kernel, &router, PAPER "plan.gpus=8");
    assert_near(run.time_s[RY_TIME_OVERLAP], 24.0 / 120 * BYTES * 7 / 8 / 400e9);
    router = one_choice(16);
    run = run_written(hybrid_beside_a_kernel, &router, PAPER "plan.gpus=16");
    assert_near(run.time_s[RY_TIME_OVERLAP], 12.0 / 120 * BYTES / 2 / 50e9);
}

#define TOKENS_BYTES (4096.0 * 7168 * 2)

static void deep_combine(RyScript *script)
{
    ry_script_collective(script, RY_SLOT_DP, RY_DEEP_COMBINE, TOKENS_BYTES);
}

/* From deepseek-ai/DeepEP@dd758caf4518, docs/legacy.md: BF16 combines on H800, with 8 of 256
 * experts from at most 4 nodes. Its rates count a token for each GPU that it reaches in one node,
 * and otherwise for each node, the sender's own included. */
TEST(deepep_is_near_its_published_rates)
{
    const struct {
        guint ranks;
        double rate;
    } rows[] = {{8, 158e9}, {16, 43e9}, {32, 57e9}, {64, 50e9}};
    for (gsize i = 0; i < G_N_ELEMENTS(rows); i++) {
        guint ranks = rows[i].ranks;
        guint nodes = ranks / 8;
        RyRouter router = {256, 8, nodes, MIN(nodes, 4), ranks, 1, 1, 1};
        g_autofree char *settings = g_strdup_printf("node.gpu=h800-sxm node.nic-bandwidth=400Gbps "
                                                    "software.deepep-efficiency=84%% plan.gpus=%u",
                                                    ranks);
        guint places = nodes > 1 ? nodes : ranks;
        double bytes = TOKENS_BYTES * places * ry_router_hit_chance(&router, 256 / places);
        assert_close(bytes / run_written(deep_combine, &router, settings).step_s, rows[i].rate,
                     0.1);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(hybridep_crosses_the_fabric_once_and_then_nvlink),
        cmocka_unit_test(an_efficiency_caps_the_rate_at_either_fidelity),
        cmocka_unit_test(hybridep_takes_fewer_sms_between_domains),
        cmocka_unit_test(deepep_is_near_its_published_rates),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
