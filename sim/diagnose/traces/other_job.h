/* Signs that traces are of another job than the scenario's. Each adds its sentence to `notes`. */
#pragma once

#include "hardware/topology.h"
#include "plan/plan.h"
#include "recording/from_traces.h"

void ry_note_other_gpu(const RyTracedJob *job, const RyTopology *topology, GPtrArray *notes);
void ry_note_other_plan(const RyTracedJob *job, const RyPlan *plan, GPtrArray *notes);
