/* Megatron-LM's functional tests keep flags as keys, which a script turns into a command line:
 *
 *     ENV_VARS:
 *       TP: 2
 *     MODEL_ARGS:
 *       --tensor-model-parallel-size: ${TP}
 *       --recompute-modules: "[layernorm mlp]"
 *       --bf16: true
 *
 * Other launchers leave out the dashes, and group the keys as they please. */
#include "formats/megatron/yaml.h"

#include <string.h>

#include "base/error.h"
#include "formats/shell/shell.h"
#include "formats/yaml/keys.h"

#define MAIN "MODEL_ARGS."
#define ENVIRONMENT "ENV_VARS."

static gboolean has_flags(const char *text)
{
    return ry_keys_mentioned(text, "--[a-z][\\w-]*+(?=[\"']?:(?:\\s|$))") &&
           ry_keys_mentioned(text, "MODEL_ARGS|--num[-_]layers|--hidden[-_]size|"
                                   "--micro[-_]batch[-_]size|--[\\w-]*parallel[-_]size");
}

gboolean ry_megatron_is_yaml(const char *text)
{
    return has_flags(text) || (ry_keys_mentioned(text, "MODEL_ARGS") && !strstr(text, " --")) ||
           (ry_keys_mentioned(text, "num[-_]layers") &&
            ry_keys_mentioned(text, "num[-_]attention[-_]heads") &&
            ry_keys_mentioned(text, "micro[-_]batch[-_]size|ffn[-_]hidden[-_]size|swiglu|tensor[-_]"
                                    "model[-_]parallel[-_]size") &&
            !strstr(text, "--num-layers"));
}

/* The user's variables beat the file's. */
static void read_environment(const RyKeys *keys, GHashTable *variables)
{
    for (guint i = 0; i < keys->all->len; i++) {
        const RyKey *key = keys->all->pdata[i];
        if (g_str_has_prefix(key->path, ENVIRONMENT) && key->value &&
            !g_hash_table_contains(variables, ry_key_name(key)))
            g_hash_table_insert(variables, g_strdup(ry_key_name(key)),
                                ry_shell_substitute(key->value, variables));
    }
}

/* A list's brackets go, but not those of an expression such as [0]*3+[1]*58. */
static void open_list(char *value)
{
    if (*value == '[' && strcspn(value, "]") + 1 == strlen(value) && !g_ascii_isdigit(value[1]))
        g_strdelimit(value, "[],", ' ');
}

/* The file of --yaml-cfg has the fields of Megatron Core's classes, a few of which differ from the
 * flags. */
static const char *flag_for(const RyKey *key, const char *value)
{
    const char *name = ry_key_name(key);
    if (g_str_equal(name, "activation_func") && g_str_equal(value, "swiglu"))
        return "swiglu";
    if (g_str_equal(key->path, "language_model.num_query_groups"))
        return "num-key-value-heads";
    return g_str_equal(name, "num_moe_experts") ? "num-experts" : name + strspn(name, "-");
}

static void add_key(RyLaunch *launch, const RyKey *key, GHashTable *variables)
{
    const char *name = ry_key_name(key);
    g_autofree char *value = ry_shell_substitute(key->value, variables);
    RyKey expanded = {.value = value};
    /* A flag that is off is left out of the command line; an argument's own name keeps its value.
     */
    if (ry_key_is(&expanded, FALSE) && *name == '-')
        return;
    open_list(value);
    ry_launch_add(launch, flag_for(key, value),
                  ry_key_is(&expanded, TRUE)    ? ""
                  : ry_key_is(&expanded, FALSE) ? "false"
                                                : value,
                  key->line);
}

/* The first key whose path starts so, or NULL. */
static const RyKey *first_under(const RyKeys *keys, const char *prefix)
{
    for (guint i = 0; i < keys->all->len; i++)
        if (g_str_has_prefix(((const RyKey *)keys->all->pdata[i])->path, prefix))
            return keys->all->pdata[i];
    return NULL;
}

gboolean ry_megatron_read_yaml(RyLaunch *launch, RyImport *import, GHashTable *given,
                               GError **error)
{
    g_autoptr(RyKeys) keys = ry_keys_read(import->name, import->text, error);
    if (!keys)
        return FALSE;
    /* Megatron's tests keep these in the same form as their flags, and many names agree. */
    const RyKey *override = first_under(keys, MAIN "trainer.strategy.");
    if (override)
        return ry_refuse(error,
                         "%s:%u: these keys override a NeMo recipe; expected Megatron's own flags, "
                         "or use 'import nemo'",
                         import->name, override->line);
    read_environment(keys, given);
    gboolean has_main = first_under(keys, MAIN) != NULL;
    gboolean is_dashed = has_flags(import->text);
    launch->is_listing = !is_dashed;
    for (guint i = 0; i < keys->all->len; i++) {
        const RyKey *key = keys->all->pdata[i];
        gboolean is_flag = *ry_key_name(key) == '-';
        gboolean is_argument = is_dashed ? is_flag : g_ascii_islower(*ry_key_name(key));
        if (is_argument && (!has_main || g_str_has_prefix(key->path, MAIN)) && key->value &&
            (*key->value || is_flag))
            add_key(launch, key, given);
    }
    if (!is_dashed)
        ry_import_note(import,
                       "the keys are read as Megatron's arguments, whatever their sections");
    if (first_under(keys, "MODEL_ARGS_2."))
        ry_import_note(import, "MODEL_ARGS is read, and not MODEL_ARGS_2, which is a later run's");
    return g_hash_table_size(launch->arguments) > 0 ||
           ry_refuse(error,
                     "%s:1: MODEL_ARGS holds no flags; expected keys such as '--num-layers: 32'",
                     import->name);
}
