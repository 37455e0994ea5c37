/* Quantized formats as in Transformer Engine (d0067d0d), and the optimizers' state and work. */
#include "paper.h"

#define FP8 "training.precision=fp8 "
#define BLACKWELL "node.gpu=b200-sxm "

/* Bytes for each value. */
static const struct {
    const char *settings;
    double operand;  /* in one copy, with its scales */
    double held;     /* in all the copies of a weight */
    double cast;     /* read and written to make those */
    double gradient; /* gathered for a row layer's two backward GEMMs */
} RECIPES[] = {
    {FP8 "node.gpu=h100-sxm", 1, 2, 4, 1},
    {FP8 BLACKWELL, 1, 1, 3, 1},
    {FP8 "training.fp8-recipe=block", 1.03125, 2.0625, 4.0625, 2.0625},
    {FP8 BLACKWELL "training.fp8-recipe=mx", 1.03125, 2.0625, 4.0625, 2.0625},
    {BLACKWELL "training.precision=fp4", 0.5625, 1.125, 5.125, 1.125},
};

/* The inputs of linear_qkv and of the MLP's two layers are kept quantized. That of linear_proj is
 * attention's own output. */
TEST(linear_layers_cast_and_keep_their_inputs)
{
    for (gsize i = 0; i < G_N_ELEMENTS(RECIPES); i++) {
        g_autoptr(RyRun) run = run_of(DENSE "%s", RECIPES[i].settings);
        const RyBlock *layer = first_layer(run);
        assert_near(ry_block_saved_bytes(layer) / TOKENS,
                    LAYER_BYTES - (2 - RECIPES[i].operand) * (2 * H + FFN));
        double cast_bytes = 0;
        RY_FOR_ACTIONS (action, &layer->forward)
            if (action->kind == RY_DO_KERNEL && action->kernel.flops == 0 &&
                g_str_has_prefix(action->kernel.name, "linear_"))
                cast_bytes += (double)action->kernel.bytes;
        assert_near(cast_bytes, TOKENS * (3 * H + FFN) * RECIPES[i].cast);
    }
}

/* Each half of a layer gathers its input forward and again backward, and gathers a gradient. Its
 * two scatters stay in bf16. Between two ranks, half of each is sent. */
TEST(sequence_parallel_gathers_travel_quantized)
{
    double plain = sent_by(RY_TIME_TP, DENSE "plan.gpus=2 plan.tp=2");
    for (gsize i = 0; i < G_N_ELEMENTS(RECIPES); i++) {
        g_autoptr(RyRun) run = run_of(DENSE "plan.gpus=2 plan.tp=2 %s", RECIPES[i].settings);
        assert_near(plain - ry_result_sent(run->jobs, RY_TIME_TP),
                    4 * 0.5 * TOKENS * H * (3 * 2 - 2 * RECIPES[i].operand - RECIPES[i].gradient));
    }
}

TEST(quantized_weights_are_copies_unless_they_replace_the_bf16_ones)
{
    for (gsize i = 0; i < G_N_ELEMENTS(RECIPES); i++) {
        g_autoptr(RyRun) both = run_of(DENSE "%s", RECIPES[i].settings);
        g_autoptr(RyRun) only = run_of(DENSE "%s training.fp8-weights=true", RECIPES[i].settings);
        assert_near(both->jobs->stages->memory.bytes[RY_MEMORY_WEIGHTS],
                    2 * (MATRICES + OTHER_WEIGHTS));
        assert_near(only->jobs->stages->memory.bytes[RY_MEMORY_WEIGHTS],
                    RECIPES[i].held * MATRICES + 2 * OTHER_WEIGHTS);
        assert_near(both->jobs->stages->memory.peak - only->jobs->stages->memory.peak,
                    2 * MATRICES);
    }
}

/* Half of what is gathered is sent. FSDP gathers the layers twice. */
TEST(fp8_weights_are_gathered_in_a_byte_but_for_mx)
{
#define SHARDED DENSE "plan.gpus=2 plan.zero=1 " FP8
#define WEIGHTS "training.fp8-weights=true "
    double plain = 0.5 * (4 + 2) * (MATRICES + OTHER_WEIGHTS);
    assert_near(sent_by(RY_TIME_DP, SHARDED), plain);
    assert_near(sent_by(RY_TIME_DP, SHARDED WEIGHTS), plain - 0.5 * MATRICES);
    assert_near(sent_by(RY_TIME_DP, SHARDED WEIGHTS BLACKWELL "training.fp8-recipe=mx"), plain);
    assert_near(sent_by(RY_TIME_DP, SHARDED "plan.zero=3") -
                    sent_by(RY_TIME_DP, SHARDED WEIGHTS "plan.zero=3"),
                2 * 0.5 * MATRICES);
}

/* Only the layers' matrices are faster, each in three GEMMs. */
TEST(gemms_run_at_the_rate_of_their_format)
{
#define PAPER DENSE PAPER_GPU
    double gemms_s = 3 * 2 * TOKENS * MATRICES / PAPER_FLOPS;
    double rest_s = time_of(RY_TIME_COMPUTE, PAPER) - gemms_s;
    assert_near(time_of(RY_TIME_COMPUTE, PAPER FP8), rest_s + gemms_s / 2);
    assert_near(time_of(RY_TIME_COMPUTE, PAPER FP8 "training.fp8-recipe=block"),
                rest_s + gemms_s / 2);
    assert_near(time_of(RY_TIME_COMPUTE, PAPER FP8 "training.fp8-recipe=mx"), rest_s + gemms_s / 2);
    assert_near(time_of(RY_TIME_COMPUTE, PAPER "training.precision=fp4"), rest_s + gemms_s / 4);
}

TEST(a_format_needs_a_gpu_that_has_it)
{
    assert_refused(DENSE "node.gpu=h100-sxm training.precision=fp4", "h100-sxm has no FP4");
    assert_refused(DENSE FP8 "node.gpu=h100-sxm training.fp8-recipe=mx", "MXFP8",
                   "tensor or block");
    assert_refused(DENSE FP8 "node.gpu=a100-80gb-sxm training.fp8-recipe=block", "has no FP8");
}

/* An fp32 weight, and two moments, or one for a matrix under Muon. */
TEST(the_optimizer_keeps_a_master_weight_and_its_moments)
{
#define MUON "training.optimizer=muon "
#define NARROW "training.moment-precision=bf16 "
    assert_near(memory_of(DENSE NARROW).bytes[RY_MEMORY_OPTIMIZER], 8 * (MATRICES + OTHER_WEIGHTS));
    assert_near(memory_of(DENSE MUON).bytes[RY_MEMORY_OPTIMIZER],
                8 * MATRICES + 12 * OTHER_WEIGHTS);
    assert_near(memory_of(DENSE MUON NARROW).bytes[RY_MEMORY_OPTIMIZER],
                6 * MATRICES + 8 * OTHER_WEIGHTS);
}

/* Each of five steps takes 4 m m n + 2 m m m FLOPs, with m <= n. Doubling the MLP's width adds 2
 * FFN and FFN to the n of its two matrices. */
TEST(muon_orthogonalises_each_matrix_on_one_rank)
{
#define UPDATE DENSE PAPER_GPU MUON
    double wider_s = 2 * 5 * 4 * H * H * 3 * FFN / PAPER_FLOPS;
    double alone_s = time_of(RY_TIME_OPTIMIZER, UPDATE);
    assert_near(time_of(RY_TIME_OPTIMIZER, UPDATE "model.ffn=8192") - alone_s, wider_s);
    assert_near(time_of(RY_TIME_OPTIMIZER, UPDATE "plan.gpus=2"), alone_s);
    assert_near(time_of(RY_TIME_OPTIMIZER, UPDATE "plan.gpus=2 plan.zero=1"), alone_s / 2);
    /* However many ranks share the work, one has linear_fc1. */
    assert_near(time_of(RY_TIME_OPTIMIZER, UPDATE "plan.gpus=64 plan.zero=1"),
                5 * (4 * H * H * 2 * FFN + 2 * H * H * H) / PAPER_FLOPS);
    /* Tensor ranks gather each matrix in fp32, and all do the whole of it. */
    assert_near(time_of(RY_TIME_OPTIMIZER, UPDATE "plan.gpus=2 plan.tp=2"), alone_s);
    assert_near(sent_by(RY_TIME_TP, UPDATE "plan.gpus=2 plan.tp=2") -
                    sent_by(RY_TIME_TP, DENSE "plan.gpus=2 plan.tp=2"),
                0.5 * 4 * MATRICES);
}

TEST(cached_copies_are_never_sharded)
{
#define FSDP DENSE FP8 "plan.gpus=8 plan.zero=3 "
#define UNCACHED "software.cached-casts=false "
    assert_near(memory_of(FSDP).peak - memory_of(FSDP UNCACHED).peak, 2 * MATRICES);
    assert_true(time_of(RY_TIME_COMPUTE, FSDP UNCACHED) > time_of(RY_TIME_COMPUTE, FSDP));
}

TEST(torchtitan_has_stopped_quantizing_its_gathers)
{
#define TITAN DENSE "software.profile=torchtitan plan.gpus=2 plan.tp=2 "
    assert_near(sent_by(RY_TIME_TP, TITAN FP8), sent_by(RY_TIME_TP, TITAN));
    /* Each half of a layer gathers an input and a gradient. */
    assert_near(sent_by(RY_TIME_TP, TITAN) -
                    sent_by(RY_TIME_TP, TITAN FP8 "software.release=2026-04"),
                4 * 2 * 0.5 * TOKENS * H);
}

TEST(recomputing_moe_act_gives_up_the_fused_experts)
{
#define MX MOE FP8 BLACKWELL "training.fp8-recipe=mx software.launch-time=50us "
#define FUSED "software.fused-experts=true "
#define MOE_ACT "plan.recompute-modules=moe_act "
    assert_true(step_of("%s", MX FUSED) < step_of("%s", MX));
    assert_near(step_of("%s", MX FUSED MOE_ACT), step_of("%s", MX MOE_ACT));
    g_autoptr(RyRun) recast = run_of(MX FUSED);
    g_autoptr(RyRun) quantized = run_of(MX FUSED WEIGHTS);
    g_autoptr(RyRun) unfused = run_of(MX FUSED MOE_ACT);
    assert_non_null(finding_of(recast, "experts-recast"));
    assert_null(finding_of(quantized, "experts-recast"));
    assert_null(finding_of(unfused, "experts-recast"));
}

TEST(a_bf16_weight_is_half_of_its_master)
{
#define REMAINDERS DENSE "software.weight-remainders=true plan.zero=1 "
    double weights = MATRICES + OTHER_WEIGHTS;
    assert_near(memory_of(REMAINDERS NARROW).bytes[RY_MEMORY_OPTIMIZER], 6 * weights);
    assert_near(memory_of(REMAINDERS).bytes[RY_MEMORY_OPTIMIZER], 12 * weights);
    assert_near(memory_of(REMAINDERS NARROW FP8).bytes[RY_MEMORY_OPTIMIZER], 8 * weights);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(linear_layers_cast_and_keep_their_inputs),
        cmocka_unit_test(sequence_parallel_gathers_travel_quantized),
        cmocka_unit_test(quantized_weights_are_copies_unless_they_replace_the_bf16_ones),
        cmocka_unit_test(fp8_weights_are_gathered_in_a_byte_but_for_mx),
        cmocka_unit_test(gemms_run_at_the_rate_of_their_format),
        cmocka_unit_test(a_format_needs_a_gpu_that_has_it),
        cmocka_unit_test(the_optimizer_keeps_a_master_weight_and_its_moments),
        cmocka_unit_test(muon_orthogonalises_each_matrix_on_one_rank),
        cmocka_unit_test(cached_copies_are_never_sharded),
        cmocka_unit_test(torchtitan_has_stopped_quantizing_its_gathers),
        cmocka_unit_test(recomputing_moe_act_gives_up_the_fused_experts),
        cmocka_unit_test(a_bf16_weight_is_half_of_its_master),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
