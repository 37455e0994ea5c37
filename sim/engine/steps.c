/* Where each job's steps end, when enough have run, and what is measured between their ends. */
#include <math.h>
#include <string.h>

#include "base/error.h"
#include "engine/state.h"

enum {
    MOST_STEPS_ALONE = 9,     /* of one job whose period does not settle */
    STEPS_TOGETHER = 5,       /* of the slowest of several jobs */
    MOST_STEPS_OF_ANY = 20000 /* of a quick job beside a slow one */
};

/* A period has settled once it changes by less than this share from one step to the next. */
#define SETTLED_CHANGE 1e-8

static const RyEngineJob *job_at(const RyState *state, guint job)
{
    return &g_array_index(state->system->jobs, RyEngineJob, job);
}

static void take_snapshot(RyState *state, guint job, RySnapshot *snapshot)
{
    const RyEngineJob *programs = job_at(state, job);
    g_autofree double *ranks = g_new0(double, programs->program_count);
    memset(snapshot->ticks, 0, programs->program_count * sizeof *snapshot->ticks);
    snapshot->time = state->now;
    for (guint32 r = 0; r < state->rank_count; r++) {
        if (state->runners[r].job != job)
            continue;
        ry_runner_catch_up(state, r);
        const RyRank *rank = ry_system_rank(state->system, r);
        guint32 program = rank->program - programs->first_program;
        ranks[program] += rank->count;
        for (guint tag = 0; tag < RY_TAG_COUNT; tag++)
            snapshot->ticks[program][tag] += rank->count * state->runners[r].ticks[tag];
    }
    for (guint32 program = 0; program < programs->program_count; program++)
        for (guint tag = 0; tag < RY_TAG_COUNT; tag++)
            snapshot->ticks[program][tag] /= MAX(ranks[program], 1);
}

static void forget_spans(RyState *state, guint job, RyTicks before)
{
    guint kept = 0;
    for (guint i = 0; i < state->spans->len; i++) {
        RySpan span = g_array_index(state->spans, RySpan, i);
        if (state->runners[span.rank].job != job || span.end_s > ry_seconds((double)before))
            g_array_index(state->spans, RySpan, kept++) = span;
    }
    g_array_set_size(state->spans, kept);
}

static gboolean is_done(const RyState *state)
{
    guint jobs = state->system->jobs->len;
    if (jobs == 1)
        return !state->repeats || state->jobs->settled || state->jobs->steps == MOST_STEPS_ALONE;
    guint32 fewest = G_MAXUINT32;
    guint32 most = 0;
    for (guint j = 0; j < jobs; j++) {
        fewest = MIN(fewest, state->jobs[j].steps);
        most = MAX(most, state->jobs[j].steps);
    }
    return fewest >= STEPS_TOGETHER || most >= MOST_STEPS_OF_ANY;
}

static void end_job_step(RyState *state, guint index)
{
    RyJobState *job = &state->jobs[index];
    RyTicks earlier_period = job->last.time - job->previous.time;
    RySnapshot spare = job->previous;
    job->previous = job->last;
    job->last = spare;
    take_snapshot(state, index, &job->last);
    if (++job->steps == 1 && state->repeats)
        take_snapshot(state, index, &job->first);
    if (job->steps > 1)
        forget_spans(state, index, job->previous.time);

    double period = (double)(job->last.time - job->previous.time);
    job->settled = state->system->jobs->len == 1 && job->steps > 2 &&
                   fabs(period - (double)earlier_period) <= SETTLED_CHANGE * period;
    for (guint32 r = 0; r < state->rank_count; r++)
        job->behind += state->runners[r].job == index && state->runners[r].steps == job->steps;
    state->done = is_done(state);
}

void ry_steps_rank_ended(RyState *state, guint32 rank)
{
    RyRunner *runner = &state->runners[rank];
    RyJobState *job = &state->jobs[runner->job];
    if (runner->steps++ != job->steps || --job->behind > 0)
        return;
    RyHop hop = {rank, RY_NONE, 0, ry_seconds((double)(state->now - runner->path_since)), 0};
    ry_path_tree_hold(&state->paths, &job->path, RY_NONE);
    job->path = ry_path_tree_add(&state->paths, runner->path, hop);
    end_job_step(state, runner->job);
}

gboolean ry_steps_check(const RyState *state, GError **error)
{
    for (guint j = 0; state->repeats && j < state->system->jobs->len; j++)
        if (state->jobs[j].steps < 2)
            return ry_refuse(error,
                             "one job reached the limit of %d steps before another had "
                             "made two; simulate jobs with steps of more similar length",
                             MOST_STEPS_OF_ANY);
    return TRUE;
}

double ry_steps_progress(const RyState *state)
{
    const RyRunner *runner = state->runners;
    const GArray *ops = ry_system_program(state->system, ry_system_rank(state->system, 0))->ops;
    const RyOp *at = runner->call ? runner->call : runner->op;
    double steps = runner->steps + (double)(at - &g_array_index(ops, RyOp, 0)) / ops->len;
    return MIN(steps / (state->repeats ? STEPS_TOGETHER : 1), 1);
}

static void measure_job(const RyState *state, guint index, RyOutcome *outcome)
{
    const RyJobState *job = &state->jobs[index];
    const RyEngineJob *programs = job_at(state, index);
    gboolean averaged = state->repeats && !job->settled;
    const RySnapshot *from = averaged ? &job->first : &job->previous;
    double steps = averaged ? job->steps - 1 : 1;
    for (guint32 p = 0; p < programs->program_count; p++)
        for (guint tag = 0; tag < RY_TAG_COUNT; tag++)
            outcome->time_s[programs->first_program + p][tag] =
                ry_seconds(MAX(job->last.ticks[p][tag] - from->ticks[p][tag], 0)) / steps;
    double last_step_s = ry_seconds((double)(job->last.time - job->previous.time));
    RyJobOutcome measured = {
        .step_s = ry_seconds((double)(job->last.time - from->time)) / steps,
        .last_start_s = ry_seconds((double)job->previous.time),
        .critical_path = ry_path_tree_follow(&state->paths, job->path, last_step_s),
    };
    g_array_append_val(outcome->jobs, measured);
}

static GArray *spans_of_last_steps(const RyState *state)
{
    GArray *spans = g_array_new(FALSE, FALSE, sizeof(RySpan));
    for (guint i = 0; i < state->spans->len; i++) {
        RySpan span = g_array_index(state->spans, RySpan, i);
        const RyJobState *job = &state->jobs[state->runners[span.rank].job];
        double start_s = ry_seconds((double)job->previous.time);
        span.start_s = MAX(span.start_s, start_s) - start_s;
        span.end_s = MIN(span.end_s, ry_seconds((double)job->last.time)) - start_s;
        if (span.end_s > span.start_s)
            g_array_append_val(spans, span);
    }
    return spans;
}

RyOutcome *ry_steps_outcome(RyState *state)
{
    const RySystem *system = state->system;
    RyOutcome *outcome = g_new0(RyOutcome, 1);
    outcome->jobs = g_array_new(FALSE, FALSE, sizeof(RyJobOutcome));
    outcome->time_s = g_malloc0_n(system->programs->len, sizeof *outcome->time_s);
    for (guint j = 0; j < system->jobs->len; j++)
        measure_job(state, j, outcome);
    outcome->peak_rates = g_new(double, system->links->len + 1);
    for (guint32 l = 0; l < system->links->len; l++)
        outcome->peak_rates[l] = ry_sharing_peak(state->sharing, l);
    outcome->spans = spans_of_last_steps(state);
    outcome->meter = g_steal_pointer(&state->meter);
    return outcome;
}
