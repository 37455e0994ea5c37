#include "workload/layers/ends.h"

#include "workload/layers/linear.h"
#include "workload/layers/loss.h"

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

/* How many of the output layer's gradients a chunked loss holds under FSDP. The chunks' add up
 * whole, and are copied to be scattered. A pipeline has the whole ones anyway, but not the shard of
 * this microbatch or that of the earlier ones, nor one more where they are summed across copies. */
static double chunked_gradients(const RyBlock *block)
{
    const RyPlan *plan = block->plan;
    gboolean is_whole = plan->zero == 0 && plan->pp > 1 && block->stack->defers_reduction;
    if (plan->zero < 2 && !is_whole)
        return 0;
    guint shards = is_whole ? 1 : plan->dense_shards;
    return plan->pp == 1 ? 2 : 1 + (plan->dp * plan->cp > shards ? 3.0 : 2.0) / shards;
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
                                .chunks = block->stack->loss_chunks, .is_plain = TRUE,
                                .keeps_adam = TRUE, .borrows_weights = borrows_weights});

    ry_loss_write(block, tokens, tokens * words);
    block->has_chunked_loss = block->stack->loss_chunks > 1;
    if (block->has_chunked_loss)
        block->working_bytes +=
            words * model->hidden * model->gradient_bytes * chunked_gradients(block);
}
