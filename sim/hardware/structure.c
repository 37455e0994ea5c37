#include "hardware/structure.h"

#include "base/numbers.h"
#include "hardware/cabling.h"
#include "hardware/shortfall.h"

/* Real fabrics lack a few cables, which does not make them oversubscribed by design. One switch of
 * a sound tier may lack more of its own. */
#define LEAST_OVERSUBSCRIPTION 1.05
#define LEAST_LONE_OVERSUBSCRIPTION 1.25

static const char *const TIER_NAMES[RY_MAX_TIERS] = {"leaf",  "spine", "core",  "tier4",
                                                     "tier5", "tier6", "tier7", "tier8"};

const char *ry_structure_tier_name(guint tier)
{
    return TIER_NAMES[tier];
}

/* For union-find: each member's parent, which at first is itself. */
static guint *new_sets(guint count)
{
    guint *parents = g_new0(guint, count);
    for (guint i = 0; i < count; i++)
        parents[i] = i;
    return parents;
}

static guint find_root(guint *parents, guint member)
{
    while (parents[member] != member)
        member = parents[member] = parents[parents[member]];
    return member;
}

static void unite(guint *parents, guint a, guint b)
{
    parents[find_root(parents, a)] = find_root(parents, b);
}

/* Real fabrics have leaves with no GPU under them, which are far from every node without being a
 * tier. So above the spines, the top is the last tier that joins what those below leave apart. */
static guint count_useful_tiers(const RyCabling *cabling, guint tiers)
{
    guint switches = cabling->switches->len;
    g_autofree guint *parents = new_sets(switches);
    guint useful = MIN(tiers, 2);
    for (guint tier = 0; tier < tiers; tier++) {
        guint joins = 0;
        for (guint t = 0; t < cabling->trunks->len; t++) {
            const RyTrunk *trunk = ry_cabling_trunk(cabling, t);
            if (ry_cabling_upper_tier(cabling, trunk) == tier &&
                find_root(parents, trunk->a) != find_root(parents, trunk->b)) {
                unite(parents, trunk->a, trunk->b);
                joins++;
            }
        }
        guint newcomers = 0;
        for (guint s = 0; s < switches; s++)
            newcomers += ry_cabling_switch(cabling, s)->tier == tier;
        if (joins > newcomers)
            useful = MAX(useful, tier + 1);
    }
    return useful;
}

void ry_structure_find_tiers(RyTopology *topology)
{
    RyCabling *cabling = topology->cabling;
    for (guint s = 0; s < cabling->switches->len; s++)
        ry_cabling_switch(cabling, s)->tier = RY_NONE;
    for (guint p = 0; p < cabling->ports->len; p++)
        if (ry_cabling_port(cabling, p)->b != RY_NONE)
            ry_cabling_switch(cabling, ry_cabling_port(cabling, p)->b)->tier = 0;
    topology->tier_count = 1;
    for (guint tier = 0; tier + 1 < RY_MAX_TIERS; tier++) {
        for (guint t = 0; t < cabling->trunks->len; t++) {
            RySwitch *a = ry_cabling_switch(cabling, ry_cabling_trunk(cabling, t)->a);
            RySwitch *b = ry_cabling_switch(cabling, ry_cabling_trunk(cabling, t)->b);
            if (MIN(a->tier, b->tier) == tier && MAX(a->tier, b->tier) == RY_NONE) {
                (a->tier == RY_NONE ? a : b)->tier = tier + 1;
                topology->tier_count = tier + 2;
            }
        }
    }
    topology->tier_count = count_useful_tiers(cabling, topology->tier_count);
    for (guint s = 0; s < cabling->switches->len; s++) {
        RySwitch *each = ry_cabling_switch(cabling, s);
        each->tier = MIN(each->tier, topology->tier_count - 1);
        cabling->parts[each->tier].switches++;
    }
    for (guint tier = 0; tier < topology->tier_count; tier++)
        topology->level_names[tier + 1] = TIER_NAMES[tier];
}

static void measure_tiers(const RyTopology *topology)
{
    RyCabling *cabling = topology->cabling;
    double into[RY_MAX_TIERS] = {0};
    for (guint p = 0; p < cabling->ports->len; p++) {
        cabling->parts[0].cables += ry_cabling_port(cabling, p)->cables;
        into[0] += MIN(ry_cabling_port(cabling, p)->bandwidth, topology->port_bandwidth);
    }
    for (guint t = 0; t < cabling->trunks->len; t++) {
        const RyTrunk *trunk = ry_cabling_trunk(cabling, t);
        guint tier = ry_cabling_upper_tier(cabling, trunk);
        cabling->parts[tier].cables += trunk->cables;
        if (ry_cabling_switch(cabling, trunk->a)->tier !=
            ry_cabling_switch(cabling, trunk->b)->tier)
            into[tier] += trunk->bandwidth;
    }
    /* Against the nodes' own bandwidth where a tier has more than they can use. */
    for (guint tier = 0; tier + 1 < topology->tier_count; tier++)
        cabling->oversubscription[tier] = MIN(into[tier], into[0]) / into[tier + 1];
}

static void count_ports(RyCabling *cabling)
{
    g_autofree guint *ports = g_new0(guint, cabling->switches->len);
    for (guint p = 0; p < cabling->ports->len; p++)
        if (ry_cabling_port(cabling, p)->b != RY_NONE)
            ports[ry_cabling_port(cabling, p)->b] += ry_cabling_port(cabling, p)->cables;
    for (guint t = 0; t < cabling->trunks->len; t++) {
        const RyTrunk *trunk = ry_cabling_trunk(cabling, t);
        ports[trunk->a] += trunk->cables;
        ports[trunk->b] += trunk->cables;
    }
    for (guint s = 0; s < cabling->switches->len; s++) {
        RyTierParts *parts = &cabling->parts[ry_cabling_switch(cabling, s)->tier];
        parts->ports = MAX(parts->ports, ports[s]);
    }
}

static void count_long_haul(RyTierParts *parts, const RyTrunk *trunk)
{
    if (trunk->length_m > RY_HALL_REACH_M) {
        parts->long_haul_optics += 2ULL * trunk->cables;
        parts->long_haul_m += trunk->cables * trunk->length_m;
    }
}

static void count_long_cables(RyCabling *cabling)
{
    for (guint p = 0; p < cabling->ports->len; p++)
        count_long_haul(&cabling->parts[0], ry_cabling_port(cabling, p));
    for (guint t = 0; t < cabling->trunks->len; t++) {
        const RyTrunk *trunk = ry_cabling_trunk(cabling, t);
        count_long_haul(&cabling->parts[ry_cabling_upper_tier(cabling, trunk)], trunk);
    }
}

/* For each switch, what the nodes below can send it, over its uplinks' bandwidth. */
static double *measure_switches(const RyTopology *topology)
{
    const RyCabling *cabling = topology->cabling;
    g_autofree double *uplinks = ry_cabling_uplink_bandwidths(cabling);
    double *ratios = ry_cabling_supplies(topology);
    for (guint s = 0; s < cabling->switches->len; s++)
        ratios[s] = uplinks[s] > 0 ? ratios[s] / uplinks[s] : 0;
    return ratios;
}

static gboolean is_oversubscribed(const RyCabling *cabling, const double *ratios, guint index)
{
    double of_tier = cabling->oversubscription[ry_cabling_switch(cabling, index)->tier];
    return ratios[index] >= (of_tier >= LEAST_OVERSUBSCRIPTION ? LEAST_OVERSUBSCRIPTION
                                                               : LEAST_LONE_OVERSUBSCRIPTION);
}

/* Islands are what stays joined when the oversubscribed uplinks are cut, and the cables that fall
 * short in a fabric that is no tree. */
static void find_islands(RyTopology *topology)
{
    RyCabling *cabling = topology->cabling;
    g_autofree double *ratios = measure_switches(topology);
    g_autofree double *shortfalls = ry_shortfall_measure(topology);
    guint switches = cabling->switches->len;
    guint count = switches + topology->node_count;
    g_autofree guint *parents = new_sets(count);
    for (guint t = 0; t < cabling->trunks->len; t++) {
        const RyTrunk *trunk = ry_cabling_trunk(cabling, t);
        guint lower = ry_cabling_lower_end(cabling, trunk);
        if (shortfalls[t] >= LEAST_LONE_OVERSUBSCRIPTION)
            cabling->shortfall = MAX(cabling->shortfall, shortfalls[t]);
        else if (lower == RY_NONE || !is_oversubscribed(cabling, ratios, lower))
            unite(parents, trunk->a, trunk->b);
    }
    for (guint p = 0; p < cabling->ports->len; p++)
        if (ry_cabling_port(cabling, p)->b != RY_NONE)
            unite(parents, switches + p / topology->ports_per_node, ry_cabling_port(cabling, p)->b);

    g_autofree guint *numbers_plus_one = g_new0(guint, count);
    topology->node_islands = g_new(guint, topology->node_count);
    for (guint node = 0; node < topology->node_count; node++) {
        guint *number = &numbers_plus_one[find_root(parents, switches + node)];
        if (*number == 0)
            *number = ++topology->island_count;
        topology->node_islands[node] = *number - 1;
    }
}

void ry_structure_measure(RyTopology *topology)
{
    measure_tiers(topology);
    count_ports(topology->cabling);
    count_long_cables(topology->cabling);
    find_islands(topology);
}
