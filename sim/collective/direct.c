/* Operations made of sends and receives, all at once: all-to-all, gather, scatter and the sends of
 * pipelines and rings. */
#include <math.h>

#include "collective/algorithm.h"
#include "collective/all_to_all.h"
#include "collective/window.h"

/* NCCL has this many peers in flight on each channel. */
#define PEERS_PER_ROUND 8

static gboolean is_send(RyOperation operation)
{
    return operation == RY_SHIFT || operation == RY_SEND || operation == RY_SEND_BACK;
}

static gboolean is_all_to_all(RyOperation operation)
{
    return operation == RY_ALL_TO_ALL || operation == RY_DISPATCH || operation == RY_COMBINE;
}

static gboolean cost_direct(const RyNccl *nccl, const RyCommunicator *group, RyOperation operation,
                            RyCost *cost)
{
    if (!is_send(operation) && !is_all_to_all(operation) && operation != RY_GATHER &&
        operation != RY_SCATTER)
        return FALSE;
    gboolean local = group->domain_count == 1;
    double share =
        is_send(operation) ? 1 : (double)(group->size - (local ? 1 : group->widest)) / group->size;
    double local_rate = ry_scale_up_rate(group->network, is_send(operation) ? 2 : group->size);
    double s_per_byte = share / (local ? local_rate : group->network->port_rate);
    double efficiency = local                ? nccl->site.exchange_efficiency
                        : is_send(operation) ? nccl->site.send_efficiency
                                             : 1;
    *cost = (RyCost){
        .link_s_per_byte = s_per_byte,
        .port_s_per_byte = !local && is_all_to_all(operation) ? s_per_byte : 0,
        .floor_s_per_byte = efficiency < 1 ? s_per_byte / efficiency : 0,
        .local_hops = local,
        .network_hops = !local,
        .extra_rounds = is_send(operation) ? 0 : ceil((group->size - 1.0) / PEERS_PER_ROUND),
        .latencies = &RY_RING_LATENCIES,
        .simple_only = !local,
        .drag = is_send(operation) ? nccl->send_drag : nccl->collective_drag,
    };
    return TRUE;
}

static void add_send(RyFootprint *footprint, guint from, guint to, double volume)
{
    if (from != to && volume > 0)
        ry_footprint_edge(footprint, (RyEdge){from, to, .volume = volume, .may_relay = TRUE});
}

static void lay_all_to_all(RyFootprint *footprint, RyOperation operation)
{
    const RyCommunicator *group = footprint->communicator;
    guint size = group->size;
    g_autofree double *sends = g_new(double, size);
    g_autofree double *receives = g_new(double, size);
    for (guint i = 0; i < size; i++) {
        sends[i] = operation == RY_COMBINE ? ry_router_rank_load(group->router, i) : 1;
        receives[i] = operation == RY_DISPATCH ? ry_router_rank_load(group->router, i) : 1;
    }
    gboolean counted = !footprint->flows && ry_all_to_all_is_regular(group->network);
    if (!ry_footprint_begin(footprint, 1.0 / size, 1, counted ? size : (double)size * (size - 1)))
        return;
    footprint->window_bytes = ry_window_of_send(group, size - group->narrowest);
    if (counted) {
        ry_all_to_all_lay(footprint, sends, receives);
        return;
    }
    for (guint from = 0; from < size; from++)
        for (guint to = 0; to < size; to++)
            add_send(footprint, from, to, sends[from] * receives[to]);
}

static void lay_direct(RyFootprint *footprint, RyOperation operation)
{
    const RyCommunicator *group = footprint->communicator;
    guint size = group->size;
    if (is_all_to_all(operation)) {
        lay_all_to_all(footprint, operation);
        return;
    }
    if (!ry_footprint_begin(footprint, is_send(operation) ? 1 : 1.0 / size, 1, size))
        return;
    footprint->window_bytes =
        ry_window_of_send(group, is_send(operation) ? 1 : size - group->narrowest);
    for (guint member = 0; member < size; member++) {
        if (operation == RY_SHIFT)
            add_send(footprint, member, (member + 1) % size, 1);
        else if (operation == RY_SCATTER || operation == RY_SEND)
            add_send(footprint, 0, member, 1);
        else
            add_send(footprint, member, 0, 1);
    }
}

const RyAlgorithm RY_DIRECT = {"direct", cost_direct, lay_direct};
