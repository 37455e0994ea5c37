/* NVLink domains of unequal size. A rack is a run of nodes, which is cut into domains of the usual
 * size; the last of them ends with the rack. Nodes beyond the listed racks are in full domains. */
#pragma once

#include "hardware/topology.h"

/* Reads a list such as "18x4,17". Gives the topology racks only if one cuts a domain short. */
gboolean ry_racks_read(RyTopology *topology, const char *list, GError **error);
void ry_racks_free(RyRacks *racks);

/* The list for racks of these `sizes` (guint), in nodes. */
char *ry_racks_list(const GArray *sizes);
