/* Finds which candidates are faster than all cheaper ones, simulating only those whose bounds leave
 * them a chance. Unless it is stopped, nothing depends on the clock or on the number of threads. */
#pragma once

#include "design/curves.h"
#include "design/mappings.h"

/* Times that differ by less than this share are a tie, which the cheaper fabric wins. */
#define RY_SAME_TIME 1e-5

typedef struct {
    guint fabric, mapping; /* indices */
    double price, time;    /* the time is as from ry_mappings_time */
} RyFrontierPoint;

typedef struct {
    const RyMappings *mappings;
    const GArray *fabrics; /* RyFabric, cheapest first */
    RyWorkers workers;
    RyCurves *curves;
    GArray *outcomes;           /* by mapping, and then by fabric */
    double effort, last_effort; /* events simulated for awkward fabrics, and for the latest */
    guint simulated;            /* probes too */
    GError *refusal;            /* of the first candidate that could not run */
    gboolean was_stopped;
} RyFrontier;

RyFrontier ry_frontier_new(const RyMappings *mappings, const GArray *fabrics,
                           const RyWorkers *workers);
void ry_frontier_clear(RyFrontier *frontier);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RyFrontier, ry_frontier_clear)

typedef struct {
    double gap;            /* a candidate is simulated only if it could save this share */
    gboolean only_fastest; /* within the budget, so that cheaper candidates must beat it too */
    /* A fabric is awkward if its leaves cut across the jobs' groups. It then folds only by the
     * nodes that the two have in common, its grain, and with a grain of 1 takes thirty times as
     * long to simulate. None is begun below this grain, or once the effort has reached this. */
    guint least_grain;
    double most_effort;
    double budget;                  /* infinite for none */
    double done_before, done_after; /* shares of the whole work, for progress */
} RyFrontierPass;

/* Goes on until no candidate could save more than the gap on those that cost no more. */
void ry_frontier_refine(RyFrontier *frontier, RyFrontierPass pass);

/* RyFrontierPoint: those simulated that are faster than all cheaper ones, cheapest first. */
GArray *ry_frontier_points(const RyFrontier *frontier);

/* By their bounds, the most that a fabric not simulated could save on those no dearer. */
double ry_frontier_gap(const RyFrontier *frontier);

/* Hands over the run of a point, and adds its settings to `cases` as one. Threads may take
 * different ones at once. */
RyRun *ry_frontier_take_run(const RyFrontier *frontier, const RyFrontierPoint *point,
                            RyCases *cases, GError **error);
