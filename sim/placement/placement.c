#include "placement/placement.h"

#include "base/numbers.h"
#include "placement/host_names.h"
#include "placement/policies.h"
#include "placement/rank_map.h"

char *ry_placement_host(const RyPlacement *placement, const RyTopology *topology, guint node)
{
    return ry_host_names_name(placement->host_names, topology, node);
}

gboolean ry_placement_is_in_order(const RyPlacement *placement, const RyTopology *topology)
{
    for (guint rank = 0; rank < placement->size; rank++)
        if (placement->ranks[rank].gpu != rank ||
            placement->ranks[rank].port != ry_topology_port(topology, rank))
            return FALSE;
    return TRUE;
}

guint ry_placement_island_count(const RyPlacement *placement, const RyTopology *topology)
{
    if (!topology->cabling && topology->island_nodes == 0)
        return 1;
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    guint last = RY_NONE;
    for (guint rank = 0; rank < placement->size; rank++) {
        guint island = ry_topology_island(topology, ry_placement_node(placement, topology, rank));
        if (island != last)
            g_hash_table_add(seen, GUINT_TO_POINTER(island + 1));
        last = island;
    }
    return g_hash_table_size(seen);
}

static gboolean place_by_policy(RyPlacement *placement, const RyTopology *topology,
                                const RyPlan *plan, const RyOccupancy *occupancy, GError **error)
{
    guint gpus = topology->gpus_per_node;
    const RyPlacementRequest *request = &placement->request;
    const RyPolicy *policy = &RY_POLICY_TABLE[request->policy];
    g_autoptr(GArray) nodes = g_array_new(FALSE, FALSE, sizeof(guint));
    RyAllocation allocation = {topology, plan, request, nodes,
                               .needed = (guint)ry_ceil_div(plan->gpus, gpus)};
    g_autofree guint *slots = g_new(guint, plan->gpus);
    if (!ry_allocation_init(&allocation, placement->host_names, occupancy,
                            policy->wants(&allocation), error) ||
        !policy->lay(&allocation, slots, error))
        return FALSE;
    placement->named_islands = allocation.named_islands;
    for (guint rank = 0; rank < plan->gpus; rank++) {
        guint local = slots[rank] % gpus;
        placement->ranks[rank] = (RyEndpoint){slots[rank] - local + request->local_order[local],
                                              ry_topology_port(topology, slots[rank])};
    }
    return TRUE;
}

static gboolean occupy(const RyPlacement *placement, const RyTopology *topology,
                       const RyScenario *settings, RyOccupancy *occupancy, GError **error)
{
    for (guint rank = 0; rank < placement->size; rank++) {
        guint gpu = placement->ranks[rank].gpu;
        if (ry_occupancy_take(occupancy, topology, gpu))
            continue;
        g_autofree char *host =
            ry_placement_host(placement, topology, gpu / topology->gpus_per_node);
        RySetting given = placement->request.nodes ? RY_PLACEMENT_NODES : RY_PLACEMENT_RANK_MAP;
        return ry_refuse_setting(error, settings, given,
                                 "rank %u is put on GPU %u of %s, which another rank or an earlier "
                                 "job already has; give each a GPU of its own",
                                 rank, gpu % topology->gpus_per_node, host);
    }
    return TRUE;
}

RyPlacement *ry_placement_new(const RyTopology *topology, const RyPlan *plan,
                              RyOccupancy *occupancy, GError **error)
{
    g_autoptr(RyPlacement) placement = g_new0(RyPlacement, 1);
    placement->size = plan->gpus;
    placement->ranks = g_new0(RyEndpoint, plan->gpus);
    placement->host_names = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    if (!ry_placement_request_read(&placement->request, plan->settings, topology->gpus_per_node,
                                   error))
        return NULL;
    if (plan->is_aligned)
        placement->request.policy = RY_POLICY_ALIGNED;
    gboolean placed =
        placement->request.rank_map
            ? ry_rank_map_read(placement->request.rank_map, topology, placement->host_names,
                               placement->ranks, placement->size, error)
            : place_by_policy(placement, topology, plan, occupancy, error);
    if (!placed || !occupy(placement, topology, plan->settings, occupancy, error))
        return NULL;
    return g_steal_pointer(&placement);
}

void ry_placement_free(RyPlacement *placement)
{
    g_free(placement->request.local_order);
    g_free(placement->ranks);
    g_hash_table_unref(placement->host_names);
    g_free(placement);
}

RyJobNodes ry_placement_nodes(const RyPlacement *placement, const RyTopology *topology)
{
    RyJobNodes nodes = {g_array_new(FALSE, FALSE, sizeof(guint)),
                        g_array_new(FALSE, TRUE, sizeof(guint)), TRUE, TRUE};
    g_autoptr(GHashTable) places = g_hash_table_new(NULL, NULL); /* node to 1 + its place */
    for (guint rank = 0; rank < placement->size; rank++) {
        guint node = ry_placement_node(placement, topology, rank);
        if (!g_hash_table_contains(places, GUINT_TO_POINTER(node))) {
            g_array_append_val(nodes.numbers, node);
            g_array_set_size(nodes.sizes, nodes.numbers->len);
            g_hash_table_insert(places, GUINT_TO_POINTER(node), GUINT_TO_POINTER(nodes.sizes->len));
        }
        guint place = GPOINTER_TO_UINT(g_hash_table_lookup(places, GUINT_TO_POINTER(node)));
        guint local_rank = g_array_index(nodes.sizes, guint, place - 1)++;
        nodes.is_as_torchrun &= place == nodes.sizes->len &&
                                local_rank == placement->ranks[rank].gpu % topology->gpus_per_node;
    }
    for (guint i = 0; i < nodes.sizes->len; i++)
        nodes.is_even &= g_array_index(nodes.sizes, guint, i) * nodes.sizes->len == placement->size;
    return nodes;
}

void ry_job_nodes_clear(RyJobNodes *nodes)
{
    g_array_unref(nodes->numbers);
    g_array_unref(nodes->sizes);
}
