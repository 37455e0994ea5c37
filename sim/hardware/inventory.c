#include "hardware/inventory.h"

#include <math.h>

#include "base/numbers.h"
#include "hardware/cabling.h"

static guint cables_on_switch(const RyTopology *topology)
{
    return topology->radix * topology->planes;
}

/* Switches that a rail needs for so many cables in a plane. A leaf is one switch whatever its size.
 */
static guint switches_for(const RyTopology *topology, guint tier, double cables)
{
    return tier == 0
               ? 1
               : (guint)MIN(MAX(ceil(cables / cables_on_switch(topology)), 1), RY_MAX_UPLINKS);
}

/* Uplinks of one rail of a group that holds `nodes`: no more than those nodes can use. */
static double uplinks_for(const RyTopology *topology, const RyTier *tier, guint nodes)
{
    double sent = nodes * topology->port_bandwidth * topology->ports_per_node / tier->rails;
    return fmin(ceil(sent * tier->uplinks / tier->uplink_bandwidth), tier->uplinks);
}

/* Cables that lead down from one rail of a group of `tier` that holds `nodes`. */
static double downlinks(const RyTopology *topology, guint tier, guint nodes)
{
    if (tier == 0)
        return (double)nodes * topology->nics_per_node / topology->tiers[0].rails;
    const RyTier *below = &topology->tiers[tier - 1];
    guint full = nodes / below->nodes;
    double uplinks =
        (double)full * below->uplinks + uplinks_for(topology, below, nodes % below->nodes);
    return uplinks * below->rails / topology->tiers[tier].rails;
}

guint ry_inventory_group_switches(const RyTopology *topology, guint tier)
{
    const RyTier *spec = &topology->tiers[tier];
    return switches_for(topology, tier, downlinks(topology, tier, spec->nodes) + spec->uplinks);
}

/* A top switch needs a port for each group and rail below it. Past its radix the tier is built as
 * a Clos network, in which every further layer turns half of its ports upwards. */
static guint extra_layers(const RyTopology *topology, guint index, guint nodes)
{
    if (index == 0 || index + 1 < topology->tier_count)
        return 0;
    const RyTier *below = &topology->tiers[index - 1];
    guint64 wanted = ry_ceil_div(nodes, below->nodes) * below->rails / topology->tiers[index].rails;
    guint radix = cables_on_switch(topology);
    guint layers = 0;
    for (guint64 reach = radix; reach < wanted; reach *= MAX(radix / 2, 2))
        layers++;
    return layers;
}

static RyTierParts tier_parts(const RyTopology *topology, guint index, guint nodes)
{
    const RyTier *tier = &topology->tiers[index];
    guint group_nodes = tier->nodes ? tier->nodes : nodes;
    guint full = nodes / group_nodes;
    guint rest = nodes % group_nodes;
    double full_down = downlinks(topology, index, group_nodes);
    double rest_down = downlinks(topology, index, rest);
    double rest_up = tier->uplinks ? uplinks_for(topology, tier, rest) : 0;
    guint64 switches = (guint64)full * switches_for(topology, index, full_down + tier->uplinks) +
                       (rest ? switches_for(topology, index, rest_down + rest_up) : 0);
    guint64 cables = (guint64)llround((full * full_down + rest_down) * tier->rails);
    guint extra = extra_layers(topology, index, nodes);
    switches += (guint64)extra * switches_for(topology, index, 2 * full_down);
    double fullest = full ? full_down + tier->uplinks : rest_down + rest_up;
    if (extra)
        fullest *= 2;
    double on_one = ceil(fullest / switches_for(topology, index, fullest));
    guint planes = topology->planes;
    return (RyTierParts){.switches = switches * tier->rails * planes,
                         .cables = cables * (1 + extra) * planes,
                         .ports = (guint)MIN(ceil(on_one / planes), RY_MAX_UPLINKS),
                         .extra_layers = extra};
}

/* Copper reaches only a switch in the node's own rack, and a NIC is split among planes optically. A
 * tier that spans a distance stands half way between its groups. */
static void sort_by_reach(const RyTopology *topology, guint index, RyTierParts *parts)
{
    double length_m = topology->tiers[index].distance_m / 2;
    gboolean is_copper =
        index == 0 && topology->wiring == RY_WIRING_TOR && topology->planes == 1 && length_m == 0;
    guint64 ports = parts->cables / topology->planes;
    parts->copper_cables = is_copper ? parts->cables : 0;
    parts->optics = is_copper ? 0 : 2 * ports;
    if (length_m > RY_HALL_REACH_M) {
        guint64 long_ports = ports / (1 + parts->extra_layers);
        parts->long_haul_optics = 2 * long_ports;
        parts->long_haul_m = (double)long_ports * length_m;
    }
}

RyInventory ry_topology_inventory(const RyTopology *topology, guint nodes)
{
    nodes = topology->node_count ? topology->node_count : nodes;
    RyInventory inventory = {.nodes = nodes, .gpus = (guint64)nodes * topology->gpus_per_node};
    inventory.nics = (guint64)nodes * topology->nics_per_node;
    inventory.islands = ry_topology_island_count(topology, nodes);
    for (guint t = 0; t < topology->tier_count; t++) {
        RyTierParts *parts = &inventory.tiers[t];
        *parts = topology->cabling ? topology->cabling->parts[t] : tier_parts(topology, t, nodes);
        sort_by_reach(topology, t, parts);
        inventory.switches += parts->switches;
        inventory.cables += parts->cables;
        inventory.copper_cables += parts->copper_cables;
        inventory.optics += parts->optics;
        inventory.long_haul_optics += parts->long_haul_optics;
        inventory.long_haul_m += parts->long_haul_m;
    }
    return inventory;
}
