#include "plan/groups.h"

const char *const RY_SLOT_NAMES[RY_SLOTS] = {
    "tensor", "context",      "expert",      "expert-tensor",       "expert-copy",
    "data",   "data-replica", "expert-data", "expert-data-replica", "tied-embedding",
    "mirror", "world",        "next-stage",  "previous-stage"};

RyAccount ry_slot_dimension(RySlot slot)
{
    switch (slot) {
    case RY_SLOT_TP:
    case RY_SLOT_ETP:
        return RY_TIME_TP;
    case RY_SLOT_CP:
        return RY_TIME_CP;
    case RY_SLOT_EP:
    case RY_SLOT_EXPERTS:
        return RY_TIME_EP;
    case RY_SLOT_NEXT:
    case RY_SLOT_PREVIOUS:
    case RY_SLOT_ENDS:
        return RY_TIME_PP;
    default:
        return RY_TIME_DP;
    }
}

RyAccount ry_slot_lateness(RySlot slot)
{
    return slot >= RY_SLOT_ENDS ? RY_TIME_BUBBLE : RY_TIME_STRAGGLER;
}

RyCoordinates ry_plan_coordinates(const RyPlan *plan, guint rank)
{
    guint along[RY_AXES];
    for (RyAxis axis = 0; axis < RY_AXES; axis++)
        along[axis] = plan->extent[axis] > 1 ? rank / plan->stride[axis] % plan->extent[axis] : 0;
    RyCoordinates at = {.tp = along[RY_AXIS_TP], .cp = along[RY_AXIS_CP], .pp = along[RY_AXIS_PP]};
    at.dp = along[RY_AXIS_EP] + plan->extent[RY_AXIS_EP] * along[RY_AXIS_DP];
    guint in_stage = at.tp + plan->tp * (at.cp + plan->cp * at.dp);
    at.etp = in_stage % plan->etp;
    at.ep = in_stage / plan->etp % plan->ep;
    at.edp = in_stage / plan->etp / plan->ep;
    return at;
}

guint ry_group_size(const RyPlan *plan, RySlot slot)
{
    switch (slot) {
    case RY_SLOT_TP:
        return plan->tp;
    case RY_SLOT_CP:
        return plan->cp;
    case RY_SLOT_EP:
        return plan->ep;
    case RY_SLOT_ETP:
        return plan->etp;
    case RY_SLOT_EXPERTS:
        return plan->etp * plan->ep;
    case RY_SLOT_DP:
        return plan->dense_shards;
    case RY_SLOT_DP_REPLICAS:
        return plan->dp * plan->cp / plan->dense_shards;
    case RY_SLOT_EDP:
        return plan->expert_shards;
    case RY_SLOT_EDP_REPLICAS:
        return plan->edp / plan->expert_shards;
    case RY_SLOT_WORLD:
        return plan->gpus;
    default:
        return MIN(plan->pp, 2);
    }
}

/* The group of `size` ranks that are `stride` apart when the ranks are counted as `index` is. */
static RyMembership strided(guint index, guint stride, guint size)
{
    guint steps = index / stride;
    return (RyMembership){index % stride + stride * (steps / size), steps % size};
}

RyMembership ry_group_membership(const RyPlan *plan, RySlot slot, const RyCoordinates *at)
{
    /* Counted in Megatron's order, whatever the order on the GPUs, each kind has one stride. */
    guint stage_gpus = plan->gpus / plan->pp;
    guint in_stage = at->tp + plan->tp * (at->cp + plan->cp * at->dp);
    guint index = in_stage + stage_gpus * at->pp;
    guint size = ry_group_size(plan, slot);
    guint mirror = plan->pp - 1 - at->pp;
    switch (slot) {
    case RY_SLOT_CP:
    case RY_SLOT_DP:
        return strided(index, plan->tp, size);
    case RY_SLOT_DP_REPLICAS:
        return strided(index, plan->tp * plan->dense_shards, size);
    case RY_SLOT_EP:
        return strided(index, plan->etp, size);
    case RY_SLOT_EDP:
        return strided(index, plan->etp * plan->ep, size);
    case RY_SLOT_EDP_REPLICAS:
        return strided(index, plan->etp * plan->ep * plan->expert_shards, size);
    case RY_SLOT_ENDS:
    case RY_SLOT_MIRROR:
        return (RyMembership){in_stage + stage_gpus * MIN(at->pp, mirror), at->pp > mirror};
    case RY_SLOT_NEXT:
        return (RyMembership){index, 0};
    case RY_SLOT_PREVIOUS:
        return (RyMembership){(index + plan->gpus - stage_gpus) % plan->gpus, 1};
    default:
        return strided(index, 1, size);
    }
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
