/* A run as JSON. docs/output.md describes every key. */
#pragma once

#include "report/json.h"
#include "study/run.h"

JsonObject *ry_run_json(const RyRun *run);

/* A line for each run, or for each of its jobs: its scalar results, and its findings' codes. */
void ry_runs_csv(JsonArray *runs, GString *out);

void ry_model_json(JsonObject *parent, const RyJob *job);

/* Adds an array of RyFinding as `findings`. */
void ry_findings_json(JsonObject *parent, const GArray *findings);
