#include "series/series.h"

#include "formats/loader.h"
#include "series/series_json.h"

JsonObject *ry_series_run_case(const RySeries *series, guint index, GCancellable *cancellable)
{
    const RyCase *one = ry_cases_at(series->cases, index);
    RyRunOptions options = {
        .detail = RY_DETAIL_RESULTS, .progress.cancellable = cancellable, .judges_script = TRUE};
    g_autoptr(GError) error = NULL;
    g_autoptr(RyScenario) scenario = ry_loader_derive_case(series->base, one, series->last, &error);
    g_autoptr(RyRun) run = scenario ? ry_run_new(scenario, &options, &error) : NULL;
    JsonObject *entry = ry_series_entry(one, run, error);
    series->rows[index] = run ? ry_row_of(run) : (RyRow){.error = ry_member_text(entry, "error")};
    return entry;
}

typedef struct {
    const RySeries *series;
    JsonObject **entries;
    GCancellable *cancellable;
} Work;

static void run_case(guint index, gpointer data)
{
    const Work *work = data;
    work->entries[index] = ry_series_run_case(work->series, index, work->cancellable);
}

JsonObject *ry_series_run(const RySeries *series, const RyWorkers *workers)
{
    guint count = series->cases->cases->len;
    g_autofree JsonObject **entries = g_new0(JsonObject *, count + 1);
    gboolean is_whole = ry_parallel_for(workers, count, run_case,
                                        &(Work){series, entries, workers->progress.cancellable});
    g_autoptr(JsonObject) document = ry_json_document();
    JsonArray *runs = ry_json_array(document, "runs");
    for (JsonObject **entry = entries; *entry; entry++)
        json_array_add_object_element(runs, *entry);
    return is_whole ? g_steal_pointer(&document) : NULL;
}
