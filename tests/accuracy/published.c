/* The errors on published measurements may not grow, and the manual must state them as they are. */
#include <math.h>

#include "base/input.h"
#include "batch/report.h"
#include "bench/bench.h"
#include "formats/loader.h"
#include "formats/nccl/tests.h"
#include "formats/table/case_table.h"
#include "series/ranking.h"
#include "support/support.h"

static RyCases *read_cases(const char *path)
{
    g_autofree char *text = ry_input_read(path, NULL);
    RyCases *cases = ry_cases_new();
    assert_true(text && ry_case_table_read(cases, path, text, NULL));
    return cases;
}

/* The cells of the manual's row that starts with `name`. */
static GStrv manual_row(const char *name)
{
    g_autofree char *manual = ry_input_read("docs/accuracy.md", NULL);
    g_autofree char *start = g_strconcat("\n| ", name, " |", NULL);
    const char *row = strstr(manual, start);
    if (!row)
        fail_msg("docs/accuracy.md has no row for %s", name);
    g_autofree char *line = row ? g_strndup(row + 1, strcspn(row + 1, "\n")) : g_strdup("");
    return g_strsplit(g_strdelimit(line, "*", ' '), "|", -1);
}

enum { FIGURE_CELL = 2, MEAN_CELL = 3, LEFT_OUT_CELL = 6 };

static double stated(const char *name, guint cell)
{
    g_auto(GStrv) cells = manual_row(name);
    assert_true(cell < g_strv_length(cells));
    return g_ascii_strtod(cells[cell], NULL) / 100;
}

/* The manual rounds to a tenth of a percent, and the stored constants to three digits. */
static void assert_stated(const char *name, guint cell, double share)
{
    if (fabs(stated(name, cell) - share) > 0.002)
        fail_msg("docs/accuracy.md should say %.1f%% for %s; refit, and copy its table",
                 100 * share, name);
}

typedef struct {
    RyCases *cases;
    RyRow *rows;
    JsonObject *document;
    RySeries series;
} Batch;

static void clear_batch(Batch *batch)
{
    json_object_unref(batch->document);
    g_free(batch->rows);
    ry_cases_free(batch->cases);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Batch, clear_batch)

static Batch run_table(const char *name)
{
    g_autofree char *path = g_strconcat("scenarios/measured/", name, NULL);
    g_autoptr(RyScenario) base = ry_scenario_new();
    Batch batch = {.cases = read_cases(path)};
    batch.rows = g_new(RyRow, batch.cases->cases->len);
    batch.series = (RySeries){.base = base, .cases = batch.cases, .rows = batch.rows};
    batch.document = ry_series_run(&batch.series, &(RyWorkers){0});
    batch.series.base = NULL;
    return batch;
}

static RyErrors errors_of(const Batch *batch, RyMeasure measure)
{
    g_autofree double *predicted = ry_batch_predictions(&batch->series, measure);
    return ry_errors_of_cases(batch->cases, measure, predicted);
}

static void check_families(const Batch *batch, double most_mean)
{
    g_auto(RyErrors) errors = errors_of(batch, RY_STEP_TIME);
    for (guint f = 0; f < errors.families->len; f++) {
        const RyFamilyError *family = &g_array_index(errors.families, RyFamilyError, f);
        assert_stated(family->family, MEAN_CELL, family->mean);
    }
    assert_between(errors.mean, 0, most_mean);
}

static void check_memory(const Batch *batch, RyMeasure measure, const char *name, double most)
{
    g_auto(RyErrors) errors = errors_of(batch, measure);
    assert_stated(name, FIGURE_CELL, errors.mean);
    assert_between(errors.mean, 0, most);
}

/* Every run of these tables did run. The floor leaves out two papers' own frameworks, which save
 * memory in ways that no setting says. */
static void check_fits(const Batch *batch, const char *name)
{
    static const char *const UNSAID[] = {"llama3-paper", "deepseek-v3", NULL};
    guint count = batch->cases->cases->len;
    double fitting = 0;
    double said = 0;
    double said_fitting = 0;
    for (guint i = 0; i < count; i++) {
        gboolean is_said =
            !g_strv_contains(UNSAID, ry_case_label(ry_cases_at(batch->cases, i), "family"));
        fitting += batch->rows[i].fits;
        said += is_said;
        said_fitting += is_said && batch->rows[i].fits;
    }
    assert_stated(name, FIGURE_CELL, fitting / count);
    assert_between(said_fitting / said, 0.95, 1);
}

TEST(the_first_runs)
{
    g_auto(Batch) batch = run_table("runs.csv");
    check_families(&batch, 0.045);
    check_memory(&batch, RY_PEAK_MEMORY, "Error of the peak, SimuMax's runs", 0.012);
    check_fits(&batch, "Said to fit, of `runs.csv`");
}

TEST(recent_runs)
{
    g_auto(Batch) batch = run_table("recent.csv");
    check_families(&batch, 0.065);
    check_memory(&batch, RY_PEAK_MEMORY, "Error of the peak, zero-bubble runs", 0.03);
    check_memory(&batch, RY_RESERVED_MEMORY, "Error of the reserve, torchtitan", 0.09);
    check_fits(&batch, "Said to fit, of `recent.csv`");
}

TEST(sweeps_of_plans)
{
    g_auto(Batch) batch = run_table("sweeps.csv");
    check_families(&batch, 0.12);
    check_memory(&batch, RY_RESERVED_MEMORY, "Error of the reserve, nanotron", 0.09);
    g_autofree double *steps_s = ry_batch_predictions(&batch.series, RY_STEP_TIME);
    RyRanking ranking = ry_ranking_of(batch.cases, steps_s);
    double right = (double)ranking.right / (double)ranking.pairs;
    assert_stated("Pairs of plans in the right order, `sweeps.csv`", FIGURE_CELL, right);
    assert_between(right, 0.89, 1);
    assert_stated("Regret, `sweeps.csv`", FIGURE_CELL, ry_regret_of(batch.cases, batch.rows).mean);
}

/* Nothing is fitted to these. What Megatron has beyond the peak is libraries' workspaces, which do
 * not grow with the job, so the bounds are in GiB. */
TEST(memory_on_an_h100)
{
    g_auto(Batch) batch = run_table("h100-memory.csv");
    guint checked = 0;
    for (guint i = 0; i < batch.cases->cases->len; i++) {
        const RyCase *one = ry_cases_at(batch.cases, i);
        const RyRow *row = &batch.rows[i];
        gboolean is_megatron = g_str_has_prefix(ry_case_label(one, "family"), "megatron");
        if (one->peak_gib > 0)
            assert_between(row->peak_gib - one->peak_gib, is_megatron ? -0.7 : -0.1,
                           is_megatron ? 0.25 : 0.25 * one->peak_gib);
        if (one->reserved_gib > 0)
            assert_between(row->reserved_gib - one->reserved_gib, -1.25, is_megatron ? 1 : 3);
        checked += one->peak_gib > 0;
    }
    assert_int_equal(checked, 268);
}

/* Left-out errors take a refit to find. Any change that moves them also moves the fitted errors
 * above, and so asks for one. */
TEST(the_readme_leads_with_the_left_out_error)
{
    double left_out = stated("**Mean of families**", LEFT_OUT_CELL);
    assert_between(left_out, stated("**Mean of families**", MEAN_CELL), 0.08);
    g_autofree char *readme = ry_input_read("README.md", NULL);
    g_autofree char *figure = g_strdup_printf("**%.1f%%**", 100 * left_out);
    assert_contains(readme, figure);
}

static double predict_collective(const RyCase *row, const RyScenario *base)
{
    RyBenchRequest request = {.kind = RY_SLOT_WORLD};
    assert_true(ry_nccl_tests_find_operation(ry_case_label(row, "op"), &request.operation, NULL));
    g_autoptr(RyScenario) scenario = ry_loader_derive_case(base, row, NULL, NULL);
    g_autoptr(RyBench) bench = ry_bench_new(scenario, request, NULL);
    RyBenchRow result = {0};
    assert_true(bench && ry_bench_measure(bench, g_ascii_strtod(ry_case_label(row, "bytes"), NULL),
                                          &result, NULL));
    return result.time_s;
}

TEST(collectives)
{
    g_autoptr(RyCases) cases = read_cases("scenarios/measured/collectives.csv");
    g_autoptr(RyScenario) base = ry_scenario_new();
    g_autofree double *small_s = g_new0(double, cases->cases->len);
    g_autofree double *large_s = g_new0(double, cases->cases->len);
    for (guint i = 0; i < cases->cases->len; i++) {
        RyCase *row = ry_cases_at(cases, i);
        row->step_s = g_ascii_strtod(ry_case_label(row, "time_us"), NULL) * 1e-6;
        if (g_str_equal(ry_case_label(row, "scored"), "true"))
            (g_ascii_strtod(ry_case_label(row, "bytes"), NULL) < 32 << 20 ? small_s : large_s)[i] =
                predict_collective(row, base);
    }
    g_auto(RyErrors) small = ry_errors_of_cases(cases, RY_STEP_TIME, small_s);
    g_auto(RyErrors) large = ry_errors_of_cases(cases, RY_STEP_TIME, large_s);
    assert_int_equal(small.count + large.count, 661);
    assert_between(small.mean, 0, 0.13);
    assert_between(large.mean, 0, 0.055);
}

TEST(errors_are_averaged_by_family_first)
{
    /* Family a is off by +10% and -30%, and b by +2%; the last entry has no measurement. */
    const char *const families[] = {"a", "b", "a", "b"};
    g_auto(RyErrors) errors =
        ry_errors_new(4, families, (double[]){1.1, 1.02, 1.4, 9}, (double[]){1, 1, 2, 0});
    assert_near(errors.mean, (0.2 + 0.02) / 2);
    assert_near(errors.bias, (-0.1 + 0.02) / 2);
    assert_near(g_array_index(errors.families, RyFamilyError, 0).worst, -0.3);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_first_runs),
        cmocka_unit_test(recent_runs),
        cmocka_unit_test(sweeps_of_plans),
        cmocka_unit_test(memory_on_an_h100),
        cmocka_unit_test(the_readme_leads_with_the_left_out_error),
        cmocka_unit_test(collectives),
        cmocka_unit_test(errors_are_averaged_by_family_first),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
