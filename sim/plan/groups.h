/* Each rank's coordinates in a plan, and the groups that follow from them. */
#pragma once

#include "plan/plan.h"

typedef struct {
    guint tp, cp, pp, dp, ep, etp, edp;
} RyCoordinates;

RyCoordinates ry_plan_coordinates(const RyPlan *plan, guint rank);

/* Of a plan whose sizes, strides and shards are derived. */
RyGroups ry_plan_groups(const RyPlan *plan);

static inline guint ry_group_size(const RyPlan *plan, RySlot slot)
{
    return plan->groups.slots[slot].size;
}

/* How many consecutive ranks hold one whole group along an axis, and one whole copy of the experts.
 */
guint ry_plan_span(const RyPlan *plan, RyAxis axis);
guint ry_plan_expert_span(const RyPlan *plan);

/* The two orders worth trying; the others put a slow dimension inside a chatty one. */
typedef enum { RY_PP_LAST, RY_DP_LAST, RY_USUAL_ORDERS } RyUsualOrder;

/* As placement.order takes it. */
const char *ry_order_text(RyUsualOrder order);

/* The plan's grid must then be derived again. */
void ry_plan_set_order(RyPlan *plan, RyUsualOrder order);

/* Whether ranks are numbered as in that order. An axis of one rank may stand anywhere. */
gboolean ry_plan_has_order(const RyPlan *plan, RyUsualOrder usual);

/* The copies that there are of each shard of the dense weights. */
static inline guint ry_plan_shard_copies(const RyPlan *plan)
{
    return plan->dp * plan->cp / plan->dense_shards;
}
