#include "placement/occupancy.h"

#include <string.h>

#include "base/numbers.h"

RyOccupancy ry_occupancy_new(void)
{
    return (RyOccupancy){g_byte_array_new()};
}

void ry_occupancy_clear(RyOccupancy *occupancy)
{
    g_byte_array_unref(occupancy->gpus);
}

gboolean ry_occupancy_is_free(const RyOccupancy *occupancy, const RyTopology *topology, guint node)
{
    gsize first = (gsize)node * topology->gpus_per_node;
    return first >= occupancy->gpus->len ||
           !memchr(occupancy->gpus->data + first, 1, topology->gpus_per_node);
}

gboolean ry_occupancy_take(RyOccupancy *occupancy, const RyTopology *topology, guint gpu)
{
    GByteArray *gpus = occupancy->gpus;
    guint known = gpus->len;
    if (gpu >= known) {
        g_byte_array_set_size(gpus, (guint)ry_round_up(gpu + 1, topology->gpus_per_node));
        memset(gpus->data + known, 0, gpus->len - known);
    }
    return gpus->data[gpu]++ == 0;
}
