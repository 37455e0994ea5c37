/* The attention half of a layer: projections, ordinary or latent, and the core between them, which
 * context parallelism splits. */
#pragma once

#include "workload/block.h"

void ry_attention(RyBlock *block, RyLayerKind kind);
