/* The least time of each pass through each chunk, summed from its blocks without writing a step. */
#pragma once

#include "search/pass_cost.h"

typedef struct {
    RyPassCost of[RY_PASS_KINDS];
} RyChunkCost;

/* Costs each block once, for works that share their blocks. In what follows, `rank` is a pipeline
 * rank, or RY_NONE for the least of any. */
typedef struct RyBlockCosts RyBlockCosts;

/* How the schedules in question may run their passes. Costs that only the others need are left at
 * zero. */
typedef struct {
    gboolean whole, split; /* a backward pass, or its input and weight gradients apart */
    gboolean woven;        /* a forward and a backward pass as one */
} RyPassModes;

/* Both are borrowed. */
RyBlockCosts *ry_block_costs_new(const RyMessageCosts *messages, const RyRouter *router);
void ry_block_costs_free(RyBlockCosts *costs);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RyBlockCosts, ry_block_costs_free)

/* For RY_NONE the chunk is a whole model, and the costs are no more than the sum of those of any
 * stages that it might be cut into. */
RyChunkCost ry_block_costs_of_chunk(RyBlockCosts *costs, const RyWork *work, guint rank,
                                    const RyChunkWork *chunk, RyPassModes modes);

/* On any rank and in any chunk. */
RyChunkCost ry_block_costs_of_block(RyBlockCosts *costs, const RyWork *work, const RyBlock *block,
                                    RyPassModes modes);

RyMessageCost ry_block_costs_message(RyBlockCosts *costs, guint rank, RySlot slot,
                                     RyMessage message);

double ry_block_costs_slowness(const RyBlockCosts *costs, guint rank);
