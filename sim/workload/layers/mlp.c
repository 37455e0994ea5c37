#include "workload/layers/mlp.h"

#include "workload/recompute.h"

static double branches_of(const RyModel *model)
{
    return model->gated ? 2 : 1;
}

void ry_mlp_count(const RyModel *model, double width, double ffn, double copies, double used,
                  RyLayerSize *size)
{
    double matrices = (branches_of(model) + 1) * width * ffn;
    double biases = model->bias && ffn > 0 ? branches_of(model) * ffn + width : 0;
    size->parameters += copies * (matrices + biases);
    size->unused += (copies - used) * (matrices + biases);
    size->products += used * matrices;
}

/* Megatron clamps the two branches and joins them again outside its fused activation, so PyTorch
 * keeps them both before and after. */
static void add_clamp(RyBlock *block, double elements)
{
    /* Kernels, and the values that they move for each element, as PyTorch 2.13 dispatches them. */
    static const struct {
        double kernels, traffic;
    } PASSES[] = {{3, 8}, {7, 15}};
    RyScript *scripts[] = {&block->forward, &block->backward};
    double bytes = elements * block->model->value_bytes;
    RyBookmark start = ry_recompute_bookmark(block);
    ry_block_begin_operator(block, "clamp");
    for (gsize i = 0; i < G_N_ELEMENTS(scripts); i++)
        ry_block_launch(block, scripts[i], ry_block_streaming(block, bytes * PASSES[i].traffic),
                        PASSES[i].kernels);
    ry_block_save(block, branches_of(block->model) * bytes);
    if (ry_recomputes(block, RY_MODULE_MOE_ACT))
        ry_recompute_since(block, start, 0);
}

void ry_mlp_write(RyBlock *block, RyLinear first, const char *second_name, RyLinearKind second)
{
    double width = first.outputs;
    double branches = branches_of(block->model);
    double elements = MAX(first.experts, 1) * first.rows * width;
    gboolean is_routed = second == RY_LINEAR_GROUPED;
    gboolean is_fused = is_routed && ry_linear_fuses_experts(block);
    first.outputs *= branches;
    first.matrices = (guint)branches;
    first.skips_gradient_cast = is_fused;
    ry_linear(block, first);
    if (is_routed && block->model->moe.is_clamped && !is_fused &&
        !block->stack->compiles_elementwise)
        add_clamp(block, elements);
    /* Fused, it costs only the GEMM's second output, and backward its extra input. */
    if (is_fused)
        ry_block_elementwise(block, "activation", elements, 1, branches);
    else
        ry_block_fusible(block, "activation", elements, branches + 1, 2 * branches + 1);
    /* Where the gate is a kernel of its own, its output is kept too. */
    double kept = branches + (block->model->gated && !block->stack->fuses_elementwise);
    ry_block_save(block, kept * elements * block->model->value_bytes);
    if (is_routed)
        ry_recompute_output(block, RY_MODULE_MOE_ACT);
    ry_recompute_before_last_gemm(block, is_routed);
    ry_linear(block, (RyLinear){second_name, second, first.rows, width, first.inputs,
                                .experts = first.experts, .built = first.built,
                                .skips_input_cast = is_fused});
}

void ry_mlp_write_dense(RyBlock *block, double ffn, gboolean shares_input)
{
    const RyModel *model = block->model;
    double tokens = ry_block_tokens(block);
    double width = ffn / block->plan->tp;
    ry_mlp_write(block,
                 (RyLinear){"linear_fc1", RY_LINEAR_COLUMN, tokens, model->hidden, width,
                            .built = shares_input ? RY_BUILT_LAST : RY_BUILT_IN_TURN,
                            .shares_input = shares_input},
                 "linear_fc2", RY_LINEAR_ROW);
    /* The backward pass holds the gradient of the widest tensor. */
    block->working_bytes += tokens * width * branches_of(model) * model->value_bytes;
}

static void count(const RyModel *model, G_GNUC_UNUSED const RyLayer *layer, RyLayerSize *size)
{
    ry_mlp_count(model, model->hidden, model->ffn, 1, 1, size);
}

static gboolean check(const RyModel *model, G_GNUC_UNUSED const RyLayer *layer, const RyPlan *plan,
                      GError **error)
{
    return ry_layer_must_divide(plan, RY_PLAN_TP, plan->tp, "model.ffn", model->ffn, error);
}

static void write_operators(RyBlock *block, G_GNUC_UNUSED const RyLayer *layer)
{
    ry_mlp_write_dense(block, block->model->ffn, FALSE);
}

const RySublayer RY_DENSE_MLP = {count, check, write_operators, .takes_norm = TRUE,
                                 .modules = 1U << RY_MODULE_MLP};
