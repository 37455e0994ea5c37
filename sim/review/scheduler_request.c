#include "review/scheduler_request.h"

#include "base/numbers.h"
#include "plan/groups.h"

static void count_nodes(RySchedulerRequest *request, const RyTopology *topology,
                        const RyPlacement *placement)
{
    g_auto(RyJobNodes) nodes = ry_placement_nodes(placement, topology);
    request->nodes = nodes.sizes->len;
    for (guint i = 0; i < nodes.sizes->len; i++)
        request->ranks_per_node =
            MAX(request->ranks_per_node, g_array_index(nodes.sizes, guint, i));
}

/* The nodes in the largest island; 0 if there is only one island. */
static guint island_nodes(const RyTopology *topology)
{
    if (!topology->cabling)
        return topology->island_nodes;
    guint islands = ry_topology_island_count(topology, topology->node_count);
    g_autofree guint *sizes = g_new0(guint, islands);
    guint most = 0;
    for (guint node = 0; node < topology->node_count; node++) {
        guint size = ++sizes[ry_topology_island(topology, node)];
        most = MAX(most, size);
    }
    return islands > 1 ? most : 0;
}

/* The consecutive ranks that hold whole copies of the model. */
static guint replica_span(const RyPlan *plan)
{
    guint span = 1;
    for (RyAxis axis = 0; axis < RY_AXIS_DP; axis++)
        span = MAX(span, ry_plan_span(plan, axis));
    return span;
}

/* The widest unit of the plan that fits in a block. Only an island is worth the whole job or a
 * replica: pipeline and data traffic do well enough outside an NVLink domain. */
static gboolean choose_segment(RySchedulerRequest *request, const RyPlan *plan, guint block_nodes,
                               gboolean is_island)
{
    const struct {
        guint ranks;
        const char *name;
    } units[] = {
        {is_island ? request->nodes * request->ranks_per_node : 1, "the whole job"},
        {is_island ? replica_span(plan) : 1, "each model replica"},
        {plan->ep > 1 ? ry_plan_expert_span(plan) : 1, "each expert group"},
        {ry_plan_span(plan, RY_AXIS_CP), "each context group"},
        {ry_plan_span(plan, RY_AXIS_TP), "each tensor group"},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(units); i++) {
        guint nodes = units[i].ranks / (guint)ry_gcd(units[i].ranks, request->ranks_per_node);
        if (nodes > 1 && nodes <= block_nodes && request->nodes % nodes == 0) {
            request->segment = nodes;
            request->block = is_island ? "island" : "NVLink domain";
            request->holds = units[i].name;
            return TRUE;
        }
    }
    return FALSE;
}

RySchedulerRequest ry_scheduler_request_of(const RyTopology *topology, const RyJob *job)
{
    RySchedulerRequest request = {0};
    count_nodes(&request, topology, job->placement);
    if (!choose_segment(&request, &job->plan, topology->domain_gpus / topology->gpus_per_node,
                        FALSE))
        choose_segment(&request, &job->plan, island_nodes(topology), TRUE);
    if (topology->tier_count > 1 && topology->tiers[0].nodes > 0 && request.nodes > 1)
        request.switches = (guint)ry_ceil_div(request.nodes, topology->tiers[0].nodes);
    return request;
}

static GStrv slurm_advice(const RySchedulerRequest *request, const RyTopology *topology)
{
    GStrv advice = g_new0(char *, 3);
    char **next = advice;
    if (request->segment > 0)
        *next++ = g_strdup_printf(
            "With topology/block and a block for each %s, add --segment=%u, which keeps %s in one. "
            "That needs the first of BlockSizes to be at least %u.",
            request->block, request->segment, request->holds, request->segment);
    if (request->switches > 0)
        *next = g_strdup_printf(
            "With topology/tree, add --switches=%u, the fewest %s groups of %u nodes that hold the "
            "job. Slurm gives up on this after max_switch_wait.",
            request->switches, topology->level_names[1], topology->tiers[0].nodes);
    return advice;
}

RySchedulerText ry_scheduler_text(const RyTopology *topology, const RyJob *job)
{
    RySchedulerRequest request = ry_scheduler_request_of(topology, job);
    GString *pods = g_string_new(NULL);
    g_string_printf(
        pods, "%s whole-node pod%s, each with all %u GPU%s and %u NIC%s, scheduled as one gang",
        RY_COUNT_TEXT(request.nodes), ry_plural(request.nodes), topology->gpus_per_node,
        ry_plural(topology->gpus_per_node), topology->nics_per_node,
        ry_plural(topology->nics_per_node));
    if (request.segment > 0)
        g_string_append_printf(pods, ", with each %u in rank order in one %s", request.segment,
                               request.block);
    return (RySchedulerText){
        g_strdup_printf(
            "--nodes=%u --ntasks=%u --ntasks-per-node=%u --gpus-per-node=%u --exclusive",
            request.nodes, job->plan.gpus, request.ranks_per_node, topology->gpus_per_node),
        slurm_advice(&request, topology), g_string_free(g_string_append_c(pods, '.'), FALSE)};
}

void ry_scheduler_text_clear(RySchedulerText *text)
{
    g_free(text->slurm);
    g_strfreev(text->slurm_advice);
    g_free(text->kubernetes);
}
