/* Notes on settings that the user gave, in a file or not, and that have nothing to act on. Those
 * that are noted only when they are typed are in unused.h. */
#pragma once

#include "run/result.h"

#define RY_TIMED_KERNELS "timed stages include their kernels' speed"

/* Adds to an array of RyFinding. */
void ry_no_effect_note(GArray *findings, const RyJobResult *result);

/* One such note. `element` is NULL where the setting's own element says enough. */
void ry_no_effect_add(GArray *findings, const char *element, RySetting setting, const char *reason);
