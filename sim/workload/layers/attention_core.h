/* What kinds of attention share: the core, which context parallelism splits, and the output
 * projection after it. */
#pragma once

#include "workload/layers/layer.h"

/* This tensor rank's heads. */
typedef struct {
    double queries, keys; /* how many heads of each */
    double key_width, value_width;
    gboolean is_gated; /* their output, by a further projection of the input */
} RyHeads;

/* Keys that a query sees, averaged over a sequence, if it sees at most `most`. */
double ry_attention_mean_keys(const RyModel *model, double most);

/* Adds a call of the stack's fused kernel. */
void ry_attention_add_fused(RyBlock *block, RyScript *script, RyAttention shape, gboolean backward);

void ry_attention_count_core(const RyModel *model, const RyLayer *layer, RyHeads heads,
                             RyLayerSize *size);
gboolean ry_attention_check_core(const RyModel *model, const RyLayer *layer, const RyPlan *plan,
                                 GError **error);

/* The core keeps its queries, keys and values, which the operators before it may recompute. */
void ry_attention_save_inputs(RyBlock *block, RyHeads heads);

/* Where those have been dropped, the core still keeps what context parallelism has sent it. */
void ry_attention_save_exchanged_inputs(RyBlock *block, RyHeads heads);
void ry_attention_write_core(RyBlock *block, const RyLayer *layer, RyHeads heads);
