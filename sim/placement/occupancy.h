/* The GPUs that jobs hold so far. */
#pragma once

#include "hardware/topology.h"

typedef struct {
    GByteArray *gpus; /* 1 for each that is taken; it ends with the last node in use */
} RyOccupancy;

RyOccupancy ry_occupancy_new(void);
void ry_occupancy_clear(RyOccupancy *occupancy);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RyOccupancy, ry_occupancy_clear)

gboolean ry_occupancy_is_free(const RyOccupancy *occupancy, const RyTopology *topology, guint node);

/* Marks a GPU as taken. FALSE if it was already. */
gboolean ry_occupancy_take(RyOccupancy *occupancy, const RyTopology *topology, guint gpu);

/* The nodes from the first up to the last that is in use. */
static inline guint ry_occupancy_nodes(const RyOccupancy *occupancy, const RyTopology *topology)
{
    return occupancy->gpus->len / topology->gpus_per_node;
}
