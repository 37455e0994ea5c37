/* Activations and optimizer state in host memory, as in Transformer Engine (d0067d0d) and
 * Megatron-LM (d98e8a64). */
#include "paper.h"

#define LAYER (TOKENS * LAYER_BYTES)
#define SLOW_LINK "node.host-bandwidth=1GB/s "
#define COPY_S (LAYER / 1e9)

TEST(the_gpu_holds_all_but_the_offloaded_layers)
{
    double peak = memory_of(DENSE "model.layers=6").peak;
    for (guint offloaded = 1; offloaded < 5; offloaded++) {
        g_autoptr(RyRun) run = run_of(DENSE "model.layers=6 plan.offload-layers=%u", offloaded);
        assert_near(peak - run->jobs->stages->memory.peak, offloaded * LAYER);
    }
}

TEST(with_all_offloaded_the_gpu_holds_the_layer_that_runs)
{
    assert_near(
        memory_of(DENSE "model.layers=6 plan.offload-layers=6").bytes[RY_MEMORY_ACTIVATIONS],
        LAYER);
}

/* The first of two stages has two microbatches under way, each through its three layers. */
TEST(each_pipeline_rank_offloads_so_many_layers_of_each_microbatch)
{
#define PIPE DENSE "model.layers=6 plan.gpus=2 plan.pp=2 plan.microbatches=4 "
    assert_near(memory_of(PIPE).bytes[RY_MEMORY_ACTIVATIONS], 2 * 3 * LAYER);
    assert_near(memory_of(PIPE "plan.offload-layers=1").bytes[RY_MEMORY_ACTIVATIONS],
                2 * 2 * LAYER);
    assert_near(
        memory_of(PIPE "plan.offload-layers=1 plan.recompute=full").bytes[RY_MEMORY_ACTIVATIONS],
        2 * 2 * 2 * TOKENS * H);
}

/* A copy has L - N - 1 layers to hide behind, forward on its way out and backward on its way in. */
TEST(copies_hide_behind_the_layers_that_stay)
{
    double layer_s =
        time_of(RY_TIME_COMPUTE, DENSE "model.layers=3") - time_of(RY_TIME_COMPUTE, DENSE);
    for (guint layers = 2; layers <= 4; layers++) {
        g_autoptr(RyRun) run =
            run_of(DENSE SLOW_LINK "model.layers=%u plan.offload-layers=1", layers);
        double exposed_s = 2 * COPY_S - (layers - 2) * layer_s;
        assert_near(run->jobs->time_s[RY_TIME_OFFLOAD], exposed_s);
        assert_near(run->jobs->step_s, step_of(DENSE "model.layers=%u", layers) + exposed_s);
    }
    assert_near(time_of(RY_TIME_OFFLOAD,
                        DENSE "model.layers=6 plan.offload-layers=3 node.host-bandwidth=100TB/s"),
                0);
}

/* Three layers of each of two microbatches go out, and then come back. */
TEST(a_slow_link_bounds_the_step)
{
#define SIX DENSE "model.layers=6 plan.microbatches=2 "
    double copies_s = 2 * 3 * 2 * COPY_S;
    assert_between(step_of(SIX SLOW_LINK "plan.offload-layers=3"), copies_s,
                   copies_s + step_of(SIX));
}

/* A gradient goes out and a weight comes back, in fp32. Between them the CPUs read the gradient,
 * and read and write the weight and its two moments. */
TEST(an_offloaded_optimizer_waits_for_the_link_and_the_cpus)
{
#define OPTIMIZER \
    DENSE SLOW_LINK "plan.offload-optimizer=true node.gpus=4 node.host-memory-bandwidth=40GB/s "
    double weights = MATRICES + OTHER_WEIGHTS;
    double wait_s = weights * (2 * 4 / 1e9 + (4 + 2 * 3 * 4) / 10e9);
    assert_near(time_of(RY_TIME_OFFLOAD, OPTIMIZER), wait_s);
    assert_near(time_of(RY_TIME_OFFLOAD, OPTIMIZER "plan.gpus=4 plan.zero=1"), wait_s / 4);
    assert_near(memory_of(DENSE).peak - memory_of(OPTIMIZER).peak, 12 * weights);
}

TEST(what_means_nothing_is_refused)
{
    assert_refused(DENSE "plan.offload-optimizer=true training.optimizer=muon", "muon",
                   "training.optimizer=adam");
    assert_refused(TIMED "plan.offload-layers=1", "plan.offload-layers needs a model's layers");
    assert_refused(TIMED "plan.offload-optimizer=true", "plan.offload-optimizer needs");
}

/* A layer keeps 38,944 bytes for each of 131,072 tokens, which is 4.75 GiB. */
TEST(a_note_gives_the_memory_that_a_node_needs)
{
    g_autoptr(RyRun) layers = run_of(DENSE "plan.gpus=2 plan.micro-batch=64 plan.offload-layers=1");
    /* 16 bytes for each of 8.03 billion weights are 119.7 GiB. */
    g_autoptr(RyRun) optimizer =
        run_of("workload=llama3-8b plan.gpus=8 plan.offload-optimizer=true "
               "training.moment-precision=bf16");
    g_autoptr(RyRun) neither = run_of(DENSE);
    assert_contains(finding_of(layers, "offload-memory")->message, "up to 10 GiB");
    assert_contains(finding_of(optimizer, "offload-memory")->message, "up to 120 GiB");
    assert_null(finding_of(neither, "offload-memory"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_gpu_holds_all_but_the_offloaded_layers),
        cmocka_unit_test(with_all_offloaded_the_gpu_holds_the_layer_that_runs),
        cmocka_unit_test(each_pipeline_rank_offloads_so_many_layers_of_each_microbatch),
        cmocka_unit_test(copies_hide_behind_the_layers_that_stay),
        cmocka_unit_test(a_slow_link_bounds_the_step),
        cmocka_unit_test(an_offloaded_optimizer_waits_for_the_link_and_the_cpus),
        cmocka_unit_test(what_means_nothing_is_refused),
        cmocka_unit_test(a_note_gives_the_memory_that_a_node_needs),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
