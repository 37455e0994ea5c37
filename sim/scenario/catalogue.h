/* Fills in a scenario's GPU and software from the files that it names. */
#pragma once

#include "scenario/scenario.h"

/* Leaves only the GPU that the nodes have. */
gboolean ry_catalogue_fill_gpu(RyScenario *scenario, GError **error);
gboolean ry_catalogue_fill_profile(RyScenario *scenario, GError **error);
