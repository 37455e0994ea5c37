#include "compare/comparison.h"

#include <math.h>

#include "base/error.h"

char *ry_comparison_letter(guint run)
{
    return run <= 'Z' - 'A' ? g_strdup_printf("%c", 'A' + run) : g_strdup_printf("#%u", run + 1);
}

/* In tokens a second, or in sequences where some run has no tokens. */
static double throughput(const RyComparedJob *job, guint run)
{
    const RyJobResult *result = job->results[run];
    return (job->has_tokens ? ry_job_tokens_per_step(result->job)
                            : (double)result->job->plan.global_batch) /
           result->step_s;
}

double ry_compared_ratio(const RyComparedJob *job, guint from, guint to)
{
    return throughput(job, to) / throughput(job, from);
}

static guint best_but(const RyComparedJob *job, guint count, guint left_out)
{
    guint best = RY_NONE;
    for (guint i = 0; i < count; i++) {
        if (i == left_out || !job->results[i])
            continue;
        gboolean fits = job->results[i]->fits;
        if (best == RY_NONE || fits > job->results[best]->fits ||
            (fits == job->results[best]->fits && throughput(job, i) > throughput(job, best)))
            best = i;
    }
    return best;
}

static char *title_of(const RyComparison *comparison, guint index)
{
    g_autofree char *letter = ry_comparison_letter(index);
    return g_strdup_printf("%s (%s)", letter,
                           ry_case_label(comparison->runs[index].one, "scenario"));
}

static void append_reason(const RyComparedJob *job, guint next, GString *text)
{
    const RyJobResult *winner = job->results[job->best];
    const RyJobResult *loser = job->results[next];
    double ratio = ry_compared_ratio(job, next, job->best);
    RyChange change = ry_change_between(winner, loser);
    if (fabs(ratio * winner->step_s / loser->step_s - 1) > 1e-9)
        g_string_append(text,
                        " Their steps do different amounts of work, so step times do not compare.");
    else
        g_string_append_printf(
            text, " Its step is %s against %s; the largest cause is %s, %s less.",
            RY_TIME_TEXT(winner->step_s), RY_TIME_TEXT(loser->step_s),
            ry_account_phrase(change.largest), RY_TIME_TEXT(change.time_s[change.largest]));
    double sizes = (double)winner->job->plan.gpus / loser->job->plan.gpus;
    if (sizes != 1)
        g_string_append_printf(text,
                               " It has %.3g times the GPUs, and each does %.3g times as much.",
                               sizes, ratio / sizes);
}

static void conclude(const RyComparison *comparison, const RyComparedJob *job, GString *text)
{
    guint next = best_but(job, comparison->count, job->best);
    g_autofree char *winner = title_of(comparison, job->best);
    if (next == RY_NONE) {
        g_string_append_printf(
            text, job == comparison->jobs ? "Only %s can run." : "Only %s runs it.", winner);
        return;
    }
    g_autofree char *loser = title_of(comparison, next);
    double gain = ry_compared_ratio(job, next, job->best) - 1;
    gboolean best_fits = job->results[job->best]->fits;
    gboolean next_fits = job->results[next]->fits;
    if (best_fits && !next_fits) {
        g_string_append_printf(text, "Only %s fits in memory.", winner);
    } else if (gain < RY_NEGLIGIBLE) {
        g_string_append_printf(text, "%s and %s are equally fast.", winner, loser);
    } else {
        g_string_append_printf(text, "%s is the fastest, with %s more throughput than %s%s.",
                               winner, RY_PERCENT_TEXT(gain),
                               comparison->count > 2 ? "the next, " : "", loser);
        append_reason(job, next, text);
    }
    for (guint i = 0; next_fits && i < comparison->count; i++) {
        g_autofree char *letter = ry_comparison_letter(i);
        if (job->results[i] && !job->results[i]->fits)
            g_string_append_printf(text, " %s is left out, as it does not fit in memory.", letter);
    }
    if (!best_fits)
        g_string_append(text, " None fits in memory.");
}

static char *conclude_all(const RyComparison *comparison)
{
    GString *text = g_string_new(NULL);
    for (guint j = 0; j < comparison->job_count; j++) {
        if (comparison->job_count > 1)
            g_string_append_printf(text, "%sJob %s: ", j ? " " : "", comparison->jobs[j].name);
        conclude(comparison, &comparison->jobs[j], text);
    }
    return g_string_free(text, FALSE);
}

static gboolean is_named(const RyJobResult *result, const char *name)
{
    return result->job->name && name && g_ascii_strcasecmp(result->job->name, name) == 0;
}

/* The first job is the baseline's, which each run matches by name or else with its own first. */
static RyComparedJob match_job(const RyComparison *comparison, const char *name, gboolean is_first)
{
    RyComparedJob job = {name, g_new0(const RyJobResult *, comparison->count), .has_tokens = TRUE};
    for (guint i = comparison->count; i-- > 0;) {
        const RyRun *run = comparison->runs[i].run;
        job.results[i] = run && is_first ? run->jobs : NULL;
        for (guint j = 0; run && j < run->setup->job_count; j++)
            if (is_named(&run->jobs[j], name))
                job.results[i] = &run->jobs[j];
        if (!job.results[i])
            continue;
        job.baseline = i;
        job.has_tokens &= ry_job_tokens_per_step(job.results[i]->job) > 0;
        job.name = name ? name : job.results[i]->job->name ? job.results[i]->job->name : job.name;
    }
    job.name = job.name ? job.name : "main";
    job.best = best_but(&job, comparison->count, RY_NONE);
    return job;
}

static void match_jobs(RyComparison *comparison)
{
    GArray *jobs = g_array_new(FALSE, FALSE, sizeof(RyComparedJob));
    for (guint i = 0; i < comparison->count; i++) {
        const RyRun *run = comparison->runs[i].run;
        for (guint j = 0; run && j < run->setup->job_count; j++) {
            gboolean is_matched = FALSE;
            for (guint k = 0; k < jobs->len; k++)
                is_matched |= g_array_index(jobs, RyComparedJob, k).results[i] == &run->jobs[j];
            if (is_matched)
                continue;
            RyComparedJob job = match_job(comparison, run->jobs[j].job->name, jobs->len == 0);
            g_array_append_val(jobs, job);
        }
    }
    comparison->job_count = jobs->len;
    comparison->jobs = (RyComparedJob *)(gpointer)g_array_free(jobs, FALSE);
}

typedef struct {
    RyCompared *runs;
    RyRunOptions options;
} Work;

static void run_one(guint index, gpointer data)
{
    const Work *work = data;
    RyCompared *one = &work->runs[index];
    RyRunOptions options = work->options;
    options.judges_script = TRUE;
    options.maps_links &= index < RY_MOST_RUNS_DRAWN;
    one->run = ry_run_new(one->scenario, &options, &one->error);
}

RyComparison *ry_comparison_new(const RyCases *cases, const GPtrArray *scenarios,
                                gboolean maps_links, const RyWorkers *workers, GError **error)
{
    guint count = scenarios->len;
    g_autoptr(RyComparison) comparison = g_new(RyComparison, 1);
    *comparison = (RyComparison){g_new(RyCompared, count), .count = count};
    for (guint i = 0; i < count; i++)
        comparison->runs[i] = (RyCompared){ry_cases_at(cases, i), .scenario = scenarios->pdata[i]};
    Work work = {comparison->runs,
                 {RY_DETAIL_RESULTS, .progress.cancellable = workers->progress.cancellable,
                  .maps_links = maps_links}};
    ry_parallel_for(workers, count, run_one, &work);
    if (!ry_progress_check(&workers->progress, error))
        return NULL;
    match_jobs(comparison);
    if (comparison->job_count == 0) {
        ry_refuse(error, "none of the scenarios can run; %s: %s", ry_cases_at(cases, 0)->origin,
                  comparison->runs->error->message);
        return NULL;
    }
    g_autofree const RyRun **runs = ry_comparison_runs(comparison);
    comparison->settings = ry_setting_differences(runs, comparison->jobs->results, count);
    comparison->conclusion = conclude_all(comparison);
    return g_steal_pointer(&comparison);
}

const RyRun **ry_comparison_runs(const RyComparison *comparison)
{
    const RyRun **runs = g_new(const RyRun *, comparison->count);
    for (guint i = 0; i < comparison->count; i++)
        runs[i] = comparison->runs[i].run;
    return runs;
}

void ry_comparison_free(RyComparison *comparison)
{
    for (guint i = 0; i < comparison->count; i++) {
        g_clear_pointer(&comparison->runs[i].run, ry_run_free);
        g_clear_error(&comparison->runs[i].error);
    }
    for (guint j = 0; j < comparison->job_count; j++)
        g_free(comparison->jobs[j].results);
    g_free(comparison->jobs);
    g_clear_pointer(&comparison->settings, g_ptr_array_unref);
    g_free(comparison->conclusion);
    g_free(comparison->runs);
    g_free(comparison);
}
