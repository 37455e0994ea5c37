/* Routed experts: the router, the dispatch of tokens, the experts' MLPs and the way back. Compute
 * is for an evenly loaded rank; each rank's own load scales it when the step runs. */
#pragma once

#include "workload/block.h"

void ry_experts(RyBlock *block);
