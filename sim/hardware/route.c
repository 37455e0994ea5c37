#include "hardware/route.h"

#include "base/error.h"
#include "base/numbers.h"
#include "base/random.h"
#include "hardware/planes.h"
#include "hardware/scale_up.h"

gboolean ry_route_relays(const RyNetwork *network)
{
    return network->has_rails && (network->topology->pxn || !network->joins_rails) &&
           ry_topology_nvlink_spans_node(network->topology);
}

void ry_route_to_port(const RyNetwork *network, guint gpu, guint port, guint direction,
                      double weight, RyLoad *load)
{
    ry_load_add(load, ry_network_port_link(network, port, direction), weight);
    network->scale_up->route_to_port(network, gpu, port, direction, weight, load);
}

/* Fills in `shares` if there are several planes. */
static RyReach try_ports(RyNetwork *network, guint from, guint to, double *shares)
{
    if (!ry_network_port_works(network, from) || !ry_network_port_works(network, to))
        return (RyReach){.level = RY_NONE};
    RyReach reach = network->kind->reach(network, from, to);
    if (network->planes > 1 && reach.level != RY_NONE &&
        !ry_planes_share(network, from, to, shares))
        reach.level = RY_NONE;
    return reach;
}

/* Keeps the receiver's port if it can, and then one rail if it can. */
static RyReach find_detour(RyNetwork *network, guint *from, guint *to, double *shares)
{
    guint ports = network->topology->ports_per_node;
    guint from_first = *from - *from % ports;
    guint to_first = *to - *to % ports;
    for (guint i = 0; ry_topology_nvlink_spans_node(network->topology) && i < ports * ports; i++) {
        guint rail = (*to + i / ports) % ports;
        guint other_from = from_first + (rail + i) % ports;
        RyReach reach = try_ports(network, other_from, to_first + rail, shares);
        if (reach.level != RY_NONE) {
            *from = other_from;
            *to = to_first + rail;
            return reach;
        }
    }
    return (RyReach){.level = RY_NONE};
}

static void load_end(const RyNetwork *network, RyEndpoint end, guint direction, double weight,
                     const double *shares, RyLoad *load)
{
    for (guint plane = 0; plane < network->planes; plane++)
        ry_load_add(load, ry_network_plane_link(network, end.port, plane, direction),
                    weight * shares[plane]);
    network->scale_up->route_to_port(network, end.gpu, end.port, direction, weight, load);
}

RyReach ry_route(RyNetwork *network, const RyConnection *connection, RyLoad *load)
{
    RyEndpoint from = connection->from;
    RyEndpoint to = connection->to;
    double weight = connection->weight;
    if (ry_network_domain(network, from.gpu) == ry_network_domain(network, to.gpu)) {
        network->scale_up->route(network, from.gpu, to.gpu, weight, load);
        return (RyReach){0};
    }
    guint ports = network->topology->ports_per_node;
    if (connection->may_relay && ry_route_relays(network))
        from.port += to.port % ports - from.port % ports;
    double shares[RY_MAX_PLANES] = {1};
    RyReach reach = try_ports(network, from.port, to.port, shares);
    if (reach.level == RY_NONE)
        reach = find_detour(network, &from.port, &to.port, shares);
    if (reach.level == RY_NONE)
        return reach;

    load_end(network, from, RY_UP, weight, shares, load);
    load_end(network, to, RY_DOWN, weight, shares, load);
    guint64 hash = ry_hash(network->seed, connection->identity);
    guint pieces = network->pieces;
    for (guint plane = 0; plane < network->planes; plane++)
        for (guint piece = 0; shares[plane] > 0 && piece < pieces; piece++)
            network->kind->route(network, from.port, to.port, plane,
                                 weight * shares[plane] / pieces,
                                 ry_hash(hash, plane * pieces + piece), load);
    return reach;
}

gboolean ry_route_refuse(const RyNetwork *network, RyEndpoint from, RyEndpoint to, GError **error)
{
    const RyTopology *topology = network->topology;
    guint gpus = topology->gpus_per_node;
    g_autofree char *source = ry_topology_host(topology, from.gpu / gpus);
    g_autofree char *target = ry_topology_host(topology, to.gpu / gpus);
    const char *remedy = network->has_dead_links ? "mend a dead link or switch"
                         : network->joins_rails  ? "join their switches"
                                                 : "join the rails, which no NVLink bridges here, "
                                                   "with a tier above them and fabric.wiring=rail";
    return ry_refuse(error,
                     "the fabric is partitioned: there is no route from GPU %u of %s to GPU "
                     "%u of %s; %s, or place the job on other nodes with placement.nodes",
                     from.gpu % gpus, source, to.gpu % gpus, target, remedy);
}
