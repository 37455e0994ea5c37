/* A scenario from a NeMo or Megatron-Bridge recipe. Both train with Megatron Core, so the keys are
 * turned into Megatron's arguments and read as those are. */
#include <string.h>

#include "formats/megatron/reader.h"
#include "formats/nemo/arguments.h"
#include "formats/remarks.h"
#include "formats/shell/shell.h"

/* Lightning takes a list of devices too, and -1 or auto for all of a node's, which is 0 here. */
static guint64 count_in(const char *value)
{
    guint64 count = 0;
    if (value && *value == '[')
        for (const char *at = value; at; at = strchr(at + 1, ','))
            count++;
    else if (value)
        g_ascii_string_to_unsigned(value, 10, 1, G_MAXUINT32, &count, NULL);
    return count;
}

/* The trainer's sizes hold, and a launcher's stand in for those that the recipe leaves open. */
static void add_world(const RyNemoRecipe *recipe, RyLaunch *launch)
{
    const RyKey *nodes = ry_keys_find(recipe->keys, "trainer.num_nodes");
    const RyKey *devices = ry_keys_find(recipe->keys, "trainer.gpus");
    devices = devices ? devices : ry_keys_find(recipe->keys, "trainer.devices");
    g_autofree char *node_text = ry_nemo_value(recipe, nodes);
    g_autofree char *device_text = ry_nemo_value(recipe, devices);
    guint64 world = count_in(node_text) * count_in(device_text);
    g_autofree char *text = g_strdup_printf("%" G_GUINT64_FORMAT, world);
    if (recipe->world && ry_shell_is_known(recipe->world) &&
        (world == 0 || !nodes->line || !devices->line))
        ry_launch_add(launch, "world-size", recipe->world, 0);
    else if (world > 0)
        ry_launch_add(launch, "world-size", text, nodes->line);
    else if (node_text && !ry_shell_is_known(node_text))
        ry_launch_add(launch, "world-size", node_text, nodes->line);
    else if (device_text && !ry_shell_is_known(device_text))
        ry_launch_add(launch, "world-size", device_text, devices->line);
}

static gboolean is_argument(const RyLaunch *launch, const char *name, const char *value)
{
    const RyArgument *argument = ry_launch_find(launch, name);
    return argument && g_str_equal(argument->value, value);
}

static gboolean is_mamba(const RyNemoRecipe *recipe)
{
    static const char *const NAMING[] = {"name", "model.target", "model._target_",
                                         "model.config._target_"};
    for (gsize i = 0; i < G_N_ELEMENTS(NAMING); i++) {
        const RyKey *key = ry_keys_find(recipe->keys, NAMING[i]);
        if (key && key->value &&
            g_regex_match_simple("^megatron_mamba|\\.\\w*(Mamba|SSMConfig|HybridModel)\\w*+$",
                                 key->value, G_REGEX_RAW, 0))
            return TRUE;
    }
    return recipe->kind == RY_NEMO_1 && ry_keys_find(recipe->keys, "model.mamba_ssm_ngroups");
}

/* NeMo 1's MegatronMambaModel reads two keys that its GPT does not, and leaves the embeddings to
 * Megatron's defaults, whatever the recipe says. */
static void follow_mamba_class(const RyNemoRecipe *recipe, RyLaunch *launch)
{
    ry_launch_add(launch, "add-bias-linear",
                  ry_nemo_is_on(recipe, "model.add_bias_linear") ? "" : "false", 0);
    ry_launch_add(launch, "glu-activation",
                  ry_nemo_is_on(recipe, "model.gated_linear_unit") ? "" : "false", 0);
    ry_launch_add(launch, "position-embedding-type", "none", 0);
    ry_launch_add(launch, "untie-embeddings-and-output-weights", "", 0);
}

/* Keys that mean something only with others. */
static void reconcile(const RyNemoRecipe *recipe, RyLaunch *launch)
{
    if (!is_argument(launch, "cpu-offloading", ""))
        g_hash_table_remove(launch->arguments, "cpu-offloading-num-layers");
    /* NeMo turns it off where Megatron would refuse it. */
    gboolean is_unsplit = is_argument(launch, "tensor-model-parallel-size", "1") &&
                          ry_import_given_or(recipe->import, RY_PLAN_TP, 1) == 1;
    if (!is_argument(launch, "sequence-parallel", "") || is_unsplit)
        g_hash_table_remove(launch->arguments, "tp-comm-overlap");
    gboolean has_mamba = is_mamba(recipe);
    if (has_mamba)
        ry_launch_add(launch, "is-hybrid-model", "", 0);
    if (has_mamba && recipe->kind == RY_NEMO_1)
        follow_mamba_class(recipe, launch);
    gboolean has_flash = has_mamba || ry_nemo_is_on(recipe, "model.transformer_engine") ||
                         (!ry_nemo_is_on(recipe, "model.mcore_gpt") &&
                          ry_nemo_is_on(recipe, "model.use_flash_attention"));
    if (recipe->kind == RY_NEMO_1 && !has_flash) {
        ry_launch_add(launch, "attention-backend", "unfused", 0);
        if (!ry_is_set(recipe->import->given, RY_SOFTWARE_FLASH_ATTENTION))
            ry_import_note(recipe->import,
                           "without model.transformer_engine, attention is not fused");
    }
}

/* So that a message can name one that is missing. */
static void name_required(const RyNemoRecipe *recipe, GHashTable *paths)
{
    static const char *const NAMES[] = {"num_layers", "hidden_size", "num_attention_heads",
                                        "seq_length"};
    for (gsize i = 0; i < G_N_ELEMENTS(NAMES); i++) {
        gboolean is_encoders = recipe->kind == RY_NEMO_1 && g_str_has_prefix(NAMES[i], "seq");
        g_hash_table_insert(paths, g_strdelimit(g_strdup(NAMES[i]), "_", '-'),
                            g_strconcat(ry_nemo_model_prefix(recipe), is_encoders ? "encoder_" : "",
                                        NAMES[i], NULL));
    }
}

static gboolean append_path(const GMatchInfo *match, GString *out, gpointer paths)
{
    g_autofree char *flag = g_match_info_fetch(match, 0);
    const char *path = g_hash_table_lookup(paths, flag + strlen("--"));
    g_string_append(out, path ? path : flag);
    return FALSE;
}

/* Replaces the flags in a message by the keys that they came from. */
static void respell(char **message, GHashTable *paths)
{
    g_autoptr(GRegex) flag = g_regex_new("(?<= )--[\\w-]++", G_REGEX_RAW, 0, NULL);
    g_autofree char *spaced = g_strconcat(" ", *message, NULL);
    g_autofree char *replaced =
        g_regex_replace_eval(flag, spaced, -1, 0, 0, append_path, paths, NULL);
    GString *text = g_string_new(replaced + 1);
    g_string_replace(text, "import megatron'", "import nemo'", 0);
    g_free(*message);
    *message = g_string_free(text, FALSE);
}

static gboolean translate(RyImport *import, GError **error)
{
    g_auto(RyNemoRecipe) recipe = {0};
    g_auto(RyLaunch) launch = ry_launch_listing(import);
    g_autoptr(GHashTable) paths = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    if (!ry_nemo_recipe_read(&recipe, import, error))
        return FALSE;
    if (recipe.kind == RY_NEMO_BRIDGE)
        ry_nemo_update_as_bridge(&recipe);
    name_required(&recipe, paths);
    if (!ry_nemo_arguments(&recipe, &launch, paths, error))
        return FALSE;
    add_world(&recipe, &launch);
    reconcile(&recipe, &launch);
    GError *refusal = NULL;
    gboolean is_read = ry_megatron_read_launch(import, &launch, &refusal);
    for (guint i = 0; i < import->notes->len; i++)
        respell((char **)&import->notes->pdata[i], paths);
    if (!is_read) {
        respell(&refusal->message, paths);
        g_propagate_error(error, refusal);
    }
    return is_read;
}

static gboolean read_recipe(RyImport *import, GError **error)
{
    g_autoptr(RyScenario) given = ry_remarks_read(import, error);
    RyImport remarked = *import;
    remarked.given = given;
    return given && translate(&remarked, error);
}

const RyImporter RY_IMPORT_NEMO = {
    "nemo",
    "A NeMo or Megatron-Bridge recipe, its overrides or its log, as a scenario",
    RY_ELEMENT_SCENARIO,
    ry_nemo_recognises,
    read_recipe,
    .takes_variables = TRUE};
