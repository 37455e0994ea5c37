#include "formats/launch/arguments.h"

#include <string.h>

#include "formats/shell/shell.h"

static void free_argument(gpointer data)
{
    RyArgument *argument = data;
    g_free(argument->name);
    g_free(argument->value);
    g_free(argument);
}

GHashTable *ry_arguments_new(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, NULL, free_argument);
}

RyArgument *ry_arguments_add(GHashTable *arguments, const char *name, const char *value)
{
    RyArgument *argument = g_new(RyArgument, 1);
    *argument = (RyArgument){.name = g_strdelimit(g_strdup(name), "_", '-'),
                             .value = g_strstrip(g_strdup(value))};
    g_hash_table_replace(arguments, argument->name, argument);
    return argument;
}

const RyArgument *ry_arguments_find(GHashTable *arguments, const char *names)
{
    g_auto(GStrv) spellings = g_strsplit(names, "|", -1);
    const RyArgument *found = NULL;
    for (char **name = spellings; *name && !found; name++)
        found = g_hash_table_lookup(arguments, *name);
    return found;
}

gboolean ry_is_flag_word(const char *word)
{
    return word[0] == '-' && (word[1] == '-' || g_ascii_isalpha(word[1]));
}

/* Quotes are gone by now unless they were inside a string that a shell will read again. */
void ry_arguments_add_flags(GHashTable *arguments, const char *command)
{
    g_autofree char *plain = g_strdelimit(g_strdup(command), "\"'\\", ' ');
    g_auto(GStrv) words = ry_shell_fields(plain);
    for (char **word = words; *word;) {
        char *name = *word++;
        if (!ry_is_flag_word(name))
            continue;
        char *equals = strchr(name, '=');
        g_autoptr(GString) value = g_string_new(equals ? equals + 1 : "");
        if (equals) {
            *equals = '\0';
        } else if (name[1] != '-' && g_ascii_isdigit(name[2])) { /* as in -N2 */
            g_string_assign(value, name + 2);
            name[2] = '\0';
        }
        /* A lone unknown after a whole flag stands for more flags, and not for its value. */
        for (; *word && !ry_is_flag_word(*word); word++)
            if (value->len == 0 || ry_shell_is_known(*word))
                g_string_append_printf(value, "%s%s", value->len || !equals ? " " : "", *word);
        if (!equals && !ry_shell_is_known(value->str))
            g_string_prepend(value, RY_LAUNCH_APART);
        ry_arguments_add(arguments, name + strspn(name, "-"), value->str);
    }
}
