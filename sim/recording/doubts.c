#include "recording/doubts.h"

#include "base/units.h"

/* Time that is less than this share of the step gets no note. */
#define NOTABLE_SHARE 0.05
/* Hosts that keep their clocks at all keep them far closer than this. */
#define MOST_SKEW_S 60.0

/* A transfer is taken to end on all its ranks at once, and so a replay loses any time by which it
 * did not. */
void ry_doubts_note_replay(RyRecording *recording, const RySteadyStep *step, double replayed_s)
{
    const double least_share = 0.9;
    if (replayed_s < least_share * step->seconds)
        ry_recording_note(recording,
                          "With every time as recorded, the step replays in %s and not %s, so "
                          "figures from it are too low. Its collectives may end far apart on "
                          "their ranks, as they do where ranks share a GPU.",
                          RY_TIME_TEXT(replayed_s), RY_TIME_TEXT(step->seconds));
}

static void note_gaps(RyRecording *recording, const RyMatch *match, const RySteadyStep *step,
                      gboolean is_matched)
{
    guint recorded = 0;
    guint delays = 0;
    for (guint rank = 0; rank < recording->gpus; rank++)
        recorded += ry_recording_rank(recording, rank) != NULL;
    for (guint i = 0; i < recording->transfers->len; i++)
        delays += ry_recording_transfer(recording, i)->message.operation == RY_DELAY;
    if (step->number == RY_NONE)
        ry_recording_note(recording,
                          "The traces mark no step that all have, so they are taken as one "
                          "step; call the profiler's step() after each.");
    if (recorded < recording->gpus)
        ry_recording_note(
            recording,
            "The traces cover only %s of %s ranks. Waiting for the others cannot be told "
            "from a slow transfer, and a replay has neither that nor their groups' traffic.",
            RY_COUNT_TEXT(recorded), RY_COUNT_TEXT(recording->gpus));
    if (!is_matched)
        ry_recording_note(
            recording,
            "The ranks' collectives do not line up in some groups, so waiting cannot be told from "
            "transfers there. "
            "The traces may be of different steps, have lost events, or not name their groups.");
    if (recording->gpus > 1 && ry_match_assumes_groups(match))
        ry_recording_note(
            recording,
            "The traces do not name all their collectives' groups, as PyTorch before 2.3 and CUDA "
            "graphs do not. "
            "Those are taken to be the ranks whose collectives end together, or else all ranks.");
    if (delays > 0)
        ry_recording_note(recording,
                          "%s of the step's %s transfers have no known size or peers, and keep "
                          "their recorded times on any fabric: up to %s on a rank.",
                          RY_COUNT_TEXT(delays), RY_COUNT_TEXT(recording->transfers->len),
                          RY_TIME_TEXT(ry_recording_delays_s(recording)));
}

/* The ranks of one run record at the same time. */
static void note_other_times(RyRecording *recording, const RyMatch *match)
{
    const RyTrace *first = ry_match_trace(match, 0);
    const RyTrace *last = first;
    for (guint t = 1; t < match->traces->len; t++) {
        const RyTrace *trace = ry_match_trace(match, t);
        first = ry_trace_start_s(trace) < ry_trace_start_s(first) ? trace : first;
        last = ry_trace_start_s(trace) > ry_trace_start_s(last) ? trace : last;
    }
    double apart_s = ry_trace_start_s(last) - ry_trace_start_s(first);
    if (apart_s > MOST_SKEW_S && apart_s > ry_trace_occupation(first).window_s)
        ry_recording_note(recording,
                          "By their clocks, rank %u's trace starts %s after rank %u's. Unless a "
                          "clock is wrong, they are of different runs or steps, and no comparison "
                          "of ranks holds; give the traces of one recording.",
                          last->rank, RY_TIME_TEXT(apart_s), first->rank);
}

static double loading_s(const RyTrace *trace, guint number)
{
    gint64 sum_ns = 0;
    for (guint s = 0; s < trace->steps->len; s++) {
        const RyTracedStep *step = &g_array_index(trace->steps, RyTracedStep, s);
        for (guint i = 0; step->number == number && i < trace->loads->len; i++) {
            RyInterval load = g_array_index(trace->loads, RyInterval, i);
            sum_ns += MAX(
                MIN(load.end_ns, step->host.end_ns) - MAX(load.start_ns, step->host.start_ns), 0);
        }
    }
    return ry_nanoseconds_s(sum_ns);
}

static void note_slower_steps(RyRecording *recording, const RyMatch *match,
                              const RySteadyStep *step)
{
    if (step->mean_s < (1 + NOTABLE_SHARE) * step->seconds)
        return;
    guint rank = 0;
    double most_s = 0;
    for (guint t = 0; t < match->traces->len; t++) {
        double own_s = loading_s(ry_match_trace(match, t), step->slowest);
        rank = own_s > most_s ? ry_match_trace(match, t)->rank : rank;
        most_s = MAX(most_s, own_s);
    }
    g_autofree char *loader =
        most_s > (step->slowest_s - step->seconds) / 2
            ? g_strdup_printf(", and rank %u's host waits %s of that for the data loader", rank,
                              RY_TIME_TEXT(most_s))
            : g_strdup("");
    ry_recording_note(recording,
                      "Only the median step is studied, but the mean of the %u steps is %s. "
                      "ProfilerStep#%u takes %s%s.",
                      step->count, RY_TIME_TEXT(step->mean_s), step->slowest,
                      RY_TIME_TEXT(step->slowest_s), loader);
}

static void note_gloo(RyRecording *recording, const RyMatch *match, const RySteadyStep *step)
{
    double most_s = 0;
    for (guint t = 0; t < match->traces->len; t++)
        most_s = MAX(most_s, ry_match_trace(match, t)->gloo_s / step->count);
    if (most_s > NOTABLE_SHARE * step->seconds)
        ry_recording_note(recording,
                          "A host spends up to %s of a step in Gloo's collectives. A GPU that "
                          "stands idle meanwhile is taken to wait for its own host, though that "
                          "may be waiting for another rank.",
                          RY_TIME_TEXT(most_s));
}

void ry_doubts_note(RyRecording *recording, const RyMatch *match, const RySteadyStep *step,
                    gboolean is_matched)
{
    note_other_times(recording, match);
    note_gaps(recording, match, step, is_matched);
    note_slower_steps(recording, match, step);
    note_gloo(recording, match, step);
}
