/* The weights, gradients and optimizer state that a rank holds from step to step. */
#pragma once

#include "workload/work.h"

/* Whether software.weight-remainders halves its fp32 weights. */
gboolean ry_can_keep_remainders(const RyModel *model, const RyPlan *plan);

/* Fills in the bytes of weights, gradients and optimizer state on a GPU that has these weights.
 * Only the work's model, platform, plan and sharding are read. */
void ry_model_state_count(const RyWork *work, const RyWeights *weights, double *bytes);

/* Of all the moments that such a GPU updates. */
double ry_model_state_moment_bytes(const RyWork *work, const RyWeights *weights);

/* Of a matrix's element in all its quantized copies. */
double ry_model_state_quantized_bytes(const RyWork *work);

/* Of the weights, gradients and optimizer under any plan that spreads them as finely as this one
 * with zero 3. One that does so by tp and pp may keep remainders, and never widens its gradients.
 */
double ry_model_state_least_bytes(const RyWork *work);
