#include "review/what_if.h"

#include "support/support.h"

#define STAGES IDEAL_FLAT "stages.forward=10ms stages.backward=20ms stages.gradients=4GB "

static GPtrArray *trials_of(const char *settings)
{
    g_autoptr(RyRun) run = run_of("%s", settings);
    return ry_what_if_run(run, &(RyWorkers){.threads = 2});
}

static const RyWhatIf *trial_of(const GPtrArray *trials, const char *resource)
{
    guint i = 0;
    while (i + 1 < trials->len && !g_str_equal(((RyWhatIf *)trials->pdata[i])->resource, resource))
        i++;
    assert_string_equal(((RyWhatIf *)trials->pdata[i])->resource, resource);
    return trials->pdata[i];
}

/* The step is 30 ms of compute and 150 ms of all-reduce. Twice the NIC makes it 105 ms, twice the
 * GPU 165 ms, and twice the batch 210 ms for twice the work. */
TEST(gains_are_in_throughput)
{
    g_autoptr(GPtrArray) trials = trials_of(STAGES "plan.gpus=4 stage[0].optimizer=0s");
    assert_near(trial_of(trials, "nic")->gain, 180.0 / 105 - 1);
    assert_near(trial_of(trials, "microbatches")->step_s, 0.210);
    assert_near(trial_of(trials, "microbatches")->gain, 2 * 180.0 / 210 - 1);
    assert_near(trial_of(trials, "gpu-compute")->gain, 180.0 / 165 - 1);
    assert_ptr_equal(trials->pdata[2], trial_of(trials, "gpu-compute"));
    assert_contains(trial_of(trials, "memory-bandwidth")->skipped, "timed stages");
    assert_contains(trial_of(trials, "nvlink")->skipped, "NVLink");
}

/* The ring leaves each leaf once, over 2 * 40 / 8 = 10 GB/s of which half is taken: 6 GB take
 * 1.2 s. Without the load they take 0.6 s; at 1:1 the free half matches a NIC. */
TEST(tiers_and_faults)
{
    g_autoptr(GPtrArray) trials = trials_of(
        STAGES
        "plan.gpus=4 leaf.nodes=2 leaf.oversubscription=8 leaf.load=50% placement.islands=2+2 "
        "slow-gpu[1].factor=2");
    assert_near(trial_of(trials, "leaf")->step_s, 0.060 + 0.150);
    assert_near(trial_of(trials, "leaf-load")->step_s, 0.060 + 0.600);
    assert_near(trial_of(trials, "faults")->step_s, 0.030 + 1.200);
}

/* A round trip of 100 km takes 1 ms, so a window of 1 MB lets each NIC's 4 GB through in 4 s. */
TEST(a_window_limits_a_distant_site)
{
    g_autoptr(GPtrArray) trials =
        trials_of(STAGES "plan.gpus=2 leaf.nodes=1 spine.distance=100km collectives.window=1MB");
    assert_close(trial_of(trials, "window")->step_s, 0.030 + 2, 1e-3);
}

/* Each NIC sends 4 GB, over the 10 GB/s cable between the two switches. */
TEST(a_fabric_of_cables)
{
    g_autoptr(GPtrArray) trials = trials_of(
        STAGES
        "plan.gpus=2 switch[0].name=s[0-1] cable[0].from=node0 cable[0].to=s0 cable[1].from=node1 "
        "cable[1].to=s1 cable[2].from=s0 cable[2].to=s1 cable[2].bandwidth=10GB/s");
    assert_near(trial_of(trials, "uplinks")->step_s, 0.030 + 0.200);
    assert_int_equal(trial_of(trials, "uplinks")->edit.settings->len, 2);
    assert_near(trial_of(trials, "nic")->step_s, 0.030 + 0.200);
}

/* The first job has its leaf to itself: 4 GB at 40 GB/s after 30 ms, whatever the uplinks. */
TEST(several_jobs)
{
    g_autoptr(GPtrArray) trials = trials_of(
        STAGES "leaf.nodes=2 leaf.oversubscription=2 job[a].plan.gpus=2 job[b].plan.gpus=2");
    assert_near(trial_of(trials, "leaf")->step_s, 0.130);
    assert_near(trial_of(trials, "gpu-compute")->step_s, 0.115);
    assert_near(trial_of(trials, "microbatches")->step_s, 0.160);
}

/* The second job's batch is its own: 8 GB are sent after 30 ms, or after 60 ms for twice the work.
 */
TEST(each_job_has_its_own_rows)
{
    g_autoptr(GPtrArray) trials =
        trials_of(STAGES "job[a].plan.gpus=2 job[b].plan.gpus=2 job[b].stages.forward=10ms "
                         "job[b].stages.backward=20ms job[b].stages.gradients=8GB "
                         "job[b].plan.zero=0 job[b].plan.dp-overlap=false");
    g_autoptr(GPtrArray) second = g_ptr_array_new();
    for (guint i = 0; i < trials->len; i++)
        if (((RyWhatIf *)trials->pdata[i])->job == 1)
            g_ptr_array_add(second, trials->pdata[i]);
    assert_int_equal(2 * second->len, trials->len);
    assert_near(trial_of(trials, "nic")->step_s, 0.030 + 0.050);
    assert_near(trial_of(second, "nic")->step_s, 0.030 + 0.100);
    assert_near(trial_of(second, "microbatches")->gain, 2 * 230.0 / 260 - 1);
    assert_string_equal(trial_of(second, "microbatches")->edit.settings->pdata[0],
                        "job[b].training.global-batch");
    assert_near(1 + trial_of(second, "microbatches")->loser_gain, 1);
}

/* Spread, the ring of 4 leaves each leaf twice over 10 GB/s: 2 * 6 GB take 1.2 s. Packed, once. */
TEST(the_placement_row_is_the_best_policy)
{
#define THIN STAGES "leaf.nodes=2 spine.nodes=4 leaf.oversubscription=8 "
    g_autoptr(GPtrArray) trials = trials_of(THIN "plan.gpus=4 placement.policy=spread");
    const RyWhatIf *trial = trial_of(trials, "placement");
    assert_near(trial->gain, 1.230 / 0.630 - 1);
    assert_string_equal(trial->change, "placement.policy=packed");
    g_autoptr(GPtrArray) packed = trials_of(THIN "plan.gpus=4");
    assert_contains(trial_of(packed, "placement")->skipped, "moves a rank");
    /* Under one leaf a pair sends its 4 GB at the NIC's 40 GB/s. */
    g_autoptr(GPtrArray) named = trials_of(THIN "plan.gpus=2 placement.nodes=0,2");
    assert_near(trial_of(named, "allocation")->step_s, 0.130);
}

/* With dp before pp, each stage's pair of replicas is under one leaf. Megatron cannot put dp last
 * with experts, so that order is not offered there. */
TEST(the_placement_row_tries_the_orders_that_launch)
{
    g_autoptr(GPtrArray) trials = trials_of(THIN "plan.gpus=4 plan.pp=2");
    assert_string_equal(trial_of(trials, "placement")->change, "placement.order=tp-cp-ep-dp-pp");
    assert_near(trial_of(trials, "placement")->step_s,
                step_of(THIN "plan.gpus=4 plan.pp=2 placement.order=tp-cp-ep-dp-pp"));
    g_autoptr(GPtrArray) experts =
        trials_of("workload=mixtral-8x7b model.layers=2 plan.gpus=32 plan.ep=8 plan.pp=2 "
                  "plan.microbatches=2 placement.order=tp-cp-ep-dp-pp");
    assert_non_null(trial_of(experts, "placement")->skipped);
}

TEST(a_model_is_as_if_set_by_hand)
{
    const char *job = "workload=llama3-8b model.layers=2 plan.gpus=8 plan.tp=2 plan.microbatches=2 "
                      "gpu.memory-bandwidth=1TB/s nvlink.bandwidth=100GB/s";
    g_autoptr(GPtrArray) trials = trials_of(job);
    assert_near(trial_of(trials, "memory-bandwidth")->step_s,
                step_of("%s gpu.memory-bandwidth=2TB/s", job));
    assert_near(trial_of(trials, "nvlink")->step_s, step_of("%s nvlink.bandwidth=200GB/s", job));
    assert_between(trial_of(trials, "gpu-compute")->gain, 0.01, 1);
}

TEST(the_host_is_tried_only_for_what_is_offloaded)
{
    static const char *const CASES[][2] = {
        {"", ""},
        {"plan.offload-layers=1", "host-link "},
        {"plan.offload-optimizer=true", "host-link host-memory "}};
    for (gsize i = 0; i < G_N_ELEMENTS(CASES); i++) {
        g_autoptr(RyRun) run =
            run_of("workload=llama3-8b model.layers=2 plan.gpus=8 %s", CASES[i][0]);
        g_autoptr(GPtrArray) trials = ry_what_if_propose(run->setup);
        g_autoptr(GString) tried = g_string_new(NULL);
        for (guint t = 0; t < trials->len; t++) {
            const RyWhatIf *trial = trials->pdata[t];
            if (g_str_has_prefix(trial->resource, "host"))
                g_string_append_printf(tried, "%s ", trial->resource);
        }
        assert_string_equal(tried->str, CASES[i][1]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(gains_are_in_throughput),
        cmocka_unit_test(tiers_and_faults),
        cmocka_unit_test(a_window_limits_a_distant_site),
        cmocka_unit_test(a_fabric_of_cables),
        cmocka_unit_test(several_jobs),
        cmocka_unit_test(each_job_has_its_own_rows),
        cmocka_unit_test(the_placement_row_is_the_best_policy),
        cmocka_unit_test(the_placement_row_tries_the_orders_that_launch),
        cmocka_unit_test(a_model_is_as_if_set_by_hand),
        cmocka_unit_test(the_host_is_tried_only_for_what_is_offloaded),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
