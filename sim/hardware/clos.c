#include "hardware/clos.h"

#include <math.h>
#include <string.h>

#include "base/error.h"
#include "base/numbers.h"
#include "base/random.h"
#include "hardware/inventory.h"

/* A bundle is the uplinks of one rail of one group, in one plane. */
typedef struct {
    guint first_link[RY_MAX_TIERS + 1];
    guint pairs[RY_MAX_TIERS]; /* of links in a bundle */
    GHashTable *health;        /* a degraded bundle's first link to an array, one for each cable */
} Clos;

/* A switch, or all those of a rail. */
typedef struct {
    guint tier, group, rail;
    guint member; /* or RY_NONE */
} SwitchName;

static guint group_count(const RyNetwork *network, guint tier)
{
    return ry_tier_group(&network->topology->tiers[tier], network->nodes - 1) + 1;
}

static guint bundle_link(const RyNetwork *network, guint tier, guint group, guint rail, guint plane)
{
    const Clos *clos = network->fabric;
    guint bundle = (group * network->topology->tiers[tier].rails + rail) * network->planes + plane;
    return clos->first_link[tier] + 2 * bundle * clos->pairs[tier];
}

static guint rail_of(const RyTier *tier, guint port)
{
    return tier->rails > 1 ? port % tier->rails : 0;
}

static guint bundle_above(const RyNetwork *network, guint tier, guint port, guint plane)
{
    const RyTier *spec = &network->topology->tiers[tier];
    guint group = ry_tier_group(spec, port / network->topology->ports_per_node);
    return bundle_link(network, tier, group, rail_of(spec, port), plane);
}

guint ry_clos_uplink(const RyNetwork *network, guint tier, guint port, guint direction)
{
    return bundle_above(network, tier, port, 0) + direction;
}

/* A tier stands half way between its groups, so a path has each tier's distance once. */
RyReach ry_clos_reach(const RyTopology *topology, guint tier)
{
    double latency_s = topology->tiers[tier].latency_s;
    double distance_m = topology->tiers[tier].distance_m;
    for (guint below = 0; below < tier; below++) {
        latency_s += 2 * topology->tiers[below].latency_s;
        distance_m += topology->tiers[below].distance_m;
    }
    return (RyReach){tier + 1, (float)distance_m, latency_s};
}

static gboolean build(RyNetwork *network, GError **error)
{
    const RyTopology *topology = network->topology;
    Clos *clos = network->fabric = g_new0(Clos, 1);
    clos->health = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    network->has_rails = topology->tiers[0].rails > 1;
    network->joins_rails = topology->tiers[topology->tier_count - 1].rails == 1;
    for (guint t = 0; t + 1 < topology->tier_count; t++) {
        const RyTier *tier = &topology->tiers[t];
        clos->first_link[t] = network->links->len;
        clos->pairs[t] = topology->routing == RY_ROUTING_SPRAY ? 1 : tier->uplinks;
        guint64 pairs =
            (guint64)group_count(network, t) * tier->rails * network->planes * clos->pairs[t];
        if (!ry_network_check_room(network, 2 * pairs, "faster uplinks or fabric.routing=spray",
                                   error))
            return FALSE;
        double bandwidth =
            tier->uplink_bandwidth * (1 - tier->load) / clos->pairs[t] / network->planes;
        ry_network_add_pairs(network, (guint)pairs, t + 2, bandwidth,
                             bandwidth / topology->port_bandwidth);
    }
    clos->first_link[topology->tier_count - 1] = network->links->len;
    return TRUE;
}

static void free_clos(RyNetwork *network)
{
    Clos *clos = network->fabric;
    g_hash_table_unref(clos->health);
    g_free(clos);
}

/* The lowest tier in which the ports share a rail; the tier count if there is none. */
static guint meeting_tier(const RyTopology *topology, guint from, guint to)
{
    guint from_node = from / topology->ports_per_node;
    guint to_node = to / topology->ports_per_node;
    const RyTier *tier = topology->tiers;
    while (tier < topology->tiers + topology->tier_count &&
           (ry_tier_group(tier, from_node) != ry_tier_group(tier, to_node) ||
            rail_of(tier, from) != rail_of(tier, to)))
        tier++;
    return (guint)(tier - topology->tiers);
}

/* The link of the bundle that `hash` picks among those that work, or RY_NONE. */
static guint pick_link(const RyNetwork *network, guint tier, guint first, guint64 hash)
{
    guint pairs = ((const Clos *)network->fabric)->pairs[tier];
    guint link = first + 2 * (pairs > 1 ? (guint)(hash % pairs) : 0);
    if (!network->has_dead_links || ry_network_link(network, link)->capacity > 0)
        return link;
    guint working = 0;
    link = RY_NONE;
    for (guint other = first; other < first + 2 * pairs; other += 2)
        if (ry_network_link(network, other)->capacity > 0 &&
            ry_hash(hash, other - first) % ++working == 0)
            link = other;
    return link;
}

static double bundle_health(const RyNetwork *network, guint tier, guint first)
{
    if (network->topology->routing == RY_ROUTING_SPRAY)
        return ry_network_health(network, first);
    return pick_link(network, tier, first, 0) != RY_NONE;
}

double ry_clos_health(const RyNetwork *network, guint from_port, guint to_port, guint plane)
{
    double health = 1;
    for (guint t = meeting_tier(network->topology, from_port, to_port); t-- > 0;) {
        health =
            fmin(health, bundle_health(network, t, bundle_above(network, t, from_port, plane)));
        health = fmin(health, bundle_health(network, t, bundle_above(network, t, to_port, plane)));
    }
    return health;
}

static RyReach reach(RyNetwork *network, guint from, guint to)
{
    guint top = meeting_tier(network->topology, from, to);
    if (top == network->topology->tier_count)
        return (RyReach){.level = RY_NONE};
    gboolean works = !network->has_dead_links;
    for (guint plane = 0; !works && plane < network->planes; plane++)
        works = ry_clos_health(network, from, to, plane) > 0;
    return works ? ry_clos_reach(network->topology, top) : (RyReach){.level = RY_NONE};
}

/* The uplink chooses the switch above, and that switch's cable down has the same number. */
static void route(RyNetwork *network, guint from, guint to, guint plane, double weight,
                  guint64 hash, RyLoad *load)
{
    guint top = meeting_tier(network->topology, from, to);
    for (guint t = 0; t < top; t++) {
        guint64 choice = ry_hash(hash, t);
        ry_load_add(load,
                    pick_link(network, t, bundle_above(network, t, from, plane) + RY_UP, choice),
                    weight);
        ry_load_add(load,
                    pick_link(network, t, bundle_above(network, t, to, plane) + RY_DOWN, choice),
                    weight);
    }
}

static void flush(G_GNUC_UNUSED RyNetwork *network, G_GNUC_UNUSED RyLoad *load)
{
}

static char *name_rail(const RyNetwork *network, guint tier, guint group, guint rail)
{
    const RyTopology *topology = network->topology;
    const char *name = topology->level_names[tier + 1];
    if (topology->tiers[tier].rails > 1)
        return g_strdup_printf("%s%u.%u", name, group, rail);
    return g_strdup_printf("%s%u", name, group);
}

static char *name_switch_of(const RyNetwork *network, guint port)
{
    const RyTier *leaf = network->topology->tiers;
    return name_rail(network, 0, ry_tier_group(leaf, port / network->topology->ports_per_node),
                     rail_of(leaf, port));
}

static char *name_link(const RyNetwork *network, guint link)
{
    const Clos *clos = network->fabric;
    guint t = 0;
    while (link >= clos->first_link[t + 1])
        t++;
    const RyTier *tier = &network->topology->tiers[t];
    guint pair = (link - clos->first_link[t]) / 2;
    guint bundle = pair / clos->pairs[t];
    guint group = bundle / network->planes / tier->rails;
    guint rail = bundle / network->planes % tier->rails;
    g_autofree char *plane = ry_network_name_plane(network, bundle % network->planes);
    g_autofree char *below = name_rail(network, t, group, rail);
    g_autofree char *above =
        name_rail(network, t + 1, ry_tier_group(tier + 1, group * tier->nodes), rail);
    g_autofree char *lower = g_strconcat(below, plane, NULL);
    g_autofree char *upper = g_strconcat(above, plane, NULL);
    g_autofree char *ends = ry_network_name_ends(link, lower, upper);
    return clos->pairs[t] > 1 ? g_strdup_printf("%s #%u", ends, pair % clos->pairs[t])
                              : g_steal_pointer(&ends);
}

static guint switches_in_rail(const RyNetwork *network, guint tier)
{
    const RyTopology *topology = network->topology;
    if (tier + 1 < topology->tier_count)
        return ry_inventory_group_switches(topology, tier);
    RyInventory inventory = ry_topology_inventory(topology, network->nodes);
    return (guint)inventory.tiers[tier].switches / topology->tiers[tier].rails / topology->planes;
}

/* Reads "leaf3" or "leaf3.2". The second number is the rail where a tier keeps rails apart, and
 * otherwise one of the group's switches. */
static gboolean find_switch(const RyNetwork *network, const char *name, SwitchName *found,
                            GError **error)
{
    const RyTopology *topology = network->topology;
    for (guint t = 0; t < topology->tier_count; t++) {
        const char *tier_name = topology->level_names[t + 1];
        const char *digits = name + MIN(strlen(tier_name), strlen(name));
        if (g_ascii_strncasecmp(name, tier_name, strlen(tier_name)) != 0 ||
            !g_ascii_isdigit(*digits))
            continue;
        char *rest = NULL;
        guint64 group = g_ascii_strtoull(digits, &rest, 10);
        gboolean has_second = *rest == '.' && g_ascii_isdigit(rest[1]);
        guint64 second = has_second ? g_ascii_strtoull(rest + 1, &rest, 10) : 0;
        guint rails = topology->tiers[t].rails;
        guint seconds = rails > 1 ? rails : switches_in_rail(network, t);
        if (*rest || group >= group_count(network, t) || second >= seconds ||
            (rails > 1 && !has_second))
            return ry_refuse(error,
                             "there is no switch '%s'; those of this tier run from %s0.0 to "
                             "%s%u.%u",
                             name, tier_name, tier_name, group_count(network, t) - 1, seconds - 1);
        *found = (SwitchName){t, (guint)group, rails > 1 ? (guint)second : 0,
                              rails == 1 && has_second ? (guint)second : RY_NONE};
        return TRUE;
    }
    g_autofree char *example = name_switch_of(network, 0);
    return ry_refuse(error, "'%s' is neither a switch, such as %s, nor a NIC, such as node0:0",
                     name, example);
}

static double *cable_health(const RyNetwork *network, guint tier, guint first_link)
{
    const Clos *clos = network->fabric;
    double *health = g_hash_table_lookup(clos->health, GUINT_TO_POINTER(first_link));
    if (!health) {
        guint cables = network->topology->tiers[tier].uplinks;
        health = g_new(double, cables);
        for (guint i = 0; i < cables; i++)
            health[i] = 1;
        g_hash_table_insert(clos->health, GUINT_TO_POINTER(first_link), health);
    }
    return health;
}

/* Degrades every `stride`th cable of a bundle from `first` up to `end`. Spray is taken to adapt, so
 * a pool keeps the sum of what its cables can carry. */
static void degrade_bundle(RyNetwork *network, guint tier, guint link, guint first, guint stride,
                           guint end, double health)
{
    guint cables = network->topology->tiers[tier].uplinks;
    gboolean pooled = network->topology->routing == RY_ROUTING_SPRAY;
    double *healths = cable_health(network, tier, link);
    double before = 0;
    double after = 0;
    for (guint i = 0; i < cables; i++) {
        before += healths[i];
        if (i >= first && i < end && (i - first) % stride == 0) {
            healths[i] *= health;
            if (!pooled)
                ry_network_degrade_pair(network, link + 2 * i, health);
        }
        after += healths[i];
    }
    if (pooled && before > 0)
        ry_network_degrade_pair(network, link, after / before);
}

static gboolean degrade_cables(RyNetwork *network, const char *from, const char *to, guint cables,
                               guint plane, double health, GError **error)
{
    SwitchName found = {0};
    if (!find_switch(network, from, &found, error))
        return FALSE;
    if (to)
        return ry_refuse(error, "in a fabric of tiers 'from' names the switch whose uplinks are "
                                "meant; leave out 'to'");
    guint uplinks = network->topology->tiers[found.tier].uplinks;
    if (uplinks == 0)
        return ry_refuse(error, "%s is in the top tier and has no uplinks; name a switch below",
                         from);
    guint link = bundle_link(network, found.tier, found.group, found.rail, plane);
    const double *healths = cable_health(network, found.tier, link);
    guint first = 0;
    while (first < uplinks && healths[first] < 1)
        first++;
    if (cables > uplinks - first)
        return ry_refuse(error, "%s has %u sound uplink%s, not %u", from, uplinks - first,
                         ry_plural(uplinks - first), cables);
    degrade_bundle(network, found.tier, link, first, 1, first + cables, health);
    return TRUE;
}

/* The cables of a bundle go to the switches of the rail above in turn. */
static gboolean degrade_switch(RyNetwork *network, const char *name, guint plane, double health,
                               GError **error)
{
    SwitchName found = {0};
    if (!find_switch(network, name, &found, error))
        return FALSE;
    const RyTopology *topology = network->topology;
    const RyTier *tier = &topology->tiers[found.tier];
    guint first = found.member == RY_NONE ? 0 : found.member;
    guint stride = found.member == RY_NONE ? 1 : switches_in_rail(network, found.tier);
    if (tier->uplinks > 0)
        degrade_bundle(network, found.tier,
                       bundle_link(network, found.tier, found.group, found.rail, plane), first,
                       stride, RY_NONE, health);

    guint child_nodes = found.tier > 0 ? tier[-1].nodes : 1;
    guint child_rails = found.tier > 0 ? tier[-1].rails : topology->ports_per_node;
    for (guint i = 0; i < ry_ceil_div(network->nodes, child_nodes) * child_rails; i++) {
        guint child = i / child_rails;
        guint rail = i % child_rails;
        if (ry_tier_group(tier, child * child_nodes) != found.group ||
            rail_of(tier, rail) != found.rail)
            continue;
        if (found.tier == 0)
            ry_network_degrade_pair(network, ry_network_plane_link(network, i, plane, RY_UP),
                                    health);
        else
            degrade_bundle(network, found.tier - 1,
                           bundle_link(network, found.tier - 1, child, rail, plane), first, stride,
                           RY_NONE, health);
    }
    return TRUE;
}

void ry_clos_degrade_plane(RyNetwork *network, guint plane, double health)
{
    const RyTopology *topology = network->topology;
    for (guint port = 0; port < network->nodes * topology->ports_per_node; port++)
        ry_network_degrade_pair(network, ry_network_plane_link(network, port, plane, RY_UP),
                                health);
    for (guint t = 0; t + 1 < topology->tier_count; t++)
        for (guint group = 0; group < group_count(network, t); group++)
            for (guint rail = 0; rail < topology->tiers[t].rails; rail++)
                degrade_bundle(network, t, bundle_link(network, t, group, rail, plane), 0, 1,
                               RY_NONE, health);
}

const RyFabricKind RY_CLOS = {build,          free_clos,      reach,     route,         flush,
                              degrade_cables, degrade_switch, name_link, name_switch_of};
