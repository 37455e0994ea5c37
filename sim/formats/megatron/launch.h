/* The arguments that Megatron is started with, from a script, a command line, YAML or a log's
 * listing. */
#pragma once

#include "formats/launch/launch.h"

/* In each line that times steps. */
#define RY_MEGATRON_STEP_SIGN "elapsed time per iteration (ms):"

gboolean ry_megatron_recognises(const char *text);

/* Whether `text` is a log that lists its arguments. */
gboolean ry_megatron_is_listing(const char *text);

gboolean ry_megatron_find_launch(RyLaunch *launch, RyImport *import, GError **error);
