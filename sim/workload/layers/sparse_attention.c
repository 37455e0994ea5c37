/* DeepSeek's sparse attention (DeepSeek-V3.2, 2025), as Megatron runs it. A small indexer scores
 * every earlier token, and each query attends to the best top-k. Since a token's heads share their
 * keys, the up-projections are absorbed into the queries and the output, and the core works on the
 * latent itself. The indexer learns from the attention over the keys that it chose. */
#include "workload/layers/attention_core.h"
#include "workload/layers/latent_attention.h"
#include "workload/layers/linear.h"
#include "workload/recompute.h"

#define INDEX_BYTES 4.0
#define SCORE_BYTES 4.0

static gboolean has_indexer(const RyLayer *layer)
{
    return layer->attention_letter == RY_SPARSE_LETTER;
}

static double query_rank(const RyModel *model)
{
    return model->mla.q_rank ? model->mla.q_rank : model->hidden;
}

static void count(const RyModel *model, const RyLayer *layer, RyLayerSize *size)
{
    const RyIndexer *indexer = &model->indexer;
    double width = (double)indexer->heads * indexer->head_dim;
    double matrices =
        query_rank(model) * width + (double)model->hidden * (indexer->head_dim + indexer->heads);
    RY_LATENT_ATTENTION.count(model, layer, size);
    if (!has_indexer(layer))
        return;
    size->parameters += matrices + 2.0 * indexer->head_dim; /* the keys' norm has a bias */
    /* Products count three times, as forward and twice backward. All keys are scored forward, but
     * only the chosen ones backward. */
    size->products += matrices + width *
                                     (ry_attention_mean_keys(model, model->seq) +
                                      2 * ry_attention_mean_keys(model, layer->window)) /
                                     3;
}

static gboolean check(const RyModel *model, G_GNUC_UNUSED const RyLayer *layer, const RyPlan *plan,
                      GError **error)
{
    return ry_layer_must_divide(plan, RY_PLAN_TP, plan->tp, "model.heads", model->heads, error);
}

/* Every context rank needs all the keys, and keeps them. */
static void gather_sequence(RyBlock *block, double width)
{
    guint cp = block->plan->cp;
    double elements = cp * ry_block_tokens(block) * width;
    if (cp > 1) {
        ry_block_exchange(block, RY_SLOT_CP, RY_ALL_GATHER, RY_REDUCE_SCATTER,
                          elements * block->model->value_bytes);
        ry_block_elementwise(block, "order_keys", elements, 2, 2);
    }
    ry_block_save(block, elements * block->model->value_bytes);
}

/* Tensor parallelism does not split it, so each rank does all of this for all its tokens. */
static void project_indexer(RyBlock *block)
{
    const RyModel *model = block->model;
    const RyIndexer *indexer = &model->indexer;
    double tokens = ry_block_tokens(block);
    double width = (double)indexer->heads * indexer->head_dim;
    const double inputs[] = {model->hidden, query_rank(model)};
    ry_block_begin_operator(block, "collective");
    for (gsize i = 0; block->plan->sequence_parallel && i < G_N_ELEMENTS(inputs); i++)
        ry_block_collective(block, &block->forward, RY_SLOT_TP,
                            (RyMessage){RY_ALL_GATHER, tokens * inputs[i] * model->value_bytes});
    ry_linear(block, (RyLinear){"indexer_q", RY_LINEAR_REPLICATED, tokens, query_rank(model), width,
                                .lacks_bias = TRUE, .is_detached = TRUE});
    ry_linear(block, (RyLinear){"indexer_k", RY_LINEAR_REPLICATED, tokens, model->hidden,
                                indexer->head_dim + indexer->heads, .lacks_bias = TRUE,
                                .is_detached = TRUE});
    ry_block_weights(block, 2.0 * indexer->head_dim, TRUE);
    /* The keys' norm, the rotary parts, and a Hadamard transform. */
    ry_block_fusible(block, "indexer_rotary", tokens * (width + indexer->head_dim), 4, 4);
    ry_block_save(block, tokens * (width + indexer->heads) * model->value_bytes);
    gather_sequence(block, indexer->head_dim);
}

static void choose_keys(RyBlock *block, const RyLayer *layer)
{
    const RyModel *model = block->model;
    double tokens = ry_block_tokens(block);
    double flops = 2.0 * model->indexer.heads * model->indexer.head_dim; /* of a score */
    double scores = tokens * ry_attention_mean_keys(model, model->seq);
    double chosen = tokens * ry_attention_mean_keys(model, layer->window);
    guint first = block->forward.count;
    ry_block_begin_operator(block, "indexer");
    ry_block_launch(block, &block->forward,
                    ry_block_fused(block, scores * flops, scores * SCORE_BYTES), 1);
    ry_block_stream(block, &block->forward, scores * SCORE_BYTES + chosen * INDEX_BYTES);
    ry_block_launch(
        block, &block->backward,
        ry_block_fused(block, RY_ATTENTION_BACKWARD_FLOPS * chosen * flops, chosen * SCORE_BYTES),
        1);
    ry_block_save(block, tokens * layer->window * INDEX_BYTES);
    ry_recompute_keep(block, first, tokens * layer->window * INDEX_BYTES);
}

/* A token's heads make one block of queries, however few of them this rank has. */
static RyAttention core_of(const RyBlock *block, const RyLayer *layer, double head_width)
{
    return (RyAttention){ry_block_tokens(block), (double)block->model->heads / block->plan->tp,
                         ry_attention_mean_keys(block->model, layer->window), layer->window,
                         .head_width = head_width};
}

/* Its target is the chosen keys' probabilities, summed over the heads of all tensor ranks. */
static void add_indexer_loss(RyBlock *block, const RyLayer *layer, double key_width)
{
    double bytes = ry_block_tokens(block) * layer->window * SCORE_BYTES;
    guint first = block->forward.count;
    ry_block_begin_operator(block, "indexer_loss");
    ry_attention_add_fused(block, &block->forward, core_of(block, layer, key_width), FALSE);
    ry_block_collective(block, &block->forward, RY_SLOT_TP, (RyMessage){RY_ALL_REDUCE, bytes});
    ry_block_save(block, bytes);
    ry_recompute_keep(block, first, bytes);
}

static void write_operators(RyBlock *block, const RyLayer *layer)
{
    const RyModel *model = block->model;
    const RyMla *mla = &model->mla;
    double tokens = ry_block_tokens(block);
    double heads = (double)model->heads / block->plan->tp;
    double key_width = mla->kv_rank + mla->rope_dim;
    double query_bytes = tokens * heads * key_width * model->value_bytes;
    double latent_bytes = ry_latent_project_down(block);

    RyBookmark start = ry_recompute_bookmark(block);
    if (mla->q_rank > 0)
        ry_latent_project_up(block, "linear_q_up", mla->q_rank,
                             heads * (mla->nope_dim + mla->rope_dim));
    ry_block_norm(block, ry_block_own_tokens(block), mla->kv_rank);
    ry_block_share(block, tokens * key_width * model->value_bytes);
    ry_linear(block, (RyLinear){"absorb_keys", RY_LINEAR_PER_HEAD, tokens, mla->nope_dim,
                                mla->kv_rank, heads, .is_plain = TRUE, .keeps_adam = TRUE});
    ry_block_fusible(block, "rotary", tokens * (heads + 1) * key_width, 2, 2);
    ry_block_save(block, query_bytes);
    if (ry_recomputes(block, RY_MODULE_MLA_UP_PROJ)) {
        ry_recompute_since(block, start, latent_bytes);
        /* The kernel takes the batch first, and keeps the copy that this needs. */
        ry_block_save(block, block->plan->micro_batch > 1 ? query_bytes : 0);
    }
    gather_sequence(block, key_width);
    if (has_indexer(layer)) {
        project_indexer(block);
        choose_keys(block, layer);
    }

    RyAttention core = core_of(block, layer, key_width + mla->kv_rank);
    double output_bytes = tokens * heads * mla->kv_rank * model->value_bytes;
    guint first = block->forward.count;
    ry_block_begin_operator(block, "core_attention");
    ry_attention_add_fused(block, &block->forward, core, FALSE);
    /* Backward, the kernel makes its output and its sums again. */
    ry_attention_add_fused(block, &block->backward, core, FALSE);
    ry_attention_add_fused(block, &block->backward, core, TRUE);
    ry_block_save(block, output_bytes);
    ry_recompute_keep(block, first, output_bytes);
    if (has_indexer(layer))
        add_indexer_loss(block, layer, key_width);
    ry_linear(block,
              (RyLinear){"absorb_values", RY_LINEAR_PER_HEAD, tokens, mla->kv_rank, mla->v_dim,
                         heads, .is_plain = TRUE, .keeps_adam = TRUE, .shares_input = TRUE});
    ry_linear(block, (RyLinear){"linear_proj", RY_LINEAR_ROW, tokens, heads * mla->v_dim,
                                .outputs = model->hidden, .built = RY_BUILT_FIRST});
    /* The backward pass holds the gradients of the absorbed queries and output. */
    block->working_bytes += tokens * heads * core.head_width * model->value_bytes;
}

const RySublayer RY_SPARSE_ATTENTION = {count, check, write_operators,
                                        .modules = 1U << RY_MODULE_MLA_UP_PROJ};
