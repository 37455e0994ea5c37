#include "collective/tuner.h"

#include <math.h>

#define MICROSECOND 1e-6

/* NCCL 2.30, src/graph/tuning.cc. */
const RyLatencies RY_RING_LATENCIES = {{6.6, 14, 8.4}, {0.6, 1.9, 3.4}, {2.7, 4, 14}};
const RyLatencies RY_TREE_LATENCIES = {{6.8, 14, 8.4}, {0.6, 1.25, 4}, {5, 8.5, 14}};

/* With one GPU in each domain nothing hides a network hop, so it takes as long as a tree's. */
const RyLatencies RY_LONE_RING_LATENCIES = {{6.6, 14, 8.4}, .network_hop = {5, 8.5, 14}};

/* Across nodes every hop of a ring waits for a proxy thread on the host. */
static const double LEAST_PROXIED_HOP[RY_PROTOCOLS] = {1, 1, 3};

/* LL spends half its bytes on flags, and LL128 eight of 128. */
static const double WIRE_BYTES[RY_PROTOCOLS] = {2, 128.0 / 120, 1};

/* LL's flags are polled by the host across nodes, which caps it near this many bytes a second. */
#define LL_NETWORK_RATE 25e9

static const RyAlgorithm *const ALGORITHMS[] = {&RY_RING,   &RY_TREE,     &RY_NVLS,
                                                &RY_SHARP,  &RY_PAT,      &RY_DIRECT,
                                                &RY_DEEPEP, &RY_HYBRIDEP, &RY_HOST_COPY};

static const RyAlgorithm *const FORCED[] = {[RY_ALGORITHM_RING] = &RY_RING,
                                            [RY_ALGORITHM_TREE] = &RY_TREE,
                                            [RY_ALGORITHM_NVLS] = &RY_NVLS,
                                            [RY_ALGORITHM_SHARP] = &RY_SHARP};

const char *ry_protocol_name(RyProtocol protocol)
{
    static const char *const NAMES[] = {"LL", "LL128", "Simple"};
    return NAMES[protocol];
}

static double hops_s(const RyNccl *nccl, const RyCost *cost, RyProtocol protocol)
{
    const RyLatencies *table = cost->latencies;
    double local = table->local_hop[protocol] * nccl->site.local_latency_ratio;
    double network = table->network_hop[protocol] * nccl->site.network_latency_ratio;
    if (cost->network_hops > 0 && table == &RY_RING_LATENCIES)
        local = MAX(local, LEAST_PROXIED_HOP[protocol] * nccl->site.network_latency_ratio);
    return MICROSECOND * (cost->local_hops * local + cost->network_hops * network +
                          cost->extra_rounds * (cost->network_hops > 0 ? network : local));
}

static double floor_of(const RyCost *cost, RyProtocol protocol)
{
    double least = cost->floor_s_per_byte * WIRE_BYTES[protocol];
    return protocol == RY_LL && cost->network_hops > 0 ? MAX(least, 1 / LL_NETWORK_RATE) : least;
}

/* Each chunk costs a handshake, and the first must pass every hop before the last hop works. The
 * best size of chunk balances the two. */
static double latency_of(const RyNccl *nccl, const RyCost *cost, RyProtocol protocol, double wire_s)
{
    if (!cost->latencies)
        return 0;
    double filling_s = nccl->site.local_latency_ratio * sqrt(nccl->site.chunk_latency_s * wire_s);
    if (!nccl->is_nccl)
        return filling_s;
    double base_s = cost->latencies->base[protocol] * nccl->site.local_latency_ratio * MICROSECOND;
    return cost->fixed_s + base_s + filling_s +
           MAX(hops_s(nccl, cost, protocol) - cost->overlap * wire_s, 0);
}

/* A forced algorithm that cannot serve a group, such as SHARP inside one node, leaves it to the
 * rest. */
static gboolean is_allowed(const RyNccl *nccl, const RyAlgorithm *algorithm, gboolean only_forced)
{
    if (nccl->algorithm != RY_ALGORITHM_AUTO && only_forced)
        return algorithm == FORCED[nccl->algorithm];
    if (algorithm == &RY_SHARP)
        return FALSE;
    return nccl->is_nccl ||
           (algorithm != &RY_TREE && algorithm != &RY_NVLS && algorithm != &RY_PAT);
}

static RyChoice cheapest(const RyNccl *nccl, const RyCommunicator *group, RyMessage message,
                         gboolean only_forced)
{
    RyChoice best = {0};
    double least_s = INFINITY;
    for (gsize i = 0; i < G_N_ELEMENTS(ALGORITHMS); i++) {
        RyCost cost;
        if (!is_allowed(nccl, ALGORITHMS[i], only_forced) ||
            !ALGORITHMS[i]->cost(nccl, group, message.operation, &cost))
            continue;
        if (cost.ramp_bytes > 0)
            cost.floor_s_per_byte +=
                cost.ramp_s_per_byte * cost.ramp_bytes / MAX(message.bytes, cost.ramp_bytes);
        gboolean simple_only = cost.simple_only || !nccl->is_nccl;
        for (RyProtocol protocol = simple_only ? RY_SIMPLE : 0; protocol < RY_PROTOCOLS;
             protocol++) {
            double s_per_byte =
                MAX(cost.link_s_per_byte * WIRE_BYTES[protocol], floor_of(&cost, protocol));
            double latency_s = latency_of(nccl, &cost, protocol, message.bytes * s_per_byte);
            if (latency_s + message.bytes * s_per_byte < least_s) {
                least_s = latency_s + message.bytes * s_per_byte;
                best = (RyChoice){ALGORITHMS[i], protocol, message.operation, cost,
                                  .protocol_latency_s = latency_s};
            }
        }
    }
    return best;
}

RyChoice ry_tuner_choose(const RyNccl *nccl, const RyCommunicator *group, RyMessage message)
{
    if (message.operation == RY_DELAY)
        return (RyChoice){.protocol = RY_SIMPLE, .protocol_latency_s = ry_message_delay_s(message)};
    if (message.operation == RY_BARRIER) {
        RyChoice choice = cheapest(nccl, group, (RyMessage){RY_ALL_REDUCE, 0}, FALSE);
        if (group->network->topology->has_distance)
            return (RyChoice){&RY_EMPTY_RING, RY_SIMPLE, RY_ALL_REDUCE,
                              .cost.network_hops = choice.cost.network_hops,
                              .protocol_latency_s = choice.protocol_latency_s};
        return (RyChoice){.protocol = RY_SIMPLE, .protocol_latency_s = choice.protocol_latency_s};
    }
    gboolean may_force = message.operation == RY_ALL_REDUCE || nccl->algorithm == RY_ALGORITHM_RING;
    RyChoice choice = cheapest(nccl, group, message, may_force);
    if (!choice.algorithm)
        choice = cheapest(nccl, group, message, FALSE);
    g_assert(choice.algorithm);
    const RyTopology *topology = group->network->topology;
    choice.groups_on_port = MAX((double)topology->gpus_per_node / topology->ports_per_node *
                                    group->channels / group->widest,
                                1);
    if (choice.laid_as == RY_REDUCE_SCATTER && choice.algorithm != &RY_NVLS)
        choice.laid_as = RY_ALL_GATHER;
    return choice;
}

/* A ring's data takes every edge in turn. A tree or an all-to-all has few hops and many edges, but
 * must still cross the longest: for an all-reduce, there and back. */
static double flight_s(const RyChoice *choice, const RyPattern *pattern)
{
    double hops = choice->cost.network_hops;
    double crossings = MIN(choice->laid_as == RY_ALL_REDUCE ? 2 : 1, hops);
    return RY_FIBRE_S_PER_M * MAX(hops * pattern->distance_m, crossings * pattern->longest_m);
}

gboolean ry_tuner_is_windowed(const RyChoice *choice, const RyPattern *pattern)
{
    return pattern->window_s_per_byte >
           MAX(choice->cost.link_s_per_byte, choice->cost.floor_s_per_byte);
}

RyTransfer ry_tuner_transfer(const RyNccl *nccl, const RyChoice *choice, const RyPattern *pattern,
                             double bytes)
{
    const RyCost *cost = &choice->cost;
    double wire = WIRE_BYTES[choice->protocol];
    double least = floor_of(cost, choice->protocol);
    /* The time that a slow site adds is its NICs' and their drivers', so groups that share a NIC
     * each wait for the others' too. */
    if (nccl->site.collective_speed < 1 && cost->network_hops > 0 &&
        ry_operation_is_collective(choice->laid_as))
        least = MAX(least, cost->link_s_per_byte * wire) *
                (1 + choice->groups_on_port * (1 / nccl->site.collective_speed - 1));
    double capped_share = pattern->cap_share > 0 ? pattern->cap_share : pattern->share;
    return (RyTransfer){
        .bytes = bytes * wire,
        .latency_s = choice->protocol_latency_s + cost->local_hops * nccl->site.nvlink_latency_s +
                     cost->network_hops * pattern->latency_s + flight_s(choice, pattern),
        .rate_cap = least > 0 ? capped_share * wire / least : (double)INFINITY,
        .drag = cost->drag,
    };
}
