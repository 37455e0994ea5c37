/* Bytes that a GPU sends in a step, worked by hand. In a ring or an all-to-all of n, a member sends
 * (n - 1) / n of the buffer, and twice that in an all-reduce. */
#include "support/support.h"

#define MODEL                                                                               \
    IDEAL "model.layers=2 model.hidden=1024 model.ffn=4096 model.heads=8 model.kv-heads=4 " \
          "model.vocab=1024 training.seq=2048 plan.microbatches=3 "
#define MOE MODEL "moe.experts=8 moe.top-k=2 plan.gpus=4 plan.ep=4 "

#define X (2048.0 * 1024 * 2) /* a microbatch's residual stream */
#define TABLE (1024.0 * 1024)
#define NORMS (5 * 1024.0)
#define LAYER (2.0 * 1024 * 128 * (8 + 4) + 3.0 * 1024 * 4096)
#define PARAMETERS (2 * TABLE + NORMS + 2 * LAYER)

static double sent(RyAccount dimension, const char *settings)
{
    g_autoptr(RyRun) run = run_of("%s", settings);
    return ry_result_sent(run->jobs, dimension);
}

#define TENSOR MODEL "plan.gpus=4 plan.tp=4 "

TEST(tensor_parallelism_all_reduces_four_times_a_layer)
{
    /* And once each for the embedding and the output layer, and three small ones for the loss. */
    double buffers = (2 * 4 + 2) * X + 3 * 2048 * 4;
    assert_near(sent(RY_TIME_TP, TENSOR "plan.sequence-parallel=false"), 3 * 1.5 * buffers);
    assert_near(sent(RY_TIME_TP, TENSOR "plan.sequence-parallel=false plan.recompute=full"),
                3 * 1.5 * (buffers + 2 * 2 * X));
}

TEST(sequence_parallelism_gathers_or_scatters_ten_times_a_layer)
{
    /* Two for the embedding and three for the output layer; the norms' gradients once a step. */
    double want = 3 * (0.75 * (2 * 10 + 5) * X + 1.5 * 3 * 2048 * 4) + 1.5 * NORMS * 4;
    assert_near(sent(RY_TIME_TP, TENSOR), want);
    assert_near(sent(RY_TIME_TP, TENSOR "plan.tp-overlap=true"), want);
}

TEST(context_parallelism_passes_keys_or_trades_heads)
{
    double keys_and_values = 2 * 512 * 4 * 128 * 2;
    double queries = 512 * 8 * 128 * 2;
    /* Forward c - 1 sends; backward 1 + 2 (c - 2) + 1. */
    assert_near(sent(RY_TIME_CP, MODEL "plan.gpus=4 plan.cp=4"), 3 * 2 * (3 + 6) * keys_and_values);
    assert_near(sent(RY_TIME_CP, MODEL "plan.gpus=4 plan.cp=4 plan.cp-exchange=alltoall"),
                3 * 2 * 2 * 0.75 * (2 * queries + keys_and_values));
}

#define TITAN_RING MODEL "plan.gpus=4 plan.cp=4 software.profile=torchtitan "

/* Eight query heads share four key heads, so repeating them doubles what travels. */
TEST(older_torchtitan_sends_keys_for_every_query_head)
{
    assert_near(sent(RY_TIME_CP, TITAN_RING "software.release=2026-01"),
                2 * sent(RY_TIME_CP, TITAN_RING "software.release=2026-02"));
}

/* 3 microbatches x 2 layers, each with two exchanges forward and two backward. */
#define EXCHANGES (3 * 2 * 4)
#define COUNTS (3 * 2 * 3 * 8 * 8) /* 8 counts of 8 bytes go to 3 others */

TEST(each_dispatcher_sends_its_own_number_of_copies)
{
    assert_near(sent(RY_TIME_EP, MOE), EXCHANGES * 0.75 * 2 * X + COUNTS);
    assert_near(sent(RY_TIME_EP, MOE "plan.dispatcher=allgather"), EXCHANGES * 3 * X);
    /* A token misses both of a rank's experts with chance 6/8 x 5/7. */
    assert_near(sent(RY_TIME_EP, MOE "plan.dispatcher=deepep"),
                EXCHANGES * 3 * (1 - 30.0 / 56) * X);
}

TEST(deepep_sends_a_token_to_no_more_nodes_than_its_groups)
{
    g_autoptr(RyRun) run = run_of(MOE "moe.experts=256 moe.top-k=8 moe.groups=8 moe.group-top-k=4 "
                                      "plan.gpus=64 plan.ep=64 plan.dispatcher=deepep");
    double copies = (ry_result_sent(run->jobs, RY_TIME_EP) - run->jobs->sent[RY_TIME_EP][0]) / X;
    /* Each of 7 other nodes is kept with chance 1/2, and then missed by 8 picks with under (3/4)^8.
     */
    assert_between(copies / EXCHANGES, 3.5 * (1 - 0.1002), 3.5);
}

TEST(skew_slows_the_link_into_the_hot_rank_and_capacity_drops_tokens)
{
    /* The first expert has 3 shares and the others 5/7, so its rank has 13/7 of the mean. */
    g_autoptr(RyRun) even = run_of(MOE "node.gpus=1");
    g_autoptr(RyRun) skewed = run_of(MOE "node.gpus=1 moe.skew=3");
    assert_near(ry_result_sent(skewed->jobs, RY_TIME_EP), ry_result_sent(even->jobs, RY_TIME_EP));
    assert_close(skewed->jobs->time_s[RY_TIME_EP], even->jobs->time_s[RY_TIME_EP] * 13 / 7, 1e-4);
    assert_true(skewed->jobs->time_s[RY_TIME_STRAGGLER] > 0);
    assert_null(finding_of(skewed, "tokens-dropped"));

    g_autoptr(RyRun) capped = run_of(MOE "moe.skew=3 moe.capacity-factor=1");
    assert_near(ry_result_sent(capped->jobs, RY_TIME_EP),
                EXCHANGES * 0.75 * 2 * X * (1 + 5) / 8 + COUNTS);
    assert_contains(finding_of(capped, "tokens-dropped")->message, "25");
}

#define DATA MODEL "plan.gpus=4 "

TEST(each_level_of_sharding_has_its_traffic)
{
    /* Gradients have 4 bytes and weights 2. */
    assert_near(sent(RY_TIME_DP, DATA), 1.5 * 4 * PARAMETERS);
    assert_near(sent(RY_TIME_DP, DATA "plan.zero=1"), 0.75 * (4 + 2) * PARAMETERS);
    assert_near(sent(RY_TIME_DP, DATA "plan.zero=2"), 0.75 * (3 * 4 + 2) * PARAMETERS);
    /* The layers are gathered again for the backward pass; the two ends are not. */
    assert_near(sent(RY_TIME_DP, DATA "plan.zero=3"),
                3 * 0.75 * ((4 + 2) * PARAMETERS + 2 * 2 * (LAYER + 2048)));
    /* Scatter and gather in pairs, and an all-reduce of half the gradients across the pairs. */
    assert_near(sent(RY_TIME_DP, DATA "plan.zero=1 plan.shard-size=2"),
                (0.5 * (4 + 2) + 4 / 2.0) * PARAMETERS);
}

TEST(expert_gradients_are_reduced_over_their_own_group)
{
    double expert = 3.0 * 1024 * 4096;
    double dense = PARAMETERS - 2 * expert + 2 * 1024 * 8;
    assert_near(sent(RY_TIME_DP, MOE), 1.5 * 4 * dense);
    assert_near(sent(RY_TIME_DP, MOE "plan.gpus=8"), 1.75 * 4 * dense + 4 * 2 * 2 * expert);
}

#define PIPE MODEL "plan.gpus=4 plan.tp=2 plan.pp=2 plan.microbatches=4 "

TEST(a_pipeline_sends_the_stream_over_each_boundary)
{
    assert_near(sent(RY_TIME_PP, PIPE), 4 * X / 2);
    assert_near(sent(RY_TIME_PP, PIPE "plan.sequence-parallel=false"), 4 * X);
    assert_near(sent(RY_TIME_PP, PIPE "plan.sequence-parallel=false software.scatter-gather=true"),
                4 * X / 2);
    assert_near(sent(RY_TIME_PP, PIPE "plan.chunks=2"), 3 * 4 * X / 2);
    assert_near(sent(RY_TIME_PP, PIPE "plan.schedule=zb-v"), 2 * 4 * X / 2);
    assert_near(sent(RY_TIME_PP, PIPE "model.tied-embeddings=true"), 4 * X / 2 + 4 * TABLE / 2);
    /* With sharded gradients, a rank has only half of its table's to sum. */
    assert_near(sent(RY_TIME_PP, PIPE "model.tied-embeddings=true plan.gpus=8 plan.zero=2"),
                4 * X / 2 + 4 * TABLE / 4);
}

TEST(a_parameter_server_is_bound_by_its_one_nic)
{
    static const char TIMED[] =
        IDEAL_FLAT "stages.forward=1s stages.backward=2s stages.gradients=40GB plan.gpus=8";
    assert_near(step_of("%s", TIMED), 3 + 2 * 7 / 8.0);
    assert_near(step_of("%s plan.gradient-sync=parameter-server", TIMED), 3 + 7 + 7);
    assert_near(sent(RY_TIME_DP, DATA "plan.gradient-sync=parameter-server"),
                0.75 * (4 + 2) * PARAMETERS);
}

TEST(a_pair_of_replicas_on_two_nodes_uses_the_nics)
{
    g_autoptr(RyRun) run = run_of(MODEL "plan.gpus=16 plan.tp=8");
    g_autoptr(RyRun) halved = run_of(MODEL "plan.gpus=16 plan.tp=8 node.nic-bandwidth=200Gbps");
    assert_near(run->jobs->sent[RY_TIME_DP][0], 0);
    assert_near(run->jobs->time_s[RY_TIME_DP], run->jobs->sent[RY_TIME_DP][1] / 50e9);
    assert_near(halved->jobs->time_s[RY_TIME_DP], 2 * run->jobs->time_s[RY_TIME_DP]);
}

TEST(bytes_do_not_depend_on_the_speed_of_the_gpu)
{
    static const char PLAN[] =
        MOE "plan.gpus=16 plan.tp=2 plan.cp=2 plan.pp=2 plan.dp-overlap=true";
    g_autoptr(RyRun) fast = run_of("%s", PLAN);
    g_autoptr(RyRun) slow = run_of("%s node.gpu=v100-32gb-sxm", PLAN);
    assert_true(slow->jobs->step_s > fast->jobs->step_s);
    RY_FOR_DIMENSIONS (dimension) {
        assert_true(ry_result_sent(fast->jobs, dimension) > 0);
        assert_near(ry_result_sent(slow->jobs, dimension), ry_result_sent(fast->jobs, dimension));
    }
}

TEST(experts_work_in_partly_used_racks)
{
    /* Of three groups of 32 in racks of 72, the last has 8 ranks in one rack and 24 in the next:
     * 2 x 8 x 24 of all 3 x 32 x 31 pairs are apart. */
    g_autoptr(RyRun) run =
        run_of("topology=gb200-nvl72 " MOE "moe.experts=32 plan.gpus=96 plan.ep=32");
    assert_close(run->jobs->sent[RY_TIME_EP][0] / ry_result_sent(run->jobs, RY_TIME_EP),
                 1 - 384.0 / 2976, 1e-3);
}

/* Keys and values are gathered forward and again backward, and their gradients are scattered. */
TEST(context_parallelism_may_gather_the_whole_sequence)
{
#define GATHERED MODEL "plan.gpus=4 plan.cp=4 plan.cp-exchange=allgather "
    double keys_and_values = 2 * 2048 * 4 * 128 * 2;
    double bytes = 3 * 2 * 3 * 0.75 * keys_and_values;
    g_autoptr(RyRun) run = run_of(GATHERED "nvlink.bandwidth=100GB/s");
    assert_near(ry_result_sent(run->jobs, RY_TIME_CP), bytes);
    assert_near(run->jobs->time_s[RY_TIME_CP], bytes / 100e9); /* none of it is hidden */
    /* Only a rank's own are kept, as with a ring. */
    g_autoptr(RyRun) ring = run_of(MODEL "plan.gpus=4 plan.cp=4");
    assert_near(run->jobs->job->work->ranks->chunks->saved_bytes,
                ring->jobs->job->work->ranks->chunks->saved_bytes);
}

/* A layer's 8 + 2 x 2 heads are gathered forward, and their gradients scattered. */
TEST(more_tensor_ranks_than_key_heads_gather_all_the_heads)
{
    double heads = 2048 * 12 * 128 * 2;
    assert_near(sent(RY_TIME_TP, TENSOR "model.kv-heads=2") - sent(RY_TIME_TP, TENSOR),
                3 * 2 * 2 * 0.75 * heads);
    /* No rank has a copy of another's keys' weights. */
    g_autoptr(RyRun) run = run_of(TENSOR "model.kv-heads=2");
    assert_near(run->jobs->stages->memory.bytes[RY_MEMORY_WEIGHTS],
                2 * (NORMS + (PARAMETERS - NORMS - 2 * 1024 * 4 * 128) / 4));
}

/* As DeepEP, after each rank has told 3 others a byte for each token and expert. */
TEST(hybridep_gathers_the_routing_map)
{
    assert_near(sent(RY_TIME_EP, MOE "plan.dispatcher=hybridep"),
                EXCHANGES * 3 * (1 - 30.0 / 56) * X + 3 * 2 * 3 * 2048 * 8);
}

static double last_stage_weights(const char *settings)
{
    g_autoptr(RyRun) run = run_of(PIPE "plan.layout=1,1 model.mtp-layers=2 %s", settings);
    return run->jobs->stages[1].memory.bytes[RY_MEMORY_WEIGHTS] / 2;
}

/* The last stage has three layers and its own norm. A prediction layer adds a matrix from two
 * streams to one, and three norms. */
TEST(prediction_layers_need_a_copy_of_the_embedding)
{
    double rest = 3 * (LAYER / 2 + 2048) + 1024 + 2 * (2 * 1024.0 * 1024 / 2 + 3 * 1024);
    assert_near(last_stage_weights(""), rest + 2 * TABLE / 2);
    assert_near(last_stage_weights("model.tied-embeddings=true"), rest + TABLE / 2);
    /* Its gradients are summed with the first stage's, unless one rank has both ends. */
    assert_near(sent(RY_TIME_PP, PIPE "model.mtp-layers=1"), 4 * X / 2 + 4 * TABLE / 2);
    assert_near(sent(RY_TIME_PP, PIPE "model.mtp-layers=1 plan.schedule=dualpipe-v"),
                2 * 4 * X / 2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(tensor_parallelism_all_reduces_four_times_a_layer),
        cmocka_unit_test(sequence_parallelism_gathers_or_scatters_ten_times_a_layer),
        cmocka_unit_test(context_parallelism_passes_keys_or_trades_heads),
        cmocka_unit_test(older_torchtitan_sends_keys_for_every_query_head),
        cmocka_unit_test(each_dispatcher_sends_its_own_number_of_copies),
        cmocka_unit_test(deepep_sends_a_token_to_no_more_nodes_than_its_groups),
        cmocka_unit_test(skew_slows_the_link_into_the_hot_rank_and_capacity_drops_tokens),
        cmocka_unit_test(each_level_of_sharding_has_its_traffic),
        cmocka_unit_test(expert_gradients_are_reduced_over_their_own_group),
        cmocka_unit_test(a_pipeline_sends_the_stream_over_each_boundary),
        cmocka_unit_test(a_parameter_server_is_bound_by_its_one_nic),
        cmocka_unit_test(a_pair_of_replicas_on_two_nodes_uses_the_nics),
        cmocka_unit_test(bytes_do_not_depend_on_the_speed_of_the_gpu),
        cmocka_unit_test(experts_work_in_partly_used_racks),
        cmocka_unit_test(context_parallelism_may_gather_the_whole_sequence),
        cmocka_unit_test(more_tensor_ranks_than_key_heads_gather_all_the_heads),
        cmocka_unit_test(hybridep_gathers_the_routing_map),
        cmocka_unit_test(prediction_layers_need_a_copy_of_the_embedding),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
