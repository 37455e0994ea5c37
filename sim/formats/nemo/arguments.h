/* A recipe as Megatron's arguments, by the rows of keys.def. */
#pragma once

#include "formats/launch/launch.h"
#include "formats/nemo/recipe.h"

/* Fills in an empty launch. `paths` gains the key behind each argument, by the name of its flag:
 * no-x for an x that is off. */
gboolean ry_nemo_arguments(const RyNemoRecipe *recipe, RyLaunch *launch, GHashTable *paths,
                           GError **error);
