/* A request for a command, and its reply. This is all that the program and railyard.h know of the
 * commands. Nothing here prints unasked or keeps state, so requests may be answered at once. */
#pragma once

#include <stdio.h>

#include "api/command.h"
#include "base/parallel.h"
#include "railyard.h"
#include "render/format.h"
#include "render/text.h"
#include "scenario/path.h"

typedef struct {
    const RyOptionSpec *spec;
    const char *text; /* "" for a flag */
    guint number;     /* a count, or a choice's position */
} RyGivenOption;

typedef struct {
    const RyCommand *command;
    GPtrArray *operands; /* ending with NULL */
    GArray *options;     /* RyGivenOption, in the order given */
    GArray *assignments; /* RyAssignment, likewise */
    GStringChunk *texts; /* of what was added by the functions below */
    RyFormat format;     /* for want of --format */
    RyTerminal terminal;
    RyProgress progress;
} RyRequest;

RyRequest *ry_request_new(const RyCommand *command);
void ry_request_free(RyRequest *request);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RyRequest, ry_request_free)

void ry_request_add_operand(RyRequest *request, const char *operand);

/* Checks the value, which is NULL for a flag. `name` is as typed: "--trace" or "-o". */
gboolean ry_request_add_option(RyRequest *request, const char *name, const char *value,
                               GError **error);

/* The last that was given under this long name, or NULL. */
const RyGivenOption *ry_request_option(const RyRequest *request, const char *name);

/* What to type in a shell for the same results, less --format and --html. */
char *ry_request_command_line(const RyRequest *request);

/* Output that is too long to hold, and is made as it is printed. */
typedef struct {
    gboolean (*print)(gpointer data, FILE *stream, GError **error); /* NULL if there is none */
    GDestroyNotify free;
    gpointer data;
} RyLongOutput;

typedef struct {
    GString *out, *notes;
    RyLongOutput rest; /* after `out` */
    RailyardStatus status;
} RyReply;

void ry_reply_free(RyReply *reply);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RyReply, ry_reply_free)

/* Writes all the output, once. */
gboolean ry_reply_print(RyReply *reply, FILE *stream, GError **error);

RailyardStatus ry_status_of(const GError *error);
