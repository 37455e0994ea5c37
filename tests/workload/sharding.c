/* Where the frameworks' data parallelism departs from ZeRO's sums on paper. */
#include "paper.h"

#define WEIGHTS (MATRICES + OTHER_WEIGHTS)

/* The largest matrix has 8 H H elements, and all of them 30 H H. An empty element has a 16-bit
 * weight and an fp32 gradient. */
TEST(muon_pads_each_shard_to_the_largest_matrix)
{
    static const struct {
        guint gpus;
        const char *overlap;
        double padding;
    } CASES[] = {
        {1, "true", 0}, {2, "false", 0}, {2, "true", 2}, {8, "false", 34}, {8, "true", 34}};
    for (gsize i = 0; i < G_N_ELEMENTS(CASES); i++) {
        g_autofree char *tight = g_strdup_printf(
            DENSE "training.optimizer=muon plan.zero=1 plan.gpus=%u plan.dp-overlap=%s",
            CASES[i].gpus, CASES[i].overlap);
        g_autofree char *padded = g_strconcat(tight, " software.padded-shards=true", NULL);
        double bytes = CASES[i].padding * H * H * (2 + 4);
        assert_near(memory_of(padded).peak, memory_of(tight).peak + bytes);
        assert_near(sent_by(RY_TIME_DP, padded),
                    sent_by(RY_TIME_DP, tight) + bytes * (CASES[i].gpus - 1) / CASES[i].gpus);
    }
}

#define DEEPSPEED DENSE "software.profile=megatron-deepspeed plan.gpus=2 "

/* Between two ranks, an all-reduce sends its buffer once, and a gather or a scatter half of it. */
TEST(deepspeed_all_reduces_under_zero_2_and_in_16_bits)
{
    assert_near(sent_by(RY_TIME_DP, DEEPSPEED "plan.zero=2"), (2 + 0.5 * 2) * WEIGHTS);
    assert_near(sent_by(RY_TIME_DP, DEEPSPEED "plan.zero=3"),
                sent_by(RY_TIME_DP, DEEPSPEED "plan.zero=3 training.precision=fp16"));
}

static double optimizer_bytes(const char *settings)
{
    return memory_of(settings).bytes[RY_MEMORY_OPTIMIZER];
}

TEST(deepspeed_shards_a_bf16_pipeline_unasked)
{
#define PIPED DEEPSPEED "plan.gpus=4 plan.pp=2 "
    assert_near(optimizer_bytes(PIPED), optimizer_bytes(PIPED "plan.zero=1"));
    assert_near(optimizer_bytes(PIPED "training.precision=fp16"), 2 * optimizer_bytes(PIPED));
    assert_near(optimizer_bytes(DEEPSPEED), 12 * WEIGHTS);
}

TEST(a_double_buffer_holds_a_second_layers_gradients)
{
#define FSDP DENSE "plan.gpus=8 plan.zero=3 "
    assert_near(memory_of(FSDP "software.double-buffer=true").peak - memory_of(FSDP).peak,
                4 * (MATRICES / 2 + 2 * H));
}

TEST(ddp_copies_its_gradients_into_buckets)
{
#define COPIED "software.copied-buckets=true "
#define OVERLAPPED DENSE "plan.gpus=2 plan.dp-overlap=true "
    assert_near(memory_of(OVERLAPPED COPIED).peak - memory_of(OVERLAPPED).peak, 2 * WEIGHTS);
    assert_near(memory_of(DENSE COPIED "plan.dp-overlap=true").peak, memory_of(DENSE).peak);
}

/* Half of the ranks have the output layer and its norm, and each sends half of a buffer. */
TEST(a_chunked_loss_reshards_the_output_layer_in_every_microbatch)
{
#define DEFERRED                                                                \
    DENSE "software.deferred-reduction=true plan.gpus=4 plan.pp=2 plan.zero=2 " \
          "plan.microbatches=3 "
    assert_near(sent_by(RY_TIME_DP, DEFERRED "software.loss-chunks=8") -
                    sent_by(RY_TIME_DP, DEFERRED),
                0.5 * 0.5 * 3 * (2 + 2 + 4) * (H * H + H));
}

TEST(autograd_holds_the_experts_gradients_where_no_gemm_accumulates)
{
#define SHARDED_EXPERTS MOE "plan.gpus=8 plan.zero=3 "
    assert_near(memory_of(SHARDED_EXPERTS "software.fused-accumulation=false").peak -
                    memory_of(SHARDED_EXPERTS).peak,
                2 * 8 * 3 * H * 512);
}

TEST(much_padding_is_named_with_a_way_out)
{
#define WIDE "workload=llama3-8b plan.gpus=512 plan.pp=4 training.optimizer=muon "
    g_autoptr(RyRun) padded = run_of(WIDE);
    g_autoptr(RyRun) summed = run_of(WIDE "software.scatter-gradients=false");
    assert_non_null(finding_of(padded, "shards-padded"));
    assert_false(padded->jobs->fits);
    assert_null(finding_of(summed, "shards-padded"));
    assert_true(summed->jobs->fits);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(muon_pads_each_shard_to_the_largest_matrix),
        cmocka_unit_test(deepspeed_all_reduces_under_zero_2_and_in_16_bits),
        cmocka_unit_test(deepspeed_shards_a_bf16_pipeline_unasked),
        cmocka_unit_test(a_double_buffer_holds_a_second_layers_gradients),
        cmocka_unit_test(ddp_copies_its_gradients_into_buckets),
        cmocka_unit_test(a_chunked_loss_reshards_the_output_layer_in_every_microbatch),
        cmocka_unit_test(autograd_holds_the_experts_gradients_where_no_gemm_accumulates),
        cmocka_unit_test(much_padding_is_named_with_a_way_out),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
