#include "compare/report.h"

#include <math.h>
#include <string.h>

#include "base/numbers.h"
#include "render/html/embed.h"
#include "run/report/crossings.h"
#include "series/row.h"
#include "series/series_json.h"

enum { MOST_SETTINGS = 24, WIDEST_VALUE = 32 };

#define LEAST_CAUSE 1e-6 /* of the step; a smaller difference is rounding */

static void add_setting(JsonObject *entry, const RySettingDifference *setting)
{
    ry_json_text(entry, "path", setting->path);
    JsonArray *values = ry_json_array(entry, "values");
    for (guint i = 0; i < setting->values->len; i++)
        json_array_add_string_element(values, setting->values->pdata[i]);
    if (setting->follows)
        ry_json_text(entry, "follows", setting->follows);
}

static void add_change(JsonObject *entry, const RyComparedJob *job, guint index)
{
    RyChange change = ry_change_between(job->results[job->baseline], job->results[index]);
    ry_json_number(entry, "run", index);
    ry_json_number(entry, "step_time_s", change.step_s);
    ry_json_number(entry, "throughput_ratio", ry_compared_ratio(job, job->baseline, index));
    JsonObject *causes = ry_json_object(entry, "time_s");
    for (RyAccount account = 0; account < RY_ACCOUNTS; account++)
        ry_json_number(causes, ry_account_name(account), change.time_s[account]);
}

static void add_verdict(JsonObject *object, const RyComparedJob *job, guint count)
{
    ry_json_number(object, "baseline", job->baseline);
    ry_json_number(object, "best", job->best);
    JsonArray *causes = ry_json_array(object, "causes");
    for (guint i = job->baseline + 1; i < count; i++)
        if (job->results[i])
            add_change(ry_json_element(causes), job, i);
}

static void add_job(JsonObject *entry, const RyComparison *comparison, const RyComparedJob *job)
{
    ry_json_text(entry, "name", job->name);
    JsonArray *indices = ry_json_array(entry, "indices");
    for (guint i = 0; i < comparison->count; i++) {
        if (job->results[i])
            json_array_add_int_element(indices, job->results[i] - comparison->runs[i].run->jobs);
        else
            json_array_add_null_element(indices);
    }
    add_verdict(entry, job, comparison->count);
}

JsonObject *ry_comparison_json(const RyComparison *comparison)
{
    JsonObject *document = ry_json_document();
    JsonArray *runs = ry_json_array(document, "runs");
    for (const RyCompared *one = comparison->runs; one < comparison->runs + comparison->count;
         one++)
        json_array_add_object_element(runs, ry_series_entry(one->one, one->run, one->error));
    JsonObject *differences = ry_json_object(document, "differences");
    ry_json_text(differences, "conclusion", comparison->conclusion);
    add_verdict(differences, comparison->jobs, comparison->count);
    JsonArray *settings = ry_json_array(differences, "settings");
    for (guint i = 0; i < comparison->settings->len; i++)
        add_setting(ry_json_element(settings), comparison->settings->pdata[i]);
    JsonArray *jobs = ry_json_array(differences, "jobs");
    for (guint j = 0; j < comparison->job_count; j++)
        add_job(ry_json_element(jobs), comparison, &comparison->jobs[j]);
    return document;
}

void ry_comparison_page(const RyComparison *comparison, JsonObject *document, const RyPage *blank)
{
    g_auto(RyJsonWriter) page = ry_page_open(blank);
    ry_embed_object(&page, "results", document);
    g_autofree const RyRun **runs = ry_comparison_runs(comparison);
    ry_page_write_placements(&page, runs, comparison->count);
    ry_page_close(&page);
}

/* Of several jobs, a heading names its own. */
static void append_heading(const RyComparison *comparison, const RyComparedJob *job,
                           const char *title, const char *remark, const RyTerminal *terminal,
                           GString *out)
{
    g_autofree char *named = g_strdup_printf("%s, job %s", title, job->name);
    ry_text_heading(out, terminal, comparison->job_count > 1 ? named : title, remark);
}

/* A column of names, then one for each run. */
static RyTable table_for(const RyComparison *comparison, char alignment)
{
    g_autofree char *columns = g_strnfill(comparison->count + 1, alignment);
    *columns = 'l';
    RyTable table = ry_table_new(columns);
    ry_table_add_cell(&table, "");
    for (guint i = 0; i < comparison->count; i++)
        g_ptr_array_add(table.cells, ry_comparison_letter(i));
    return table;
}

static void append_names(const RyComparison *comparison, const RyTerminal *terminal, GString *out)
{
    g_string_append_c(out, '\n');
    for (guint i = 0; i < comparison->count; i++) {
        const RyCompared *one = &comparison->runs[i];
        g_autofree char *letter = ry_comparison_letter(i);
        g_autoptr(GString) text = g_string_new(ry_case_label(one->one, "scenario"));
        if (ry_case_label(one->one, "name"))
            g_string_append_printf(text, ": %s", ry_case_label(one->one, "name"));
        if (one->error)
            g_string_append_printf(text, "; it cannot run: %s", one->error->message);
        ry_text_ink(g_string_append(out, "  "), terminal, RY_BOLD, letter);
        ry_text_wrap(g_string_append(out, "  "), terminal, 4 + (guint)strlen(letter), 5, text->str);
    }
}

/* The rows of the table, which go on with one for each account. */
enum { GPUS, TOKENS, MFU, PEAK, RESERVED, STEP, FIRST_ACCOUNT };

/* Empty where the run has nothing to show. */
static RyText cell_of(const RyJobResult *result, guint row)
{
    if (!result)
        return (RyText){""};
    RyRow all = ry_row_of_job(result);
    static const RyUnit UNITS[] = {
        [GPUS] = RY_UNIT_COUNT, [MFU] = RY_UNIT_FRACTION, [STEP] = RY_UNIT_TIME};
    const double figures[] = {all.gpus,     all.tokens_per_s, all.mfu,
                              all.peak_gib, all.reserved_gib, all.step_s};
    double value = row < FIRST_ACCOUNT ? figures[row] : result->time_s[row - FIRST_ACCOUNT];
    RyText cell = {""};
    if (value > 0 && row == PEAK)
        g_snprintf(cell.text, sizeof cell.text, "%.1f GiB", value);
    else if (value > 0 && row == RESERVED)
        g_snprintf(cell.text, sizeof cell.text, "%.1f of %.1f GiB", value, all.budget_gib);
    else if (value > 0)
        cell = row == TOKENS ? ry_units_show_large(value)
                             : ry_units_show(UNITS[MIN(row, STEP)], value);
    return cell;
}

/* A row that would be empty is left out. */
static void append_results(const RyComparison *comparison, const RyComparedJob *job,
                           const RyTerminal *terminal, GString *out)
{
    static const char *const TITLES[] = {"GPUs",        "tokens/s", "MFU",
                                         "peak memory", "reserved", "step"};
    g_auto(RyTable) table = table_for(comparison, 'r');
    for (guint row = 0; row < FIRST_ACCOUNT + RY_ACCOUNTS; row++) {
        guint first = table.cells->len;
        gboolean is_empty = TRUE;
        if (row < FIRST_ACCOUNT)
            ry_table_add_cell(&table, TITLES[row]);
        else
            ry_table_add(&table, "  %s", ry_account_name(row - FIRST_ACCOUNT));
        for (guint i = 0; i < comparison->count; i++) {
            RyText cell = cell_of(job->results[i], row);
            is_empty &= !*cell.text;
            ry_table_add_cell(&table, *cell.text ? cell.text : "-");
        }
        if (is_empty)
            g_ptr_array_set_size(table.cells, (int)first);
    }
    append_heading(comparison, job, "Side by side", "a dimension is time spent waiting for it",
                   terminal, out);
    ry_table_append(&table, 2, out);
}

/* Only where the runs differ in it. */
static void append_crossings(const RyComparison *comparison, const RyComparedJob *job,
                             const RyTerminal *terminal, GString *out)
{
    g_autofree char *first = ry_crossings_text(job->results[job->baseline]);
    g_autoptr(GString) lines = g_string_new(NULL);
    gboolean differs = FALSE;
    for (guint i = 0; i < comparison->count; i++) {
        if (!job->results[i])
            continue;
        g_autofree char *letter = ry_comparison_letter(i);
        g_autofree char *text = ry_crossings_text(job->results[i]);
        differs |= !g_str_equal(text, first);
        g_string_append_printf(lines, "  %s  ", letter);
        ry_text_wrap(lines, terminal, 4 + (guint)strlen(letter), 5, text);
    }
    if (!differs)
        return;
    append_heading(comparison, job, "What crosses what", NULL, terminal, out);
    g_string_append(out, lines->str);
}

static void add_value(RyTable *table, const char *value)
{
    gboolean is_long = g_utf8_strlen(value, -1) > WIDEST_VALUE;
    g_autofree char *start =
        is_long ? g_utf8_substring(value, 0, WIDEST_VALUE - 3) : g_strdup(value);
    ry_table_add(table, "%s%s", start, is_long ? "..." : "");
}

static void append_settings(const RyComparison *comparison, const RyTerminal *terminal,
                            GString *out)
{
    guint count = comparison->settings->len;
    ry_text_heading(out, terminal, "Settings that differ", count ? NULL : "none");
    g_auto(RyTable) table = table_for(comparison, 'l');
    guint listed = 0;
    for (guint i = 0; i < count && listed < MOST_SETTINGS; i++) {
        const RySettingDifference *setting = comparison->settings->pdata[i];
        if (setting->follows)
            continue;
        listed++;
        ry_table_add_cell(&table, setting->path);
        for (guint r = 0; r < comparison->count; r++)
            add_value(&table, setting->values->pdata[r] ? setting->values->pdata[r] : "-");
    }
    if (listed > 0)
        ry_table_append(&table, 2, out);
    if (listed < count)
        g_string_append_printf(out, "  and %u more, which --format json lists\n", count - listed);
}

static void add_cause(RyTable *table, const char *name, double seconds, double base_s)
{
    ry_table_add(table, "%s\t%s%s\t%+.1f%%", name, seconds < 0 ? "-" : "+",
                 RY_TIME_TEXT(fabs(seconds)), 100 * seconds / base_s);
}

static int by_size(const void *a, const void *b, gpointer time_s)
{
    double first = fabs(((const double *)time_s)[*(const RyAccount *)a]);
    double second = fabs(((const double *)time_s)[*(const RyAccount *)b]);
    return ry_compare_reals(second, first);
}

static void append_causes(const RyComparison *comparison, const RyComparedJob *job, guint index,
                          const RyTerminal *terminal, GString *out)
{
    double base_s = job->results[job->baseline]->step_s;
    g_autofree char *base = ry_comparison_letter(job->baseline);
    g_autofree char *other = ry_comparison_letter(index);
    g_autofree char *title = g_strdup_printf("From %s to %s", base, other);
    g_autofree char *remark =
        g_strdup_printf("the change in step time by cause, and as a share of %s's step", base);
    RyChange change = ry_change_between(job->results[job->baseline], job->results[index]);
    RyAccount order[RY_ACCOUNTS];
    for (RyAccount account = 0; account < RY_ACCOUNTS; account++)
        order[account] = account;
    g_qsort_with_data(order, RY_ACCOUNTS, sizeof *order, by_size, change.time_s);
    g_auto(RyTable) table = ry_table_new("lrr");
    for (guint i = 0; i < RY_ACCOUNTS && fabs(change.time_s[order[i]]) > LEAST_CAUSE * base_s; i++)
        add_cause(&table, ry_account_name(order[i]), change.time_s[order[i]], base_s);
    add_cause(&table, "in all", change.step_s, base_s);
    append_heading(comparison, job, title, remark, terminal, out);
    ry_table_append(&table, 2, out);
}

static void add_findings(RyTable *table, const char *letter, const RyJobResult *result,
                         gboolean names_job)
{
    g_autofree char *whose =
        names_job ? g_strdup_printf("%s, job %s", letter, result->job->name) : g_strdup(letter);
    for (guint i = 0; i < result->findings->len; i++) {
        const RyFinding *finding = &g_array_index(result->findings, RyFinding, i);
        if (finding->severity == RY_NOTE_FINDING)
            continue;
        ry_table_add_cell(table, whose);
        ry_table_add(table, "%s\t%s", ry_severity_name(finding->severity), finding->code);
    }
}

static void append_findings(const RyComparison *comparison, const RyTerminal *terminal,
                            GString *out)
{
    g_auto(RyTable) table = ry_table_new("lll");
    for (guint r = 0; r < comparison->count; r++) {
        const RyRun *run = comparison->runs[r].run;
        g_autofree char *letter = ry_comparison_letter(r);
        for (guint j = 0; run && j < run->setup->job_count; j++)
            add_findings(&table, letter, &run->jobs[j], run->setup->job_count > 1);
    }
    if (table.cells->len == 0)
        return;
    ry_text_heading(out, terminal, "Findings", "'railyard check' explains them");
    ry_table_append(&table, 2, out);
}

void ry_comparison_text(const RyComparison *comparison, const RyTerminal *terminal, GString *out)
{
    ry_text_wrap(out, terminal, 0, 0, comparison->conclusion);
    append_names(comparison, terminal, out);
    const RyComparedJob *end = comparison->jobs + comparison->job_count;
    for (const RyComparedJob *job = comparison->jobs; job < end; job++) {
        append_results(comparison, job, terminal, out);
        append_crossings(comparison, job, terminal, out);
    }
    append_settings(comparison, terminal, out);
    for (const RyComparedJob *job = comparison->jobs; job < end; job++)
        for (guint i = job->baseline + 1; i < comparison->count; i++)
            if (job->results[i])
                append_causes(comparison, job, i, terminal, out);
    append_findings(comparison, terminal, out);
}
