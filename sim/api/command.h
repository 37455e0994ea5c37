/* The table of commands. A command's row says all that it takes, and feeds the checking of
 * requests, --help, the man page, completion and the Python package. Add a command in commands.def.
 */
#pragma once

#include <glib.h>

/* Those from RY_OPTION_INPUT on name files, and those after it outputs. */
typedef enum {
    RY_OPTION_TEXT,
    RY_OPTION_LIST, /* text that may be given again; every value counts, not only the last */
    RY_OPTION_FLAG,
    RY_OPTION_COUNT,
    RY_OPTION_CHOICE,
    RY_OPTION_SETTING, /* an assignment to `path`, or PATH=VALUE if there is none */
    RY_OPTION_INPUT,   /* a file that is read */
    RY_OPTION_JOURNAL, /* an output that the command opens itself, and adds to as it goes */
    RY_OPTION_OUTPUT,  /* a file that is written; see outputs.h */
    RY_OPTION_REPORT,  /* an output that is never XML or CSV */
} RyOptionKind;

typedef struct {
    const char *name; /* as typed: "--trace" */
    RyOptionKind kind;
    const char *argument;   /* as in the help; NULL for a flag */
    const char *help;       /* NULL for its choices */
    const char *short_name; /* such as "-o", or NULL */
    guint least, most;      /* of a count */
    const char *choices;    /* separated by |; NULL if `argument` lists them so */
    const char *path;
    /* Names of options that cannot go with it, separated by spaces, and what it does that rules
     * them out. */
    const char *excludes, *reason;
} RyOptionSpec;

/* Which of the common options a command takes. */
typedef enum {
    RY_TAKES_SETTINGS = 1 << 0, /* --set, --topology, --workload and the shorthands */
    RY_TAKES_FORMAT = 1 << 1,
    RY_TAKES_HTML = 1 << 2,
    RY_TAKES_OPERATIONS = 1 << 3, /* reads the settings of operations and prices */
} RyTakes;

typedef struct RyCall RyCall;

typedef struct {
    const char *name, *operands, *summary, *examples;
    guint least, most; /* operands */
    guint keywords;    /* so many of the first operands are words, and the rest name inputs */
    RyTakes takes;
    const char *rows; /* the list in its JSON that makes its table; NULL if the whole is one row */
    const RyOptionSpec *options;    /* its own, up to one with no name; may be NULL */
    char *(*more_help)(void);       /* to go above the examples; may be NULL */
    gboolean stops_early;           /* with a result, when its user interrupts it */
    gboolean operand_asks_for_text; /* with an operand it has no JSON */
    gboolean (*run)(RyCall *call, GError **error);
} RyCommand;

/* NULL past the last. */
const RyCommand *ry_command_at(guint index);
const RyCommand *ry_command_find(const char *name, GError **error);

/* RyOptionSpec: the command's own, and then the common ones that it takes. */
GPtrArray *ry_command_options(const RyCommand *command);

/* NULL if the command has no such option. The message says what may have been meant. */
const RyOptionSpec *ry_command_option(const RyCommand *command, const char *name, GError **error);

gboolean ry_option_is_common(const RyOptionSpec *option);

/* The option that stands for --set of this path, such as "--tp", or NULL. */
const char *ry_option_shorthand(const char *path);

/* NULL if it takes more than a list of words. */
GStrv ry_option_choices(const RyOptionSpec *option);
char *ry_option_help(const RyOptionSpec *option);

/* Each reads `text`, and calls it `name` in its message. `choices` end with NULL. */
gboolean ry_read_count(const char *name, const char *text, guint least, guint most, guint *count,
                       GError **error);
gboolean ry_read_choice(const char *name, const char *text, const char *const *choices,
                        guint *choice, GError **error);
