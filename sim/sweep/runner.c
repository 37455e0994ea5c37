#include "sweep/runner.h"

#include "render/json_reader.h"
#include "series/series.h"
#include "sweep/fingerprint.h"

gboolean ry_sweep_prepare(RySweep *sweep, const RyGrid *grid, GError **error)
{
    if (!ry_grid_check(grid, &sweep->total, error))
        return FALSE;
    sweep->id = ry_fingerprint_inputs(grid->base, grid->last, grid->axes);
    sweep->varied = g_new0(char *, grid->axes->cases->len + 1);
    for (guint a = 0; a < grid->axes->cases->len; a++)
        sweep->varied[a] = g_strdup(ry_grid_path(grid->axes, a));
    for (guint i = 0; grid->last && i < grid->last->len; i++) {
        const RyAssignment *given = &g_array_index(grid->last, RyAssignment, i);
        ry_sweep_add_given(sweep, given->path, given->value);
    }
    g_array_set_size(sweep->rows, ry_shard_rows(sweep->shard, sweep->total));
    return TRUE;
}

/* Two runs that share a journal may each have added a row. */
gboolean ry_sweep_resume(RySweep *sweep, RyJournal *journal, guint *resumed, GError **error)
{
    guint index = 0;
    for (const char *json = NULL; (json = ry_journal_next(journal, &index));) {
        g_autoptr(JsonObject) entry = ry_json_parse(json);
        RyRow row;
        if (!entry || !ry_row_read(entry, &row) || index >= sweep->rows->len ||
            ry_sweep_row(sweep, index)->values)
            continue;
        if (!ry_sweep_put(sweep, index, row, entry, json, error))
            return FALSE;
        ++*resumed;
    }
    return TRUE;
}

typedef struct {
    RySweep *sweep;
    const RyGrid *grid;
    RyJournal *journal;
    const RyProgress *progress;
    const guint *wanted; /* the rows still to run */
} Work;

static gboolean run_row(guint turn, gpointer data, GError **error)
{
    const Work *work = data;
    guint index = work->wanted[turn];
    g_autoptr(RyCases) cases = ry_cases_new();
    ry_grid_add_case(work->grid->axes, work->sweep->shard.index + index * work->sweep->shard.count,
                     cases);
    RyRow row;
    g_autoptr(JsonObject) entry =
        ry_series_run_case(&(RySeries){work->grid->base, cases, work->grid->last, &row}, 0,
                           work->progress->cancellable);
    /* A row that was cut short must not reach the journal as one that cannot run. */
    if (!ry_progress_check(work->progress, error))
        return FALSE;
    g_autoptr(GString) json = g_string_new(NULL);
    ry_json_append(entry, FALSE, json);
    if (work->journal)
        ry_journal_add(work->journal, index, json->str);
    return ry_sweep_put(work->sweep, index, row, entry, json->str, error);
}

gboolean ry_sweep_run(RySweep *sweep, const RyGrid *grid, RyJournal *journal,
                      const RyWorkers *workers, GError **error)
{
    g_autofree guint *wanted = g_new(guint, sweep->rows->len + 1);
    guint left = 0;
    for (guint i = 0; i < sweep->rows->len; i++)
        if (!ry_sweep_row(sweep, i)->values)
            wanted[left++] = i;
    return ry_parallel_try(workers, left, run_row,
                           &(Work){sweep, grid, journal, &workers->progress, wanted}, error);
}
