#include "design/curves.h"

#include <math.h>
#include <string.h>

#include "base/numbers.h"

#define ROUNDING 1e-9

/* Contention bends a curve a little the wrong way, so its slope is trusted only to this factor. */
#define SLACK 2

/* A cut is a tier that is oversubscribed by choice; this is the key of its curve. It is hashed by
 * its bytes, so has no padding. With no `nodes` it stands for having no cut. */
typedef struct {
    guint32 mapping, wiring, tier_count, gigabits, tier, nodes;
    guint32 sizes[RY_MAX_TIERS]; /* of the tiers that the user oversubscribed or loaded */
} Cut;

typedef struct {
    double ratio, time;
} Point;

typedef struct {
    RyMappedFabric trial;
    double time;
} Known;

struct RyCurves {
    const RyRequirements *requirements;
    GHashTable *points; /* a Cut, as GBytes, to its Points by rising ratio */
    GArray *known;      /* Known: those with several cuts, which are on no curve */
};

RyCurves *ry_curves_new(const RyRequirements *requirements)
{
    RyCurves *curves = g_new(RyCurves, 1);
    *curves =
        (RyCurves){requirements,
                   g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref,
                                         (GDestroyNotify)g_array_unref),
                   g_array_new(FALSE, FALSE, sizeof(Known))};
    return curves;
}

void ry_curves_free(RyCurves *curves)
{
    g_hash_table_unref(curves->points);
    g_array_unref(curves->known);
    g_free(curves);
}

static gboolean is_open(const RyCurves *curves, guint tier)
{
    return curves->requirements->tiers[tier].oversubscription == 0;
}

/* Lists the trial's tiers that are oversubscribed by choice, and returns how many there are. */
static guint find_cuts(const RyCurves *curves, const RyMappedFabric *trial, guint *tiers)
{
    guint count = 0;
    for (guint t = 0; t + 1 < trial->fabric.tier_count; t++)
        if (is_open(curves, t) && trial->fabric.tiers[t].oversubscription > 1)
            tiers[count++] = t;
    return count;
}

/* `tier` is RY_NONE for no cut. */
static Cut cut_at(const RyCurves *curves, const RyMappedFabric *trial, guint tier)
{
    const RyFabric *fabric = &trial->fabric;
    Cut cut = {trial->mapping,
               fabric->wiring,
               fabric->tier_count,
               (guint32)(fabric->nic_bandwidth / RY_GBPS),
               tier,
               tier == RY_NONE ? 0 : fabric->tiers[tier].nodes,
               {0}};
    for (guint t = 0; t + 1 < fabric->tier_count; t++)
        if ((!is_open(curves, t) && fabric->tiers[t].oversubscription > 1) ||
            fabric->tiers[t].load > 0)
            cut.sizes[t] = fabric->tiers[t].nodes;
    return cut;
}

static double ratio_at(const RyCurves *curves, const RyMappedFabric *trial, guint tier)
{
    double ratio = 1;
    for (guint t = 0; tier != RY_NONE && t <= tier; t++)
        ratio *= is_open(curves, t) ? trial->fabric.tiers[t].oversubscription : 1;
    return ratio;
}

static GArray *points_of(const RyCurves *curves, Cut cut)
{
    g_autoptr(GBytes) key = g_bytes_new_static(&cut, sizeof cut);
    return g_hash_table_lookup(curves->points, key);
}

static int by_ratio(const void *a, const void *b)
{
    return ry_compare_reals(((const Point *)a)->ratio, ((const Point *)b)->ratio);
}

void ry_curves_add(RyCurves *curves, const RyMappedFabric *trial, double time)
{
    guint tiers[RY_MAX_TIERS] = {RY_NONE};
    if (find_cuts(curves, trial, tiers) > 1) {
        g_array_append_vals(curves->known, &(Known){*trial, time}, 1);
        return;
    }
    Cut cut = cut_at(curves, trial, *tiers);
    GArray *points = points_of(curves, cut);
    if (!points) {
        points = g_array_new(FALSE, FALSE, sizeof(Point));
        g_hash_table_insert(curves->points, g_bytes_new(&cut, sizeof cut), points);
    }
    g_array_append_vals(points, &(Point){ratio_at(curves, trial, *tiers), time}, 1);
    g_array_sort(points, by_ratio);
}

static double along(Point from, Point to, double ratio)
{
    return from.time + (to.time - from.time) * (ratio - from.ratio) / (to.ratio - from.ratio);
}

/* The line through two points, past one of them, and bent down by the slack. */
static double beyond(Point from, Point to, double ratio)
{
    double straight = along(from, to, ratio);
    return ratio < to.ratio ? from.time + (straight - from.time) * SLACK
                            : to.time + (straight - to.time) / SLACK;
}

typedef struct {
    double least, most;
    gboolean is_tried; /* at this very ratio */
} Range;

/* `start` is the time with no cut, or 0 if that is not known. */
static Range range_on(const GArray *points, double start, double ratio)
{
    Range range = {start, INFINITY, FALSE};
    Point last = {1, start};
    for (guint i = 0; points && i < points->len; i++) {
        Point point = g_array_index(points, Point, i);
        range.is_tried |= fabs(point.ratio - ratio) < ROUNDING;
        if (isinf(point.time) || point.ratio < last.ratio + ROUNDING)
            continue;
        /* Wider links gain at most in proportion. */
        range.least = fmax(range.least, point.time * fmin(ratio / point.ratio, 1));
        gboolean is_between = last.ratio < ratio && ratio < point.ratio;
        if (last.time > 0 && is_between)
            range.most = along(last, point, ratio);
        else if (last.time > 0 && point.time >= last.time)
            range.least = fmax(range.least, beyond(last, point, ratio));
        last = point;
    }
    return range;
}

/* The fastest of those with no cut, which differ only in latency. */
static double uncut_time(const RyCurves *curves, const RyMappedFabric *trial)
{
    const GArray *points = points_of(curves, cut_at(curves, trial, RY_NONE));
    double time = INFINITY;
    for (guint i = 0; points && i < points->len; i++)
        time = fmin(time, g_array_index(points, Point, i).time);
    return isinf(time) ? 0 : time;
}

static Range range_at(const RyCurves *curves, const RyMappedFabric *trial, guint tier)
{
    return range_on(points_of(curves, cut_at(curves, trial, tier)), uncut_time(curves, trial),
                    ratio_at(curves, trial, tier));
}

double ry_curves_bound(const RyCurves *curves, const RyMappedFabric *trial)
{
    guint tiers[RY_MAX_TIERS];
    guint count = find_cuts(curves, trial, tiers);
    double least = uncut_time(curves, trial);
    for (guint i = 0; i < count; i++)
        least = fmax(least, range_at(curves, trial, tiers[i]).least);
    for (guint i = 0; count > 1 && i < curves->known->len; i++) {
        const Known *known = &g_array_index(curves->known, Known, i);
        if (known->time > least && isfinite(known->time) &&
            known->trial.mapping == trial->mapping &&
            ry_fabric_dominates(&known->trial.fabric, &trial->fabric))
            least = known->time;
    }
    return least;
}

/* A tier that is left non-blocking grows to the size of the next, whatever the radix. That can only
 * save latency, and leaves more to fold. */
static RyMappedFabric with_one_cut(const RyCurves *curves, const RyMappedFabric *trial, guint tier)
{
    RyMappedFabric simpler = *trial;
    RyTier *tiers = simpler.fabric.tiers;
    for (guint t = trial->fabric.tier_count - 1; t-- > 0;) {
        if (!is_open(curves, t))
            continue;
        tiers[t].oversubscription = t == tier ? ratio_at(curves, trial, t) : 1;
        if (t != tier && curves->requirements->tiers[t].nodes == 0 && tiers[t].load == 0)
            tiers[t].nodes = (guint)ry_round_up(tiers[t + 1].nodes, tiers[t].nodes);
    }
    return simpler;
}

gboolean ry_curves_find_probe(const RyCurves *curves, const RyMappedFabric *trial, double time,
                              RyMappedFabric *probe)
{
    guint tiers[RY_MAX_TIERS];
    guint count = find_cuts(curves, trial, tiers);
    if (isinf(time) || count == 0)
        return FALSE;
    if (!points_of(curves, cut_at(curves, trial, RY_NONE))) {
        *probe = with_one_cut(curves, trial, RY_NONE);
        return TRUE;
    }
    for (guint i = 0; count > 1 && i < count; i++) {
        Range range = range_at(curves, trial, tiers[i]);
        if (!range.is_tried && range.most >= time) {
            *probe = with_one_cut(curves, trial, tiers[i]);
            return TRUE;
        }
    }
    return FALSE;
}

gboolean ry_curves_are_shared(const RyCurves *curves, const RyMappedFabric *one,
                              const RyMappedFabric *other)
{
    guint ones[RY_MAX_TIERS] = {RY_NONE};
    guint others[RY_MAX_TIERS] = {RY_NONE};
    find_cuts(curves, one, ones);
    find_cuts(curves, other, others);
    Cut first = cut_at(curves, one, *ones);
    Cut second = cut_at(curves, other, *others);
    return memcmp(&first, &second, sizeof first) == 0;
}
