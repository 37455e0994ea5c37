/* ZB-H1 (Qi et al., 2024): 1F1B with each weight-gradient pass put off by the rank's number, so
 * that those passes fill the end of the bubble at no cost in peak memory. */
#include "plan/schedule.h"

static void order_passes(const RyPlan *plan, guint rank, RyOrder *order)
{
    ry_order_add(order, RY_PASS_FORWARD, 0, plan->pp - rank - 1);
    for (guint i = 0; i < plan->microbatches; i++) {
        ry_order_add(order, RY_PASS_FORWARD, 0, 1);
        ry_order_add(order, RY_PASS_INPUT, 0, 1);
        ry_order_add(order, RY_PASS_WEIGHT, 0, i >= rank);
    }
    ry_order_add(order, RY_PASS_WEIGHT, 0, plan->microbatches);
}

const RySchedule RY_ZB_H1 = {
    .name = "zb-h1", .backward = RY_BACKWARD_SPLIT, .chunks = 1, .order = order_passes};
