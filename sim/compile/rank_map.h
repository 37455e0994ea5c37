/* A file that says where each rank runs. A line is "RANK NODE LOCAL", unless a header names the
 * columns; or it holds "global=8", "node=gpu-node-0418" and "local=0" among other words, as a job's
 * log does. */
#pragma once

#include "compile/placement.h"

typedef struct {
    guint rank, local, line;
    char *host;
} RyRankLine;

/* RyRankLine, in the file's order. Lines of a log that are not about ranks are passed over. */
GArray *ry_rank_map_parse(const char *name, const char *text, GError **error);

gboolean ry_rank_map_place(RyPlacement *placement, const RyTopology *topology, const char *path,
                           GError **error);
