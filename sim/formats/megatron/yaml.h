/* Megatron's arguments in a YAML file. */
#pragma once

#include "formats/launch/launch.h"

gboolean ry_megatron_is_yaml(const char *text);

/* Adds the file's arguments to an empty launch. `given` are the user's variables. */
gboolean ry_megatron_read_yaml(RyLaunch *launch, RyImport *import, GHashTable *given,
                               GError **error);
