/* What goes into a page: its size, its escaping, and that merging and collapsing lose nothing. */
#include "diagnose/cause.h"
#include "diagnose/report/measured_lanes.h"
#include "render/html/embed.h"
#include "run/report/fabric.h"
#include "run/report/lanes.h"
#include "run/report/page.h"
#include "run/report/run_json.h"
#include "support/support.h"

#define LLAMA_405B                                                                      \
    "topology=h100-pods-24k workload=llama3-405b plan.gpus=16384 plan.tp=8 plan.pp=16 " \
    "plan.chunks=8"
#define DEEPSEEK "workload=deepseek-v3 plan.gpus=2048 plan.pp=16 plan.ep=64 plan.schedule=dualpipe"

static RyRun *traced(const char *settings)
{
    g_autoptr(RyScenario) scenario = scenario_of("%s", settings);
    RyRun *run = ry_run_new(scenario, &(RyRunOptions){.detail = RY_DETAIL_TRACE}, NULL);
    assert_non_null(run);
    return run;
}

TEST(text_cannot_end_its_script)
{
    g_autoptr(GString) out = g_string_new(NULL);
    g_auto(RyJsonWriter) page = ry_json_writer_new(RY_JSON_EMBEDDED, out);
    ry_json_write_string(&page, "</a>&\"\\\n\u2028\u2029\u00e9");
    assert_string_equal(out->str, "\"\\u003c/a\\u003e\\u0026\\\"\\\\\\n\\u2028\\u2029\u00e9\"");
}

TEST(what_no_page_shows_is_left_out)
{
    g_autoptr(JsonNode) document = json_from_string(
        "{\"stages\":[{\"order\":[\"F0\"],\"layers\":2}],\"runs\":[{\"stages\":[],\"mfu\":0."
        "123456789,"
        "\"labels\":{\"order\":\"a\"},\"resolved\":{\"plan.tp\":\"1\",\"scenario.name\":\"b\"}}]}",
        NULL);
    g_autoptr(GString) out = g_string_new(NULL);
    g_auto(RyJsonWriter) page = ry_json_writer_new(RY_JSON_EMBEDDED, out);
    yajl_gen_map_open(page.generator);
    ry_embed_object(&page, "results", json_node_get_object(document));
    assert_string_equal(out->str,
                        "{\"results\":{\"stages\":[{\"layers\":2}],\"runs\":[{\"mfu\":0.123457,"
                        "\"labels\":{\"order\":\"a\"},\"resolved\":{\"scenario.name\":\"b\"}}]}");
}

/* To six digits these would be 27.055, which rounds up, and 2030070. */
TEST(a_figure_keeps_the_digits_that_decide_its_rounding)
{
    g_autoptr(JsonNode) figures =
        json_from_string("[27.0549774169921875, 2030074.25, 0.05, 0.123456789]", NULL);
    g_autoptr(GString) out = g_string_new(NULL);
    g_auto(RyJsonWriter) page = ry_json_writer_new(RY_JSON_EMBEDDED, out);
    ry_json_write(&page, figures);
    assert_string_equal(out->str, "[27.054977416992188,2030074.25,0.05,0.123457]");
}

TEST(texts_with_units_are_read_for_the_page)
{
    g_autoptr(JsonNode) run =
        json_from_string("{\"settings\":{\"a\":\"50B\",\"b\":\"8\",\"c\":\"5%\",\"d\":\"ring\"},"
                         "\"labels\":{\"e\":\"2min\"}}",
                         NULL);
    g_autoptr(GString) out = g_string_new(NULL);
    g_auto(RyJsonWriter) page = ry_json_writer_new(RY_JSON_EMBEDDED, out);
    ry_embed_run(&page, json_node_get_object(run), 1);
    assert_contains(out->str, "\"quantities\":{\"50B\":{\"count\":50000000000,\"size\":50},"
                              "\"5%\":{\"share\":0.05},\"2min\":{\"time\":120}}");
}

TEST(the_largest_jobs_make_pages_under_3_mb)
{
    const char *const jobs[] = {LLAMA_405B, DEEPSEEK};
    for (gsize i = 0; i < G_N_ELEMENTS(jobs); i++) {
        g_autoptr(RyRun) run = traced(jobs[i]);
        g_autoptr(JsonObject) document = ry_run_json(run);
        g_autoptr(GString) page = g_string_new(NULL);
        ry_page_write(&(RyPage){"run", "railyard run", page, NULL}, document, run);
        assert_between((double)page->len, 5e5, 3e6);
    }
}

/* Of a lane's slices, the ticks in an account: its own slices', and those merged into others. */
static double ticks_in(JsonArray *slices, RyAccount account)
{
    enum { LENGTH = 1, ACCOUNT, LOST = 4, LOST_TO, NUMBERS };
    double ticks = 0;
    for (guint i = 0; i < json_array_get_length(slices); i += NUMBERS) {
        double lost = json_array_get_double_element(slices, i + LOST);
        if (json_array_get_int_element(slices, i + ACCOUNT) == account)
            ticks += json_array_get_double_element(slices, i + LENGTH) - lost;
        if (json_array_get_int_element(slices, i + LOST_TO) == account)
            ticks += lost;
    }
    return ticks;
}

TEST(merged_spans_keep_the_exposed_time)
{
    g_autoptr(RyRun) run = traced("workload=llama3-70b plan.gpus=1024 plan.tp=8 plan.pp=4");
    g_autoptr(GString) text = g_string_new(NULL);
    g_auto(RyJsonWriter) page = ry_json_writer_new(RY_JSON_EMBEDDED, text);
    ry_lanes_write(run, &page);
    g_autoptr(JsonNode) root = json_from_string(text->str, NULL);
    JsonObject *timeline = json_node_get_object(root);
    assert_true(json_object_get_int_member(timeline, "grain_ns") > 0);
    JsonObject *lane =
        json_array_get_object_element(json_object_get_array_member(timeline, "lanes"), 0);
    JsonArray *slices = json_object_get_array_member(lane, "slices");
    const double *time_s = run->jobs->stages[json_object_get_int_member(lane, "stage")].time_s;
    double tick_s = run->jobs->step_s / json_object_get_double_member(timeline, "ticks");
    assert_close(ticks_in(slices, RY_TIME_TP) * tick_s, time_s[RY_TIME_TP], 0.02);
    assert_close(ticks_in(slices, RY_TIME_BUBBLE) * tick_s, time_s[RY_TIME_BUBBLE], 0.02);
}

static void add_event(RyTrace *trace, gint64 start_us, gint64 end_us, RyKernelClass class)
{
    RyGpuEvent event = {1000 * start_us, 1000 * end_us, RY_NOT_LAUNCHED, .step = RY_NONE,
                        .class = class};
    g_array_append_val(trace->events, event);
}

/* In each round of 10 us every rank computes for 3, and an all-reduce takes the last 2. The last
 * rank is idle in between, and the others wait for it. Clocks differ by a millisecond a rank. */
static RyTracedJob late_job(guint gpus, guint rounds)
{
    g_autoptr(GPtrArray) traces = g_ptr_array_new_with_free_func((GDestroyNotify)ry_trace_free);
    for (guint rank = 0; rank < gpus; rank++) {
        RyTrace *trace = ry_trace_new("trace");
        trace->rank = rank;
        RyProcessGroup group = {g_strdup("mesh_cp"),
                                .members = g_array_new(FALSE, FALSE, sizeof(guint))};
        for (guint member = 0; member < gpus; member++)
            g_array_append_val(group.members, member);
        g_array_append_val(trace->groups, group);
        for (guint round = 0; round < rounds; round++) {
            gint64 start_us = 1000LL * rank + 10LL * round;
            add_event(trace, start_us, start_us + 3, RY_KERNEL_GEMM);
            add_event(trace, start_us + (rank + 1 < gpus ? 3 : 8), start_us + 10, RY_KERNEL_NCCL);
            RyTracedCall call = {trace->events->len - 1, 0, .message = {RY_ALL_REDUCE, 1 + round}};
            g_array_append_val(trace->calls, call);
        }
        g_ptr_array_add(traces, trace);
    }
    return ry_traced_job_new(traces);
}

/* With one cause, which names the last `named` ranks. */
static JsonNode *measured_timeline(guint gpus, guint rounds, guint named)
{
    g_auto(RyTracedJob) job = late_job(gpus, rounds);
    g_autoptr(GArray) causes = ry_causes_new();
    RyCause *cause = ry_causes_add(causes, "late", 1, "", "Late.");
    for (guint rank = gpus - named; rank < gpus; rank++)
        g_array_append_val(cause->ranks, rank);
    g_autoptr(GString) text = g_string_new(NULL);
    g_auto(RyJsonWriter) page = ry_json_writer_new(RY_JSON_EMBEDDED, text);
    ry_measured_lanes_write(&job, causes, &page);
    assert_between((double)text->len, 0, 3e5);
    return json_from_string(text->str, NULL);
}

static JsonArray *lanes_of(JsonNode *timeline)
{
    return json_object_get_array_member(json_node_get_object(timeline), "lanes");
}

TEST(thinned_traces_keep_waiting_apart_from_transfers)
{
    g_autoptr(JsonNode) root = measured_timeline(2, 20000, 0);
    assert_true(json_object_get_int_member(json_node_get_object(root), "grain_ns") > 0);
    double ticks = json_object_get_double_member(json_node_get_object(root), "ticks");
    const struct {
        guint lane; /* a rank's work, and then its transfers */
        RyAccount account;
        double share;
    } expected[] = {{0, RY_TIME_COMPUTE, 0.3}, {0, RY_TIME_STRAGGLER, 0.5}, {0, RY_TIME_CP, 0.2},
                    {1, RY_TIME_CP, 0.2},      {2, RY_TIME_BUBBLE, 0.5},    {2, RY_TIME_CP, 0.2}};
    for (gsize i = 0; i < G_N_ELEMENTS(expected); i++) {
        JsonObject *lane = json_array_get_object_element(lanes_of(root), expected[i].lane);
        assert_close(ticks_in(json_object_get_array_member(lane, "slices"), expected[i].account) /
                         ticks,
                     expected[i].share, 1e-3);
    }
}

static void assert_rows(guint gpus, guint named, const char *expected)
{
    g_autoptr(JsonNode) root = measured_timeline(gpus, 3, named);
    g_autoptr(GString) ranks = g_string_new(NULL);
    for (guint i = 0; i < json_array_get_length(lanes_of(root)); i += 2)
        g_string_append_printf(ranks, " %d",
                               (int)json_object_get_int_member(
                                   json_array_get_object_element(lanes_of(root), i), "rank"));
    assert_string_equal(ranks->str + 1, expected);
}

TEST(the_ranks_that_causes_name_have_rows)
{
    assert_rows(30, 2, "0 2 4 6 8 10 12 14 16 18 20 22 24 26 28 29");
    assert_rows(30, 20, "0 5 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25");
}

static JsonObject *only_child(JsonObject *group, guint count)
{
    JsonArray *children = json_object_get_array_member(group, "children");
    assert_int_equal(json_array_get_length(children), 1);
    JsonObject *child = json_array_get_object_element(children, 0);
    assert_int_equal(json_object_get_int_member(child, "count"), count);
    return child;
}

/* A ring over 16 ranks sends 2 * 15/16 * 8 GB = 15 GB through each NIC, in 0.375 s of a 1.375 s
 * step. One connection leaves each group of 4 nodes, whose uplinks at 2:1 are worth two NICs. */
TEST(alike_parts_are_given_once_with_their_load)
{
    g_autoptr(RyRun) run =
        traced(IDEAL_FLAT "stages.forward=0.5s stages.backward=0.5s "
                          "stages.gradients=8GB plan.gpus=16 plan.microbatches=1 "
                          "leaf.nodes=4 leaf.oversubscription=2:1");
    g_autoptr(JsonObject) fabric = ry_fabric_json(run);
    JsonObject *leaf = only_child(fabric, 4);
    assert_near(json_object_get_double_member(leaf, "load"), 0.375 / 1.375 / 2);
    assert_near(json_object_get_double_member(only_child(leaf, 4), "load"), 0.375 / 1.375);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(text_cannot_end_its_script),
        cmocka_unit_test(what_no_page_shows_is_left_out),
        cmocka_unit_test(a_figure_keeps_the_digits_that_decide_its_rounding),
        cmocka_unit_test(texts_with_units_are_read_for_the_page),
        cmocka_unit_test(the_largest_jobs_make_pages_under_3_mb),
        cmocka_unit_test(merged_spans_keep_the_exposed_time),
        cmocka_unit_test(thinned_traces_keep_waiting_apart_from_transfers),
        cmocka_unit_test(the_ranks_that_causes_name_have_rows),
        cmocka_unit_test(alike_parts_are_given_once_with_their_load),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
