/* Fused experts whose weights are not kept quantized cast them in every forward pass, and keep the
 * result for its backward pass. NVIDIA's recipes keep them quantized, but their published runs do
 * not say so. To simulate the casts would misread those runs, so a warning gives their size,
 * and a search and advice leave room for them. */
#pragma once

#include "run/result.h"

/* A stage's memory with those copies added to its reserve. */
RyMemory ry_with_recast_experts(const RyWork *work, guint stage, RyMemory memory);

/* That of the stage which then needs the most. */
RyMemory ry_step_with_recast_experts(const RyWork *work, const RyStep *step);
RyMemory ry_result_with_recast_experts(const RyJobResult *result);

/* Adds to an array of RyFinding. */
void ry_recast_experts_note(GArray *findings, const RyJobResult *result);
