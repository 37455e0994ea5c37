/* Finds a recipe's keys: in YAML, in a log that prints it, or as overrides on a command line. */
#include "formats/nemo/recipe.h"

#include <string.h>

#include "base/error.h"
#include "base/input.h"
#include "formats/launch/script.h"
#include "formats/megatron/launch.h"
#include "formats/shell/shell.h"

enum { MOST_OVERRIDES = 1024 };

#define OVERRIDE                                                                              \
    "(?<![^\\s\"'=(])\\+{0,2}(?:training\\.)?(?:model\\.(?:config\\.)?(?:\\w+_parallel_size|" \
    "\\w+_batch_size|encoder_seq_length|num_layers|hidden_size)|"                             \
    "trainer\\.(?:num_nodes|devices|strategy\\.\\w+)|train\\.global_batch_size)"
#define COMMAND "(?:" OVERRIDE "=|\\bnemo llm \\w|\\bmegatron_gpt_pretraining\\.py)"
#define OUTSIDE_COMMENTS "#.*+(*SKIP)(*FAIL)|"
#define DEFAULT_PROGRAM "megatron_gpt_pretraining.py"

/* What NeMo and Megatron-Bridge print before their configuration. */
static const char *const HEADINGS[] = {"* Experiment configuration *", "- Task Configuration -"};
/* Any script might print this one, so it counts only before Megatron-Bridge's own class. */
#define PLAIN_HEADING "Final configuration:"

static gboolean matches(const char *pattern, const char *text)
{
    return g_regex_match_simple(pattern, text, G_REGEX_RAW | G_REGEX_MULTILINE, 0);
}

static const char *find_heading(const char *text)
{
    const char *heading = NULL;
    for (gsize i = 0; i < G_N_ELEMENTS(HEADINGS) && !heading; i++)
        heading = strstr(text, HEADINGS[i]);
    const char *plain = heading ? NULL : strstr(text, PLAIN_HEADING);
    return plain && strstr(plain, "_target_: megatron.bridge.") ? plain : heading;
}

static gboolean is_yaml(const char *text)
{
    return matches("(?:^|\\s)(?:_target_: ++(?:nemo\\.|megatron\\.bridge\\.)|"
                   "encoder_seq_length: ++[\\d$]|transformer_block_type:)",
                   text) ||
           matches("^ *+" OVERRIDE ": ", text) ||
           (matches("^(?:trainer|train):", text) && matches("^model:", text) &&
            matches("^ ++(?:tensor_model_parallel_size|micro_batch_size):", text));
}

gboolean ry_nemo_recognises(const char *text)
{
    return !strchr("<{", text[strspn(text, " \t\n")]) && !ry_megatron_is_listing(text) &&
           !matches(OUTSIDE_COMMENTS "--num-layers", text) &&
           (is_yaml(text) || matches(OUTSIDE_COMMENTS COMMAND, text));
}

/* The YAML after a log's heading, on the same lines. srun and mpirun start each line with a tag,
 * and other ranks' lines may come between. */
static char *cut_from_log(const char *text, const char *heading)
{
    g_autoptr(GRegex) tagged =
        g_regex_new("\\G(?: *+\\d++: |\\[[\\w,]++\\](?:<\\w++>)?:)?", G_REGEX_RAW, 0, NULL);
    g_autoptr(GRegex) entry =
        g_regex_new("^ *+(?:[\\w.]++:(?: |$)|[-?:] |$)", G_REGEX_RAW, 0, NULL);
    GString *yaml = g_string_new(NULL);
    for (guint line = ry_input_line_at(text, heading); line > 0; line--)
        g_string_append_c(yaml, '\n');
    g_autofree char *own_tag = NULL;
    gsize margin = 0;
    for (const char *at = strchr(heading, '\n'); at; at = strchr(at + 1, '\n')) {
        g_autofree char *line = g_strndup(at + 1, strcspn(at + 1, "\n"));
        g_autoptr(GMatchInfo) match = NULL;
        g_regex_match(tagged, line, 0, &match);
        g_autofree char *tag = g_match_info_fetch(match, 0);
        const char *rest = line + strlen(tag);
        gsize indent = strspn(rest, " ");
        gboolean is_entry = g_regex_match(entry, rest, 0, NULL);
        if (!own_tag && is_entry && rest[indent]) {
            own_tag = g_strdup(tag);
            margin = indent;
        }
        gboolean is_own = own_tag && g_str_equal(tag, own_tag) && rest[indent];
        if (is_own && (indent < margin || (indent == margin && !is_entry) || rest[margin] == '-' ||
                       matches("^ *+\\[\\d{4}-", rest)))
            break;
        g_string_append_printf(yaml, "%s\n", is_own ? rest + margin : "");
    }
    return g_string_free(yaml, FALSE);
}

/* The start of the shortest path that ends with `end`, or NULL. */
static char *prefix_of(const RyKeys *keys, const char *end)
{
    const char *best = NULL;
    for (guint i = 0; i < keys->all->len; i++) {
        const char *path = ((const RyKey *)keys->all->pdata[i])->path;
        if (g_str_has_suffix(path, end) && (!best || strlen(path) < strlen(best)))
            best = path;
    }
    return best ? g_strndup(best, strlen(best) - strlen(end)) : NULL;
}

/* A launcher nests the recipe in a file of its own, and a checkpoint keeps only the model. */
static void take_keys(RyNemoRecipe *recipe, const RyKeys *keys)
{
    g_autofree char *root = prefix_of(keys, "model.encoder_seq_length");
    root = root ? root : prefix_of(keys, "trainer.num_nodes");
    gboolean is_model = !root && ry_keys_find(keys, "config._target_");
    if (!root && !is_model)
        is_model = (root = prefix_of(keys, "encoder_seq_length")) != NULL;
    for (guint i = 0; i < keys->all->len; i++) {
        const RyKey *key = keys->all->pdata[i];
        if (root && !g_str_has_prefix(key->path, root))
            continue;
        g_autofree char *path =
            g_strconcat(is_model ? "model." : "", key->path + (root ? strlen(root) : 0), NULL);
        ry_keys_put(recipe->keys, path, key->value, key->line);
    }
}

static gboolean has_prefix(const RyKeys *keys, const char *pattern)
{
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW | G_REGEX_ANCHORED, 0, NULL);
    for (guint i = 0; i < keys->all->len; i++)
        if (g_regex_match(regex, ((const RyKey *)keys->all->pdata[i])->path, 0, NULL))
            return TRUE;
    return FALSE;
}

static RyNemoKind kind_of(const RyKeys *keys)
{
    const RyKey *model = ry_keys_find(keys, "model._target_");
    if (has_prefix(keys, "model\\.config\\.|trainer\\.strategy\\.|data\\.\\w+_batch_size"))
        return RY_NEMO_2;
    return has_prefix(keys, "train\\.|mixed_precision") ||
                   (model && model->value && g_str_has_prefix(model->value, "megatron."))
               ? RY_NEMO_BRIDGE
               : RY_NEMO_1;
}

/* Hydra's list of files to start from. NeMo's own only choose how to overlap traffic. */
static gboolean add_defaults(RyNemoRecipe *recipe, GError **error)
{
    const RyKey *list = ry_keys_find(recipe->keys, "defaults");
    g_auto(GStrv) names = g_strsplit_set(list && list->value ? list->value : "", "[], ", -1);
    for (char **name = names; list && *name; name++)
        if (**name && !g_str_equal(*name, "_self_"))
            return ry_nemo_add_base(recipe, *name, list->line, error);
    return ry_nemo_add_base(recipe, "MegatronGPTModel", 1, error);
}

static gboolean read_yaml(RyNemoRecipe *recipe, GError **error)
{
    const RyImport *import = recipe->import;
    const char *heading = find_heading(import->text);
    g_autofree char *printed = heading ? cut_from_log(import->text, heading) : NULL;
    g_autoptr(RyKeys) keys = ry_keys_read(import->name, printed ? printed : import->text, error);
    if (!keys)
        return FALSE;
    g_autoptr(RyKeys) plain = ry_nemo_without_objects(keys);
    take_keys(recipe, plain);
    recipe->kind = kind_of(recipe->keys);
    if (recipe->kind == RY_NEMO_BRIDGE)
        ry_nemo_lift_transformer(recipe);
    g_autofree char *path = g_strconcat(ry_nemo_model_prefix(recipe), "_target_", NULL);
    const RyKey *class = ry_keys_find(recipe->keys, path);
    if (recipe->kind == RY_NEMO_1)
        return add_defaults(recipe, error);
    const char *name = class && class->value ? strrchr(class->value, '.') : NULL;
    return ry_nemo_add_base(recipe, name ? name + 1 : NULL, class ? class->line : 1, error);
}

static guint line_of(const RyImport *import, const char *word)
{
    const char *at = strstr(import->text, word);
    return at ? ry_input_line_at(import->text, at) : 1;
}

/* Hydra takes +key=value to add, ++key=value to add or replace, and ~key to remove. */
static gboolean take_overrides(RyNemoRecipe *recipe, const char *command, GError **error)
{
    g_autoptr(GRegex) override =
        g_regex_new("(?<!\\S)(?:\\+{0,2}(?:training\\.)?(\\w++\\.[\\w.]++|mixed_precision)="
                    "(\\[[^]=]*+\\]\\S*+|\\S*+)|~([\\w.]++))",
                    G_REGEX_RAW, 0, NULL);
    g_autofree char *plain = g_strdelimit(g_strdup(command), "\n\t", ' ');
    g_autoptr(GMatchInfo) match = NULL;
    g_regex_match(override, plain, 0, &match);
    for (guint count = 0; g_match_info_matches(match); g_match_info_next(match, NULL)) {
        if (count++ == MOST_OVERRIDES)
            return ry_refuse(error, "%s:1: there are more overrides than the limit of %d",
                             recipe->import->name, MOST_OVERRIDES);
        g_auto(GStrv) parts = g_match_info_fetch_all(match);
        const char *path = *parts[1] ? parts[1] : parts[3];
        const char *value = g_strstrip(g_strdelimit(parts[2], "\"'", ' '));
        gboolean is_null = !*parts[1] || g_str_equal(value, "null") || g_str_equal(value, "None");
        ry_keys_put(recipe->keys, path, is_null ? NULL : value, line_of(recipe->import, path));
    }
    return TRUE;
}

static guint relevance(const char *command)
{
    return strchr(command, '=') && matches(OVERRIDE "=", command)             ? 2
           : strstr(command, DEFAULT_PROGRAM) || strstr(command, "nemo llm ") ? 1
                                                                              : 0;
}

static gboolean read_command(RyNemoRecipe *recipe, GError **error)
{
    static const RyLaunchProgram NEMO = {
        "NeMo", relevance,
        "model.num_layers=32; expected a recipe as YAML, a launch script or a log"};
    g_auto(RyLaunch) launch = {0};
    if (!ry_launch_read_script(&launch, &NEMO, recipe->import, error) ||
        !take_overrides(recipe, launch.command, error))
        return FALSE;
    const RyArgument *world = ry_launch_find(&launch, "world-size");
    const RyArgument *named = ry_launch_find(&launch, "config-name|cn|factory");
    recipe->world = world ? g_strdup(world->value) : NULL;
    recipe->kind = kind_of(recipe->keys);
    g_autofree char *base = NULL;
    if (named && ry_shell_is_known(named->value))
        base = g_strndup(named->value, strcspn(named->value, ". "));
    else if (!named && strstr(launch.command, DEFAULT_PROGRAM))
        base = g_strdup("megatron_gpt_config");
    return ry_nemo_add_base(recipe, base, base ? line_of(recipe->import, base) : 1, error);
}

gboolean ry_nemo_recipe_read(RyNemoRecipe *recipe, RyImport *import, GError **error)
{
    *recipe = (RyNemoRecipe){.import = import, .keys = ry_keys_new()};
    const char *text = import->text;
    gboolean is_script = !find_heading(text) && !matches("^(?:model|trainer|_target_):", text) &&
                         (matches(OUTSIDE_COMMENTS COMMAND, text) || !is_yaml(text));
    return is_script ? read_command(recipe, error) : read_yaml(recipe, error);
}

void ry_nemo_recipe_clear(RyNemoRecipe *recipe)
{
    g_clear_pointer(&recipe->keys, ry_keys_free);
    g_clear_pointer(&recipe->world, g_free);
}
