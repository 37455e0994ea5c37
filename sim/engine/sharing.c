#include "engine/sharing.h"

#include <math.h>

#include "base/numbers.h"
#include "base/pages.h"

/* Rates closer than this differ only by rounding. */
#define SAME_RATE 1e-12

typedef struct {
    guint32 flow;
    guint32 use; /* which of the flow's uses this is */
} User;

typedef struct {
    User *users;
    guint32 user_count, user_room;
    double load, weight; /* summed over its users */
    double peak;
    double capacity;
    float contended_above, contended_factor;
    guint32 bottlenecked; /* how many users it holds back */
    /* During a solve, over the flows being solved: */
    guint32 unfrozen;
    double spare, unfrozen_weight;
    gboolean in_region;
} Link;

typedef enum { IDLE, SETTLED, UNFROZEN, FROZEN } FlowState;

typedef struct {
    const RyUse *uses;
    guint32 use_count;
    guint32 first_place, place_room; /* where each use stands in its link's users */
    guint32 bottleneck;
    double rate, rate_cap;
    double level; /* the rate found in this solve */
    guint32 next_bottleneck;
    guint8 state;
    guint8 in_region;
} Flow;

/* The level at which a link would fill, or a flow reach its cap. */
typedef struct {
    double level;
    guint32 link, flow; /* one is RY_NONE */
} Limit;

struct RySharing {
    Link *links;
    Flow *flows;
    guint32 link_count;
    GArray *places; /* guint32 */
    /* The region: what changed since the last solve, and then all that the changes reach. */
    guint32 *region_flows, *region_links;
    guint32 region_flow_count, region_link_count;
    Limit *limits; /* a binary heap, lowest first */
    guint32 limit_count;
};

RySharing *ry_sharing_new(const RyLink *links, guint32 link_count, guint32 flow_count)
{
    RySharing *sharing = g_new0(RySharing, 1);
    sharing->links = RY_NEW_LARGE(Link, link_count);
    sharing->link_count = link_count;
    for (guint32 i = 0; i < link_count; i++) {
        sharing->links[i].capacity = links[i].capacity;
        sharing->links[i].contended_above = links[i].contended_above;
        sharing->links[i].contended_factor = links[i].contended_factor;
    }
    sharing->flows = RY_NEW_LARGE(Flow, flow_count);
    sharing->places = g_array_new(FALSE, FALSE, sizeof(guint32));
    sharing->region_flows = g_new(guint32, flow_count);
    sharing->region_links = g_new(guint32, link_count);
    sharing->limits = g_new(Limit, (gsize)link_count + flow_count);
    return sharing;
}

void ry_sharing_free(RySharing *sharing)
{
    for (guint32 i = 0; i < sharing->link_count; i++)
        g_free(sharing->links[i].users);
    g_free(sharing->links);
    g_free(sharing->flows);
    g_array_unref(sharing->places);
    g_free(sharing->region_flows);
    g_free(sharing->region_links);
    g_free(sharing->limits);
    g_free(sharing);
}

static inline double delivered(const Link *link)
{
    gboolean contended = link->weight > (double)link->contended_above * (1 + 1e-6);
    return contended ? link->capacity * (double)link->contended_factor : link->capacity;
}

static inline guint32 *places_of(const RySharing *sharing, const Flow *flow)
{
    return &g_array_index(sharing->places, guint32, flow->first_place);
}

static inline void include_flow(RySharing *sharing, guint32 index)
{
    if (!sharing->flows[index].in_region) {
        sharing->flows[index].in_region = TRUE;
        sharing->region_flows[sharing->region_flow_count++] = index;
    }
}

static inline void include_link(RySharing *sharing, guint32 index)
{
    if (!sharing->links[index].in_region) {
        sharing->links[index].in_region = TRUE;
        sharing->region_links[sharing->region_link_count++] = index;
    }
}

static inline void set_bottleneck(RySharing *sharing, Flow *flow, guint32 link)
{
    if (flow->bottleneck != RY_NONE)
        sharing->links[flow->bottleneck].bottlenecked--;
    if (link != RY_NONE)
        sharing->links[link].bottlenecked++;
    flow->bottleneck = link;
}

void ry_sharing_add(RySharing *sharing, guint32 index, const RyUse *uses, guint32 use_count,
                    double rate_cap)
{
    Flow *flow = &sharing->flows[index];
    g_assert(flow->state == IDLE && use_count > 0);
    if (flow->place_room < use_count) {
        flow->first_place = sharing->places->len;
        flow->place_room = use_count;
        g_array_set_size(sharing->places, flow->first_place + use_count);
    }
    guint32 *places = places_of(sharing, flow);
    for (guint32 i = 0; i < use_count; i++) {
        Link *link = &sharing->links[uses[i].link];
        if (link->user_count == link->user_room) {
            link->user_room = MAX(2, 2 * link->user_room);
            link->users = g_renew(User, link->users, link->user_room);
        }
        places[i] = link->user_count;
        link->users[link->user_count++] = (User){index, i};
        link->weight += uses[i].weight;
    }
    flow->uses = uses;
    flow->use_count = use_count;
    flow->rate = 0;
    flow->rate_cap = rate_cap;
    flow->bottleneck = RY_NONE;
    flow->state = SETTLED;
    include_flow(sharing, index);
}

void ry_sharing_remove(RySharing *sharing, guint32 index)
{
    Flow *flow = &sharing->flows[index];
    g_assert(flow->state == SETTLED);
    set_bottleneck(sharing, flow, RY_NONE);
    const guint32 *places = places_of(sharing, flow);
    for (guint32 i = 0; i < flow->use_count; i++) {
        Link *link = &sharing->links[flow->uses[i].link];
        if (--link->user_count == 0) {
            link->load = link->weight = 0; /* so that rounding cannot build up */
            continue;
        }
        User moved = link->users[link->user_count];
        link->users[places[i]] = moved;
        places_of(sharing, &sharing->flows[moved.flow])[moved.use] = places[i];
        link->load -= flow->rate * flow->uses[i].weight;
        link->weight -= flow->uses[i].weight;
        if (link->bottlenecked > 0)
            include_link(sharing, flow->uses[i].link);
    }
    flow->state = IDLE;
}

gboolean ry_sharing_is_stale(const RySharing *sharing)
{
    return sharing->region_flow_count > 0 || sharing->region_link_count > 0;
}

/* Gives the flow the rate and bottleneck found for it, and takes it out of the region. */
static inline void settle(RySharing *sharing, guint32 index, RyRateChanged changed, gpointer data)
{
    Flow *flow = &sharing->flows[index];
    flow->state = SETTLED;
    flow->in_region = FALSE;
    set_bottleneck(sharing, flow, flow->next_bottleneck);
    if (fabs(flow->level - flow->rate) > SAME_RATE * flow->level) {
        flow->rate = flow->level;
        changed(index, flow->rate, data);
    }
}

/* Finds the rate of a flow that has its links to itself; FALSE if it has not. */
static inline gboolean solve_alone(RySharing *sharing, Flow *flow)
{
    flow->level = flow->rate_cap;
    flow->next_bottleneck = RY_NONE;
    for (guint32 i = 0; i < flow->use_count; i++) {
        const Link *link = &sharing->links[flow->uses[i].link];
        if (link->user_count > 1)
            return FALSE;
        if (delivered(link) < flow->level * flow->uses[i].weight) {
            flow->level = delivered(link) / flow->uses[i].weight;
            flow->next_bottleneck = flow->uses[i].link;
        }
    }
    for (guint32 i = 0; i < flow->use_count; i++) {
        Link *link = &sharing->links[flow->uses[i].link];
        link->load = flow->level * flow->uses[i].weight;
        link->peak = MAX(link->peak, link->load);
    }
    return TRUE;
}

double ry_sharing_private_rate(RySharing *sharing, const RyUse *uses, guint32 use_count,
                               double rate_cap, guint32 *bottleneck)
{
    Flow flow = {.uses = uses, .use_count = use_count, .rate_cap = rate_cap};
    for (guint32 i = 0; i < use_count; i++)
        sharing->links[uses[i].link].weight = uses[i].weight;
    solve_alone(sharing, &flow);
    for (guint32 i = 0; i < use_count; i++)
        sharing->links[uses[i].link].weight = sharing->links[uses[i].link].load = 0;
    *bottleneck = flow.next_bottleneck;
    return flow.level;
}

/* Leaves in the region only the new flows that are still there and share a link. */
static void settle_loners(RySharing *sharing, RyRateChanged changed, gpointer data)
{
    guint32 kept = 0;
    for (guint32 i = 0; i < sharing->region_flow_count; i++) {
        guint32 index = sharing->region_flows[i];
        Flow *flow = &sharing->flows[index];
        if (flow->state == IDLE)
            flow->in_region = FALSE;
        else if (solve_alone(sharing, flow))
            settle(sharing, index, changed, data);
        else
            sharing->region_flows[kept++] = index;
    }
    sharing->region_flow_count = kept;
}

/* Adds the links of the region's flows, and the flows that its links hold back, until it is closed.
 * The two counts say how many of each have been looked at. */
static void close_region(RySharing *sharing, guint32 *flows_seen, guint32 *links_seen)
{
    while (*flows_seen < sharing->region_flow_count || *links_seen < sharing->region_link_count) {
        for (; *flows_seen < sharing->region_flow_count; ++*flows_seen) {
            const Flow *flow = &sharing->flows[sharing->region_flows[*flows_seen]];
            for (guint32 i = 0; i < flow->use_count; i++)
                include_link(sharing, flow->uses[i].link);
        }
        for (; *links_seen < sharing->region_link_count; ++*links_seen) {
            guint32 index = sharing->region_links[*links_seen];
            const Link *link = &sharing->links[index];
            for (guint32 i = 0; link->bottlenecked > 0 && i < link->user_count; i++)
                if (sharing->flows[link->users[i].flow].bottleneck == index)
                    include_flow(sharing, link->users[i].flow);
        }
    }
}

static void sink_limit(RySharing *sharing, guint32 place, Limit limit)
{
    Limit *heap = sharing->limits;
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
    for (guint32 i = 0; i < sharing->region_link_count; i++) {
        Link *link = &sharing->links[sharing->region_links[i]];
        link->spare = delivered(link) - link->load;
        link->unfrozen = 0;
        link->unfrozen_weight = 0;
    }
    for (guint32 i = 0; i < sharing->region_flow_count; i++) {
        Flow *flow = &sharing->flows[sharing->region_flows[i]];
        flow->state = UNFROZEN;
        for (guint32 j = 0; j < flow->use_count; j++) {
            Link *link = &sharing->links[flow->uses[j].link];
            link->spare += flow->rate * flow->uses[j].weight;
            link->unfrozen++;
            link->unfrozen_weight += flow->uses[j].weight;
        }
        if (isfinite(flow->rate_cap))
            sharing->limits[sharing->limit_count++] =
                (Limit){flow->rate_cap, RY_NONE, sharing->region_flows[i]};
    }
    for (guint32 i = 0; i < sharing->region_link_count; i++) {
        Link *link = &sharing->links[sharing->region_links[i]];
        if (link->unfrozen == link->user_count)
            link->spare = delivered(link);
        if (link->unfrozen > 0)
            sharing->limits[sharing->limit_count++] =
                (Limit){link->spare / link->unfrozen_weight, sharing->region_links[i], RY_NONE};
    }
    for (guint32 place = sharing->limit_count / 2; place-- > 0;)
        sink_limit(sharing, place, sharing->limits[place]);
}

static inline void freeze(RySharing *sharing, Flow *flow, double level, guint32 bottleneck)
{
    flow->state = FROZEN;
    flow->level = level;
    flow->next_bottleneck = bottleneck;
    for (guint32 i = 0; i < flow->use_count; i++) {
        Link *link = &sharing->links[flow->uses[i].link];
        link->spare -= level * flow->uses[i].weight;
        link->unfrozen--;
        link->unfrozen_weight -= flow->uses[i].weight;
    }
}

/* Freezes the users of a link that has filled and returns how many. A faster user outside the
 * region would make this unfair, so it joins the region for another try. */
static guint32 fill_link(RySharing *sharing, guint32 index, double level)
{
    const Link *link = &sharing->links[index];
    guint32 frozen = link->unfrozen;
    for (guint32 i = 0; i < link->user_count; i++) {
        Flow *flow = &sharing->flows[link->users[i].flow];
        if (flow->state == UNFROZEN)
            freeze(sharing, flow, level, index);
        else if (flow->state == SETTLED && flow->rate > level * (1 + 100 * SAME_RATE))
            include_flow(sharing, link->users[i].flow);
    }
    return frozen;
}

/* Raises all unfrozen rates together, freezing flows at the lowest limit each time. A link's limit
 * only rises as flows freeze, so it is brought up to date when it reaches the top. */
static void fill(RySharing *sharing)
{
    start_filling(sharing);
    for (guint32 unfrozen = sharing->region_flow_count; unfrozen > 0;) {
        Limit limit = sharing->limits[0];
        if (limit.link == RY_NONE && sharing->flows[limit.flow].state == UNFROZEN) {
            freeze(sharing, &sharing->flows[limit.flow], limit.level, RY_NONE);
            unfrozen--;
        } else if (limit.link != RY_NONE && sharing->links[limit.link].unfrozen > 0) {
            const Link *link = &sharing->links[limit.link];
            double level = link->spare / link->unfrozen_weight;
            if (level > limit.level + SAME_RATE * fabs(limit.level)) {
                sink_limit(sharing, 0, (Limit){level, limit.link, RY_NONE});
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
    guint32 flows_seen = 0;
    guint32 links_seen = 0;
    while (flows_seen < sharing->region_flow_count || links_seen < sharing->region_link_count) {
        close_region(sharing, &flows_seen, &links_seen);
        fill(sharing);
    }
    for (guint32 i = 0; i < sharing->region_link_count; i++) {
        Link *link = &sharing->links[sharing->region_links[i]];
        link->load = delivered(link) - link->spare;
        link->peak = MAX(link->peak, link->load);
        link->in_region = FALSE;
    }
    for (guint32 i = 0; i < sharing->region_flow_count; i++)
        settle(sharing, sharing->region_flows[i], changed, data);
    sharing->region_flow_count = sharing->region_link_count = 0;
}

void ry_sharing_prefetch(const RySharing *sharing, const guint32 *flows, guint32 count)
{
    for (guint32 i = 0; i < count; i++)
        RY_PREFETCH(&sharing->flows[flows[i]]);
    for (guint32 i = 0; i < count; i++) {
        const Flow *flow = &sharing->flows[flows[i]];
        ry_prefetch(flow->uses, flow->use_count * sizeof(RyUse));
        ry_prefetch(places_of(sharing, flow), flow->use_count * sizeof(guint32));
    }
    for (guint32 i = 0; i < count; i++) {
        const Flow *flow = &sharing->flows[flows[i]];
        for (guint32 u = 0; u < flow->use_count; u++)
            RY_PREFETCH(&sharing->links[flow->uses[u].link]);
    }
    for (guint32 i = 0; i < count; i++) {
        const Flow *flow = &sharing->flows[flows[i]];
        for (guint32 u = 0; u < flow->use_count; u++)
            RY_PREFETCH(sharing->links[flow->uses[u].link].users);
    }
}

guint32 ry_sharing_bottleneck(const RySharing *sharing, guint32 flow)
{
    return sharing->flows[flow].bottleneck;
}

double ry_sharing_peak(const RySharing *sharing, guint32 link)
{
    return sharing->links[link].peak;
}
