/* What a rank of a model holds from step to step, and the optimizer that updates it. */
#pragma once

#include "workload/work.h"

/* What software.weight-remainders saves: half of an fp32 weight, and an fp32 copy of the gradients.
 */
gboolean ry_can_keep_remainders(const RyModel *model, const RyPlan *plan);
gboolean ry_can_spare_widening(const RyWork *work);

/* Fills in the bytes of weights, gradients and optimizer state on a GPU that has these weights.
 * Only the work's model, platform, plan and sharding are read. */
void ry_model_state_count(const RyWork *work, const RyWeights *weights, double *bytes);

/* Fills in the resident bytes and the optimizer of a rank that has its blocks. */
void ry_model_state_add(const RyWork *work, RyRankWork *rank);

/* Of the weights, gradients and optimizer under any plan that spreads them as finely as this one
 * with zero 3. One that does so by tp and pp may keep remainders, and never widens its gradients.
 */
double ry_model_state_least_bytes(const RyWork *work);
