#include "help.h"

#include "base/error.h"

static void clear_option(gpointer data)
{
    HelpOption *option = data;
    g_free(option->letter);
    g_free(option->name);
    g_free(option->argument);
    g_free(option->meaning);
}

void help_free(Help *help)
{
    g_free(help->name);
    g_free(help->usage);
    g_free(help->summary);
    g_free(help->examples);
    g_array_unref(help->options);
    g_ptr_array_unref(help->commands);
    g_free(help);
}

static GMatchInfo *search(const char *pattern, const char *text)
{
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_MULTILINE, 0, NULL);
    GMatchInfo *match = NULL;
    g_regex_match(regex, text, 0, &match);
    return match;
}

/* The first group of the first match, or NULL. */
static char *extract(const char *pattern, const char *text)
{
    g_autoptr(GMatchInfo) match = search(pattern, text);
    return g_match_info_matches(match) ? g_match_info_fetch(match, 1) : NULL;
}

static void read_options(Help *help, const char *text)
{
    g_autoptr(GMatchInfo) match = search("^  (?:(-\\w), )?(--[\\w-]+)(?:=(.+?))?  +(.+)$", text);
    for (; g_match_info_matches(match); g_match_info_next(match, NULL)) {
        HelpOption option = {g_match_info_fetch(match, 1), g_match_info_fetch(match, 2),
                             g_match_info_fetch(match, 3), g_match_info_fetch(match, 4)};
        g_array_append_val(help->options, option);
    }
}

static Help *read_page(const char *program, const char *command, GError **error);

static gboolean read_commands(Help *help, const char *program, const char *text, GError **error)
{
    g_autofree char *table = extract("^Commands:\n((?:  .*\n)+)", text);
    if (!table)
        return ry_fail(error, "the program's help lists no commands");
    g_autoptr(GMatchInfo) match = search("^  (\\S+)", table);
    for (; g_match_info_matches(match); g_match_info_next(match, NULL)) {
        g_autofree char *name = g_match_info_fetch(match, 1);
        Help *command = read_page(program, name, error);
        if (!command)
            return FALSE;
        g_ptr_array_add(help->commands, command);
    }
    return TRUE;
}

/* With no `command`, the program's own page. */
static Help *read_page(const char *program, const char *command, GError **error)
{
    const char *words[] = {program, "help", command, NULL};
    g_auto(GStrv) environment = g_environ_setenv(g_get_environ(), "LC_ALL", "C", TRUE);
    g_autofree char *text = NULL;
    int status = 0;
    if (!g_spawn_sync(NULL, (char **)words, environment, G_SPAWN_DEFAULT, NULL, NULL, &text, NULL,
                      &status, error) ||
        !g_spawn_check_wait_status(status, error))
        return NULL;

    g_autoptr(Help) help = g_new(Help, 1);
    *help = (Help){.name = g_strdup(command ? command : "railyard"),
                   .usage = extract("^Usage:\\s+(.+(?:\n .+)*)", text),
                   .summary = extract(command ? "\n\n(.+)" : "(.+)", text),
                   .examples = extract("^Examples:\n((?:  .*\n)+)", text),
                   .options = g_array_new(FALSE, FALSE, sizeof(HelpOption)),
                   .commands = g_ptr_array_new_with_free_func((GDestroyNotify)help_free)};
    g_array_set_clear_func(help->options, clear_option);
    read_options(help, text);
    if (!help->usage || !help->summary || !help->examples || (command && help->options->len == 0)) {
        ry_fail(error, "the help of %s lacks its usage, summary, options or examples", help->name);
        return NULL;
    }
    return command || read_commands(help, program, text, error) ? g_steal_pointer(&help) : NULL;
}

Help *help_read(const char *program, GError **error)
{
    return read_page(program, NULL, error);
}
