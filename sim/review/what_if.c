#include "review/what_if.h"

#include "base/numbers.h"

/* Gains that differ by less are rounding, and the lesser change wins. */
#define TIE 1e-9

typedef struct {
    const RyRun *run;
    GPtrArray *batches; /* GPtrArray of the RyWhatIf that make the same change */
} Study;

static double sequences_per_s(const RyJobResult *result)
{
    return (double)result->job->plan.global_batch / result->step_s;
}

static void record(RyWhatIf *trial, const RyRun *before, const RyRun *after)
{
    trial->step_s = after->jobs[trial->job].step_s;
    trial->fits = after->jobs[trial->job].fits;
    for (guint j = 0; j < before->setup->job_count; j++) {
        double gain = sequences_per_s(&after->jobs[j]) / sequences_per_s(&before->jobs[j]) - 1;
        if (j == trial->job) {
            trial->gain = gain;
        } else if (trial->loser == RY_NONE || gain < trial->loser_gain) {
            trial->loser = j;
            trial->loser_gain = gain;
        }
    }
}

static void run_batch(guint index, gpointer data)
{
    const Study *study = data;
    const GPtrArray *batch = study->batches->pdata[index];
    g_autoptr(GError) error = NULL;
    const RyWhatIf *first = batch->pdata[0];
    g_autoptr(RyScenario) scenario = ry_edit_apply(&first->edit, study->run->setup, &error);
    g_autoptr(RyRun) run =
        scenario ? ry_run_new(scenario, &(RyRunOptions){.detail = RY_DETAIL_TIME}, &error) : NULL;
    for (guint i = 0; i < batch->len; i++) {
        RyWhatIf *trial = batch->pdata[i];
        if (run)
            record(trial, study->run, run);
        else
            trial->skipped = g_strdup(error->message);
    }
}

static char *key_of(const RyWhatIf *trial)
{
    GString *key = g_string_new(trial->resource);
    for (guint i = 0; i < trial->edit.settings->len; i++)
        g_string_append_printf(key, "\n%s", (const char *)trial->edit.settings->pdata[i]);
    for (guint i = 0; i < trial->edit.dropped->len; i++)
        g_string_append_printf(key, "\n%u", g_array_index(trial->edit.dropped, RyDropped, i).job);
    return g_string_free(key, FALSE);
}

/* A change to the cluster is the same for every job, so it is simulated once. */
static GPtrArray *batches_of(const GPtrArray *trials)
{
    GPtrArray *batches = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    g_autoptr(GHashTable) known = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < trials->len; i++) {
        RyWhatIf *trial = trials->pdata[i];
        if (trial->skipped)
            continue;
        g_autofree char *key = key_of(trial);
        GPtrArray *batch = g_hash_table_lookup(known, key);
        if (!batch) {
            g_ptr_array_add(batches, batch = g_ptr_array_new());
            g_hash_table_insert(known, g_steal_pointer(&key), batch);
        }
        g_ptr_array_add(batch, trial);
    }
    return batches;
}

/* Keeps the best trial of each job and resource. Those stand together, the least change first. */
static void keep_best(GPtrArray *trials)
{
    for (guint i = 1; i < trials->len;) {
        const RyWhatIf *kept = trials->pdata[i - 1];
        const RyWhatIf *rival = trials->pdata[i];
        gboolean wins = !rival->skipped && (kept->skipped || rival->gain > kept->gain + TIE);
        if (rival->job == kept->job && g_str_equal(rival->resource, kept->resource))
            g_ptr_array_remove_index(trials, wins ? i - 1 : i);
        else
            i++;
    }
}

static int by_job_and_gain(const void *a, const void *b)
{
    const RyWhatIf *first = *(RyWhatIf *const *)a;
    const RyWhatIf *second = *(RyWhatIf *const *)b;
    if (first->job != second->job)
        return ry_compare(first->job, second->job);
    if (first->skipped || second->skipped)
        return (first->skipped != NULL) - (second->skipped != NULL);
    return ry_compare_reals(second->gain, first->gain);
}

GPtrArray *ry_what_if_run(const RyRun *run, const RyWorkers *workers)
{
    GPtrArray *trials = ry_what_if_propose(run->setup);
    g_autoptr(GPtrArray) batches = batches_of(trials);
    ry_parallel_for(workers, batches->len, run_batch, &(Study){run, batches});
    keep_best(trials);
    g_ptr_array_sort(trials, by_job_and_gain);
    return trials;
}
