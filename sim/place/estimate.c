#include "place/estimate.h"

#include <math.h>

#include "base/random.h"

/* What each kind of group is taken to send, where no run says. */
#define UNKNOWN_BYTES 1e9
/* The share of a transfer's time that shows, where it runs beside compute. */
#define OVERLAPPED 0.5
/* The slowest group sets the pace. The mean tells apart placements that have the same slowest. */
#define WEIGHT_OF_MEAN 0.3
/* Of two that are otherwise as fast, the one that sends less through the upper tiers is better. */
#define WEIGHT_OF_DISTANCE 1e-3

/* All the groups of one kind that lie on the same nodes. */
typedef struct {
    guint first, count; /* in `positions` */
    guint groups;
} Span;

typedef struct {
    GArray *spans;
    guint size;   /* ranks in a group */
    double bytes; /* that one of them sends in a step */
    double weight;
    gboolean is_all_to_all; /* otherwise a ring, as a pair of stages is too */
} Kind;

struct RyGroupTraffic {
    Kind kinds[RY_GROUP_KINDS];
    GArray *positions; /* guint */
};

static void weigh(Kind *kind, RySlot slot, const RyPlan *plan, const RyJobResult *probe)
{
    RyAccount dimension = ry_slot_dimension(slot);
    gboolean overlaps = dimension == RY_TIME_PP || (dimension == RY_TIME_DP && plan->dp_overlap);
    kind->weight = overlaps ? OVERLAPPED : 1;
    kind->size = plan->groups.slots[slot].size;
    kind->bytes = probe || slot == RY_SLOT_WORLD ? 0 : UNKNOWN_BYTES;
    for (guint i = 0; probe && kind->size > 1 && i < probe->tallies->len; i++) {
        const RyTally *tally = &g_array_index(probe->tallies, RyTally, i);
        /* A recording lists groups of its own, and is taken for one ring. */
        if (slot != (probe->job->model.recording ? RY_SLOT_WORLD : tally->kind))
            continue;
        for (guint level = 0; level < RY_MAX_LEVELS; level++)
            kind->bytes += tally->sent[level] / kind->size / ry_groups_count(&plan->groups, slot);
        RyOperation operation = tally->message.operation;
        kind->is_all_to_all |= operation == RY_ALL_TO_ALL ||
                               (operation >= RY_DISPATCH && operation <= RY_HYBRID_COMBINE);
    }
}

static void add_spans(RyGroupTraffic *traffic, RySlot slot, const RyNodeLayout *layout)
{
    Kind *kind = &traffic->kinds[slot];
    const RyGroups *groups = &layout->plan.groups;
    g_autofree guint *members = g_new(guint, kind->size);
    g_autofree guint *last_group = g_new0(guint, layout->nodes);
    g_autoptr(GHashTable) places = g_hash_table_new(NULL, NULL); /* nodes to their span + 1 */
    for (guint group = 0; group < ry_groups_count(groups, slot); group++) {
        ry_groups_members(groups, slot, group, members);
        /* Only an interleaved pipeline sends from its last stage to its first. */
        if (slot == RY_SLOT_NEXT && members[1] < members[0] && layout->plan.chunks == 1)
            continue;
        Span span = {traffic->positions->len, 0, 1};
        guint64 hash = 0;
        for (guint m = 0; m < kind->size; m++) {
            guint position = ry_groups_rank(groups, members[m]) / layout->ranks_per_node;
            if (last_group[position] == group + 1)
                continue;
            last_group[position] = group + 1;
            g_array_append_val(traffic->positions, position);
            hash = ry_hash(hash, position);
            span.count++;
        }
        guint place = GPOINTER_TO_UINT(g_hash_table_lookup(places, GSIZE_TO_POINTER(hash)));
        if (place > 0)
            g_array_index(kind->spans, Span, place - 1).groups++;
        if (place > 0 || span.count == 1) {
            g_array_set_size(traffic->positions, span.first);
            continue;
        }
        g_array_append_val(kind->spans, span);
        g_hash_table_insert(places, GSIZE_TO_POINTER(hash), GUINT_TO_POINTER(kind->spans->len));
    }
}

RyGroupTraffic *ry_group_traffic_new(const RyNodeLayout *layout, const RyJobResult *probe)
{
    RyGroupTraffic *traffic = g_new0(RyGroupTraffic, 1);
    traffic->positions = g_array_new(FALSE, FALSE, sizeof(guint));
    for (RySlot slot = 0; slot < RY_GROUP_KINDS; slot++) {
        Kind *kind = &traffic->kinds[slot];
        kind->spans = g_array_new(FALSE, FALSE, sizeof(Span));
        weigh(kind, slot, &layout->plan, probe);
        if (kind->size > 1 && kind->bytes > 0)
            add_spans(traffic, slot, layout);
    }
    return traffic;
}

void ry_group_traffic_free(RyGroupTraffic *traffic)
{
    for (RySlot slot = 0; slot < RY_GROUP_KINDS; slot++)
        g_array_unref(traffic->kinds[slot].spans);
    g_array_unref(traffic->positions);
    g_free(traffic);
}

/* One kind of group on one placement, with room to count in. */
typedef struct {
    const RyLocality *locality;
    const Kind *kind;
    const guint *nodes; /* at each of the traffic's positions */
    guint *inside;      /* for each region, a span's nodes there; zero between uses */
    double *load;       /* for each region, bytes that leave it; likewise */
} Loading;

static void count_inside(const Loading *loading, const Span *span, const guint *region,
                         gboolean counts)
{
    for (guint i = span->first; i < span->first + span->count; i++) {
        guint *inside = &loading->inside[region[loading->nodes[i]]];
        *inside = counts ? *inside + 1 : 0;
    }
}

/* A ring has a channel for each of its GPUs in the domain that has the fewest. */
static double nic_time_s(const Loading *loading, const Span *span)
{
    const RyLocality *locality = loading->locality;
    const Kind *kind = loading->kind;
    if (locality->domain)
        count_inside(loading, span, locality->domain, TRUE);
    double most = 0; /* of its bytes, over its NIC's health, for any rank */
    for (guint i = span->first; i < span->first + span->count; i++) {
        guint node = loading->nodes[i];
        double near =
            (locality->domain ? loading->inside[locality->domain[node]] : 1.0) / span->count;
        double share = kind->is_all_to_all ? 1 - near : near < 1 ? 1 / (near * kind->size) : 0;
        most = fmax(most, share / locality->nic_health[node]);
    }
    if (locality->domain)
        count_inside(loading, span, locality->domain, FALSE);
    return kind->bytes *
           (most > 0 ? most / locality->gpu_rate : 1 / fmax(locality->nvlink_rate, 1));
}

/* Returns the bytes that leave their regions. */
static double load_uplinks(const Loading *loading, const Span *span, const guint *region)
{
    const Kind *kind = loading->kind;
    const guint *nodes = loading->nodes + span->first;
    double total = 0;
    count_inside(loading, span, region, TRUE);
    for (guint i = 0; i < span->count; i++) {
        guint here = region[nodes[i]];
        double far = 1 - (double)loading->inside[here] / span->count;
        double senders = kind->is_all_to_all ? far * kind->size / span->count
                                             : here != region[nodes[(i + 1) % span->count]];
        loading->load[here] += senders * span->groups * kind->bytes;
        total += senders * span->groups * kind->bytes;
    }
    count_inside(loading, span, region, FALSE);
    return total;
}

/* Raises each span's time to that of the slowest uplink that it uses. Returns the bytes on them. */
static double cross_level(const Loading *loading, const RyRegions *level, double *times_s)
{
    const Span *spans = (const Span *)(gpointer)loading->kind->spans->data;
    guint count = loading->kind->spans->len;
    g_autofree double *leaving = g_new(double, count);
    double total = 0;
    for (guint s = 0; s < count; s++)
        total += leaving[s] = load_uplinks(loading, &spans[s], level->region);
    for (guint s = 0; s < count; s++) {
        for (guint i = 0; leaving[s] > 0 && i < spans[s].count; i++) {
            guint region = level->region[loading->nodes[spans[s].first + i]];
            times_s[s] = fmax(times_s[s], loading->load[region] / level->uplinks[region]);
        }
    }
    for (guint i = spans->first; i < spans[count - 1].first + spans[count - 1].count; i++)
        loading->load[level->region[loading->nodes[i]]] = 0;
    return total;
}

static double kind_time_s(const Loading *loading)
{
    const RyLocality *locality = loading->locality;
    const GArray *spans = loading->kind->spans;
    g_autofree double *times_s = g_new0(double, spans->len);
    double ranks = 0;
    for (guint s = 0; s < spans->len; s++) {
        times_s[s] = nic_time_s(loading, &g_array_index(spans, Span, s));
        ranks += (double)g_array_index(spans, Span, s).groups * loading->kind->size;
    }
    double far_bytes = 0;
    for (guint l = 0; l < locality->level_count; l++)
        if (locality->levels[l].uplinks)
            far_bytes += cross_level(loading, &locality->levels[l], times_s);
    double slowest_s = 0;
    double mean_s = 0;
    for (guint s = 0; s < spans->len; s++) {
        slowest_s = fmax(slowest_s, times_s[s]);
        mean_s += times_s[s] / spans->len;
    }
    return (1 - WEIGHT_OF_MEAN) * slowest_s + WEIGHT_OF_MEAN * mean_s +
           WEIGHT_OF_DISTANCE * far_bytes / ranks / locality->gpu_rate;
}

double ry_estimate_s(const RyGroupTraffic *traffic, const RyLocality *locality, const guint *nodes)
{
    guint regions = locality->level_count ? locality->levels->count : 1;
    g_autofree guint *inside = g_new0(guint, regions);
    g_autofree double *load = g_new0(double, regions);
    g_autofree guint *placed = g_new0(guint, traffic->positions->len + 1);
    for (guint i = 0; i < traffic->positions->len; i++)
        placed[i] = nodes[g_array_index(traffic->positions, guint, i)];
    double total_s = 0;
    for (const Kind *kind = traffic->kinds; kind < traffic->kinds + RY_GROUP_KINDS; kind++)
        if (kind->spans->len > 0)
            total_s += kind->weight * kind_time_s(&(Loading){locality, kind, placed, inside, load});
    return total_s;
}
