/* What the files of the shell reader share. Other code includes only shell.h. */
#pragma once

#include "formats/shell/shell.h"

/* A mark is one of the next two, the name of a variable, and RY_SHELL_END. */
/* The environment or the script's arguments might have set the variable. */
#define RY_SHELL_UNSET "\001"
/* The value is a program's output, or differs among branches that may run. */
#define RY_SHELL_UNKNOWN "\002"
#define RY_SHELL_END "\003"

/* Starts the name of the variable that holds a file which the script wrote. */
#define RY_SHELL_FILE ">"

#define RY_SHELL_WORD_ENDS " \t\n;&|()<>"

typedef enum { RY_SHELL_NO, RY_SHELL_YES, RY_SHELL_MAYBE } RyShellTruth;

/* Commands are skipped until the loop or the function that a jump leaves has ended. */
typedef enum { RY_SHELL_NO_JUMP, RY_SHELL_CONTINUE, RY_SHELL_BREAK, RY_SHELL_RETURN } RyShellJump;

/* Where the variables at each jump are merged. NULL outside a function, and outside a loop. */
typedef struct {
    GHashTable **call, **turn;
} RyShellLandings;

typedef struct {
    char name[64];
} RyShellCause;

typedef struct {
    char *end;
    char *runner;   /* the command that follows it as a script, or NULL */
    char *variable; /* that takes its text, or NULL */
    gboolean is_quoted, strips_tabs, appends;
} RyShellDocument;

typedef struct {
    const char *name, *script;
    const char *at;        /* in the script, a function, or the text given to eval */
    const char *statement; /* the latest in the script itself, for messages */
    GHashTable *variables, *functions;
    GHashTable *given; /* variables from the user, which also replace what cannot be known */
    /* By name, what the running function's locals hide, or NULL if that was unset. */
    GHashTable *hidden; /* NULL outside a function */
    RyShellLandings landings;
    RyShellJump jump;
    GPtrArray *commands;  /* NULL if text is only being expanded */
    GHashTable *inputs;   /* as in ry_shell_read */
    GPtrArray *files;     /* the variables of those that documents wrote */
    GPtrArray *documents; /* RyShellDocument: those that start on the next line */
    gboolean is_skipping, has_exited;
    gboolean is_appending; /* the latest redirection of output was >> */
    guint depth, inner_texts;
    gsize spent;        /* bytes made or read again */
    RyShellCause cause; /* the variable that left the latest test undecided, if any */
    GError *error;
} RyShell;

/* shell.c */

RyShellTruth ry_shell_run_command(RyShell *shell);
RyShellTruth ry_shell_run_list(RyShell *shell);
void ry_shell_run_text(RyShell *shell, const char *text);

/* Passes the keyword, or refuses the script. */
void ry_shell_expect(RyShell *shell, const char *keyword);

/* The variables after a function, or after a turn of a loop, are those that hold however it is
 * left. A turn runs if `truth`, and says whether the loop may go on. */
void ry_shell_run_function(RyShell *shell, const char *body);
RyShellTruth ry_shell_run_turn(RyShell *shell, RyShellTruth truth);

/* Does nothing outside what it would leave. */
void ry_shell_jump(RyShell *shell, RyShellJump jump);

/* As ry_shell_test, and remembers which variable left the test undecided. */
RyShellTruth ry_shell_decide(RyShell *shell, char *const *words, guint count);

/* loops.c: each starts after its keyword. */

void ry_shell_run_while(RyShell *shell);
void ry_shell_run_until(RyShell *shell);
void ry_shell_run_for(RyShell *shell);

/* commands.c */
RyShellTruth ry_shell_run_simple(RyShell *shell);

/* documents.c */

void ry_shell_document_free(gpointer data);

/* Decides what a command, which writes to the file `output` or NULL, does with the documents on its
 * line. TRUE if it ran a script that an earlier document wrote. */
gboolean ry_shell_give_documents(RyShell *shell, char *const *words, const char *output);

/* Adds the command to the shell's, and takes it. */
void ry_shell_add_command(RyShell *shell, char *command);

/* At the start of a line, passes the documents of the line before, and uses them. */
void ry_shell_read_documents(RyShell *shell);

/* modifiers.c: each is NULL if the result cannot be known. */

/* `modifier` is what follows the name in braces, as in %.yaml. */
char *ry_shell_modify(RyShell *shell, const char *value, const char *modifier);

/* The output of `cat <<END`, echo or basename. */
char *ry_shell_printed_by(const char *command);

/* arguments.c */

/* Follows a function's body with `words` as its arguments, and then restores the caller's. Each
 * word that `splits` marks is as many arguments as it has fields. */
void ry_shell_call(RyShell *shell, const char *body, char *const *words, const guint8 *splits);

/* Makes the variable that is named next local, so that the call restores it. */
void ry_shell_hide(RyShell *shell);

/* Appends what ${@:first} expands to. */
void ry_shell_append_arguments(RyShell *shell, guint first, GString *out);

/* As `set --` does. */
void ry_shell_set_arguments(RyShell *shell, char *const *words, const guint8 *splits);

/* Up to the last that is set. */
guint ry_shell_argument_count(RyShell *shell);

/* Makes those that are set unknown. */
void ry_shell_forget_arguments(RyShell *shell);

/* Gives each variable in `hidden` the value that it has there, or unsets it for NULL. */
void ry_shell_restore(RyShell *shell, GHashTable *hidden);

/* `count` may be NULL. */
void ry_shell_shift(RyShell *shell, const char *count);

/* words.c */

/* Moves past `sign` if it is next. */
gboolean ry_shell_take(RyShell *shell, const char *sign);

/* Also passes comments and, with `past_lines`, line ends and here-documents. */
void ry_shell_skip_space(RyShell *shell, gboolean past_lines);

/* The next word, expanded. */
char *ry_shell_read_word(RyShell *shell, const char *ends);
gsize ry_shell_name_length(const char *text);

/* Whether `text` is empty, taking an unset variable to be. */
gboolean ry_shell_is_empty(const char *text);

void ry_shell_assign(RyShell *shell, const char *name, const char *value);

/* Expands up to an unquoted character of `stops`. */
void ry_shell_expand(RyShell *shell, const char *stops, GString *out);

/* Expands as in a here-document, where quotes are plain characters. FALSE, with nothing refused, if
 * it is malformed: that fails one command of a script, and not the script. */
gboolean ry_shell_expand_text(RyShell *shell, const char *text, GString *out);

/* Expands the rest of a bracket, and passes its ). */
void ry_shell_expand_brackets(RyShell *shell, GString *out);

/* Each is FALSE once reading has failed. After a TRUE from `enter`, lower `depth` again. */
gboolean ry_shell_spend(RyShell *shell, gsize bytes);
gboolean ry_shell_enter(RyShell *shell);
void ry_shell_refuse(RyShell *shell, const char *problem);

/* arithmetic.c */

/* FALSE if the value cannot be known, or would overflow. */
gboolean ry_shell_calculate(GHashTable *variables, const char *text, gint64 *value);

/* Follows what `let` or ((...)) holds, if that assigns a variable as N *= 2 and N++ do. What it
 * assigns in any other way becomes unknown. */
void ry_shell_let(RyShell *shell, const char *text);

/* conditions.c */

/* The words of `test`, `[` or `[[`, without the brackets. */
RyShellTruth ry_shell_test(char *const *words, guint count);
RyShellTruth ry_shell_not(RyShellTruth truth);
RyShellTruth ry_shell_join(RyShellTruth left, RyShellTruth right, gboolean is_and);

/* Leaves in `variables` what holds whether they or `other` are the true ones. What differs is
 * marked with `cause`, or with its own name if that is empty. */
void ry_shell_merge(GHashTable *variables, GHashTable *other, const char *cause);
