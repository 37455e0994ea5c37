/* The ways to lay the jobs on a fabric: each is a case with the settings of a plan, a rank order
 * and a placement policy, as far as the user left those open. */
#pragma once

#include "base/parallel.h"
#include "design/requirements.h"
#include "run/run.h"
#include "scenario/cases.h"

typedef struct {
    const RyRequirements *requirements;
    gint64 deadline_us; /* of the whole study, on the monotonic clock; 0 for none */
    RyCases *cases;
    guint nodes;       /* of the cluster to build */
    guint spare_nodes; /* of those, added only to be left idle by an aligned placement */
    GArray *units;     /* guint: runs of nodes that an NVLink domain, a group or a job takes */

    /* Of the first plan, packed on the reference fabric. `events` are of its aligned run, if that
     * was chosen. */
    double *steps_s; /* for each job */
    guint64 events;
    gboolean has_quick_results; /* they need no further runs, for advice or for each job alone */
} RyMappings;

/* Chooses them on the reference fabric. A cluster that grows gets the spare nodes of an aligned
 * placement only if they save more GPU time than they add. */
RyMappings *ry_mappings_new(const RyRequirements *requirements, const RyWorkers *workers,
                            gint64 deadline_us, GError **error);
void ry_mappings_free(RyMappings *mappings);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RyMappings, ry_mappings_free)

/* Searches for the plan again on the fabric that a case describes, and adds what is new. */
void ry_mappings_add_for(RyMappings *mappings, const RyCase *fabric, const RyWorkers *workers);

/* The jobs' steps as one number: their mean, by GPUs, over those on the reference fabric. */
double ry_mappings_time(const RyMappings *mappings, const RyRun *run);
