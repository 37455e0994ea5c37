/* How Megatron packs whole matrices into equal shards for Muon, which a reduce-scatter needs. */
#pragma once

#include "workload/work.h"

/* Fills in the packing of every chunk, whose blocks must be listed. */
void ry_pack_shards(RyWork *work);
