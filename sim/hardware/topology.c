#include "hardware/topology.h"

#include "base/error.h"
#include "base/hostlist.h"
#include "base/numbers.h"

guint ry_topology_domain(const RyTopology *topology, guint gpu)
{
    const RyRacks *racks = topology->racks;
    if (!racks)
        return gpu / topology->domain_gpus;
    guint node = gpu / topology->gpus_per_node;
    if (node < racks->nodes)
        return racks->domains[node];
    guint beyond = gpu - racks->nodes * topology->gpus_per_node;
    return racks->domain_count + beyond / topology->domain_gpus;
}

guint ry_topology_domain_first_gpu(const RyTopology *topology, guint domain)
{
    const RyRacks *racks = topology->racks;
    if (!racks)
        return domain * topology->domain_gpus;
    if (domain < racks->domain_count)
        return racks->first_nodes[domain] * topology->gpus_per_node;
    return racks->nodes * topology->gpus_per_node +
           (domain - racks->domain_count) * topology->domain_gpus;
}

guint ry_topology_domain_count(const RyTopology *topology, guint nodes)
{
    return ry_topology_domain(topology, MAX(nodes, 1) * topology->gpus_per_node - 1) + 1;
}

guint ry_topology_island(const RyTopology *topology, guint node)
{
    if (topology->node_islands)
        return topology->node_islands[node];
    return topology->island_nodes ? node / topology->island_nodes : 0;
}

guint ry_topology_island_count(const RyTopology *topology, guint nodes)
{
    return topology->node_islands ? topology->island_count
                                  : ry_topology_island(topology, MAX(nodes, 1) - 1) + 1;
}

char *ry_topology_host(const RyTopology *topology, guint node)
{
    return topology->hosts->len ? g_strdup(topology->hosts->pdata[node])
                                : g_strdup_printf("node%u", node);
}

gboolean ry_topology_find_host(const RyTopology *topology, const char *name, guint *node,
                               GError **error)
{
    if (topology->hosts->len > 0) {
        *node = GPOINTER_TO_UINT(g_hash_table_lookup(topology->host_numbers, name)) - 1;
        return *node != RY_NONE ||
               ry_refuse(error, "the topology has no node '%s'; its nodes are named like '%s'",
                         name, (char *)topology->hosts->pdata[0]);
    }
    *node = ry_hostlist_number(name);
    if (*node == RY_NONE)
        return ry_refuse(error,
                         "'%s' does not end in a node's number, as node12 does; to use "
                         "other names, list them in fabric.hosts",
                         name);
    if (topology->node_count && *node >= topology->node_count)
        return ry_refuse(error, "there is no node %u; the cluster's are 0 to %u", *node,
                         topology->node_count - 1);
    if (*node >= RY_MAX_GPUS / topology->gpus_per_node)
        return ry_refuse(error, "node %u is past the limit of %d GPUs", *node, RY_MAX_GPUS);
    return TRUE;
}
