#include "hardware/network.h"

#include <math.h>

#include "base/error.h"

gboolean ry_network_check_room(const RyNetwork *network, guint64 more, const char *remedy,
                               GError **error)
{
    return network->links->len + more <= RY_MAX_LINKS ||
           ry_refuse(error, "the fabric is past the limit of %d links; use %s", RY_MAX_LINKS,
                     remedy);
}

void ry_network_add_local_pairs(RyNetwork *network, guint count, guint level, double rate)
{
    RyLink link = {.capacity = rate, .contended_above = INFINITY, .count = 1, .kind = level};
    ry_links_add(network->links, link, 2 * count);
}

void ry_network_add_pairs(RyNetwork *network, guint count, guint level, double bandwidth,
                          double cables)
{
    double efficiency = network->topology->efficiency.contended;
    RyLink link = {.capacity = bandwidth * network->topology->efficiency.fabric,
                   .contended_above =
                       efficiency < 1 ? (float)MAX(cables, 1.0 / network->planes) : INFINITY,
                   .contended_factor = (float)efficiency,
                   .count = 1,
                   .kind = level};
    ry_links_add(network->links, link, 2 * count);
}

static guint first_of_pair(guint link)
{
    return link & ~1U;
}

double ry_network_health(const RyNetwork *network, guint link)
{
    const double *health =
        g_hash_table_lookup(network->health, GUINT_TO_POINTER(first_of_pair(link)));
    return health ? *health : 1;
}

void ry_network_degrade_pair(RyNetwork *network, guint link, double health)
{
    if (health == 1)
        return;
    link = first_of_pair(link);
    double left = health * ry_network_health(network, link);
    g_hash_table_insert(network->health, GUINT_TO_POINTER(link), g_memdup2(&left, sizeof left));
    RyLink degraded = *ry_network_link(network, link);
    degraded.capacity *= health;
    ry_links_set(network->links, link + RY_UP, degraded);
    ry_links_set(network->links, link + RY_DOWN, degraded);
    network->has_dead_links |= health == 0;
}

void ry_network_degrade_nic_in(RyNetwork *network, guint nic, guint plane, double health)
{
    guint nics_per_port = ry_topology_nics_per_port(network->topology);
    guint port = nic / nics_per_port;
    double before = 0;
    double after = 0;
    for (guint each = port * nics_per_port; each < (port + 1) * nics_per_port; each++) {
        gpointer key = GSIZE_TO_POINTER((gsize)each * network->planes + plane);
        const double *known = g_hash_table_lookup(network->nic_health, key);
        double left = known ? *known : 1;
        before += left;
        if (each == nic) {
            left *= health;
            g_hash_table_insert(network->nic_health, key, g_memdup2(&left, sizeof left));
        }
        after += left;
    }
    if (before > 0)
        ry_network_degrade_pair(network, ry_network_plane_link(network, port, plane, RY_UP),
                                after / before);
}

void ry_network_degrade_nic(RyNetwork *network, guint nic, double health)
{
    for (guint plane = 0; plane < network->planes; plane++)
        ry_network_degrade_nic_in(network, nic, plane, health);
}

void ry_network_add_host_links(RyNetwork *network)
{
    if (network->links->len == network->first_host_link)
        ry_network_add_local_pairs(network, network->nodes * network->topology->gpus_per_node,
                                   RY_HOST_LEVEL, network->host_rate);
}

char *ry_network_name_gpu(const RyNetwork *network, guint gpu)
{
    guint gpus = network->topology->gpus_per_node;
    g_autofree char *host = ry_topology_host(network->topology, gpu / gpus);
    return g_strdup_printf("%s GPU %u", host, gpu % gpus);
}

char *ry_network_name_plane(const RyNetwork *network, guint plane)
{
    return network->planes > 1 ? g_strdup_printf("/" RY_PLANE_WORD "%u", plane) : g_strdup("");
}

char *ry_network_name_ends(guint link, const char *lower, const char *upper)
{
    return link % 2 == RY_UP ? g_strdup_printf("%s -> %s", lower, upper)
                             : g_strdup_printf("%s -> %s", upper, lower);
}

static char *name_port_link(const RyNetwork *network, guint link)
{
    const RyTopology *topology = network->topology;
    guint pair = (link - network->first_port_link) / 2;
    guint port = pair / network->planes;
    guint ports = topology->ports_per_node;
    g_autofree char *host = ry_topology_host(topology, port / ports);
    g_autofree char *plane = ry_network_name_plane(network, pair % network->planes);
    g_autofree char *nic =
        g_strdup_printf("%s:%u%s", host, port % ports * topology->nics_per_node / ports, plane);
    g_autofree char *leaves = network->kind->name_switch_of(network, port);
    g_autofree char *leaf = g_strconcat(leaves, plane, NULL);
    return ry_network_name_ends(link, nic, leaf);
}

char *ry_network_name_link(const RyNetwork *network, guint link)
{
    if (link < network->first_port_link)
        return network->scale_up->name_link(network, link);
    if (link < network->first_fabric_link)
        return name_port_link(network, link);
    if (link < network->first_host_link)
        return network->kind->name_link(network, link);
    g_autofree char *gpu = ry_network_name_gpu(network, (link - network->first_host_link) / 2);
    return ry_network_name_ends(link, gpu, "host memory");
}
