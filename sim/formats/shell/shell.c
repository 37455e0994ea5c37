/* Control flow. One pass both parses and follows the script; a branch that is not taken is parsed
 * with `is_skipping`. */
#include "formats/shell/internal.h"

#include <string.h>

#include "base/error.h"

enum { MOST_MIB = 1, VARIABLE_BYTES = 64 };

typedef RyShellTruth (*Body)(RyShell *shell);

/* Branches of which at most one runs. */
typedef struct {
    GHashTable *outcome; /* the variables after those that may have run, merged */
    gboolean is_undecided, is_over;
    RyShellCause cause;
} Choice;

static gboolean is_at(const RyShell *shell, const char *keyword)
{
    return !strncmp(shell->at, keyword, strlen(keyword)) &&
           strchr(RY_SHELL_WORD_ENDS, shell->at[strlen(keyword)]);
}

static gboolean take_keyword(RyShell *shell, const char *keyword)
{
    ry_shell_skip_space(shell, TRUE);
    return is_at(shell, keyword) && ry_shell_take(shell, keyword);
}

void ry_shell_expect(RyShell *shell, const char *keyword)
{
    g_autofree char *problem = g_strdup_printf("'%s' is missing after this", keyword);
    if (!take_keyword(shell, keyword))
        ry_shell_refuse(shell, problem);
}

void ry_shell_run_text(RyShell *shell, const char *text)
{
    const char *at = shell->at;
    g_autofree char *own = g_strdup(text);
    shell->at = own;
    shell->inner_texts++;
    if (ry_shell_spend(shell, strlen(own)))
        ry_shell_run_list(shell);
    shell->inner_texts--;
    shell->at = at;
}

GHashTable *ry_shell_variables_new(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
}

static GHashTable *copy_variables(RyShell *shell, GHashTable *from, GHashTable *to)
{
    GHashTableIter iterator;
    gpointer name = NULL;
    gpointer value = NULL;
    g_hash_table_remove_all(to);
    g_hash_table_iter_init(&iterator, from);
    while (g_hash_table_iter_next(&iterator, &name, &value) &&
           ry_shell_spend(shell, VARIABLE_BYTES + strlen(name) + strlen(value)))
        g_hash_table_insert(to, g_strdup(name), g_strdup(value));
    return to;
}

/* Follows a branch on a copy of the variables. One that exits or jumps has no say in what
 * comes after. */
static RyShellTruth try_branch(RyShell *shell, Choice *choice, Body body)
{
    if (!choice->is_undecided)
        choice->cause = shell->cause;
    GHashTable *before = shell->variables;
    g_autoptr(GHashTable) own = ry_shell_variables_new();
    shell->variables = copy_variables(shell, before, own);
    shell->has_exited = FALSE;
    RyShellTruth result = body ? body(shell) : RY_SHELL_YES;
    shell->variables = before;
    gboolean goes_on = !shell->has_exited && !shell->jump;
    if (goes_on && choice->outcome)
        ry_shell_merge(choice->outcome, own, choice->cause.name);
    else if (goes_on)
        choice->outcome = g_steal_pointer(&own);
    shell->has_exited = FALSE;
    shell->jump = RY_SHELL_NO_JUMP;
    choice->is_undecided = TRUE;
    return result;
}

static RyShellTruth run_branch(RyShell *shell, Choice *choice, RyShellTruth truth, Body body)
{
    gboolean was_skipping = shell->is_skipping;
    shell->is_skipping |= choice->is_over || truth == RY_SHELL_NO || shell->jump;
    gboolean is_sure = shell->is_skipping || (truth == RY_SHELL_YES && !choice->is_undecided);
    RyShellTruth result = is_sure ? body(shell) : try_branch(shell, choice, body);
    shell->is_skipping = was_skipping;
    choice->is_over |= truth == RY_SHELL_YES;
    return result;
}

static void end_choice(RyShell *shell, Choice *choice)
{
    if (choice->is_undecided && !choice->is_over)
        try_branch(shell, choice, NULL);
    if (choice->outcome)
        copy_variables(shell, choice->outcome, shell->variables);
    g_clear_pointer(&choice->outcome, g_hash_table_unref);
}

RyShellTruth ry_shell_decide(RyShell *shell, char *const *words, guint count)
{
    RyShellTruth truth = ry_shell_test(words, count);
    if (truth != RY_SHELL_MAYBE)
        return truth;
    g_autofree char *name = NULL;
    for (guint i = 0; i < count && !name; i++)
        name = ry_shell_unknown_name(words[i]);
    g_strlcpy(shell->cause.name, name ? name : "", sizeof shell->cause.name);
    return truth;
}

static void run_if(RyShell *shell)
{
    Choice choice = {0};
    do {
        RyShellTruth truth = ry_shell_run_list(shell);
        ry_shell_expect(shell, "then");
        run_branch(shell, &choice, truth, ry_shell_run_list);
    } while (!shell->error && take_keyword(shell, "elif"));
    if (take_keyword(shell, "else"))
        run_branch(shell, &choice, RY_SHELL_YES, ry_shell_run_list);
    end_choice(shell, &choice);
    ry_shell_expect(shell, "fi");
}

static void run_case(RyShell *shell)
{
    g_autofree char *subject = ry_shell_read_word(shell, RY_SHELL_WORD_ENDS);
    ry_shell_expect(shell, "in");
    Choice choice = {0};
    while (!shell->error && !take_keyword(shell, "esac")) {
        RyShellTruth truth = RY_SHELL_NO;
        ry_shell_take(shell, "(");
        do {
            g_autofree char *pattern = ry_shell_read_word(shell, RY_SHELL_WORD_ENDS);
            RyShellTruth own = g_str_equal(pattern, "*")
                                   ? RY_SHELL_YES
                                   : ry_shell_decide(shell, (char *[]){subject, "=", pattern}, 3);
            truth = ry_shell_join(truth, own, FALSE);
            ry_shell_skip_space(shell, FALSE);
        } while (!shell->error && ry_shell_take(shell, "|"));
        if (!ry_shell_take(shell, ")"))
            ry_shell_refuse(shell, "expected a pattern and ), or 'esac'");
        run_branch(shell, &choice, truth, ry_shell_run_list);
        ry_shell_take(shell, ";;");
    }
    end_choice(shell, &choice);
}

void ry_shell_jump(RyShell *shell, RyShellJump jump)
{
    GHashTable **landing = jump == RY_SHELL_RETURN ? shell->landings.call : shell->landings.turn;
    if (!landing)
        return;
    if (*landing)
        ry_shell_merge(*landing, shell->variables, "");
    else
        *landing = copy_variables(shell, shell->variables, ry_shell_variables_new());
    shell->jump = jump;
}

/* Joins the ways that jumped here with the one that got here by itself, if there is one. */
static void land(RyShell *shell, GHashTable *jumped)
{
    if (!jumped)
        return;
    if (!shell->jump)
        ry_shell_merge(jumped, shell->variables, "");
    copy_variables(shell, jumped, shell->variables);
    shell->jump = RY_SHELL_NO_JUMP;
}

RyShellTruth ry_shell_run_turn(RyShell *shell, RyShellTruth truth)
{
    g_autoptr(GHashTable) jumped = NULL;
    RyShellLandings outer = shell->landings;
    shell->landings.turn = &jumped;
    Choice choice = {0};
    run_branch(shell, &choice, truth, ry_shell_run_list);
    end_choice(shell, &choice);
    shell->landings = outer;
    RyShellTruth goes_on = shell->jump > RY_SHELL_CONTINUE ? RY_SHELL_NO
                           : jumped && !shell->jump        ? RY_SHELL_MAYBE
                                                           : RY_SHELL_YES;
    land(shell, jumped);
    return goes_on;
}

void ry_shell_run_function(RyShell *shell, const char *body)
{
    g_autoptr(GHashTable) jumped = NULL;
    RyShellLandings outer = shell->landings;
    shell->landings = (RyShellLandings){.call = &jumped};
    ry_shell_run_text(shell, body);
    shell->landings = outer;
    land(shell, jumped);
}

static void run_group(RyShell *shell)
{
    ry_shell_run_list(shell);
    ry_shell_expect(shell, "}");
}

static void define_function(RyShell *shell)
{
    char *name = ry_shell_read_word(shell, RY_SHELL_WORD_ENDS);
    ry_shell_skip_space(shell, FALSE);
    ry_shell_take(shell, "()");
    ry_shell_skip_space(shell, TRUE);
    const char *start = shell->at;
    run_branch(shell, &(Choice){0}, RY_SHELL_NO, ry_shell_run_command);
    ry_shell_spend(shell, (gsize)(shell->at - start));
    g_hash_table_insert(shell->functions, name, g_strndup(start, (gsize)(shell->at - start)));
}

static RyShellTruth run_double_brackets(RyShell *shell)
{
    g_autoptr(GPtrArray) words = g_ptr_array_new_with_free_func(g_free);
    while (!shell->error && !take_keyword(shell, "]]")) {
        if (!*shell->at)
            ry_shell_refuse(shell, "a closing ]] is missing");
        g_ptr_array_add(words, ry_shell_read_word(shell, " \t\n"));
    }
    return ry_shell_decide(shell, (GStrv)words->pdata, words->len);
}

static RyShellTruth run_arithmetic(RyShell *shell)
{
    g_autoptr(GString) sum = g_string_new(NULL);
    ry_shell_expand_brackets(shell, sum);
    gint64 value = 0;
    shell->cause = (RyShellCause){0};
    ry_shell_let(shell, sum->str);
    if (!ry_shell_calculate(shell->variables, sum->str, &value))
        return RY_SHELL_MAYBE;
    return value ? RY_SHELL_YES : RY_SHELL_NO;
}

/* What it assigns ends with it. */
static RyShellTruth run_subshell(RyShell *shell)
{
    GHashTable *outer = shell->variables;
    g_autoptr(GHashTable) own = ry_shell_variables_new();
    shell->variables = shell->is_skipping ? outer : copy_variables(shell, outer, own);
    RyShellLandings landings = shell->landings;
    shell->landings = (RyShellLandings){0};
    RyShellTruth truth = ry_shell_run_list(shell);
    shell->landings = landings;
    shell->variables = outer;
    if (!ry_shell_take(shell, ")"))
        ry_shell_refuse(shell, "a closing ) is missing");
    return truth;
}

static RyShellTruth dispatch(RyShell *shell)
{
    static const struct {
        const char *keyword;
        void (*run)(RyShell *shell);
    } COMPOUNDS[] = {{"if", run_if},
                     {"case", run_case},
                     {"while", ry_shell_run_while},
                     {"until", ry_shell_run_until},
                     {"for", ry_shell_run_for},
                     {"{", run_group},
                     {"function", define_function}};
    for (gsize i = 0; i < G_N_ELEMENTS(COMPOUNDS); i++) {
        if (take_keyword(shell, COMPOUNDS[i].keyword)) {
            COMPOUNDS[i].run(shell);
            return RY_SHELL_MAYBE;
        }
    }
    const char *after = shell->at + ry_shell_name_length(shell->at);
    if (after > shell->at && !strncmp(after + strspn(after, " "), "()", 2)) {
        define_function(shell);
        return RY_SHELL_YES;
    }
    if (take_keyword(shell, "!"))
        return ry_shell_not(ry_shell_run_command(shell));
    if (take_keyword(shell, "[["))
        return run_double_brackets(shell);
    if (!ry_shell_take(shell, "("))
        return ry_shell_run_simple(shell);
    return *shell->at == '(' ? run_arithmetic(shell) : run_subshell(shell);
}

RyShellTruth ry_shell_run_command(RyShell *shell)
{
    if (!ry_shell_enter(shell))
        return RY_SHELL_MAYBE;
    gboolean was_skipping = shell->is_skipping;
    shell->is_skipping |= shell->jump != RY_SHELL_NO_JUMP;
    RyShellTruth truth = dispatch(shell);
    shell->is_skipping = was_skipping;
    shell->depth--;
    return truth;
}

static RyShellTruth run_chain(RyShell *shell)
{
    RyShellTruth truth = ry_shell_run_command(shell);
    for (ry_shell_skip_space(shell, FALSE); !shell->error; ry_shell_skip_space(shell, FALSE)) {
        gboolean is_and = ry_shell_take(shell, "&&");
        if (is_and || ry_shell_take(shell, "||")) {
            /* A launch after `cd somewhere &&` is followed, since the cd may succeed. */
            Choice choice = {0};
            RyShellTruth next = run_branch(shell, &choice, is_and ? truth : ry_shell_not(truth),
                                           ry_shell_run_command);
            end_choice(shell, &choice);
            truth = ry_shell_join(truth, next, is_and);
        } else if (ry_shell_take(shell, "|")) {
            ry_shell_run_command(shell);
            truth = RY_SHELL_MAYBE;
        } else {
            break;
        }
    }
    return truth;
}

static gboolean is_at_end(const RyShell *shell)
{
    static const char *const CLOSERS[] = {"then", "elif", "else", "fi", "do", "done", "esac", "}"};
    for (gsize i = 0; i < G_N_ELEMENTS(CLOSERS); i++)
        if (is_at(shell, CLOSERS[i]))
            return TRUE;
    return shell->error || !*shell->at || *shell->at == ')' || !strncmp(shell->at, ";;", 2);
}

RyShellTruth ry_shell_run_list(RyShell *shell)
{
    RyShellTruth truth = RY_SHELL_YES;
    for (ry_shell_skip_space(shell, TRUE); !is_at_end(shell); ry_shell_skip_space(shell, TRUE)) {
        if (shell->inner_texts == 0)
            shell->statement = shell->at;
        if (!ry_shell_take(shell, ";") && !ry_shell_take(shell, "&"))
            truth = run_chain(shell);
    }
    return truth;
}

GPtrArray *ry_shell_read(const char *name, const char *script, GHashTable *variables,
                         GHashTable *given, GHashTable *inputs, GError **error)
{
    if (strlen(script) > (gsize)MOST_MIB << 20) {
        ry_refuse(error, "%s: a script is past the limit of %d MiB", name, MOST_MIB);
        return NULL;
    }
    g_autofree char *text =
        g_strdelimit(g_strdup(script), RY_SHELL_UNSET RY_SHELL_UNKNOWN RY_SHELL_END, ' ');
    g_autoptr(GHashTable) functions = ry_shell_variables_new();
    g_autoptr(GPtrArray) commands = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) files = g_ptr_array_new_with_free_func(g_free);
    RyShell shell = {.name = name,
                     .script = text,
                     .at = text,
                     .statement = text,
                     .variables = variables,
                     .functions = functions,
                     .given = given,
                     .commands = commands,
                     .inputs = inputs,
                     .files = files,
                     .documents = g_ptr_array_new_with_free_func(ry_shell_document_free)};
    /* OPTIND starts as in a shell, so that the usual shift after getopts moves nothing. */
    if (!g_hash_table_contains(variables, "OPTIND"))
        ry_shell_assign(&shell, "OPTIND", "1");
    ry_shell_run_list(&shell);
    if (*shell.at) {
        shell.statement = shell.at;
        ry_shell_refuse(&shell, "this closes something that was not opened; expected a command");
    }
    g_ptr_array_unref(shell.documents);
    if (!shell.error)
        return g_steal_pointer(&commands);
    g_propagate_error(error, shell.error);
    return NULL;
}
