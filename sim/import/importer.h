/* Turns another tool's file into part of a scenario. An importer never runs anything, and reads no
 * file but the one that it is given. */
#pragma once

#include "scenario/scenario.h"

typedef struct {
    const char *name; /* of the file, for messages */
    const char *text;
    const RyScenario *given; /* what the user set, which supplies what the file lacks */
    RyScenario *scenario;    /* empty at first; the importer fills it in */
    GPtrArray *notes;        /* sentences, each newly allocated: what was assumed or left out */
} RyImport;

typedef struct {
    const char *name, *summary;
    RyElementKind root; /* what it makes: a scenario, a topology or a workload */
    gboolean (*recognises)(const char *text);
    gboolean (*read)(RyImport *import, GError **error);
} RyImporter;

static inline G_GNUC_PRINTF(2, 3) void ry_import_note(RyImport *import, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_ptr_array_add(import->notes, g_strdup_vprintf(format, arguments));
    va_end(arguments);
}
