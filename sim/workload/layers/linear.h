/* Linear layers, with the collectives that Megatron's tensor parallelism puts around them. */
#pragma once

#include "workload/block.h"

typedef enum {
    RY_LINEAR_COLUMN,     /* each tensor rank has some outputs, and needs all of the input */
    RY_LINEAR_ROW,        /* each has some inputs, and the outputs are summed */
    RY_LINEAR_REPLICATED, /* each has all the weights, and its own tokens */
    RY_LINEAR_GROUPED,    /* one for each local expert */
    RY_LINEAR_PER_HEAD,   /* for this rank's heads, with no collective; `experts` may count them */
} RyLinearKind;

typedef struct {
    const char *name;
    RyLinearKind kind;
    double rows, inputs, outputs; /* on this GPU, for each expert */
    double experts;               /* 0 means 1 */
    guint matrices;               /* that lie side by side in it; 0 means 1 */
    guint chunks;      /* of its rows, each with a whole weight gradient to add; 0 means 1 */
    gboolean is_plain; /* never quantized, and with no bias */
    gboolean lacks_bias;
    RyBuildOrder built;
    gboolean keeps_adam;      /* whatever the optimizer of the layers' matrices */
    gboolean is_detached;     /* no gradient goes on to its input; only if it is replicated */
    gboolean borrows_weights; /* they are counted in another block of this rank */
    gboolean shares_input;    /* another operator keeps it */
    gboolean skips_input_cast, skips_gradient_cast; /* a neighbouring kernel quantizes them */
} RyLinear;

void ry_linear(RyBlock *block, RyLinear linear);

static inline gboolean ry_has_fusible_experts(const RyModel *model)
{
    return model->moe.experts > 0 && model->format && model->format->is_microscaled;
}

/* Megatron has no fused kernel for experts that tensor ranks split, and Transformer Engine's
 * refuses to recompute a gate. */
gboolean ry_can_fuse_experts(const RyModel *model, const RyPlan *plan, const RyStack *stack);

/* Whether one kernel runs all the experts' GEMMs, with the activation, biases and casts between. */
static inline gboolean ry_fuses_experts(const RyModel *model, const RyPlan *plan,
                                        const RyStack *stack)
{
    return stack->fuses_experts && ry_can_fuse_experts(model, plan, stack);
}

/* Whether they are so under the flags that Railyard gives Megatron, which fuse only gated experts.
 */
static inline gboolean ry_runs_fused_experts(const RyModel *model, const RyPlan *plan,
                                             const RyStack *stack)
{
    return model->gated && ry_fuses_experts(model, plan, stack);
}

/* Quantized GEMMs need each expert's rows aligned. HybridEP pads them as it permutes, and so does
 * DeepEP for fused experts. */
gboolean ry_experts_need_padding(const RyModel *model, const RyPlan *plan, const RyStack *stack);

static inline gboolean ry_linear_fuses_experts(const RyBlock *block)
{
    return block->format && ry_fuses_experts(block->model, block->plan, block->stack);
}
