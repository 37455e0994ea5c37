/* The words that bash completes, as the arms of a case statement. */
#include <string.h>

#include "scenario/bundle.h"
#include "scenario/tiers.h"
#include "writers.h"

/* `words` are separated by spaces or bars. */
static void append_arm(GString *out, const char *key, const char *words)
{
    g_autofree char *spaced = g_strstrip(g_strdelimit(g_strdup(words), "|", ' '));
    g_autofree char *quoted_key = g_shell_quote(key);
    g_autofree char *quoted_words = g_shell_quote(spaced);
    g_string_append_printf(out, "    %s) echo %s ;;\n", quoted_key, quoted_words);
}

static void append_bundled(GString *out, const char *key, RyBundleKind kind)
{
    g_auto(GStrv) names = ry_bundle_names(kind);
    g_autofree char *words = g_strjoinv(" ", names);
    append_arm(out, key, words);
}

/* The help gives an option's values as its argument, "a|b", or as its meaning, "a, b or c". */
static char *choices_of(const HelpOption *option)
{
    if (g_ascii_islower(*option->argument))
        return g_strdup(option->argument);
    if (!g_regex_match_simple("^[\\w-]+(, [\\w-]+)* or [\\w-]+$", option->meaning, 0, 0))
        return NULL;
    g_auto(GStrv) choices = g_regex_split_simple(", | or ", option->meaning, 0, 0);
    return g_strjoinv(" ", choices);
}

static void append_command(GString *out, const Help *command)
{
    g_autoptr(GString) options = g_string_new(NULL);
    for (guint i = 0; i < command->options->len; i++) {
        const HelpOption *option = help_option(command, i);
        g_string_append_printf(options, " %s", option->name);
        g_autofree char *key = g_strconcat(command->name, " ", option->name, NULL);
        g_autofree char *choices = choices_of(option);
        if (choices)
            append_arm(out, key, choices);
    }
    g_autofree char *key = g_strconcat(command->name, " options", NULL);
    append_arm(out, key, options->str);
    if (strstr(command->usage, "SCENARIO") || strstr(command->usage, ".xml")) {
        g_autofree char *arguments = g_strconcat(command->name, " arguments", NULL);
        append_bundled(out, arguments, RY_BUNDLE_SCENARIOS);
    }
}

static void append_element(GString *out, RyElementKind kind, const char *name, GString *paths)
{
    for (RySetting s = ry_setting_first(kind); s < ry_setting_first(kind + 1); s++) {
        const RySettingSpec *spec = ry_setting_spec(s);
        g_autofree char *path = g_strconcat(name, ".", spec->attribute, NULL);
        g_string_append_printf(paths, " %s=", path);
        if (spec->choices)
            append_arm(out, path, spec->type == RY_TYPE_FLAG ? "true false" : spec->choices);
    }
}

static void append_settings(GString *out)
{
    g_autoptr(GString) paths = g_string_new("topology= workload=");
    for (RyElementKind kind = 0; kind < RY_ELEMENT_NONE; kind++)
        append_element(out, kind, ry_element_spec(kind)->name, paths);
    g_autoptr(RyScenario) usual = ry_scenario_new();
    ry_tiers_ensure(usual);
    g_autofree const char **tiers = ry_tiers_names(usual);
    for (const char **tier = tiers; *tier; tier++)
        append_element(out, RY_ELEMENT_TIER, *tier, paths);
    append_arm(out, "paths", paths->str);
    append_bundled(out, "topology", RY_BUNDLE_TOPOLOGIES);
    append_bundled(out, "workload", RY_BUNDLE_WORKLOADS);
    append_bundled(out, "node.gpu", RY_BUNDLE_GPUS);
    append_bundled(out, "gpu.like", RY_BUNDLE_GPUS);
    append_bundled(out, "software.profile", RY_BUNDLE_PROFILES);
}

void write_completion(const Help *program, GString *out)
{
    g_autoptr(GString) names = g_string_new(NULL);
    for (guint c = 0; c < program->commands->len; c++) {
        const Help *command = program->commands->pdata[c];
        g_string_append_printf(names, " %s", command->name);
        append_command(out, command);
    }
    append_arm(out, "commands", names->str);
    append_settings(out);
}
