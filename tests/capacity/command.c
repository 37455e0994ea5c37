/* The command, as users and their scripts meet it. */
#include <string.h>

#include "capacity/answers.h"

#define MODEL                                                                 \
    " --set model.layers=4 --set model.hidden=512 --set model.heads=4 --set " \
    "model.vocab=1024 --set training.seq=512 --set training.global-batch=8"
#define JOB "railyard capacity --tokens 1T" MODEL " --pp 1 --cp 1"

TEST(mistakes_are_refused_with_a_remedy)
{
    check_refusal("railyard capacity --gpus 8" MODEL, "--tokens 15T");
    check_refusal(JOB, "--deadline 60d");
    check_refusal(JOB " --deadline 60", "--deadline");
    check_refusal(JOB " --deadline 0d", "--deadline");
    check_refusal(JOB " --deadline 1000d --tp 3", "heads");
    check_refusal(JOB " --gpus 8 --tokens 0", "--tokens");
    check_refusal(JOB " --gpus 8 --set spine.nodes=2 --set operations.spares=2", "at most 1");
    check_refusal("railyard capacity --tokens 1T --gpus 1 --set stages.forward=1s --set "
                  "stages.backward=1s",
                  "training.seq");
}

TEST(the_text_leads_with_the_answer_and_labels_its_prices)
{
    g_auto(Reply) reply = shell(JOB " --deadline 10000d", 0);
    assert_true(g_str_has_prefix(reply.out, "The smallest"));
    assert_contains(reply.out, "at illustrative prices");
    assert_contains(reply.out, "Assumptions");
    g_auto(Reply) priced = shell(JOB " --gpus 2 --set prices.gpu-hour=3", 0);
    assert_null(strstr(priced.out, "illustrative"));
}

TEST(an_option_that_fails_leaves_the_others)
{
    g_auto(Reply) reply = shell(JOB " --gpus 4 --vary plan.tp=3,2 --format json", 0);
    g_autoptr(JsonNode) root = json_from_string(reply.out, NULL);
    JsonArray *options = json_object_get_array_member(json_node_get_object(root), "options");
    assert_true(json_object_has_member(json_array_get_object_element(options, 0), "error"));
    JsonObject *option = json_array_get_object_element(options, 1);
    double days = json_node_get_double(ry_json_find(option, "days.mean"));
    double rate = json_object_get_double_member(option, "tokens_per_s");
    assert_near(days * 86400 * rate * json_object_get_double_member(option, "goodput"), 1e12);
    assert_near(json_object_get_double_member(option, "gpu_hours"), 4 * 24 * days);
    assert_int_equal(json_node_get_int(ry_json_find(option, "plan.tp")), 2);
    assert_int_equal(json_node_get_int(ry_json_find(option, "topology.optics")), 32);
}

TEST(csv_has_a_line_for_each_option)
{
    g_auto(Reply) reply = shell(JOB " --vary plan.gpus=1,2 --format csv", 0);
    g_auto(GStrv) lines = g_strsplit(g_strchomp(reply.out), "\n", -1);
    assert_int_equal(g_strv_length(lines), 3);
    assert_contains(lines[0], "days.p90");
    assert_contains(lines[0], "illustrative_prices");
}

TEST(threads_change_nothing)
{
    g_auto(Reply) one = shell(JOB " --vary plan.gpus=2,4 --format json --threads 1", 0);
    g_auto(Reply) four = shell(JOB " --vary plan.gpus=2,4 --format json --threads 4", 0);
    assert_string_equal(one.out, four.out);
}

TEST(only_a_fabric_of_tiers_assumes_a_radix)
{
    g_auto(Reply) tiers = shell(JOB " --gpus 2", 0);
    assert_contains(tiers.out, "Switches above the leaves");
    g_auto(Reply) cables =
        shell(JOB " --gpus 2 --set switch.name=s --set cable.from=a1 --set cable.to=s", 0);
    assert_null(strstr(cables.out, "Switches above the leaves"));
}

/* Megatron has neither gpipe nor zb-h1, which has a smaller bubble than its own schedules. */
#define PIPELINE "railyard capacity --tokens 1T --gpus 4 --pp 4 --micro-batch 1" MODEL

TEST(the_plan_launches_unless_any_will_do)
{
    g_autoptr(JsonNode) usual = answer_of(PIPELINE);
    assert_true(json_node_get_boolean(at(usual, "fastest.launch.ok")));
    g_autoptr(JsonNode) any = answer_of(PIPELINE " --any-plan");
    assert_false(json_node_get_boolean(at(any, "fastest.launch.ok")));
    assert_contains(json_node_get_string(at(any, "conclusion")), "cannot launch");
    assert_true(json_node_get_double(at(any, "fastest.days.p50")) <
                json_node_get_double(at(usual, "fastest.days.p50")));
}

TEST(an_option_that_cannot_launch_is_passed_over)
{
    g_autoptr(JsonNode) usual = answer_of(PIPELINE " --vary plan.schedule=zb-h1,1f1b");
    assert_int_equal(json_node_get_int(at(usual, "fastest.option")), 1);
    assert_contains(json_node_get_string(at(usual, "conclusion")), "--any-plan");
    g_autoptr(JsonNode) any = answer_of(PIPELINE " --vary plan.schedule=zb-h1,1f1b --any-plan");
    assert_int_equal(json_node_get_int(at(any, "fastest.option")), 0);
    g_auto(Reply) text = shell(PIPELINE " --vary plan.schedule=zb-h1,1f1b", 0);
    assert_contains(text.out, "with plan.schedule=zb-h1, cannot-launch");
}

TEST(a_setting_that_cannot_launch_is_kept_and_explained)
{
    g_autoptr(JsonNode) root = answer_of(PIPELINE " --schedule gpipe");
    assert_contains(json_node_get_string(at(root, "conclusion")), "which were kept");
    JsonArray *reasons = json_node_get_array(at(root, "fastest.launch.reasons"));
    assert_contains(json_array_get_string_element(reasons, 0), "gpipe");
    g_auto(Reply) csv = shell(PIPELINE " --schedule gpipe --format csv", 0);
    assert_contains(csv.out, "launch.ok,launch.reasons");
    assert_contains(csv.out, json_array_get_string_element(reasons, 0));
}

/* With no recomputation it reserves 48.2 GiB of the 49.3 that are left to it: within 5%. */
#define NEARLY_FULL                                                                     \
    "railyard capacity --workload llama3-8b --set model.layers=4 --gpus 1 --tokens 1B " \
    "--set training.global-batch=4 --micro-batch 1 --set 'gpu[h100-sxm].memory=51GiB'"

TEST(a_tight_plan_comes_with_the_days_of_a_safer_one)
{
    g_autoptr(JsonNode) root = answer_of(NEARLY_FULL);
    assert_contains(json_node_get_string(at(root, "conclusion")), "memory-tight");
    /* Goodput is 99.5% with either plan, so the days go as the step. */
    double slowness = json_node_get_double(at(root, "fastest.safer.step_time_s")) /
                      json_node_get_double(at(root, "fastest.step_time_s"));
    assert_true(slowness > 1);
    assert_close(json_node_get_double(at(root, "fastest.safer.days.p50")),
                 slowness * json_node_get_double(at(root, "fastest.days.p50")), 0.005);
    JsonArray *findings = json_node_get_array(at(root, "fastest.findings"));
    JsonObject *gravest = json_array_get_object_element(findings, 0);
    assert_contains(json_object_get_string_member(gravest, "message"), "With it the overall P90");
}

/* The dearer option is listed first, and so is the fastest of equals. */
TEST(the_conclusion_has_the_warnings_of_the_cheapest_too)
{
    g_autoptr(JsonNode) root = answer_of(NEARLY_FULL " --vary prices.gpu-hour=3,2");
    assert_near(number_at(root, "fastest.option"), 0);
    assert_contains(text_at(root, "conclusion"), "prices.gpu-hour=2 has the warning memory-tight");
}

/* A script leaves the schedule's chunks and the overlap of tp to the search. */
#define SCRIPT                                                                       \
    "railyard run --workload llama3-8b --set model.layers=8 --gpus 8 --tp 2 --pp 4 " \
    "--set training.global-batch=8 --emit megatron-script >train.sh 2>/dev/null; railyard "

TEST(a_script_that_was_replanned_has_its_own_days_too)
{
    g_autoptr(JsonNode) run = answer_of(SCRIPT "run train.sh");
    g_autoptr(JsonNode) root = answer_of(SCRIPT "capacity train.sh --tokens 10B");
    double step_s = number_at(run, "step_time_s");
    assert_true(number_at(root, "fastest.step_time_s") < step_s);
    assert_near(number_at(root, "as_given.step_time_s"), step_s);
    /* A step has 8 x 8,192 tokens, and eight GPUs lose under 1% of their time. */
    assert_close(number_at(root, "as_given.days.p50"), 10e9 / (8 * 8192) * step_s / 86400, 0.01);
    assert_true(g_str_has_prefix(text_at(root, "conclusion"), "With a new plan, the job trains"));
    assert_contains(text_at(root, "conclusion"), "As given, and as 'railyard run' simulates it");

    g_autoptr(JsonNode) reopened =
        answer_of(SCRIPT "capacity train.sh --tokens 10B --tp auto --pp auto --deadline 1h");
    assert_near(number_at(reopened, "as_given.step_time_s"), step_s);
    assert_contains(text_at(reopened, "conclusion"), "), which is late.");
}

TEST(a_plan_that_the_search_keeps_is_called_the_given_one)
{
    g_autoptr(JsonNode) root = answer_of(JOB " --gpus 1 --micro-batch 1");
    assert_false(json_object_has_member(json_node_get_object(root), "as_given"));
    assert_contains(text_at(root, "conclusion"), "That is for the plan as given.");
}

/* Three replicas cannot share a batch of 8, and one GPU cannot hold the state of 8B parameters. */
TEST(a_plan_that_cannot_run_as_given_has_no_days)
{
    g_autoptr(JsonNode) odd = answer_of("railyard capacity --tokens 1T --gpus 3" MODEL);
    assert_contains(text_at(odd, "as_given.error"), "global-batch");
    g_autoptr(JsonNode) full =
        answer_of("railyard capacity --workload llama3-8b --tokens 1B --gpus 8 --pp 1 --cp 1 "
                  "--set plan.zero=0 --set training.global-batch=8");
    assert_contains(text_at(full, "as_given.error"), "does not fit in memory");
    assert_contains(text_at(full, "conclusion"), "for the rest, the job cannot run there");
}

TEST(a_nearby_batch_is_named_with_the_settings_that_repeat_it)
{
    const char *job = "railyard capacity --tokens 1T --gpus 3 --tp 1 --cp 1 --micro-batch 1" MODEL;
    g_autoptr(JsonNode) root = answer_of(job);
    assert_contains(json_node_get_string(at(root, "conclusion")), "of 9 in place of 8");
    JsonObject *settings = json_node_get_object(at(root, "fastest.nearby_batch.settings"));
    g_autoptr(GString) again = g_string_new(job);
    g_autoptr(GList) paths = json_object_get_members(settings);
    for (const GList *path = paths; path; path = path->next)
        g_string_append_printf(again, " --set '%s=%s'", (const char *)path->data,
                               json_object_get_string_member(settings, path->data));
    g_autoptr(JsonNode) repeated = answer_of(again->str);
    assert_near(json_node_get_double(at(repeated, "fastest.days.p90_overall")),
                json_node_get_double(at(root, "fastest.nearby_batch.days.p90_overall")));
}

/* Each GPU's hour costs its own price, or else that of any GPU; no other price is given. */
TEST(each_kind_of_gpu_may_have_a_price)
{
#define KINDS JOB " --gpus 2 --vary node.gpu=h100-sxm,b200-sxm"
    g_autoptr(JsonNode) root =
        answer_of(KINDS " --set 'gpu[b200-sxm].price=50' --set prices.gpu-hour=2");
    assert_near(number_at(root, "options.0.cost"), 2 * number_at(root, "options.0.gpu_hours"));
    assert_near(number_at(root, "options.1.cost"), 50 * number_at(root, "options.1.gpu_hours"));
    assert_near(number_at(root, "cheapest.option"), 0);
    assert_null(strstr(text_at(root, "conclusion"), "one price"));
    g_autoptr(JsonNode) same = answer_of(KINDS);
    assert_contains(text_at(same, "conclusion"), "h100-sxm and b200-sxm at one price");
    g_autoptr(JsonNode) half = answer_of(KINDS " --set 'gpu[b200-sxm].price=50'");
    assert_contains(text_at(half, "options.0.error"), "gpu[h100-sxm].price");
    assert_near(number_at(half, "options.1.costs.fabric"), 0);
}

/* Sixteen nodes of 8 NICs at 1:1 need 128 + 128 ports of one leaf, or 16 + 16 of each of 8. Four
 * nodes fill 64. At 3:1, six need 48 + 16. */
TEST(a_leaf_that_cannot_be_built_is_not_the_cheapest)
{
#define LEAVES JOB " --gpus 128 --tp 1 --set training.global-batch=128 --set leaf.nodes=16"
    g_autoptr(JsonNode) root = answer_of(LEAVES " --vary fabric.wiring=tor,rail");
    assert_true(number_at(root, "options.0.cost") < number_at(root, "options.1.cost"));
    assert_near(number_at(root, "cheapest.option"), 1);
    assert_near(number_at(root, "smallest.option"), 1);
    assert_string_equal(text_at(root, "options.0.findings.0.code"), "too-many-ports");
    assert_contains(text_at(root, "options.0.findings.0.message"), "needs 256 ports");
    assert_contains(text_at(root, "options.0.findings.0.message"),
                    "leaf.nodes=4, fabric.wiring=rail, or fabric.radix=256");
    g_autoptr(JsonNode) thin = answer_of(LEAVES " --set fabric.wiring=tor --set leaf.nodes=12 "
                                                "--set leaf.oversubscription=3");
    assert_contains(text_at(thin, "options.0.findings.0.message"), "leaf.nodes=6,");
    assert_near(number_at(thin, "cheapest.option"), 0);
    g_autoptr(JsonNode) large = answer_of(LEAVES " --set fabric.wiring=tor --set fabric.radix=256");
    assert_near(number_at(large, "cheapest.option"), 0);
}

/* Two racks of 8 NICs: 16 copper cables, and 16 uplinks of 40 km with two long-haul optics each. */
TEST(the_parts_are_listed_by_reach)
{
#define SITES JOB " --gpus 16 --set fabric.wiring=tor --set leaf.nodes=1 --set spine.distance=80km"
    g_autoptr(JsonNode) root = answer_of(SITES " --set training.global-batch=16");
    assert_near(number_at(root, "options.0.parts.copper_cables.count"), 16);
    assert_near(number_at(root, "options.0.parts.optics.count"), 0);
    assert_near(number_at(root, "options.0.parts.long_haul_optics.price"), 32 * 4000);
    assert_near(number_at(root, "options.0.parts.long_haul_km.count"), 16 * 40);
    assert_near(number_at(root, "options.0.parts.nics.count"), 16);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(mistakes_are_refused_with_a_remedy),
        cmocka_unit_test(the_text_leads_with_the_answer_and_labels_its_prices),
        cmocka_unit_test(an_option_that_fails_leaves_the_others),
        cmocka_unit_test(csv_has_a_line_for_each_option),
        cmocka_unit_test(threads_change_nothing),
        cmocka_unit_test(only_a_fabric_of_tiers_assumes_a_radix),
        cmocka_unit_test(the_plan_launches_unless_any_will_do),
        cmocka_unit_test(an_option_that_cannot_launch_is_passed_over),
        cmocka_unit_test(a_setting_that_cannot_launch_is_kept_and_explained),
        cmocka_unit_test(a_tight_plan_comes_with_the_days_of_a_safer_one),
        cmocka_unit_test(the_conclusion_has_the_warnings_of_the_cheapest_too),
        cmocka_unit_test(a_script_that_was_replanned_has_its_own_days_too),
        cmocka_unit_test(a_plan_that_the_search_keeps_is_called_the_given_one),
        cmocka_unit_test(a_plan_that_cannot_run_as_given_has_no_days),
        cmocka_unit_test(a_nearby_batch_is_named_with_the_settings_that_repeat_it),
        cmocka_unit_test(each_kind_of_gpu_may_have_a_price),
        cmocka_unit_test(a_leaf_that_cannot_be_built_is_not_the_cheapest),
        cmocka_unit_test(the_parts_are_listed_by_reach),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
