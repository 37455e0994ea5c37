/* Fills in a scenario's GPU and software from the files that it names. */
#pragma once

#include "scenario/scenario.h"

/* The name of the GPU that the nodes have. */
const char *ry_catalogue_node_gpu(const RyScenario *scenario);

/* Leaves only the GPU that the nodes have. */
gboolean ry_catalogue_fill_gpu(RyScenario *scenario, GError **error);
gboolean ry_catalogue_fill_profile(RyScenario *scenario, GError **error);
