/* What a recipe leaves unsaid. Overrides lie over a file, and NeMo-Run writes only the fields that
 * differ from a class's; neither is in the recipe, so the usual ones are in bases.def. */
#include <string.h>

#include "base/error.h"
#include "formats/nemo/recipe.h"

typedef struct {
    RyNemoKind kind;
    const char *name, *parent, *keys;
} Base;

static const Base BASES[] = {
#define BASE(kind, name, parent, keys) {RY_NEMO_##kind, name, parent, keys},
#include "formats/nemo/bases.def"
#undef BASE
};

static const Base *find_base(RyNemoKind kind, const char *name)
{
    for (gsize i = 0; name && i < G_N_ELEMENTS(BASES); i++)
        if (BASES[i].kind == kind && g_str_equal(BASES[i].name, name))
            return &BASES[i];
    return NULL;
}

static void add_keys(RyNemoRecipe *recipe, const Base *base)
{
    g_auto(GStrv) pairs = g_strsplit_set(base->keys, "= ", -1);
    for (char **pair = pairs; *pair; pair += 2) {
        g_autofree char *path = **pair == '/'
                                    ? g_strdup(*pair + 1)
                                    : g_strconcat(ry_nemo_model_prefix(recipe), *pair, NULL);
        if (!ry_keys_find(recipe->keys, path))
            ry_keys_put(recipe->keys, path, g_str_equal(pair[1], "null") ? NULL : pair[1], 0);
    }
}

/* The first key that a model's size depends on and the recipe does not state, or NULL. */
static char *first_unstated(const RyNemoRecipe *recipe)
{
    const char *const names[] = {"num_layers",
                                 "hidden_size",
                                 "num_attention_heads",
                                 "ffn_hidden_size",
                                 "position_embedding_type",
                                 "share_embeddings_and_output_weights",
                                 recipe->kind == RY_NEMO_1 ? "activation" : "gated_linear_unit",
                                 recipe->kind == RY_NEMO_1 ? "bias" : "add_bias_linear"};
    for (gsize i = 0; i < G_N_ELEMENTS(names); i++) {
        g_autofree char *path = g_strconcat(ry_nemo_model_prefix(recipe), names[i], NULL);
        if (!ry_keys_find(recipe->keys, path))
            return g_steal_pointer(&path);
    }
    return NULL;
}

static const char *remedy(const RyNemoRecipe *recipe, gboolean has_class)
{
    if (recipe->kind == RY_NEMO_BRIDGE)
        return "give the whole configuration: the run_config.yaml of a checkpoint, the file that "
               "logger.save_config_filepath names, or a log that prints it";
    if (recipe->kind == RY_NEMO_2 && has_class)
        return "write the class's fields into the file, or give the model's config.json with "
               "--workload and the plan with --set";
    return "give the whole recipe as YAML, which NeMo 1 prints with --cfg job and in its log, and "
           "NeMo 2 writes with --to-yaml FILE";
}

gboolean ry_nemo_add_base(RyNemoRecipe *recipe, const char *name, guint line, GError **error)
{
    const Base *base = find_base(recipe->kind, name);
    gboolean has_class = ry_keys_find(recipe->keys, "model.config._target_") != NULL;
    g_autofree char *unstated = base ? NULL : first_unstated(recipe);
    if (unstated)
        return ry_refuse(error, "%s:%u: %s is left to %s%.80s, which is not read; %s",
                         recipe->import->name, line, unstated, name ? "NeMo's " : "",
                         name ? name : "a NeMo recipe in another file", remedy(recipe, has_class));
    if (!base && !(recipe->kind == RY_NEMO_BRIDGE && name))
        ry_import_note_gap(
            recipe->import,
            "%.80s is not read, so NeMo's defaults stand for what is not stated here",
            name ? name : "the recipe beneath these keys");
    if (!base)
        base =
            find_base(recipe->kind, recipe->kind == RY_NEMO_1 ? "MegatronGPTModel" : "GPTConfig");
    for (; base; base = find_base(recipe->kind, base->parent))
        add_keys(recipe, base);
    return TRUE;
}
