#include "scenario/resolve.h"

#include "scenario/path.h"
#include "scenario/xml.h"
#include "support/support.h"

#define SMALL "workload=llama3-8b plan.gpus=8 "

static void append_setting(const char *path, const char *value, gpointer out)
{
    g_string_append_printf(out, "%s=%s ", path, value);
}

/* Each of the words in `expected` is a setting as resolved. */
static void assert_resolved(const RyScenario *scenario, const char *expected)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GPtrArray) jobs = ry_resolve(scenario, RY_NEED_CLUSTER, &error);
    assert_string_equal(error ? error->message : "", "");
    g_autoptr(RyScenario) whole = ry_resolve_join(jobs);
    g_autoptr(GString) all = g_string_new(" ");
    ry_path_foreach(whole, append_setting, all);
    g_auto(GStrv) words = g_strsplit(expected, " ", -1);
    for (char **word = words; *word; word++) {
        g_autofree char *spaced = g_strconcat(" ", *word, " ", NULL);
        assert_contains(all->str, spaced);
    }
}

static void assert_resolves(const char *settings, const char *expected)
{
    g_autoptr(RyScenario) scenario = scenario_of("%s", settings);
    assert_resolved(scenario, expected);
}

TEST(defaults_follow_the_final_values)
{
    assert_resolves("", "node.gpu=h100-sxm node.gpus=8 fabric.tiers=leaf,spine leaf.nodes=32");
    assert_resolves("node.gpus=4 node.nic-bandwidth=200Gbps",
                    "node.nics=4 nvlink.domain=4 leaf.link-bandwidth=25GB/s");
    assert_resolves(SMALL "plan.tp=2 plan.pp=2 plan.chunks=2",
                    "plan.etp=2 plan.sequence-parallel=true plan.schedule=interleaved "
                    "plan.shard-size=2");
    assert_resolves(SMALL "plan.schedule=zb-v", "plan.chunks=2");
    assert_resolves("model.layers=2 model.hidden=512 model.heads=8 model.vocab=9 model.mlp=plain",
                    "model.head-dim=64 model.kv-heads=8 model.ffn=2048");
    assert_resolves("stages.forward=1s stages.backward=4s stage[1].backward=6s",
                    "stages.weight-backward=2s stage[1].weight-backward=3s stage[1].forward=1s");
}

TEST(the_later_of_batch_and_microbatches_holds)
{
    /* 8 replicas x 3 microbatches x 2 sequences. */
    assert_resolves(SMALL "plan.microbatches=3 plan.micro-batch=2", "training.global-batch=48");
    assert_resolves(SMALL "plan.microbatches=3 training.global-batch=16",
                    "training.global-batch=16");
}

TEST(tiers_go_by_name)
{
    assert_resolves("LEAF.Oversubscription=1:4", "leaf.oversubscription=4:1");
    assert_resolves("core.above=spine spine.nodes=64", "fabric.tiers=leaf,spine,core");
    assert_resolves("pod.above=leaf", "fabric.tiers=leaf,pod,spine");
    assert_resolves("topology=h100-pods-24k fabric.tiers=leaf,top",
                    "fabric.tiers=leaf,top leaf.nodes=2");
}

TEST(files_and_new_tiers_come_first_whatever_the_order)
{
    const RyAssignment assignments[] = {
        {"top.latency", "1us", NULL},          {"top.above", "core", NULL},
        {"topology", "h100-pods-24k", NULL},   {"model.layers", "4", NULL},
        {"workload", "llama3-8b", NULL},       {"job[a].training.seq", "128", NULL},
        {"job[a].workload", "llama2-7b", NULL}};
    g_autoptr(RyScenario) scenario = ry_scenario_new();
    assert_true(ry_path_set_all(scenario, assignments, G_N_ELEMENTS(assignments) - 2, NULL));
    assert_resolved(scenario, "top.latency=1us fabric.tiers=leaf,spine,core,top model.layers=4");
    assert_true(ry_path_set_all(scenario, assignments, G_N_ELEMENTS(assignments), NULL));
    assert_resolved(scenario, "job[a].training.seq=128 job[a].model.vocab=32000");
}

TEST(jobs_share_what_is_outside_them)
{
    assert_resolves("workload=llama3-8b plan.tp=2 job[a].plan.gpus=8 job[b].plan.gpus=16 "
                    "job[b].workload=llama2-7b",
                    "job[a].plan.tp=2 job[b].plan.tp=2 job[a].model.vocab=128256 "
                    "job[b].model.vocab=32000");
    assert_resolves(SMALL "plan.tp=2 job[b].plan.gpus=16",
                    "job[main].plan.tp=2 job[b].plan.tp=1 job[b].model.vocab=128256");
    assert_resolves("job[a].plan.gpus=8 job[b].plan.gpus=8 plan.tp=2",
                    "job[a].plan.tp=2 job[b].plan.tp=1");
}

TEST(a_gpu_of_ones_own_borrows_what_it_lacks)
{
    assert_resolves("gpu[mine].like=h100-sxm gpu[mine].bf16=2PFLOP/s",
                    "node.gpu=mine gpu[mine].bf16=2000TFLOP/s gpu[mine].sms=132 "
                    "nvlink.bandwidth=450GB/s");
    assert_resolves("topology=dgx-h100 gpu.sms=100", "gpu[h100-sxm].sms=100");
}

TEST(changing_a_bundled_gpu_does_not_choose_it)
{
    assert_resolves("gpu[h200-sxm].bf16=2PFLOP/s", "node.gpu=h100-sxm");
    assert_resolves("gpu[h200-sxm].sms=100 gpu[mine].like=b200-sxm", "node.gpu=mine");
    assert_resolves("gpu[h200-sxm].sms=100 node.gpu=h200-sxm", "gpu[h200-sxm].sms=100");
    assert_resolves("gpu.name=h200-sxm", "node.gpu=h200-sxm");
    const char *file =
        scratch_file("h200.xml", "<topology version='1'><gpu name='h200-sxm'/></topology>");
    g_autoptr(RyScenario) own = scenario_of("topology=%s gpu[h200-sxm].sms=100", file);
    assert_resolved(own, "node.gpu=h200-sxm gpu[h200-sxm].sms=100");
}

TEST(bad_paths_are_refused_with_a_way_out)
{
    assert_refused("tp=2", "did you mean plan.tp?");
    assert_refused("plan.dp=2", "set plan.gpus");
    assert_refused("plan.seq=2", "did you mean training.seq?");
    assert_refused("laef.nodes=2", "did you mean 'leaf'?");
    assert_refused("aggregation.nodes=2", "aggregation.above=spine");
    assert_refused("core.above=spin", "did you mean 'spine'?");
    assert_refused("leaf.above=leaf", "above itself");
    assert_refused("fabric.tiers=leaf,leaf", "two tiers");
    assert_refused("fabric.tiers=leaf,plan", "cannot name a tier");
    assert_refused("plan[1].tp=2", "takes no key");
    assert_refused("leaf[1].nodes=2", "write leaf.nodes");
    assert_refused(SMALL "job[c].plan.gpus=8 job[c].model.layers=4", "paths begin 'job[c].'",
                   "model.hidden");
    assert_refused(SMALL "job[main].plan.gpus=8", "job 'main'", "another job has this name");
    assert_refused(SMALL "job.name=a]", "cannot hold");
    assert_refused("cable[x].count=2", "position");
    assert_refused("stage[3.forward=1s", "not a path");
    assert_refused("job[a].node.gpus=2", "a job holds");
}

TEST(bad_and_missing_values_are_refused)
{
    assert_refused("plan.gpus=8", "--workload");
    assert_refused("workload=llama3-8b", "--gpus");
    assert_refused("plan.gpus=0", "at least 1");
    assert_refused("plan.gpus=1e9", "limit");
    assert_refused("faults.jitter=5", "write a share as 5%");
    assert_refused(SMALL "node.gpu=h100-sx", "did you mean 'h100-sxm'?");
    assert_refused(SMALL "gpu[mine].bf16=1PFLOP/s", "memory");
    assert_refused(SMALL "stages.forward=1s", "not both");
    assert_refused(SMALL "model.heads=7", "does not divide");
    assert_refused(SMALL "slow-gpu.factor=2", "rank");
    assert_refused("workload=llama3-8b job[a].plan.tp=2", "job 'a'", "plan.gpus is missing");
}

TEST(a_gpu_without_a_name_is_the_nodes_own)
{
    scratch_file(
        "next.xml",
        "<topology version='1'><gpu name='next' like='b200-sxm' memory='30GB'/></topology>");
    static const char *const CASES[][2] = {
        {"node.gpu=h100-sxm gpu.memory=10GB", "gpu[h100-sxm].memory=10GB"},
        {"gpu.memory=10GB", "gpu[next].memory=10GB"},
        {"gpu.memory=10GB gpu[next].memory=20GB", "gpu[next].memory=20GB"},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(CASES); i++) {
        g_autoptr(RyScenario) scenario =
            scenario_of("topology=%s %s", scratch_file("next.xml", NULL), CASES[i][0]);
        assert_resolved(scenario, CASES[i][1]);
    }
    /* Once it is named, it leaves an H100 its 80 GiB. */
    const RyAssignment named[] = {
        {"gpu.name", "mine", NULL}, {"gpu.memory", "10GB", NULL}, {"node.gpu", "h100-sxm", NULL}};
    g_autoptr(RyScenario) own = ry_scenario_new();
    assert_true(ry_path_set_all(own, named, G_N_ELEMENTS(named), NULL));
    assert_resolved(own, "gpu[h100-sxm].memory=79.11GiB");
}

TEST(spellings_of_one_setting_are_the_same)
{
    static const char *const SAME[][2] = {
        {"Tier[ leaf ].nodes", "leaf.nodes"},
        {"topology.ref", "topology"},
        {"cable.count", "cable[0].count"},
        {"job[a].plan.microbatches", "job[A].training.global-batch"}};
    static const char *const DIFFERENT[][2] = {{"tier[spine].nodes", "leaf.nodes"},
                                               {"topology.name", "topology"},
                                               {"cable.count", "cable[1].count"},
                                               {"job[a].plan.tp", "job[b].plan.tp"}};
    for (gsize i = 0; i < G_N_ELEMENTS(SAME); i++)
        assert_true(ry_path_same(SAME[i][0], SAME[i][1]));
    for (gsize i = 0; i < G_N_ELEMENTS(DIFFERENT); i++)
        assert_false(ry_path_same(DIFFERENT[i][0], DIFFERENT[i][1]));
}

TEST(a_list_of_tiers_keeps_the_default_leaves)
{
    assert_resolves("fabric.tiers=leaf,spine", "leaf.nodes=32");
    /* Alone, the leaves are the top tier, and so hold more than 32 nodes of 8 GPUs. */
    assert_true(step_of("stages.forward=1ms stages.backward=1ms plan.gpus=512 fabric.tiers=leaf") >
                0);
}

TEST(a_list_of_tiers_replaces_switches_and_cables)
{
    const char *path = scratch_file(
        "tiered.xml",
        "<scenario version='1' ref='cable-by-cable'><topology><fabric>"
        "<tier name='rack' nodes='2'/><tier name='top'/></fabric></topology></scenario>");
    for (int by_path = FALSE; by_path <= TRUE; by_path++) {
        g_autoptr(RyScenario) scenario = ry_scenario_new();
        assert_true(ry_xml_load(scenario, RY_BUNDLE_SCENARIOS, by_path ? "cable-by-cable" : path,
                                NULL, NULL));
        if (by_path) {
            assert_true(ry_path_set(scenario, "fabric.tiers", "rack,top", NULL, NULL));
            assert_true(ry_path_set(scenario, "rack.nodes", "2", NULL, NULL));
        }
        g_autoptr(RySetup) setup = ry_setup_new(scenario, RY_NEED_PLAN | RY_NEED_WORKLOAD, NULL);
        assert_non_null(setup);
        assert_resolved(scenario, "fabric.tiers=rack,top rack.nodes=2");
    }
}

TEST(a_size_of_zero_is_zero)
{
    assert_resolves(SMALL "plan.headroom=0GiB", "plan.headroom=0%");
    g_autoptr(RyScenario) scenario = ry_scenario_new();
    g_autoptr(GError) error = NULL;
    assert_false(ry_path_set(scenario, "plan.bucket-size", "0GB", NULL, &error));
    assert_contains(error->message, "too small");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(defaults_follow_the_final_values),
        cmocka_unit_test(the_later_of_batch_and_microbatches_holds),
        cmocka_unit_test(a_size_of_zero_is_zero),
        cmocka_unit_test(tiers_go_by_name),
        cmocka_unit_test(files_and_new_tiers_come_first_whatever_the_order),
        cmocka_unit_test(jobs_share_what_is_outside_them),
        cmocka_unit_test(a_gpu_of_ones_own_borrows_what_it_lacks),
        cmocka_unit_test(changing_a_bundled_gpu_does_not_choose_it),
        cmocka_unit_test(bad_paths_are_refused_with_a_way_out),
        cmocka_unit_test(bad_and_missing_values_are_refused),
        cmocka_unit_test(a_gpu_without_a_name_is_the_nodes_own),
        cmocka_unit_test(spellings_of_one_setting_are_the_same),
        cmocka_unit_test(a_list_of_tiers_keeps_the_default_leaves),
        cmocka_unit_test(a_list_of_tiers_replaces_switches_and_cables),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
