/* A usual transformer shape for a parameter count, for users who know only the size. */
#pragma once

#include "scenario/scenario.h"

/* If model.parameters is set and the shape is not, fills in the shape. */
gboolean ry_shape_pick(RyScenario *scenario, GError **error);
