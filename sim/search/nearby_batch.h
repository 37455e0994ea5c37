/* A global batch that shares few factors with the number of GPUs rules most splits out. */
#pragma once

#include "search/search.h"

typedef struct {
    guint64 global_batch; /* 0 if none is much better */
    double step_s;
    double gain; /* in tokens a second, as a share */
} RyNearbyBatch;

/* The batch within an eighth of `batch` that is a multiple of as large a divisor of `gpus` as
 * possible, and is not `batch` itself; 0 if there is none. */
guint64 ry_nearby_batch(guint64 batch, guint gpus);

/* Searches with that batch, for a plan that is much faster for each token than `step_s`. */
RyNearbyBatch ry_nearby_batch_try(const RySearch *search, RyQuery query, double step_s);
