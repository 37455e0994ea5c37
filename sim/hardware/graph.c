#include "hardware/graph.h"

#include <string.h>

#include "base/error.h"
#include "base/numbers.h"
#include "base/random.h"
#include "hardware/cabling.h"

#define UNREACHED G_MAXUINT16 /* as a distance */
/* A count of cables that is worked out from a capacity may be this far from a whole number. */
#define CABLE_ROUNDING 1e-9

/* A directed link between switches. */
typedef struct {
    guint from, to;
    guint cable; /* its number among parallel cables, or RY_NONE where they are one link */
    float length_m;
} Hop;

/* All the shortest paths between two switches. Their distance is the longest one's. */
typedef struct {
    RyReach reach;
    GArray *shares; /* RyUse: the share of a sprayed connection on each link */
    double held;    /* weight routed since the last flush */
} Paths;

typedef struct {
    GArray *hops;           /* Hop, for each fabric link */
    guint *first_out, *out; /* each switch's outgoing links */
    guint16 **distances;    /* to each switch from all, found when first needed */
    GHashTable *paths;      /* a pair of switches to Paths */
    GPtrArray *held;        /* Paths */
    double *arriving;       /* scratch, for each switch */
    float *travelled_m;     /* likewise */
} Graph;

static const Hop *hop_of(const RyNetwork *network, guint link)
{
    const Graph *graph = network->fabric;
    return &g_array_index(graph->hops, Hop, link - network->first_fabric_link);
}

RyLinkEnds ry_graph_link_ends(const RyNetwork *network, guint link)
{
    const Hop *hop = hop_of(network, link);
    return (RyLinkEnds){hop->from, hop->to};
}

static guint switch_of(const RyNetwork *network, guint port)
{
    return ry_cabling_port(network->topology->cabling, port)->b;
}

static void free_paths(gpointer paths)
{
    g_array_unref(((Paths *)paths)->shares);
    g_free(paths);
}

static void add_trunks(RyNetwork *network, Graph *graph)
{
    const RyTopology *topology = network->topology;
    const RyCabling *cabling = topology->cabling;
    for (guint t = 0; t < cabling->trunks->len; t++) {
        const RyTrunk *trunk = ry_cabling_trunk(cabling, t);
        guint tier = ry_cabling_upper_tier(cabling, trunk);
        guint pairs = topology->routing == RY_ROUTING_SPRAY ? 1 : trunk->cables;
        double bandwidth = trunk->bandwidth / pairs;
        ry_network_add_pairs(network, pairs, tier + 1, bandwidth,
                             bandwidth / topology->port_bandwidth);
        for (guint i = 0; i < pairs; i++) {
            guint cable = pairs > 1 ? i : RY_NONE;
            Hop both[] = {{trunk->a, trunk->b, cable, (float)trunk->length_m},
                          {trunk->b, trunk->a, cable, (float)trunk->length_m}};
            g_array_append_vals(graph->hops, both, 2);
        }
    }
}

static gboolean build(RyNetwork *network, G_GNUC_UNUSED GError **error)
{
    const RyTopology *topology = network->topology;
    const RyCabling *cabling = topology->cabling;
    guint switches = cabling->switches->len;
    Graph *graph = network->fabric = g_new0(Graph, 1);
    graph->hops = g_array_new(FALSE, FALSE, sizeof(Hop));
    graph->distances = g_new0(guint16 *, switches);
    graph->paths = g_hash_table_new_full(NULL, NULL, NULL, free_paths);
    graph->held = g_ptr_array_new();
    graph->arriving = g_new0(double, switches);
    graph->travelled_m = g_new0(float, switches);
    add_trunks(network, graph);

    graph->first_out = g_new0(guint, switches + 2);
    graph->out = g_new(guint, graph->hops->len + 1);
    for (guint link = network->first_fabric_link; link < network->links->len; link++)
        graph->first_out[hop_of(network, link)->from + 2]++;
    for (guint s = 2; s < switches + 2; s++)
        graph->first_out[s] += graph->first_out[s - 1];
    for (guint link = network->first_fabric_link; link < network->links->len; link++)
        graph->out[graph->first_out[hop_of(network, link)->from + 1]++] = link;

    for (guint port = 0; port < cabling->ports->len; port++) {
        double health =
            MIN(ry_cabling_port(cabling, port)->bandwidth / topology->port_bandwidth, 1);
        ry_network_degrade_pair(network, ry_network_port_link(network, port, RY_UP), health);
        network->has_rails |= port % topology->ports_per_node > 0 && health > 0 &&
                              switch_of(network, port - 1) != RY_NONE &&
                              switch_of(network, port - 1) != switch_of(network, port);
    }
    network->joins_rails = TRUE; /* where they do not, routes find their own way round */
    return TRUE;
}

static void free_graph(RyNetwork *network)
{
    Graph *graph = network->fabric;
    for (guint s = 0; s < network->topology->cabling->switches->len; s++)
        g_free(graph->distances[s]);
    g_free((gpointer)graph->distances);
    g_array_unref(graph->hops);
    g_free(graph->first_out);
    g_free(graph->out);
    g_hash_table_unref(graph->paths);
    g_ptr_array_unref(graph->held);
    g_free(graph->arriving);
    g_free(graph->travelled_m);
    g_free(graph);
}

/* A cable fails in both directions at once, so the search can run outwards from the target. */
static const guint16 *distances_to(const RyNetwork *network, guint target)
{
    Graph *graph = network->fabric;
    if (graph->distances[target])
        return graph->distances[target];
    guint switches = network->topology->cabling->switches->len;
    guint16 *distances = graph->distances[target] = g_new(guint16, switches);
    memset(distances, 0xff, switches * sizeof *distances);
    g_autofree guint *queue = g_new(guint, switches);
    guint count = 0;
    distances[queue[count++] = target] = 0;
    for (guint next = 0; next < count; next++) {
        for (guint i = graph->first_out[queue[next]]; i < graph->first_out[queue[next] + 1]; i++) {
            guint to = hop_of(network, graph->out[i])->to;
            if (distances[to] == UNREACHED && ry_network_link(network, graph->out[i])->capacity > 0)
                distances[queue[count++] = to] = distances[queue[next]] + 1;
        }
    }
    return distances;
}

/* The link's capacity if it leads one step nearer, and otherwise 0. */
static double onward(const RyNetwork *network, const guint16 *distances, guint link)
{
    const Hop *hop = hop_of(network, link);
    return distances[hop->to] + 1 == distances[hop->from] ? ry_network_link(network, link)->capacity
                                                          : 0;
}

/* Passes on what has arrived at a switch, and queues the switches that it reaches. */
static void spread(const RyNetwork *network, const guint16 *distances, guint at, Paths *paths,
                   GArray *queue)
{
    const Graph *graph = network->fabric;
    const RySwitch *here = ry_cabling_switch(network->topology->cabling, at);
    double share = graph->arriving[at];
    float travelled_m = graph->travelled_m[at];
    graph->arriving[at] = 0;
    graph->travelled_m[at] = 0;
    paths->reach.distance_m = MAX(paths->reach.distance_m, travelled_m);
    paths->reach.level = MAX(paths->reach.level, here->tier + 1);
    paths->reach.latency_s += share * here->latency_s;
    double capacity = 0;
    for (guint i = graph->first_out[at]; i < graph->first_out[at + 1]; i++)
        capacity += onward(network, distances, graph->out[i]);
    for (guint i = graph->first_out[at]; capacity > 0 && i < graph->first_out[at + 1]; i++) {
        RyUse use = {graph->out[i], share * onward(network, distances, graph->out[i]) / capacity};
        if (use.weight == 0)
            continue;
        guint to = hop_of(network, use.link)->to;
        if (graph->arriving[to] == 0)
            g_array_append_val(queue, to);
        graph->arriving[to] += use.weight;
        graph->travelled_m[to] =
            MAX(graph->travelled_m[to], travelled_m + hop_of(network, use.link)->length_m);
        g_array_append_val(paths->shares, use);
    }
}

static Paths *paths_between(const RyNetwork *network, guint from, guint to)
{
    Graph *graph = network->fabric;
    gpointer key = GUINT_TO_POINTER(from * RY_MAX_SWITCHES + to);
    Paths *paths = g_hash_table_lookup(graph->paths, key);
    if (paths)
        return paths;
    paths = g_new0(Paths, 1);
    paths->shares = g_array_new(FALSE, FALSE, sizeof(RyUse));
    g_hash_table_insert(graph->paths, key, paths);
    const guint16 *distances = distances_to(network, to);
    if (distances[from] == UNREACHED) {
        paths->reach.level = RY_NONE;
        return paths;
    }
    g_autoptr(GArray) queue = g_array_new(FALSE, FALSE, sizeof(guint));
    g_array_append_val(queue, from);
    graph->arriving[from] = 1;
    for (guint next = 0; next < queue->len; next++)
        spread(network, distances, g_array_index(queue, guint, next), paths, queue);
    return paths;
}

static RyReach reach(RyNetwork *network, guint from, guint to)
{
    const RyTrunk *source = ry_cabling_port(network->topology->cabling, from);
    const RyTrunk *target = ry_cabling_port(network->topology->cabling, to);
    RyReach between = paths_between(network, source->b, target->b)->reach;
    between.distance_m += (float)(source->length_m + target->length_m);
    return between;
}

static void route_hashed(const RyNetwork *network, guint at, guint target, double weight,
                         guint64 hash, RyLoad *load)
{
    const Graph *graph = network->fabric;
    const guint16 *distances = distances_to(network, target);
    while (at != target) {
        guint choices = 0;
        for (guint i = graph->first_out[at]; i < graph->first_out[at + 1]; i++)
            choices += onward(network, distances, graph->out[i]) > 0;
        g_assert(choices > 0);
        guint64 skipped =
            ry_hash(hash, ry_cabling_switch(network->topology->cabling, at)->tier) % choices;
        guint i = graph->first_out[at];
        while (onward(network, distances, graph->out[i]) == 0 || skipped-- > 0)
            i++;
        ry_load_add(load, graph->out[i], weight);
        at = hop_of(network, graph->out[i])->to;
    }
}

/* Many connections join the same two switches, so sprayed weight is held and spread once. */
static void route(RyNetwork *network, guint from, guint to, G_GNUC_UNUSED guint plane,
                  double weight, guint64 hash, RyLoad *load)
{
    if (network->topology->routing != RY_ROUTING_SPRAY) {
        route_hashed(network, switch_of(network, from), switch_of(network, to), weight, hash, load);
        return;
    }
    Paths *paths = paths_between(network, switch_of(network, from), switch_of(network, to));
    if (paths->held == 0)
        g_ptr_array_add(((Graph *)network->fabric)->held, paths);
    paths->held += weight;
}

static void flush(RyNetwork *network, RyLoad *load)
{
    GPtrArray *held = ((Graph *)network->fabric)->held;
    for (guint i = 0; i < held->len; i++) {
        Paths *paths = held->pdata[i];
        for (guint j = 0; j < paths->shares->len; j++) {
            const RyUse *use = &g_array_index(paths->shares, RyUse, j);
            ry_load_add(load, use->link, paths->held * use->weight);
        }
        paths->held = 0;
    }
    g_ptr_array_set_size(held, 0);
}

static gboolean find_switch(const RyNetwork *network, const char *name, guint *found,
                            GError **error)
{
    const RyCabling *cabling = network->topology->cabling;
    *found = ry_cabling_find_switch(cabling, name);
    return *found != RY_NONE ||
           ry_refuse(error, "there is no switch '%s'; the fabric's are named like '%s'", name,
                     ry_cabling_switch(cabling, 0)->name);
}

static gboolean degrade_cables(RyNetwork *network, const char *from, const char *to, guint cables,
                               G_GNUC_UNUSED guint plane, double health, GError **error)
{
    const Graph *graph = network->fabric;
    guint a = 0;
    guint b = 0;
    if (!to)
        return ry_refuse(error, "say which cable of %s: name the switch at its other end in 'to'",
                         from);
    if (!find_switch(network, from, &a, error) || !find_switch(network, to, &b, error))
        return FALSE;
    const RyCabling *cabling = network->topology->cabling;
    guint index = ry_cabling_find_trunk(cabling, a, b);
    RyTrunk trunk = index == RY_NONE ? (RyTrunk){0} : *ry_cabling_trunk(cabling, index);
    /* Each link gives up as many of its sound cables as are still wanted. */
    double cable = trunk.bandwidth * network->topology->efficiency.fabric / MAX(trunk.cables, 1);
    guint left = cables;
    for (guint i = graph->first_out[a]; left > 0 && i < graph->first_out[a + 1]; i++) {
        double held = ry_network_link(network, graph->out[i])->capacity / cable;
        guint taken =
            hop_of(network, graph->out[i])->to == b ? MIN(left, (guint)(held + CABLE_ROUNDING)) : 0;
        double kept = held - taken * (1 - health);
        if (taken > 0)
            ry_network_degrade_pair(network, graph->out[i],
                                    kept < CABLE_ROUNDING ? 0 : kept / held);
        left -= taken;
    }
    return left == 0 || ry_refuse(error, "%s and %s are joined by %u sound cable%s, not %u", from,
                                  to, cables - left, ry_plural(cables - left), cables);
}

static gboolean degrade_switch(RyNetwork *network, const char *name, G_GNUC_UNUSED guint plane,
                               double health, GError **error)
{
    const Graph *graph = network->fabric;
    guint found = 0;
    if (!find_switch(network, name, &found, error))
        return FALSE;
    for (guint i = graph->first_out[found]; i < graph->first_out[found + 1]; i++)
        ry_network_degrade_pair(network, graph->out[i], health);
    for (guint port = 0; port < network->topology->cabling->ports->len; port++)
        if (switch_of(network, port) == found)
            ry_network_degrade_pair(network, ry_network_port_link(network, port, RY_UP), health);
    return TRUE;
}

static char *name_link(const RyNetwork *network, guint link)
{
    const RyCabling *cabling = network->topology->cabling;
    const Hop *hop = hop_of(network, link);
    const char *from = ry_cabling_switch(cabling, hop->from)->name;
    const char *to = ry_cabling_switch(cabling, hop->to)->name;
    return hop->cable == RY_NONE ? g_strdup_printf("%s -> %s", from, to)
                                 : g_strdup_printf("%s -> %s #%u", from, to, hop->cable);
}

static char *name_switch_of(const RyNetwork *network, guint port)
{
    guint index = switch_of(network, port);
    return g_strdup(index == RY_NONE ? "nothing"
                                     : ry_cabling_switch(network->topology->cabling, index)->name);
}

const RyFabricKind RY_GRAPH = {build,          free_graph,     reach,     route,         flush,
                               degrade_cables, degrade_switch, name_link, name_switch_of};
