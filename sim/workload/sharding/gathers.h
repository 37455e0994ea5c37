/* Weights gathered once a step in buckets, each in time for the first forward pass that needs it,
 * as Megatron's distributed optimizer does. */
#pragma once

#include "workload/sharding/sharding.h"

typedef struct RyGathers RyGathers;

static inline gboolean ry_gathers_once(const RyWork *work)
{
    return work->sharding->shards[RY_MEMORY_OPTIMIZER] && !work->sharding->regathers;
}

/* Megatron's interleaved schedule and its FSDP start them early, and without a pipeline no input is
 * awaited. */
static inline gboolean ry_gathers_can_be_late(const RyPlan *plan)
{
    return plan->pp > 1 && plan->schedule == &RY_1F1B && plan->zero < 2;
}

/* Whether blocking gathers would need a second copy of the weights, as Muon's unequal shards do. */
static inline gboolean ry_gathers_matrices_into_copy(const RyWork *work)
{
    return work->sharding == &RY_ZERO_1 && work->model->optimizer->gemms;
}

/* The stack's own, where this plan lets that matter. */
RyWeightGathers ry_gathers_timing(const RyWork *work);

/* Posts or awaits those that the step starts with. */
RyGathers *ry_gathers_begin(RyWriter *writer);
void ry_gathers_free(RyGathers *gathers);

/* Adds a block of a chunk's first forward pass, with the waits and posts that are due in it. */
void ry_gathers_add_block(RyGathers *gathers, guint chunk, const RyBlock *block);
