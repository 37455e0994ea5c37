#include "recording/from_traces.h"

#include <math.h>

#include "recording/dimensions.h"
#include "recording/doubts.h"
#include "recording/guess.h"
#include "recording/infer.h"
#include "recording/retime.h"

static gboolean is_in_step(const RyTracedJob *job, const RyMatchedCall *call)
{
    const RyTrace *trace = ry_match_trace(job->match, call->trace);
    const RyGpuEvent *event = ry_trace_event(trace, call->event);
    return ry_steady_step_has(&job->step, call->trace) &&
           event->end_ns > job->step.windows[call->trace].start_ns &&
           (job->step.number == RY_NONE || ry_trace_step_number(trace, event) == job->step.number);
}

static guint add_group(const RyTracedJob *job, const RyMatchedCall *call)
{
    const RyMatchedGroup *matched = &g_array_index(job->match->groups, RyMatchedGroup, call->group);
    const RyProcessGroup *group = matched->group;
    g_autofree char *name = group->description
                                ? g_strdup_printf("%s (%s)", group->name, group->description)
                                : g_strdup(group->name);
    return matched->is_unknown
               ? ry_recording_add_group(job->recording, name, RY_TIME_DP,
                                        &ry_match_trace(job->match, call->trace)->rank, 1)
               : ry_recording_add_group(job->recording, name, RY_TIME_DP,
                                        (const guint *)(gpointer)group->members->data,
                                        group->members->len);
}

/* Returns the transfer of each matched call, or RY_NONE. */
static guint32 *add_transfers(const RyTracedJob *job)
{
    guint32 *transfers = g_new(guint32, job->match->calls->len);
    for (guint g = 0; g < job->match->groups->len; g++)
        job->groups[g] = RY_NONE;
    for (guint i = 0; i < job->match->calls->len; i++) {
        const RyMatchedCall *call = ry_match_call(job->match, i);
        const RyMatchedGroup *group =
            &g_array_index(job->match->groups, RyMatchedGroup, call->group);
        transfers[i] = RY_NONE;
        if (!is_in_step(job, call))
            continue;
        if (job->groups[call->group] == RY_NONE)
            job->groups[call->group] = add_group(job, call);
        double seconds = ry_nanoseconds_s(call->shortest_ns);
        /* Most of a receive from a rank that was not recorded is the pipeline's bubble. */
        gboolean is_send = call->message.operation == RY_SEND;
        gboolean is_delay = group->group->members->len < 2 || (is_send && group->traces < 2);
        transfers[i] = ry_recording_add_transfer(
            job->recording, job->groups[call->group],
            is_delay ? ry_message_delay(seconds) : call->message, seconds);
        ry_recording_transfer(job->recording, transfers[i])->evenness = call->evenness;
        if (is_send)
            ry_recording_group(job->recording, job->groups[call->group])->dimension = RY_TIME_PP;
    }
    return transfers;
}

static void record(RyTracedJob *job, GPtrArray *traces, gboolean joins)
{
    RyMatch *match = job->match = ry_match_new(traces, joins);
    job->step = ry_steady_step_of(match);
    job->recording = ry_recording_new(match->gpus);
    job->groups = g_new(guint, match->groups->len);
    g_autofree guint32 *transfers = add_transfers(job);
    for (guint t = 0; t < traces->len; t++) {
        const RyTrace *trace = traces->pdata[t];
        g_autofree guint32 *own = g_new(guint32, trace->calls->len);
        for (guint c = 0; c < trace->calls->len; c++)
            own[c] = transfers[match->matched[t].matches[c]];
        if (!ry_steady_step_has(&job->step, t))
            continue;
        ry_recording_add(job->recording, trace->rank,
                         (RyRecordedAction){RY_RECORDED_WORK, .seconds = 0});
        ry_infer_rank(job->recording, trace, job->step.windows[t], own);
    }
    ry_dimensions_guess(job->recording);
}

RyTracedJob ry_traced_job_new(GPtrArray *traces)
{
    RyTracedJob job = {0};
    ry_guess_groups(traces);
    record(&job, traces, TRUE);
    double replayed_s = ry_retime(job.recording, (RyRetiming){0}, NULL);
    /* Ranks can wait for each other for ever only if calls were matched that were not the same. */
    gboolean is_joined = !isnan(replayed_s);
    if (!is_joined) {
        ry_traced_job_clear(&job);
        record(&job, traces, FALSE);
        replayed_s = ry_retime(job.recording, (RyRetiming){0}, NULL);
    }
    job.is_matched = is_joined && ry_match_is_whole(job.match, job.step.number);
    ry_doubts_note(job.recording, job.match, &job.step, job.is_matched);
    ry_doubts_note_replay(job.recording, &job.step, replayed_s);
    return job;
}

void ry_traced_job_clear(RyTracedJob *job)
{
    g_clear_pointer(&job->match, ry_match_free);
    g_clear_pointer(&job->recording, ry_recording_free);
    g_clear_pointer(&job->groups, g_free);
    ry_steady_step_clear(&job->step);
}
