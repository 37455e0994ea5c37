#include "workload/layers/layer.h"

#include "base/nearest.h"
#include "workload/graphs.h"
#include "workload/recompute.h"

#define WHOLE_HALVES (1U << RY_MODULE_MLP | 1U << RY_MODULE_MOE)

static const RySublayer *first_half(const RyLayer *layer)
{
    return layer->attention ? layer->attention : layer->mlp;
}

static const RySublayer *next_half(const RyLayer *layer, const RySublayer *half)
{
    return half == layer->mlp ? NULL : layer->mlp;
}

void ry_layer_count(const RyModel *model, const RyLayer *layer, RyLayerSize *size)
{
    for (const RySublayer *half = first_half(layer); half; half = next_half(layer, half)) {
        half->count(model, layer, size);
        size->parameters += ry_model_norm_parameters(model, model->hidden);
    }
}

gboolean ry_layer_check(const RyModel *model, const RyLayer *layer, const RyPlan *plan,
                        GError **error)
{
    for (const RySublayer *half = first_half(layer); half; half = next_half(layer, half))
        if (!half->check(model, layer, plan, error))
            return FALSE;
    return TRUE;
}

static gboolean has_own_norm(const RySublayer *half, const RyStack *stack)
{
    return !half->takes_norm || !stack->fuses_norms;
}

static void write_half(RyBlock *block, const RyLayer *layer, const RySublayer *half)
{
    RyBookmark start = ry_recompute_bookmark(block);
    double input_bytes = ry_block_own_stream_bytes(block);
    ry_block_norm(block, ry_block_own_tokens(block), block->model->hidden);
    if (has_own_norm(half, block->stack)) {
        ry_recompute_output(block, RY_MODULE_LAYERNORM);
        start = ry_recompute_bookmark(block);
        input_bytes = ry_recomputes(block, RY_MODULE_LAYERNORM) ? 0 : input_bytes;
    }
    half->write(block, layer);
    if (block->recomputation && block->recomputation->modules & half->modules & WHOLE_HALVES)
        ry_recompute_since(block, start, input_bytes);
    ry_block_residual(block);
}

/* Each of Transformer Engine's graphs has a mask among its static inputs, of a byte for each query
 * and key, though no kernel reads it. */
static void save_static_mask(RyBlock *block, const RyLayer *layer)
{
    const RyModel *model = block->model;
    if (block->stack->graphs == RY_GRAPHS_LAYERS && layer->attention &&
        layer->attention != &RY_MAMBA && ry_graphs_are_transformer_engines(model, block->plan))
        ry_block_save(block, ry_block_tokens(block) * model->seq);
}

void ry_layer_write(RyBlock *block, const RyLayer *layer, gboolean is_full)
{
    block->is_layer = TRUE;
    block->is_graphed = block->stack->graphs != RY_GRAPHS_NONE;
    /* Layers whose experts run eagerly fill and empty both pools together, so in their model one
     * pool stands for both. */
    if (block->is_graphed && block->model->moe.experts == 0)
        block->pool = RY_POOL_GRAPHS;
    ry_recompute_begin(block, is_full);
    for (const RySublayer *half = first_half(layer); half; half = next_half(layer, half))
        write_half(block, layer, half);
    save_static_mask(block, layer);
    ry_recompute_end(block);
    /* The backward pass holds the gathered input. */
    block->working_bytes += ry_block_stream_bytes(block);
    /* A layer's graph has a static output, which is copied into the next one's input. */
    if (block->stack->graphs == RY_GRAPHS_LAYERS)
        ry_block_save(block, ry_block_own_stream_bytes(block));
}

guint ry_layers_modules(const RyModel *model, const RyStack *stack)
{
    guint modules = 0;
    for (guint i = 0; i < model->layers; i++) {
        const RyLayer *layer = &model->layer_list[i];
        for (const RySublayer *half = first_half(layer); half; half = next_half(layer, half))
            modules |= half->modules | (guint)has_own_norm(half, stack) << RY_MODULE_LAYERNORM;
    }
    return modules & ~((guint)(model->moe.shared_ffn == 0) << RY_MODULE_SHARED_EXPERTS);
}

gboolean ry_layer_must_divide(const RyPlan *plan, RySetting setting, guint degree, const char *what,
                              guint whole, GError **error)
{
    return whole % degree == 0 ||
           ry_refuse_setting(error, plan->settings, setting,
                             "plan.%s=%u must divide %s, %u; use %s",
                             ry_setting_spec(setting)->attribute, degree, what, whole,
                             ry_nearest_divisors(degree, whole).text);
}
