/* NCCL's double binary tree over the domains of a group: two trees that each carry half the data,
 * and in which a domain that is interior to one is a leaf of the other. */
#pragma once

#include "collective/footprint.h"

/* The parent of `node` among `count` in tree 0 or 1, or RY_NONE for the root. */
guint ry_double_tree_parent(guint count, guint tree, guint node);

/* How many edges ry_double_tree_lay adds. */
double ry_double_tree_edges(const RyCommunicator *group, gboolean with_chains);

/* Adds the edges of both trees of every channel, reducing up and broadcasting down. These must be
 * the pattern's first. With chains, a domain's other members hang in a line below its head. */
void ry_double_tree_lay(RyFootprint *footprint, gboolean with_chains);

/* The number of channels, and so half the number of trees. */
static inline guint ry_double_tree_channels(const RyCommunicator *group)
{
    return group->domain_count > 1 ? group->channels : group->size;
}

/* Edges between domains on the longest way up and back down. */
static inline guint ry_double_tree_hops(const RyCommunicator *group)
{
    return group->domain_count > 1 ? 2 * g_bit_storage(group->domain_count - 1) : 0;
}

/* Multiples of the message that leave the busiest domain. */
static inline double ry_double_tree_volume(const RyCommunicator *group)
{
    return group->domain_count == 2 ? 1 : 2;
}
