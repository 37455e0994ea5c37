/* The softmax and dropout of attention that writes out its scores. */
#include "paper.h"

#define SCORES (8 * TOKENS * TOKENS)
#define BANDWIDTH 1e12
#define UNFUSED                                                                         \
    DENSE PAPER_GPU "software.flash-attention=false software.dropout=true gpu.sms=100 " \
                    "gpu.memory-bandwidth=1TB/s software.memory-efficiency=100% "

typedef struct {
    double softmax, dropout;
} Costs;

/* In the bytes for each score that would take as long. The two are the core's first kernels that
 * have no FLOPs. */
static Costs costs_of(const char *settings, gboolean backward)
{
    g_autoptr(RyRun) run = run_of("%s", settings);
    const RyBlock *layer = first_layer(run);
    double bytes[2] = {0};
    guint found = 0;
    RY_FOR_ACTIONS (action, backward ? &layer->backward : &layer->forward)
        if (found < 2 && action->kind == RY_DO_KERNEL && action->kernel.flops == 0 &&
            g_str_equal(action->kernel.name, "core_attention"))
            bytes[found++] = action->kernel.seconds * BANDWIDTH / SCORES;
    return (Costs){bytes[0], bytes[1]};
}

/* Half of one input, or of two, and a whole output; dropout has a byte of mask too. */
TEST(the_causal_softmax_reads_half_the_scores)
{
    assert_near(costs_of(UNFUSED, FALSE).softmax, 1 + 2);
    assert_near(costs_of(UNFUSED, TRUE).softmax, 1 + 1 + 2);
    assert_near(costs_of(UNFUSED, FALSE).dropout, 2 + 2 + 1);
    assert_near(costs_of(UNFUSED "software.softmax-passes=2", TRUE).dropout, 10);
}

/* Two heads are too few for the fused kernel. They have a quarter of the scores, which are widened,
 * scaled, masked, normalised and narrowed. */
TEST(the_plain_softmax_goes_over_them_five_times)
{
#define PLAIN UNFUSED "model.heads=2 model.kv-heads=2"
    assert_near(costs_of(PLAIN, FALSE).softmax, (6 + 8 + 8 + 8 + 6) / 4.0);
    assert_near(costs_of(PLAIN, TRUE).softmax, (6 + 12 + 8 + 8 + 6) / 4.0);
}

TEST(fp32_has_no_fused_softmax_and_needs_no_casts)
{
    assert_near(costs_of(UNFUSED "training.precision=fp32", FALSE).softmax, 8 + 8 + 8);
}

/* Each of a token's 8 heads then keeps a score for every key. */
TEST(megatron_has_no_fused_attention_in_fp32)
{
#define FP32 DENSE "training.precision=fp32 "
    double unfused = kept_for_a_token(FP32 "software.flash-attention=false");
    assert_near(kept_for_a_token(FP32 "software.framework=megatron"), unfused);
    assert_true(kept_for_a_token(FP32 "software.framework=torchtitan") < unfused - 8 * TOKENS);
}

/* 100 SMs at 0.4 ns take 4 ps for a score, as 4 bytes do. With 3 bytes, that makes 5. */
TEST(sms_limit_the_softmax_whatever_the_memory)
{
#define BUSY UNFUSED "software.score-time=0.4ns "
#define FAST BUSY "gpu.memory-bandwidth=1e6TB/s"
    assert_near(costs_of(BUSY, FALSE).softmax, 5);
    assert_near(costs_of(FAST, FALSE).softmax, 4);
    assert_near(costs_of(FAST, FALSE).dropout, 4);
    assert_near(costs_of(BUSY, TRUE).dropout, 5);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_causal_softmax_reads_half_the_scores),
        cmocka_unit_test(the_plain_softmax_goes_over_them_five_times),
        cmocka_unit_test(fp32_has_no_fused_softmax_and_needs_no_casts),
        cmocka_unit_test(megatron_has_no_fused_attention_in_fp32),
        cmocka_unit_test(sms_limit_the_softmax_whatever_the_memory),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
