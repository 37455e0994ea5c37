/* A usual transformer shape for a parameter count, for users who know only the size. */
#pragma once

#include "scenario/scenario.h"

/* If model.parameters is set, fills in the shape; refuses if part of that is set too. */
gboolean ry_shape_pick(RyScenario *scenario, GError **error);
