/* Tables of runs, as spreadsheets save them. */
#include "base/input.h"
#include "cli/shell.h"
#include "formats/loader.h"
#include "formats/table/case_table.h"

/* The cases as one line each: settings, then labels, then measurements. The notes follow. */
static char *read_table(const char *text, GError **error)
{
    g_autofree char *decoded = ry_input_decode("t.csv", text, strlen(text), error);
    g_autoptr(RyCases) cases = ry_cases_new();
    if (!decoded || !ry_case_table_read(cases, "t.csv", decoded, error))
        return NULL;
    GString *out = g_string_new(NULL);
    for (guint i = 0; i < cases->cases->len; i++) {
        const RyCase *one = ry_cases_at(cases, i);
        for (guint s = 0; s < one->settings->len; s++) {
            const RyAssignment *setting = &g_array_index(one->settings, RyAssignment, s);
            g_string_append_printf(out, "%s=%s ", setting->path, setting->value);
        }
        for (guint l = 0; l < one->labels->len; l++)
            g_string_append_printf(out, "[%s] ", g_array_index(one->labels, RyLabel, l).text);
        g_string_append_printf(out, "%g\n", one->step_s);
    }
    return g_string_free(g_string_append(out, cases->notes->str), FALSE);
}

static void assert_table_refused(const char *text, const char *part)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *read = read_table(text, &error);
    assert_contains(error ? error->message : read, part);
    assert_null(read);
}

static void assert_table_reads(const char *text, const char *expected)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *read = read_table(text, &error);
    assert_string_equal(error ? error->message : read, expected);
}

TEST(every_way_of_saving_reads_the_same)
{
    static const char *const FORMS[] = {
        "run,plan.gpus,node.nic-bandwidth,measured.step_s\na,64,12.5GB/s,1.5\nb,8,,\n",
        "\xef\xbb\xbfrun,plan.gpus,node.nic-bandwidth,measured.step_s\r\na,64,12.5GB/"
        "s,1.5\r\nb,8\r\n",
        "run\tplan.gpus\tnode.nic-bandwidth\tmeasured.step_s\na\t64\t12.5GB/s\t1.5\nb\t8\t\t",
        "sep=;\nrun;plan.gpus;node.nic-bandwidth;measured.step_s\na;64;12,5GB/s;1,500\nb;8;;\n",
        "March, by plan.gpus,,,\n,,,\nrun, plan.gpus, node.nic-bandwidth, measured.step_s,\n\n"
        "\"a\", 64 ,\"12,5GB/s\",1500ms\n,,,\nb,8,,,\n",
    };
    for (gsize i = 0; i < G_N_ELEMENTS(FORMS); i++) {
        g_autofree char *read = read_table(FORMS[i], NULL);
        assert_contains(read,
                        "plan.gpus=64 node.nic-bandwidth=12.5GB/s [a] 1.5\nplan.gpus=8 [b] 0\n");
    }
}

TEST(labels_keep_their_text)
{
    g_autofree char *read =
        read_table("plan.gpus,note,v1.2\n8,\"two\nlines, \"\"quoted\"\"\",\"'=1+1\"\n", NULL);
    assert_contains(read, "plan.gpus=8 [two\nlines, \"quoted\"] [=1+1] 0\n");
}

TEST(a_comma_that_could_group_thousands_is_not_guessed)
{
    static const char *const TABLES[] = {"plan.gpus,plan.tp\n\"1,024\",8\n",
                                         "plan.gpus;plan.tp\n1,024;8\n",
                                         "plan.gpus;plan.tp\n8,000;8\n"};
    g_autoptr(RyScenario) base = ry_scenario_new();
    for (gsize i = 0; i < G_N_ELEMENTS(TABLES); i++) {
        g_autoptr(RyCases) cases = ry_cases_new();
        g_autoptr(GError) error = NULL;
        assert_true(ry_case_table_read(cases, "t.csv", TABLES[i], NULL));
        assert_null(ry_loader_derive_case(base, ry_cases_at(cases, 0), NULL, &error));
        assert_contains(error ? error->message : NULL, "t.csv:2: plan.gpus: the comma in '");
    }
}

TEST(a_point_that_could_group_thousands_is_not_guessed)
{
    assert_table_refused("training.seq;plan.tp\n8.000;2\n",
                         "t.csv:2: training.seq: the point in '8.000' is ambiguous");
    assert_table_refused("training.seq\tplan.tp\n8.000\t2\n", "ambiguous");
    assert_table_refused("training.seq;measured.step_s\n8.000;0.5\n", "ambiguous");
    assert_table_refused("stages.forward;measured.step_s\n1.200ms;\n3ms;0,85\n", "ambiguous");
    assert_table_refused("plan.tp;measured.step_s\n2;1.250\n4;0,85\n", "ambiguous");
}

TEST(a_point_marks_decimals_where_the_table_shows_it)
{
    assert_table_reads("plan.tp;measured.step_s\n2;1.250\n4;0.850\n",
                       "plan.tp=2 1.25\nplan.tp=4 0.85\n");
    assert_table_reads("plan.tp\tmeasured.step_s\n2\t1.250\n", "plan.tp=2 1.25\n");
    assert_table_reads("gpu.memory;measured.step_s\n12.5GB;1,250\n", "gpu.memory=12.5GB 1.25\n");
    assert_table_reads("plan.tp;measured.step_s\n2;1.250\n",
                       "plan.tp=2 1.25\nt.csv:2: note: the point in '1.250' is taken to mark "
                       "decimals, and not to group thousands\n");
}

TEST(a_short_heading_is_a_setting_or_is_refused)
{
    static const char *const HEADINGS[] = {"global-batch", "Global Batch", "GLOBAL_BATCH",
                                           "--global-batch", "training_global_batch"};
    for (gsize i = 0; i < G_N_ELEMENTS(HEADINGS); i++) {
        g_autofree char *table = g_strconcat("name,", HEADINGS[i], "\na,64\n", NULL);
        g_autofree char *read = read_table(table, NULL);
        assert_contains(read, "training.global-batch=64 [a] 0\nt.csv:1: note: ");
    }
    assert_table_refused("plan.gpus,nic-bandwidth\n8,50GB/s\n", "write node.nic-bandwidth");
    assert_table_refused("plan.gpus,oversubscription\n8,2:1\n", "write leaf.oversubscription");
    assert_table_refused("plan.tp,TP\n8,2\n", "twice, as 'plan.tp' and 'TP'");
    assert_table_reads("Name,id,family,source,release,model,model_name,plan.tp\na,b,c,d,e,f,g,2\n",
                       "plan.tp=2 [a] [b] [c] [d] [e] [f] [g] 0\n");
    /* Neither a title nor a row of labels is taken for the header. */
    assert_table_reads("TP,PP,GPUs\nfirst,second,plan.gpus\ntp,pp,8\n",
                       "plan.gpus=8 [tp] [pp] 0\n");
}

TEST(a_measurement_that_is_no_number_is_absent)
{
    assert_table_reads(
        "plan.tp,measured.step_s,measured.peak_gib\n1,n/a,-\n2,#DIV/0!,70\n4,1.5,OOM\n",
        "plan.tp=1 0\nplan.tp=2 0\nplan.tp=4 1.5\n"
        "t.csv:2: note: measured.step_s is 'n/a'; this and any other measurement that is not a "
        "number is taken as absent\n");
    assert_table_refused("plan.tp,measured.step_s\n1,２\n", "not a number");
    assert_table_refused("plan.tp,measured.step_s\n1,1.5 or 2\n", "t.csv:2: measured.step_s");
}

TEST(a_tables_notes_reach_the_user_once)
{
    scratch_file("short.csv", "gpus,measured.step_s\n8,n/a\n16,20\n");
    static const char *const LINES[] = {
        "railyard batch short.csv --workload llama3-8b",
        "railyard calibrate short.csv --workload llama3-8b --set model.layers=2"};
    for (gsize i = 0; i < G_N_ELEMENTS(LINES); i++) {
        g_auto(Reply) reply = shell(LINES[i], 0);
        g_auto(GStrv) parts =
            g_strsplit(reply.err, "short.csv:2: note: measured.step_s is 'n/a'", -1);
        assert_int_equal(g_strv_length(parts), 2);
    }
}

TEST(mistakes_are_refused_with_their_line)
{
    assert_table_refused("title\nplan.gpus,plan.microbatch\n8,2\n",
                         "t.csv:2: plan has no setting 'microbatch'; did you mean 'micro-batch'?");
    assert_table_refused("plan.gpus,plna.tp\n8,2\n", "did you mean plan.tp?");
    assert_table_refused("plan.gpus,Plan.GPUs\n8,2\n", "twice");
    assert_table_refused("plan.gpus,measured.mfu\n8,2\n", "expected measured.step_s");
    assert_table_refused("plan.gpus,measured.step_s\n8,0\n",
                         "t.csv:2: measured.step_s: '0' is out of range");
    assert_table_refused("plan.gpus,plan.tp\n8,2\n1,024,8\n", "t.csv:3: the row has 3 cells");
    assert_table_refused("plan.gpus,note\n8,\"open\n16,x\n", "t.csv:2: a quote");
    assert_table_refused("plan.gpus\n", "no rows");
    assert_table_refused("size,kind\n8,2\n", "no header");
}

TEST(a_row_of_totals_is_no_run)
{
    static const char *const SUMMARIES[] = {"Total,8,1.5", "grand total:,,1.5", ",SUM,1.5",
                                            "Average,,1.5"};
    for (gsize i = 0; i < G_N_ELEMENTS(SUMMARIES); i++) {
        g_autofree char *table =
            g_strconcat("run,plan.gpus,measured.step_s\na,8,1.5\n", SUMMARIES[i], NULL);
        assert_table_reads(table,
                           "plan.gpus=8 [a] 1.5\nt.csv:3: note: this row sums up the others, so it "
                           "is left out; if it is a run, give it another label\n");
    }
    assert_table_reads("```csv\nrun,plan.gpus\nbest,16\naverage,8\n```\n",
                       "plan.gpus=16 [best] 0\nplan.gpus=8 [average] 0\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_way_of_saving_reads_the_same),
        cmocka_unit_test(labels_keep_their_text),
        cmocka_unit_test(a_comma_that_could_group_thousands_is_not_guessed),
        cmocka_unit_test(a_point_that_could_group_thousands_is_not_guessed),
        cmocka_unit_test(a_point_marks_decimals_where_the_table_shows_it),
        cmocka_unit_test(a_short_heading_is_a_setting_or_is_refused),
        cmocka_unit_test(a_measurement_that_is_no_number_is_absent),
        cmocka_unit_test(a_tables_notes_reach_the_user_once),
        cmocka_unit_test(mistakes_are_refused_with_their_line),
        cmocka_unit_test(a_row_of_totals_is_no_run),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
