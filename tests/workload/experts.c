/* What the stacks' routed experts keep and copy, beyond their GEMMs. */
#include <string.h>

#include "paper.h"

#define EXPERTS MOE "moe.shared-ffn=0 plan.gpus=2 plan.ep=2 "
#define MXFP8 "node.gpu=b200-sxm training.precision=fp8 training.fp8-recipe=mx "
#define FUSED "software.fused-experts=true "
#define IN_GRAPH                                                  \
    EXPERTS "plan.dispatcher=hybridep software.cuda-graphs=step " \
            "software.fixed-expert-buffers=true "

static double room_of(const char *settings)
{
    g_autoptr(RyRun) run = run_of("%s", settings);
    const RyBlock *layer = first_layer(run);
    return (ry_block_saved_bytes(layer) - layer->saved[RY_DENSE]) / layer->saved[RY_EXPERTS];
}

/* Each of a rank's four experts gets half of its tokens' number. */
TEST(a_graph_of_the_step_keeps_the_experts_whole_buffers_or_their_stash)
{
    assert_near(room_of(IN_GRAPH "software.fixed-expert-buffers=false"), 1);
    assert_near(room_of(IN_GRAPH "software.cuda-graphs=layers"), 1);
    assert_near(room_of(IN_GRAPH), 1.5);
    /* 1,024 rows are padded by 128 on average: 1.1 x 1.125 = 1.2375. */
    assert_near(room_of(IN_GRAPH MXFP8 FUSED), 1.24);
    /* 64 rows are padded to 256, which is more than the usual capacity. */
    assert_near(room_of(IN_GRAPH "training.seq=128"), 4.4);
    /* The first rank's load is (2.75 + 3 x 0.75) / 4 = 1.25, and 1.5 times that is 1.875. */
    assert_near(room_of(IN_GRAPH "moe.skew=2.75"), 1.88);
}

static double kept_by_experts(const char *settings)
{
    g_autoptr(RyRun) run = run_of("%s", settings);
    return first_layer(run)->saved[RY_EXPERTS] / TOKENS;
}

/* A token has two rows, of H inputs to the first GEMM and 512 to the second. */
TEST(fused_experts_keep_both_copies_of_an_input_only_in_fp4)
{
#define FP4 EXPERTS "node.gpu=b200-sxm training.precision=fp4 "
    assert_near(kept_by_experts(FP4 FUSED) - kept_by_experts(FP4),
                2 * (H + 512) * (0.5 + 1 / 16.0));
    assert_near(kept_by_experts(EXPERTS MXFP8 FUSED), kept_by_experts(EXPERTS MXFP8));
}

static double padding_bytes(const char *settings)
{
    g_autoptr(RyRun) run = run_of("%s software.padding-copies=true", settings);
    double bytes = 0;
    RY_FOR_ACTIONS (action, &first_layer(run)->forward)
        if (action->kind == RY_DO_KERNEL && g_strcmp0(action->kernel.name, "padding") == 0)
            bytes += action->kernel.bytes;
    return bytes;
}

TEST(quantized_tokens_are_padded_by_two_copies_unless_they_arrive_so)
{
    double copies = 2 * (2 * TOKENS * H * 2) * 2;
    assert_near(padding_bytes(EXPERTS MXFP8), copies);
    assert_near(padding_bytes(EXPERTS MXFP8 "plan.dispatcher=deepep"), copies);
    assert_near(padding_bytes(EXPERTS MXFP8 FUSED "plan.dispatcher=deepep"), 0);
    assert_near(padding_bytes(EXPERTS MXFP8 "plan.dispatcher=hybridep"), 0);
    assert_near(padding_bytes(EXPERTS), 0);
}

/* Its inputs have a byte for each query and key. */
TEST(only_transformer_engines_graphs_keep_a_mask)
{
#define GRAPHED "software.cuda-graphs=layers plan.dispatcher=deepep "
#define HYBRID "mamba.heads=16 model.attention-pattern=FM "
    assert_near(kept_for_a_token(EXPERTS GRAPHED) - kept_for_a_token(EXPERTS HYBRID GRAPHED),
                TOKENS);
}

static char *recast_warning(const char *settings)
{
    g_autoptr(RyRun) run = run_of(MOE MXFP8 FUSED "moe.experts=256 moe.ffn=1024 %s", settings);
    return g_strdup(finding_of(run, "experts-recast")->message);
}

/* A layer's experts have 256 x 3 H H weights, in two copies of 1 + 1/32 bytes: 1.55 GiB. */
TEST(the_warning_on_recast_weights_counts_the_microbatches_in_flight)
{
#define FLYING "plan.gpus=2 plan.pp=2 plan.microbatches=5 plan.schedule=gpipe "
    g_autofree char *alone = recast_warning("");
    g_autofree char *five = recast_warning(FLYING);
    g_autofree char *tight = recast_warning(FLYING "gpu.memory=20GiB");
    g_autofree char *repeated = recast_warning(FLYING "plan.recompute=full");
    assert_null(strstr(alone, "GiB"));
    assert_contains(five, "about 6.2 GiB more than is said, and the job would still fit");
    assert_contains(tight, "would not fit");
    assert_null(strstr(repeated, "GiB"));
}

/* Each layer has four experts here, of 3 x 512 H weights. One of five has a buffer anyway. */
TEST(fsdp_holds_all_the_gradients_of_fused_experts)
{
#define SHARDED EXPERTS MXFP8 "model.layers=5 plan.gpus=4 plan.zero=2 "
    assert_near(memory_of(SHARDED FUSED).peak - memory_of(SHARDED).peak, 4 * 4 * 3 * 512 * H * 4);
    assert_near(memory_of(SHARDED FUSED "plan.gpus=2").peak, memory_of(SHARDED "plan.gpus=2").peak);
}

TEST(a_paired_forward_pass_prefetches_only_its_second_half)
{
#define GATHERING EXPERTS "model.layers=8 plan.zero=3 plan.dp-overlap=true plan.microbatches=4 "
    assert_true(time_of(RY_TIME_DP, GATHERING "plan.moe-overlap=true") >
                2 * time_of(RY_TIME_DP, GATHERING));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_graph_of_the_step_keeps_the_experts_whole_buffers_or_their_stash),
        cmocka_unit_test(fused_experts_keep_both_copies_of_an_input_only_in_fp4),
        cmocka_unit_test(quantized_tokens_are_padded_by_two_copies_unless_they_arrive_so),
        cmocka_unit_test(only_transformer_engines_graphs_keep_a_mask),
        cmocka_unit_test(the_warning_on_recast_weights_counts_the_microbatches_in_flight),
        cmocka_unit_test(fsdp_holds_all_the_gradients_of_fused_experts),
        cmocka_unit_test(a_paired_forward_pass_prefetches_only_its_second_half),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
