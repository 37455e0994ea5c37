/* A scenario made ready: settings resolved, the cluster built, and each job checked and placed. */
#pragma once

#include "hardware/inventory.h"
#include "run/job.h"
#include "scenario/resolve.h"

typedef struct {
    GPtrArray *settings; /* RyScenario, resolved, one for each job */
    RyTopology *topology;
    RyJob *jobs;
    guint job_count;
    guint nodes; /* from the first up to the last that is used */
} RySetup;

/* Jobs that have a plan are placed. */
RySetup *ry_setup_new(const RyScenario *scenario, RyNeeds needs, GError **error);
void ry_setup_free(RySetup *setup);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RySetup, ry_setup_free)

/* The last part of ry_setup_new, for jobs that have no placement yet. */
gboolean ry_setup_place(RySetup *setup, GError **error);

/* Whether its first job is placed in more than one NVLink domain. */
gboolean ry_setup_spans_domains(const RySetup *setup);

/* Of the whole cluster, or of as much of one that grows as the jobs need. With no job, that is one
 * group of its highest tier that has a size. */
RyInventory ry_setup_inventory(const RySetup *setup);
