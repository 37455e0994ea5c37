#include "run/message_cost.h"

#include <math.h>
#include <string.h>

#include "base/numbers.h"
#include "plan/groups.h"

typedef struct {
    double slowness;
    guint shapes[RY_SLOT_HOST]; /* for each kind inside a stage: a place in its `shapes`, from 1 */
} StageClass;

struct RyMessageCosts {
    RyNetwork *network;
    const RyNccl *nccl;
    GArray *shapes[RY_GROUP_KINDS]; /* RyCommunicator, from ry_communicator_shape */
    GArray *classes;                /* StageClass */
    guint *stage_classes;           /* NULL unless a pipeline was taken in */
    guint ep_rank;                  /* of the followed ranks */
    RyContention *contention;       /* NULL unless it holds for ... */
    RyGroups groups;                /* ... these */
};

RyMessageCosts *ry_message_costs_new(RyNetwork *network, const RyNccl *nccl)
{
    RyMessageCosts *costs = g_new0(RyMessageCosts, 1);
    costs->network = network;
    for (guint kind = 0; kind < RY_GROUP_KINDS; kind++)
        costs->shapes[kind] = g_array_new(FALSE, FALSE, sizeof(RyCommunicator));
    costs->nccl = nccl;
    costs->classes = g_array_append_vals(g_array_new(FALSE, FALSE, sizeof(StageClass)),
                                         &(StageClass){.slowness = 1}, 1);
    RyCommunicator alone = {.network = network,
                            .size = 1,
                            .domain_count = 1,
                            .channels = 1,
                            .widest = 1,
                            .narrowest = 1};
    g_array_append_val(costs->shapes[RY_SLOT_HOST], alone);
    return costs;
}

void ry_message_costs_free(RyMessageCosts *costs)
{
    for (guint kind = 0; kind < RY_GROUP_KINDS; kind++)
        g_array_unref(costs->shapes[kind]);
    g_array_unref(costs->classes);
    g_free(costs->stage_classes);
    g_free(costs);
}

/* A plan's ranks, where they would be. */
typedef struct {
    const RyGroups *groups;
    RyPlacement *placement;
    RyNetwork *wider; /* where the costs' own network is too small; otherwise NULL */
    RyCommunicator group;
    guint *members;
} Placed;

static void clear_placed(Placed *placed)
{
    if (placed->members)
        ry_communicator_clear(&placed->group);
    g_free(placed->members);
    g_clear_pointer(&placed->wider, ry_network_free);
    g_clear_pointer(&placed->placement, ry_placement_free);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Placed, clear_placed)

static gboolean place(Placed *placed, RyNetwork *network, const RyPlan *plan, GError **error)
{
    const RyTopology *topology = network->topology;
    g_auto(RyOccupancy) occupancy = ry_occupancy_new();
    placed->groups = &plan->groups;
    placed->placement = ry_placement_new(topology, plan, &occupancy, error);
    if (!placed->placement)
        return FALSE;
    /* A policy that leaves gaps may reach further for this plan. */
    guint nodes = ry_occupancy_nodes(&occupancy, topology);
    if (nodes > network->nodes) {
        network = placed->wider = ry_network_new(topology, nodes, error);
        if (!network)
            return FALSE;
    }
    guint most_members = ry_groups_stage_size(&plan->groups) + 1;
    ry_communicator_init(&placed->group, network, most_members);
    placed->members = g_new(guint, most_members);
    return TRUE;
}

static RyEndpoint endpoint_of(const Placed *placed, guint index)
{
    return placed->placement->ranks[ry_groups_rank(placed->groups, index)];
}

/* Returns the place of the group's shape among those of its kind, from 1. */
static guint note_group(RyMessageCosts *costs, Placed *placed, RySlot kind, guint number)
{
    RyCommunicator *group = &placed->group;
    guint size = placed->groups->slots[kind].size;
    ry_groups_members(placed->groups, kind, number, placed->members);
    for (guint position = 0; position < size; position++)
        group->members[position] = endpoint_of(placed, placed->members[position]);
    ry_communicator_arrange(group, size, 0);
    GArray *shapes = costs->shapes[kind];
    for (guint i = 0; i < shapes->len; i++)
        if (ry_communicators_are_alike(group, &g_array_index(shapes, RyCommunicator, i)))
            return i + 1;
    RyCommunicator shape = ry_communicator_shape(group);
    shape.network = costs->network; /* the group's own may be the wider one, which does not last */
    return g_array_append_val(shapes, shape)->len;
}

gboolean ry_message_costs_add_all(RyMessageCosts *costs, const RyPlan *plan, RySlot end)
{
    g_auto(Placed) placed = {0};
    if (!place(&placed, costs->network, plan, NULL))
        return FALSE;
    for (RySlot kind = 0; kind < end; kind++)
        for (guint i = 0;
             plan->groups.slots[kind].size > 1 && i < ry_groups_count(&plan->groups, kind); i++)
            note_group(costs, &placed, kind, i);
    return TRUE;
}

/* The index in each stage that starts the groups of experts, or else of tensors, that span most
 * domains. */
static guint most_spread(const Placed *placed, const RyPlan *plan, const RyNetwork *network)
{
    guint size = plan->ep > 1 ? plan->ep * plan->etp : plan->tp;
    guint stage_size = ry_groups_stage_size(placed->groups);
    guint worst = 0;
    for (guint first = 0, most = 0; size > 1 && first < stage_size; first += size) {
        guint crossings = 0;
        for (guint index = first; index < plan->gpus; index += stage_size)
            crossings += ry_network_domain(network, endpoint_of(placed, index).gpu) !=
                         ry_network_domain(network, endpoint_of(placed, index + size - 1).gpu);
        worst = crossings > most ? first : worst;
        most = MAX(most, crossings);
    }
    return worst;
}

static guint note_class(RyMessageCosts *costs, const StageClass *stage_class)
{
    for (guint i = 1; i < costs->classes->len; i++) {
        const StageClass *known = &g_array_index(costs->classes, StageClass, i);
        if (known->slowness == stage_class->slowness &&
            memcmp(known->shapes, stage_class->shapes, sizeof stage_class->shapes) == 0)
            return i;
    }
    return g_array_append_vals(costs->classes, stage_class, 1)->len - 1;
}

gboolean ry_message_costs_add_pipeline(RyMessageCosts *costs, const RyPlan *plan,
                                       const RyRankFault *slow, RyContention *contention,
                                       GError **error)
{
    const RyGroups *groups = &plan->groups;
    g_auto(Placed) placed = {0};
    if (!place(&placed, costs->network, plan, error))
        return FALSE;
    guint stage_size = ry_groups_stage_size(groups);
    guint slow_index =
        slow && slow->rank < plan->gpus ? ry_groups_index(groups, slow->rank) : RY_NONE;
    guint followed = slow_index != RY_NONE ? slow_index % stage_size
                                           : most_spread(&placed, plan, costs->network);
    costs->ep_rank = ry_groups_membership(groups, RY_SLOT_EP, followed).position;
    costs->groups = *groups;
    if (contention && ry_contention_is_even(contention, plan, placed.placement))
        costs->contention = contention;
    costs->stage_classes = g_new(guint, plan->pp);
    for (guint stage = 0; stage < plan->pp; stage++) {
        guint index = stage * stage_size + followed;
        StageClass stage_class = {.slowness = slow && index == slow_index ? slow->factor : 1};
        for (RySlot kind = 0; kind < RY_GROUP_KINDS; kind++) {
            if (groups->slots[kind].size == 1 || kind == RY_SLOT_WORLD ||
                (kind == RY_SLOT_ENDS && stage > 0))
                continue;
            guint shape =
                note_group(costs, &placed, kind, ry_groups_membership(groups, kind, index).group);
            if (kind < RY_SLOT_HOST)
                stage_class.shapes[kind] = shape;
        }
        costs->stage_classes[stage] = note_class(costs, &stage_class);
    }
    return TRUE;
}

guint ry_message_costs_class_count(const RyMessageCosts *costs)
{
    return costs->classes->len;
}

guint ry_message_costs_class_of(const RyMessageCosts *costs, guint stage)
{
    return costs->stage_classes && stage != RY_NONE ? costs->stage_classes[stage] : 0;
}

static double load_of(const RyMessageCosts *costs, const RyRouter *router)
{
    return router->experts ? ry_router_rank_load(router, costs->ep_rank) : 1;
}

double ry_message_costs_scale(const RyMessageCosts *costs, const RyRouter *router,
                              guint stage_class, RyPart part)
{
    return g_array_index(costs->classes, StageClass, stage_class).slowness *
           (part == RY_EXPERTS ? load_of(costs, router) : 1);
}

/* NCCL's model of a message's busiest link is a usual case, and a bound needs the best one. This is
 * the least share of the model's time that the link can take. */
static double least_share(const RyMessageCosts *costs, const RyRouter *router,
                          const RyCommunicator *group, RyOperation operation,
                          const RyAlgorithm *algorithm)
{
    /* If every member leads a channel out of the domain, each is spared one hop inside it. */
    if (algorithm == &RY_RING && group->domain_count > 1 && group->channels == group->widest) {
        double local = ry_nvlink_s_per_byte(group);
        double network = ry_network_s_per_byte(group);
        return fmax(local * (group->widest - 1) / group->widest, network) / fmax(local, network);
    }
    if (algorithm == &RY_TREE)
        return 0.5; /* a leaf passes the data on once, and not twice */
    if (operation == RY_GATHER || operation == RY_SCATTER)
        return 1.0 / costs->network->topology->domain_gpus; /* its neighbours may relay */
    if (operation == RY_DISPATCH || operation == RY_COMBINE)
        return fmin(ry_router_most_load(router), 1); /* tokens may be dropped */
    return 1;
}

static RyMessageCost cost_in(const RyMessageCosts *costs, const RyRouter *router, RySlot kind,
                             RyCommunicator group, RyMessage message)
{
    group.router = router->experts ? router : NULL;
    /* The tensor ranks of an expert trade the tokens that they were sent. */
    double bytes = message.bytes * (kind == RY_SLOT_ETP ? load_of(costs, router) : 1);
    RyChoice choice = ry_tuner_choose(costs->nccl, &group, message);
    RyTransfer transfer = ry_tuner_transfer(costs->nccl, &choice, &(RyPattern){.share = 1}, bytes);
    double link_s = transfer.bytes * choice.cost.link_s_per_byte *
                    least_share(costs, router, &group, message.operation, choice.algorithm);
    if (costs->contention && group.domain_count > 1)
        link_s = fmax(link_s,
                      transfer.bytes * ry_contention_s_per_byte(costs->contention, &costs->groups,
                                                                group.router, kind, &choice));
    gboolean is_even =
        group.channels == group.widest && group.size == group.domain_count * group.widest;
    double least_load =
        router->experts && kind <= RY_SLOT_EXPERTS ? fmin(router->other_load, 1) : 1;
    double funnel_s = transfer.bytes * choice.cost.funnel_s_per_byte * least_load;
    double seconds =
        transfer.latency_s + fmax(fmax(link_s, funnel_s), transfer.bytes / transfer.rate_cap);
    return (RyMessageCost){seconds, link_s,
                           is_even ? transfer.bytes * choice.cost.port_s_per_byte * least_load : 0,
                           seconds * transfer.drag};
}

RyMessageCost ry_message_cost(const RyMessageCosts *costs, const RyRouter *router,
                              guint stage_class, RySlot slot, RyMessage message)
{
    RySlot kind = ry_slot_kind(slot);
    const GArray *shapes = costs->shapes[kind];
    if (shapes->len == 0 || message.bytes <= 0)
        return (RyMessageCost){0};
    guint own = kind < RY_SLOT_HOST
                    ? g_array_index(costs->classes, StageClass, stage_class).shapes[kind]
                    : 0;
    RyMessageCost least = {INFINITY, INFINITY, INFINITY, INFINITY};
    for (guint i = own ? own - 1 : 0; i < (own ? own : shapes->len); i++) {
        RyMessageCost cost =
            cost_in(costs, router, kind, g_array_index(shapes, RyCommunicator, i), message);
        least =
            (RyMessageCost){fmin(least.seconds, cost.seconds), fmin(least.link_s, cost.link_s),
                            fmin(least.port_s, cost.port_s), fmin(least.dragged_s, cost.dragged_s)};
    }
    return least;
}
