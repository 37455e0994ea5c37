#include "placement/host_names.h"

#include <string.h>

#include "base/error.h"
#include "base/hostlist.h"

gboolean ry_host_names_find(GHashTable *given, const RyTopology *topology, const char *name,
                            guint *node, GError **error)
{
    if (!ry_topology_find_host(topology, name, node, error))
        return FALSE;
    const char *known = g_hash_table_lookup(given, GUINT_TO_POINTER(*node + 1));
    if (known && strcmp(known, name) != 0)
        return ry_refuse(error,
                         "'%s' and '%s' both end in the number %u, so they would be one node; list "
                         "the cluster's nodes in fabric.hosts",
                         known, name, *node);
    if (!known && topology->hosts->len == 0)
        g_hash_table_insert(given, GUINT_TO_POINTER(*node + 1), g_strdup(name));
    return TRUE;
}

gboolean ry_host_names_find_list(GHashTable *given, const RyTopology *topology, const char *list,
                                 GArray *nodes, GError **error)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    /* Plain numbers need no brackets. */
    gboolean numbers = strspn(list, "0123456789-, ") == strlen(list) && topology->hosts->len == 0;
    g_autofree char *hostlist = numbers ? g_strdup_printf("node[%s]", list) : g_strdup(list);
    if (!ry_hostlist_expand(hostlist, names, error))
        return FALSE;
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < names->len; i++) {
        guint node = 0;
        if (!ry_host_names_find(given, topology, names->pdata[i], &node, error))
            return FALSE;
        if (!g_hash_table_add(seen, GUINT_TO_POINTER(node + 1)))
            return ry_refuse(error,
                             "'%s' is node %u, which is already in the list; name each node once",
                             (char *)names->pdata[i], node);
        g_array_append_val(nodes, node);
    }
    return TRUE;
}

char *ry_host_names_name(GHashTable *given, const RyTopology *topology, guint node)
{
    const char *name = g_hash_table_lookup(given, GUINT_TO_POINTER(node + 1));
    return name ? g_strdup(name) : ry_topology_host(topology, node);
}
