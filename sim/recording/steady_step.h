/* The step that stands for a job's traces: the median of those that every rank has.
 *
 * The host marks steps, and the GPU lags. So a rank starts a step once its host has and its GPU is
 * done with the step before, and ends it when both are done. The step runs from the moment that the
 * last rank starts it. Traces that mark no steps are one step. */
#pragma once

#include "recording/match.h"

typedef struct {
    guint number; /* as the profiler counts; RY_NONE if the traces mark no step in common */
    guint count;  /* of the steps that it is the median of */
    double seconds;
    /* For each trace, on its own clock. Empty for one that is cut off, where others are whole. */
    RyInterval *windows;
    double mean_s, slowest_s; /* of those `count` steps */
    guint slowest;            /* its number */
} RySteadyStep;

RySteadyStep ry_steady_step_of(const RyMatch *match);

static inline void ry_steady_step_clear(RySteadyStep *step)
{
    g_clear_pointer(&step->windows, g_free);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RySteadyStep, ry_steady_step_clear)

static inline gboolean ry_steady_step_has(const RySteadyStep *step, guint trace)
{
    return step->windows[trace].end_ns > step->windows[trace].start_ns;
}
