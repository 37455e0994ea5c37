/* Finds nodes by the names that a user gave. Where the topology has no names of its own, `given`
 * remembers the user's: it maps a node + 1 to its name. */
#pragma once

#include "hardware/topology.h"

/* As ry_topology_find_host. Refuses a second name for one node. */
gboolean ry_host_names_find(GHashTable *given, const RyTopology *topology, const char *name,
                            guint *node, GError **error);

/* The same for a hostlist, whose nodes (guint) are added to `nodes`. None may be named twice. */
gboolean ry_host_names_find_list(GHashTable *given, const RyTopology *topology, const char *list,
                                 GArray *nodes, GError **error);

/* The user's name for a node, or else the topology's. */
char *ry_host_names_name(GHashTable *given, const RyTopology *topology, guint node);
