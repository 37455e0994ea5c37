/* Which ranks, groups and links of a system nothing can tell apart: colour refinement on the graph
 * whose vertices are the ranks, then the links, then the groups. A group has an edge to each of its
 * members and to each link that it uses. */
#pragma once

#include "engine/system.h"

static inline guint32 ry_link_vertex(const RySystem *system, guint32 link)
{
    return system->ranks->len + link;
}

static inline guint32 ry_group_vertex(const RySystem *system, guint32 group)
{
    return system->ranks->len + system->links->len + group;
}

/* The class of each vertex. Classes are numbered in the order of their first vertices. */
guint32 *ry_classify(const RySystem *system);
