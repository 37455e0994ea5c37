/* The cluster as a tree for a page to draw, which web/types.d.ts calls Fabric. Siblings with the
 * same placement, load and faults are given once, with their count, so the tree stays small as the
 * job grows. */
#pragma once

#include "render/json.h"
#include "run/run.h"

enum { RY_MOST_NODES_MAPPED = 4096 };

/* The run must have its links' loads. */
JsonObject *ry_fabric_json(const RyRun *run);

/* The same with nothing left out, and with each node's groups in place of its GPUs. NULL past
 * RY_MOST_NODES_MAPPED. */
JsonObject *ry_fabric_map_json(const RyRun *run);
