/* What each rank's present moment is owed to: a tree of hops that point to their causes. Hops are
 * counted by reference, so only chains that could still become the critical path are kept. */
#pragma once

#include "engine/engine.h"

typedef struct {
    RyHop hop;
    guint32 cause; /* or RY_NONE; a free node holds it until it is used again */
    union {
        guint32 references;
        guint32 next_free;
    };
} RyTrailNode;

typedef struct {
    GArray *nodes;
    guint32 first_free;
} RyTrail;

void ry_trail_init(RyTrail *trail);
void ry_trail_clear(RyTrail *trail);

/* A new node with one reference, which is the caller's. */
guint32 ry_trail_add(RyTrail *trail, guint32 cause, RyHop hop);

/* Makes `*holder` refer to `node`, letting go of what it held. Either may be RY_NONE. */
void ry_trail_hold(RyTrail *trail, guint32 *holder, guint32 node);

static inline RyTrailNode *ry_trail_node(const RyTrail *trail, guint32 node)
{
    return &g_array_index(trail->nodes, RyTrailNode, node);
}

/* The hops back from `node`, cut to last `seconds` in all. */
GArray *ry_trail_follow(const RyTrail *trail, guint32 node, double seconds);
