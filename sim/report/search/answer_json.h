/* A search's answer as JSON. docs/search.md describes every key. */
#pragma once

#include "report/json.h"
#include "study/search/answer.h"

JsonObject *ry_answer_json(const RyAnswer *answer);
