/* One job of a scenario: a workload, a plan and a placement, read from its settings. */
#pragma once

#include "collective/nccl.h"
#include "framework/framework.h"
#include "placement/placement.h"
#include "run/range.h"
#include "step/memory.h"
#include "workload/work.h"

/* What a profile says of the measured runs that it was checked against (see confidence.h). */
typedef struct {
    gboolean has_range;
    RyRange range;
    const char *traits;            /* borrowed; separated by spaces */
    double most_gpus, longest_seq; /* 0 if not known */
} RyValidation;

typedef struct {
    const RyScenario *settings; /* to say where a value was given, and to make variants from */
    const char *name;           /* NULL where the scenario names no jobs */
    const char *title;          /* of the scenario, or NULL */
    const RyTopology *topology;
    RyModel model;
    RyPlatform platform;
    RyFramework framework;
    RyNccl nccl;
    RyValidation validation;
    double global_batch;
    double budget_bytes; /* a GPU's memory less plan.headroom */
    gboolean has_plan;
    RyPlan plan;
    RyWork *work;           /* NULL unless the setup needs both a workload and a plan */
    RyPlacement *placement; /* NULL until it is placed */
    guint first_rank;       /* among all the scenario's ranks */
} RyJob;

static inline gboolean ry_job_fits(const RyJob *job, const RyMemory *memory)
{
    return ry_memory_needed(memory) <= job->budget_bytes;
}

/* About the mean error of the reserve on measured runs. */
#define RY_RESERVE_ERROR 0.05

/* Whether it might not fit, for all that the model can tell. */
static inline gboolean ry_job_is_tight(const RyJob *job, const RyMemory *memory)
{
    return ry_memory_needed(memory) + RY_RESERVE_ERROR * memory->reserved > job->budget_bytes;
}

/* The job under a plan, which is borrowed and may be its own. */
static inline RyPlannedJob ry_job_planned(const RyJob *job, const RyPlan *plan)
{
    return (RyPlannedJob){&job->framework, job->topology, &job->model, &job->platform, plan};
}

/* Sentences on why the job's framework will not launch it under that plan. */
GPtrArray *ry_job_refusals(const RyJob *job, const RyPlan *plan);

static inline guint ry_job_refusal_count(const RyJob *job, const RyPlan *plan)
{
    g_autoptr(GPtrArray) refusals = ry_job_refusals(job, plan);
    return refusals->len;
}

/* Whether it has a reason to refuse `after` that it lacks for `before`. */
gboolean ry_job_refuses_more(const RyJob *job, const RyPlan *before, const RyPlan *after);

/* The NVLink domain that a rank of a placed job is in. */
static inline guint ry_job_domain(const RyJob *job, guint rank)
{
    return ry_topology_domain(job->topology, job->placement->ranks[rank].gpu);
}

/* The name of the node that a rank of a placed job runs on. */
char *ry_job_host(const RyJob *job, guint rank);

/* The job's workload under another plan, which is derived first. NULL if that is illegal. */
RyWork *ry_job_cut(const RyJob *job, RyPlan *plan, GError **error);

/* 0 for timed stages, which say nothing of FLOPs. */
double ry_job_flops_per_step(const RyJob *job);
double ry_job_tokens_per_step(const RyJob *job);
