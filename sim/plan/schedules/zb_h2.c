/* ZB-H2 (Qi et al., 2024): twice 1F1B's warm-up and memory, and no barrier, so that one step's
 * start fills the bubble at the end of the step before. */
#include "plan/schedule.h"

static void order_passes(const RyPlan *plan, guint rank, RyOrder *order)
{
    ry_order_add(order, RY_PASS_FORWARD, 0, 2 * (plan->pp - rank) - 1);
    for (guint i = 0; i < plan->microbatches; i++) {
        ry_order_add(order, RY_PASS_INPUT, 0, 1);
        ry_order_add(order, RY_PASS_WEIGHT, 0, i >= 2 * rank);
        ry_order_add(order, RY_PASS_FORWARD, 0, 1);
    }
    ry_order_add(order, RY_PASS_WEIGHT, 0, plan->microbatches);
}

const RySchedule RY_ZB_H2 = {.name = "zb-h2",
                             .backward = RY_BACKWARD_SPLIT,
                             .chunks = 1,
                             .lacks_barrier = TRUE,
                             .order = order_passes};
