#include "formats/megatron/launch.h"

#include <string.h>

#include "base/error.h"
#include "formats/launch/script.h"
#include "formats/megatron/yaml.h"

#define LISTING_SIGN " hidden_size ..."
/* Dots fill a name out to 48 columns, so the longest have few or none. */
#define LISTED "([a-z][a-z0-9_]*+) (?:\\.{3,}+|(?<=\\w{46} )\\.*+) ([^\\n]*+)"

static guint relevance(const char *text)
{
    static const char *const SIGNS[] = {"num-layers", "hidden-size",      "num-attention-heads",
                                        "seq-length", "micro-batch-size", "model-parallel-size"};
    g_autofree char *dashed = g_strdelimit(g_strdup(text), "_", '-');
    guint count = 0;
    for (gsize i = 0; i < G_N_ELEMENTS(SIGNS); i++)
        count += strstr(dashed, SIGNS[i]) != NULL;
    return count;
}

gboolean ry_megatron_is_listing(const char *text)
{
    return strstr(text, LISTING_SIGN) && strstr(text, " num_attention_heads ...");
}

gboolean ry_megatron_recognises(const char *text)
{
    return !strchr("<{", text[strspn(text, " \t\n")]) &&
           (ry_megatron_is_listing(text) || ry_megatron_is_yaml(text) ||
            (relevance(text) > 0 && ry_script_has_flags(text)));
}

/* A place in the first listing that timed steps follow, since a launch before it crashed; or else
 * in the first of all. */
static const char *within_listing(const char *text)
{
    const char *first = strstr(text, LISTING_SIGN);
    const char *step = strstr(first, RY_MEGATRON_STEP_SIGN);
    return step ? g_strrstr_len(first, step - first, LISTING_SIGN) : first;
}

/* Versions are printed alike before it. */
static void read_listing(RyLaunch *launch)
{
    const char *text = launch->import->text;
    const char *within = within_listing(text);
    const char *heading = g_strrstr_len(text, within - text, "- arguments -");
    const char *end = strstr(within, "end of arguments");
    g_autoptr(GRegex) line = g_regex_new("(?<![a-z0-9_])" LISTED, G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    g_regex_match_full(line, text, end ? end - text : -1, heading ? (int)(heading - text) : 0, 0,
                       &match, NULL);
    for (; g_match_info_matches(match); g_match_info_next(match, NULL)) {
        g_autofree char *name = g_match_info_fetch(match, 1);
        g_autofree char *value = g_match_info_fetch(match, 2);
        /* A list of one, as in ['p2p'], is its element. */
        if (*value == '[' && !strchr(value, ','))
            g_strdelimit(value, "[']", ' ');
        if (!g_str_equal(g_strstrip(value), "None"))
            ry_arguments_add(launch->arguments, name, g_str_equal(value, "True") ? "" : value);
    }
}

gboolean ry_megatron_find_launch(RyLaunch *launch, RyImport *import, GError **error)
{
    static const RyLaunchProgram MEGATRON = {
        "Megatron", relevance,
        "--num-layers; expected a launch script, a command line or a log that lists its arguments"};
    gboolean is_listing = ry_megatron_is_listing(import->text);
    if (!is_listing && !ry_megatron_is_yaml(import->text))
        return ry_launch_read_script(launch, &MEGATRON, import, error);
    *launch = ry_launch_listing(import);
    if (!is_listing) {
        g_autoptr(GHashTable) given =
            g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
        return ry_script_variables(given, import, error) &&
               ry_megatron_read_yaml(launch, import, given, error);
    }
    if (import->variables && *import->variables)
        return ry_refuse(error, "%s: --env is for a launch script, and this is a log; leave it out",
                         import->name);
    read_listing(launch);
    return TRUE;
}
