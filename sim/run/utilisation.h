/* How busy the links are, tier by tier, and whose traffic is on the busiest. */
#pragma once

#include "run/result.h"
#include "run/simulation.h"

/* The jobs' step times must be in `run` already. */
void ry_utilisation_collect(RyRun *run, const RySimulation *simulation);

/* Gives the run its `link_loads`. Call it once the jobs' tallies have been taken. */
gboolean ry_utilisation_map(RyRun *run, const RySimulation *simulation, GError **error);
