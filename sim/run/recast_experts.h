/* Fused experts whose weights are not kept quantized cast them in every forward pass, and keep the
 * result for its backward pass. NVIDIA's recipes keep them quantized, but their published runs do
 * not say so. To simulate the casts would misread those runs, so a warning gives their size. */
#pragma once

#include "run/result.h"

/* Adds to an array of RyFinding. */
void ry_recast_experts_note(GArray *findings, const RyJobResult *result);
