#include "hardware/cabling.h"

#include <string.h>

#include "base/error.h"
#include "base/hostlist.h"
#include "base/numbers.h"

static void clear_switch(gpointer data)
{
    g_free(((RySwitch *)data)->name);
}

void ry_cabling_free(RyCabling *cabling)
{
    g_hash_table_unref(cabling->switch_numbers);
    g_hash_table_unref(cabling->trunk_numbers);
    g_array_unref(cabling->switches);
    g_array_unref(cabling->trunks);
    g_array_unref(cabling->ports);
    g_free(cabling);
}

guint ry_cabling_find_switch(const RyCabling *cabling, const char *name)
{
    return GPOINTER_TO_UINT(g_hash_table_lookup(cabling->switch_numbers, name)) - 1;
}

static gpointer trunk_key(guint a, guint b)
{
    return GUINT_TO_POINTER(MIN(a, b) * RY_MAX_SWITCHES + MAX(a, b));
}

guint ry_cabling_find_trunk(const RyCabling *cabling, guint a, guint b)
{
    return GPOINTER_TO_UINT(g_hash_table_lookup(cabling->trunk_numbers, trunk_key(a, b))) - 1;
}

double *ry_cabling_node_bandwidths(const RyTopology *topology)
{
    const RyCabling *cabling = topology->cabling;
    double *bandwidths = g_new0(double, cabling->switches->len);
    for (guint p = 0; p < cabling->ports->len; p++) {
        const RyTrunk *port = ry_cabling_port(cabling, p);
        if (port->b != RY_NONE)
            bandwidths[port->b] += MIN(port->bandwidth, topology->port_bandwidth);
    }
    return bandwidths;
}

double *ry_cabling_uplink_bandwidths(const RyCabling *cabling)
{
    double *bandwidths = g_new0(double, cabling->switches->len);
    for (guint t = 0; t < cabling->trunks->len; t++) {
        const RyTrunk *trunk = ry_cabling_trunk(cabling, t);
        guint lower = ry_cabling_lower_end(cabling, trunk);
        if (lower != RY_NONE)
            bandwidths[lower] += trunk->bandwidth;
    }
    return bandwidths;
}

double *ry_cabling_supplies(const RyTopology *topology)
{
    const RyCabling *cabling = topology->cabling;
    double *supplies = ry_cabling_node_bandwidths(topology);
    g_autofree double *uplinks = ry_cabling_uplink_bandwidths(cabling);
    for (guint tier = 1; tier < topology->tier_count; tier++) {
        for (guint t = 0; t < cabling->trunks->len; t++) {
            const RyTrunk *trunk = ry_cabling_trunk(cabling, t);
            guint lower = ry_cabling_lower_end(cabling, trunk);
            if (lower != RY_NONE && ry_cabling_upper_tier(cabling, trunk) == tier)
                supplies[lower == trunk->a ? trunk->b : trunk->a] +=
                    trunk->bandwidth * MIN(supplies[lower] / uplinks[lower], 1);
        }
    }
    return supplies;
}

char *ry_cabling_split_nic(const char *name, guint *nic)
{
    const char *colon = strrchr(name, ':');
    gboolean has_nic = colon && colon[1] && strspn(colon + 1, "0123456789") == strlen(colon + 1);
    *nic = has_nic ? ry_hostlist_number(colon) : RY_NONE;
    return has_nic ? g_strndup(name, (gsize)(colon - name)) : g_strdup(name);
}

gboolean ry_cabling_add_switches(RyCabling *cabling, const char *hostlist, double latency_s,
                                 GError **error)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    if (!ry_hostlist_expand(hostlist, names, error))
        return FALSE;
    if (cabling->switches->len + names->len > RY_MAX_SWITCHES)
        return ry_refuse(error, "the fabric is past the limit of %d switches", RY_MAX_SWITCHES);
    for (guint i = 0; i < names->len; i++) {
        if (ry_cabling_find_switch(cabling, names->pdata[i]) != RY_NONE)
            return ry_refuse(error, "'%s' is declared twice; keep one", (char *)names->pdata[i]);
        RySwitch added = {g_strdup(names->pdata[i]), 0, latency_s};
        g_array_append_val(cabling->switches, added);
        g_hash_table_insert(cabling->switch_numbers, added.name,
                            GUINT_TO_POINTER(cabling->switches->len));
    }
    return TRUE;
}

/* Gives unplugged ports to the hosts that have none yet. */
static gboolean add_ports(const RyTopology *topology, GError **error)
{
    if ((guint64)topology->hosts->len * topology->gpus_per_node > RY_MAX_GPUS)
        return ry_refuse(error, "the cluster is past the limit of %d GPUs", RY_MAX_GPUS);
    RyTrunk unplugged = {.b = RY_NONE};
    while (topology->cabling->ports->len < topology->hosts->len * topology->ports_per_node)
        g_array_append_val(topology->cabling->ports, unplugged);
    return TRUE;
}

static gboolean find_host(RyTopology *topology, const char *name, guint *node, GError **error)
{
    if (topology->cabling->learns_hosts && !g_hash_table_contains(topology->host_numbers, name)) {
        char *copy = g_strdup(name);
        g_ptr_array_add(topology->hosts, copy);
        g_hash_table_insert(topology->host_numbers, copy, GUINT_TO_POINTER(topology->hosts->len));
        if (!add_ports(topology, error))
            return FALSE;
    }
    return ry_topology_find_host(topology, name, node, error);
}

static void add_parallel(RyTrunk *trunk, RyTrunk cables)
{
    trunk->cables += cables.cables;
    trunk->bandwidth += cables.bandwidth;
    trunk->length_m = MAX(trunk->length_m, cables.length_m);
}

static gboolean plug_node(RyTopology *topology, const char *name, RyTrunk cables, GError **error)
{
    const RyCabling *cabling = topology->cabling;
    guint nic = 0;
    guint node = 0;
    g_autofree char *host = ry_cabling_split_nic(name, &nic);
    if (!find_host(topology, host, &node, error))
        return FALSE;
    guint nics = topology->nics_per_node;
    if (nic != RY_NONE && nic >= nics)
        return ry_refuse(error, "'%s' has no NIC %u; with node.nics=%u they are 0 to %u", host, nic,
                         nics, nics - 1);
    for (guint i = nic == RY_NONE ? 0 : nic; i < (nic == RY_NONE ? nics : nic + 1); i++) {
        guint ports = topology->ports_per_node;
        RyTrunk *port = ry_cabling_port(cabling, node * ports + i * ports / nics);
        if (port->b != RY_NONE && port->b != cables.b)
            return ry_refuse(error,
                             "NIC %u of '%s' is cabled to both %s and %s; a GPU's NICs go to "
                             "one switch (name a single NIC as %s:%u)",
                             i, host, ry_cabling_switch(cabling, port->b)->name,
                             ry_cabling_switch(cabling, cables.b)->name, host, i);
        port->b = cables.b;
        add_parallel(port, cables);
    }
    return TRUE;
}

static void join_switches(RyCabling *cabling, RyTrunk cables)
{
    GArray *trunks = cabling->trunks;
    guint index = ry_cabling_find_trunk(cabling, cables.a, cables.b);
    if (index == RY_NONE) {
        g_array_append_val(trunks, cables);
        g_hash_table_insert(cabling->trunk_numbers, trunk_key(cables.a, cables.b),
                            GUINT_TO_POINTER(trunks->len));
    } else {
        add_parallel(ry_cabling_trunk(cabling, index), cables);
    }
}

gboolean ry_cabling_add_cables(RyTopology *topology, const char *from_list, const char *to_list,
                               RyTrunk cables, GError **error)
{
    RyCabling *cabling = topology->cabling;
    g_autoptr(GPtrArray) from = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) to = g_ptr_array_new_with_free_func(g_free);
    if (!ry_hostlist_expand(from_list, from, error) || !ry_hostlist_expand(to_list, to, error))
        return FALSE;
    cabling->cable_count += (double)from->len * to->len * cables.cables;
    if (cabling->cable_count > RY_MAX_CABLES)
        return ry_refuse(error, "the fabric is past the limit of %d cables", RY_MAX_CABLES);
    for (guint i = 0; i < from->len * to->len; i++) {
        const char *source = from->pdata[i / to->len];
        const char *target = to->pdata[i % to->len];
        cables.a = ry_cabling_find_switch(cabling, source);
        cables.b = ry_cabling_find_switch(cabling, target);
        if (cables.b == RY_NONE)
            return ry_refuse(error,
                             "'%s' is not a switch; declare it with <switch name=\"%s\"/>, "
                             "and put nodes in 'from'",
                             target, target);
        if (cables.a == cables.b)
            return ry_refuse(error, "'%s' is cabled to itself; remove that cable", target);
        if (cables.a != RY_NONE)
            join_switches(cabling, cables);
        else if (!plug_node(topology, source, cables, error))
            return FALSE;
    }
    return TRUE;
}

gboolean ry_cabling_begin(RyTopology *topology, GError **error)
{
    RyCabling *cabling = topology->cabling = g_new0(RyCabling, 1);
    cabling->switches = g_array_new(FALSE, FALSE, sizeof(RySwitch));
    g_array_set_clear_func(cabling->switches, clear_switch);
    cabling->switch_numbers = g_hash_table_new(g_str_hash, g_str_equal);
    cabling->trunks = g_array_new(FALSE, FALSE, sizeof(RyTrunk));
    cabling->trunk_numbers = g_hash_table_new(NULL, NULL);
    cabling->ports = g_array_new(FALSE, FALSE, sizeof(RyTrunk));
    cabling->learns_hosts = topology->hosts->len == 0;
    return add_ports(topology, error);
}
