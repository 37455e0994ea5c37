/* A job and the nodes that are free for it, made ready for a search. It is only read from then on,
 * by any thread. */
#pragma once

#include "place/estimate.h"
#include "place/settings.h"
#include "scenario/cases.h"

typedef struct {
    const RyScenario *scenario; /* borrowed */
    RySetup *setup;
    RyPlaceRequest request;
    const RyJob *job;
    GArray *free;     /* guint, in the order given */
    GArray *busy;     /* the rest of the cluster, less what the scenario's other jobs hold */
    GPtrArray *names; /* of every node */
    RyLocality *locality;
    GPtrArray *layouts; /* RyNodeLayout: those to search */
    GPtrArray *traffic; /* RyGroupTraffic, for each of them */
    guint needed;       /* nodes, if every GPU of each is used */
} RyPlaceProblem;

/* `free_list` is a hostlist. */
RyPlaceProblem *ry_place_problem_new(const RyScenario *scenario, const char *free_list,
                                     const RyProgress *progress, GError **error);
void ry_place_problem_free(RyPlaceProblem *problem);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RyPlaceProblem, ry_place_problem_free)

/* One way to place the job. */
typedef struct {
    GArray *nodes; /* guint, in order; NULL for no placement */
    const char *order;
    RyPolicyChoice policy;
    double step_s; /* once it is simulated */
} RyPlaced;

/* The copy shares the nodes, and is cleared by itself. */
static inline RyPlaced ry_placed_copy(const RyPlaced *placed)
{
    g_array_ref(placed->nodes);
    return *placed;
}

static inline void ry_placed_clear(RyPlaced *placed)
{
    g_clear_pointer(&placed->nodes, g_array_unref);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RyPlaced, ry_placed_clear)

/* As a hostlist, in order. */
char *ry_place_hostlist(const RyPlaceProblem *problem, const GArray *nodes);

/* One case, whose settings give the scenario this placement. */
RyCases *ry_place_settings(const RyPlaceProblem *problem, const RyPlaced *placed);

/* Of the scenario with just those settings, so that `run` repeats it. */
RyRun *ry_place_run(const RyPlaceProblem *problem, const RyPlaced *placed,
                    const RyRunOptions *options, GError **error);
