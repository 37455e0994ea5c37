/* Simple commands: assignments, redirections, built-ins and calls. */
#include <string.h>

#include "formats/shell/internal.h"

static void read_array(RyShell *shell, GString *value)
{
    for (ry_shell_skip_space(shell, TRUE); !shell->error && !ry_shell_take(shell, ")");
         ry_shell_skip_space(shell, TRUE)) {
        if (!*shell->at)
            ry_shell_refuse(shell, "a closing ) is missing");
        ry_shell_expand(shell, " \t\n)", g_string_append_c(value, ' '));
    }
}

/* Where the element cannot be found, a list of flags gains an unknown word, and any other array
 * becomes unknown. */
static char *with_element(RyShell *shell, const char *array, const char *index, const char *value)
{
    g_auto(GStrv) elements = ry_shell_fields(array);
    gint64 place = 0;
    guint count = g_strv_length(elements);
    if (!ry_shell_calculate(shell->variables, index, &place) || place < 0 || place > count)
        return g_strconcat(strstr(array, "--") ? array : "", strstr(array, "--") ? " " : "",
                           RY_SHELL_UNKNOWN RY_SHELL_END, NULL);
    if (place == count)
        return g_strconcat(array, " ", value, NULL);
    g_free(elements[place]);
    elements[place] = g_strdup(value);
    return g_strjoinv(" ", elements);
}

static gboolean take_element(RyShell *shell, const char *name)
{
    const char *end = shell->at + strcspn(shell->at, "] \t\n");
    if (*shell->at != '[' || !g_str_has_prefix(end, "]="))
        return FALSE;
    g_autofree char *index = g_strndup(shell->at + 1, (gsize)(end - shell->at - 1));
    shell->at = end + strlen("]=");
    g_autofree char *value = ry_shell_read_word(shell, RY_SHELL_WORD_ENDS);
    const char *old = g_hash_table_lookup(shell->variables, name);
    g_autofree char *array = with_element(shell, old ? old : "", index + (*index == '$'), value);
    if (ry_shell_spend(shell, strlen(array)))
        ry_shell_assign(shell, name, array);
    return TRUE;
}

/* `hidden`, unless NULL, gets the value that the variable had. */
static gboolean take_assignment(RyShell *shell, GHashTable *hidden)
{
    const char *start = shell->at;
    g_autofree char *name = g_strndup(start, ry_shell_name_length(start));
    shell->at += strlen(name);
    if (*name && take_element(shell, name))
        return TRUE;
    gboolean appends = *name && ry_shell_take(shell, "+=");
    if (!appends && !(*name && ry_shell_take(shell, "="))) {
        shell->at = start;
        return FALSE;
    }
    const char *old = g_hash_table_lookup(shell->variables, name);
    if (ry_shell_spend(shell, old ? strlen(old) : 0) && hidden &&
        !g_hash_table_contains(hidden, name))
        g_hash_table_insert(hidden, g_strdup(name), g_strdup(old));
    g_autoptr(GString) value = g_string_new(appends ? old : NULL);
    if (ry_shell_take(shell, "("))
        read_array(shell, value);
    else
        ry_shell_expand(shell, RY_SHELL_WORD_ENDS, value);
    ry_shell_assign(shell, name, value->str);
    return TRUE;
}

/* `output` takes the name of a file that standard output goes to. */
static gboolean take_redirection(RyShell *shell, char **output)
{
    const char *sign = shell->at + (g_ascii_isdigit(*shell->at) || *shell->at == '&');
    if (*sign != '<' && *sign != '>')
        return FALSE;
    gboolean is_document = strspn(sign, "<") == 2;
    gboolean is_output = *sign == '>' && *shell->at != '2' && sign[1] != '&';
    shell->at = sign + strspn(sign, "<>&-");
    if (*shell->at == '(') {
        ry_shell_run_command(shell);
        return TRUE;
    }
    const char *start = shell->at;
    g_autofree char *target = ry_shell_read_word(shell, RY_SHELL_WORD_ENDS);
    if (is_document) {
        g_autofree char *written = g_strndup(start, (gsize)(shell->at - start));
        RyShellDocument document = {.end = g_steal_pointer(&target),
                                    .is_quoted = strpbrk(written, "\"'\\") != NULL,
                                    .strips_tabs = sign[2] == '-'};
        g_ptr_array_add(shell->documents, g_memdup2(&document, sizeof document));
    } else if (is_output) {
        shell->is_appending = sign[1] == '>';
        g_free(*output);
        *output = g_steal_pointer(&target);
    }
    return TRUE;
}

/* Notes a command. In `srun ... bash -c TEXT`, what precedes the text is a command of its own. */
static void record(RyShell *shell, GStrv words)
{
    for (guint i = 1; words[i] && words[i + 1]; i++) {
        gboolean is_option = g_str_equal(words[i], "-c") || g_str_equal(words[i], "-lc");
        if (is_option && g_str_has_suffix(words[i - 1], "sh")) {
            char *text = g_steal_pointer(&words[i + 1]);
            g_ptr_array_add(shell->commands, g_strjoinv(" ", words));
            words[i + 1] = text;
            ry_shell_run_text(shell, text);
            return;
        }
    }
    ry_shell_add_command(shell, g_strjoinv(" ", words));
}

static RyShellTruth perform(RyShell *shell, GStrv words, const guint8 *splits, guint count)
{
    /* These launch nothing, and are taken to succeed. */
    static const char *const SILENT[] = {"echo",   "printf", ":",      "true", "cd", "mkdir",
                                         "source", ".",      "export", "set",  NULL};
    const char *function = g_hash_table_lookup(shell->functions, words[0]);
    if (g_str_equal(words[0], "[") || g_str_equal(words[0], "test"))
        return ry_shell_decide(shell, words + 1, count - 1 - (count > 1 && *words[0] == '['));
    if (g_str_equal(words[0], "set") && g_strcmp0(words[1], "--") == 0)
        ry_shell_set_arguments(shell, words + 2, splits + 2);
    if (g_strv_contains(SILENT, words[0]))
        return RY_SHELL_YES;
    if (g_str_equal(words[0], "false"))
        return RY_SHELL_NO;
    /* A guard that fails says nothing of the launch, and may rest on a variable that seems unset.
     */
    gboolean fails =
        g_str_equal(words[0], "return") && count > 1 && *words[1] > '0' && *words[1] <= '9';
    if (g_str_equal(words[0], "exit") || fails) {
        shell->has_exited = TRUE;
    } else if (g_str_equal(words[0], "return")) {
        ry_shell_jump(shell, RY_SHELL_RETURN);
    } else if (g_str_equal(words[0], "read")) {
        for (guint i = 1; i < count; i++)
            if (*words[i] && ry_shell_name_length(words[i]) == strlen(words[i]))
                ry_shell_assign(shell, words[i], RY_SHELL_UNKNOWN RY_SHELL_END);
    } else if (g_str_equal(words[0], "break") || g_str_equal(words[0], "continue")) {
        ry_shell_jump(shell, *words[0] == 'b' ? RY_SHELL_BREAK : RY_SHELL_CONTINUE);
    } else if (g_str_equal(words[0], "unset")) {
        for (guint i = 1; i < count; i++)
            g_hash_table_remove(shell->variables, words[i]);
    } else if (g_str_equal(words[0], "eval")) {
        g_autofree char *text = g_strjoinv(" ", words + 1);
        ry_shell_run_text(shell, g_strdelimit(text, "\n", ' '));
    } else if (g_str_equal(words[0], "let")) {
        for (guint i = 1; i < count; i++)
            ry_shell_let(shell, words[i]);
    } else if (g_str_equal(words[0], "shift")) {
        ry_shell_shift(shell, words[1]);
    } else if (function) {
        ry_shell_call(shell, function, words + 1, splits + 1);
    } else {
        record(shell, words);
    }
    shell->cause = (RyShellCause){0};
    return RY_SHELL_MAYBE;
}

/* Whether the shell splits what this word of the script expands to: it does unless the word is
 * quoted, and even then for the elements of an array. */
static guint8 is_split(const char *start, const char *end)
{
    g_autofree char *word = g_strndup(start, (gsize)(end - start));
    return !strpbrk(word, "\"'\\") || strstr(word, "[@]") || strstr(word, "${@:");
}

/* In a function, declare does what local does, unless it is told to be global or only to print. */
static gboolean makes_local(const GPtrArray *words)
{
    if (words->len == 0 || !g_str_equal(words->pdata[0], "declare"))
        return words->len > 0 && g_str_equal(words->pdata[0], "local");
    const char *options = words->len > 1 ? words->pdata[1] : "";
    return *options != '-' || !strpbrk(options, "gpfF");
}

RyShellTruth ry_shell_run_simple(RyShell *shell)
{
    static const char *const DECLARERS[] = {"export", "local", "declare", "readonly", "env", NULL};
    g_autoptr(GPtrArray) words = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GByteArray) splits = g_byte_array_new();
    g_autofree char *output = NULL;
    g_autoptr(GHashTable) hidden = ry_shell_variables_new(); /* by assignments before the command */
    for (ry_shell_skip_space(shell, FALSE); !shell->error; ry_shell_skip_space(shell, FALSE)) {
        gboolean may_assign = words->len == 0 || g_strv_contains(DECLARERS, words->pdata[0]);
        if (makes_local(words))
            ry_shell_hide(shell);
        if (take_redirection(shell, &output) ||
            (may_assign && take_assignment(shell, words->len ? NULL : hidden)))
            continue;
        if (strchr(RY_SHELL_WORD_ENDS, *shell->at))
            break;
        const char *start = shell->at;
        g_ptr_array_add(words, ry_shell_read_word(shell, RY_SHELL_WORD_ENDS));
        g_byte_array_append(splits, &(guint8){is_split(start, shell->at)}, 1);
    }
    guint count = words->len;
    g_ptr_array_add(words, NULL);
    if (count == 0 || shell->is_skipping || shell->error)
        return RY_SHELL_YES;
    RyShellTruth truth = ry_shell_give_documents(shell, (GStrv)words->pdata, output)
                             ? RY_SHELL_MAYBE
                             : perform(shell, (GStrv)words->pdata, splits->data, count);
    /* A document that the command runs is followed only at the end of the line. */
    if (shell->documents->len == 0)
        ry_shell_restore(shell, hidden);
    return truth;
}
