/* What a command works with while it answers a request that has been checked against its row. */
#pragma once

#include "api/passes.h"
#include "api/request.h"
#include "base/output.h"
#include "formats/loader.h"
#include "render/json.h"
#include "run/run.h"

struct RyCall {
    const RyRequest *request;
    RyReply *reply;
    const char *const *operands; /* ending with NULL */
    GArray *assignments;         /* RyAssignment: the request's, which a command may thin out */
    RyFormat format;
    const RyTerminal *terminal;
    RyWorkers workers;
    RyPasses *passes; /* what the workers report to */
    char *command_line;
    GArray *outputs;     /* RyOutput */
    RyOutputSet *drafts; /* those that are written, but not yet in their places */
    GPtrArray *inputs;   /* the names of the files known so far to be read */
};

typedef struct {
    const char *option;
    char *path;
    char *identity;   /* the same for every name of one file; NULL for a device or a pipe */
    GString *content; /* NULL until the command has some */
} RyOutput;

RyCall ry_call_new(const RyRequest *request, RyReply *reply);
void ry_call_clear(RyCall *call);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RyCall, ry_call_clear)

/* The value of an option, by its long name: NULL if it was not given, and "" for a flag that was.
 */
const char *ry_call_option(const RyCall *call, const char *name);

/* A count, or the position of a choice. */
guint ry_call_number(const RyCall *call, const char *name, guint otherwise);

#define RY_TIME_LIMIT_OPTION                                          \
    {                                                                 \
        "--time-limit", RY_OPTION_TEXT, "TIME",                       \
            .help = "Stop then, with the best so far, as Ctrl-C does" \
    }

/* Of --gap and --time-limit. Each leaves its result alone if the option was not given. */
gboolean ry_call_gap(const RyCall *call, double *share, GError **error);
gboolean ry_call_time_limit(const RyCall *call, double *seconds, GError **error);

/* Every value of an option, or NULL if it has none. The caller frees only the list. */
const char **ry_call_list(const RyCall *call, const char *name);

/* Adds a line to the notes. */
void ry_call_note(const RyCall *call, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Notes where the command line beats a column of a table, which is easy to do by accident. */
void ry_call_note_overrides(const RyCall *call, const RyCases *cases);

static inline const RyAssignment *ry_call_assignments(const RyCall *call)
{
    return (const RyAssignment *)(gpointer)call->assignments->data;
}

/* Adds to the output, as JSON, or as CSV with a line for each of the command's `rows`. */
void ry_call_print(RyCall *call, JsonObject *document);

/* The same with other `rows`. */
void ry_call_print_rows(RyCall *call, JsonObject *document, const char *rows);
