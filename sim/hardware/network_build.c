/* Builds a network: the links of its nodes, then those of its kind of fabric, then its faults. */
#include "base/random.h"
#include "hardware/clos.h"
#include "hardware/damage.h"
#include "hardware/graph.h"
#include "hardware/planes.h"
#include "hardware/scale_up.h"

/* A flowlet takes a new path at each gap in its connection. Over one transfer that acts like this
 * many independent paths: between ECMP's one and spray's all. */
#define FLOWLET_PIECES 8

/* A port of several NICs opens a connection on each. */
static guint count_pieces(const RyTopology *topology)
{
    if (topology->routing == RY_ROUTING_SPRAY)
        return 1;
    return ry_topology_nics_per_port(topology) * topology->queue_pairs *
           (topology->routing == RY_ROUTING_FLOWLET ? FLOWLET_PIECES : 1);
}

static gboolean add_node_links(RyNetwork *network, GError **error)
{
    const RyTopology *topology = network->topology;
    guint64 scale_up = (guint64)network->nodes * topology->gpus_per_node * network->links_per_gpu;
    guint ports = network->nodes * topology->ports_per_node * network->planes;
    if (!ry_network_check_room(network, scale_up + 2ULL * ports,
                               "fewer GPUs, fewer planes or a smaller mesh", error))
        return FALSE;
    ry_network_add_local_pairs(network, (guint)ry_ceil_div(scale_up, 2), 0,
                               ry_scale_up_rate(network, 2));
    network->first_port_link = network->links->len;
    ry_network_add_pairs(network, ports, 1, topology->port_bandwidth / network->planes, 0);
    network->first_fabric_link = network->links->len;
    return TRUE;
}

RyNetwork *ry_network_new(const RyTopology *topology, guint nodes, GError **error)
{
    const RyLinkEfficiency *efficiency = &topology->efficiency;
    g_autoptr(RyNetwork) network = g_new0(RyNetwork, 1);
    network->topology = topology;
    network->nodes = topology->node_count ? topology->node_count : nodes;
    network->port_rate = topology->port_bandwidth * efficiency->fabric;
    network->nvlink_rate =
        topology->nvlink_bandwidth * efficiency->nvlink_at_site * efficiency->nvlink_in_nccl;
    network->host_rate = topology->host_bandwidth * efficiency->host;
    network->planes = ry_planes_count_apart(topology);
    network->pieces = count_pieces(topology);
    network->seed = ry_random_seed(topology->seed, RY_STREAM_ROUTING, 0);
    network->kind = topology->cabling ? &RY_GRAPH : &RY_CLOS;
    ry_scale_up_choose(network);

    network->health = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    network->nic_health = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    network->links = ry_links_new();
    if (!add_node_links(network, error) || !network->kind->build(network, error) ||
        !ry_damage_apply(network, error))
        return NULL;
    network->first_host_link = network->links->len;
    return g_steal_pointer(&network);
}

void ry_network_free(RyNetwork *network)
{
    if (network->fabric)
        network->kind->free(network);
    ry_links_unref(network->links);
    g_hash_table_unref(network->health);
    g_hash_table_unref(network->nic_health);
    g_free(network);
}
