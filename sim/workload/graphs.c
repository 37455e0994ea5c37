#include "workload/graphs.h"

#include <math.h>

#include "workload/layers/linear.h"

/* Room for a rank's tokens, over its load: the usual one in Megatron Bridge's recipes. */
#define RANK_CAPACITY 1.5
/* Megatron's own margin for its stash. */
#define STASH_MARGIN 1.1
/* Grouped tensors pad each expert's rows to a multiple of this. */
#define GROUPED_ROWS 256

gboolean ry_graphs_preprocess(const RyModel *model, const RyPlan *plan)
{
    return isinf(model->moe.capacity_factor) || plan->dispatcher != RY_DISPATCH_ALLTOALL;
}

gboolean ry_graphs_are_transformer_engines(const RyModel *model, const RyPlan *plan)
{
    return plan->pp > 1 || (model->moe.experts > 0 &&
                            !(ry_model_is_hybrid(model) && ry_graphs_preprocess(model, plan)));
}

gboolean ry_graphs_hold_experts(const RyModel *model, const RyPlan *plan, const RyStack *stack)
{
    return model->moe.experts > 0 && stack->graphs == RY_GRAPHS_STEP &&
           plan->dispatcher == RY_DISPATCH_HYBRIDEP;
}

/* Counts that vary about their mean are padded by half a unit on average. */
static double padded(double rows)
{
    return MAX(ceil(rows / GROUPED_ROWS) * GROUPED_ROWS, rows + GROUPED_ROWS / 2.0);
}

/* Of the rank that has the first expert, over the even share. */
static double padded_load(const RyWork *work)
{
    const RyPlan *plan = &work->plan;
    const RyRouter *router = &work->router;
    double tokens = (double)plan->micro_batch * work->model->seq / (plan->cp * plan->tp);
    double local = (double)router->experts / plan->ep;
    double even = tokens * router->top_k * plan->etp / local;
    return (padded(even * router->first_load) + (local - 1) * padded(even * router->other_load)) /
           (local * even);
}

/* So that a flag says it exactly, in few digits. */
static double in_hundredths(double factor)
{
    return ceil(100 * factor - 1e-9) / 100;
}

RyExpertBuffers ry_graphs_expert_buffers(const RyWork *work)
{
    double stored = in_hundredths(STASH_MARGIN * padded_load(work));
    return (RyExpertBuffers){
        MAX(in_hundredths(RANK_CAPACITY * ry_router_most_load(&work->router)), stored),
        ry_runs_fused_experts(work->model, &work->plan, &work->platform->stack) ? stored : 0};
}

double ry_expert_room(const RyWork *work)
{
    const RyStack *stack = &work->platform->stack;
    if (!stack->fixes_expert_buffers || !ry_graphs_hold_experts(work->model, &work->plan, stack))
        return ry_router_most_load(&work->router);
    RyExpertBuffers buffers = ry_graphs_expert_buffers(work);
    return buffers.stash > 0 ? buffers.stash : buffers.capacity;
}
