/* What a rank holds through a whole step, besides the model's state. */
#pragma once

#include "workload/work.h"

double ry_buffers_bytes(const RyWork *work, const RyRankWork *rank);

/* The part of them that is free during the update: ZeRO's buckets, and gradients that wait for the
 * end of a backward pass. */
double ry_buffers_free_in_update(const RyWork *work, const RyRankWork *rank);

/* Elements of the matrices whose quantized copies last from one step to the next. */
double ry_buffers_cached_casts(const RyWork *work, const RyRankWork *rank);

/* PyTorch's pipelines could return the last stage's outputs, and so kept them through the step. */
double ry_buffers_logit_bytes(const RyWork *work, const RyRankWork *rank);

/* Of a rank's all-to-alls inside one switched NVLink domain, where NCCL gives each the buffers of
 * all its channels. */
guint ry_buffers_peers(const RyWork *work);

/* What exchanges hold outside the allocator, beyond what any communicator does. */
double ry_buffers_runtime_bytes(const RyWork *work);

/* What software.kept-sends is for. */
static inline gboolean ry_can_keep_sends(const RyModel *model, const RyPlan *plan)
{
    return model->layers > 0 && plan->pp > 1 && plan->chunks > 1;
}
