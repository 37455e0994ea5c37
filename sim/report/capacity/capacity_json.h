/* A capacity study as JSON. docs/capacity.md describes every key. */
#pragma once

#include "report/json.h"
#include "study/capacity/capacity.h"

JsonObject *ry_capacity_json(const RyCapacity *capacity);
