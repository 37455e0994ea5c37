/* Interleaved 1F1B, as in Megatron: each rank holds several chunks, which divides the bubble by
 * their number. Microbatches go through the chunks in groups. */
#include "base/error.h"
#include "base/nearest.h"
#include "plan/schedule.h"

static gboolean check(const RyPlan *plan, GError **error)
{
    guint group = ry_interleaved_group(plan);
    if (group < plan->pp)
        return ry_refuse_setting(error, plan->settings, RY_PLAN_MICROBATCH_GROUP,
                                 "plan.microbatch-group=%u must be at least pp=%u", group,
                                 plan->pp);
    if (ry_interleaved_takes(plan->microbatches, group, plan->pp))
        return TRUE;
    guint64 sequences = (guint64)plan->micro_batch * plan->dp;
    return ry_refuse_setting(
        error, plan->settings, RY_TRAINING_GLOBAL_BATCH,
        "the interleaved schedule needs the microbatches to be a multiple of %u "
        "(%s), but there are %u; use training.global-batch=%s",
        group, plan->microbatch_group ? "plan.microbatch-group" : "pp", plan->microbatches,
        ry_nearest_multiples(plan->global_batch, sequences * group).text);
}

/* The chunk of the forward pass with this index. Backward passes take the chunks in reverse. */
static guint chunk_at(const RyPlan *plan, guint index)
{
    guint group = ry_interleaved_group(plan);
    guint earlier = index / (group * plan->chunks) * group;
    return (index - earlier * plan->chunks) / MIN(group, plan->microbatches - earlier);
}

static void order_passes(const RyPlan *plan, guint rank, RyOrder *order)
{
    guint total = plan->microbatches * plan->chunks;
    guint warm_up = 2 * (plan->pp - rank - 1) + (plan->chunks - 1) * ry_interleaved_group(plan);
    warm_up = MIN(warm_up + (plan->moe_overlap != FALSE), total);
    for (guint i = 0; i < warm_up; i++)
        ry_order_add(order, RY_PASS_FORWARD, chunk_at(plan, i), 1);
    for (guint i = 0; i < total; i++) {
        guint backward_chunk = plan->chunks - 1 - chunk_at(plan, i);
        if (warm_up + i < total)
            ry_order_add_pair(order, chunk_at(plan, warm_up + i), backward_chunk,
                              plan->moe_overlap);
        else
            ry_order_add(order, RY_PASS_BACKWARD, backward_chunk, 1);
    }
}

const RySchedule RY_INTERLEAVED = {.name = "interleaved",
                                   .can_pair = TRUE,
                                   .stack_may_block = TRUE,
                                   .reduces_by_chunk = TRUE,
                                   .check = check,
                                   .order = order_passes};
