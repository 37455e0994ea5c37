#include "design/candidates.h"

#include <math.h>

#include "base/error.h"
#include "base/numbers.h"
#include "capacity/parts_list.h"

#define WHOLE 1e-6 /* a count this near a whole number is one */

/* A port is split no finer than its electrical lanes, which run at 100 Gb/s from 400G NDR on. */
#define LANE_RATE (100 * RY_GBPS)

/* Limits on a candidate. Its taper is the product of the ratios that are chosen, apart from that
 * between sites. */
enum { MOST_TIERS = 4, MOST_PLANES = 8, MOST_TAPER = 32 };

static const double NIC_RATES[] = {100 * RY_GBPS, 200 * RY_GBPS, 400 * RY_GBPS, 800 * RY_GBPS};
static const double RATIOS[] = {1, 1.5, 2, 3, 4, 6, 8, 16};

/* A leaf with room for few nodes is tried with every size from half full. Odd sizes do not fold, so
 * in a large cluster they would only take effort from likelier ones. */
enum { FEW_NODES = 8, SMALL_CLUSTER_NODES = 256 };

/* Those at which a switch with a power of two of ports is usually filled. */
static const double FILLING_RATIOS[] = {1, 3, 7};

typedef struct {
    const RyRequirements *requirements;
    const RyTopology *topology;
    guint nodes;
    const GArray *units;
    GArray *fabrics;
} Builder;

/* What the next tier of a fabric has below it. Cables are those of one rail in one plane. */
typedef struct {
    guint child_nodes, children;
    guint rails;           /* of this tier */
    double fan;            /* cables that each switch needs for each child */
    double cables;         /* from each child */
    double bandwidth;      /* of those, in all planes */
    double reach;          /* cables that a switch takes */
    double link_bandwidth; /* of an uplink's port */
} Level;

static Level level_of(const Builder *builder, const RyFabric *fabric)
{
    const RyTopology *topology = builder->topology;
    guint t = fabric->tier_count;
    RyTier node = {.nodes = 1,
                   .rails = topology->nics_per_node,
                   .uplinks = 1,
                   .uplink_bandwidth = fabric->nic_bandwidth};
    const RyTier *below = t ? &fabric->tiers[t - 1] : &node;
    guint rails = ry_tier_rails(fabric->wiring, t, topology->ports_per_node);
    double fan = (double)below->rails / rails;
    double link_bandwidth = builder->requirements->tiers[t].link_bandwidth;
    return (Level){below->nodes,
                   (guint)ry_ceil_div(builder->nodes, below->nodes),
                   rails,
                   fan,
                   fan * below->uplinks,
                   fan * below->uplink_bandwidth,
                   (double)topology->radix * fabric->planes,
                   link_bandwidth > 0 ? link_bandwidth : fabric->nic_bandwidth};
}

static void add_once(GArray *counts, guint count)
{
    for (guint i = 0; i < counts->len; i++)
        if (g_array_index(counts, guint, i) == count)
            return;
    if (count > 0)
        g_array_append_val(counts, count);
}

/* The most children, up to `most`, that hold whole units or are a whole part of one. */
static guint fit_to_unit(guint most, guint child_nodes, guint unit)
{
    for (guint children = most; children > 0; children--)
        if (children * child_nodes % unit == 0 || unit % (children * child_nodes) == 0)
            return children;
    return 0;
}

static gboolean is_whole(double number)
{
    return fabs(number - round(number)) < WHOLE;
}

/* The uplinks that would make a group non-blocking. */
static double full_uplinks(const Level *level, guint children)
{
    return children * level->bandwidth / level->link_bandwidth;
}

/* The uplinks that its switches have ports for. */
static double room_for_uplinks(const Level *level, guint children)
{
    return (level->reach / level->fan - children) * level->cables;
}

/* The most children, up to `most`, that have whole cables at a ratio. */
static guint fit_to_ratio(guint most, const Level *level, double ratio)
{
    while (most > 0 && !is_whole(full_uplinks(level, most) / ratio))
        most--;
    return most;
}

/* The numbers of children in a group that are worth trying. */
static GArray *group_sizes(const Builder *builder, const Level *level, const RyFixedTier *fixed)
{
    GArray *sizes = g_array_new(FALSE, FALSE, sizeof(guint));
    if (fixed->nodes) {
        add_once(sizes, fixed->nodes % level->child_nodes ? 0 : fixed->nodes / level->child_nodes);
        return sizes;
    }
    for (gsize i = 0; i < G_N_ELEMENTS(FILLING_RATIOS); i++) {
        double ratio = fixed->oversubscription > 0 ? fixed->oversubscription : FILLING_RATIOS[i];
        double fullest = floor(level->reach / level->fan * ratio / (ratio + 1) + WHOLE);
        /* A tier that must have uplinks has two groups at least. */
        guint most = (guint)fmin(fullest, level->children * level->fan > level->reach
                                              ? fullest
                                              : ceil(level->children / 2.0));
        add_once(sizes, fixed->oversubscription > 0 ? fit_to_ratio(most, level, ratio) : most);
        add_once(sizes, most ? 1U << (g_bit_storage(most) - 1) : 0);
        add_once(sizes, fixed[1].nodes ? fit_to_unit(most, level->child_nodes, fixed[1].nodes) : 0);
        for (guint u = 0; u < builder->units->len; u++)
            add_once(sizes, fit_to_unit(most, level->child_nodes,
                                        g_array_index(builder->units, guint, u)));
    }
    guint room = (guint)(level->reach / level->fan);
    if (level->child_nodes == 1 && room <= FEW_NODES && builder->nodes <= SMALL_CLUSTER_NODES)
        for (guint children = room / 2; children < MIN(room, level->children); children++)
            add_once(sizes, children);
    return sizes;
}

/* The numbers of uplinks that are worth trying, of which `full` would be non-blocking. */
static GArray *uplink_counts(double full, double room, const RyFixedTier *fixed)
{
    GArray *counts = g_array_new(FALSE, FALSE, sizeof(guint));
    if (fixed->oversubscription > 0) {
        double wanted = full / fixed->oversubscription;
        if (fixed->nodes || is_whole(wanted))
            add_once(counts, (guint)fmax(round(wanted), 1));
        return counts;
    }
    double most = floor(fmin(full, room) + WHOLE);
    for (gsize i = 0; i < G_N_ELEMENTS(RATIOS) && most >= 1; i++)
        add_once(counts, (guint)fmin(ceil(full / RATIOS[i] - WHOLE), most));
    return counts;
}

/* Adds the top tier and the price. FALSE if it cannot be built. */
static gboolean finish(const Builder *builder, RyFabric *fabric)
{
    const RyRequirements *requirements = builder->requirements;
    const RyFixedTier *fixed = &requirements->tiers[fabric->tier_count];
    guint rails = level_of(builder, fabric).rails;
    fabric->tiers[fabric->tier_count++] = (RyTier){.nodes = MAX(builder->nodes, fixed->nodes),
                                                   .rails = rails,
                                                   .distance_m = fixed->distance_m};
    /* Rails under no tier that joins them are rail-only by another name. */
    if (fabric->tier_count == 1 && fabric->wiring == RY_WIRING_RAIL &&
        requirements->is_wiring_open && rails > 1)
        return FALSE;
    RyInventory inventory = ry_fabric_inventory(fabric, requirements);
    for (guint t = 0; t < fabric->tier_count; t++)
        if (inventory.tiers[t].ports > builder->topology->radix)
            return FALSE;
    fabric->price = ry_parts_list(&inventory, fabric->nic_bandwidth, &requirements->prices).price;
    return TRUE;
}

static gboolean is_top(const Builder *builder, guint tier, const Level *level)
{
    const RyRequirements *requirements = builder->requirements;
    guint fixed_nodes = requirements->tiers[tier].nodes;
    if (requirements->tier_count)
        return tier + 1 == requirements->tier_count;
    return tier + 1 >= requirements->least_tiers &&
           (fixed_nodes == 0 || fixed_nodes >= builder->nodes) &&
           level->children * level->fan <= level->reach;
}

static double chosen_taper(const Builder *builder, const RyFabric *fabric)
{
    const RyFixedTier *fixed = builder->requirements->tiers;
    double taper = 1;
    for (guint t = 0; t < fabric->tier_count; t++)
        if (fixed[t].oversubscription == 0 && fixed[t + 1].distance_m == 0)
            taper *= fabric->tiers[t].oversubscription;
    return taper;
}

/* Adds a tier below the top. FALSE if it cannot be built, or tapers the fabric too far. */
static gboolean stack(const Builder *builder, RyFabric *fabric, guint children, guint uplinks)
{
    const RyFixedTier *fixed = &builder->requirements->tiers[fabric->tier_count];
    Level level = level_of(builder, fabric);
    double ratio = fixed->oversubscription > 0 ? fixed->oversubscription
                                               : fmax(full_uplinks(&level, children) / uplinks, 1);
    fabric->tiers[fabric->tier_count++] =
        (RyTier){.nodes = children * level.child_nodes,
                 .rails = level.rails,
                 .oversubscription = ratio,
                 .load = fixed->load,
                 .uplinks = uplinks,
                 .uplink_bandwidth = children * level.bandwidth / ratio,
                 .distance_m = fixed->distance_m};
    return uplinks <= room_for_uplinks(&level, children) + WHOLE &&
           chosen_taper(builder, fabric) <= MOST_TAPER + WHOLE;
}

/* Adds every way to finish the fabric. It recurses once for each tier. */
static void extend(const Builder *builder, const RyFabric *fabric)
{
    guint t = fabric->tier_count;
    const RyFixedTier *fixed = &builder->requirements->tiers[t];
    Level level = level_of(builder, fabric);
    if (is_top(builder, t, &level)) {
        RyFabric whole = *fabric;
        if (finish(builder, &whole))
            g_array_append_val(builder->fabrics, whole);
        return;
    }
    if (t + 1 >= MAX(MOST_TIERS, builder->requirements->tier_count))
        return;
    g_autoptr(GArray) sizes = group_sizes(builder, &level, fixed);
    for (guint s = 0; s < sizes->len; s++) {
        guint children = g_array_index(sizes, guint, s);
        g_autoptr(GArray) counts = uplink_counts(full_uplinks(&level, children),
                                                 room_for_uplinks(&level, children), fixed);
        for (guint c = 0; c < counts->len; c++) {
            RyFabric higher = *fabric;
            if (stack(builder, &higher, children, g_array_index(counts, guint, c)))
                extend(builder, &higher);
        }
    }
}

/* Builds it again with other uplinks at one tier. Those above keep their cables, or a ratio that
 * the user gave. */
static gboolean rewire(const Builder *builder, RyFabric *fabric, guint tier, guint uplinks)
{
    RyFabric before = *fabric;
    fabric->tier_count = tier;
    for (guint t = tier; t + 1 < before.tier_count; t++) {
        Level level = level_of(builder, fabric);
        guint children = before.tiers[t].nodes / level.child_nodes;
        double full = full_uplinks(&level, children);
        double ratio = builder->requirements->tiers[t].oversubscription;
        double wanted = t == tier ? uplinks : ratio > 0 ? full / ratio : before.tiers[t].uplinks;
        if (wanted > full + WHOLE || !is_whole(wanted) ||
            !stack(builder, fabric, children, (guint)round(wanted)))
            return FALSE;
    }
    return finish(builder, fabric);
}

/* With the most uplinks at one tier that the budget buys. */
static RyFabric widened(const Builder *builder, const RyFabric *fabric, guint tier, double budget)
{
    RyFabric widest = *fabric;
    const RyTier *narrow = &fabric->tiers[tier];
    guint too_many = (guint)(narrow->uplinks * narrow->oversubscription + WHOLE) + 1;
    while (widest.tiers[tier].uplinks + 1 < too_many) {
        guint uplinks = (widest.tiers[tier].uplinks + too_many) / 2;
        RyFabric trial = *fabric;
        if (rewire(builder, &trial, tier, uplinks) && trial.price <= budget)
            widest = trial;
        else
            too_many = uplinks;
    }
    return widest;
}

static gboolean is_listed(const GArray *fabrics, const RyFabric *fabric)
{
    for (guint i = 0; i < fabrics->len; i++) {
        const RyFabric *other = &g_array_index(fabrics, RyFabric, i);
        if (other->price == fabric->price && ry_fabric_dominates(other, fabric))
            return TRUE;
    }
    return FALSE;
}

/* A budget falls between two of the usual ratios, which can be a sixth of the step apart. */
static void spend_the_rest(const Builder *builder, double budget)
{
    for (guint i = 0, usual = builder->fabrics->len; i < usual; i++) {
        RyFabric fabric = g_array_index(builder->fabrics, RyFabric, i);
        for (guint t = 0; fabric.price <= budget && t + 1 < fabric.tier_count; t++) {
            if (builder->requirements->tiers[t].oversubscription > 0)
                continue;
            RyFabric wider = widened(builder, &fabric, t, budget);
            /* Otherwise the next of the usual ratios is within the budget too. */
            gboolean is_near = wider.tiers[t].uplinks < 2 * fabric.tiers[t].uplinks;
            if (is_near && !is_listed(builder->fabrics, &wider))
                g_array_append_val(builder->fabrics, wider);
        }
    }
}

/* Rails that never meet need NVLink to cross between them, and with one rail there is no choice of
 * which to keep apart. */
static gboolean offers_wiring(const Builder *builder, RyWiring wiring)
{
    const RyTopology *topology = builder->topology;
    if (!builder->requirements->is_wiring_open)
        return wiring == topology->wiring;
    return wiring == RY_WIRING_TOR ||
           (topology->ports_per_node > 1 &&
            (wiring == RY_WIRING_RAIL || ry_topology_nvlink_spans_node(topology)));
}

static void add_at_rate(const Builder *builder, double nic_bandwidth)
{
    const RyWiring wirings[] = {RY_WIRING_RAIL, RY_WIRING_TOR, RY_WIRING_RAIL_ONLY};
    gboolean is_open = builder->requirements->is_planes_open;
    guint least = is_open ? 1 : builder->topology->planes;
    double most = is_open ? CLAMP(nic_bandwidth / LANE_RATE, 1, MOST_PLANES) : least;
    for (guint planes = least; planes <= most; planes *= 2)
        for (gsize w = 0; w < G_N_ELEMENTS(wirings); w++)
            if (offers_wiring(builder, wirings[w]))
                extend(builder, &(RyFabric){.wiring = wirings[w],
                                            .planes = planes,
                                            .nic_bandwidth = nic_bandwidth});
}

static int by_price(const void *a, const void *b)
{
    return ry_compare_reals(((const RyFabric *)a)->price, ((const RyFabric *)b)->price);
}

GArray *ry_candidates_new(const RyRequirements *requirements, guint nodes, const GArray *units,
                          double budget, GError **error)
{
    const RyTopology *topology = requirements->setup->topology;
    g_autoptr(GArray) fabrics = g_array_new(FALSE, FALSE, sizeof(RyFabric));
    Builder builder = {requirements, topology, nodes, units, fabrics};
    for (gsize i = 0; i < (requirements->is_rate_open ? G_N_ELEMENTS(NIC_RATES) : 1); i++)
        add_at_rate(&builder, requirements->is_rate_open ? NIC_RATES[i] : topology->nic_bandwidth);
    if (isfinite(budget))
        spend_the_rest(&builder, budget);
    g_array_sort(fabrics, by_price); /* which is stable */
    if (fabrics->len > 0)
        return g_steal_pointer(&fabrics);
    ry_refuse(error,
              "no fabric for %s nodes of %u NICs can be built from switches of %u ports and whole "
              "cables with the settings given; raise fabric.radix, or leave more open, as with "
              "--set fabric.tiers=auto --set fabric.planes=auto",
              RY_COUNT_TEXT(nodes), topology->nics_per_node, topology->radix);
    return NULL;
}

void ry_candidates_drop_dominated(GArray *fabrics)
{
    guint kept = 0;
    for (guint i = 0; i < fabrics->len; i++) {
        const RyFabric *fabric = &g_array_index(fabrics, RyFabric, i);
        guint cheaper = kept;
        while (cheaper > 0 &&
               !ry_fabric_dominates(&g_array_index(fabrics, RyFabric, cheaper - 1), fabric))
            cheaper--;
        if (cheaper == 0)
            g_array_index(fabrics, RyFabric, kept++) = *fabric;
    }
    g_array_set_size(fabrics, kept);
}
