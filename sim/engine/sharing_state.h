/* The link solver's state, private to sharing.c, which keeps who uses each link, and filling.c,
 * which finds the rates. */
#pragma once

#include "base/numbers.h"
#include "engine/system.h"

/* A flow that ends is not looked for in its links' lists. Its entries there just go out of date. */
typedef struct {
    guint32 flow;
    guint32 life;
} RyUser;

/* Some of a link's users, and the bytes/s that they have to share. */
typedef struct {
    double spare, weight;
    guint32 count;
} RyClaim;

typedef struct {
    RyUser *users;
    guint32 listed, room; /* entries in `users` */
    guint32 user_count;   /* those that are up to date */
    guint32 bottlenecked; /* how many users it holds back */
    double load, weight;  /* summed over its users */
    double peak;
    double capacity;
    float contended_above, contended_factor;
    gboolean in_region;
    /* During a solve: */
    RyClaim region;   /* its users in the region */
    RyClaim unfrozen; /* those of them whose rates are still rising */
    double level;     /* the rate at which it filled */
} RySharedLink;

typedef enum { RY_FLOW_SETTLED, RY_FLOW_UNFROZEN, RY_FLOW_FROZEN } RyFlowState;

typedef struct {
    const RyUse *uses;
    double rate, rate_cap;
    guint32 use_count;
    guint32 bottleneck;
    guint32 life; /* counts its starts and its ends, so it is odd while the flow runs */
    guint8 state;
    guint8 in_region;
} RySharedFlow;

/* The level at which a link would fill, or a flow reach its cap. */
typedef struct {
    double level;
    guint32 link, flow; /* one is RY_NONE */
} RyLimit;

typedef struct RySharing {
    RySharedLink *links;
    RySharedFlow *flows;
    guint32 link_count;
    /* The region: what changed since the last solve, and then all that the changes reach. */
    guint32 *region_flows, *region_links;
    guint32 region_flow_count, region_link_count;
    RyLimit *limits; /* a binary heap, lowest first */
    guint32 limit_count;
    guint32 *picked; /* some users of the link that is filling */
    guint64 claims;
} RySharing;

static inline void ry_region_add_flow(RySharing *sharing, guint32 index)
{
    if (!sharing->flows[index].in_region) {
        sharing->flows[index].in_region = TRUE;
        sharing->region_flows[sharing->region_flow_count++] = index;
    }
}

static inline void ry_region_add_link(RySharing *sharing, guint32 index)
{
    if (!sharing->links[index].in_region) {
        sharing->links[index].in_region = TRUE;
        sharing->region_links[sharing->region_link_count++] = index;
    }
}

static inline void ry_set_bottleneck(RySharing *sharing, RySharedFlow *flow, guint32 link)
{
    if (flow->bottleneck == link)
        return;
    if (flow->bottleneck != RY_NONE)
        sharing->links[flow->bottleneck].bottlenecked--;
    if (link != RY_NONE)
        sharing->links[link].bottlenecked++;
    flow->bottleneck = link;
}
