/* A NeMo recipe: its keys, whichever form they came in, with those of its base beneath them. */
#pragma once

#include "formats/importer.h"
#include "formats/yaml/keys.h"

typedef enum {
    RY_NEMO_1 = 1 << 0,      /* Hydra's YAML, for MegatronGPTModel */
    RY_NEMO_2 = 1 << 1,      /* Python objects, as NeMo-Run writes them */
    RY_NEMO_BRIDGE = 1 << 2, /* Megatron-Bridge's ConfigContainer */
} RyNemoKind;

typedef struct {
    RyImport *import;
    RyNemoKind kind;
    RyKeys *keys; /* those that the file does not state are on line 0 */
    char *world;  /* the GPUs that a launcher starts, or NULL */
} RyNemoRecipe;

gboolean ry_nemo_recognises(const char *text);
gboolean ry_nemo_recipe_read(RyNemoRecipe *recipe, RyImport *import, GError **error);
void ry_nemo_recipe_clear(RyNemoRecipe *recipe);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RyNemoRecipe, ry_nemo_recipe_clear)

/* What the paths of the model's keys start with. */
static inline const char *ry_nemo_model_prefix(const RyNemoRecipe *recipe)
{
    return recipe->kind == RY_NEMO_2 ? "model.config." : "model.";
}

/* bases.c: adds what the recipe leaves to the configuration or class called `name`, which may be
 * NULL. One that is not known is refused, unless the recipe states the whole shape. */
gboolean ry_nemo_add_base(RyNemoRecipe *recipe, const char *name, guint line, GError **error);

/* bridge.c: moves the keys under model.transformer to the model. */
void ry_nemo_lift_transformer(RyNemoRecipe *recipe);

/* bridge.c: changes the keys as Megatron-Bridge does before it trains. */
void ry_nemo_update_as_bridge(RyNemoRecipe *recipe);

/* objects.c: a copy with one key for each Python object. */
RyKeys *ry_nemo_without_objects(const RyKeys *keys);

/* interpolation.c: the key's value with each ${...} worked out, or marked as in shell.h. NULL if it
 * is null, or if there is no key. */
char *ry_nemo_value(const RyNemoRecipe *recipe, const RyKey *key);
gboolean ry_nemo_is_on(const RyNemoRecipe *recipe, const char *path);
