#include "workload/experts.h"

#include "workload/linear.h"

/* Softmax or sigmoid, top-k, masks, counts and the balancing loss: small kernels over the scores.
 */
#define ROUTING_KERNELS 12
#define COUNT_BYTES 8
#define COUNTS_LANE 1

static void route(RyBlock *block)
{
    const RyModel *model = block->model;
    double tokens = ry_block_own_tokens(block);
    ry_linear(block, (RyLinear){RY_LINEAR_REPLICATED, tokens, model->hidden, model->moe.experts,
                                .never_fp8 = TRUE});
    double seconds =
        ROUTING_KERNELS *
        ry_kernel_stream(model->settings, 2 * sizeof(float) * tokens * model->moe.experts);
    ry_block_next(block);
    ry_block_kernels(block, &block->forward, seconds, ROUTING_KERNELS);
    ry_block_kernels(block, &block->backward, seconds, ROUTING_KERNELS);
    ry_block_save(block, 2 * sizeof(float) * tokens * model->moe.experts);
}

/* The host sizes the experts' buffers and GEMMs, so it must first learn how many tokens each gets.
 */
static void learn_counts(RyBlock *block)
{
    const RyPlan *plan = block->plan;
    RyMessage counts = {RY_ALL_GATHER,
                        (double)COUNT_BYTES * block->model->moe.experts * plan->etp * plan->ep};
    if (plan->dispatcher == RY_DISPATCH_ALLTOALL)
        ry_script_wait(&block->forward,
                       ry_script_post(&block->forward, plan, RY_SLOT_EXPERTS, COUNTS_LANE, counts));
    ry_script_sync(&block->forward, ry_number(block->model->settings, RY_SOFTWARE_ROUTING_TIME));
}

/* Reads `from` rows and writes `to`, or the other way round. */
static void permute(RyBlock *block, double from, double to)
{
    double passes = ry_number(block->model->settings, RY_SOFTWARE_PERMUTE_PASSES);
    ry_block_elementwise(block, (from + to) * block->model->hidden, passes, passes);
}

static void work_on_experts(RyBlock *block, gboolean of_experts)
{
    block->forward.of_experts = block->backward.of_experts = of_experts;
}

/* `arriving` rows are put in the order of the local experts, unless there are none to order. */
static void run_experts(RyBlock *block, double arriving)
{
    const RyModel *model = block->model;
    const RyPlan *plan = block->plan;
    double local = (double)model->moe.experts / plan->ep;
    double rows = ry_block_own_tokens(block) * model->moe.top_k * plan->etp;
    work_on_experts(block, TRUE);
    if (arriving > 0)
        permute(block, arriving, rows);
    ry_linear_mlp(block,
                  (RyLinear){RY_LINEAR_GROUPED, rows / local, model->hidden,
                             (double)model->moe.ffn / plan->etp, .experts = local},
                  RY_LINEAR_GROUPED);
    if (arriving > 0)
        permute(block, rows, arriving);
    work_on_experts(block, FALSE);
    block->working_bytes += 2 * rows * model->hidden * model->value_bytes;
}

/* A copy of a token goes to each of its experts. */
static void dispatch_by_all_to_all(RyBlock *block, double tokens, double token_bytes)
{
    const RyPlan *plan = block->plan;
    double copies = tokens * block->model->moe.top_k;
    gboolean arrive_mixed = block->model->moe.experts > plan->ep && plan->ep * plan->etp > 1;
    permute(block, tokens, copies);
    ry_block_exchange(block, RY_SLOT_EP, RY_DISPATCH, RY_COMBINE, copies * token_bytes);
    ry_block_exchange(block, RY_SLOT_ETP, RY_ALL_GATHER, RY_REDUCE_SCATTER,
                      plan->etp * copies * token_bytes);
    run_experts(block, arrive_mixed ? plan->etp * copies : 0);
    ry_block_exchange(block, RY_SLOT_ETP, RY_REDUCE_SCATTER, RY_ALL_GATHER,
                      plan->etp * copies * token_bytes);
    ry_block_exchange(block, RY_SLOT_EP, RY_COMBINE, RY_DISPATCH, copies * token_bytes);
    permute(block, copies, tokens);
}

/* Every rank gets every token and picks out its own. */
static void dispatch_by_all_gather(RyBlock *block, double tokens, double token_bytes)
{
    double all = tokens * block->plan->etp * block->plan->ep;
    ry_block_exchange(block, RY_SLOT_EXPERTS, RY_ALL_GATHER, RY_REDUCE_SCATTER, all * token_bytes);
    run_experts(block, all);
    ry_block_exchange(block, RY_SLOT_EXPERTS, RY_REDUCE_SCATTER, RY_ALL_GATHER, all * token_bytes);
    block->working_bytes += 2 * all * token_bytes;
}

/* A rank gets each token once, however many of its experts want it. */
static void dispatch_by_deepep(RyBlock *block, double tokens, double token_bytes)
{
    const RyPlan *plan = block->plan;
    ry_block_exchange(block, RY_SLOT_EXPERTS, RY_DEEP_DISPATCH, RY_DEEP_COMBINE,
                      tokens * token_bytes);
    run_experts(block, tokens * plan->etp * MIN(block->model->moe.top_k, plan->ep));
    ry_block_exchange(block, RY_SLOT_EXPERTS, RY_DEEP_COMBINE, RY_DEEP_DISPATCH,
                      tokens * token_bytes);
}

void ry_experts(RyBlock *block)
{
    static void (*const DISPATCHERS[])(RyBlock *, double, double) = {
        [RY_DISPATCH_ALLTOALL] = dispatch_by_all_to_all,
        [RY_DISPATCH_ALLGATHER] = dispatch_by_all_gather,
        [RY_DISPATCH_DEEPEP] = dispatch_by_deepep,
    };
    route(block);
    learn_counts(block);
    DISPATCHERS[block->plan->dispatcher](block, ry_block_own_tokens(block),
                                         block->model->hidden * block->model->value_bytes);
}
