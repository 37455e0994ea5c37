/* A study of designs as JSON. docs/design-reference.md describes every key. */
#pragma once

#include "design/design.h"
#include "render/json.h"

JsonObject *ry_designs_json(const RyDesigns *designs);
