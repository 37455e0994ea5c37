/* A setting whose value is fitted, and the measurements that it bears on. */
#pragma once

#include "calibrate/fit.h"
#include "run/setup.h"

typedef struct {
    RySetting setting;  /* of the gpu or the software element */
    const char *owners; /* the GPUs or profiles that have it, separated by spaces; NULL for all */
    RyUnknown unknown;
} RyConstant;

/* Whether it may change the time of the setup's step, or of one collective on its cluster. */
gboolean ry_constant_affects(const RyConstant *constant, const RySetup *setup,
                             gboolean is_collective);

/* As ry_scenario_set_number with three digits, for a file. */
void ry_constant_store(RyScenario *scenario, RySetting setting, double value);
