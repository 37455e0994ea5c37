/* Bounds for branches whose step cannot be written yet, because some knobs are open. They are sums
 * over blocks, and leave out all that run/bound.h does. They rest on three things only: every
 * microbatch goes through every block, a rank computes one kernel at a time, and a microbatch's
 * activations stay until its weight gradients are done. */
#pragma once

#include "search/block_costs.h"
#include "step/memory.h"

/* The kernels that one microbatch waits for on its way through the chunk and back. */
double ry_coarse_latency_s(const RyChunkCost *chunk, RyPassModes modes);

/* One rank's even share of a replica's work, whatever the pipeline. */
typedef struct {
    double microbatches; /* through the whole model */
    /* A looped pipeline of p stages has p times as many, and runs p of them alone as it fills and
     * drains. */
    gboolean fills_unwoven;
    gboolean goes_round; /* a step lasts until a microbatch has been through the model and back */
} RyRankShare;

/* The least step. `whole` is the model on a pipeline of one stage. */
double ry_coarse_share_s(const RyWork *whole, const RyMessageCosts *costs, RyPassModes modes,
                         RyRankShare share);

/* Of one microbatch through some blocks, in the quickest of those modes. */
RyPassCost ry_coarse_microbatch_cost(const RyChunkCost *chunk, RyPassModes modes);

/* The busiest rank's passes, the pipeline's filling and draining, and what the step adds once. */
double ry_coarse_step_s(const RyWork *work, RyBlockCosts *costs);

/* No more than the peak, the reserve and the runtime's memory of a pipeline rank, whatever
 * overlaps.
 */
RyMemory ry_coarse_memory(const RyWork *work, guint index);
