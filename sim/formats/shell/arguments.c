/* The arguments of the script and of its functions, which are the variables 1, 2 and so on, and @.
 * The script's own are those that the user gave, so some may be missing. A call restores them,
 * and the variables that it made local. */
#include <string.h>

#include "formats/shell/internal.h"

enum { LAST_POSITION = 4096 };

#define ALL "@"

static guint position_of(const char *name)
{
    guint64 position = 0;
    if (g_ascii_isdigit(*name))
        g_ascii_string_to_unsigned(name, 10, 1, LAST_POSITION, &position, NULL);
    return (guint)position;
}

/* Removes the arguments from the variables. The result has @ first, and NULL for each that is
 * unset. */
static GPtrArray *take_arguments(RyShell *shell)
{
    GPtrArray *arguments = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_set_size(arguments, 1);
    GHashTableIter iterator;
    gpointer name = NULL;
    gpointer value = NULL;
    g_hash_table_iter_init(&iterator, shell->variables);
    ry_shell_spend(shell, g_hash_table_size(shell->variables));
    while (g_hash_table_iter_next(&iterator, &name, &value)) {
        guint position = position_of(name);
        if (position == 0 && !g_str_equal(name, ALL))
            continue;
        g_ptr_array_set_size(arguments, (int)MAX(arguments->len, position + 1));
        g_free(arguments->pdata[position]);
        arguments->pdata[position] = g_strdup(value);
        ry_shell_spend(shell, strlen(value));
        g_hash_table_iter_remove(&iterator);
    }
    ry_shell_spend(shell, arguments->len);
    return arguments;
}

static void put_arguments(RyShell *shell, const GPtrArray *arguments)
{
    for (guint i = 0; i < arguments->len && i <= LAST_POSITION; i++)
        if (arguments->pdata[i])
            g_hash_table_insert(shell->variables, i ? g_strdup_printf("%u", i) : g_strdup(ALL),
                                g_strdup(arguments->pdata[i]));
}

static void join_all(GPtrArray *arguments)
{
    GString *all = g_string_new(NULL);
    for (guint i = 1; i < arguments->len; i++)
        if (arguments->pdata[i])
            g_string_append_printf(all, "%s%s", all->len ? " " : "", (char *)arguments->pdata[i]);
    g_free(arguments->pdata[0]);
    arguments->pdata[0] = g_string_free(all, FALSE);
}

/* Whether `word` is what "$@" or "$*" expands to, which stands for several arguments. */
static gboolean is_all(const char *word, const GPtrArray *arguments)
{
    return (arguments->len > 1 && g_strcmp0(word, arguments->pdata[0]) == 0) ||
           g_str_equal(word, RY_SHELL_UNSET ALL RY_SHELL_END) ||
           g_str_equal(word, RY_SHELL_UNSET "*" RY_SHELL_END);
}

static void pass(RyShell *shell, char *const *values, guint count, GPtrArray *inner)
{
    for (guint i = 0; i < count; i++)
        if (ry_shell_spend(shell, 1 + (values[i] ? strlen(values[i]) : 0)))
            g_ptr_array_add(inner, g_strdup(values[i]));
}

void ry_shell_hide(RyShell *shell)
{
    g_autofree char *name = g_strndup(shell->at, ry_shell_name_length(shell->at));
    const char *value = g_hash_table_lookup(shell->variables, name);
    if (!shell->hidden || shell->is_skipping || g_hash_table_contains(shell->hidden, name) ||
        !ry_shell_spend(shell, value ? strlen(value) : 0))
        return;
    g_hash_table_insert(shell->hidden, g_strdup(name), g_strdup(value));
    /* It starts unset, though a value given here may use the outer one. */
    if (shell->at[strlen(name)] != '=')
        g_hash_table_remove(shell->variables, name);
}

static void restore(gpointer name, gpointer value, gpointer variables)
{
    if (value)
        g_hash_table_insert(variables, g_strdup(name), g_strdup(value));
    else
        g_hash_table_remove(variables, name);
}

void ry_shell_restore(RyShell *shell, GHashTable *hidden)
{
    g_hash_table_foreach(hidden, restore, shell->variables);
}

static void run_with_locals(RyShell *shell, const char *body)
{
    GHashTable *callers = shell->hidden;
    g_autoptr(GHashTable) hidden = ry_shell_variables_new();
    shell->hidden = hidden;
    ry_shell_run_function(shell, body);
    shell->hidden = callers;
    ry_shell_restore(shell, hidden);
}

/* `outer` are the arguments that have just been taken away. */
static void put_words(RyShell *shell, char *const *words, const guint8 *splits,
                      const GPtrArray *outer)
{
    g_autoptr(GPtrArray) inner = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(inner, NULL);
    for (guint w = 0; words[w]; w++) {
        if (*words[w] && is_all(words[w], outer)) {
            pass(shell, (char **)outer->pdata + 1, outer->len - 1, inner);
        } else if (splits[w]) {
            g_auto(GStrv) fields = ry_shell_fields(words[w]);
            pass(shell, fields, g_strv_length(fields), inner);
        } else {
            pass(shell, &words[w], 1, inner);
        }
    }
    if (inner->len > 1)
        join_all(inner);
    put_arguments(shell, inner);
}

void ry_shell_call(RyShell *shell, const char *body, char *const *words, const guint8 *splits)
{
    g_autoptr(GPtrArray) outer = take_arguments(shell);
    put_words(shell, words, splits, outer);
    run_with_locals(shell, body);
    g_ptr_array_unref(take_arguments(shell));
    put_arguments(shell, outer);
}

/* Words that are not known are taken to be the old arguments in another order, as getopt's are. */
void ry_shell_set_arguments(RyShell *shell, char *const *words, const guint8 *splits)
{
    /* A list that is built by appending starts with its own unset variable. */
    if (*words && **words && ry_shell_is_empty(*words) && !strstr(*words, ALL) && words[1]) {
        words++;
        splits++;
    }
    for (char *const *word = words; *word; word++) {
        if (!ry_shell_is_known(*word)) {
            if (!strstr(*word, RY_SHELL_UNSET ALL))
                ry_shell_forget_arguments(shell);
            return;
        }
    }
    g_autoptr(GPtrArray) outer = take_arguments(shell);
    put_words(shell, words, splits, outer);
}

void ry_shell_append_arguments(RyShell *shell, guint first, GString *out)
{
    g_autoptr(GPtrArray) arguments = take_arguments(shell);
    for (guint i = first; i < arguments->len; i++) {
        g_string_append(out, i > first ? " " : "");
        if (arguments->pdata[i])
            g_string_append(out, arguments->pdata[i]);
        else
            g_string_append_printf(out, RY_SHELL_UNSET "%u" RY_SHELL_END, i);
    }
    put_arguments(shell, arguments);
}

guint ry_shell_argument_count(RyShell *shell)
{
    g_autoptr(GPtrArray) arguments = take_arguments(shell);
    put_arguments(shell, arguments);
    return arguments->len - 1;
}

void ry_shell_forget_arguments(RyShell *shell)
{
    g_autoptr(GPtrArray) arguments = take_arguments(shell);
    for (guint i = 1; i < arguments->len; i++) {
        g_free(arguments->pdata[i]);
        arguments->pdata[i] = g_strdup(RY_SHELL_UNKNOWN RY_SHELL_END);
    }
    if (arguments->pdata[0] && arguments->len > 1)
        join_all(arguments);
    put_arguments(shell, arguments);
}

void ry_shell_shift(RyShell *shell, const char *count)
{
    gint64 places = 1;
    if (count && !ry_shell_calculate(shell->variables, count, &places)) {
        ry_shell_forget_arguments(shell);
        return;
    }
    g_autoptr(GPtrArray) arguments = take_arguments(shell);
    gboolean has_all = arguments->pdata[0] && arguments->len > 1;
    if (places > 0 && arguments->len > 1)
        g_ptr_array_remove_range(arguments, 1, (guint)MIN(places, arguments->len - 1));
    if (has_all)
        join_all(arguments);
    put_arguments(shell, arguments);
}
