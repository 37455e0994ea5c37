#include "run/report/fabric.h"

#include <math.h>

#include "base/numbers.h"
#include "hardware/cabling.h"
#include "hardware/clos.h"
#include "hardware/graph.h"

enum { MOST_KINDS = 16, MOST_GPUS_DRAWN = 72 };

/* Of some links: the load of the busiest, and the share of its rate that the weakest has left. */
typedef struct {
    double load, health;
} Use;

static const Use UNUSED = {0, 1};

typedef struct {
    const RyRun *run;
    const RyTopology *topology;
    guint32 *ranks;   /* for each GPU: its rank among all the jobs' + 1, or 0 if it is idle */
    double *slowness; /* for each of those ranks: of its GPU, or 0 if that is sound */
    Use *switches;    /* with cabling: of each switch's links to others */
    gboolean is_map;  /* every node is given, in its place */
} Drawing;

/* A node or a group of them, and the siblings that look the same. */
typedef struct {
    JsonObject *object;
    char *look;
    double load;
    gboolean has_fault; /* in it or under it */
    guint count;
} Kind;

typedef struct {
    GArray *kinds;      /* Kind */
    GHashTable *places; /* a look to its place + 1; NULL if each is kept apart */
} Siblings;

static Use worse(Use a, Use b)
{
    return (Use){fmax(a.load, b.load), fmin(a.health, b.health)};
}

static Use use_of(const Drawing *drawing, guint first_link, guint end_link)
{
    const RyRun *run = drawing->run;
    Use use = UNUSED;
    for (guint link = first_link; link < end_link; link++)
        use = worse(use, (Use){run->link_loads[link], ry_network_health(run->network, link)});
    return use;
}

static void clear_kind(gpointer kind)
{
    json_object_unref(((Kind *)kind)->object);
    g_free(((Kind *)kind)->look);
}

static Siblings siblings_new(const Drawing *drawing)
{
    Siblings siblings = {g_array_new(FALSE, FALSE, sizeof(Kind)),
                         drawing->is_map ? NULL : g_hash_table_new(g_str_hash, g_str_equal)};
    g_array_set_clear_func(siblings.kinds, clear_kind);
    return siblings;
}

static void siblings_add(Siblings *siblings, Kind kind)
{
    guint place =
        siblings->places ? GPOINTER_TO_UINT(g_hash_table_lookup(siblings->places, kind.look)) : 0;
    if (place > 0) {
        g_array_index(siblings->kinds, Kind, place - 1).count++;
        clear_kind(&kind);
        return;
    }
    kind.count = 1;
    g_array_append_val(siblings->kinds, kind);
    if (siblings->places)
        g_hash_table_insert(siblings->places, kind.look, GUINT_TO_POINTER(siblings->kinds->len));
}

/* Loads that round to the same percentage look the same. */
static Kind kind_new(JsonObject *object, Use use, gboolean holds_fault, GString *look)
{
    ry_json_number(object, "load", use.load);
    if (use.health < 1)
        ry_json_number(object, "health", use.health);
    g_string_append_printf(look, "@%.0f/%g", 100 * use.load, use.health);
    Kind kind = {object, g_compute_checksum_for_string(G_CHECKSUM_SHA1, look->str, -1), use.load,
                 holds_fault || use.health < 1, 0};
    g_string_free(look, TRUE);
    return kind;
}

static int by_fault_and_load(const void *a, const void *b)
{
    const Kind *first = a;
    const Kind *second = b;
    if (first->has_fault != second->has_fault)
        return first->has_fault ? -1 : 1;
    return ry_compare_reals(second->load, first->load);
}

/* Spends `siblings`. Of too many kinds, those with faults are kept, and then the busiest. */
static Kind group_of(Siblings siblings, const char *name, Use use)
{
    JsonObject *object = json_object_new();
    ry_json_text(object, "name", name);
    JsonArray *children = ry_json_array(object, "children");
    GString *look = g_string_new(NULL);
    guint most = siblings.places ? MOST_KINDS : G_MAXUINT;
    if (siblings.kinds->len > most)
        g_array_sort(siblings.kinds, by_fault_and_load);
    guint omitted = 0;
    gboolean holds_fault = FALSE;
    for (guint i = 0; i < siblings.kinds->len; i++) {
        const Kind *kind = &g_array_index(siblings.kinds, Kind, i);
        g_string_append_printf(look, "%s*%u ", kind->look, kind->count);
        holds_fault |= kind->has_fault;
        if (siblings.places)
            ry_json_number(kind->object, "count", kind->count);
        if (i < most)
            json_array_add_object_element(children, json_object_ref(kind->object));
        else
            omitted += kind->count;
    }
    ry_json_number(object, "omitted", omitted);
    g_clear_pointer(&siblings.places, g_hash_table_unref);
    g_array_unref(siblings.kinds);
    return kind_new(object, use, holds_fault, look);
}

static const RyJob *job_of(const Drawing *drawing, guint32 rank)
{
    const RySetup *setup = drawing->run->setup;
    const RyJob *job = &setup->jobs[setup->job_count - 1];
    while (job->first_rank > rank)
        job--;
    return job;
}

/* These two add what runs on the node whose GPUs start at `first`, and return a job that does. */
static const RyJob *add_gpus(JsonObject *object, const Drawing *drawing, guint first, GString *look)
{
    const RyTopology *topology = drawing->topology;
    JsonArray *gpus = ry_json_array(object, "gpus");
    const RyJob *job = drawing->run->setup->jobs;
    for (guint gpu = first; gpu < first + MIN(topology->gpus_per_node, MOST_GPUS_DRAWN); gpu++) {
        JsonArray *entry = json_array_new();
        json_array_add_array_element(gpus, entry);
        g_string_append_c(look, ' ');
        if (drawing->ranks[gpu] == 0)
            continue;
        job = job_of(drawing, drawing->ranks[gpu] - 1);
        guint rank = drawing->ranks[gpu] - 1 - job->first_rank;
        guint stage = ry_plan_coordinates(&job->plan, rank).pp;
        json_array_add_int_element(entry, job - drawing->run->setup->jobs);
        json_array_add_int_element(entry, stage);
        json_array_add_int_element(entry, rank);
        g_string_append_printf(look, "%u.%u", job->first_rank, stage);
        double slowness = drawing->slowness[job->first_rank + rank];
        if (slowness > 0) {
            json_array_add_double_element(entry, slowness);
            g_string_append_printf(look, "x%g", slowness);
        }
    }
    return job;
}

static const RyJob *add_groups(JsonObject *object, const Drawing *drawing, guint first)
{
    ry_json_number(object, "domain", ry_topology_domain(drawing->topology, first));
    guint32 lowest = RY_NONE;
    for (guint gpu = first; gpu < first + drawing->topology->gpus_per_node; gpu++)
        lowest = MIN(lowest, drawing->ranks[gpu] - 1);
    if (lowest == RY_NONE)
        return drawing->run->setup->jobs;
    const RyJob *job = job_of(drawing, lowest);
    const RyPlan *plan = &job->plan;
    guint rank = lowest - job->first_rank;
    guint index = ry_groups_index(&plan->groups, rank);
    ry_json_number(object, "job", (double)(job - drawing->run->setup->jobs));
    ry_json_number(object, "rank", rank);
    JsonObject *groups = ry_json_object(object, "groups");
    const guint numbers[] = {
        index / plan->tp, index / (plan->tp * plan->cp), index / (plan->etp * plan->ep),
        index % ry_groups_stage_size(&plan->groups), ry_plan_coordinates(plan, rank).pp};
    RY_FOR_DIMENSIONS (dimension)
        ry_json_number(groups, ry_account_name(dimension), numbers[dimension - RY_TIME_TP]);
    return job;
}

/* Of the slowest GPU in the node whose GPUs start at `first`, or 0 if all are sound. */
static double node_slowness(const Drawing *drawing, guint first)
{
    double most = 0;
    for (guint gpu = first; gpu < first + drawing->topology->gpus_per_node; gpu++)
        if (drawing->ranks[gpu] > 0)
            most = fmax(most, drawing->slowness[drawing->ranks[gpu] - 1]);
    return most;
}

static Kind node_of(const Drawing *drawing, guint node)
{
    const RyTopology *topology = drawing->topology;
    const RyNetwork *network = drawing->run->network;
    JsonObject *object = json_object_new();
    GString *look = g_string_new(NULL);
    guint first = node * topology->gpus_per_node;
    const RyJob *job = drawing->is_map ? add_groups(object, drawing, first)
                                       : add_gpus(object, drawing, first, look);
    if (drawing->is_map)
        ry_json_number(object, "number", node);
    g_autofree char *host = ry_placement_host(job->placement, topology, node);
    ry_json_text(object, "name", host);
    ry_json_number(object, "nvlink",
                   use_of(drawing, first * network->links_per_gpu,
                          (first + topology->gpus_per_node) * network->links_per_gpu)
                       .load);
    double slowness = node_slowness(drawing, first);
    if (slowness > 0)
        ry_json_number(object, "slowness", slowness);
    guint ports = topology->ports_per_node;
    return kind_new(object,
                    use_of(drawing, ry_network_port_link(network, node * ports, RY_UP),
                           ry_network_port_link(network, (node + 1) * ports, RY_UP)),
                    slowness > 0, look);
}

/* A group's uplinks end where the next group's would begin. */
static Use uplink_use(const Drawing *drawing, guint tier, guint first_node)
{
    const RyTopology *topology = drawing->topology;
    if (tier + 1 == topology->tier_count)
        return UNUSED;
    guint next_node = first_node + topology->tiers[tier].nodes;
    const RyNetwork *network = drawing->run->network;
    return use_of(drawing,
                  ry_clos_uplink(network, tier, first_node * topology->ports_per_node, RY_UP),
                  ry_clos_uplink(network, tier, next_node * topology->ports_per_node, RY_UP));
}

/* It recurses once for each tier. */
static Kind tier_group(const Drawing *drawing, guint tier, guint first_node)
{
    const RyTier *spec = &drawing->topology->tiers[tier];
    guint nodes = drawing->run->network->nodes;
    guint end = spec->nodes ? MIN(first_node + spec->nodes, nodes) : nodes;
    Siblings siblings = siblings_new(drawing);
    for (guint node = first_node; node < end; node += tier ? spec[-1].nodes : 1)
        siblings_add(&siblings,
                     tier ? tier_group(drawing, tier - 1, node) : node_of(drawing, node));
    g_autofree char *name = g_strdup_printf("%s %u", drawing->topology->level_names[tier + 1],
                                            ry_tier_group(spec, first_node));
    Kind kind = group_of(siblings, name, uplink_use(drawing, tier, first_node));
    ry_json_number(kind.object, "nodes", end - first_node);
    if (tier + 1 < drawing->topology->tier_count)
        ry_json_number(kind.object, "oversubscription", spec->oversubscription);
    return kind;
}

static Use *switch_uses(const Drawing *drawing)
{
    const RyNetwork *network = drawing->run->network;
    guint count = drawing->topology->cabling->switches->len + 1;
    Use *uses = g_new0(Use, count);
    for (guint i = 0; i < count; i++)
        uses[i] = UNUSED;
    for (guint link = network->first_fabric_link; link < network->first_host_link; link++) {
        RyLinkEnds ends = ry_graph_link_ends(network, link);
        Use use = use_of(drawing, link, link + 1);
        uses[ends.from] = worse(uses[ends.from], use);
        uses[ends.to] = worse(uses[ends.to], use);
    }
    return uses;
}

/* The nodes that have their first NIC on one switch, or on none if `leaf` is RY_NONE. */
static Kind cabled_group(const Drawing *drawing, guint leaf)
{
    const RyCabling *cabling = drawing->topology->cabling;
    guint ports = drawing->topology->ports_per_node;
    Siblings siblings = siblings_new(drawing);
    guint nodes = 0;
    Use use = UNUSED;
    for (guint node = 0; node < drawing->run->network->nodes; node++) {
        if (ry_cabling_port(cabling, node * ports)->b != leaf)
            continue;
        nodes++;
        siblings_add(&siblings, node_of(drawing, node));
        for (guint port = node * ports; port < (node + 1) * ports; port++)
            if (ry_cabling_port(cabling, port)->b != RY_NONE)
                use = worse(use, drawing->switches[ry_cabling_port(cabling, port)->b]);
    }
    Kind kind = group_of(
        siblings, leaf == RY_NONE ? "no switch" : ry_cabling_switch(cabling, leaf)->name, use);
    ry_json_number(kind.object, "nodes", nodes);
    if (drawing->is_map && cabling->oversubscription[0] > 0)
        ry_json_number(kind.object, "oversubscription", cabling->oversubscription[0]);
    return kind;
}

static Kind cabled_fabric(Drawing *drawing)
{
    drawing->switches = switch_uses(drawing);
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    Siblings siblings = siblings_new(drawing);
    const RyTopology *topology = drawing->topology;
    for (guint node = 0; node < drawing->run->network->nodes; node++) {
        guint leaf = ry_cabling_port(topology->cabling, node * topology->ports_per_node)->b;
        if (g_hash_table_add(seen, GUINT_TO_POINTER(leaf)))
            siblings_add(&siblings, cabled_group(drawing, leaf));
    }
    Kind kind = group_of(siblings, "fabric", UNUSED);
    ry_json_number(kind.object, "nodes", drawing->run->network->nodes);
    return kind;
}

static double *rank_slowness(const RySetup *setup)
{
    const RyJob *last = &setup->jobs[setup->job_count - 1];
    double *slowness = g_new0(double, last->first_rank + last->plan.gpus);
    const GArray *faults = setup->topology->faults.slow_gpus;
    for (guint i = 0; i < faults->len; i++) {
        const RyRankFault *fault = &g_array_index(faults, RyRankFault, i);
        slowness[fault->rank] = fault->factor > 1 ? fault->factor : 0;
    }
    return slowness;
}

static JsonObject *draw(const RyRun *run, gboolean is_map)
{
    const RyTopology *topology = run->setup->topology;
    g_autofree guint32 *ranks =
        g_new0(guint32, (gsize)run->network->nodes * topology->gpus_per_node);
    for (guint j = 0; j < run->setup->job_count; j++) {
        const RyJob *job = &run->setup->jobs[j];
        for (guint rank = 0; rank < job->plan.gpus; rank++)
            ranks[job->placement->ranks[rank].gpu] = job->first_rank + rank + 1;
    }
    g_autofree double *slowness = rank_slowness(run->setup);
    Drawing drawing = {run, topology, ranks, slowness, NULL, is_map};
    Kind root = topology->cabling ? cabled_fabric(&drawing)
                                  : tier_group(&drawing, topology->tier_count - 1, 0);
    g_free(drawing.switches);
    g_free(root.look);
    return root.object;
}

JsonObject *ry_fabric_json(const RyRun *run)
{
    return draw(run, FALSE);
}

JsonObject *ry_fabric_map_json(const RyRun *run)
{
    return run->network->nodes <= RY_MOST_NODES_MAPPED ? draw(run, TRUE) : NULL;
}
