/* The link solver's arithmetic: progressive filling, over the region that the changes reach. */
#include <math.h>

#include "engine/sharing.h"
#include "engine/sharing_state.h"

/* Rates closer than this differ only by rounding. */
#define SAME_RATE 1e-12
/* Likewise for a weight and its threshold, which is only a float. */
#define SAME_WEIGHT 1e-6

static inline double delivered(const RySharedLink *link)
{
    gboolean contended = link->weight > (double)link->contended_above * (1 + SAME_WEIGHT);
    return contended ? link->capacity * (double)link->contended_factor : link->capacity;
}

/* Gives the flow its rate, and takes it out of the region. */
static inline void settle(RySharing *sharing, guint32 index, double rate, RyRateChanged changed,
                          gpointer data)
{
    RySharedFlow *flow = &sharing->flows[index];
    flow->state = RY_FLOW_SETTLED;
    flow->in_region = FALSE;
    if (fabs(rate - flow->rate) > SAME_RATE * rate) {
        changed(index, flow->rate, rate, data);
        flow->rate = rate;
    }
}

static inline gboolean is_alone(const RySharing *sharing, const RySharedFlow *flow)
{
    for (guint32 i = 0; i < flow->use_count; i++)
        if (sharing->links[flow->uses[i].link].user_count > 1)
            return FALSE;
    return TRUE;
}

/* Loads the links of a flow that has them to itself. */
static inline double solve_alone(RySharing *sharing, const RySharedFlow *flow, guint32 *bottleneck)
{
    double rate = flow->rate_cap;
    *bottleneck = RY_NONE;
    for (guint32 i = 0; i < flow->use_count; i++) {
        const RySharedLink *link = &sharing->links[flow->uses[i].link];
        if (delivered(link) < rate * flow->uses[i].weight) {
            rate = delivered(link) / flow->uses[i].weight;
            *bottleneck = flow->uses[i].link;
        }
    }
    for (guint32 i = 0; i < flow->use_count; i++) {
        RySharedLink *link = &sharing->links[flow->uses[i].link];
        link->load = rate * flow->uses[i].weight;
        link->peak = MAX(link->peak, link->load);
    }
    return rate;
}

double ry_sharing_private_rate(RySharing *sharing, const RyUse *uses, guint32 use_count,
                               double rate_cap, guint32 *bottleneck)
{
    RySharedFlow flow = {.uses = uses, .use_count = use_count, .rate_cap = rate_cap};
    for (guint32 i = 0; i < use_count; i++)
        sharing->links[uses[i].link].weight = uses[i].weight;
    double rate = solve_alone(sharing, &flow, bottleneck);
    for (guint32 i = 0; i < use_count; i++)
        sharing->links[uses[i].link].weight = sharing->links[uses[i].link].load = 0;
    return rate;
}

/* Leaves in the region only the new flows that are still there and share a link. */
static void settle_loners(RySharing *sharing, RyRateChanged changed, gpointer data)
{
    guint32 kept = 0;
    for (guint32 i = 0; i < sharing->region_flow_count; i++) {
        guint32 index = sharing->region_flows[i];
        RySharedFlow *flow = &sharing->flows[index];
        if (flow->life % 2 == 0) {
            flow->in_region = FALSE;
        } else if (is_alone(sharing, flow)) {
            guint32 bottleneck = RY_NONE;
            settle(sharing, index, solve_alone(sharing, flow, &bottleneck), changed, data);
            ry_set_bottleneck(sharing, flow, bottleneck);
        } else {
            sharing->region_flows[kept++] = index;
        }
    }
    sharing->region_flow_count = kept;
}

static inline void open_claim(RySharedLink *link)
{
    link->region = (RyClaim){.spare = delivered(link) - link->load};
}

/* The flow gives back what it has, to compete for it again. */
static inline void claim_links(RySharing *sharing, const RySharedFlow *flow)
{
    double rate = flow->rate;
    sharing->claims += flow->use_count;
    for (const RyUse *use = flow->uses, *end = use + flow->use_count; use < end; use++) {
        RySharedLink *link = &sharing->links[use->link];
        double weight = use->weight;
        if (!link->in_region) {
            ry_region_add_link(sharing, use->link);
            open_claim(link);
        }
        link->region.spare += rate * weight;
        link->region.weight += weight;
        link->region.count++;
    }
}

/* Without branches, since which users it holds back follows no pattern. */
static void add_bottlenecked(RySharing *sharing, guint32 index)
{
    const RySharedLink *link = &sharing->links[index];
    RySharedFlow *flows = sharing->flows;
    guint32 *next = sharing->region_flows + sharing->region_flow_count;
    for (const RyUser *user = link->users, *end = user + link->listed; user < end; user++) {
        RySharedFlow *flow = &flows[user->flow];
        guint8 joins = (flow->bottleneck == index) & !flow->in_region;
        *next = user->flow;
        next += joins;
        flow->in_region |= joins;
    }
    sharing->region_flow_count = (guint32)(next - sharing->region_flows);
}

/* Adds the links of the region's flows, and the flows that its links hold back, until it is closed.
 * The two counts say how many of each have been looked at. */
static void close_region(RySharing *sharing, guint32 *flows_seen, guint32 *links_seen)
{
    while (*flows_seen < sharing->region_flow_count || *links_seen < sharing->region_link_count) {
        for (; *flows_seen < sharing->region_flow_count; ++*flows_seen)
            claim_links(sharing, &sharing->flows[sharing->region_flows[*flows_seen]]);
        for (; *links_seen < sharing->region_link_count; ++*links_seen)
            if (sharing->links[sharing->region_links[*links_seen]].bottlenecked > 0)
                add_bottlenecked(sharing, sharing->region_links[*links_seen]);
    }
}

static void sink_limit(RySharing *sharing, guint32 place, RyLimit limit)
{
    RyLimit *heap = sharing->limits;
    for (guint32 child = 2 * place + 1; child < sharing->limit_count; child = 2 * place + 1) {
        child += child + 1 < sharing->limit_count && heap[child + 1].level < heap[child].level;
        if (heap[child].level >= limit.level)
            break;
        heap[place] = heap[child];
        place = child;
    }
    heap[place] = limit;
}

/* Offers the region's flows whatever the flows outside it leave. */
static void start_filling(RySharing *sharing)
{
    sharing->limit_count = 0;
    for (guint32 i = 0; i < sharing->region_flow_count; i++) {
        RySharedFlow *flow = &sharing->flows[sharing->region_flows[i]];
        flow->state = RY_FLOW_UNFROZEN;
        if (isfinite(flow->rate_cap))
            sharing->limits[sharing->limit_count++] =
                (RyLimit){flow->rate_cap, RY_NONE, sharing->region_flows[i]};
    }
    for (guint32 i = 0; i < sharing->region_link_count; i++) {
        RySharedLink *link = &sharing->links[sharing->region_links[i]];
        link->unfrozen = link->region;
        if (link->region.count == link->user_count)
            link->unfrozen.spare = delivered(link);
        if (link->region.count > 0)
            sharing->limits[sharing->limit_count++] = (RyLimit){
                link->unfrozen.spare / link->unfrozen.weight, sharing->region_links[i], RY_NONE};
    }
    for (guint32 place = sharing->limit_count / 2; place-- > 0;)
        sink_limit(sharing, place, sharing->limits[place]);
}

static inline void freeze(RySharing *sharing, RySharedFlow *flow, double level, guint32 bottleneck)
{
    flow->state = RY_FLOW_FROZEN;
    ry_set_bottleneck(sharing, flow, bottleneck);
    RySharedLink *links = sharing->links;
    for (const RyUse *use = flow->uses, *end = use + flow->use_count; use < end; use++) {
        RyClaim *unfrozen = &links[use->link].unfrozen;
        double weight = use->weight;
        unfrozen->spare -= level * weight;
        unfrozen->weight -= weight;
        unfrozen->count--;
    }
}

/* Without branches, since which users are frozen follows no pattern. Returns how many are not. */
static inline guint32 pick_not_frozen(RySharing *sharing, const RySharedLink *link)
{
    const RySharedFlow *flows = sharing->flows;
    guint32 *next = sharing->picked;
    for (const RyUser *user = link->users, *end = user + link->listed; user < end; user++) {
        const RySharedFlow *flow = &flows[user->flow];
        gboolean wanted = (flow->life == user->life) & (flow->state != RY_FLOW_FROZEN);
        *next = user->flow;
        next += wanted;
    }
    return (guint32)(next - sharing->picked);
}

/* Freezes the users of a link that has filled and returns how many. A faster user outside the
 * region would make this unfair, so it joins the region for another try. */
static guint32 fill_link(RySharing *sharing, guint32 index, double level)
{
    RySharedLink *link = &sharing->links[index];
    guint32 frozen = link->unfrozen.count;
    link->level = level;
    guint32 count = pick_not_frozen(sharing, link);
    for (guint32 i = 0; i < count; i++) {
        RySharedFlow *flow = &sharing->flows[sharing->picked[i]];
        if (flow->state == RY_FLOW_UNFROZEN)
            freeze(sharing, flow, level, index);
        else if (flow->rate > level * (1 + 100 * SAME_RATE))
            ry_region_add_flow(sharing, sharing->picked[i]);
    }
    return frozen;
}

/* Raises all unfrozen rates together, freezing flows at the lowest limit each time. A link's limit
 * only rises as flows freeze, so it is brought up to date when it reaches the top. */
static void fill(RySharing *sharing)
{
    start_filling(sharing);
    for (guint32 unfrozen = sharing->region_flow_count; unfrozen > 0;) {
        RyLimit limit = sharing->limits[0];
        if (limit.link == RY_NONE && sharing->flows[limit.flow].state == RY_FLOW_UNFROZEN) {
            freeze(sharing, &sharing->flows[limit.flow], limit.level, RY_NONE);
            unfrozen--;
        } else if (limit.link != RY_NONE && sharing->links[limit.link].unfrozen.count > 0) {
            const RySharedLink *link = &sharing->links[limit.link];
            double level = link->unfrozen.spare / link->unfrozen.weight;
            if (level > limit.level + SAME_RATE * fabs(limit.level)) {
                sink_limit(sharing, 0, (RyLimit){level, limit.link, RY_NONE});
                continue;
            }
            unfrozen -= fill_link(sharing, limit.link, limit.level);
        }
        sharing->limit_count--;
        sink_limit(sharing, 0, sharing->limits[sharing->limit_count]);
    }
}

void ry_sharing_solve(RySharing *sharing, RyRateChanged changed, gpointer data)
{
    settle_loners(sharing, changed, data);
    for (guint32 i = 0; i < sharing->region_link_count; i++)
        open_claim(&sharing->links[sharing->region_links[i]]);
    guint32 flows_seen = 0;
    guint32 links_seen = 0;
    while (flows_seen < sharing->region_flow_count || links_seen < sharing->region_link_count) {
        close_region(sharing, &flows_seen, &links_seen);
        fill(sharing);
    }
    for (guint32 i = 0; i < sharing->region_link_count; i++) {
        RySharedLink *link = &sharing->links[sharing->region_links[i]];
        link->load = delivered(link) - link->unfrozen.spare;
        link->peak = MAX(link->peak, link->load);
        link->in_region = FALSE;
    }
    for (guint32 i = 0; i < sharing->region_flow_count; i++) {
        const RySharedFlow *flow = &sharing->flows[sharing->region_flows[i]];
        double rate =
            flow->bottleneck == RY_NONE ? flow->rate_cap : sharing->links[flow->bottleneck].level;
        settle(sharing, sharing->region_flows[i], rate, changed, data);
    }
    sharing->region_flow_count = sharing->region_link_count = 0;
}
