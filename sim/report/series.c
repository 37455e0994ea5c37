#include "report/series.h"

#include "import/importer.h"
#include "report/run_json.h"

static void add_measured(JsonObject *entry, const RyCase *one, const RyRun *run)
{
    JsonObject *measured = ry_json_object(entry, "measured");
    if (one->step_s > 0)
        ry_json_number(measured, "step_s", one->step_s);
    if (one->step_s > 0 && run)
        ry_json_number(measured, "step_error", run->jobs->step_s / one->step_s - 1);
    if (one->peak_gib > 0)
        ry_json_number(measured, "peak_gib", one->peak_gib);
    if (one->peak_gib > 0 && run)
        ry_json_number(measured, "peak_error",
                       ry_result_peak_bytes(run->jobs) / RY_GIB / one->peak_gib - 1);
}

void ry_series_add_settings(JsonObject *entry, const RyCase *one)
{
    JsonObject *settings = ry_json_object(entry, "settings");
    for (guint i = 0; i < one->settings->len; i++)
        ry_json_text(settings, g_array_index(one->settings, RyAssignment, i).path,
                     g_array_index(one->settings, RyAssignment, i).value);
}

JsonObject *ry_series_entry(const RyCase *one, const RyRun *run, const GError *error)
{
    JsonObject *entry = json_object_new();
    JsonObject *labels = ry_json_object(entry, "labels");
    for (guint i = 0; i < one->labels->len; i++)
        ry_json_text(labels, g_array_index(one->labels, RyLabel, i).name,
                     g_array_index(one->labels, RyLabel, i).text);
    ry_series_add_settings(entry, one);
    if (one->step_s > 0 || one->peak_gib > 0)
        add_measured(entry, one, run);
    if (!run) {
        ry_json_text(entry, "error", error->message);
        return entry;
    }
    g_autoptr(JsonObject) results = ry_run_json(run);
    g_autoptr(GList) names = json_object_get_members(results);
    for (const GList *name = names; name; name = name->next)
        json_object_set_member(entry, name->data, json_object_dup_member(results, name->data));
    return entry;
}

typedef struct {
    const RySeries *series;
    JsonObject **entries;
    RyJournal *journal;  /* may be NULL */
    const guint *wanted; /* the cases still to run */
} Work;

static void run_case(guint turn, gpointer data)
{
    const Work *work = data;
    guint index = work->wanted[turn];
    const RyCase *one = ry_cases_at(work->series->cases, index);
    g_autoptr(GError) error = NULL;
    g_autoptr(RyScenario) scenario =
        ry_importer_derive_case(work->series->base, one, work->series->last, &error);
    g_autoptr(RyRun) run =
        scenario ? ry_run_new(scenario, &(RyRunOptions){.detail = RY_DETAIL_RESULTS}, &error)
                 : NULL;
    work->entries[index] = ry_series_entry(one, run, error);
    if (work->journal)
        ry_journal_add(work->journal, index, work->entries[index]);
}

JsonObject *ry_series_run(const RySeries *series, const RyWorkers *workers)
{
    return ry_series_resume(series, NULL, workers);
}

JsonObject *ry_series_resume(const RySeries *series, RyJournal *journal, const RyWorkers *workers)
{
    guint count = series->cases->cases->len;
    g_autofree JsonObject **entries = g_new0(JsonObject *, count + 1);
    g_autofree guint *wanted = g_new(guint, count + 1);
    guint left = 0;
    for (guint i = 0; i < count; i++) {
        entries[i] = journal ? ry_journal_take(journal, i) : NULL;
        if (!entries[i])
            wanted[left++] = i;
    }
    ry_parallel_for(workers, left, run_case, &(Work){series, entries, journal, wanted});
    JsonObject *document = ry_json_document();
    JsonArray *runs = ry_json_array(document, "runs");
    for (guint i = 0; i < count; i++)
        json_array_add_object_element(runs, entries[i]);
    return document;
}

double *ry_series_column(JsonObject *document, const char *path)
{
    JsonArray *runs = json_object_get_array_member(document, "runs");
    double *column = g_new0(double, json_array_get_length(runs) + 1);
    for (guint i = 0; i < json_array_get_length(runs); i++)
        column[i] = ry_member_number(json_array_get_object_element(runs, i), path);
    return column;
}
