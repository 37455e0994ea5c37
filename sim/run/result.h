/* One simulated step of a scenario, and everything that reports say about it. */
#pragma once

#include "compile/compile.h"
#include "engine/engine.h"
#include "run/finding.h"
#include "run/setup.h"
#include "step/memory.h"

typedef struct {
    double time_s[RY_ACCOUNTS];
    RyMemory memory;
} RyStageResult;

/* A rank or a link, and how long the critical path spends there. */
typedef struct {
    double seconds;
    guint alike;     /* how many behave as it does, itself included */
    guint rank;      /* in its job */
    double slowness; /* of a rank's compute or a link, against a sound one */
    double load;     /* of a rank's experts */
    char *link;      /* NULL for a rank */
} RyCulprit;

typedef struct {
    double work_s;                  /* compute and launches */
    double transfer_s[RY_ACCOUNTS]; /* by dimension */
    double capped_s[RY_ACCOUNTS];   /* of those, where no link was the limit */
    GArray *ranks, *links;          /* RyCulprit, the longest few */
} RyCriticalPath;

typedef struct {
    const RyJob *job;
    RyStep *step; /* these two are kept only with RY_DETAIL_TRACE */
    RyLowered *lowered;
    double step_s;
    double alone_s;             /* without the other jobs; 0 if there are none */
    double time_s[RY_ACCOUNTS]; /* the mean over GPUs */
    RyStageResult *stages;      /* for each pipeline rank */
    guint fullest_stage;
    gboolean fits;
    GArray *tallies; /* RyTally */
    RySpread spread[RY_GROUP_KINDS];
    double sent[RY_ACCOUNTS][RY_MAX_LEVELS]; /* bytes, the mean over GPUs */
    RyCriticalPath path;
    GPtrArray *refusals; /* sentences on why its framework will not launch it */
    GArray *findings;    /* RyFinding, the gravest first */
} RyJobResult;

/* Of the links at one level that carry any traffic. Shares are of a link's capacity. */
typedef struct {
    double links, capacity; /* summed */
    double mean, busiest;   /* over a step: of all those links, and of the most loaded */
    double peak;            /* of any at any instant */
} RyLevelUse;

typedef struct {
    guint job;
    RyAccount dimension;
    double share; /* of the link's bytes */
} RyLinkUser;

typedef struct {
    char *name;
    guint level, alike;
    double mean, peak;
    GArray *users; /* RyLinkUser, the largest first */
} RyHotLink;

/* A rank whose spans were kept. Spans refer to these by index. */
typedef struct {
    guint job, rank, stage;
    guint alike;
    gboolean has_fault; /* its GPU or NIC is slow */
    char *stands_for;   /* those ranks, as a short list */
} RyTracedRank;

typedef struct {
    guint count;
    double mean_s, p50_s, p99_s, least_s, most_s;
    double margin_s; /* of the mean, at 95% confidence */
} RyTrials;

typedef struct {
    RySetup *setup;
    RyJobResult *jobs; /* as in the setup */
    RyLevelUse levels[RY_MAX_LEVELS];
    GArray *hot_links; /* RyHotLink */
    guint ranks, rank_classes;
    guint64 events, claims; /* as in RyOutcome */
    GArray *traced;         /* RyTracedRank */
    GArray *spans;          /* RySpan */
    RyMeter *meter;
    double meter_start_s; /* when the first job's last step began */
    RyNetwork *network;   /* kept only with RY_DETAIL_TRACE or `maps_links`, as is ... */
    double *link_loads;   /* ... each of its links' mean load over a step */
    RyTrials trials;      /* count is 0 unless some were run */
} RyRun;

typedef enum {
    RY_DETAIL_TIME, /* only what the simulation gives: no advice, and no job alone */
    RY_DETAIL_RESULTS,
    RY_DETAIL_TIMELINE, /* and an outline of a rank in each stage */
    RY_DETAIL_TRACE,    /* every span of those and some other ranks, and the links' loads */
} RyDetail;

typedef struct {
    RyDetail detail;
    RyProgress progress;
    gboolean is_traced; /* a trace file will be written, so one past the limit is refused at once */
    gboolean maps_links;    /* keeps every link's load, as RY_DETAIL_TRACE does */
    guint least_nodes;      /* that the map of a cluster which grows is to show */
    gboolean judges_script; /* that the scenario was read from, as well as its plan */
} RyRunOptions;

void ry_run_free(RyRun *run);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RyRun, ry_run_free)

static inline double ry_result_sent(const RyJobResult *result, RyAccount dimension)
{
    double bytes = 0;
    for (guint level = 0; level < RY_MAX_LEVELS; level++)
        bytes += result->sent[dimension][level];
    return bytes;
}

static inline const RyMemory *ry_result_memory(const RyJobResult *result)
{
    return &result->stages[result->fullest_stage].memory;
}

/* Of the kernels in `time_s` on the job's slowest GPU. The mean GPU ends them sooner, by
 * software.gpu-spread, and is charged the difference as a straggler's time. */
static inline double ry_result_slowest_kernels_s(const RyJobResult *result, const double *time_s)
{
    return (time_s[RY_TIME_COMPUTE] + time_s[RY_TIME_RECOMPUTE] + time_s[RY_TIME_OPTIMIZER]) /
           (1 - result->job->work->straggling);
}

/* With what transfers take from them, as a profiler would time them. */
static inline double ry_result_busy_s(const RyJobResult *result, const double *time_s)
{
    return ry_result_slowest_kernels_s(result, time_s) + time_s[RY_TIME_OVERLAP];
}

/* The most that any stage allocates. */
static inline double ry_result_peak_bytes(const RyJobResult *result)
{
    double peak = 0;
    for (guint stage = 0; stage < result->job->plan.pp; stage++)
        peak = MAX(peak, result->stages[stage].memory.peak);
    return peak;
}

/* What the fullest GPU's allocator may hold. */
static inline double ry_result_budget_bytes(const RyJobResult *result)
{
    return MAX(result->job->budget_bytes - ry_result_memory(result)->runtime, 0);
}

static inline double ry_result_flops_per_gpu(const RyJobResult *result)
{
    return ry_job_flops_per_step(result->job) / result->step_s / result->job->plan.gpus;
}

static inline double ry_result_mfu(const RyJobResult *result)
{
    return ry_result_flops_per_gpu(result) / result->job->platform.gpu->bf16;
}

static inline double ry_result_bubble_of_step(const RyJobResult *result)
{
    return result->time_s[RY_TIME_BUBBLE] / result->step_s;
}

static inline double ry_result_bubble_of_busy(const RyJobResult *result)
{
    return result->time_s[RY_TIME_BUBBLE] / (result->step_s - result->time_s[RY_TIME_BUBBLE]);
}
