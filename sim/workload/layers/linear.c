#include "workload/layers/linear.h"

#include "workload/recompute.h"

/* Routing never splits tokens evenly, so an expert's last tile is half empty on average. */
#define RAGGED_ROWS 64
/* A matrix narrower than this, such as a router's, takes too little time for its kernel to matter.
 */
#define LEAST_NOTABLE_WIDTH 256

typedef struct {
    const RyQuantization *format;    /* NULL unless it is quantized */
    RyKernel forward, input, weight; /* the three GEMMs */
    double launches;                 /* for each */
    double elements;                 /* of the matrices */
    double operand_bytes;            /* of a value that goes into them */
    gboolean gathers_quantized;      /* what sequence parallelism has split */
    gboolean overlaps;               /* its tensor collectives, under plan.tp-overlap */
    guint gradients;                 /* of its weights, that a backward pass makes */
} Costs;

gboolean ry_can_fuse_experts(const RyModel *model, const RyPlan *plan, const RyStack *stack)
{
    return ry_has_fusible_experts(model) && plan->etp == 1 &&
           !(ry_recompute_modules(plan, stack) >> RY_MODULE_MOE_ACT & 1);
}

gboolean ry_experts_need_padding(const RyModel *model, const RyPlan *plan, const RyStack *stack)
{
    return model->moe.experts > 0 && model->format && plan->dispatcher != RY_DISPATCH_HYBRIDEP &&
           !(plan->dispatcher == RY_DISPATCH_DEEPEP && ry_fuses_experts(model, plan, stack));
}

static double grouped_launches(const RyBlock *block, double experts)
{
    return ry_linear_fuses_experts(block) ? 1 : 1 + (experts - 1) * block->stack->expert_launch;
}

static Costs costs_of(const RyBlock *block, RyLinear linear)
{
    const RyModel *model = block->model;
    gboolean grouped = linear.kind == RY_LINEAR_GROUPED;
    const RyQuantization *format = linear.is_plain ? NULL : block->format;
    RyPrecision precision = model->format && !format ? RY_BF16 : model->precision;
    double rows = linear.rows + (grouped ? RAGGED_ROWS : 0);
    double speed = grouped && linear.experts > 1 ? block->stack->grouped_gemm_speed : 1;
    double value = model->value_bytes;
    double accumulated = block->stack->fuses_accumulation ? 2 * model->gradient_bytes : value;
    RyGemm forward = {rows, linear.outputs, linear.inputs, linear.experts, precision, value};
    RyGemm input = {rows, linear.inputs, linear.outputs, linear.experts, precision, value};
    RyGemm weight = {linear.outputs, linear.inputs, linear.rows,
                     linear.experts, precision,     accumulated};
    Costs costs = {format,
                   ry_block_gemm(block, forward),
                   ry_block_gemm(block, input),
                   ry_block_gemm(block, weight),
                   grouped ? grouped_launches(block, linear.experts) : 1,
                   linear.experts * linear.inputs * linear.outputs,
                   format ? format->bytes : value,
                   format && block->stack->quantizes_gathers,
                   block->plan->tp_overlap && !linear.is_plain,
                   MAX(linear.chunks, 1)};
    costs.forward.seconds /= speed;
    costs.input.seconds /= speed;
    costs.weight.seconds /= speed;
    return costs;
}

/* An overlapped collective is launched by the same call as its GEMM. */
static double tp_launches(const RyBlock *block, gboolean overlaps)
{
    return block->plan->tp > 1 && !overlaps ? block->stack->collective_launch : 0;
}

/* A GEMM that needs a gather first, or whose result is summed. With overlap they are cut into a
 * piece for each rank, and only one piece of the GEMM has no transfer beside it. */
static void gemm_with(const RyBlock *block, RyScript *script, RyKernel gemm, RyMessage message,
                      gboolean overlaps)
{
    const RyPlan *plan = block->plan;
    double alone = overlaps && plan->sequence_parallel ? 1.0 / plan->tp : 1;
    double launches = 1 + tp_launches(block, overlaps);
    if (message.operation != RY_ALL_GATHER)
        ry_block_launch(block, script, ry_kernel_times(gemm, alone), launches);
    if (block->stack->is_batch_first && plan->sequence_parallel && plan->micro_batch > 1)
        ry_block_stream(block, script, 2 * message.bytes);
    ry_script_post(script, RY_SLOT_TP, 0, message);
    ry_block_launch(block, script, ry_kernel_times(gemm, 1 - alone), 0);
    ry_script_wait(script, RY_SLOT_TP, 0, 0);
    if (plan->tp > 1 && !overlaps)
        ry_block_hand_off(block, script);
    if (message.operation == RY_ALL_GATHER)
        ry_block_launch(block, script, ry_kernel_times(gemm, alone), launches);
}

static void add_weight_gradient(RyBlock *block, const Costs *costs, double gathered)
{
    const RyModel *model = block->model;
    block->backward.is_weight_gradient = TRUE;
    /* Before Blackwell this GEMM needs its operands transposed, and a gathered one arrives as it
     * lay. */
    if (costs->gathers_quantized && !costs->format->has_block_scales &&
        !ry_gpu_has_microscaling(block->platform->gpu) && block->plan->sequence_parallel)
        ry_block_stream(block, &block->backward, 2 * gathered * costs->operand_bytes);
    ry_block_launch(block, &block->backward, costs->weight, costs->launches);
    if (!block->stack->fuses_accumulation)
        ry_block_stream(block, &block->backward,
                        costs->gradients * costs->elements *
                            (model->value_bytes + 2 * model->gradient_bytes));
    block->backward.is_weight_gradient = FALSE;
}

/* Whether a column layer keeps only this rank's part of its input, and gathers it again. */
static gboolean regathers(const RyBlock *block)
{
    return block->plan->sequence_parallel && block->stack->overlaps_tp_backward;
}

static RyMessage gather_of(const RyBlock *block, const Costs *costs, double values)
{
    double bytes = costs->gathers_quantized ? costs->operand_bytes : block->model->value_bytes;
    return (RyMessage){RY_ALL_GATHER, values * bytes};
}

static void add_column(RyBlock *block, const Costs *costs, double values, guint matrices)
{
    RyScript *backward = &block->backward;
    gboolean is_split = block->plan->sequence_parallel;
    RyMessage gather = gather_of(block, costs, values);
    RyMessage sum = {is_split ? RY_REDUCE_SCATTER : RY_ALL_REDUCE,
                     values * block->model->value_bytes};
    if (is_split)
        gemm_with(block, &block->forward, costs->forward, gather, costs->overlaps);
    else
        ry_block_launch(block, &block->forward, costs->forward, 1);
    if (!block->stack->overlaps_tp_backward || !(is_split || block->stack->overlaps_all_reduce)) {
        /* The compiler overlaps the sum of one product, and not that of several. */
        gemm_with(block, backward, costs->input, sum, costs->overlaps && matrices <= 1);
        add_weight_gradient(block, costs, values);
        return;
    }
    if (is_split)
        ry_script_post(backward, RY_SLOT_TP, 0, gather);
    ry_block_launch(block, backward, costs->input,
                    1 + (1 + is_split) * tp_launches(block, costs->overlaps));
    if (is_split)
        ry_script_wait(backward, RY_SLOT_TP, 0, 0);
    ry_script_post(backward, RY_SLOT_TP, 0, sum);
    add_weight_gradient(block, costs, values);
    ry_script_wait(backward, RY_SLOT_TP, 0, 0);
}

static void add_row(RyBlock *block, const Costs *costs, double values)
{
    gboolean is_split = block->plan->sequence_parallel;
    /* The gradient goes into two GEMMs, and with block scales each needs a copy of its own. */
    double copies = costs->gathers_quantized && costs->format->has_block_scales ? 2 : 1;
    gemm_with(block, &block->forward, costs->forward,
              (RyMessage){is_split ? RY_REDUCE_SCATTER : RY_ALL_REDUCE,
                          values * block->model->value_bytes},
              costs->overlaps);
    if (is_split)
        gemm_with(block, &block->backward, costs->input, gather_of(block, costs, values * copies),
                  costs->overlaps);
    else
        ry_block_launch(block, &block->backward, costs->input, 1);
    add_weight_gradient(block, costs, values);
}

static void list_matrices(RyBlock *block, RyMatrices matrices)
{
    if (!block->matrices)
        block->matrices = g_array_new(FALSE, FALSE, sizeof(RyMatrices));
    guint at = block->matrices->len;
    while (at > 0 && g_array_index(block->matrices, RyMatrices, at - 1).built > matrices.built)
        at--;
    g_array_insert_val(block->matrices, at, matrices);
}

/* Each of the ranks that split a matrix gathers it, and updates all of it. */
static void add_update(RyBlock *block, RyLinear linear)
{
    const RyOptimizer *optimizer = block->model->optimizer;
    RyPart part = block->forward.part;
    double ranks = linear.kind == RY_LINEAR_REPLICATED ? 1
                   : part == RY_EXPERTS                ? block->plan->etp
                                                       : block->plan->tp;
    /* An expert's second matrix is split along its inputs, and it is the one that ends in a token's
     * width. */
    gboolean splits_inputs = linear.kind == RY_LINEAR_ROW ||
                             (part == RY_EXPERTS && linear.outputs == block->model->moe.width);
    RyGemm gemms[RY_MOST_UPDATE_GEMMS];
    guint count = optimizer->gemms(linear.inputs * (splits_inputs ? ranks : 1),
                                   linear.outputs * (splits_inputs ? 1 : ranks), gemms);
    double seconds = 0;
    for (guint i = 0; i < count; i++)
        seconds += optimizer->rounds * ry_kernel_gemm(block->platform->gpu, gemms[i]);
    block->update.seconds[part] += linear.experts * seconds;
    block->update.longest_s = MAX(block->update.longest_s, seconds);
    list_matrices(block,
                  (RyMatrices){part, linear.built, linear.experts, linear.inputs, linear.outputs});
    if (ranks > 1)
        block->update.gathered[part] += linear.experts * linear.inputs * linear.outputs * ranks;
}

static void add_weights(RyBlock *block, RyLinear linear, const Costs *costs)
{
    if (linear.borrows_weights)
        return;
    gboolean has_bias = block->model->bias && !linear.is_plain && !linear.lacks_bias;
    double biases = has_bias ? linear.experts * linear.outputs : 0;
    ry_block_weights(block, costs->elements + biases, linear.kind == RY_LINEAR_REPLICATED);
    block->weights.quantized[block->forward.part] += costs->format ? costs->elements : 0;
    if (linear.keeps_adam)
        return;
    block->weights.matrices[block->forward.part] += costs->elements;
    if (block->model->optimizer->gemms)
        add_update(block, linear);
}

static void add_cast(const RyBlock *block, RyScript *script, const Costs *costs, double values)
{
    double bytes = values * ry_quantization_cast_bytes(costs->format, block->platform);
    if (values > 0)
        ry_block_launch(block, script, ry_block_streaming(block, bytes), costs->launches);
}

static void add_casts(RyBlock *block, RyLinear linear, const Costs *costs, double inputs,
                      double gradients)
{
    gboolean casts_weights = !block->stack->caches_casts && !block->model->has_quantized_weights;
    double weights = casts_weights ? costs->elements : 0;
    add_cast(block, &block->forward, costs, (linear.skips_input_cast ? 0 : inputs) + weights);
    add_cast(block, &block->backward, costs,
             (linear.skips_gradient_cast ? 0 : gradients) + weights);
}

static void check_alignment(RyBlock *block, RyLinear linear)
{
    const double widths[] = {linear.inputs, linear.outputs};
    if (MIN(linear.inputs, linear.outputs) < LEAST_NOTABLE_WIDTH)
        return;
    for (gsize i = 0; !block->unaligned.name && i < G_N_ELEMENTS(widths); i++)
        if (!ry_gemm_is_aligned(widths[i], block->model->value_bytes))
            block->unaligned = (RyUnaligned){linear.name, widths[i]};
}

/* Of an input. In FP4, fused experts also keep the copy that the forward GEMM read. */
static double kept_copies(const RyBlock *block, RyLinear linear)
{
    gboolean is_fused = linear.kind == RY_LINEAR_GROUPED && ry_linear_fuses_experts(block);
    return is_fused && block->format->precision == RY_FP4 ? 2 : 1;
}

void ry_linear(RyBlock *block, RyLinear linear)
{
    linear.experts = MAX(linear.experts, 1);
    Costs costs = costs_of(block, linear);
    add_weights(block, linear, &costs);
    check_alignment(block, linear);

    double own = block->plan->sequence_parallel ? 1.0 / block->plan->tp : 1;
    double inputs = linear.experts * linear.rows * linear.inputs;
    double outputs = linear.experts * linear.rows * linear.outputs;
    double own_inputs = inputs * (linear.kind == RY_LINEAR_COLUMN ? own : 1);
    double own_outputs = outputs * (linear.kind == RY_LINEAR_ROW ? own : 1);
    if (!linear.shares_input)
        ry_recompute_save_input(block, (regathers(block) ? own_inputs : inputs) *
                                           costs.operand_bytes * kept_copies(block, linear));
    ry_block_begin_operator(block, linear.name);
    if (costs.gathers_quantized)
        add_casts(block, linear, &costs, own_inputs, own_outputs);
    else if (costs.format)
        add_casts(block, linear, &costs, inputs, outputs);
    guint first = block->forward.count;
    if (linear.kind == RY_LINEAR_COLUMN) {
        add_column(block, &costs, inputs, linear.matrices);
    } else if (linear.kind == RY_LINEAR_ROW) {
        add_row(block, &costs, outputs);
    } else {
        ry_block_launch(block, &block->forward, costs.forward, costs.launches);
        if (!linear.is_detached)
            ry_block_launch(block, &block->backward, costs.input, costs.launches);
        add_weight_gradient(block, &costs, 0);
    }
    /* torchtitan's policy knows no grouped GEMM, and passes over the router's. */
    if (linear.kind != RY_LINEAR_GROUPED && !linear.is_plain)
        ry_recompute_offer_gemms(block, first, MAX(linear.matrices, 1),
                                 own_outputs * block->model->value_bytes);
}
