/* Places ranks where a file says that they run; formats/rank_lines.h gives its forms. */
#pragma once

#include "hardware/network.h"

/* Fills in all `count` of `ranks`. `host_names` is as in host_names.h. */
gboolean ry_rank_map_read(const char *path, const RyTopology *topology, GHashTable *host_names,
                          RyEndpoint *ranks, guint count, GError **error);
