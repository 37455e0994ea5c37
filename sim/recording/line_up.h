/* Lines two ranks' calls in one group up with each other. Each rank's capture starts and stops at
 * its own moment, and its clock is its own, but a collective ends nearly together on both. */
#pragma once

#include "recording/trace.h"

typedef struct {
    const RyTrace *trace;
    GArray *calls; /* guint, in order */
} RyCallSequence;

typedef struct {
    gint shift;       /* added to a place among the first rank's calls, gives the second's */
    gint64 ahead_ns;  /* how far the second's clock is ahead of the first's */
    gint64 spread_ns; /* with that allowed for, nine in ten ends agree this well */
} RyLineUp;

/* FALSE if no shift makes their operations and sizes agree. */
gboolean ry_line_up(const RyCallSequence *first, const RyCallSequence *second, RyLineUp *result);

static inline const RyTracedCall *ry_sequence_call(const RyCallSequence *sequence, guint place)
{
    return ry_trace_call(sequence->trace, g_array_index(sequence->calls, guint, place));
}

static inline const RyGpuEvent *ry_sequence_event(const RyCallSequence *sequence, guint place)
{
    return ry_trace_event(sequence->trace, ry_sequence_call(sequence, place)->event);
}
