/* Rings. Each channel enters a domain at one GPU, visits the rest over NVLink and leaves through a
 * port of its own, so a ring runs at the sum of a domain's ports. Broadcast and reduce are a ring
 * without its last edge. */
#include "collective/algorithm.h"

static gboolean is_rooted(RyOperation operation)
{
    return operation == RY_BROADCAST || operation == RY_REDUCE;
}

/* How many times the data goes round. */
static guint laps(RyOperation operation)
{
    return operation == RY_ALL_REDUCE ? 2 : 1;
}

/* The share of a message on each edge, over all channels: nccl-tests' bus bandwidth factor. */
static double edge_share(RyOperation operation, guint size)
{
    return is_rooted(operation) ? 1 : (double)laps(operation) * (size - 1) / size;
}

/* The pace of the SMs, or 0 if NVLink's own limits them. They take a chunk's steps in turn, and
 * its last only copies or adds what has arrived. That costs most in a small ring. */
static double floor_s_per_byte(const RyNccl *nccl, const RyCommunicator *group,
                               RyOperation operation)
{
    double tail = is_rooted(operation) ? 0 : nccl->site.ring_tail / group->size;
    double efficiency = group->domain_count > 1 ? nccl->site.ring_efficiency : 1;
    double share = edge_share(operation, group->size) + tail;
    return tail > 0 || efficiency < 1 ? share * ry_nvlink_s_per_byte(group) / efficiency : 0;
}

static gboolean cost_ring(const RyNccl *nccl, const RyCommunicator *group, RyOperation operation,
                          RyCost *cost)
{
    if (!ry_operation_is_collective(operation))
        return FALSE;
    double share = edge_share(operation, group->size);
    *cost = (RyCost){
        .link_s_per_byte = share * MAX(ry_network_s_per_byte(group), ry_nvlink_s_per_byte(group)),
        .port_s_per_byte = is_rooted(operation) ? 0 : share * ry_network_s_per_byte(group),
        .floor_s_per_byte = floor_s_per_byte(nccl, group, operation),
        .local_hops = laps(operation) * (group->size - group->domain_count),
        .network_hops = laps(operation) * (group->domain_count - 1),
        .overlap = is_rooted(operation) ? 0 : nccl->site.ring_overlap,
        .latencies = group->widest == 1 && !is_rooted(operation) ? &RY_LONE_RING_LATENCIES
                                                                 : &RY_RING_LATENCIES,
        .drag = ry_collective_drag(nccl, group),
    };
    return TRUE;
}

/* Adds a channel's edges in ring order, each needing the one before. */
static void lay_channel(RyFootprint *footprint, RyOperation operation, guint channel,
                        double connections)
{
    const RyCommunicator *group = footprint->communicator;
    guint edges = is_rooted(operation) ? group->size - 1 : group->size;
    guint first = channel * edges;
    guint index = 0;
    gboolean shares_link = group->network->topology->nvlink_wiring == RY_PCIE;
    for (guint d = 0; d < group->domain_count; d++) {
        const RyDomain *domain = &group->domains[d];
        const RyDomain *next = &group->domains[(d + 1) % group->domain_count];
        guint head = next == domain ? 0 : ry_domain_head(group, domain, channel);
        for (guint i = 0; i < domain->size && index < edges; i++, index++) {
            RyEdge edge = {ry_domain_member(group, domain, head + i),
                           ry_domain_member(group, domain, head + i + 1), connections,
                           .channel = channel, .among = domain};
            /* NCCL orders each domain so that a channel leaves on the rail it came in by. */
            if (i + 1 == domain->size && next != domain) {
                edge.from = edge.to;
                edge.to = ry_domain_member(group, next, ry_domain_head(group, next, channel));
                edge.among = NULL;
            } else if (i == 0 && next != domain && shares_link) {
                /* It is really the last member that sends to the head's NIC. Trading the two sends
                 * gives each GPU's link its true load. */
                edge.from = ry_domain_member(group, domain, head + domain->size - 1);
            }
            guint from = operation == RY_REDUCE ? edge.to : edge.from;
            edge.to = operation == RY_REDUCE ? edge.from : edge.to;
            edge.from = from;
            ry_footprint_edge(footprint, edge);
            if (!is_rooted(operation))
                ry_footprint_need(footprint, first + (index + edges - 1) % edges, 1);
            else if (operation == RY_BROADCAST ? index > 0 : index + 1 < edges)
                ry_footprint_need(footprint,
                                  operation == RY_BROADCAST ? first + index - 1 : first + index + 1,
                                  0);
        }
    }
}

static void lay_ring(RyFootprint *footprint, RyOperation operation)
{
    const RyCommunicator *group = footprint->communicator;
    guint channels = group->domain_count > 1 ? group->channels : 1;
    double connections = group->domain_count > 1 ? 1 : RY_LOCAL_CHANNELS;
    guint steps =
        is_rooted(operation) ? ry_pipeline_steps(group->size) : laps(operation) * (group->size - 1);
    if (!ry_footprint_begin(footprint,
                            edge_share(operation, group->size) / (channels * connections), steps,
                            (double)channels * group->size))
        return;
    for (guint channel = 0; channel < channels; channel++)
        lay_channel(footprint, operation, channel, connections);
}

const RyAlgorithm RY_RING = {"ring", cost_ring, lay_ring};
