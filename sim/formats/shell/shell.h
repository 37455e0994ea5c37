/* Follows a shell script on paper, to learn the commands that it would run. Nothing is executed,
 * and no other file is read.
 *
 * What cannot be known stands in the text as a mark, which holds the name of a variable between two
 * control characters. An array is its elements with spaces between. */
#pragma once

#include <glib.h>

/* Starts the command that stands for a script's submission to Slurm. sbatch's options follow. */
#define RY_SHELL_SUBMISSION "#SBATCH"

/* An empty table of variables. */
GHashTable *ry_shell_variables_new(void);

/* Each command that may run, expanded, as one string. `variables` maps names to values, and gains
 * the script's. Those in `given` are the user's, and also replace values that cannot be known.
 * `inputs` gains, by command, the text that here-documents had by then put in files that it names.
 */
GPtrArray *ry_shell_read(const char *name, const char *script, GHashTable *variables,
                         GHashTable *given, GHashTable *inputs, GError **error);

/* `text` with its variables replaced. It is unknown if it is malformed, or grows past a few kB. */
char *ry_shell_substitute(const char *text, GHashTable *variables);

/* The options on a script's #SBATCH lines. */
char *ry_shell_directives(const char *script);

/* The mark for a value that cannot be known. */
char *ry_shell_unknown(const char *name);

/* The name in the first mark of `text`, or NULL if it has none. */
char *ry_shell_unknown_name(const char *text);
gboolean ry_shell_is_known(const char *text);

/* `text` split at white space. */
GStrv ry_shell_fields(const char *text);
