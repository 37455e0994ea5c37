/* Sums a job's critical path by dimension, by rank and by link. */
#pragma once

#include "run/result.h"
#include "run/simulation.h"

void ry_critical_path_collect(RyCriticalPath *path, const RySimulation *simulation, guint job);
