/* Sets up a scenario, simulates a step, and collects the figures of its run. */
#pragma once

#include "run/result.h"

/* The run has no refusals or findings yet. It keeps its network and its jobs' steps, whatever the
 * detail. */
RyRun *ry_predict(const RyScenario *scenario, const RyRunOptions *options, GError **error);
