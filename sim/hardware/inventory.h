/* The parts that a cluster is built from.
 *
 * A port runs at the NIC's rate. With several planes it is split into as many cables, which share
 * its transceiver, so a switch reaches that many times as many others. */
#pragma once

#include "hardware/parts.h"
#include "hardware/topology.h"

typedef struct {
    guint64 gpus, nodes, nics, islands;
    guint64 switches, cables, copper_cables, optics, long_haul_optics;
    double long_haul_m;
    RyTierParts tiers[RY_MAX_TIERS];
} RyInventory;

/* The parts of the whole cluster, or of one that grows just enough to hold `nodes`. */
RyInventory ry_topology_inventory(const RyTopology *topology, guint nodes);

/* How many rails a tier keeps apart. */
static inline guint ry_tier_rails(RyWiring wiring, guint tier, guint ports_per_node)
{
    return wiring == RY_WIRING_RAIL_ONLY || (wiring == RY_WIRING_RAIL && tier == 0) ? ports_per_node
                                                                                    : 1;
}

/* The switches on one rail of a full group of a regular tier, in one plane. */
guint ry_inventory_group_switches(const RyTopology *topology, guint tier);
