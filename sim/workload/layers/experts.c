/* Routed experts, beside any shared ones: the router, the dispatch of tokens, the experts' MLPs and
 * the way back. Compute is for an evenly loaded rank; each rank's own load scales it when the step
 * runs. */
#include "workload/graphs.h"
#include "workload/layers/mlp.h"
#include "workload/recompute.h"

/* Softmax or sigmoid, top-k, masks, counts and the balancing loss: small kernels over the scores.
 */
#define ROUTING_KERNELS 12
#define FUSED_ROUTING_KERNELS 4
/* Bytes of a pass that multiplies each bias by fp32 routing weights, adds, joins and rounds. */
#define BIAS_BYTES 28
/* Bytes for each value of widening results, scaling them and rounding them. Backward does that to
 * their gradient, and also multiplies it by the results and sums. */
#define SCALING_BYTES 20
#define SCALING_BACKWARD_BYTES 36
#define COUNT_BYTES 8
#define COUNTS_LANE 1

/* A stack that gathers the tokens before it routes them has no all-to-all left to do. */
static RyDispatcher dispatcher_of(const RyBlock *block)
{
    return block->stack->gathers_early && ry_gathers_before_routing(block->model, block->plan)
               ? RY_DISPATCH_ALLGATHER
               : block->plan->dispatcher;
}

static void route(RyBlock *block)
{
    const RyModel *model = block->model;
    double tokens = ry_block_own_tokens(block);
    ry_linear(block, (RyLinear){"router", RY_LINEAR_REPLICATED, tokens, model->hidden,
                                model->moe.experts, .is_plain = TRUE});
    double score_bytes = 2 * sizeof(float) * tokens * model->moe.experts;
    double kernels = block->stack->fuses_router ? FUSED_ROUTING_KERNELS : ROUTING_KERNELS;
    RyKernel routing = ry_kernel_times(ry_block_streaming(block, score_bytes), kernels);
    ry_block_begin_operator(block, "routing");
    ry_block_launch(block, &block->forward, routing, kernels);
    ry_block_launch(block, &block->backward, routing, kernels);
    ry_block_save(block, score_bytes);
}

/* The host sizes the experts' buffers and GEMMs, so it must first learn how many tokens each gets,
 * and no graph can hold what follows, unless their buffers have a fixed size. */
static void learn_counts(RyBlock *block)
{
    const RyPlan *plan = block->plan;
    RyMessage counts = {RY_ALL_GATHER,
                        (double)COUNT_BYTES * block->model->moe.experts * plan->etp * plan->ep};
    /* HybridEP gathers a byte for each token and expert instead. */
    if (plan->dispatcher == RY_DISPATCH_HYBRIDEP)
        counts.bytes *= ry_block_own_tokens(block) / COUNT_BYTES;
    if (dispatcher_of(block) == RY_DISPATCH_ALLTOALL || plan->dispatcher == RY_DISPATCH_HYBRIDEP) {
        ry_script_post(&block->forward, RY_SLOT_EXPERTS, COUNTS_LANE, counts);
        ry_script_wait(&block->forward, RY_SLOT_EXPERTS, COUNTS_LANE, 0);
    }
    block->is_graphed = ry_graphs_hold_experts(block->model, plan, block->stack);
    if (!block->is_graphed)
        ry_script_sync(&block->forward, "token_counts",
                       block->stack->routing_s / block->platform->site.host_speed);
}

/* An exchange whose result per-op recomputation may keep. */
static void send_tokens(RyBlock *block, RySlot slot, RyOperation forward, RyOperation backward,
                        double bytes)
{
    guint first = block->forward.count;
    ry_block_exchange(block, slot, forward, backward, bytes);
    if (block->stack->keeps_collectives || ry_plan_dispatches_without_nccl(block->plan))
        ry_recompute_keep(
            block, first,
            bytes / (forward == RY_REDUCE_SCATTER ? ry_group_size(block->plan, slot) : 1));
}

/* A grouped GEMM cannot add the second bias, which each token's routing weight scales. */
static void add_biases(RyBlock *block, double rows, double experts)
{
    RyKernel kernel = ry_block_streaming(block, rows * block->model->moe.width * BIAS_BYTES);
    ry_block_begin_operator(block, "experts_bias");
    ry_block_launch(block, &block->forward, kernel, 2 * experts);
    ry_block_launch(block, &block->backward, kernel, 2 * experts);
}

/* The gradient of a probability needs the result that it scaled. Eager PyTorch widens that first,
 * except on the way into DeepEP or HybridEP. */
static void scale_results(RyBlock *block, double rows)
{
    gboolean is_widened =
        !block->stack->fuses_elementwise && !ry_plan_dispatches_without_nccl(block->plan);
    double values = rows * block->model->moe.width;
    ry_block_save(block, values * (is_widened ? RY_FP32_BYTES : block->model->value_bytes));
    if (!is_widened)
        return;
    ry_block_begin_operator(block, "experts_scale");
    ry_block_launch(block, &block->forward, ry_block_streaming(block, values * SCALING_BYTES), 3);
    ry_block_launch(block, &block->backward,
                    ry_block_streaming(block, values * SCALING_BACKWARD_BYTES), 5);
}

/* Reads `from` rows and writes `to`, or the other way round. */
static void permute(RyBlock *block, double from, double to)
{
    double passes = block->stack->permute_passes;
    ry_block_elementwise(block, "permute", (from + to) * block->model->moe.width, passes, passes);
}

static void copy_padded(RyBlock *block, double rows)
{
    if (block->format && block->stack->copies_to_pad &&
        ry_experts_need_padding(block->model, block->plan, block->stack))
        ry_block_elementwise(block, "padding", rows * block->model->moe.width, 2, 2);
}

/* `arriving` rows are put in the order of the local experts, unless there are none to order. */
static void run_experts(RyBlock *block, double arriving)
{
    const RyModel *model = block->model;
    const RyPlan *plan = block->plan;
    double local = (double)model->moe.experts / plan->ep;
    double rows = ry_block_own_tokens(block) * model->moe.top_k * plan->etp;
    block->forward.part = block->backward.part = RY_EXPERTS;
    if (arriving > 0)
        permute(block, arriving, rows);
    copy_padded(block, rows);
    ry_mlp_write(block,
                 (RyLinear){"experts_fc1", RY_LINEAR_GROUPED, rows / local, model->moe.width,
                            (double)model->moe.ffn / plan->etp, .experts = local},
                 "experts_fc2", RY_LINEAR_GROUPED);
    if (model->bias && !ry_linear_fuses_experts(block))
        add_biases(block, rows, local);
    copy_padded(block, rows);
    if (!block->stack->fuses_probs)
        scale_results(block, rows / plan->etp);
    if (arriving > 0)
        permute(block, rows, arriving);
    block->forward.part = block->backward.part = RY_DENSE;
    block->working_bytes += 2 * rows * model->moe.width * model->value_bytes;
}

/* A copy of a token goes to each of its experts. */
static void dispatch_by_all_to_all(RyBlock *block, double tokens, double token_bytes)
{
    const RyPlan *plan = block->plan;
    double copies = tokens * block->model->moe.top_k;
    gboolean arrive_mixed = block->model->moe.experts > plan->ep && plan->ep * plan->etp > 1;
    permute(block, tokens, copies);
    /* A layer's graph ends here unless tokens are dropped, so the copies are its static output. */
    if (block->stack->graphs == RY_GRAPHS_LAYERS && ry_graphs_preprocess(block->model, plan))
        ry_block_save(block, copies * token_bytes);
    send_tokens(block, RY_SLOT_EP, RY_DISPATCH, RY_COMBINE, copies * token_bytes);
    ry_block_exchange(block, RY_SLOT_ETP, RY_ALL_GATHER, RY_REDUCE_SCATTER,
                      plan->etp * copies * token_bytes);
    run_experts(block, arrive_mixed ? plan->etp * copies : 0);
    send_tokens(block, RY_SLOT_ETP, RY_REDUCE_SCATTER, RY_ALL_GATHER,
                plan->etp * copies * token_bytes);
    send_tokens(block, RY_SLOT_EP, RY_COMBINE, RY_DISPATCH, copies * token_bytes);
    /* The copies that left are still held when they have come back. */
    block->working_bytes += 2 * copies * token_bytes;
    permute(block, copies, tokens);
}

/* Every rank gets every token and picks out its own. */
static void dispatch_by_all_gather(RyBlock *block, double tokens, double token_bytes)
{
    double all = tokens * block->plan->etp * block->plan->ep;
    ry_block_exchange(block, RY_SLOT_EXPERTS, RY_ALL_GATHER, RY_REDUCE_SCATTER, all * token_bytes);
    run_experts(block, all);
    send_tokens(block, RY_SLOT_EXPERTS, RY_REDUCE_SCATTER, RY_ALL_GATHER, all * token_bytes);
    block->working_bytes += 2 * all * token_bytes;
}

/* A rank gets each token once, however many of its experts want it. HybridEP's result then has a
 * row for each of them, and DeepEP's one for the token. */
static void dispatch_once(RyBlock *block, double tokens, double token_bytes)
{
    const RyPlan *plan = block->plan;
    gboolean is_hybrid = plan->dispatcher == RY_DISPATCH_HYBRIDEP;
    RyOperation out = is_hybrid ? RY_HYBRID_DISPATCH : RY_DEEP_DISPATCH;
    RyOperation back = is_hybrid ? RY_HYBRID_COMBINE : RY_DEEP_COMBINE;
    RyRouter router = ry_model_router(block->model, plan);
    double arriving =
        tokens * plan->etp * plan->ep * ry_router_hit_chance(&router, router.experts / plan->ep);
    double rows = is_hybrid ? tokens * plan->etp * router.top_k : arriving;
    guint first = block->forward.count;
    ry_block_exchange(block, RY_SLOT_EXPERTS, out, back, tokens * token_bytes);
    ry_recompute_keep(block, first, rows * token_bytes);
    run_experts(block, arriving);
    send_tokens(block, RY_SLOT_EXPERTS, back, out, tokens * token_bytes);
}

static void write_operators(RyBlock *block, G_GNUC_UNUSED const RyLayer *layer)
{
    static void (*const DISPATCHERS[])(RyBlock *, double, double) = {
        [RY_DISPATCH_ALLTOALL] = dispatch_by_all_to_all,
        [RY_DISPATCH_ALLGATHER] = dispatch_by_all_gather,
        [RY_DISPATCH_DEEPEP] = dispatch_once,
        [RY_DISPATCH_HYBRIDEP] = dispatch_once,
    };
    if (block->model->moe.shared_ffn > 0) {
        RyBookmark start = ry_recompute_bookmark(block);
        ry_mlp_write_dense(block, block->model->moe.shared_ffn, TRUE);
        if (ry_recomputes(block, RY_MODULE_SHARED_EXPERTS))
            ry_recompute_since(block, start, 0);
    }
    route(block);
    const RyModel *model = block->model;
    double tokens = ry_block_own_tokens(block);
    if (model->moe.is_latent)
        ry_linear(block, (RyLinear){"fc1_latent_proj", RY_LINEAR_REPLICATED, tokens, model->hidden,
                                    model->moe.width, .shares_input = TRUE});
    learn_counts(block);
    DISPATCHERS[dispatcher_of(block)](block, tokens, model->moe.width * model->value_bytes);
    if (model->moe.is_latent)
        ry_linear(block, (RyLinear){"fc2_latent_proj", RY_LINEAR_REPLICATED, tokens,
                                    model->moe.width, .outputs = model->hidden});
}

static void count(const RyModel *model, G_GNUC_UNUSED const RyLayer *layer, RyLayerSize *size)
{
    const RyMoe *moe = &model->moe;
    ry_mlp_count(model, model->hidden, moe->shared_ffn, 1, 1, size);
    ry_mlp_count(model, moe->width, moe->ffn, moe->experts, moe->top_k, size);
    size->parameters += (model->hidden + (model->bias ? 1.0 : 0)) * moe->experts; /* the router */
    if (!moe->is_latent)
        return;
    double projections = 2.0 * model->hidden * moe->width;
    size->parameters += projections + (model->bias ? model->hidden + moe->width : 0);
    size->products += projections;
}

static gboolean check(const RyModel *model, G_GNUC_UNUSED const RyLayer *layer, const RyPlan *plan,
                      GError **error)
{
    const RyMoe *moe = &model->moe;
    if (plan->tp > 1 && !plan->sequence_parallel)
        return ry_refuse_setting(error, plan->settings, RY_PLAN_SEQUENCE_PARALLEL,
                                 "experts with tp=%u need plan.sequence-parallel=true, or every "
                                 "tensor rank would route the same tokens",
                                 plan->tp);
    return ry_layer_must_divide(plan, RY_PLAN_TP, plan->tp, "moe.shared-ffn", moe->shared_ffn,
                                error) &&
           ry_layer_must_divide(plan, RY_PLAN_EP, plan->ep, "moe.experts", moe->experts, error) &&
           ry_layer_must_divide(plan, RY_PLAN_ETP, plan->etp, "moe.ffn", moe->ffn, error);
}

const RySublayer RY_MOE_MLP = {count, check, write_operators,
                               .modules = 1U << RY_MODULE_MOE | 1U << RY_MODULE_MOE_ACT |
                                          1U << RY_MODULE_SHARED_EXPERTS};
