#include "engine/sharing.h"

#include "base/pages.h"
#include "engine/sharing_state.h"

RySharing *ry_sharing_new(const RyLinks *links, guint32 flow_count)
{
    guint32 link_count = links->len;
    RySharing *sharing = g_new0(RySharing, 1);
    sharing->links = RY_NEW_LARGE(RySharedLink, link_count);
    sharing->link_count = link_count;
    for (guint32 i = 0; i < link_count; i++) {
        const RyLink *link = ry_links_at(links, i);
        sharing->links[i].capacity = link->capacity;
        sharing->links[i].contended_above = link->contended_above;
        sharing->links[i].contended_factor = link->contended_factor;
    }
    sharing->flows = RY_NEW_LARGE(RySharedFlow, flow_count);
    sharing->region_flows = g_new(guint32, flow_count + 1);
    sharing->region_links = g_new(guint32, link_count);
    sharing->limits = g_new(RyLimit, (gsize)link_count + flow_count);
    sharing->picked = g_new(guint32, flow_count + 1);
    return sharing;
}

void ry_sharing_free(RySharing *sharing)
{
    for (guint32 i = 0; i < sharing->link_count; i++)
        g_free(sharing->links[i].users);
    g_free(sharing->links);
    g_free(sharing->flows);
    g_free(sharing->region_flows);
    g_free(sharing->region_links);
    g_free(sharing->limits);
    g_free(sharing->picked);
    g_free(sharing);
}

void ry_sharing_add(RySharing *sharing, guint32 index, const RyUse *uses, guint32 use_count,
                    double rate_cap)
{
    RySharedFlow *flow = &sharing->flows[index];
    g_assert(flow->life % 2 == 0 && use_count > 0);
    flow->life++;
    for (guint32 i = 0; i < use_count; i++) {
        RySharedLink *link = &sharing->links[uses[i].link];
        if (link->listed == link->room) {
            link->room = MAX(2, 2 * link->room);
            link->users = g_renew(RyUser, link->users, link->room);
        }
        link->users[link->listed++] = (RyUser){index, flow->life};
        link->user_count++;
        link->weight += uses[i].weight;
    }
    flow->uses = uses;
    flow->use_count = use_count;
    flow->rate = 0;
    flow->rate_cap = rate_cap;
    flow->bottleneck = RY_NONE;
    ry_region_add_flow(sharing, index);
}

static void drop_ended_users(const RySharing *sharing, RySharedLink *link)
{
    guint32 kept = 0;
    for (guint32 i = 0; i < link->listed; i++) {
        RyUser user = link->users[i];
        link->users[kept] = user;
        kept += sharing->flows[user.flow].life == user.life;
    }
    link->listed = kept;
}

void ry_sharing_remove(RySharing *sharing, guint32 index)
{
    RySharedFlow *flow = &sharing->flows[index];
    g_assert(flow->life % 2 == 1);
    flow->life++;
    ry_set_bottleneck(sharing, flow, RY_NONE);
    for (guint32 i = 0; i < flow->use_count; i++) {
        RySharedLink *link = &sharing->links[flow->uses[i].link];
        if (--link->user_count == 0) {
            link->listed = 0;
            link->load = link->weight = 0; /* so that rounding cannot build up */
            continue;
        }
        if (link->listed > link->user_count + link->user_count / 4 + 1)
            drop_ended_users(sharing, link);
        link->load -= flow->rate * flow->uses[i].weight;
        link->weight -= flow->uses[i].weight;
        if (link->bottlenecked > 0)
            ry_region_add_link(sharing, flow->uses[i].link);
    }
}

gboolean ry_sharing_is_stale(const RySharing *sharing)
{
    return sharing->region_flow_count > 0 || sharing->region_link_count > 0;
}

/* The processor runs ahead through a long footprint by itself. */
static inline guint32 leading_uses(const RySharedFlow *flow)
{
    enum { MOST_PREFETCHED = 16 };
    return MIN(flow->use_count, MOST_PREFETCHED);
}

void ry_sharing_prefetch(const RySharing *sharing, const guint32 *flows, guint32 count)
{
    for (guint32 i = 0; i < count; i++)
        RY_PREFETCH(&sharing->flows[flows[i]]);
    for (guint32 i = 0; i < count; i++) {
        const RySharedFlow *flow = &sharing->flows[flows[i]];
        ry_prefetch(flow->uses, leading_uses(flow) * sizeof(RyUse));
    }
    for (guint32 i = 0; i < count; i++) {
        const RySharedFlow *flow = &sharing->flows[flows[i]];
        for (guint32 u = 0; u < leading_uses(flow); u++)
            RY_PREFETCH(&sharing->links[flow->uses[u].link]);
    }
    for (guint32 i = 0; i < count; i++) {
        const RySharedFlow *flow = &sharing->flows[flows[i]];
        for (guint32 u = 0; u < leading_uses(flow); u++)
            RY_PREFETCH(sharing->links[flow->uses[u].link].users);
    }
}

guint32 ry_sharing_bottleneck(const RySharing *sharing, guint32 flow)
{
    return sharing->flows[flow].bottleneck;
}

double ry_sharing_rate(const RySharing *sharing, guint32 flow)
{
    return sharing->flows[flow].rate;
}

double ry_sharing_peak(const RySharing *sharing, guint32 link)
{
    return sharing->links[link].peak;
}

guint64 ry_sharing_claims(const RySharing *sharing)
{
    return sharing->claims;
}
