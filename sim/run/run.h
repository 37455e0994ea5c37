/* Runs a scenario: predicts its step, and then inspects the result. */
#pragma once

#include "run/result.h"

RyRun *ry_run_new(const RyScenario *scenario, const RyRunOptions *options, GError **error);
