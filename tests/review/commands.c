#include "cli/shell.h"
#include "render/json.h"

#define SMALL "--workload llama3-8b --set model.layers=2 --set plan.microbatches=2 --gpus 16 "

static JsonNode *json_of(const char *line, int status)
{
    g_auto(Reply) reply = shell(line, status);
    JsonNode *root = json_from_string(reply.out, NULL);
    assert_non_null(root);
    return root;
}

static void expect(const char *line, int status, const char *part)
{
    g_auto(Reply) reply = shell(line, status);
    assert_contains(status == 2 ? reply.err : reply.out, part);
}

TEST(check_gates_a_launch)
{
    expect("railyard check " SMALL
           "--tp 8 --set node.gpus=16 --set plan.microbatches=32 | sed -n 1p",
           0, "PASS");
    expect("railyard check " SMALL "--tp 8 --what-if --format csv", 0, "gpu-compute");
    g_autoptr(JsonNode) root =
        json_of("railyard check " SMALL "--tp 8 --set nvlink.domain=4 --format json", 1);
    assert_string_equal(ry_member_text(json_node_get_object(root), "review.status"), "fail");
    assert_contains(ry_member_text(json_node_get_object(root), "review.verdict"),
                    "tp-crosses-nvlink");
}

TEST(run_and_check_say_whether_a_plan_launches)
{
    static const char VERDICT[] = "It cannot launch as it is: 1 warning (cannot-launch).";
#define REFUSED \
    SMALL "--tp 8 --set node.gpus=16 --set plan.microbatches=32 --set plan.recompute=per-op"
    expect("railyard run " SMALL "--tp 8", 0, "Launch    launches under megatron\n");
    expect("railyard run " REFUSED, 0, "Launch    CANNOT LAUNCH under megatron");
    expect("railyard check " REFUSED " | sed -n 1p", 0, VERDICT);
    g_autoptr(JsonNode) root = json_of("railyard check " REFUSED " --format json", 0);
    JsonObject *document = json_node_get_object(root);
    assert_string_equal(ry_member_text(document, "review.verdict"), VERDICT);
    assert_false(
        json_object_get_boolean_member(json_object_get_object_member(document, "launch"), "ok"));
}

TEST(a_recording_has_no_plan_to_judge)
{
    expect("railyard run " SMALL "--gpus 2 --pp 2 --chakra piped", 0, "Step");
    g_autoptr(JsonNode) root = json_of("railyard check --workload piped.0.et --format json", 0);
    JsonObject *document = json_node_get_object(root);
    assert_contains(ry_member_text(document, "review.verdict"), "replayed step");
    assert_contains(ry_member_text(document, "review.floor.text"), "the mean GPU's kernels");
    JsonObject *bubble =
        json_array_get_object_element(ry_member_array(document, "review.answers"), 3);
    assert_contains(ry_member_text(bubble, "answer"), "busy time), as recorded;");
}

TEST(check_knows_a_log)
{
    scratch_file("live.log", "rank map: global=0 node=ash local=0 tp=0 pp=0 dp=0\n"
                             "rank map: global=1 node=elm local=0 tp=1 pp=0 dp=0\n");
    expect("railyard check live.log", 1, "0 (ash)");
    expect("railyard check scenarios/example-run.log", 1, "tcp-fallback");
    expect("railyard check --log live.log --workload llama3-8b --set model.layers=2 --set "
           "plan.microbatches=1",
           1, "tp 2 x pp 1 x dp 1");
    expect("railyard check live.log --log live.log", 2, "both logs");
    expect("railyard check live.log --what-if", 2, "needs a workload");
}

/* The first job is two replicas, and the second a tensor pair. */
TEST(check_audits_a_log_for_each_job)
{
#define JOBS                                                                               \
    "railyard check --workload llama3-8b --set model.layers=2 --set 'job[a].plan.gpus=2' " \
    "--set 'job[b].plan.gpus=2' --set 'job[b].plan.tp=2' "
    scratch_file("dp.log", "rank map: global=0 node=ash local=0 tp=0 dp=0\n"
                           "rank map: global=1 node=ash local=1 tp=0 dp=1\n");
    scratch_file("tp.log", "rank map: global=0 node=elm local=0 tp=0 dp=0\n"
                           "rank map: global=1 node=elm local=1 tp=1 dp=0\n");
    expect(JOBS "dp.log tp.log", 0, "tp.log, of job 'b'");
    expect(JOBS "tp.log dp.log", 1, "2 errors (rank-differs)");
    expect(JOBS "tp.log dp.log --job b --job a", 0, "dp.log, of job 'a'");
    expect(JOBS "--log tp.log --job b", 0, "No log was given for job a");
    g_autoptr(JsonNode) root = json_of(JOBS "dp.log tp.log --what-if --format json", 0);
    JsonObject *document = json_node_get_object(root);
    JsonObject *second = json_array_get_object_element(ry_member_array(document, "jobs"), 1);
    assert_string_equal(ry_member_text(document, "review.audit.log"), "dp.log");
    assert_string_equal(ry_member_text(second, "review.audit.log"), "tp.log");
    assert_non_null(ry_member_array(second, "what_if"));
    expect(JOBS "--what-if --format csv", 0, "\nb,nic,");
    expect(JOBS "dp.log tp.log dp.log", 2, "3 logs for 2 jobs");
    expect(JOBS "dp.log tp.log --job a", 2, "once for each log");
    expect(JOBS "dp.log tp.log --job a --job a", 2, "twice");
    expect(JOBS "dp.log --job c", 2, "no job 'c'");
    expect("railyard check dp.log --job a", 2, "no job elements");
}

static void write_scenario(const char *name, const char *forward, const char *nic, const char *pp)
{
    g_autofree char *text = g_strdup_printf(
        "<scenario version='1'><topology><node gpus='1' nic-bandwidth='%s'/></topology>"
        "<workload><stages forward='%s' backward='20ms' gradients='4GB'/></workload>"
        "<plan gpus='4' pp='%s' zero='0' dp-overlap='false'/></scenario>",
        nic, forward, pp);
    scratch_file(name, text);
}

/* A ring of 4 sends 6 GB: 150 ms in A and 75 ms in B, whose forward pass is 5 ms longer. */
TEST(compare_splits_the_difference)
{
    write_scenario("a.xml", "10ms", "40GB/s", "1");
    write_scenario("b.xml", "15ms", "80GB/s", "1");
    write_scenario("bad.xml", "10ms", "40GB/s", "3");
    g_autoptr(JsonNode) root = json_of(
        "railyard compare bad.xml a.xml b.xml --set software.profile=ideal --format json", 0);
    JsonObject *document = json_node_get_object(root);
    JsonObject *bad = json_array_get_object_element(ry_member_array(document, "runs"), 0);
    assert_contains(ry_member_text(bad, "error"), "plan.gpus");
    assert_near(ry_member_number(document, "differences.baseline"), 1);
    assert_near(ry_member_number(document, "differences.best"), 2);
    JsonObject *change =
        json_array_get_object_element(ry_member_array(document, "differences.causes"), 0);
    assert_near(-ry_member_number(change, "step_time_s"), 0.070);
    assert_near(-ry_member_number(change, "time_s.dp"), 0.075);
    assert_near(ry_member_number(change, "time_s.compute"), 0.005);
    assert_near(ry_member_number(change, "throughput_ratio"), 180.0 / 110);

    g_auto(Reply) reply =
        shell("railyard compare bad.xml a.xml b.xml --set software.profile=ideal", 0);
    assert_true(g_str_has_prefix(reply.out, "C (b.xml) is the fastest, with 63.6% more"));
    assert_contains(reply.out, "stages.forward");
    expect("railyard compare a.xml a.xml", 0, "equally fast");
    expect("railyard compare a.xml b.xml --set 'job[other].plan.gpus=2' | grep ' stages.forward'",
           0, "15ms");
    expect("railyard compare bad.xml bad.xml", 2, "none of the scenarios can run");
    expect("railyard compare a.xml missing.xml", 2, "missing.xml");
}

TEST(compare_varies_each_scenario_or_the_settings_alone)
{
    write_scenario("a.xml", "10ms", "40GB/s", "1");
    write_scenario("b.xml", "15ms", "80GB/s", "1");
    g_autoptr(JsonNode) root = json_of("railyard compare a.xml b.xml --set software.profile=ideal "
                                       "--vary stages.forward=20ms,5ms --format json",
                                       0);
    JsonObject *document = json_node_get_object(root);
    assert_int_equal(json_array_get_length(ry_member_array(document, "runs")), 4);
    assert_contains(ry_member_text(document, "differences.conclusion"),
                    "D (b.xml stages.forward=5ms) is the fastest");
    JsonObject *change =
        json_array_get_object_element(ry_member_array(document, "differences.causes"), 0);
    assert_near(-ry_member_number(change, "time_s.compute"), 0.015);

    expect("railyard compare " SMALL "--vary plan.tp=3,2", 0, "Only B (plan.tp=2) can run");
    expect("railyard compare " SMALL "--vary plan.tq=1,2", 2, "plan.tq");
    expect("railyard compare " SMALL "--vary plan.tp=2", 2, "needs two runs");
    expect("railyard compare a.xml", 2, "needs two runs");
    expect("railyard compare " SMALL "--vary engine.seed=$(seq -s, 257)", 2, "railyard sweep");
}

/* Job b takes 3 ms in A and 6 ms in B, which lists it first; job c is only in B. */
TEST(compare_covers_every_job)
{
#define JOB(name, forward, backward)                                                         \
    "<job name='" name "'><workload><stages forward='" forward "' backward='" backward "'/>" \
    "</workload><plan gpus='1' microbatches='1'/></job>"
    scratch_file("ab.xml", "<scenario version='1'>" JOB("a", "1ms", "1ms")
                               JOB("b", "1ms", "2ms") "</scenario>");
    scratch_file("bac.xml", "<scenario version='1'>" JOB("b", "4ms", "2ms") JOB("a", "1ms", "1ms")
                                JOB("c", "1ms", "1ms") "</scenario>");
    g_autoptr(JsonNode) root =
        json_of("railyard compare ab.xml bac.xml --set software.profile=ideal --format json", 0);
    const char *conclusion = ry_member_text(json_node_get_object(root), "differences.conclusion");
    assert_contains(conclusion, "Job a: A (ab.xml) and B (bac.xml) are equally fast.");
    assert_contains(conclusion, "Job b: A (ab.xml) is the fastest, with 100");
    assert_contains(conclusion, "Job c: Only B (bac.xml) runs it.");
    JsonObject *b = json_array_get_object_element(
        ry_member_array(json_node_get_object(root), "differences.jobs"), 1);
    assert_int_equal(json_array_get_int_element(ry_member_array(b, "indices"), 1), 0);
    assert_near(ry_member_number(json_array_get_object_element(ry_member_array(b, "causes"), 0),
                                 "time_s.compute"),
                0.003);
    expect("railyard compare ab.xml bac.xml", 0, "From A to B, job b");
}

TEST(run_emits_flags)
{
    expect("railyard run " SMALL "--tp 8 --emit megatron", 0, "--tensor-model-parallel-size 8");
    expect("railyard run " SMALL "--emit xml --what-if", 2, "cannot go with");
}

/* Eight sequences take 8 passes of 3 ms one at a time, and 4 two at a time. */
TEST(compare_counts_the_sequences_of_timed_stages)
{
    static const char *const NAMES[] = {"one.xml", "two.xml"};
    for (guint i = 0; i < G_N_ELEMENTS(NAMES); i++) {
        g_autofree char *text = g_strdup_printf(
            "<scenario version='1'><workload><stages forward='1ms' backward='2ms'/>"
            "<training global-batch='8'/></workload><plan gpus='1' micro-batch='%u'/></scenario>",
            i + 1);
        scratch_file(NAMES[i], text);
    }
    static const char TWICE[] = "B (two.xml) is the fastest, with 100";
    expect("railyard compare one.xml two.xml", 0, TWICE);
    expect("railyard compare one.xml two.xml --set 'job[other].plan.gpus=1'", 0, TWICE);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(check_gates_a_launch),
        cmocka_unit_test(run_and_check_say_whether_a_plan_launches),
        cmocka_unit_test(a_recording_has_no_plan_to_judge),
        cmocka_unit_test(check_knows_a_log),
        cmocka_unit_test(check_audits_a_log_for_each_job),
        cmocka_unit_test(compare_splits_the_difference),
        cmocka_unit_test(compare_varies_each_scenario_or_the_settings_alone),
        cmocka_unit_test(compare_covers_every_job),
        cmocka_unit_test(run_emits_flags),
        cmocka_unit_test(compare_counts_the_sequences_of_timed_stages),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
