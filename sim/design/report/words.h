/* A design in words. */
#pragma once

#include "design/design.h"

/* As in "rail, 2 planes, leaf 64 at 4:1". */
char *ry_design_name(const RyDesign *design, const RyRequirements *requirements);

/* The dimensions whose traffic reaches the level, as in "ep and dp"; NULL for none. */
char *ry_design_crossing(const RyDesign *design, guint level);

/* Sentences on how high each dimension goes. */
char *ry_design_traffic(const RyDesign *design);
