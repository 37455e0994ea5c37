#include "placement/allocation.h"

#include "base/error.h"
#include "base/numbers.h"
#include "placement/host_names.h"

static guint node_limit(const RyTopology *topology)
{
    return topology->node_count ? topology->node_count : RY_MAX_GPUS / topology->gpus_per_node;
}

static gboolean take_from_islands(RyAllocation *allocation, const RyOccupancy *occupancy,
                                  const char *list, GError **error)
{
    const RyTopology *topology = allocation->topology;
    g_auto(GStrv) parts = g_strsplit(list, "+", -1);
    guint islands = ry_topology_island_count(topology, node_limit(topology));
    if (g_strv_length(parts) > islands)
        return ry_refuse(error,
                         "%u islands are named, but the cluster has %u; an oversubscribed tier "
                         "makes islands",
                         g_strv_length(parts), islands);
    for (guint island = 0; parts[island]; island++) {
        double wanted = 0;
        if (!ry_units_parse(RY_UNIT_COUNT, parts[island], &wanted, error))
            return FALSE;
        guint taken = 0;
        guint end = topology->island_nodes
                        ? MIN((island + 1) * topology->island_nodes, node_limit(topology))
                        : node_limit(topology);
        for (guint node = island * topology->island_nodes; node < end && taken < wanted; node++) {
            if (ry_topology_island(topology, node) == island &&
                ry_occupancy_is_free(occupancy, topology, node)) {
                g_array_append_val(allocation->nodes, node);
                taken++;
            }
        }
        if (taken < wanted)
            return ry_refuse(error, "island %u has %u free nodes, not %.0f", island, taken, wanted);
        allocation->named_islands += taken > 0;
    }
    return TRUE;
}

gboolean ry_allocation_refuse(const RyAllocation *allocation, guint nodes, GError **error)
{
    const RyScenario *settings = allocation->plan->settings;
    RySetting given = allocation->request->nodes ? RY_PLACEMENT_NODES : RY_PLACEMENT_ISLANDS;
    RyText policy = ry_choice_word(RY_PLACEMENT_POLICY, allocation->request->policy);
    guint have = allocation->nodes->len;
    if (ry_allocation_is_fixed(allocation))
        return ry_refuse_setting(error, settings, given,
                                 "placement.%s gives %u nodes, but plan.gpus=%u placed %s needs %u",
                                 ry_setting_spec(given)->attribute, have, allocation->plan->gpus,
                                 policy.text, nodes);
    return ry_refuse_setting(
        error, settings, RY_PLAN_GPUS,
        "plan.gpus=%u placed %s needs %u nodes, but the cluster has %u free (%u "
        "GPUs)%s; use fewer GPUs or a larger topology",
        allocation->plan->gpus, policy.text, nodes, have,
        have * allocation->topology->gpus_per_node,
        allocation->topology->node_count ? "" : " within the size limit");
}

gboolean ry_allocation_init(RyAllocation *allocation, GHashTable *host_names,
                            const RyOccupancy *occupancy, guint wanted, GError **error)
{
    const RyTopology *topology = allocation->topology;
    const RyScenario *settings = allocation->plan->settings;
    const RyPlacementRequest *request = allocation->request;
    if (request->nodes &&
        !ry_host_names_find_list(host_names, topology, request->nodes, allocation->nodes, error))
        return ry_blame(error, settings, request->element, RY_PLACEMENT_NODES);
    if (request->islands && !take_from_islands(allocation, occupancy, request->islands, error))
        return ry_blame(error, settings, request->element, RY_PLACEMENT_ISLANDS);
    for (guint node = 0; !ry_allocation_is_fixed(allocation) && node < node_limit(topology) &&
                         (topology->node_count || allocation->nodes->len < wanted);
         node++)
        if (ry_occupancy_is_free(occupancy, topology, node))
            g_array_append_val(allocation->nodes, node);
    return allocation->nodes->len >= allocation->needed ||
           ry_allocation_refuse(allocation, allocation->needed, error);
}
