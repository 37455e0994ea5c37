/* Where the frameworks' data parallelism departs from ZeRO's sums on paper. */
#include "workload/sharding/sharding.h"
#include "paper.h"
#include "workload/pipeline.h"

#define WEIGHTS (MATRICES + OTHER_WEIGHTS)

/* A layer's matrices have 1, 2, 8 and 4 H H elements. The padding, and the fullest shard's excess,
 * are in that unit, and are what Megatron's own layout gave. An empty element has a 16-bit weight
 * and an fp32 gradient, and a matrix's has an fp32 weight and moment. */
TEST(muon_packs_whole_matrices_as_megatron_does)
{
#define BUCKETS "plan.dp-overlap=true plan.bucket-size=1M"
#define USUAL "plan.dp-overlap=true"
#define WHOLE "plan.dp-overlap=false"
    static const struct {
        guint layers, gpus;
        const char *buckets;
        double padding, excess;
    } CASES[] = {{2, 1, BUCKETS, 0, 0},   {2, 2, WHOLE, 0, 0},     {2, 8, WHOLE, 34, 4.25},
                 {2, 4, BUCKETS, 2, 0.5}, {7, 2, BUCKETS, 7, 0.5}, {7, 4, BUCKETS, 27, 5.75},
                 {7, 4, WHOLE, 3, 0.75},  {9, 3, BUCKETS, 9, 3},   {2, 2, USUAL, 0, 0},
                 {2, 8, USUAL, 34, 4.25}};
    for (gsize i = 0; i < G_N_ELEMENTS(CASES); i++) {
        g_autofree char *tight = g_strdup_printf(
            DENSE "training.optimizer=muon plan.zero=1 model.layers=%u plan.gpus=%u %s",
            CASES[i].layers, CASES[i].gpus, CASES[i].buckets);
        g_autofree char *padded = g_strconcat(tight, " software.padded-shards=true", NULL);
        double bytes = CASES[i].padding * H * H * (2 + 4);
        double share = (CASES[i].gpus - 1.0) / CASES[i].gpus;
        assert_near(memory_of(padded).peak,
                    memory_of(tight).peak + bytes + CASES[i].excess * H * H * (4 + 4));
        if (CASES[i].layers > 2)
            continue;
        /* Unpadded, the gradients are all-reduced. */
        assert_near(sent_by(RY_TIME_DP, tight), share * (2 * 4 + 2) * WEIGHTS);
        assert_near(sent_by(RY_TIME_DP, padded), share * ((4 + 2) * WEIGHTS + bytes));
    }
}

/* The GiB are what Megatron's own layout gave. Without its routers, the first would have 3.08. */
TEST(routers_and_shared_experts_are_packed_in_megatrons_order)
{
    static const struct {
        const char *job;
        double gib;
    } CASES[] = {{"workload=qwen3-235b-a22b plan.gpus=64 plan.ep=8", 16.58},
                 {"workload=deepseek-v3 model.layers=20 model.mtp-layers=0 training.precision=bf16 "
                  "plan.gpus=64 plan.ep=16",
                  63.89}};
    for (gsize i = 0; i < G_N_ELEMENTS(CASES); i++) {
        g_autoptr(RyRun) run =
            run_of("%s training.optimizer=muon plan.microbatches=1", CASES[i].job);
        const RyWork *work = run->jobs->job->work;
        assert_close(work->sharding->buffer_bytes(work, work->ranks) / RY_GIB, CASES[i].gib, 1e-3);
    }
}

/* 4,096 matrices for 512 shards. With 2 layers of 1,024 experts, each of 3 x 512 H elements, a
 * shard has 6 of the largest. */
TEST(very_many_matrices_fill_whole_rows)
{
#define MANY MOE "moe.experts=1024 training.optimizer=muon plan.zero=1 software.padded-shards=true "
    g_autoptr(RyRun) even = run_of(MANY "plan.gpus=512");
    g_autoptr(RyRun) odd = run_of(MANY "plan.gpus=520");
    assert_true(even->jobs->job->work->ranks->chunks->packing[RY_EXPERTS].padding == 0);
    assert_near(odd->jobs->job->work->ranks->chunks->packing[RY_EXPERTS].padding, 8 * 6 * H * H);
}

/* Only the output projections, from 2,048 channels, lose a moment. */
TEST(muon_leaves_mambas_input_projection_to_adam)
{
#define MAMBA DENSE "mamba.heads=32 model.attention-pattern=M model.mlp-pattern=_ "
    double saved = memory_of(MAMBA).bytes[RY_MEMORY_OPTIMIZER] -
                   memory_of(MAMBA "training.optimizer=muon").bytes[RY_MEMORY_OPTIMIZER];
    assert_near(saved, 2 * 2048 * H * 4);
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

/* Each of its layers has under a hundredth of a billion weights, so all six are held at once. */
TEST(an_overlapped_schedule_has_no_double_buffer)
{
#define WOVEN                                                                             \
    MOE "model.layers=6 plan.gpus=8 plan.ep=2 plan.microbatches=2 plan.moe-overlap=true " \
        "plan.dp-overlap=true "
    const double layer = 3 * H * H + 2 * H + 8 * H + 3 * H * (256 + 4 * 512);
    assert_near(memory_of(WOVEN "plan.zero=2 software.double-buffer=true").peak -
                    memory_of(WOVEN "plan.zero=2").peak,
                (6 - 1) * 4 * layer);
    assert_near(memory_of(WOVEN "plan.zero=3 software.double-buffer=true").peak -
                    memory_of(WOVEN "plan.zero=3").peak,
                ((6 - 1) * 4 + (6 - 2) * 2) * layer);
}

/* Two copies of two shards. Each of three microbatches scatters half of the fp32 gradients, and a
 * sum across the copies sends as much as a shard holds. The 16-bit weights are gathered once. */
TEST(megatron_sums_across_copies_only_in_the_last_microbatch)
{
#define HYBRID DENSE "plan.gpus=4 plan.zero=2 plan.shard-size=2 plan.microbatches=3 "
    assert_near(sent_by(RY_TIME_DP, HYBRID), (3 * 2 + 3 * 2 + 1) * WEIGHTS);
    assert_near(sent_by(RY_TIME_DP, HYBRID "software.late-replica-sums=true plan.dp-overlap=true"),
                (3 * 2 + 2 + 1) * WEIGHTS);
}

/* A host this slow sets the step. With zero 3, each of two layers is gathered twice. */
TEST(the_host_pays_for_each_gather_and_reduction)
{
#define SLOW DENSE "plan.gpus=8 plan.microbatches=3 software.sharding-time=1s "
    assert_close(step_of(SLOW "plan.zero=3"), 3 * 2 * 3, 1e-3);
    assert_close(step_of(SLOW "plan.zero=2"), 3 * 2, 1e-3);
    assert_close(step_of(SLOW "plan.zero=3 software.cuda-graphs=step software.graph-launch=10%%"),
                 0.1 * 3 * 2 * 3, 1e-2);
    assert_true(step_of(SLOW "plan.zero=1") < 0.1);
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
    /* Unsharded, its fp32 gradients are all-reduced, which sends both halves. */
    assert_near(sent_by(RY_TIME_DP, DEFERRED "plan.zero=0 software.loss-chunks=8") -
                    sent_by(RY_TIME_DP, DEFERRED "plan.zero=0"),
                0.5 * 3 * 4 * (H * H + H));
}

/* Adding a 16-bit gradient into fp32 moves 10 bytes. The ideal stack streams at the nominal rate.
 */
#define STREAMED DENSE "gpu.memory-bandwidth=1GB/s software.memory-efficiency=100%% "

TEST(each_chunk_of_the_loss_adds_a_whole_gradient)
{
#define ADDED STREAMED "software.fused-accumulation=false "
    assert_close(step_of(ADDED "software.loss-chunks=8") - step_of(ADDED), 7 * 10 * H * H / 1e9,
                 0.01);
}

/* In each of two microbatches, a weight is rounded (6 bytes). Its gradient is divided and copied
 * (16), and added to the other's (12). */
TEST(fsdp_copies_even_what_it_does_not_shard)
{
#define ALONE STREAMED "plan.microbatches=2 "
    assert_close(step_of(ALONE "plan.zero=0 software.shard-copies=true") -
                     step_of(ALONE "plan.zero=0"),
                 2 * 34 * WEIGHTS / 1e9, 0.01);
#define REGATHERED ALONE "plan.zero=2 software.fp32-shards=true "
    assert_close(step_of(REGATHERED "software.shard-copies=true") - step_of(REGATHERED),
                 2 * 34 * WEIGHTS / 1e9, 0.01);
}

/* With so many words the loss is the peak. Overlap gathers a second layer, but not at that time. */
TEST(a_chunked_loss_has_the_room_of_the_layers_buffers)
{
#define WORDY                                                                 \
    DENSE "plan.gpus=8 plan.zero=3 model.vocab=65536 software.loss-chunks=8 " \
          "software.fp32-shards=true "
    RyMemory memory = memory_of(WORDY);
    RyMemory overlapped = memory_of(WORDY "plan.dp-overlap=true");
    assert_near(overlapped.peak, memory.peak);
    assert_true(memory_of(WORDY "software.loss-chunks=1 plan.dp-overlap=true").peak >
                memory_of(WORDY "software.loss-chunks=1").peak);
}

/* A search cuts sibling plans from one set of blocks. */
TEST(that_room_is_lent_only_once_to_blocks_that_works_share)
{
    g_autoptr(RyRun) run = run_of(WORDY);
    const RyWork *lender = run->jobs->job->work;
    g_autoptr(RyWork) sibling = ry_work_new_from(lender, &lender->plan, NULL);
    g_autoptr(RyStep) step = ry_pipeline_step(sibling, NULL);
    assert_near(ry_memory_of_step(step).peak, ry_result_peak_bytes(run->jobs));
}

/* Over the same loss without FSDP, in whole fp32 gradients of the output layer. */
static double head_gradients(const char *plan)
{
#define CHUNKED DENSE "plan.pp=2 plan.microbatches=2 software.loss-chunks=8 "
    g_autoptr(RyRun) run = run_of(CHUNKED "software.deferred-reduction=true %s", plan);
    g_autoptr(RyRun) plain = run_of(CHUNKED "plan.gpus=2 plan.zero=0");
    const RyChunkWork *last = run->jobs->job->work->ranks[1].chunks;
    const RyChunkWork *other = plain->jobs->job->work->ranks[1].chunks;
    return (ry_chunk_block(last, RY_PASS_BACKWARD, 0)->working_bytes -
            ry_chunk_block(other, RY_PASS_BACKWARD, 0)->working_bytes) /
           (4.0 * H * H);
}

TEST(a_pipelines_chunked_loss_holds_more_shards_where_it_has_copies)
{
    assert_near(head_gradients("plan.gpus=8 plan.zero=2"), 1 + 2.0 / 4);
    assert_near(head_gradients("plan.gpus=8 plan.zero=2 plan.shard-size=2"), 1 + 3.0 / 2);
    assert_near(head_gradients("plan.gpus=8 plan.zero=0"), 1 + 3);
}

TEST(autograd_holds_the_experts_gradients_where_no_gemm_accumulates)
{
#define SHARDED_EXPERTS MOE "plan.gpus=8 plan.zero=3 "
    assert_near(memory_of(SHARDED_EXPERTS "software.fused-accumulation=false").peak -
                    memory_of(SHARDED_EXPERTS).peak,
                2 * 8 * 3 * H * 512 - 2 * H * H); /* less the output layer's unused one */
}

/* Each of a pair of shards has half of the weights, in fp32. */
TEST(replicas_keep_a_second_copy_of_the_gradients_that_they_accumulate)
{
#define REPLICATED DENSE "plan.gpus=4 plan.zero=3 plan.shard-size=2 "
#define BUFFERS "software.replica-buffers=true "
    assert_near(memory_of(REPLICATED BUFFERS).peak, memory_of(REPLICATED).peak);
    assert_near(memory_of(REPLICATED BUFFERS "plan.microbatches=2").peak -
                    memory_of(REPLICATED "plan.microbatches=2").peak,
                4 * WEIGHTS / 2);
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

/* Sequences this short leave the update as the step's peak. */
#define UPDATING DENSE "training.seq=16 plan.gpus=2 plan.zero=1 "

TEST(unpadded_muon_gathers_into_a_copy_of_the_weights)
{
    double held = (4 + 4) * MATRICES / 2 + (4 + 8) * OTHER_WEIGHTS / 2;
    assert_near(optimizer_bytes(UPDATING "training.optimizer=muon"), held + 2 * WEIGHTS);
}

TEST(a_precision_aware_optimizer_does_not_widen_the_gradients)
{
#define NARROW UPDATING "training.gradient-precision=bf16 training.moment-precision=bf16 "
    assert_near(optimizer_bytes(NARROW), (4 + 2 + 2 + 4) * WEIGHTS / 2);
    assert_near(optimizer_bytes(NARROW "software.weight-remainders=true"),
                (2 + 2 + 2) * WEIGHTS / 2);
}

TEST(a_graph_of_the_step_leaves_the_optimizer_none_of_its_memory)
{
#define WIDENED DENSE "training.gradient-precision=bf16 "
    assert_near(memory_of(WIDENED "software.cuda-graphs=step").peak - memory_of(WIDENED).peak,
                4 * WEIGHTS);
}

TEST(pytorch_gathers_for_every_microbatch_under_zero_2_and_keeps_fp32_gradients)
{
#define SHARD_GRAD_OP                                                               \
    DENSE "software.fp32-shards=true training.gradient-precision=bf16 plan.gpus=2 " \
          "plan.zero=2 plan.microbatches=3"
    assert_near(sent_by(RY_TIME_DP, SHARD_GRAD_OP), 3 * 0.5 * (2 + 2) * WEIGHTS);
    assert_near(memory_of(SHARD_GRAD_OP).bytes[RY_MEMORY_GRADIENTS], 4 * WEIGHTS / 2);
}

/* The vocabulary is H, and the last stage is the second. */
TEST(an_older_pipeline_keeps_the_logits_of_every_microbatch)
{
#define PIPELINE DENSE "plan.gpus=2 plan.pp=2 plan.microbatches=5 "
    g_autoptr(RyRun) freed = run_of(PIPELINE);
    g_autoptr(RyRun) kept = run_of(PIPELINE "software.kept-logits=true");
    assert_near(kept->jobs->stages[0].memory.peak, freed->jobs->stages[0].memory.peak);
    assert_near(kept->jobs->stages[1].memory.peak - freed->jobs->stages[1].memory.peak,
                5 * TOKENS * H * 2);
}

TEST(torchtitans_buckets_of_muon_are_named_where_they_leave_ranks_idle)
{
#define TITAN_MUON \
    "workload=llama3-8b software.profile=torchtitan plan.zero=3 training.optimizer=muon "
    g_autoptr(RyRun) many = run_of(TITAN_MUON "plan.gpus=256");
    g_autoptr(RyRun) few = run_of(TITAN_MUON "plan.gpus=2");
    assert_non_null(finding_of(many, "muon-buckets"));
    assert_null(finding_of(few, "muon-buckets"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(muon_packs_whole_matrices_as_megatron_does),
        cmocka_unit_test(routers_and_shared_experts_are_packed_in_megatrons_order),
        cmocka_unit_test(very_many_matrices_fill_whole_rows),
        cmocka_unit_test(muon_leaves_mambas_input_projection_to_adam),
        cmocka_unit_test(deepspeed_all_reduces_under_zero_2_and_in_16_bits),
        cmocka_unit_test(deepspeed_shards_a_bf16_pipeline_unasked),
        cmocka_unit_test(a_double_buffer_holds_a_second_layers_gradients),
        cmocka_unit_test(an_overlapped_schedule_has_no_double_buffer),
        cmocka_unit_test(megatron_sums_across_copies_only_in_the_last_microbatch),
        cmocka_unit_test(the_host_pays_for_each_gather_and_reduction),
        cmocka_unit_test(ddp_copies_its_gradients_into_buckets),
        cmocka_unit_test(a_chunked_loss_reshards_the_output_layer_in_every_microbatch),
        cmocka_unit_test(each_chunk_of_the_loss_adds_a_whole_gradient),
        cmocka_unit_test(fsdp_copies_even_what_it_does_not_shard),
        cmocka_unit_test(a_chunked_loss_has_the_room_of_the_layers_buffers),
        cmocka_unit_test(that_room_is_lent_only_once_to_blocks_that_works_share),
        cmocka_unit_test(a_pipelines_chunked_loss_holds_more_shards_where_it_has_copies),
        cmocka_unit_test(autograd_holds_the_experts_gradients_where_no_gemm_accumulates),
        cmocka_unit_test(replicas_keep_a_second_copy_of_the_gradients_that_they_accumulate),
        cmocka_unit_test(much_padding_is_named_with_a_way_out),
        cmocka_unit_test(unpadded_muon_gathers_into_a_copy_of_the_weights),
        cmocka_unit_test(a_precision_aware_optimizer_does_not_widen_the_gradients),
        cmocka_unit_test(a_graph_of_the_step_leaves_the_optimizer_none_of_its_memory),
        cmocka_unit_test(
            pytorch_gathers_for_every_microbatch_under_zero_2_and_keeps_fp32_gradients),
        cmocka_unit_test(an_older_pipeline_keeps_the_logits_of_every_microbatch),
        cmocka_unit_test(torchtitans_buckets_of_muon_are_named_where_they_leave_ranks_idle),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
