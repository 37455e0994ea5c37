/* A search's result as JSON. docs/search.md describes every key. */
#pragma once

#include "report/json.h"
#include "study/search/result.h"

JsonObject *ry_search_result_json(const RySearchResult *result);
