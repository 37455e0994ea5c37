#include "formats/launch/script.h"

#include <string.h>

#include "base/error.h"
#include "formats/examples.h"
#include "formats/launch/allocation.h"
#include "formats/shell/shell.h"

#define LONG_DASH "(?<!\\S)\\xe2\\x80[\\x93\\x94](?=[a-z])"
#define FLAG_LETTERS G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "-_."

/* The first of the commands that are most like the program's, or NULL. Another with more than half
 * as many signs may be a second launch. */
static const char *choose(RyImport *import, const RyLaunchProgram *program,
                          const GPtrArray *commands)
{
    g_autofree guint *signs = g_new0(guint, commands->len + 1);
    const char *best = NULL;
    guint most = 0;
    for (guint i = 0; i < commands->len; i++) {
        signs[i] = program->relevance(commands->pdata[i]);
        if (signs[i] > most)
            best = commands->pdata[i];
        most = MAX(most, signs[i]);
    }
    gboolean has_rival = FALSE;
    for (guint i = 0; best && i < commands->len; i++)
        has_rival |= 2 * signs[i] > most && !g_str_equal(best, commands->pdata[i]);
    if (has_rival)
        ry_import_note(import,
                       "several commands may start %s; the first of those that state most is read",
                       program->name);
    return best;
}

static void note_unknown_words(RyImport *import, const char *command)
{
    enum { MOST_NAMED = 8 };
    g_auto(GStrv) words = ry_shell_fields(command);
    g_autoptr(GString) names = g_string_new(NULL);
    for (guint i = 1, count = 0; words[0] && words[i] && count < MOST_NAMED; i++) {
        g_autofree char *name = ry_shell_unknown_name(words[i]);
        gboolean is_value = ry_is_flag_word(words[i - 1]) && !strchr(words[i - 1], '=');
        gboolean names_flags =
            name && g_regex_match_simple("arg|opt|flag|@", name, G_REGEX_CASELESS | G_REGEX_RAW, 0);
        if (name && strlen(words[i]) == strlen(name) + 2 && (!is_value || names_flags))
            g_string_append_printf(names, "%s$%s", count++ ? ", " : "", *name ? name : "(...)");
    }
    if (names->len > 0)
        ry_import_note_gap(import, "not known, and taken to add no flags: %s", names->str);
}

/* A shell loses them too, but the script was hardly meant so. */
static void note_stray_flags(RyImport *import, const GPtrArray *commands, const char *chosen)
{
    RyExamples stray = {0};
    for (guint i = 0; i < commands->len; i++) {
        const char *command = commands->pdata[i];
        if (command != chosen && ry_is_flag_word(command))
            ry_examples_add(&stray, "%.*s", (int)strspn(command, FLAG_LETTERS), command);
    }
    g_autofree char *list = ry_examples_list(&stray);
    if (stray.count > 0)
        ry_import_note_gap(import,
                           "lines of flags that a comment or a missing \\ cuts off from their "
                           "command are not read %s",
                           list);
}

gboolean ry_script_variables(GHashTable *variables, const RyImport *import, GError **error)
{
    for (char *const *pair = import->variables; pair && *pair; pair++) {
        gsize length = strcspn(*pair, "=");
        if (!(*pair)[length])
            return ry_refuse(error, "--env %s: expected NAME=VALUE, as in --env TP=8", *pair);
        g_hash_table_insert(variables, g_strndup(*pair, length), g_strdup(*pair + length + 1));
    }
    return TRUE;
}

/* Web pages and word processors put in no-break spaces, and make a flag's -- one long dash. */
static char *as_typed(const char *text)
{
    g_autoptr(GRegex) dash = g_regex_new(LONG_DASH, G_REGEX_RAW, 0, NULL);
    g_autoptr(GRegex) space = g_regex_new("\\xc2\\xa0", G_REGEX_RAW, 0, NULL);
    g_autofree char *spaced = g_regex_replace_literal(space, text, -1, 0, " ", 0, NULL);
    return g_regex_replace_literal(dash, spaced, -1, 0, "--", 0, NULL);
}

gboolean ry_script_has_flags(const char *text)
{
    return strstr(text, "--") || g_regex_match_simple(LONG_DASH, text, G_REGEX_RAW, 0);
}

/* These come between a launcher and its program, and their -n and -N are not the launcher's. */
static char *without_wrappers(const char *command)
{
    g_autoptr(GRegex) wrapper =
        g_regex_new("(?<![^\\s/])(numactl|nice|ionice)(\\s++(-\\S++|\\d\\S*+|all\\b)){1,32}+",
                    G_REGEX_RAW, 0, NULL);
    return g_regex_replace(wrapper, command, -1, 0, "\\1", 0, NULL);
}

/* mpirun's -N is the processes on each node, where srun's is the nodes. */
static char *in_sruns_words(const char *command)
{
    g_autoptr(GRegex) on_node = g_regex_new(
        "(?<![^\\s/"
        "])mpi(?:run|exec)(?:\\s++\\S++){0,256}?\\s++\\K--?(?:N|npernode|ppn)[\\s=]*+(?=\\d)",
        G_REGEX_RAW, 0, NULL);
    return g_regex_replace_literal(on_node, command, -1, 0, "--ntasks-per-node ", 0, NULL);
}

/* sbatch heeds only the directives before the first command. Later ones are another script's. */
static gboolean is_job(const char *script)
{
    return g_regex_match_simple("\\A(?:[ \\t]*+(?:#(?!SBATCH).*+)?\\n)*+#SBATCH", script,
                                G_REGEX_RAW, 0);
}

static GPtrArray *follow(const RyImport *import, const char *script, GHashTable *slurm,
                         GHashTable *variables, GHashTable *inputs, GError **error)
{
    g_autoptr(GHashTable) given = ry_shell_variables_new();
    g_hash_table_remove_all(variables);
    ry_allocation_define(variables, slurm, is_job(script));
    if (!ry_script_variables(given, import, error) ||
        !ry_script_variables(variables, import, error))
        return NULL;
    return ry_shell_read(import->name, script, variables, given, inputs, error);
}

/* A script that submits a job is followed twice, since the job's variables come from its size. */
static GPtrArray *read_commands(const RyImport *import, GHashTable *slurm, GHashTable *variables,
                                GHashTable *inputs, GError **error)
{
    g_autofree char *script = as_typed(import->text);
    g_autofree char *directives = ry_shell_directives(script);
    ry_arguments_add_flags(slurm, directives);
    g_autoptr(GPtrArray) commands = follow(import, script, slurm, variables, inputs, error);
    for (guint i = 0; commands && i < commands->len; i++) {
        if (g_str_has_prefix(commands->pdata[i], RY_SHELL_SUBMISSION)) {
            g_hash_table_remove_all(slurm);
            ry_arguments_add_flags(slurm, commands->pdata[i]);
            return follow(import, script, slurm, variables, inputs, error);
        }
    }
    return g_steal_pointer(&commands);
}

/* A container's manifest may list a command's words, each after a dash on a line of its own. */
static void join_list_items(GPtrArray *commands)
{
    g_autoptr(GString) list = g_string_new(NULL);
    for (guint i = 0, count = commands->len; i <= count; i++) {
        const char *line = i < count ? commands->pdata[i] : "";
        if (g_str_has_prefix(line, "- ")) {
            g_string_append(list, line + 1);
            *(char *)commands->pdata[i] = '\0';
        } else if (list->len > 0) {
            g_ptr_array_add(commands, g_strdup(list->str));
            g_string_truncate(list, 0);
        }
    }
}

/* Lines that are all flags are one command, without its program. */
static void join_flag_lines(GPtrArray *commands)
{
    for (guint i = 0; i < commands->len; i++)
        if (!ry_is_flag_word(commands->pdata[i]))
            return;
    g_ptr_array_add(commands, NULL);
    char *joined = g_strjoinv(" ", (GStrv)commands->pdata);
    g_ptr_array_set_size(commands, 0);
    g_ptr_array_add(commands, joined);
}

/* A file that is meant to be sourced leaves its flags in variables, for another's command. */
static gboolean join_variables(RyImport *import, GHashTable *variables, GPtrArray *commands,
                               GError **error)
{
    g_autoptr(GList) names = g_list_sort(g_hash_table_get_keys(variables), (GCompareFunc)strcmp);
    g_autoptr(GHashTable) earlier = ry_arguments_new();
    g_autoptr(GString) command = g_string_new(NULL);
    for (const GList *name = names; name; name = name->next) {
        const char *value = g_hash_table_lookup(variables, name->data);
        if (!g_regex_match_simple("(^|\\s)--\\w", value, G_REGEX_RAW, 0))
            continue;
        g_autoptr(GHashTable) own = ry_arguments_new();
        ry_arguments_add_flags(own, value);
        g_autoptr(GList) flags = g_list_sort(g_hash_table_get_keys(own), (GCompareFunc)strcmp);
        for (const GList *flag = flags; flag; flag = flag->next) {
            const RyArgument *one = g_hash_table_lookup(own, flag->data);
            const RyArgument *other = g_hash_table_lookup(earlier, flag->data);
            if (other && !g_str_equal(one->value, other->value))
                return ry_refuse(error,
                                 "%s:1: no command here uses the variables, and they give --%.60s "
                                 "two values; add one, such as 'python pretrain_gpt.py $%.60s'",
                                 import->name, one->name, (const char *)name->data);
        }
        ry_arguments_add_flags(earlier, value);
        g_string_append_printf(command, " %s", value);
    }
    g_ptr_array_add(commands, g_strdup(command->str));
    return TRUE;
}

gboolean ry_launch_read_script(RyLaunch *launch, const RyLaunchProgram *program, RyImport *import,
                               GError **error)
{
    *launch = (RyLaunch){.import = import, .arguments = ry_arguments_new()};
    g_autoptr(GHashTable) slurm = ry_arguments_new();
    g_autoptr(GHashTable) variables = ry_shell_variables_new();
    g_autoptr(GHashTable) inputs = ry_shell_variables_new();
    g_autoptr(GPtrArray) commands = read_commands(import, slurm, variables, inputs, error);
    if (!commands)
        return FALSE;
    join_list_items(commands);
    join_flag_lines(commands);
    const char *command = choose(import, program, commands);
    if (!command) {
        if (!join_variables(import, variables, commands, error))
            return FALSE;
        command = choose(import, program, commands);
        ry_import_note(import, "no command starts %s, so the flags of all variables are read",
                       program->name);
    }
    if (g_regex_match_simple("^[ \\t]*+(source|\\.) ", import->text,
                             G_REGEX_RAW | G_REGEX_MULTILINE, 0))
        ry_import_note_gap(import, "files that the script sources are not read; put their text in "
                                   "its place to have them read");
    if (!command)
        return ry_refuse(error, "%s:1: no command here has %s's flags, such as %s", import->name,
                         program->name, program->expected);
    note_unknown_words(import, command);
    note_stray_flags(import, commands, command);
    launch->command = g_strdup(command);
    launch->inputs = g_strdup(g_hash_table_lookup(inputs, command));
    g_autofree char *unwrapped = without_wrappers(command);
    g_autofree char *own = in_sruns_words(unwrapped);
    ry_arguments_add_flags(launch->arguments, own);
    ry_allocation_add_world(launch->arguments, slurm);
    return TRUE;
}
