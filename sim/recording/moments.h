/* The moments in a step at which one rank's work starts and its transfers are posted. Copies on a
 * stream that never computes run beside all that, and are left out. */
#pragma once

#include "recording/recording.h"
#include "recording/trace.h"

typedef struct {
    gint64 at_ns;
    const RyGpuEvent *event;
    guint32 transfer; /* RY_NONE for work */
} RyMoment;

/* RyMoment, in order. `transfers` has the recording's for each of the trace's calls, or RY_NONE for
 * those of other steps. */
GArray *ry_moments_new(const RyRecording *recording, const RyTrace *trace, RyInterval window,
                       const guint32 *transfers);

/* Compares two RyMoment by their transfers, which puts work last. */
int ry_moments_by_transfer(gconstpointer a, gconstpointer b);
