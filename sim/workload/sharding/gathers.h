/* Weights gathered once a step in buckets, each in time for the first forward pass that needs it,
 * as Megatron's distributed optimizer does. */
#pragma once

#include "workload/sharding/sharding.h"

typedef struct RyGathers RyGathers;

/* Posts the first of them. */
RyGathers *ry_gathers_begin(RyWriter *writer);
void ry_gathers_free(RyGathers *gathers);

/* Adds a block of a chunk's first forward pass, with the waits and posts that are due in it. */
void ry_gathers_add_block(RyGathers *gathers, guint chunk, const RyBlock *block);
