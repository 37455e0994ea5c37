/* A search's result as JSON. docs/search-reference.md describes every key. */
#pragma once

#include "render/json.h"
#include "search/result.h"

JsonObject *ry_search_result_json(const RySearchResult *result);
