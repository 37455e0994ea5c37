#include "workload/layers/loss.h"

/* The largest logit, the target's logit and the sum of exponentials. */
#define REDUCTIONS 3

/* Tensors with a value for each logit, in the model's format and in fp32. */
typedef struct {
    double narrow, wide;
} Tensors;

typedef struct {
    Tensors forward, backward; /* read or written */
    Tensors kept, peak;        /* held between the two passes, and at most */
} Loss;

/* The plain loss widens the logits, and goes over them for their largest, a difference, the
 * exponential, its sum and a quotient. The native one compiles those in four parts, each of which
 * writes a whole result. docs/h100.md sets them beside an H100's times. */
static const Loss KERNELS[] = {
    [RY_LOSS_PLAIN] = {{1, 9}, {1, 3}, {0, 1}, {1, 1}},
    [RY_LOSS_NATIVE] = {{1, 9}, {1, 2}, {0, 1}, {1, 2}},
    [RY_LOSS_ENGINE] = {{2, 1}, {1, 3}, {0, 1}, {1, 1}},
    [RY_LOSS_LEAN] = {{2, 0}, {2, 0}, {1, 0}, {2, 0}},
};
static const Loss IN_PLACE = {{3, 0}, {2, 0}, {1, 0}, {1, 0}};

/* What software.loss-passes multiplies. */
static const Loss NOMINAL = {.forward = {2, 1}, .backward = {1, 1}};

static double bytes_of(const RyBlock *block, Tensors tensors)
{
    return tensors.narrow * block->model->value_bytes + tensors.wide * RY_FP32_BYTES;
}

void ry_loss_write(RyBlock *block, double tokens, double logits)
{
    const RyStack *stack = block->stack;
    const Loss *loss = !stack->fuses_loss         ? &KERNELS[RY_LOSS_PLAIN]
                       : stack->has_in_place_loss ? &IN_PLACE
                                                  : &KERNELS[stack->loss_kernel];
    gboolean is_nominal = stack->loss_passes > 0;
    const Loss *moved = is_nominal ? &NOMINAL : loss;
    double values = logits * (is_nominal ? stack->loss_passes : 1);
    ry_block_begin_operator(block, "loss");
    ry_block_stream(block, &block->forward, values * bytes_of(block, moved->forward));
    for (guint i = 0; i < REDUCTIONS; i++)
        ry_block_collective(block, &block->forward, RY_SLOT_TP,
                            (RyMessage){RY_ALL_REDUCE, tokens * RY_FP32_BYTES});
    ry_block_stream(block, &block->backward, values * bytes_of(block, moved->backward));

    double peak_bytes =
        MAX(bytes_of(block, loss->peak), stack->fuses_loss ? 0 : stack->eager_loss_bytes);
    /* A chunk's backward pass follows it at once, so no logits are kept. */
    double kept_bytes = stack->loss_chunks > 1 ? 0 : bytes_of(block, loss->kept);
    ry_block_save(block, logits * kept_bytes);
    block->working_bytes = logits * (peak_bytes - kept_bytes) / stack->loss_chunks;
}
