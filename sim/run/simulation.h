/* Jobs on a network, taken through compiling, folding and the engine. */
#pragma once

#include "compile/compile.h"
#include "engine/engine.h"
#include "run/job.h"

typedef struct {
    RyNetwork *network; /* borrowed */
    RyJobInput *jobs;   /* borrowed */
    guint job_count;
    RySystem *system;      /* folded, unless the scenario says not to */
    guint32 *rank_classes; /* for each of the jobs' ranks; NULL if not folded */
    RyOutcome *outcome;
} RySimulation;

/* What compiling needs of a placed job. Both are borrowed. */
static inline RyJobInput ry_job_input(const RyJob *job, const RyLowered *lowered)
{
    return (RyJobInput){job->placement, lowered, &job->nccl, .first_rank = job->first_rank};
}

/* Gives the simulation its system. */
gboolean ry_simulation_build(RySimulation *simulation, GError **error);

/* Gives it its outcome. */
gboolean ry_simulation_run(RySimulation *simulation, RyEngineOptions options, GError **error);

/* Also frees the jobs' tallies, unless they were taken. */
void ry_simulation_clear(RySimulation *simulation);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RySimulation, ry_simulation_clear)

/* The step time of one job that has the network to itself. Sets `step_s` only if it succeeds. */
gboolean ry_simulate_alone(RyNetwork *network, RyJobInput job, double *step_s, GError **error);

/* The job that a rank of the system belongs to. */
guint ry_simulation_job_of(const RySimulation *simulation, const RyRank *rank);
