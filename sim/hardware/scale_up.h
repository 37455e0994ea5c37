/* The fabric inside an NVLink domain: a switch, a full mesh, or PCIe. Its links are the network's
 * first, `links_per_gpu` for each GPU in turn. */
#pragma once

#include "hardware/network.h"

/* Sets the network's `scale_up` and `links_per_gpu`. */
void ry_scale_up_choose(RyNetwork *network);

/* The payload rate of a GPU that sends to the others among so many `members` of its domain. On a
 * mesh, its links to any other GPUs stand idle. */
static inline double ry_scale_up_rate(const RyNetwork *network, guint members)
{
    return network->scale_up->is_mesh
               ? network->nvlink_rate * (MAX(members, 2) - 1) / network->links_per_gpu
               : network->nvlink_rate;
}
