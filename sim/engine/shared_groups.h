/* Neighbouring groups mostly have the same transfers, and the same strands a few links further on,
 * so they share one copy. */
#pragma once

#include "engine/system.h"

/* Appends a group whose transfers and strands are the last in the system, and drops those that the
 * group before it can stand in for. Strands are shared only if the system `will_fold`. */
void ry_shared_groups_add(RySystem *system, RyGroup group);
