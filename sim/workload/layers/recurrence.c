#include "workload/layers/recurrence.h"

#include "workload/layers/linear.h"

void ry_recurrence_scan(RyBlock *block, const char *name, const RyScanKernel *kernels, gsize count)
{
    double tokens = ry_block_tokens(block);
    ry_block_begin_operator(block, name);
    for (const RyScanKernel *step = kernels; step < kernels + count; step++) {
        RyKernel kernel = ry_block_fused(block, 2 * tokens * step->products, tokens * step->bytes);
        ry_block_launch(block, &block->forward, kernel, 1);
        if (step->is_repeated)
            ry_block_launch(block, &block->backward, kernel, 1);
    }
    for (gsize i = count; i-- > 0;)
        ry_block_launch(
            block, &block->backward,
            ry_block_fused(block, 4 * tokens * kernels[i].products, 2 * tokens * kernels[i].bytes),
            2);
}

void ry_recurrence_trade(RyBlock *block, double width)
{
    double elements = ry_block_tokens(block) * width;
    if (block->plan->cp == 1)
        return;
    ry_block_exchange(block, RY_SLOT_CP, RY_ALL_TO_ALL, RY_ALL_TO_ALL,
                      elements * block->model->value_bytes);
    ry_block_elementwise(block, "reorder", elements, 4, 4); /* before and after */
}

/* Scans take the batch first, and the rest of the layer the sequence. */
static void transpose(RyBlock *block, double width)
{
    if (block->plan->micro_batch > 1 && !block->stack->is_batch_first)
        ry_block_elementwise(block, "transpose", ry_block_tokens(block) * width, 2, 2);
}

void ry_recurrence_project_in(RyBlock *block, double width, gboolean keeps_adam)
{
    double tokens = ry_block_tokens(block);
    ry_linear(block, (RyLinear){"in_proj", RY_LINEAR_COLUMN, tokens, block->model->hidden, width,
                                .lacks_bias = TRUE, .keeps_adam = keeps_adam});
    transpose(block, width);
    /* The backward pass holds its gradient. */
    block->working_bytes += tokens * width * block->model->value_bytes;
}

void ry_recurrence_project_out(RyBlock *block, double width)
{
    transpose(block, width);
    ry_linear(block, (RyLinear){"out_proj", RY_LINEAR_ROW, ry_block_tokens(block), width,
                                block->model->hidden, .lacks_bias = TRUE});
}

gboolean ry_recurrence_check_heads(const RyPlan *plan, const char *what, guint heads,
                                   GError **error)
{
    if (!ry_layer_must_divide(plan, RY_PLAN_TP, plan->tp, what, heads, error))
        return FALSE;
    if (heads / plan->tp % plan->cp == 0)
        return TRUE;
    g_autofree char *own = g_strconcat("a tensor rank's part of ", what, NULL);
    return ry_layer_must_divide(plan, RY_PLAN_CP, plan->cp, own, heads / plan->tp, error);
}
