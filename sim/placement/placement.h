/* Which GPU each rank of a job runs on. A job is given nodes, and a policy lays its ranks on them.
 */
#pragma once

#include "hardware/network.h"
#include "hardware/topology.h"
#include "placement/occupancy.h"
#include "placement/request.h"
#include "plan/plan.h"

typedef struct {
    RyPlacementRequest request;
    guint size;
    RyEndpoint *ranks;
    GHashTable *host_names; /* node + 1 to what the user called it, where nodes have no names */
    guint named_islands;    /* how many islands placement.islands takes nodes from */
} RyPlacement;

/* Places the job on GPUs that are free, and marks them as taken. */
RyPlacement *ry_placement_new(const RyTopology *topology, const RyPlan *plan,
                              RyOccupancy *occupancy, GError **error);
void ry_placement_free(RyPlacement *placement);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RyPlacement, ry_placement_free)

static inline guint ry_placement_node(const RyPlacement *placement, const RyTopology *topology,
                                      guint rank)
{
    return placement->ranks[rank].gpu / topology->gpus_per_node;
}

char *ry_placement_host(const RyPlacement *placement, const RyTopology *topology, guint node);

/* Whether rank r is on GPU r, beside that GPU's own port. */
gboolean ry_placement_is_in_order(const RyPlacement *placement, const RyTopology *topology);

/* Counts the islands that hold a rank. */
guint ry_placement_island_count(const RyPlacement *placement, const RyTopology *topology);

/* A job's nodes, in the order of their first ranks. */
typedef struct {
    GArray *numbers, *sizes; /* guint: each node, and the ranks on it */
    gboolean is_even;
    gboolean is_as_torchrun; /* which starts consecutive ranks on a node's first GPUs */
} RyJobNodes;

RyJobNodes ry_placement_nodes(const RyPlacement *placement, const RyTopology *topology);
void ry_job_nodes_clear(RyJobNodes *nodes);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RyJobNodes, ry_job_nodes_clear)
