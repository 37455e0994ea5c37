#include "place/locality.h"

#include <math.h>

#include "base/numbers.h"
#include "base/random.h"
#include "hardware/cabling.h"
#include "hardware/clos.h"
#include "hardware/graph.h"
#include "hardware/inventory.h"

/* Uplinks with less than this share of their nodes' rate are thin. */
#define THIN 0.96
/* A send borrows the NIC beside a dead one, so that the two share its rate. */
#define BORROWED 0.5
/* Stands for no rate at all, and can be divided by. */
#define CUT_OFF 1e-6

/* Stands for a tier, in a fabric of cables, whose regions are sites: they end where a cable leaves
 * the hall. */
#define SITES RY_NONE

/* The links out of one region. */
typedef struct {
    double capacity;
    double slowest; /* the health of the slowest that works, which sets a collective's pace */
    guint links, dead;
} Uplinks;

static void add_uplink(Uplinks *uplinks, const RyNetwork *network, guint link)
{
    double health = ry_network_health(network, link);
    uplinks->capacity += ry_network_link(network, link)->capacity;
    if (uplinks->links++ == 0)
        uplinks->slowest = 1;
    if (health > 0)
        uplinks->slowest = fmin(uplinks->slowest, health);
    else
        uplinks->dead++;
}

/* Takes `region`. */
static void add_tier(RyLocality *locality, const RyNetwork *network, guint *region, guint count,
                     const Uplinks *uplinks, gboolean is_far)
{
    RyRegions *level = &locality->levels[locality->level_count++];
    *level = (RyRegions){region, count, g_new(double, count), is_far};
    double node_rate = network->port_rate * network->topology->ports_per_node;
    g_autofree double *offered = g_new0(double, count);
    for (guint node = 0; node < locality->nodes; node++) {
        const Uplinks *above = &uplinks[region[node]];
        double health =
            above->links ? above->slowest * (above->links - above->dead) / above->links : 1;
        locality->health[node] = fmin(locality->health[node], fmax(health, CUT_OFF));
        if (health < 1)
            locality->likeness[node] = ry_hash(locality->likeness[node], region[node] + 1);
        offered[region[node]] += node_rate;
    }
    for (guint r = 0; r < count; r++) {
        level->uplinks[r] = fmax(uplinks[r].capacity * uplinks[r].slowest, CUT_OFF * node_rate);
        level->is_thin |= level->uplinks[r] < THIN * offered[r];
    }
}

static void add_regular_tier(RyLocality *locality, const RyNetwork *network, guint tier)
{
    const RyTopology *topology = network->topology;
    const RyTier *spec = &topology->tiers[tier];
    guint count = ry_tier_group(spec, locality->nodes - 1) + 1;
    if (count < 2)
        return;
    guint *region = g_new(guint, locality->nodes);
    for (guint node = 0; node < locality->nodes; node++)
        region[node] = ry_tier_group(spec, node);
    g_autofree Uplinks *uplinks = g_new0(Uplinks, count);
    guint ports = spec->nodes * topology->ports_per_node;
    for (guint group = 0; group < count; group++)
        for (guint link = ry_clos_uplink(network, tier, group * ports, RY_UP);
             link < ry_clos_uplink(network, tier, (group + 1) * ports, RY_UP); link += 2)
            add_uplink(&uplinks[group], network, link);
    add_tier(locality, network, region, count, uplinks, spec[1].distance_m > 0);
}

static gboolean join_labels(guint *a, guint *b)
{
    gboolean differed = *a != *b;
    *a = *b = MIN(*a, *b);
    return differed;
}

/* Cables between leaves, as in a torus, lead out of a leaf's region. */
static gboolean stays_inside(const RyCabling *cabling, const RyTrunk *trunk, guint tier)
{
    return tier == SITES ? trunk->length_m <= RY_HALL_REACH_M
                         : tier > 0 && ry_cabling_upper_tier(cabling, trunk) <= tier;
}

/* For each node and then each switch, the lowest node that it reaches without going above `tier`.
 */
static guint *label_below(const RyTopology *topology, guint tier)
{
    const RyCabling *cabling = topology->cabling;
    guint nodes = topology->node_count;
    guint *labels = g_new0(guint, nodes + cabling->switches->len);
    for (guint i = 0; i < nodes + cabling->switches->len; i++)
        labels[i] = i < nodes ? i : RY_NONE;
    for (gboolean spreads = TRUE; spreads;) {
        spreads = FALSE;
        for (guint port = 0; port < cabling->ports->len; port++)
            if (ry_cabling_port(cabling, port)->b != RY_NONE)
                spreads |= join_labels(&labels[port / topology->ports_per_node],
                                       &labels[nodes + ry_cabling_port(cabling, port)->b]);
        for (guint t = 0; t < cabling->trunks->len; t++) {
            const RyTrunk *trunk = ry_cabling_trunk(cabling, t);
            if (stays_inside(cabling, trunk, tier))
                spreads |= join_labels(&labels[nodes + trunk->a], &labels[nodes + trunk->b]);
        }
    }
    return labels;
}

static void add_cabled_tier(RyLocality *locality, const RyNetwork *network, guint tier)
{
    guint nodes = locality->nodes;
    g_autofree guint *labels = label_below(network->topology, tier);
    g_autofree guint *region = g_new0(guint, nodes);
    guint count = 0;
    for (guint node = 0; node < nodes; node++)
        region[node] = labels[node] == node ? count++ : region[labels[node]];
    if (count < 2)
        return;
    g_autofree Uplinks *uplinks = g_new0(Uplinks, count);
    for (guint link = network->first_fabric_link; link < network->first_host_link; link++) {
        RyLinkEnds ends = ry_graph_link_ends(network, link);
        guint from = labels[nodes + ends.from];
        if (from != RY_NONE && from != labels[nodes + ends.to])
            add_uplink(&uplinks[region[from]], network, link);
    }
    add_tier(locality, network, g_steal_pointer(&region), count, uplinks, tier == SITES);
}

static void add_domains(RyLocality *locality, const RyTopology *topology)
{
    g_autofree guint *region = g_new0(guint, locality->nodes);
    guint gpus = topology->gpus_per_node;
    for (guint node = 1; node < locality->nodes; node++)
        region[node] = region[node - 1] + (ry_topology_domain(topology, node * gpus) !=
                                           ry_topology_domain(topology, (node - 1) * gpus));
    guint count = region[locality->nodes - 1] + 1;
    if (count == locality->nodes)
        return;
    locality->domain = region;
    locality->levels[locality->level_count++] =
        (RyRegions){g_steal_pointer(&region), count, NULL, TRUE};
}

static void add_node(RyLocality *locality, const RyNetwork *network, guint node, gboolean is_shared)
{
    const RyTopology *topology = network->topology;
    guint ports = topology->ports_per_node;
    double health = 1;
    guint working = 0;
    guint64 likeness = 0;
    for (guint port = node * ports; port < (node + 1) * ports; port++) {
        double left = 0;
        for (guint plane = 0; plane < network->planes; plane++) {
            double share =
                ry_network_health(network, ry_network_plane_link(network, port, plane, RY_UP));
            left += share;
            likeness = ry_hash_double(likeness, share);
        }
        left /= network->planes;
        working += left > 0;
        health = fmin(health, left > 0 ? left : BORROWED);
        if (topology->cabling)
            likeness = ry_hash(likeness, ry_cabling_port(topology->cabling, port)->b);
    }
    if (is_shared)
        likeness = ry_hash(likeness, ry_tier_group(topology->tiers, node));
    /* A hash of the ends chooses each path. */
    if (topology->routing != RY_ROUTING_SPRAY)
        likeness = ry_hash(likeness, node);
    locality->nic_health[node] = locality->health[node] = working ? health : CUT_OFF;
    locality->likeness[node] = likeness;
}

static int smallest_first(const void *a, const void *b, G_GNUC_UNUSED gpointer data)
{
    return ry_compare(((const RyRegions *)b)->count, ((const RyRegions *)a)->count);
}

RyLocality *ry_locality_new(const RyTopology *topology, guint nodes, gboolean is_shared,
                            GError **error)
{
    g_autoptr(RyNetwork) network = ry_network_new(topology, nodes, error);
    if (!network)
        return NULL;
    RyLocality *locality = g_new(RyLocality, 1);
    *locality = (RyLocality){.nodes = network->nodes,
                             .nic_health = g_new(double, network->nodes),
                             .health = g_new(double, network->nodes),
                             .likeness = g_new(guint64, network->nodes),
                             .gpu_rate = network->port_rate * topology->ports_per_node /
                                         topology->gpus_per_node,
                             .nvlink_rate = network->nvlink_rate};
    for (guint node = 0; node < locality->nodes; node++)
        add_node(locality, network, node, is_shared);
    add_domains(locality, topology);
    for (guint tier = 0; tier + 1 < MAX(topology->tier_count, 2); tier++)
        (topology->cabling ? add_cabled_tier : add_regular_tier)(locality, network, tier);
    if (topology->cabling && topology->has_distance)
        add_cabled_tier(locality, network, SITES);
    g_qsort_with_data(locality->levels, (int)locality->level_count, sizeof(RyRegions),
                      smallest_first, NULL);
    return locality;
}

void ry_locality_free(RyLocality *locality)
{
    for (guint l = 0; l < locality->level_count; l++) {
        g_free(locality->levels[l].region);
        g_free(locality->levels[l].uplinks);
    }
    g_free(locality->nic_health);
    g_free(locality->health);
    g_free(locality->likeness);
    g_free(locality);
}

/* Regions are numbered as they first appear. */
guint64 ry_locality_shape(const RyLocality *locality, const guint *nodes, guint count)
{
    guint64 shape = 0;
    for (guint i = 0; i < count; i++)
        shape = ry_hash(shape, locality->likeness[nodes[i]]);
    for (guint l = 0; l < locality->level_count; l++) {
        const RyRegions *level = &locality->levels[l];
        g_autofree guint *numbers = g_new0(guint, level->count);
        for (guint i = 0, seen = 0; i < count; i++) {
            guint *number = &numbers[level->region[nodes[i]]];
            *number = *number ? *number : ++seen;
            shape = ry_hash(shape, *number);
        }
    }
    return shape;
}

static gboolean are_alike(const RyLocality *locality, guint a, guint b)
{
    for (guint l = 0; l < locality->level_count; l++)
        if (locality->levels[l].region[a] != locality->levels[l].region[b])
            return FALSE;
    return locality->likeness[a] == locality->likeness[b];
}

void ry_locality_tidy(const RyLocality *locality, guint *nodes, guint count)
{
    for (guint i = 0; i < count; i++) {
        guint lowest = i;
        for (guint j = i + 1; j < count; j++)
            if (nodes[j] < nodes[lowest] && are_alike(locality, nodes[i], nodes[j]))
                lowest = j;
        guint node = nodes[i];
        nodes[i] = nodes[lowest];
        nodes[lowest] = node;
    }
}
