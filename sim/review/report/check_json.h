/* A plan review as JSON: a run, with a `review` in it and in each of its jobs.
 * docs/review-reference.md describes every key. */
#pragma once

#include "render/json.h"
#include "review/audit.h"

/* `audits` (RyAudit) has one for each log. With a NULL run, the document holds only the review. */
JsonObject *ry_check_json(const RyRun *run, const GPtrArray *audits);
