/* Data parallelism on one pipeline rank: when weights are gathered and gradients reduced.
 *
 * With zero 0 and 1 that happens once a step, in buckets, as in Megatron. With zero 2 gradients are
 * reduced block by block in every microbatch, and with zero 3 weights are gathered likewise, as in
 * FSDP. The functions below are called as the step is written, and add to the script they are
 * given. */
#pragma once

#include "workload/work.h"

typedef struct RySync RySync;

RySync *ry_sync_new(const RyWork *work, guint rank);
void ry_sync_free(RySync *sync);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RySync, ry_sync_free)

void ry_sync_after_optimizer(RySync *sync, RyScript *script);

/* Adds the chunk's blocks for this pass, with the transfers that they need and start. */
void ry_sync_run_pass(RySync *sync, RyPass pass, RyScript *script);

/* After the pass has sent its result on. */
void ry_sync_after_pass(RySync *sync, RyPass pass, RyScript *script);

void ry_sync_end_step(RySync *sync, RyScript *script);
