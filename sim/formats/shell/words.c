/* Spaces, words, quotes and expansions. */
#include <string.h>

#include "base/error.h"
#include "base/input.h"
#include "formats/shell/internal.h"

#define MOST_NESTING 64
#define MOST_MIB 32

#define OUTPUT RY_SHELL_UNKNOWN RY_SHELL_END

void ry_shell_refuse(RyShell *shell, const char *problem)
{
    if (shell->error)
        return;
    guint line = ry_input_line_at(shell->script, shell->statement);
    ry_refuse(&shell->error, "%s:%u: %s", shell->name, line, problem);
}

gboolean ry_shell_spend(RyShell *shell, gsize bytes)
{
    shell->spent += bytes;
    if (shell->spent > (gsize)MOST_MIB << 20)
        ry_shell_refuse(shell,
                        "the script expands past the limit of " G_STRINGIFY(MOST_MIB) " MiB");
    return !shell->error;
}

gboolean ry_shell_enter(RyShell *shell)
{
    /* Each step costs this much of the budget, so that many small steps also exhaust it. */
    enum { STEP_BYTES = 64 };
    if (shell->depth >= MOST_NESTING)
        ry_shell_refuse(shell, "nesting is past the limit of " G_STRINGIFY(MOST_NESTING));
    if (!ry_shell_spend(shell, STEP_BYTES))
        return FALSE;
    shell->depth++;
    return TRUE;
}

gboolean ry_shell_is_known(const char *text)
{
    return !strpbrk(text, RY_SHELL_UNSET RY_SHELL_UNKNOWN);
}

char *ry_shell_unknown(const char *name)
{
    return g_strconcat(RY_SHELL_UNKNOWN, name, RY_SHELL_END, NULL);
}

char *ry_shell_unknown_name(const char *text)
{
    const char *mark = strpbrk(text, RY_SHELL_UNSET RY_SHELL_UNKNOWN);
    return mark ? g_strndup(mark + 1, strcspn(mark + 1, RY_SHELL_END)) : NULL;
}

static gboolean is_one_mark(const char *text)
{
    const char *end = strchr(text, *RY_SHELL_END);
    return (*text == *RY_SHELL_UNSET || *text == *RY_SHELL_UNKNOWN) && end && !end[1];
}

gboolean ry_shell_is_empty(const char *text)
{
    return !*text || (*text == *RY_SHELL_UNSET && is_one_mark(text));
}

GStrv ry_shell_fields(const char *text)
{
    static const char SPACE[] = " \t\n";
    g_autoptr(GStrvBuilder) fields = g_strv_builder_new();
    for (text += strspn(text, SPACE); *text; text += strspn(text, SPACE)) {
        g_autofree char *field = g_strndup(text, strcspn(text, SPACE));
        g_strv_builder_add(fields, field);
        text += strlen(field);
    }
    return g_strv_builder_end(fields);
}

void ry_shell_assign(RyShell *shell, const char *name, const char *value)
{
    if (shell->is_skipping)
        return;
    const char *given = ry_shell_is_known(value) ? NULL : g_hash_table_lookup(shell->given, name);
    value = given ? given : value;
    /* A message should name the variable that the flag uses, not the $3 behind it. */
    g_hash_table_insert(shell->variables, g_strdup(name),
                        is_one_mark(value) ? g_strdup_printf("%c%s" RY_SHELL_END, *value, name)
                                           : g_strdup(value));
}

static gboolean close_with(RyShell *shell, char closer)
{
    if (*shell->at == closer) {
        shell->at++;
        return TRUE;
    }
    g_autofree char *problem = g_strdup_printf("a closing %c is missing", closer);
    ry_shell_refuse(shell, problem);
    return FALSE;
}

static char *read_name(RyShell *shell, gboolean is_braced)
{
    const char *start = shell->at;
    if (*start && (strchr("@*#?$!-", *start) || (g_ascii_isdigit(*start) && !is_braced)))
        shell->at++;
    else
        while (g_ascii_isalnum(*shell->at) || *shell->at == '_')
            shell->at++;
    return g_strndup(start, (gsize)(shell->at - start));
}

static char *value_of(RyShell *shell, const char *name)
{
    const char *value = g_hash_table_lookup(shell->variables, name);
    if (value)
        return g_strdup(shell->is_skipping || !ry_shell_spend(shell, strlen(value)) ? "" : value);
    return g_strconcat(RY_SHELL_UNSET, name, RY_SHELL_END, NULL);
}

/* Takes `value`, and reads the rest of "[index]". */
static char *element_of(RyShell *shell, char *value)
{
    g_autoptr(GString) index = g_string_new(NULL);
    ry_shell_expand(shell, "]", index);
    if (!close_with(shell, ']') || g_str_equal(index->str, "@") || g_str_equal(index->str, "*"))
        return value;
    g_auto(GStrv) elements = ry_shell_fields(value);
    g_free(value);
    gint64 number = 0;
    gboolean exists = ry_shell_calculate(shell->variables, index->str, &number) && number >= 0 &&
                      number < g_strv_length(elements);
    return g_strdup(exists ? elements[number] : OUTPUT);
}

static void expand_braces(RyShell *shell, GString *out)
{
    g_autofree char *name = read_name(shell, TRUE);
    g_autofree char *value = value_of(shell, name);
    if (*shell->at == '[') {
        shell->at++;
        value = element_of(shell, value);
    }
    gboolean has_colon = *shell->at == ':';
    shell->at += has_colon;
    char sign = *shell->at;
    shell->at += sign && strchr("-=+?", sign);
    g_autoptr(GString) word = g_string_new(NULL);
    ry_shell_expand(shell, "}", word);
    close_with(shell, '}');
    gboolean is_absent = ry_shell_is_empty(value) && (has_colon || *value);
    if (sign == '=' && is_absent)
        ry_shell_assign(shell, name, word->str);
    guint64 first = 0;
    g_autofree char *modified = !has_colon && sign && strchr("#%/,^", sign)
                                    ? ry_shell_modify(shell, value, word->str)
                                    : NULL;
    if (sign == '-' || sign == '=')
        g_string_append(out, is_absent ? word->str : value);
    else if (sign == '+')
        g_string_append(out, is_absent ? "" : word->str);
    else if (sign == '}' || sign == '?')
        g_string_append(out, value);
    else if (modified)
        g_string_append(out, modified);
    else if (g_str_equal(name, "@") && has_colon &&
             g_ascii_string_to_unsigned(word->str, 10, 1, G_MAXUINT, &first, NULL))
        ry_shell_append_arguments(shell, (guint)first, out);
    else
        g_string_append_printf(out, RY_SHELL_UNKNOWN "%s" RY_SHELL_END, name);
}

void ry_shell_expand_brackets(RyShell *shell, GString *out)
{
    for (gsize open = 1; open > 0 && !shell->error;) {
        ry_shell_expand(shell, "()", out);
        char bracket = *shell->at;
        if (bracket == '(') {
            shell->at++;
            open++;
        } else if (close_with(shell, ')')) {
            open--;
        }
        if (open > 0 && bracket)
            g_string_append_c(out, bracket);
    }
}

/* Of all that $(...) may hold, only arithmetic and plain text have a result that can be known. */
static void append_output(RyShell *shell, const char *command, GString *out)
{
    const char *sum = g_str_has_prefix(command, "expr ") ? command + strlen("expr ") : command;
    gint64 value = 0;
    g_autofree char *unknown = ry_shell_unknown_name(command);
    g_autofree char *printed = ry_shell_printed_by(command);
    if (printed)
        g_string_append(out, printed);
    else if ((sum != command || *command == '(') &&
             ry_shell_calculate(shell->variables, sum, &value))
        g_string_append_printf(out, "%" G_GINT64_FORMAT, value);
    else
        g_string_append_printf(out, RY_SHELL_UNKNOWN "%s" RY_SHELL_END, unknown ? unknown : "");
    if (*command == '(')
        ry_shell_let(shell, command);
}

/* JOB=$(sbatch ...) keeps a job's number, and also starts the job. The ) has just been passed. */
static void follow_submission(RyShell *shell, const char *start)
{
    if (!shell->commands || shell->is_skipping || shell->error)
        return;
    g_autofree char *command = g_strndup(start, (gsize)(shell->at - 1 - start));
    g_autofree char *line = g_strndup(command, strcspn(command, "\n"));
    if (ry_shell_spend(shell, strlen(command)) &&
        (g_str_has_prefix(g_strchug(line), "sbatch") || strstr(line, "| sbatch")))
        ry_shell_run_text(shell, command);
}

static void expand_dollar(RyShell *shell, GString *out)
{
    if (*shell->at == '{') {
        shell->at++;
        expand_braces(shell, out);
    } else if (*shell->at == '(') {
        shell->at++;
        const char *start = shell->at;
        g_autoptr(GString) command = g_string_new(NULL);
        ry_shell_expand_brackets(shell, command);
        follow_submission(shell, start);
        append_output(shell, command->str, out);
    } else {
        g_autofree char *name = read_name(shell, FALSE);
        g_autofree char *value = *name ? value_of(shell, name) : g_strdup("$");
        g_string_append(out, value);
    }
}

static void expand_escape(RyShell *shell, gboolean is_quoted, GString *out)
{
    /* Spaces after a line's last backslash come from pasting, and are ignored. */
    gsize spaces = strspn(shell->at, " \t");
    if (shell->at[spaces] == '\n')
        shell->at += spaces + 1;
    else if (*shell->at && (!is_quoted || strchr("$`\"\\", *shell->at)))
        g_string_append_c(out, *shell->at++);
    else if (is_quoted)
        g_string_append_c(out, '\\');
}

static void expand(RyShell *shell, const char *stops, gboolean is_quoted, GString *out)
{
    if (!ry_shell_enter(shell))
        return;
    while (*shell->at && !strchr(stops, *shell->at) && !shell->error) {
        char next = *shell->at++;
        if (next == '\\') {
            expand_escape(shell, is_quoted, out);
        } else if (next == '$') {
            expand_dollar(shell, out);
        } else if (next == '`') {
            g_autoptr(GString) command = g_string_new(NULL);
            expand(shell, "`", FALSE, command);
            close_with(shell, '`');
            append_output(shell, command->str, out);
        } else if (next == '"' && !is_quoted) {
            expand(shell, "\"", TRUE, out);
            close_with(shell, '"');
        } else if (next == '\'' && !is_quoted) {
            while (*shell->at && *shell->at != '\'')
                g_string_append_c(out, *shell->at++);
            close_with(shell, '\'');
        } else {
            g_string_append_c(out, next);
        }
    }
    shell->depth--;
}

void ry_shell_expand(RyShell *shell, const char *stops, GString *out)
{
    expand(shell, stops, FALSE, out);
}

gboolean ry_shell_expand_text(RyShell *shell, const char *text, GString *out)
{
    if (!ry_shell_spend(shell, strlen(text)))
        return FALSE;
    const char *at = shell->at;
    shell->at = text;
    expand(shell, "", TRUE, out);
    shell->at = at;
    gboolean is_whole = !shell->error;
    if (shell->spent <= (gsize)MOST_MIB << 20)
        g_clear_error(&shell->error);
    return is_whole;
}

char *ry_shell_substitute(const char *text, GHashTable *variables)
{
    enum { MOST_BYTES = 8 << 10 };
    g_autofree char *plain =
        g_strdelimit(g_strdup(text), RY_SHELL_UNSET RY_SHELL_UNKNOWN RY_SHELL_END, ' ');
    if (!strchr(plain, '$'))
        return g_steal_pointer(&plain);
    g_autoptr(GHashTable) given = g_hash_table_new(g_str_hash, g_str_equal);
    /* A file may have many values, so each starts with most of a script's budget spent. */
    RyShell shell = {.name = "",
                     .script = plain,
                     .statement = plain,
                     .variables = variables,
                     .given = given,
                     .spent = ((gsize)MOST_MIB << 20) - MOST_BYTES};
    g_autoptr(GString) out = g_string_new(NULL);
    gboolean is_whole = ry_shell_expand_text(&shell, plain, out);
    g_clear_error(&shell.error);
    return g_strdup(is_whole ? out->str : OUTPUT);
}

gboolean ry_shell_take(RyShell *shell, const char *sign)
{
    if (strncmp(shell->at, sign, strlen(sign)) != 0)
        return FALSE;
    shell->at += strlen(sign);
    return TRUE;
}

void ry_shell_skip_space(RyShell *shell, gboolean past_lines)
{
    for (;;) {
        shell->at += strspn(shell->at, " \t");
        if (*shell->at == '#')
            shell->at += strcspn(shell->at, "\n");
        else if (*shell->at == '\\' && shell->at[1 + strspn(shell->at + 1, " \t")] == '\n')
            shell->at += strcspn(shell->at, "\n") + 1;
        else if (past_lines && ry_shell_take(shell, "\n"))
            ry_shell_read_documents(shell);
        else
            return;
    }
}

char *ry_shell_read_word(RyShell *shell, const char *ends)
{
    GString *word = g_string_new(NULL);
    ry_shell_skip_space(shell, FALSE);
    ry_shell_expand(shell, ends, word);
    return g_string_free(word, FALSE);
}

gsize ry_shell_name_length(const char *text)
{
    return strspn(text, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "_");
}
