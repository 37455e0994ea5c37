#include "collective/all_to_all.h"

#include <stdlib.h>

#include "base/numbers.h"
#include "hardware/clos.h"
#include "hardware/route.h"
#include "hardware/scale_up.h"

/* Sums of many loads leave this much rounding where they should cancel. */
#define NOTHING 1e-7

typedef struct {
    RyEndpoint endpoint;
    guint position;
} Member;

/* The members, by GPU, that lie in some stretch of the cluster. */
typedef struct {
    guint first, end;
} Range;

typedef struct {
    RyFootprint *footprint;
    const RyNetwork *network;
    const Member *members;
    guint size, rails;
    double *before;    /* [member][rail]: the peers' weight before that member, on that rail */
    double least_peer; /* the least weight of any peer */
} PeerTable;

gboolean ry_all_to_all_is_regular(const RyNetwork *network)
{
    return network->kind == &RY_CLOS && network->topology->routing == RY_ROUTING_SPRAY &&
           network->planes == 1 && !network->has_dead_links &&
           (network->joins_rails || ry_route_relays(network));
}

static int by_gpu(const void *a, const void *b)
{
    return ry_compare(((const Member *)a)->endpoint.gpu, ((const Member *)b)->endpoint.gpu);
}

/* The members from `index` on whose GPUs are below `limit`. */
static Range range_below(const PeerTable *table, guint index, guint64 limit)
{
    Range range = {index, index};
    while (range.end < table->size && table->members[range.end].endpoint.gpu < limit)
        range.end++;
    return range;
}

/* Moves `range` on to the members in the same block of `gpus` as member `index`. */
static void follow(const PeerTable *table, Range *range, guint index, guint64 gpus)
{
    if (index >= range->end)
        *range = range_below(table, index, (table->members[index].endpoint.gpu / gpus + 1) * gpus);
}

static void follow_domain(const PeerTable *table, Range *range, guint index)
{
    if (index < range->end)
        return;
    guint domain = ry_network_domain(table->network, table->members[index].endpoint.gpu);
    *range = range_below(table, index,
                         ry_topology_domain_first_gpu(table->network->topology, domain + 1));
}

static double weight_in(const PeerTable *table, Range range, guint rail)
{
    return table->before[(gsize)range.end * table->rails + rail] -
           table->before[(gsize)range.first * table->rails + rail];
}

/* Loads this member's half of its connections with the peers on one rail. `ranges` are its domain
 * and then its group in each tier. */
static void load_rail(const PeerTable *table, RyEndpoint own, double weight, guint rail,
                      const Range *ranges, guint direction)
{
    const RyTopology *topology = table->network->topology;
    RyLoad *load = &table->footprint->load;
    gboolean relays = ry_route_relays(table->network);
    guint port =
        relays && direction == RY_UP ? own.port - own.port % table->rails + rail : own.port;
    gboolean crosses_rails = !relays && own.port % table->rails != rail;

    double nearer = weight_in(table, ranges[0], rail);
    for (guint t = 0; t < topology->tier_count; t++) {
        if (crosses_rails && topology->tiers[t].rails > 1)
            continue;
        Range within = {MIN(ranges[0].first, ranges[t + 1].first),
                        MAX(ranges[0].end, ranges[t + 1].end)};
        double peers = weight_in(table, within, rail) - nearer;
        if (peers < NOTHING)
            continue;
        nearer += peers;
        ry_route_to_port(table->network, own.gpu, port, direction, weight * peers, load);
        for (guint below = 0; below < t; below++)
            ry_load_add(load, ry_clos_uplink(table->network, below, port, direction),
                        weight * peers);
        if (direction == RY_UP)
            ry_footprint_count(table->footprint, ry_clos_reach(topology, t), weight * peers);
        /* One side's weights are all alike, so in one direction this is the fullest pair's. */
        if (topology->has_distance)
            ry_footprint_limit(table->footprint, ry_clos_reach(topology, t),
                               weight * table->least_peer);
    }
}

/* On a mesh each pair has a link of its own, which is loaded from the sender's side. */
static void load_mesh(const PeerTable *table, guint index, Range domain, double weight,
                      const double *peers)
{
    for (guint i = domain.first; i < domain.end; i++)
        if (i != index)
            table->network->scale_up->route(
                table->network, table->members[index].endpoint.gpu, table->members[i].endpoint.gpu,
                weight * peers[table->members[i].position], &table->footprint->load);
}

static void load_halves(PeerTable *table, const double *own, const double *peers, guint direction)
{
    const RyTopology *topology = table->network->topology;
    guint rails = table->rails;
    table->least_peer = peers[0];
    for (guint i = 0; i < table->size; i++) {
        double *row = table->before + (gsize)(i + 1) * rails;
        for (guint rail = 0; rail < rails; rail++)
            row[rail] = (row - rails)[rail];
        row[table->members[i].endpoint.port % rails] += peers[table->members[i].position];
        table->least_peer = MIN(table->least_peer, peers[i]);
    }
    Range ranges[RY_MAX_LEVELS] = {{0}};
    for (guint i = 0; i < table->size; i++) {
        const Member *member = &table->members[i];
        follow_domain(table, &ranges[0], i);
        for (guint t = 0; t < topology->tier_count; t++) {
            guint64 nodes =
                topology->tiers[t].nodes ? topology->tiers[t].nodes : table->network->nodes;
            follow(table, &ranges[t + 1], i, nodes * topology->gpus_per_node);
        }
        double weight = own[member->position];
        double neighbours = -peers[member->position];
        for (guint rail = 0; rail < rails; rail++) {
            neighbours += weight_in(table, ranges[0], rail);
            load_rail(table, member->endpoint, weight, rail, ranges, direction);
        }
        if (neighbours < NOTHING)
            continue;
        if (!table->network->scale_up->is_mesh)
            ry_load_add(&table->footprint->load, ry_network_nvlink(member->endpoint.gpu, direction),
                        weight * neighbours);
        else if (direction == RY_UP)
            load_mesh(table, i, ranges[0], weight, peers);
        if (direction == RY_UP)
            ry_footprint_count(table->footprint, (RyReach){0}, weight * neighbours);
    }
}

void ry_all_to_all_lay(RyFootprint *footprint, const double *sends, const double *receives)
{
    const RyCommunicator *group = footprint->communicator;
    g_autofree Member *members = g_new(Member, group->size);
    for (guint i = 0; i < group->size; i++)
        members[i] = (Member){group->members[i], i};
    qsort(members, group->size, sizeof *members, by_gpu);
    guint rails = group->network->topology->tiers[0].rails;
    g_autofree double *before = g_new0(double, (gsize)(group->size + 1) * rails);
    PeerTable table = {footprint, group->network, members, group->size, rails, before, 0};
    load_halves(&table, sends, receives, RY_UP);
    load_halves(&table, receives, sends, RY_DOWN);
}
