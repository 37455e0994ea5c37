/* Loops. What depends on the number of turns becomes unknown, except in the usual loop over a
 * script's own options, which is followed turn by turn where they are known. */
#include <string.h>

#include "formats/shell/internal.h"

enum { MOST_TURNS = 64 };

#define COUNT "#"

/* $# has a value only here, since elsewhere the user may have given only some arguments. */
static RyShellTruth test_with_count(RyShell *shell, guint arguments)
{
    g_autofree char *count = g_strdup_printf("%u", arguments);
    ry_shell_assign(shell, COUNT, count);
    RyShellTruth truth = ry_shell_run_list(shell);
    g_hash_table_remove(shell->variables, COUNT);
    return truth;
}

/* Whether the loop may go on. */
static RyShellTruth run_body(RyShell *shell, RyShellTruth truth)
{
    ry_shell_expect(shell, "do");
    RyShellTruth goes_on = ry_shell_run_turn(shell, truth);
    ry_shell_expect(shell, "done");
    return goes_on;
}

/* Starts at the loop's condition. FALSE if the loop may go on after the turns that are known. */
static gboolean take_options(RyShell *shell, RyShellTruth ends_on)
{
    const char *start = shell->at;
    RyShellTruth goes_on = RY_SHELL_YES;
    for (guint turn = 0; turn < MOST_TURNS && goes_on == RY_SHELL_YES && !shell->error; turn++) {
        shell->at = start;
        RyShellTruth truth = test_with_count(shell, ry_shell_argument_count(shell));
        goes_on = ends_on == RY_SHELL_NO ? truth : ry_shell_not(truth);
        if (goes_on == RY_SHELL_YES)
            goes_on = run_body(shell, RY_SHELL_YES);
    }
    return goes_on == RY_SHELL_NO;
}

static gboolean has_option(const RyShell *shell)
{
    const char *first = g_hash_table_lookup(shell->variables, "1");
    return first && (*first == '-' || !ry_shell_is_known(first));
}

/* Passes the body, to see its text. */
static gboolean shifts(RyShell *shell)
{
    const char *body = shell->at;
    run_body(shell, RY_SHELL_NO);
    return g_strstr_len(body, shell->at - body, "shift") != NULL;
}

static void run_loop(RyShell *shell, RyShellTruth ends_on)
{
    const char *start = shell->at;
    RyShellTruth truth = ry_shell_run_list(shell);
    g_autofree char *condition = g_strndup(start, (gsize)(shell->at - start));
    gboolean gets_options = strstr(condition, "getopts") != NULL;
    gboolean counts = strstr(condition, "$#") != NULL;
    gboolean has_ended = gets_options || counts || truth == ends_on;
    const char *body = shell->at;
    if (!shell->is_skipping && ry_shell_argument_count(shell) > 0 &&
        (gets_options || counts || shifts(shell))) {
        shell->at = start;
        has_ended = gets_options ? !has_option(shell) : take_options(shell, ends_on);
        /* Any turn may then see any argument. */
        if (!has_ended)
            ry_shell_forget_arguments(shell);
        if (!has_ended && gets_options)
            ry_shell_assign(shell, "OPTARG", RY_SHELL_UNKNOWN RY_SHELL_END);
    }
    shell->at = body;
    run_body(shell, has_ended ? RY_SHELL_NO : RY_SHELL_MAYBE);
}

void ry_shell_run_while(RyShell *shell)
{
    run_loop(shell, RY_SHELL_NO);
}

void ry_shell_run_until(RyShell *shell)
{
    run_loop(shell, RY_SHELL_YES);
}

void ry_shell_run_for(RyShell *shell)
{
    g_autofree char *name = ry_shell_read_word(shell, RY_SHELL_WORD_ENDS);
    g_autofree char *list = ry_shell_read_word(shell, *name ? ";\n" : "\n");
    g_auto(GStrv) words = ry_shell_fields(list);
    gboolean has_one = g_strv_length(words) == 2 && !strchr(list, '{');
    ry_shell_assign(shell, name, has_one ? words[1] : RY_SHELL_UNKNOWN RY_SHELL_END);
    ry_shell_take(shell, ";");
    /* The head of "for ((...)); do" was read to the end of its line. */
    if (*name || !g_str_has_suffix(g_strchomp(list), "do"))
        ry_shell_expect(shell, "do");
    const char *body = shell->at;
    gboolean may_repeat = !has_one || !ry_shell_is_known(list);
    /* What a second turn would change, such as a count, becomes unknown. */
    if (ry_shell_run_turn(shell, RY_SHELL_YES) != RY_SHELL_NO && may_repeat &&
        !shell->is_skipping) {
        shell->at = body;
        ry_shell_run_turn(shell, RY_SHELL_MAYBE);
    }
    ry_shell_expect(shell, "done");
}
