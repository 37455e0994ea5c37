#include "engine/trail.h"

#include "base/numbers.h"
#include "base/pages.h"

void ry_trail_init(RyTrail *trail)
{
    trail->nodes = g_array_new(FALSE, FALSE, sizeof(RyTrailNode));
    trail->first_free = RY_NONE;
}

void ry_trail_clear(RyTrail *trail)
{
    g_clear_pointer(&trail->nodes, g_array_unref);
}

/* A dead chain is freed a node at a time, as its nodes are used again (Weizenbaum, 1963), so that
 * no call waits for memory at each of its links. */
static inline void release(RyTrail *trail, guint32 index)
{
    if (index == RY_NONE || --ry_trail_node(trail, index)->references > 0)
        return;
    RyTrailNode *node = ry_trail_node(trail, index);
    node->next_free = trail->first_free;
    trail->first_free = index;
    if (node->cause != RY_NONE)
        RY_PREFETCH(ry_trail_node(trail, node->cause));
}

guint32 ry_trail_add(RyTrail *trail, guint32 cause, RyHop hop)
{
    guint32 node = trail->first_free;
    if (node == RY_NONE) {
        node = trail->nodes->len;
        g_array_set_size(trail->nodes, node + 1);
    } else {
        trail->first_free = ry_trail_node(trail, node)->next_free;
        release(trail, ry_trail_node(trail, node)->cause);
    }
    *ry_trail_node(trail, node) = (RyTrailNode){hop, cause, {1}};
    if (cause != RY_NONE)
        ry_trail_node(trail, cause)->references++;
    return node;
}

void ry_trail_hold(RyTrail *trail, guint32 *holder, guint32 node)
{
    if (node != RY_NONE)
        ry_trail_node(trail, node)->references++;
    release(trail, *holder);
    *holder = node;
}

GArray *ry_trail_follow(const RyTrail *trail, guint32 node, double seconds)
{
    GArray *hops = g_array_new(FALSE, FALSE, sizeof(RyHop));
    for (; node != RY_NONE && seconds > 0; node = ry_trail_node(trail, node)->cause) {
        RyHop hop = ry_trail_node(trail, node)->hop;
        hop.transfer_s = MIN(hop.transfer_s, seconds);
        hop.work_s = MIN(hop.work_s, seconds - hop.transfer_s);
        seconds -= hop.transfer_s + hop.work_s;
        g_array_append_val(hops, hop);
    }
    return hops;
}
