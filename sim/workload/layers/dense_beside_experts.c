/* A dense MLP and routed experts that both take the layer's input, as in Gemma 4. The router and
 * the experts each normalise that input for themselves, and each branch its result. */
#include "workload/layers/mlp.h"

enum { NORMS = 4 };

static void count(const RyModel *model, const RyLayer *layer, RyLayerSize *size)
{
    RY_DENSE_MLP.count(model, layer, size);
    RY_MOE_MLP.count(model, layer, size);
    size->parameters += NORMS * ry_model_norm_parameters(model, model->hidden);
}

static gboolean check(const RyModel *model, const RyLayer *layer, const RyPlan *plan,
                      GError **error)
{
    return RY_DENSE_MLP.check(model, layer, plan, error) &&
           RY_MOE_MLP.check(model, layer, plan, error);
}

static void write_operators(RyBlock *block, const RyLayer *layer)
{
    double tokens = ry_block_own_tokens(block);
    double hidden = block->model->hidden;
    RY_DENSE_MLP.write(block, layer);
    for (guint i = 0; i + 1 < NORMS; i++)
        ry_block_norm(block, tokens, hidden);
    RY_MOE_MLP.write(block, layer);
    ry_block_norm(block, tokens, hidden);
    ry_block_elementwise(block, "add_branches", tokens * hidden, 3, 3);
}

const RySublayer RY_DENSE_BESIDE_EXPERTS = {
    count, check, write_operators,
    .modules = 1U << RY_MODULE_MOE | 1U << RY_MODULE_MOE_ACT | 1U << RY_MODULE_SHARED_EXPERTS};
