/* The bytes that a GPU sends in a step or holds, as a mean over GPUs, from the textbook's formulas.
 */
#pragma once

#include "generator.h"
#include "run/setup.h"

/* `job` only says where ranks and layers are, which DeepEP's traffic depends on. */
double expected_sent(const Draw *draw, const RyJob *job, RyAccount dimension);

/* Likewise to host memory, and as many back. */
double expected_copied(const Draw *draw, const RyJob *job);

/* Of a model's weights, gradients and optimizer state on a GPU, as the mean over GPUs. */
double expected_state(const Draw *draw);
