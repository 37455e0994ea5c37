/* Overlap is a result: it hides transfers behind compute, and the compute pays in SMs. */
#include "support/support.h"

#define MODEL                                                                                   \
    IDEAL "model.layers=8 model.hidden=4096 model.heads=32 model.vocab=1024 training.seq=8192 " \
          "plan.microbatches=4 "
#define MOE MODEL "moe.experts=8 moe.top-k=2 moe.ffn=4096 node.gpus=1 "
#define TAKING_SMS "software.collective-sms=16 software.send-sms=16 software.deepep-sms=16 "

static void assert_hides(const char *settings, const char *overlap, RyAccount dimension)
{
    g_autoptr(RyRun) exposed = run_of(TAKING_SMS "%s", settings);
    g_autoptr(RyRun) hidden = run_of(TAKING_SMS "%s %s", settings, overlap);
    g_autoptr(RyRun) costless = run_of("%s %s", settings, overlap);
    assert_between(hidden->jobs->time_s[dimension], 0, 0.8 * exposed->jobs->time_s[dimension]);
    assert_near(ry_result_sent(hidden->jobs, dimension), ry_result_sent(exposed->jobs, dimension));
    assert_near(hidden->jobs->time_s[RY_TIME_COMPUTE], exposed->jobs->time_s[RY_TIME_COMPUTE]);
    assert_true(hidden->jobs->time_s[RY_TIME_OVERLAP] > exposed->jobs->time_s[RY_TIME_OVERLAP]);
    assert_true(costless->jobs->step_s < hidden->jobs->step_s);
    assert_true(hidden->jobs->step_s < exposed->jobs->step_s);
}

TEST(data_parallel_traffic_hides_at_every_level_of_sharding)
{
    assert_hides(MODEL "plan.gpus=8", "plan.dp-overlap=true", RY_TIME_DP);
    assert_hides(MODEL "plan.gpus=8 plan.zero=1", "plan.dp-overlap=true", RY_TIME_DP);
    assert_hides(MODEL "plan.gpus=8 plan.zero=2", "plan.dp-overlap=true", RY_TIME_DP);
    assert_hides(MODEL "plan.gpus=8 plan.zero=3", "plan.dp-overlap=true", RY_TIME_DP);
    assert_hides(MODEL "plan.gpus=16 plan.zero=3 plan.shard-size=8", "plan.dp-overlap=true",
                 RY_TIME_DP);
}

TEST(tensor_traffic_hides_behind_its_gemms)
{
    assert_hides(MODEL "plan.gpus=4 plan.tp=4", "plan.tp-overlap=true", RY_TIME_TP);
}

/* The compiler leaves the sum of a gated MLP's two input gradients exposed. */
TEST(only_the_sum_of_one_product_hides_under_the_compiler)
{
#define COMPILED \
    MODEL "plan.gpus=4 plan.tp=4 plan.tp-overlap=true software.tp-backward-overlap=false "
    g_autoptr(RyRun) gated = run_of(COMPILED "model.mlp=gated");
    g_autoptr(RyRun) plain = run_of(COMPILED "model.mlp=plain");
    assert_true(gated->jobs->time_s[RY_TIME_TP] > 1.2 * plain->jobs->time_s[RY_TIME_TP]);
}

TEST(expert_traffic_hides_behind_another_microbatch)
{
    assert_hides(MOE "plan.gpus=8 plan.ep=8", "plan.moe-overlap=true", RY_TIME_EP);
    assert_hides(MOE "plan.gpus=8 plan.ep=8 plan.dispatcher=deepep", "plan.moe-overlap=true",
                 RY_TIME_EP);
    assert_hides(MOE "plan.gpus=16 plan.ep=8 plan.pp=2 plan.chunks=2 plan.microbatches=8",
                 "plan.moe-overlap=true", RY_TIME_EP);
    assert_hides(MOE "plan.gpus=16 plan.ep=8 plan.pp=2 plan.microbatches=16",
                 "plan.schedule=dualpipe", RY_TIME_EP);
}

TEST(interleaved_sends_hide_unless_they_block)
{
    assert_hides(IDEAL_FLAT
                 "stages.forward=1s stages.backward=2s stages.activation=4GB plan.gpus=4 "
                 "plan.pp=4 plan.chunks=2 software.p2p-overlap=false",
                 "software.p2p-overlap=true", RY_TIME_PP);
}

TEST(a_context_ring_hides_where_an_all_to_all_cannot)
{
    g_autoptr(RyRun) ring = run_of(MODEL "plan.gpus=2 plan.cp=2 training.seq=131072");
    g_autoptr(RyRun) traded =
        run_of(MODEL "plan.gpus=2 plan.cp=2 plan.cp-exchange=alltoall nvlink.bandwidth=400GB/s");
    assert_near(ring->jobs->time_s[RY_TIME_CP], 0);
    assert_near(traded->jobs->time_s[RY_TIME_CP], ry_result_sent(traded->jobs, RY_TIME_CP) / 400e9);
}

#define BUCKETS                                                                          \
    IDEAL_FLAT "stages.forward=1s stages.backward=2s stages.gradients=40GB plan.gpus=2 " \
               "plan.dp-overlap=true plan.microbatches=2 "

TEST(only_the_last_bucket_is_exposed)
{
    /* All 40 GB take 1 s, and a quarter of them is ready every 0.5 s of the last backward pass. */
    assert_near(step_of(BUCKETS "plan.bucket-size=10GB"), 6 + 0.25);
    assert_near(step_of(BUCKETS "plan.bucket-size=40GB"), 6 + 1);
    /* On a link a quarter as fast, the reduction starts with the first bucket and never pauses. */
    assert_near(step_of(BUCKETS "plan.bucket-size=10GB node.nic-bandwidth=10GB/s"), 4.5 + 4);
    /* Scatters and gathers take half as long, and one of each is exposed. */
    assert_near(step_of(BUCKETS "plan.bucket-size=10GB plan.zero=1"), 6 + 0.125 + 0.125);
}

/* A stage's weights take 0.5 s to gather. On demand, the second and the third stage each start
 * when their first input comes. */
TEST(weights_are_gathered_when_the_stack_does)
{
#define SHARDED BUCKETS "plan.zero=1 "
#define PIPED SHARDED "plan.gpus=6 plan.pp=3 plan.microbatches=3 plan.bucket-size=40GB "
#define ON_DEMAND "software.weight-gathers=on-demand "
    assert_near(step_of(SHARDED "plan.bucket-size=10GB software.weight-gathers=blocking"),
                6 + 0.125 + 0.5);
    assert_near(step_of(PIPED "software.weight-gathers=blocking"), step_of(PIPED));
    assert_near(step_of(PIPED ON_DEMAND), step_of(PIPED) + 2 * 0.5);
    assert_near(step_of(PIPED ON_DEMAND "plan.chunks=2"), step_of(PIPED "plan.chunks=2"));
}

TEST(shards_are_summed_across_copies_with_their_buckets)
{
    /* In pairs, a bucket's scatter, its sum across pairs and its gather each take 0.125 s. Only
     * the last bucket's scatter and sum are exposed, and the first's gather. */
    assert_near(step_of(BUCKETS "plan.gpus=4 plan.bucket-size=10GB plan.zero=1 plan.shard-size=2"),
                6 + 2 * 0.125 + 0.125);
    /* Shards of one rank are all-reduced just as whole gradients are, chunk by chunk. */
#define CHUNKS BUCKETS "plan.gpus=4 plan.pp=2 plan.chunks=2 plan.bucket-size=10GB "
    assert_near(step_of(CHUNKS "plan.zero=1 plan.shard-size=1"), step_of(CHUNKS));
}

TEST(later_stages_reduce_after_their_last_backward_pass)
{
    /* The second stage ends 2 s before the first, at 7 s, and its 1 s reduction fits in that. */
    g_autoptr(RyRun) run = run_of(BUCKETS "plan.gpus=4 plan.pp=2 plan.bucket-size=10GB");
    assert_near(run->jobs->step_s, 9 + 0.25);
    assert_near(run->jobs->stages[0].time_s[RY_TIME_DP], 0.25);
    assert_near(run->jobs->stages[1].time_s[RY_TIME_DP], 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(data_parallel_traffic_hides_at_every_level_of_sharding),
        cmocka_unit_test(tensor_traffic_hides_behind_its_gemms),
        cmocka_unit_test(only_the_sum_of_one_product_hides_under_the_compiler),
        cmocka_unit_test(expert_traffic_hides_behind_another_microbatch),
        cmocka_unit_test(interleaved_sends_hide_unless_they_block),
        cmocka_unit_test(a_context_ring_hides_where_an_all_to_all_cannot),
        cmocka_unit_test(only_the_last_bucket_is_exposed),
        cmocka_unit_test(weights_are_gathered_when_the_stack_does),
        cmocka_unit_test(shards_are_summed_across_copies_with_their_buckets),
        cmocka_unit_test(later_stages_reduce_after_their_last_backward_pass),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
