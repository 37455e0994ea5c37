/* The nodes that a job may use. */
#pragma once

#include "placement/occupancy.h"
#include "placement/request.h"
#include "plan/plan.h"

typedef struct {
    const RyTopology *topology;
    const RyPlan *plan;
    const RyPlacementRequest *request;
    GArray *nodes;       /* guint, in order; there may be more than the job needs */
    guint needed;        /* nodes that the job fills if it uses every GPU of each */
    guint named_islands; /* how many islands placement.islands takes nodes from */
} RyAllocation;

static inline gboolean ry_allocation_is_fixed(const RyAllocation *allocation)
{
    return allocation->request->nodes || allocation->request->islands;
}

/* Takes the nodes that the user named, or else the free ones: `wanted` of them in a cluster that
 * grows. `host_names` is as in host_names.h. */
gboolean ry_allocation_init(RyAllocation *allocation, GHashTable *host_names,
                            const RyOccupancy *occupancy, guint wanted, GError **error);

static inline guint ry_allocation_node(const RyAllocation *allocation, guint index)
{
    return g_array_index(allocation->nodes, guint, index);
}

/* Sets `error` to say that `nodes` are needed and there are too few. */
gboolean ry_allocation_refuse(const RyAllocation *allocation, guint nodes, GError **error);
