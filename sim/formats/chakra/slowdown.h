/* What a run adds to a stage's kernels, and an export must too: transfers beside them slow them,
 * and short ones wait to be launched. A trace has fixed times, so each total is spread evenly over
 * the kernels that could have caused it. */
#pragma once

#include "step/step.h"

typedef struct {
    double slowing; /* multiplies every kernel on the GPU */
    double exposed; /* the share of launch time beyond a kernel's own that the GPU waits for */
} RyChakraSlowdown;

/* `time_s` is the stage's simulated time, by account. */
RyChakraSlowdown ry_chakra_slowdown_of(const RySegment *stage, const double *time_s);

/* How long the GPU waits for the host before a kernel. */
double ry_chakra_slowdown_stall_s(RyChakraSlowdown slowdown, const RyAction *kernel);

static inline gboolean ry_chakra_is_on_host(const RyAction *kernel)
{
    return kernel->account == RY_TIME_HOST || kernel->account == RY_TIME_OFFLOAD;
}
