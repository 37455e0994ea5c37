/* Works out every default, last of all, so that each sees the user's final values. */
#pragma once

#include "scenario/scenario.h"

/* What a command needs of a scenario; it is not asked for the rest. */
typedef enum {
    RY_NEED_CLUSTER = 0, /* which has defaults for everything */
    RY_NEED_WORKLOAD = 1 << 0,
    RY_NEED_PLAN = 1 << 1,
} RyNeeds;

/* One scenario for each job, in order. Each has the job's own workload, plan and placement, a job
 * element with its name if there are several, and a copy of all that the jobs share. Exactly one
 * GPU is defined, with every figure. */
GPtrArray *ry_resolve(const RyScenario *scenario, RyNeeds needs, GError **error);

/* The inverse: one scenario that holds all the resolved jobs. */
RyScenario *ry_resolve_join(const GPtrArray *jobs);
