/* Recomputation: parts of a layer's forward pass that its backward pass runs again, so that what
 * they would save is not kept.
 *
 * Megatron has two ways. A checkpoint keeps a module's input and repeats all of it. The other drops
 * an operator's output, which the next linear layer would keep, and repeats only that operator. */
#pragma once

#include "workload/block.h"

typedef struct RyRecomputation {
    guint modules;      /* a bit for each RyModule */
    gboolean is_whole;  /* the layer is one checkpoint, ... */
    gboolean is_per_op; /* ... in which some operators keep their results */

    gboolean drops_input; /* of the next linear layer that would keep one */
    /* How many forward actions make the last GEMM's input; 0 if later results are needed too. */
    guint last_input_made;
    guint gemms;  /* so far */
    GArray *kept; /* operators that are not repeated, or only in part */
    double kept_bytes[RY_PARTS];
} RyRecomputation;

/* The modules that the plan names, or that its selective recompute stands for. */
guint ry_recompute_modules(const RyPlan *plan, const RyStack *stack);

/* These go around the writing of a layer. `is_full` is for plan.recompute=full. */
void ry_recompute_begin(RyBlock *block, gboolean is_full);
void ry_recompute_end(RyBlock *block);

static inline gboolean ry_recomputes(const RyBlock *block, RyModule module)
{
    return block->recomputation && block->recomputation->modules >> module & 1;
}

/* How far a block had been written. */
typedef struct {
    guint action;
    double saved[RY_PARTS];
} RyBookmark;

RyBookmark ry_recompute_bookmark(const RyBlock *block);

/* Repeats all that was written since, and keeps only `input_bytes` of what that saved. */
void ry_recompute_since(RyBlock *block, RyBookmark start, double input_bytes);

/* If the module is recomputed, drops the last operator's output. */
void ry_recompute_output(RyBlock *block, RyModule module);

/* Call before an MLP's second GEMM. The backward pass needs its result only if `is_routed`. */
void ry_recompute_before_last_gemm(RyBlock *block, gboolean is_routed);
/* Saves a linear layer's input, unless the operator that made it is repeated. */
void ry_recompute_save_input(RyBlock *block, double bytes);

/* Per-op recomputation keeps the results of every other dense GEMM, of attention, and of
 * collectives that are no gathers. Each call is for the forward actions from `first` on. */
void ry_recompute_offer_gemms(RyBlock *block, guint first, guint gemms, double result_bytes);
void ry_recompute_keep(RyBlock *block, guint first, double result_bytes);
