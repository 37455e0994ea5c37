#include "formats/launch/launch.h"

#include <string.h>

#include "base/input.h"

RyLaunch ry_launch_listing(const RyImport *import)
{
    return (RyLaunch){.import = import, .arguments = ry_arguments_new(), .is_listing = TRUE};
}

void ry_launch_add(RyLaunch *launch, const char *name, const char *value, guint line)
{
    ry_arguments_add(launch->arguments, name, value)->line = line;
}

const RyArgument *ry_launch_find(const RyLaunch *launch, const char *names)
{
    return ry_arguments_find(launch->arguments, names);
}

void ry_launch_clear(RyLaunch *launch)
{
    g_clear_pointer(&launch->arguments, g_hash_table_unref);
    g_clear_pointer(&launch->inputs, g_free);
    g_clear_pointer(&launch->command, g_free);
}

char *ry_launch_origin(const RyLaunch *launch, const RyArgument *argument)
{
    const char *text = launch->import->text;
    enum { LONGEST_NAME = 256 };
    if (!argument || strlen(argument->name) > LONGEST_NAME)
        return g_strdup(launch->import->name);
    if (argument->line)
        return g_strdup_printf("%s:%u", launch->import->name, argument->line);
    g_autofree char *literal = g_regex_escape_string(argument->name, -1);
    g_auto(GStrv) words = g_strsplit(literal, "-", -1);
    g_autofree char *name = g_strjoinv("[-_]", words);
    g_autofree char *pattern = launch->is_listing
                                   ? g_strdup_printf(" %s \\.", name)
                                   : g_strdup_printf("^[^#\\n]*?--%s(?![\\w-])", name);
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW | G_REGEX_MULTILINE, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    int start = 0;
    if (!g_regex_match_full(regex, text, -1, 0, 0, &match, NULL) ||
        !g_match_info_fetch_pos(match, 0, &start, NULL))
        return g_strdup(launch->import->name);
    return g_strdup_printf("%s:%u", launch->import->name, ry_input_line_at(text, text + start));
}
