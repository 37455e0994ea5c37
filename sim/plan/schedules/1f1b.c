/* 1F1B (Narayanan et al., 2021): enough forward passes to fill the pipeline, then one of each in
 * turn, so a rank holds at most pp microbatches. */
#include "plan/schedule.h"

static void order_passes(const RyPlan *plan, guint rank, RyOrder *order)
{
    /* Weaving needs one more forward pass in hand, so that the two of a pair are independent. */
    ry_order_add(order, RY_PASS_FORWARD, 0, plan->pp - rank - 1 + (plan->moe_overlap != FALSE));
    for (guint i = 0; i < plan->microbatches; i++)
        ry_order_add_pair(order, 0, 0, plan->moe_overlap);
}

const RySchedule RY_1F1B = {
    .name = "1f1b", .chunks = 1, .blocking_sends = TRUE, .order = order_passes};
