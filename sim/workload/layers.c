#include "workload/layers.h"

#include "workload/attention.h"
#include "workload/experts.h"
#include "workload/linear.h"

/* The largest logit, the target's logit and the sum of exponentials. */
#define LOSS_REDUCTIONS 3

double ry_layers_table_elements(const RyModel *model, const RyPlan *plan)
{
    return (double)ry_model_padded_vocab(model, plan->tp) / plan->tp * model->hidden;
}

RyBlock *ry_layers_embedding(const RyModel *model, const RyPlan *plan)
{
    RyBlock *block = ry_block_new(model, plan);
    block->is_root = TRUE;
    double table = ry_layers_table_elements(model, plan);
    double bytes = ry_block_stream_bytes(block);
    ry_block_weights(block, table + (double)model->positions * model->hidden, FALSE);
    ry_block_next(block);
    ry_block_stream(block, &block->forward, 2 * bytes);
    /* Each rank looks up the tokens in its part of the table, and the results are summed. */
    gboolean scatters = plan->sequence_parallel && model->positions == 0;
    ry_script_call(&block->forward, plan, RY_SLOT_TP, scatters ? RY_REDUCE_SCATTER : RY_ALL_REDUCE,
                   bytes);
    if (plan->sequence_parallel)
        ry_script_call(&block->backward, plan, RY_SLOT_TP, RY_ALL_GATHER, bytes);
    /* The gradient is a whole table of zeros with some rows filled in, then added to the buffer. */
    block->backward.deferrable = TRUE;
    ry_block_stream(block, &block->backward,
                    2 * bytes + 2 * table * (model->value_bytes + model->gradient_bytes));
    block->backward.deferrable = FALSE;
    block->working_bytes = table * model->value_bytes;
    return block;
}

static void add_dense_mlp(RyBlock *block, double ffn)
{
    double width = ffn / block->plan->tp;
    ry_linear_mlp(block,
                  (RyLinear){RY_LINEAR_COLUMN, ry_block_tokens(block), block->model->hidden,
                             .outputs = width},
                  RY_LINEAR_ROW);
}

RyBlock *ry_layers_transformer(const RyModel *model, const RyPlan *plan, RyLayerKind kind)
{
    RyBlock *block = ry_block_new(model, plan);
    ry_attention(block, kind);
    ry_block_input_norm(block);
    double dense_ffn = kind.has_experts ? model->moe.shared_ffn : model->ffn;
    if (dense_ffn > 0)
        add_dense_mlp(block, dense_ffn);
    if (kind.has_experts)
        ry_experts(block);
    ry_block_residual(block);
    /* The backward pass holds the gathered input and the gradient of the MLP's widest tensor. */
    block->working_bytes += ry_block_stream_bytes(block) + ry_block_tokens(block) * dense_ffn /
                                                               plan->tp * (model->gated ? 2 : 1) *
                                                               model->value_bytes;
    if (plan->recompute == RY_RECOMPUTE_FULL)
        ry_block_recompute(block);
    return block;
}

RyBlock *ry_layers_prediction_input(const RyModel *model, const RyPlan *plan)
{
    RyBlock *block = ry_block_new(model, plan);
    ry_block_norm(block, ry_block_own_tokens(block), model->hidden);
    ry_block_norm(block, ry_block_own_tokens(block), model->hidden);
    ry_linear(block, (RyLinear){RY_LINEAR_COLUMN, ry_block_tokens(block), 2.0 * model->hidden,
                                .outputs = (double)model->hidden / plan->tp});
    ry_block_exchange(block, RY_SLOT_TP, RY_ALL_GATHER, RY_REDUCE_SCATTER,
                      ry_block_stream_bytes(block));
    return block;
}

RyBlock *ry_layers_head(const RyModel *model, const RyPlan *plan, gboolean borrows_weights)
{
    RyBlock *block = ry_block_new(model, plan);
    block->is_root = TRUE;
    double tokens = ry_block_tokens(block);
    double words = ry_layers_table_elements(model, plan) / model->hidden;
    ry_block_norm(block, ry_block_own_tokens(block), model->hidden);
    ry_linear(block, (RyLinear){RY_LINEAR_COLUMN, tokens, model->hidden, words, .never_fp8 = TRUE,
                                .borrows_weights = borrows_weights});

    /* At the least the logits are read twice and their softmax is written in fp32, to be read again
     * and written as the gradient. */
    double logits = tokens * words;
    double passes = logits * ry_number(model->settings, RY_SOFTWARE_LOSS_PASSES);
    ry_block_next(block);
    ry_block_stream(block, &block->forward, passes * (2 * model->value_bytes + sizeof(float)));
    for (guint i = 0; i < LOSS_REDUCTIONS; i++)
        ry_script_call(&block->forward, plan, RY_SLOT_TP, RY_ALL_REDUCE, tokens * sizeof(float));
    ry_block_stream(block, &block->backward, passes * (model->value_bytes + sizeof(float)));
    ry_block_save(block, logits * sizeof(float));
    block->working_bytes = logits * model->value_bytes;
    return block;
}
