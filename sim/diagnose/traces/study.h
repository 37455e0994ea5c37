/* What a job's profiler traces show, beside what the cluster and the model would have. */
#pragma once

#include "diagnose/traces/group_speeds.h"
#include "diagnose/traces/kernel_speeds.h"

typedef struct {
    RyTracedJob job;
    GPtrArray *notes;       /* on its files, and on what is assumed of its cluster */
    gboolean knows_cluster; /* well enough to judge its transfers */

    /* Filled in by ry_trace_study_compare. */
    RyGroupSpeeds speeds;
    double *slowness; /* as from ry_kernel_slowness_new */
    RyClassTimes traced, predicted;
} RyTraceStudy;

/* `paths` are char *. */
RyTraceStudy *ry_trace_study_new(const GPtrArray *paths, const RyWorkers *workers, GError **error);
void ry_trace_study_free(RyTraceStudy *study);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RyTraceStudy, ry_trace_study_free)

/* Gives the scenario the job's size and, if it has no cluster, the usual one for the traces' GPU.
 * Refuses a scenario of another size. */
gboolean ry_trace_study_complete(RyTraceStudy *study, RyScenario *scenario, GError **error);

/* `setup` is of such a scenario. */
gboolean ry_trace_study_compare(RyTraceStudy *study, const RySetup *setup,
                                const RyProgress *progress, GError **error);

/* Whether `predicted` has times, which takes a workload that names its kernels. */
static inline gboolean ry_trace_study_predicts_kernels(const RyTraceStudy *study)
{
    return study->predicted.of[RY_KERNEL_GEMM] > 0;
}

/* The hosts of `ranks` (guint), as a hostlist: those that their traces name, or else where the
 * scenario places them. NULL if neither is known. */
char *ry_trace_study_hosts(const RyTraceStudy *study, const RySetup *setup, const GArray *ranks);
