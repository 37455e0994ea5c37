/* ZB-V (Qi et al., 2024), in PyTorch's order: two chunks laid down the ranks and back up, for
 * almost no bubble in 1F1B's memory. Too few microbatches take the same order with the missing ones
 * left out. */
#include "plan/schedule.h"

enum { A, B };

static void add_split_backward(RyOrder *order, guint chunk)
{
    ry_order_add(order, RY_PASS_INPUT, chunk, 1);
    ry_order_add(order, RY_PASS_WEIGHT, chunk, 1);
}

static void order_passes(const RyPlan *plan, guint rank, RyOrder *order)
{
    guint pp = plan->pp;
    guint microbatches = MAX(plan->microbatches, 2 * pp - 1);
    ry_order_add(order, RY_PASS_FORWARD, A, 2 * (pp - rank) - 1);
    for (guint i = 0; i < rank; i++) {
        ry_order_add(order, RY_PASS_FORWARD, B, 1);
        ry_order_add(order, RY_PASS_FORWARD, A, 1);
    }
    for (guint i = 0; i < microbatches - rank; i++) {
        if (i >= pp - rank) {
            ry_order_add(order, RY_PASS_FORWARD, A, 1);
            add_split_backward(order, A);
        }
        ry_order_add(order, RY_PASS_FORWARD, B, 1);
        add_split_backward(order, B);
    }
    for (guint i = 0; i < rank; i++) {
        ry_order_add(order, RY_PASS_INPUT, A, 1);
        ry_order_add(order, RY_PASS_INPUT, B, 1);
    }
    for (guint i = 0; i < pp - rank; i++)
        add_split_backward(order, A);
    ry_order_add(order, RY_PASS_WEIGHT, B, microbatches);
    ry_order_add(order, RY_PASS_WEIGHT, A, microbatches);
}

const RySchedule RY_ZB_V = {.name = "zb-v",
                            .shape = RY_SHAPE_V,
                            .backward = RY_BACKWARD_SPLIT,
                            .chunks = 2,
                            .order = order_passes};
