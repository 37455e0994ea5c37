#include "plan/groups.h"

RyCoordinates ry_plan_coordinates(const RyPlan *plan, guint rank)
{
    guint index = ry_groups_index(&plan->groups, rank);
    guint stage_size = ry_groups_stage_size(&plan->groups);
    guint in_stage = index % stage_size;
    return (RyCoordinates){.tp = in_stage % plan->tp,
                           .cp = in_stage / plan->tp % plan->cp,
                           .pp = index / stage_size,
                           .dp = in_stage / plan->tp / plan->cp,
                           .ep = in_stage / plan->etp % plan->ep,
                           .etp = in_stage % plan->etp,
                           .edp = in_stage / plan->etp / plan->ep};
}

RyGroups ry_plan_groups(const RyPlan *plan)
{
    static const RyAxis INDEX_ORDER[RY_GRID_AXES] = {RY_AXIS_TP, RY_AXIS_CP, RY_AXIS_EP, RY_AXIS_DP,
                                                     RY_AXIS_PP};
    guint experts = plan->etp * plan->ep;
    RyGroups groups = {
        plan->gpus, plan->pp,
        .slots = {
            [RY_SLOT_TP] = {plan->tp, 1},
            [RY_SLOT_CP] = {plan->cp, plan->tp},
            [RY_SLOT_EP] = {plan->ep, plan->etp},
            [RY_SLOT_ETP] = {plan->etp, 1},
            [RY_SLOT_EXPERTS] = {experts, 1},
            [RY_SLOT_DP] = {plan->dense_shards, plan->tp},
            [RY_SLOT_DP_REPLICAS] = {ry_plan_shard_copies(plan), plan->tp * plan->dense_shards},
            [RY_SLOT_EDP] = {plan->expert_shards, experts},
            [RY_SLOT_EDP_REPLICAS] = {plan->edp / plan->expert_shards,
                                      experts * plan->expert_shards},
            [RY_SLOT_HOST] = {1, 1},
            [RY_SLOT_WORLD] = {plan->gpus, 1},
        }};
    for (RySlot slot = 0; slot < RY_SLOTS; slot++)
        if (ry_slot_pairs_stages(slot))
            groups.slots[slot].size = MIN(plan->pp, 2);
    for (guint i = 0; i < RY_GRID_AXES; i++)
        groups.axes[i] = (RyStride){plan->extent[INDEX_ORDER[i]], plan->stride[INDEX_ORDER[i]]};
    return groups;
}

guint ry_plan_span(const RyPlan *plan, RyAxis axis)
{
    return plan->extent[axis] > 1 ? plan->stride[axis] * plan->extent[axis] : 1;
}

guint ry_plan_expert_span(const RyPlan *plan)
{
    guint span = MAX(ry_plan_span(plan, RY_AXIS_TP), ry_plan_span(plan, RY_AXIS_EP));
    gboolean spans_context = plan->tp % (plan->etp * plan->ep) != 0;
    return spans_context ? MAX(span, ry_plan_span(plan, RY_AXIS_CP)) : span;
}

static const struct {
    const char *text;
    RyAxis axes[RY_AXES];
} ORDERS[RY_USUAL_ORDERS] = {
    [RY_PP_LAST] = {"tp-cp-ep-dp-pp", {RY_AXIS_TP, RY_AXIS_CP, RY_AXIS_EP, RY_AXIS_DP, RY_AXIS_PP}},
    [RY_DP_LAST] = {"tp-cp-ep-pp-dp", {RY_AXIS_TP, RY_AXIS_CP, RY_AXIS_EP, RY_AXIS_PP, RY_AXIS_DP}},
};

const char *ry_order_text(RyUsualOrder order)
{
    return ORDERS[order].text;
}

void ry_plan_set_order(RyPlan *plan, RyUsualOrder order)
{
    for (guint i = 0; i < RY_AXES; i++)
        plan->order[i] = ORDERS[order].axes[i];
}

gboolean ry_plan_has_order(const RyPlan *plan, RyUsualOrder usual)
{
    const RyAxis *order = ORDERS[usual].axes;
    for (guint i = 0, stride = 1; i < RY_AXES; stride *= plan->extent[order[i++]])
        if (plan->extent[order[i]] > 1 && plan->stride[order[i]] != stride)
            return FALSE;
    return TRUE;
}
