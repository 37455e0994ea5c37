/* A fabric given switch by switch and cable by cable. Tiers and islands are worked out from the
 * graph: a switch's tier is its distance from the nearest node. */
#pragma once

#include "base/numbers.h"
#include "hardware/parts.h"
#include "hardware/topology.h"

#define RY_MAX_CABLES (1 << 23)

typedef struct {
    char *name;
    guint tier;
    double latency_s;
} RySwitch;

/* All the cables between two switches, or between a port and its switch. */
typedef struct {
    guint a, b; /* switches; for a port, `b` is its switch, or RY_NONE if it has no cable */
    guint cables;
    double bandwidth; /* of all the cables together, in one direction */
    double length_m;  /* of the longest */
} RyTrunk;

struct RyCabling {
    GArray *switches;           /* RySwitch */
    GHashTable *switch_numbers; /* name to number + 1 */
    GArray *trunks;             /* RyTrunk, between switches */
    GHashTable *trunk_numbers;  /* a pair of switches to their trunk's number + 1 */
    double cable_count;
    gboolean learns_hosts; /* from the cables, since fabric.hosts does not list them */
    GArray *ports;         /* RyTrunk, one for each port */
    RyTierParts parts[RY_MAX_TIERS];
    double oversubscription[RY_MAX_TIERS]; /* as built; 0 at the top */
    double shortfall; /* of its thinnest cables, if it is no tree and can block; otherwise 0 */
};

/* Gives the topology an empty cabling. Add the switches, then the cables, and then find
 * its structure. */
gboolean ry_cabling_begin(RyTopology *topology, GError **error);
void ry_cabling_free(RyCabling *cabling);

gboolean ry_cabling_add_switches(RyCabling *cabling, const char *hostlist, double latency_s,
                                 GError **error);

/* Lays `cables` from each name in one hostlist to each in the other. */
gboolean ry_cabling_add_cables(RyTopology *topology, const char *from_list, const char *to_list,
                               RyTrunk cables, GError **error);

/* The switch's number, or RY_NONE if no switch has the name. */
guint ry_cabling_find_switch(const RyCabling *cabling, const char *name);
/* The number of the trunk between two switches, or RY_NONE. */
guint ry_cabling_find_trunk(const RyCabling *cabling, guint a, guint b);

static inline RySwitch *ry_cabling_switch(const RyCabling *cabling, guint index)
{
    return &g_array_index(cabling->switches, RySwitch, index);
}

static inline RyTrunk *ry_cabling_trunk(const RyCabling *cabling, guint index)
{
    return &g_array_index(cabling->trunks, RyTrunk, index);
}

static inline RyTrunk *ry_cabling_port(const RyCabling *cabling, guint port)
{
    return &g_array_index(cabling->ports, RyTrunk, port);
}

static inline guint ry_cabling_upper_tier(const RyCabling *cabling, const RyTrunk *trunk)
{
    return MAX(ry_cabling_switch(cabling, trunk->a)->tier,
               ry_cabling_switch(cabling, trunk->b)->tier);
}

/* The end of a trunk for which it is an uplink, or RY_NONE if both are in one tier. */
static inline guint ry_cabling_lower_end(const RyCabling *cabling, const RyTrunk *trunk)
{
    guint a = ry_cabling_switch(cabling, trunk->a)->tier;
    guint b = ry_cabling_switch(cabling, trunk->b)->tier;
    return a == b ? RY_NONE : a < b ? trunk->a : trunk->b;
}

/* Each gives a bandwidth for each switch, and the caller frees it: what the nodes on the switch can
 * send it, what those and the switches below can, and what its uplinks carry. */
double *ry_cabling_node_bandwidths(const RyTopology *topology);
double *ry_cabling_supplies(const RyTopology *topology);
double *ry_cabling_uplink_bandwidths(const RyCabling *cabling);

/* Takes "node3:1" apart. Without a colon the NIC is RY_NONE, which means all. */
char *ry_cabling_split_nic(const char *name, guint *nic);
