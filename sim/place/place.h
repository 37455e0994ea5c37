/* Chooses a job's nodes and their order from those that are free, and sets the choice beside the
 * first free nodes and beside a cluster that is all free. Every step in it is simulated. */
#pragma once

#include "place/mend.h"

typedef struct {
    RyPlaceProblem *problem;
    RyPlaced chosen;
    RyRun *run;
    GArray *nodes;   /* guint: those that the run uses, in the order of their ranks */
    RyRun *baseline; /* on the first free nodes; NULL if there is a `baseline_error` */
    GError *baseline_error;
    RyPlaced first_free;
    RyPlaced unfragmented; /* never slower than the chosen */
    GArray *mends;         /* RyMend */
    guint simulated;
    RyPlaced fastest; /* that the search found; the chosen may be safer */
    gboolean
        is_unlaunchable; /* the baseline is kept for being faster, in an order that cannot launch */
} RyPlacing;

typedef struct {
    const char *free_list; /* a hostlist */
    gboolean wants_mends;
    gboolean maps_links; /* for a page */
} RyPlaceOptions;

/* It borrows `scenario`. */
RyPlacing *ry_placing_new(const RyScenario *scenario, const RyPlaceOptions *options,
                          const RyWorkers *workers, GError **error);
void ry_placing_free(RyPlacing *placing);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RyPlacing, ry_placing_free)

/* Of the placed job in one of its runs. */
static inline const RyJobResult *ry_placing_result(const RyPlacing *placing, const RyRun *run)
{
    return &run->jobs[placing->problem->request.job];
}
