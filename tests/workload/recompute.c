/* What each kind of recomputation repeats, sends again and keeps, as in the source of Megatron-LM
 * (d98e8a64) and torchtitan (b5bcd76c). */
#include "paper.h"

#define MODULES "plan.recompute-modules="
#define MLA "mla.q-rank=256 mla.kv-rank=128 mla.nope-dim=128 mla.rope-dim=64 mla.v-dim=128 "
#define TENSOR "plan.gpus=2 plan.tp=2 "
#define EXPERTS "plan.gpus=2 plan.ep=2 "
#define CONTEXT "plan.gpus=2 plan.cp=2 "

/* The operators that a layer's backward pass repeats. */
static void assert_repeats(const char *settings, const char *want)
{
    g_autoptr(RyRun) run = run_of("%s", settings);
    g_autoptr(GString) got = g_string_new(NULL);
    RY_FOR_ACTIONS (action, &first_layer(run)->backward)
        if (action->kind == RY_DO_KERNEL && action->account == RY_TIME_RECOMPUTE)
            g_string_append_printf(got, "%s ", action->kernel.name);
    assert_string_equal(g_strchomp(got->str), want);
}

/* Bytes that one of the two layers sends because of the change, in units of a microbatch's residual
 * stream. */
static double sent_again(RyAccount dimension, const char *settings, const char *change)
{
    g_autofree char *changed = g_strconcat(settings, change, NULL);
    return (sent_by(dimension, changed) - sent_by(dimension, settings)) / 2 / (2 * TOKENS * H);
}

TEST(full_keeps_only_the_input)
{
    assert_near(kept_for_a_token(DENSE), LAYER_BYTES);
    assert_repeats(DENSE, "");
    assert_near(kept_for_a_token(DENSE "plan.recompute=full"), 2 * H);
    assert_repeats(DENSE "plan.recompute=full",
                   "norm linear_qkv rotary core_attention linear_proj residual norm linear_fc1 "
                   "activation linear_fc2 residual");
    /* Two gathers and two scatters, each of which sends half. */
    assert_near(sent_again(RY_TIME_TP, DENSE TENSOR, "plan.recompute=full"), 4 * 0.5);
}

TEST(stopping_early_skips_the_last_gemm_and_its_scatter)
{
#define EARLY "plan.recompute=full software.recompute-stops-early=true"
    assert_repeats(
        DENSE EARLY,
        "norm linear_qkv rotary core_attention linear_proj residual norm linear_fc1 activation");
    assert_near(sent_again(RY_TIME_TP, DENSE TENSOR, EARLY), 3 * 0.5);
}

TEST(core_attn_drops_the_sums_and_repeats_only_context_traffic)
{
    assert_repeats(DENSE MODULES "core_attn", "core_attention");
    assert_near(kept_for_a_token(DENSE MODULES "core_attn"), LAYER_BYTES - 8 * 4);
    assert_near(kept_for_a_token(DENSE "plan.recompute=modules"), LAYER_BYTES - 8 * 4);
    assert_near(sent_again(RY_TIME_TP, DENSE TENSOR, MODULES "core_attn"), 0);
    /* One hop of half the tokens' keys and values. */
    assert_near(sent_again(RY_TIME_CP, DENSE CONTEXT, MODULES "core_attn"), 0.5);
}

static double saved_by(const char *settings, const char *modules)
{
    g_autofree char *changed = g_strconcat(settings, MODULES, modules, NULL);
    return kept_for_a_token(settings) - kept_for_a_token(changed);
}

TEST(layernorm_drops_the_output_of_each_norm_that_stands_alone)
{
    assert_near(saved_by(DENSE, "layernorm"), 0);
    assert_near(saved_by(MOE, "layernorm"), 2 * H);
    assert_near(saved_by(DENSE MLA, "layernorm"), 2 * H);
    assert_near(saved_by(MOE MLA, "layernorm"), 2 * 2 * H);
    assert_near(saved_by(DENSE "software.fused-norms=false ", "layernorm"), 2 * 2 * H);
    assert_repeats(DENSE MODULES "layernorm", "");
    assert_repeats(MOE MLA MODULES "layernorm", "norm norm");
    assert_near(sent_again(RY_TIME_TP, MOE MLA TENSOR, MODULES "layernorm"), 0);
}

TEST(mlp_keeps_its_input_and_is_for_dense_layers)
{
    assert_repeats(DENSE MODULES "mlp", "norm linear_fc1 activation linear_fc2");
    assert_near(kept_for_a_token(DENSE MODULES "mlp"), ATTENTION_BYTES + 2 * H);
    assert_near(sent_again(RY_TIME_TP, DENSE TENSOR, MODULES "mlp"), 2 * 0.5);
    assert_near(time_of(RY_TIME_RECOMPUTE, DENSE PAPER_GPU MODULES "mlp"),
                2 * 2 * TOKENS * 3 * H * FFN / PAPER_FLOPS);
    assert_repeats(MOE MODULES "mlp", "");
}

TEST(moe_keeps_its_norm_and_dispatches_again)
{
    assert_repeats(MOE MODULES "moe", "linear_fc1 activation linear_fc2 router routing permute "
                                      "experts_fc1 activation experts_fc2 permute");
    assert_near(kept_for_a_token(MOE MODULES "moe"), ATTENTION_BYTES + 2 * 2 * H);
    /* Half of a token's two copies go out and come back, after 8 counts of 8 bytes. */
    assert_near(sent_again(RY_TIME_EP, MOE EXPERTS, MODULES "moe"), 2 + 8 * 8 / (2 * TOKENS * H));
    assert_near(time_of(RY_TIME_HOST, MOE "software.routing-time=1ms " MODULES "moe"), 2 * 2e-3);
    assert_repeats(DENSE MODULES "moe+moe_act+shared_experts+mla_up_proj", "");
}

TEST(moe_act_drops_the_input_of_the_second_expert_gemm)
{
    assert_repeats(MOE MODULES "moe_act", "activation");
    assert_near(saved_by(MOE, "moe_act"), 2 * 2 * 512);
    assert_near(saved_by(MOE "training.precision=fp8 ", "moe_act"), 2 * 512);
    assert_near(sent_again(RY_TIME_EP, MOE EXPERTS, MODULES "moe_act"), 0);
}

/* A token has two copies, and each has two branches of 512 values. */
TEST(a_clamp_keeps_its_input_unless_it_is_repeated_or_fused)
{
#define CLAMPED MOE "moe.clamp=7 "
    assert_near(kept_for_a_token(CLAMPED) - kept_for_a_token(MOE), 2 * 2 * 2 * 512);
    assert_repeats(CLAMPED MODULES "moe_act", "activation clamp");
    assert_near(kept_for_a_token(CLAMPED MODULES "moe_act"),
                kept_for_a_token(MOE MODULES "moe_act"));
#define COMPILED "software.fused-elementwise=compiled software.compile=true"
    assert_near(kept_for_a_token(CLAMPED COMPILED), kept_for_a_token(MOE COMPILED));
#define FUSED "node.gpu=b200-sxm training.precision=fp4 software.fused-experts=true"
    assert_near(kept_for_a_token(CLAMPED FUSED), kept_for_a_token(MOE FUSED));
#define SPLIT " plan.gpus=2 plan.tp=2 plan.etp=2"
    assert_true(kept_for_a_token(CLAMPED FUSED SPLIT) > kept_for_a_token(MOE FUSED SPLIT));
    assert_refused(CLAMPED "model.mlp=plain", "moe.clamp", "model.mlp=gated");
}

/* The first expert has 3 shares and the others 5/7, so its rank of four has 9/7 of the mean. */
TEST(what_is_repeated_needs_room_on_the_busiest_rank)
{
    g_autoptr(RyRun) kept = run_of(MOE EXPERTS "moe.skew=3");
    g_autoptr(RyRun) repeated = run_of(MOE EXPERTS "moe.skew=3 " MODULES "moe_act");
    assert_near(first_layer(repeated)->working_bytes - first_layer(kept)->working_bytes,
                TOKENS * 2 * 2 * 512 * 9 / 7);
}

TEST(shared_experts_repeats_their_tensor_traffic)
{
    assert_repeats(MOE MODULES "shared_experts", "linear_fc1 activation linear_fc2");
    assert_near(saved_by(MOE, "shared_experts"), 3 * 2 * 256);
    assert_near(sent_again(RY_TIME_TP, MOE TENSOR, MODULES "shared_experts"), 2 * 0.5);
}

/* Queries and keys are 192 wide and values 128. The latent norms' outputs go too, and the keys'
 * rotary part must now be kept. */
TEST(mla_up_proj_keeps_only_the_latents)
{
    assert_repeats(DENSE MLA MODULES "mla_up_proj", "norm linear_q_up norm linear_kv_up rotary");
    assert_near(saved_by(DENSE MLA, "mla_up_proj"), 2 * (8 * (192 + 192 + 128) + 256 + 128 - 64));
    assert_near(sent_again(RY_TIME_TP, DENSE MLA TENSOR, MODULES "mla_up_proj"),
                0.5 * (256 + 128) / H);
}

TEST(modules_add_up_in_any_order)
{
    assert_near(saved_by(MOE, "moe_act+layernorm+core_attn"), 2 * 2 * 512 + 2 * H + 8 * 4);
    assert_near(kept_for_a_token(MOE MODULES "layernorm+moe"), ATTENTION_BYTES + 2 * H);
}

TEST(selective_stands_for_the_modules_that_the_stack_says)
{
#define ACTIVATIONS "plan.recompute=selective software.selective=activations "
    assert_repeats(DENSE "plan.recompute=selective", "core_attention");
    assert_repeats(MOE ACTIVATIONS, "activation norm");
    assert_repeats(DENSE ACTIVATIONS, "");
    /* Unfused attention keeps a score for each of 8 heads and each key, so it is what goes. */
    assert_near(kept_for_a_token(DENSE "software.flash-attention=false") -
                    kept_for_a_token(DENSE ACTIVATIONS "software.flash-attention=false"),
                8 * TOKENS * 2);
}

/* Of wqkv, wo, w1, w3 and w2, the second and the fourth are repeated. */
TEST(per_op_keeps_every_other_gemm_and_attention)
{
#define PER_OP "plan.recompute=per-op"
    double kept = 2 * (H + 2 * H + H + FFN + H) + 8 * 4; /* the input, wqkv, attention, w1, w2 */
    assert_repeats(DENSE PER_OP,
                   "norm rotary linear_proj residual norm linear_fc1 activation residual");
    assert_near(kept_for_a_token(DENSE PER_OP), kept);
    assert_near(time_of(RY_TIME_RECOMPUTE, DENSE PAPER_GPU PER_OP),
                2 * 2 * TOKENS * (H * H + H * FFN) / PAPER_FLOPS);
    /* Both gathers are repeated and neither scatter, so wo's scattered result is kept too. */
    assert_near(sent_again(RY_TIME_TP, DENSE TENSOR, PER_OP), 2 * 0.5);
    assert_near(kept_for_a_token(DENSE TENSOR PER_OP), (kept + 2 * H) / 2);
    /* Otherwise both scatters are repeated too, and w2's result is kept before its scatter. */
#define REPEATED "software.kept-collectives=never "
    assert_near(sent_again(RY_TIME_TP, DENSE TENSOR REPEATED, PER_OP), 4 * 0.5);
    assert_near(kept_for_a_token(DENSE TENSOR REPEATED PER_OP), (kept + 2 * H) / 2);
    assert_near(sent_again(RY_TIME_CP, DENSE CONTEXT, PER_OP), 0);
    assert_near(sent_again(RY_TIME_EP, MOE EXPERTS "plan.dispatcher=deepep ", PER_OP), 0);
}

/* As PyTorch 2.14's partitioner does, whatever early_stop says. */
TEST(a_compiled_layer_neither_repeats_nor_keeps_its_last_gemm)
{
    assert_near(time_of(RY_TIME_RECOMPUTE, DENSE PAPER_GPU "plan.recompute=full") -
                    time_of(RY_TIME_RECOMPUTE, DENSE PAPER_GPU COMPILED " plan.recompute=full"),
                2 * 2 * TOKENS * H * FFN / PAPER_FLOPS);
    assert_near(kept_for_a_token(DENSE PER_OP) - kept_for_a_token(DENSE COMPILED " " PER_OP),
                2 * H);
}

TEST(per_op_keeps_no_gemm_of_the_router_or_its_experts)
{
    assert_near(kept_for_a_token(MOE "moe.shared-ffn=0 " PER_OP), 2 * (H + 2 * H + H) + 8 * 4);
}

/* Each of two ranks has half the tokens, and a token's keys and values have H values. */
TEST(keys_that_are_not_gathered_again_are_kept_whole)
{
#define GATHERED DENSE "plan.gpus=2 plan.cp=2 plan.cp-exchange=allgather "
#define KEPT GATHERED "software.regather-kv=false "
    assert_near(kept_for_a_token(KEPT) - kept_for_a_token(GATHERED), 2 * H / 2);
    assert_near(sent_by(RY_TIME_CP, KEPT), sent_by(RY_TIME_CP, GATHERED) * 2 / 3);
    assert_near(sent_by(RY_TIME_CP, KEPT PER_OP), sent_by(RY_TIME_CP, GATHERED));
}

/* Eight heads have queries and keys of 192 values, and values of 128. An all-to-all also leaves
 * their output twice. */
TEST(mla_up_proj_cannot_free_what_context_parallelism_has_copied)
{
#define SPLIT_LATENT                                                                       \
    DENSE "mla.kv-rank=128 mla.q-rank=256 mla.nope-dim=128 mla.rope-dim=64 mla.v-dim=128 " \
          "model.kv-heads=8 plan.gpus=2 plan.cp=2 " MODULES "mla_up_proj plan.cp-exchange="
    double least = kept_for_a_token(SPLIT_LATENT "allgather");
    assert_near(kept_for_a_token(SPLIT_LATENT "ring") - least, 2 * 8 * (192 + 128) / 2.0);
    assert_near(kept_for_a_token(SPLIT_LATENT "alltoall") - least,
                2 * 8 * (2 * 192 + 2 * 128) / 2.0);
}

/* A token's two experts, of eight, are both among the other rank's four with a chance of
 * 4/8 x 3/7 = 3/14. So a rank gets 11/14 of each of two ranks' worth. */
TEST(per_op_keeps_what_the_dispatcher_returns)
{
#define DISPATCHED MOE "moe.shared-ffn=0 plan.gpus=2 plan.ep=2 " PER_OP " plan.dispatcher="
    double alone = kept_for_a_token(MOE "moe.shared-ffn=0 " PER_OP);
    assert_near(kept_for_a_token(DISPATCHED "hybridep") - alone, 2 * H * (2 + 1));
    assert_near(kept_for_a_token(DISPATCHED "deepep") - alone, 2 * H * (11.0 / 7 + 1));
}

TEST(what_means_nothing_is_refused)
{
    assert_refused(DENSE MODULES "mlp+moe_acts", "moe_acts", "did you mean 'moe_act'");
    assert_refused(DENSE MODULES "+", "core_attn");
    assert_refused(TIMED PER_OP, "plan.recompute needs a model's layers");
    assert_refused(TIMED MODULES "mlp", "plan.recompute-modules needs a model's layers");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(full_keeps_only_the_input),
        cmocka_unit_test(stopping_early_skips_the_last_gemm_and_its_scatter),
        cmocka_unit_test(core_attn_drops_the_sums_and_repeats_only_context_traffic),
        cmocka_unit_test(layernorm_drops_the_output_of_each_norm_that_stands_alone),
        cmocka_unit_test(mlp_keeps_its_input_and_is_for_dense_layers),
        cmocka_unit_test(moe_keeps_its_norm_and_dispatches_again),
        cmocka_unit_test(moe_act_drops_the_input_of_the_second_expert_gemm),
        cmocka_unit_test(a_clamp_keeps_its_input_unless_it_is_repeated_or_fused),
        cmocka_unit_test(what_is_repeated_needs_room_on_the_busiest_rank),
        cmocka_unit_test(shared_experts_repeats_their_tensor_traffic),
        cmocka_unit_test(mla_up_proj_keeps_only_the_latents),
        cmocka_unit_test(modules_add_up_in_any_order),
        cmocka_unit_test(selective_stands_for_the_modules_that_the_stack_says),
        cmocka_unit_test(per_op_keeps_every_other_gemm_and_attention),
        cmocka_unit_test(what_means_nothing_is_refused),
        cmocka_unit_test(a_compiled_layer_neither_repeats_nor_keeps_its_last_gemm),
        cmocka_unit_test(per_op_keeps_no_gemm_of_the_router_or_its_experts),
        cmocka_unit_test(keys_that_are_not_gathered_again_are_kept_whole),
        cmocka_unit_test(mla_up_proj_cannot_free_what_context_parallelism_has_copied),
        cmocka_unit_test(per_op_keeps_what_the_dispatcher_returns),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
