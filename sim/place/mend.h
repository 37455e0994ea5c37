/* Which busy nodes would be worth waiting for. */
#pragma once

#include "place/search.h"

/* A step that is longer than another by less than this share is as good. */
#define RY_AS_GOOD 0.01

/* Busy nodes to wait for, and the placement that they allow. */
typedef struct {
    GArray *added;          /* guint, rising: the nodes of `placed` that are not free */
    RyPlaced placed;        /* simulated */
    gboolean fills_domains; /* they were chosen by NVLink domain, and otherwise by island */
} RyMend;

/* RyMend: each has more nodes than the one before and is faster, and the last is as good as
 * `unfragmented`. Empty if `step_s` already is. NULL if the work is cancelled. */
GArray *ry_mends_new(const RyPlaceProblem *problem, double step_s, const RyPlaced *unfragmented,
                     const RyWorkers *workers, RyEffortSpent *spent, GError **error);
