#include "batch/report.h"

#include "series/ranking.h"

static const struct {
    const char *key, *title;
} MEASURES[] = {
    [RY_STEP_TIME] = {"step", "Step time"},
    [RY_PEAK_MEMORY] = {"peak", "Peak memory"},
    [RY_RESERVED_MEMORY] = {"reserved", "Reserved memory"},
};

/* A case goes by its first label, or else by its line. */
static const char *name_of(const RyCase *one)
{
    for (guint i = 0; i < one->labels->len; i++)
        if (g_ascii_strcasecmp(g_array_index(one->labels, RyLabel, i).name, "family") != 0)
            return g_array_index(one->labels, RyLabel, i).text;
    return one->origin;
}

double *ry_batch_predictions(const RySeries *series, RyMeasure measure)
{
    double *predicted = g_new(double, series->cases->cases->len + 1);
    for (guint i = 0; i < series->cases->cases->len; i++)
        predicted[i] = (double[]){series->rows[i].step_s, series->rows[i].peak_gib,
                                  series->rows[i].reserved_gib}[measure];
    return predicted;
}

static RyErrors errors_of(const RySeries *series, RyMeasure measure)
{
    g_autofree double *predicted = ry_batch_predictions(series, measure);
    return ry_errors_of_cases(series->cases, measure, predicted);
}

static RyRanking ranking_of(const RySeries *series)
{
    g_autofree double *predicted = ry_batch_predictions(series, RY_STEP_TIME);
    return ry_ranking_of(series->cases, predicted);
}

/* Of the rows that ran and have measured.fits. */
typedef struct {
    guint runs, right;
} FitScore;

static FitScore fit_score_of(const RySeries *series)
{
    FitScore score = {0};
    for (guint i = 0; i < series->cases->cases->len; i++) {
        RyMeasuredFit fit = ry_cases_at(series->cases, i)->fit;
        if (fit != RY_FIT_UNKNOWN && !series->rows[i].error) {
            score.runs++;
            score.right += series->rows[i].fits == (fit == RY_FITTED);
        }
    }
    return score;
}

static void add_measure(JsonObject *object, const RyErrors *errors, const RyCases *cases)
{
    ry_json_number(object, "runs", errors->count);
    ry_json_number(object, "mean", errors->mean);
    ry_json_number(object, "bias", errors->bias);
    JsonArray *families = ry_json_array(object, "families");
    for (guint f = 0; f < errors->families->len; f++) {
        const RyFamilyError *family = &g_array_index(errors->families, RyFamilyError, f);
        JsonObject *entry = ry_json_element(families);
        ry_json_text(entry, "family", family->family);
        ry_json_number(entry, "runs", family->count);
        ry_json_number(entry, "mean", family->mean);
        ry_json_number(entry, "bias", family->bias);
        ry_json_number(entry, "worst", family->worst);
        ry_json_text(entry, "worst_run", name_of(ry_cases_at(cases, family->worst_case)));
    }
}

static void add_regret(JsonObject *object, RyRegret regret, const RyCases *cases)
{
    ry_json_number(object, "jobs", regret.jobs);
    ry_json_number(object, "crashes", regret.crashes);
    ry_json_number(object, "mean", regret.mean);
    ry_json_number(object, "worst", regret.worst);
    if (regret.worst > 0) {
        ry_json_text(object, "worst_choice", name_of(ry_cases_at(cases, regret.worst_choice)));
        ry_json_text(object, "worst_fastest", name_of(ry_cases_at(cases, regret.worst_fastest)));
    }
}

void ry_batch_add_errors(JsonObject *document, const RySeries *series)
{
    JsonObject *all = NULL;
    for (RyMeasure measure = 0; measure < G_N_ELEMENTS(MEASURES); measure++) {
        g_auto(RyErrors) errors = errors_of(series, measure);
        if (errors.count == 0)
            continue;
        all = all ? all : ry_json_object(document, "errors");
        add_measure(ry_json_object(all, MEASURES[measure].key), &errors, series->cases);
    }
    RyRanking ranking = ranking_of(series);
    if (ranking.pairs > 0) {
        JsonObject *object = ry_json_object(all, "ranking");
        ry_json_number(object, "pairs", (double)ranking.pairs);
        ry_json_number(object, "right", (double)ranking.right);
    }
    RyRegret regret = ry_regret_of(series->cases, series->rows);
    if (regret.jobs > 0)
        add_regret(ry_json_object(all, "regret"), regret, series->cases);
    FitScore score = fit_score_of(series);
    if (score.runs > 0) {
        JsonObject *object = ry_json_object(all ? all : ry_json_object(document, "errors"), "fits");
        ry_json_number(object, "runs", score.runs);
        ry_json_number(object, "right", score.right);
    }
}

static void add_run(RyTable *table, const RyRow *row, const RyCase *one, gboolean compares)
{
    ry_table_add_cell(table, name_of(one));
    if (row->error) {
        ry_table_add(table, compares ? "-\t-\t-\t-\t-\t-\t-\t-" : "-\t-\t-\t-");
        return;
    }
    ry_table_add(table, "%s\t%s\t%s\t%s%s", RY_COUNT_TEXT(row->gpus), RY_PERCENT_TEXT(row->mfu),
                 RY_TIME_TEXT(row->step_s), ry_row_reserved_text(row).text, row->fits ? " " : "!");
    if (compares && one->step_s > 0)
        ry_table_add(table, "%s\t%+.1f%%", RY_TIME_TEXT(one->step_s),
                     100 * (row->step_s / one->step_s - 1));
    else if (compares)
        ry_table_add(table, "-\t-");
    if (compares && one->reserved_gib > 0)
        ry_table_add(table, "%.1f\t%+.1f%%", one->reserved_gib,
                     100 * (row->reserved_gib / one->reserved_gib - 1));
    else if (compares && one->peak_gib > 0)
        ry_table_add(table, "%.1f peak\t%+.1f%%", one->peak_gib,
                     100 * (row->peak_gib / one->peak_gib - 1));
    else if (compares)
        ry_table_add(table, "-\t-");
}

static void append_runs(const RySeries *series, const RyTerminal *terminal, GString *out)
{
    const RyCases *cases = series->cases;
    gboolean compares = FALSE;
    for (guint i = 0; i < cases->cases->len; i++) {
        const RyCase *one = ry_cases_at(cases, i);
        compares |= !series->rows[i].error && one->step_s + one->peak_gib + one->reserved_gib > 0;
    }
    g_auto(RyTable) table = ry_table_new(compares ? "lrrrrrrrr" : "lrrrr");
    ry_table_add(&table, "run\tGPUs\tMFU\tstep\treserved GiB ");
    if (compares)
        ry_table_add(&table, "measured\terror\tmeasured GiB\terror");
    g_autoptr(GString) refusals = g_string_new(NULL);
    for (guint i = 0; i < cases->cases->len; i++) {
        add_run(&table, &series->rows[i], ry_cases_at(cases, i), compares);
        if (series->rows[i].error)
            ry_text_wrap(g_string_append(refusals, "  "), terminal, 2, 4, series->rows[i].error);
    }
    ry_text_ink(out, terminal, RY_BOLD, "Runs");
    g_string_append(out, "  ! marks one that does not fit in memory\n");
    ry_table_append(&table, 2, out);
    if (refusals->len > 0)
        ry_text_heading(out, terminal, "Could not run", NULL);
    g_string_append(out, refusals->str);
}

static void append_errors(const RyErrors *errors, const RyCases *cases, GString *out)
{
    g_auto(RyTable) table = ry_table_new("lrrrrl");
    ry_table_add(&table, "family\truns\tmean\tbias\tworst\t");
    for (guint f = 0; f < errors->families->len; f++) {
        const RyFamilyError *family = &g_array_index(errors->families, RyFamilyError, f);
        ry_table_add(&table, "%s\t%u\t%.1f%%\t%+.1f%%\t%+.1f%%\t%s",
                     *family->family ? family->family : "-", family->count, 100 * family->mean,
                     100 * family->bias, 100 * family->worst,
                     name_of(ry_cases_at(cases, family->worst_case)));
    }
    if (errors->families->len > 1)
        ry_table_add(&table, "mean of families\t%u\t%.1f%%\t%+.1f%%\t\t", errors->count,
                     100 * errors->mean, 100 * errors->bias);
    ry_table_append(&table, 2, out);
}

static void append_regret(const RySeries *series, const RyTerminal *terminal, GString *out)
{
    RyRegret regret = ry_regret_of(series->cases, series->rows);
    if (regret.jobs == 0)
        return;
    const char *choice = name_of(ry_cases_at(series->cases, regret.worst_choice));
    const char *fastest = name_of(ry_cases_at(series->cases, regret.worst_fastest));
    g_autofree char *text = NULL;
    if (regret.worst == 0)
        text = g_strdup_printf("The predicted best plan ran fastest%s.",
                               regret.jobs > 1 ? " in every job" : "");
    else if (regret.jobs == 1)
        text = g_strdup_printf("The predicted best plan, %s, ran %s longer than the fastest, %s.",
                               choice, RY_PERCENT_TEXT(regret.worst), fastest);
    else
        text = g_strdup_printf("Over %s jobs, the predicted best plan ran %s longer than the "
                               "fastest on average. At worst, %s ran %s longer than %s.",
                               RY_COUNT_TEXT(regret.jobs), RY_PERCENT_TEXT(regret.mean), choice,
                               RY_PERCENT_TEXT(regret.worst), fastest);
    g_string_append_c(out, '\n');
    if (regret.crashes > 0)
        g_string_append_printf(
            out,
            "The predicted best plan ran out of memory in %s of %s job%s. Of plans that ran:\n",
            RY_COUNT_TEXT(regret.crashes), RY_COUNT_TEXT(regret.jobs), ry_plural(regret.jobs));
    ry_text_wrap(out, terminal, 0, 0, text);
}

void ry_batch_text(const RySeries *series, const RyTerminal *terminal, GString *out)
{
    append_runs(series, terminal, out);
    for (RyMeasure measure = 0; measure < G_N_ELEMENTS(MEASURES); measure++) {
        g_auto(RyErrors) errors = errors_of(series, measure);
        if (errors.count == 0)
            continue;
        ry_text_heading(out, terminal, MEASURES[measure].title,
                        "an error is predicted / measured - 1");
        append_errors(&errors, series->cases, out);
    }
    RyRanking ranking = ranking_of(series);
    if (ranking.pairs > 0)
        g_string_append_printf(out,
                               "\nOf %s pairs that differ only in plan and are more than %.0f%% "
                               "apart, %s (%s) are in the right order.\n",
                               RY_COUNT_TEXT(ranking.pairs), 100 * RY_RANKING_GAP,
                               RY_COUNT_TEXT(ranking.right),
                               RY_PERCENT_TEXT((double)ranking.right / (double)ranking.pairs));
    append_regret(series, terminal, out);
    FitScore score = fit_score_of(series);
    if (score.runs > 0)
        g_string_append_printf(
            out, "\nWhether a run fits in memory is predicted rightly for %s of %s.\n",
            RY_COUNT_TEXT(score.right), RY_COUNT_TEXT(score.runs));
}
