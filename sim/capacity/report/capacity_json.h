/* A capacity study as JSON. docs/capacity-reference.md describes every key. */
#pragma once

#include "capacity/capacity.h"
#include "render/json.h"

JsonObject *ry_capacity_json(const RyCapacity *capacity);

/* CSV has no place for lists, so this makes one text of each option's reasons not to launch, and
 * columns of its jobs' main figures. */
void ry_capacity_json_flatten(JsonObject *document);
