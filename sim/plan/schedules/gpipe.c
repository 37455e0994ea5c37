/* GPipe (Huang et al., 2019): every forward pass, then every backward pass. */
#include "plan/schedule.h"

static void order_passes(const RyPlan *plan, G_GNUC_UNUSED guint rank, RyOrder *order)
{
    ry_order_add(order, RY_PASS_FORWARD, 0, plan->microbatches);
    ry_order_add(order, RY_PASS_BACKWARD, 0, plan->microbatches);
}

const RySchedule RY_GPIPE = {.name = "gpipe", .chunks = 1, .order = order_passes};
