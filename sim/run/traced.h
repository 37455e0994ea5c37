/* Which ranks a timeline or a trace shows, and which others each stands for. */
#pragma once

#include "run/result.h"
#include "run/simulation.h"

/* For each rank of the system, whether to keep its spans; NULL for none. */
gboolean *ry_traced_choose(const RySimulation *simulation, RyDetail detail);

/* Moves the spans and the meter into `run`. */
void ry_traced_collect(RyRun *run, const RySimulation *simulation, const gboolean *watched);
