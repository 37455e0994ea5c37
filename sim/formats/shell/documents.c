/* Here-documents. One is followed as a script if a shell or a scheduler is given it, at once or
 * through a file; any other is only text. */
#include <string.h>

#include "formats/shell/internal.h"

void ry_shell_document_free(gpointer data)
{
    RyShellDocument *document = data;
    g_free(document->end);
    g_free(document->runner);
    g_free(document->variable);
    g_free(document);
}

/* The names of files cannot be those of variables, so they share the table and its branches. */
static char *file_variable(const char *path)
{
    return g_strconcat(RY_SHELL_FILE, path + (g_str_has_prefix(path, "./") ? 2 : 0), NULL);
}

void ry_shell_add_command(RyShell *shell, char *command)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (guint i = 0; i < shell->files->len && ry_shell_spend(shell, strlen(command)); i++) {
        const char *name = shell->files->pdata[i];
        const char *own = g_hash_table_lookup(shell->variables, name);
        if (own && strstr(command, name + strlen(RY_SHELL_FILE)) &&
            ry_shell_spend(shell, strlen(own)))
            g_string_append(text, own);
    }
    if (text->len > 0 && !g_hash_table_contains(shell->inputs, command))
        g_hash_table_insert(shell->inputs, g_strdup(command), g_strdup(text->str));
    g_ptr_array_add(shell->commands, command);
}

static gboolean is_runner(const char *word)
{
    static const char *const RUNNERS[] = {"sbatch", "bash", "sh",     "zsh", "ssh",
                                          "qsub",   "bsub", "source", ".",   NULL};
    const char *slash = strrchr(word, '/');
    return g_strv_contains(RUNNERS, slash ? slash + 1 : word);
}

/* sbatch takes its options from the script's directives, and then from its command line. */
static void run_job(RyShell *shell, const char *runner, const char *script)
{
    if (g_str_has_prefix(runner, "sbatch")) {
        g_autofree char *directives = ry_shell_directives(script);
        g_ptr_array_add(shell->commands, g_strconcat(RY_SHELL_SUBMISSION, directives,
                                                     runner + strlen("sbatch"), NULL));
    }
    gboolean had_exited = shell->has_exited;
    ry_shell_run_text(shell, script);
    shell->has_exited = had_exited;
}

char *ry_shell_directives(const char *script)
{
    static const char SIGN[] = RY_SHELL_SUBMISSION;
    GString *options = g_string_new(NULL);
    for (const char *at = script; *at; at += strcspn(at, "\n")) {
        at += strspn(at, "\n");
        if (strncmp(at, SIGN, strlen(SIGN)) == 0)
            g_string_append_len(g_string_append_c(options, ' '), at + strlen(SIGN),
                                (gssize)strcspn(at + strlen(SIGN), "#\n"));
    }
    return g_string_free(options, FALSE);
}

gboolean ry_shell_give_documents(RyShell *shell, char *const *words, const char *output)
{
    g_autofree char *command = g_strjoinv(" ", (GStrv)words);
    const char *last = words[g_strv_length((GStrv)words) - 1];
    gboolean runs = is_runner(words[0]) || (is_runner(last) && g_str_has_suffix(last, "sh"));
    for (guint i = 0; i < shell->documents->len; i++) {
        RyShellDocument *document = shell->documents->pdata[i];
        if (!ry_shell_spend(shell, 1 + strlen(command)) || document->runner || document->variable)
            continue;
        if (runs)
            document->runner = g_strdup(command);
        else if (g_str_equal(words[0], "read"))
            document->variable = g_strdup(last);
        else if (output || g_str_equal(words[0], "tee"))
            document->variable = file_variable(g_str_equal(words[0], "tee") ? last : output);
        document->appends = output && shell->is_appending;
    }
    for (char *const *word = words; *word && (runs || word == words); word++) {
        g_autofree char *name = file_variable(*word);
        const char *script = g_hash_table_lookup(shell->variables, name);
        if (script && ry_shell_enter(shell)) {
            g_autofree char *own = g_strdup(script);
            run_job(shell, command, own);
            shell->depth--;
            return TRUE;
        }
    }
    return FALSE;
}

static char *read_body(RyShell *shell, const RyShellDocument *document)
{
    GString *body = g_string_new(NULL);
    for (gboolean ended = FALSE; *shell->at && !ended; ry_shell_take(shell, "\n")) {
        g_autofree char *line = g_strndup(shell->at, strcspn(shell->at, "\n"));
        const char *text = line + (document->strips_tabs ? strspn(line, "\t") : 0);
        gsize length = body->len;
        g_string_append_printf(body, "%s\n", text);
        shell->at += strlen(line);
        ended = g_str_equal(g_strstrip(line), document->end);
        if (ended)
            g_string_truncate(body, length);
    }
    return g_string_free(body, FALSE);
}

static void use(RyShell *shell, const RyShellDocument *document, const char *body)
{
    const char *before = document->variable && document->appends
                             ? g_hash_table_lookup(shell->variables, document->variable)
                             : NULL;
    g_autoptr(GString) text = g_string_new(before);
    ry_shell_spend(shell, text->len);
    if (document->is_quoted)
        g_string_append(text, body);
    else if (!ry_shell_expand_text(shell, body, text))
        return;
    if (document->variable) {
        /* read drops the space at both ends. */
        gboolean is_file = g_str_has_prefix(document->variable, RY_SHELL_FILE);
        if (is_file && ry_shell_spend(shell, shell->files->len) &&
            !g_ptr_array_find_with_equal_func(shell->files, document->variable, g_str_equal, NULL))
            g_ptr_array_add(shell->files, g_strdup(document->variable));
        ry_shell_assign(shell, document->variable, is_file ? text->str : g_strstrip(text->str));
    } else if (ry_shell_enter(shell)) {
        run_job(shell, document->runner, text->str);
        shell->depth--;
    }
}

void ry_shell_read_documents(RyShell *shell)
{
    if (shell->documents->len == 0)
        return;
    g_autoptr(GPtrArray) documents = shell->documents;
    shell->documents = g_ptr_array_new_with_free_func(ry_shell_document_free);
    for (guint i = 0; i < documents->len; i++) {
        const RyShellDocument *document = documents->pdata[i];
        g_autofree char *body = read_body(shell, document);
        if (document->runner || document->variable)
            use(shell, document, body);
    }
}
