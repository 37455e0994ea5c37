/* Multi-head latent attention (DeepSeek-V2, 2024): keys and values, and perhaps queries, are
 * projected through a low rank. */
#include "workload/layers/latent_attention.h"

#include "workload/layers/attention_core.h"
#include "workload/layers/linear.h"
#include "workload/recompute.h"

static RyHeads heads_of(const RyModel *model, double tp)
{
    return (RyHeads){model->heads / tp, model->heads / tp,
                     model->mla.nope_dim + model->mla.rope_dim, model->mla.v_dim, FALSE};
}

static void count(const RyModel *model, const RyLayer *layer, RyLayerSize *size)
{
    const RyMla *mla = &model->mla;
    RyHeads heads = heads_of(model, 1);
    double hidden = model->hidden;
    double query = heads.queries * heads.key_width;
    double key_value = heads.keys * (mla->nope_dim + mla->v_dim);
    /* Megatron's FLOP formula counts the two latent norms with the matrices. */
    double weights = (mla->q_rank ? mla->q_rank * (hidden + query + 1) : hidden * query) +
                     mla->kv_rank * (hidden + key_value + 1) + hidden * mla->rope_dim;
    size->parameters += weights;
    size->products += weights;
    ry_attention_count_core(model, layer, heads, size);
}

/* The tokens that a tensor rank projects down, and how it then projects them up. */
typedef struct {
    double tokens;
    RyLinearKind up;
} Split;

/* Each rank projects its own tokens, and the latents are gathered. */
static Split split_by_tokens(const RyBlock *block)
{
    return (Split){ry_block_own_tokens(block), RY_LINEAR_COLUMN};
}

/* Each gathers the layer's input and projects all of it, so no latent travels. */
static Split gather_input(RyBlock *block)
{
    ry_block_share(block, ry_block_stream_bytes(block));
    return (Split){ry_block_tokens(block), RY_LINEAR_PER_HEAD};
}

static void project_up(RyBlock *block, Split split, const char *name, double rank, double outputs)
{
    ry_block_norm(block, split.tokens, rank);
    ry_linear(block, (RyLinear){name, split.up, ry_block_tokens(block), rank, .outputs = outputs});
}

static double project_down(RyBlock *block, Split split)
{
    const RyModel *model = block->model;
    const RyMla *mla = &model->mla;
    double tokens = ry_block_tokens(block);
    RyHeads heads = heads_of(model, block->plan->tp);
    double query = heads.queries * heads.key_width;
    if (mla->q_rank > 0)
        ry_linear(block, (RyLinear){"linear_q_down", RY_LINEAR_REPLICATED, split.tokens,
                                    model->hidden, .outputs = mla->q_rank});
    else
        ry_linear(block, (RyLinear){"linear_q", split.up, tokens, model->hidden, .outputs = query});
    ry_linear(block, (RyLinear){"linear_kv_down", RY_LINEAR_REPLICATED, split.tokens, model->hidden,
                                mla->kv_rank + mla->rope_dim, .shares_input = TRUE});
    double latents = mla->q_rank + mla->kv_rank + mla->rope_dim;
    return (split.tokens * latents + (mla->q_rank ? 0 : tokens * query)) * model->value_bytes;
}

void ry_latent_project_up(RyBlock *block, const char *name, double rank, double outputs)
{
    project_up(block, split_by_tokens(block), name, rank, outputs);
}

double ry_latent_project_down(RyBlock *block)
{
    return project_down(block, split_by_tokens(block));
}

static void write_operators(RyBlock *block, const RyLayer *layer)
{
    const RyMla *mla = &block->model->mla;
    double tokens = ry_block_tokens(block);
    RyHeads heads = heads_of(block->model, block->plan->tp);
    Split split =
        block->stack->gathers_early && ry_gathers_before_latents(block->model, block->plan)
            ? gather_input(block)
            : split_by_tokens(block);
    double latent_bytes = project_down(block, split);

    RyBookmark start = ry_recompute_bookmark(block);
    if (mla->q_rank > 0)
        project_up(block, split, "linear_q_up", mla->q_rank, heads.queries * heads.key_width);
    project_up(block, split, "linear_kv_up", mla->kv_rank,
               heads.keys * (mla->nope_dim + mla->v_dim));
    /* The rotary parts are rotated and joined on, which copies queries, keys and values. */
    ry_block_fusible(block, "rotary",
                     tokens * heads.queries * (2 * heads.key_width + heads.value_width), 2, 2);
    ry_attention_save_inputs(block, heads);
    if (ry_recomputes(block, RY_MODULE_MLA_UP_PROJ)) {
        ry_recompute_since(block, start, latent_bytes);
        ry_attention_save_exchanged_inputs(block, heads);
    }
    ry_attention_write_core(block, layer, heads);
}

const RySublayer RY_LATENT_ATTENTION = {count, ry_attention_check_core, write_operators,
                                        .modules = 1U << RY_MODULE_CORE_ATTN |
                                                   1U << RY_MODULE_MLA_UP_PROJ};
