/* Many runs as one JSON document. Each entry of its runs[] is a run with its `settings` and
 * `labels`, or has `error` in place of the results. */
#pragma once

#include "render/json.h"
#include "run/run.h"
#include "scenario/cases.h"

void ry_series_add_settings(JsonObject *entry, const RyCase *one);

/* A member for each RyAssignment, named by its path. */
void ry_series_add_assignments(JsonObject *object, const GArray *assignments);

/* `run` is NULL if there is an `error`. */
JsonObject *ry_series_entry(const RyCase *one, const RyRun *run, const GError *error);
