#include "hardware/damage.h"

#include <string.h>

#include "base/error.h"
#include "hardware/cabling.h"
#include "hardware/clos.h"
#include "hardware/planes.h"

/* Where nodes have no names, any word that ends in a number is one, and so would "leaf0" be. */
static gboolean check_not_switch(const RyTopology *topology, const char *host, GError **error)
{
    for (guint t = 0; topology->hosts->len == 0 && t < topology->tier_count; t++) {
        const char *tier = topology->level_names[t + 1];
        gsize length = strlen(tier);
        if (g_ascii_strncasecmp(host, tier, length) == 0 && g_ascii_isdigit(host[length]) &&
            length + strspn(host + length, "0123456789.") == strlen(host))
            return ry_refuse(error,
                             "'%s' is a switch, and only a node has NICs; a switch is written as "
                             "%s0.1, and a NIC as node0:1",
                             host, tier);
    }
    return TRUE;
}

static gboolean degrade_link(RyNetwork *network, const RyFabricFault *fault, guint plane,
                             GError **error)
{
    const RyTopology *topology = network->topology;
    guint nic = 0;
    guint node = 0;
    g_autofree char *host = ry_cabling_split_nic(fault->name, &nic);
    if (nic == RY_NONE)
        return network->kind->degrade_cables(network, fault->name, fault->to, fault->cables, plane,
                                             fault->health, error);
    if (!check_not_switch(topology, host, error) ||
        !ry_topology_find_host(topology, host, &node, error))
        return FALSE;
    if (node >= network->nodes || nic >= topology->nics_per_node)
        return ry_refuse(error, "there is no NIC '%s'; there are %u nodes, with NICs 0 to %u",
                         fault->name, network->nodes, topology->nics_per_node - 1);
    if (fault->to || fault->cables > 1)
        return ry_refuse(error, "a NIC has one cable; leave out 'to' and 'cables'");
    ry_network_degrade_nic_in(network, node * topology->nics_per_node + nic, plane, fault->health);
    return TRUE;
}

static gboolean apply_fault(RyNetwork *network, RyFabricFault fault, GError **error)
{
    guint named = RY_NONE;
    g_autofree char *name = ry_planes_split_name(network->topology, fault.name, &named);
    fault.name = name;
    if (named != RY_NONE && named >= network->topology->planes)
        return ry_refuse(error, "there is no plane %u; with fabric.planes=%u the last is plane%u",
                         named, network->topology->planes, network->topology->planes - 1);
    if (named != RY_NONE && !*name) {
        if (!fault.is_switch)
            return ry_refuse(error,
                             "a whole plane is named in dead-switch or slow-switch; here name a "
                             "NIC or a switch in it, as in node0:0/plane%u",
                             named);
        ry_clos_degrade_plane(network, named, fault.health);
        return TRUE;
    }
    for (guint plane = 0; plane < network->planes; plane++) {
        if (named != RY_NONE && plane != named)
            continue;
        if (fault.is_switch
                ? !network->kind->degrade_switch(network, name, plane, fault.health, error)
                : !degrade_link(network, &fault, plane, error))
            return FALSE;
    }
    return TRUE;
}

gboolean ry_damage_apply(RyNetwork *network, GError **error)
{
    const GArray *faults = network->topology->faults.fabric;
    for (guint i = 0; i < faults->len; i++) {
        const RyFabricFault *fault = &g_array_index(faults, RyFabricFault, i);
        if (!apply_fault(network, *fault, error))
            return ry_blame(error, network->topology->settings, fault->element, fault->setting);
    }
    return TRUE;
}
