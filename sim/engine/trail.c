#include "engine/trail.h"

#include "base/numbers.h"

static inline RyTrailNode *node_at(const RyTrail *trail, guint32 node)
{
    return &g_array_index(trail->nodes, RyTrailNode, node);
}

void ry_trail_init(RyTrail *trail)
{
    trail->nodes = g_array_new(FALSE, FALSE, sizeof(RyTrailNode));
    trail->first_free = RY_NONE;
}

void ry_trail_clear(RyTrail *trail)
{
    g_clear_pointer(&trail->nodes, g_array_unref);
}

guint32 ry_trail_add(RyTrail *trail, guint32 cause, RyHop hop)
{
    guint32 node = trail->first_free;
    if (node == RY_NONE) {
        node = trail->nodes->len;
        g_array_set_size(trail->nodes, node + 1);
    } else {
        trail->first_free = node_at(trail, node)->cause;
    }
    *node_at(trail, node) = (RyTrailNode){hop, cause, 1};
    if (cause != RY_NONE)
        node_at(trail, cause)->references++;
    return node;
}

void ry_trail_hold(RyTrail *trail, guint32 *holder, guint32 node)
{
    guint32 old = *holder;
    *holder = node;
    if (node != RY_NONE)
        node_at(trail, node)->references++;
    while (old != RY_NONE && --node_at(trail, old)->references == 0) {
        guint32 cause = node_at(trail, old)->cause;
        node_at(trail, old)->cause = trail->first_free;
        trail->first_free = old;
        old = cause;
    }
}

GArray *ry_trail_follow(const RyTrail *trail, guint32 node, double seconds)
{
    GArray *hops = g_array_new(FALSE, FALSE, sizeof(RyHop));
    for (; node != RY_NONE && seconds > 0; node = node_at(trail, node)->cause) {
        RyHop hop = node_at(trail, node)->hop;
        hop.transfer_s = MIN(hop.transfer_s, seconds);
        hop.work_s = MIN(hop.work_s, seconds - hop.transfer_s);
        seconds -= hop.transfer_s + hop.work_s;
        g_array_append_val(hops, hop);
    }
    return hops;
}
