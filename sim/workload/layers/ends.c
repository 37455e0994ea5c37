#include "workload/layers/ends.h"

#include "workload/layers/linear.h"

/* The largest logit, the target's logit and the sum of exponentials. */
#define LOSS_REDUCTIONS 3

double ry_ends_table_elements(const RyModel *model, const RyPlan *plan)
{
    return (double)ry_model_padded_vocab(model, plan->tp) / plan->tp * model->hidden;
}

void ry_ends_write_embedding(RyBlock *block, gboolean borrows_weights)
{
    const RyModel *model = block->model;
    const RyPlan *plan = block->plan;
    block->is_root = TRUE;
    double table = ry_ends_table_elements(model, plan);
    double bytes = ry_block_stream_bytes(block);
    if (!borrows_weights)
        ry_block_weights(block, table + (double)model->positions * model->hidden, FALSE);
    ry_block_begin_operator(block, "embedding");
    ry_block_stream(block, &block->forward, 2 * bytes);
    /* Each rank looks up the tokens in its part of the table, and the results are summed. */
    gboolean scatters = plan->sequence_parallel && model->positions == 0;
    ry_script_collective(&block->forward, RY_SLOT_TP, scatters ? RY_REDUCE_SCATTER : RY_ALL_REDUCE,
                         bytes);
    if (plan->sequence_parallel)
        ry_script_collective(&block->backward, RY_SLOT_TP, RY_ALL_GATHER, bytes);
    /* The gradient is a whole table of zeros with some rows filled in, then added to the buffer. */
    block->backward.is_weight_gradient = TRUE;
    ry_block_stream(block, &block->backward,
                    2 * bytes + 2 * table * (model->value_bytes + model->gradient_bytes));
    block->backward.is_weight_gradient = FALSE;
    block->working_bytes = table * model->value_bytes;
}

void ry_ends_write_prediction_input(RyBlock *block)
{
    const RyModel *model = block->model;
    const RyPlan *plan = block->plan;
    ry_block_norm(block, ry_block_own_tokens(block), model->hidden);
    ry_block_norm(block, ry_block_own_tokens(block), model->hidden);
    ry_linear(block, (RyLinear){"linear_prediction", RY_LINEAR_COLUMN, ry_block_tokens(block),
                                2.0 * model->hidden, .outputs = (double)model->hidden / plan->tp});
    ry_block_exchange(block, RY_SLOT_TP, RY_ALL_GATHER, RY_REDUCE_SCATTER,
                      ry_block_stream_bytes(block));
}

/* Megatron's compiled gradient copies the softmax, which is itself a copy of the logits. */
static guint fp32_copies(const RyStack *stack)
{
    if (stack->has_in_place_loss)
        return 0;
    return stack->loss_kernel == RY_LOSS_NATIVE ? 2 : 1;
}

/* At the least the logits are read twice and their softmax is written in fp32, to be read again and
 * written as the gradient. A loss that is not fused moves more as it holds more. */
static void add_loss(RyBlock *block, double tokens, double logits)
{
    const RyStack *stack = block->stack;
    double value = block->model->value_bytes;
    double least_bytes = value + sizeof(float);
    double peak_bytes = stack->fuses_loss ? value + (double)(fp32_copies(stack) * sizeof(float))
                                          : MAX(stack->eager_loss_bytes, least_bytes);
    double passes =
        logits * stack->loss_passes * (stack->fuses_loss ? 1 : peak_bytes / least_bytes);
    ry_block_begin_operator(block, "loss");
    ry_block_stream(block, &block->forward, passes * (value + least_bytes));
    for (guint i = 0; i < LOSS_REDUCTIONS; i++)
        ry_block_collective(block, &block->forward, RY_SLOT_TP,
                            (RyMessage){RY_ALL_REDUCE, tokens * sizeof(float)});
    ry_block_stream(block, &block->backward, passes * least_bytes);
    /* A chunk's backward pass follows it at once, so no logits are kept. */
    double kept_bytes = stack->loss_chunks > 1 ? 0 : MIN(peak_bytes, sizeof(float));
    ry_block_save(block, logits * kept_bytes);
    block->working_bytes = logits * (peak_bytes - kept_bytes) / stack->loss_chunks;
}

void ry_ends_write_head(RyBlock *block, gboolean borrows_weights)
{
    const RyModel *model = block->model;
    const RyPlan *plan = block->plan;
    block->is_root = TRUE;
    double tokens = ry_block_tokens(block);
    double words = ry_ends_table_elements(model, plan) / model->hidden;
    ry_block_norm(block, ry_block_own_tokens(block), model->hidden);
    ry_linear(block, (RyLinear){"output_layer", RY_LINEAR_COLUMN, tokens, model->hidden, words,
                                .is_plain = TRUE, .borrows_weights = borrows_weights});

    add_loss(block, tokens, tokens * words);
    block->has_chunked_loss = block->stack->loss_chunks > 1;
    /* The chunks' gradients add up whole, and FSDP copies them to scatter them. A pipeline has the
     * whole ones anyway, but not the shard. */
    if (block->has_chunked_loss && plan->zero >= 2)
        block->working_bytes += words * model->hidden * model->gradient_bytes *
                                (plan->pp == 1 ? 2 : 1 + 1.0 / plan->dense_shards);
}
