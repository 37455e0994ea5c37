/* The part of an all-reduce that NVSwitch does inside each domain, which NVLS and SHARP share. */
#pragma once

#include "collective/algorithm.h"
#include "collective/double_tree.h"

/* Multiples of the message on the busiest GPU's NVLink. The switch reads all of every member's
 * data, and each head also gets its part's sum and stores the result. */
static inline double ry_nvls_volume(const RyCommunicator *group)
{
    return 1 + 1.0 / ry_double_tree_channels(group);
}

/* Adds an edge for each member that shares a domain. The whole message is `connections` of them. */
void ry_nvls_lay_domains(RyFootprint *footprint, double connections);
