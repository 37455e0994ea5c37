#include "placement/rank_map.h"

#include <string.h>

#include "base/error.h"
#include "base/input.h"
#include "base/numbers.h"
#include "formats/rank_lines.h"
#include "placement/host_names.h"

static gboolean place_line(const RyRankLine *line, const RyTopology *topology,
                           GHashTable *host_names, RyEndpoint *ranks, guint count, GError **error)
{
    guint node = 0;
    if (!ry_host_names_find(host_names, topology, line->host, &node, error))
        return FALSE;
    if (line->rank >= count)
        return ry_refuse(error, "there is no rank %u; with plan.gpus=%u they are 0 to %u",
                         line->rank, count, count - 1);
    if (line->local >= topology->gpus_per_node)
        return ry_refuse(error, "there is no GPU %u in a node; they are 0 to %u", line->local,
                         topology->gpus_per_node - 1);
    guint gpu = node * topology->gpus_per_node + line->local;
    RyEndpoint *rank = &ranks[line->rank];
    if (rank->gpu != RY_NONE && rank->gpu != gpu)
        return ry_refuse(error, "rank %u was already put elsewhere; keep the lines of one launch",
                         line->rank);
    *rank = (RyEndpoint){gpu, ry_topology_port(topology, gpu)};
    return TRUE;
}

gboolean ry_rank_map_read(const char *path, const RyTopology *topology, GHashTable *host_names,
                          RyEndpoint *ranks, guint count, GError **error)
{
    g_autofree char *text = ry_input_read(path, error);
    g_autoptr(GArray) lines = text ? ry_rank_lines_parse(path, text, error) : NULL;
    if (!lines)
        return FALSE;
    memset(ranks, 0xff, count * sizeof *ranks); /* RY_NONE */
    for (guint i = 0; i < lines->len; i++) {
        const RyRankLine *line = &g_array_index(lines, RyRankLine, i);
        if (!place_line(line, topology, host_names, ranks, count, error)) {
            g_prefix_error(error, "%s:%u: ", path, line->line);
            return FALSE;
        }
    }
    for (guint rank = 0; rank < count; rank++)
        if (ranks[rank].gpu == RY_NONE)
            return ry_refuse(error, "%s: rank %u is missing; each of the %u ranks needs a line",
                             path, rank, count);
    return TRUE;
}
