/* NeMo 2 and Megatron-Bridge write a value that is a Python object as a mapping:
 *
 *     params_dtype:                   attention_backend:
 *       _call_: false                   _args_: [5]
 *       _target_: torch.bfloat16        _target_: megatron.core.transformer.enums.AttnBackend
 *
 * Here each becomes one key, as does a list of them, or a layout that is a list of stages. */
#include <string.h>

#include "formats/nemo/recipe.h"

#define OBJECT "_(?:dtype|func|fn|method|spec|backend|scope|modules|signal)|\\.timers"
#define LAYOUT "pipeline_model_parallel_layout"

/* As in [embedding, decoder, decoder], which is Ett. */
static void add_stage(RyKeys *plain, const char *path, const RyKey *stage)
{
    static const char *const NAMES[] = {"embedding", "decoder", "mtp", "loss"};
    static const char LETTERS[] = "EtmL";
    const RyKey *earlier = ry_keys_find(plain, path);
    g_autoptr(GString) layout = g_string_new(earlier ? earlier->value : NULL);
    g_auto(GStrv) words = g_strsplit_set(stage->value, "[], ", -1);
    g_string_append(layout, earlier ? "|" : "");
    for (char **word = words; *word; word++)
        for (gsize i = 0; i < G_N_ELEMENTS(NAMES); i++)
            if (g_str_equal(*word, NAMES[i]))
                g_string_append_c(layout, LETTERS[i]);
    ry_keys_put(plain, path, layout->str, earlier ? earlier->line : stage->line);
}

static void add_item(RyKeys *plain, const char *path, const RyKey *item)
{
    const RyKey *earlier = ry_keys_find(plain, path);
    g_autoptr(GString) list = g_string_new(earlier ? earlier->value : NULL);
    if (g_str_has_suffix(list->str, "]"))
        g_string_append(g_string_truncate(list, list->len - 1), ", ");
    else
        g_string_assign(list, "[");
    g_string_append_printf(list, "%s]", item->value);
    ry_keys_put(plain, path, list->str, earlier ? earlier->line : item->line);
}

/* An enum is its argument, and anything else its name. */
static void add_part(RyKeys *plain, const char *path, const char *part, const RyKey *key)
{
    gboolean is_argument = g_str_equal(part, "_args_") && g_str_has_suffix(path, "_backend");
    gboolean is_name = g_str_has_suffix(part, "_name_");
    if (is_name && g_ascii_isdigit(*part) && key->value)
        add_item(plain, path, key);
    else if (is_argument || is_name ||
             (g_str_equal(part, "_target_") && !ry_keys_find(plain, path)))
        ry_keys_put(plain, path, key->value, key->line);
}

/* NeMo 2's callback turns these on, unless it is told otherwise. */
static void add_overlap(RyKeys *plain, const RyKey *callback)
{
    static const char *const NAMES[] = {"overlap_grad_reduce", "overlap_param_gather",
                                        "overlap_p2p_comm"};
    int length = (int)(ry_key_name(callback) - callback->path);
    for (gsize i = 0; i < G_N_ELEMENTS(NAMES); i++) {
        g_autofree char *path = g_strdup_printf("%.*s%s", length, callback->path, NAMES[i]);
        const RyKey *own = ry_keys_find(plain, path);
        if (!own || !own->value)
            ry_keys_put(plain, path, "true", callback->line);
    }
}

RyKeys *ry_nemo_without_objects(const RyKeys *keys)
{
    g_autoptr(GRegex) inner = g_regex_new("(" OBJECT "|" LAYOUT ")\\.(.*)", G_REGEX_RAW, 0, NULL);
    RyKeys *plain = ry_keys_new();
    const RyKey *callback = NULL;
    for (guint i = 0; i < keys->all->len; i++) {
        const RyKey *key = keys->all->pdata[i];
        g_autoptr(GMatchInfo) match = NULL;
        int end = 0;
        if (key->value && g_str_has_suffix(key->value, ".MegatronCommOverlapCallback"))
            callback = key;
        if (!g_regex_match(inner, key->path, 0, &match)) {
            ry_keys_put(plain, key->path, key->value, key->line);
            continue;
        }
        g_match_info_fetch_pos(match, 1, NULL, &end);
        g_autofree char *path = g_strndup(key->path, (gsize)end);
        if (g_str_has_suffix(path, LAYOUT) && key->value && *key->value == '[')
            add_stage(plain, path, key);
        else
            add_part(plain, path, key->path + end + 1, key);
    }
    if (callback)
        add_overlap(plain, callback);
    return plain;
}
