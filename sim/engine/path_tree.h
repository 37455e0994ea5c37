/* What each rank's present moment is owed to: a tree of hops that point to their causes. Hops are
 * counted by reference, so only chains that could still become the critical path are kept. */
#pragma once

#include "engine/outcome.h"

typedef struct {
    RyHop hop;
    guint32 cause; /* or RY_NONE; a free node holds it until it is used again */
    union {
        guint32 references;
        guint32 next_free;
    };
} RyPathNode;

typedef struct {
    GArray *nodes;
    guint32 first_free;
} RyPathTree;

void ry_path_tree_init(RyPathTree *tree);
void ry_path_tree_clear(RyPathTree *tree);

/* A new node with one reference, which is the caller's. */
guint32 ry_path_tree_add(RyPathTree *tree, guint32 cause, RyHop hop);

/* Makes `*holder` refer to `node`, letting go of what it held. Either may be RY_NONE. */
void ry_path_tree_hold(RyPathTree *tree, guint32 *holder, guint32 node);

static inline RyPathNode *ry_path_tree_node(const RyPathTree *tree, guint32 node)
{
    return &g_array_index(tree->nodes, RyPathNode, node);
}

/* The hops back from `node`, cut to last `seconds` in all. */
GArray *ry_path_tree_follow(const RyPathTree *tree, guint32 node, double seconds);
