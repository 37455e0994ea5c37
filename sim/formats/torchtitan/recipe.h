/* The configuration that a script names. No flag chooses the model, its quantization or its
 * dispatcher, so where torchtitan ships no configuration with them, the script writes one. */
#pragma once

#include "framework/framework.h"

/* Appends what the script needs before its command, and returns the flags --module and --config. */
char *ry_titan_recipe_write(const RyScenario *settings, const RyPlannedJob *job, GString *out);
