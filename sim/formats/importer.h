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
    /* The file is taken directly, so the rest of the scenario may yet supply a setting that has no
     * default. */
    gboolean is_direct;
    RyElementKind wanted;   /* the part of the result that will be used */
    char *const *variables; /* NAME=VALUE for a script, NULL-terminated; or NULL */
    GString *gaps; /* lines on what could not be read, which may explain a refusal; may be NULL */
    guint *script_choices; /* gets a bit for each RyScriptChoice of a launch script */
} RyImport;

typedef struct {
    const char *name, *summary;
    RyElementKind root; /* what it makes: a scenario, a topology or a workload */
    gboolean (*recognises)(const char *text);
    gboolean (*read)(RyImport *import, GError **error); /* NULL if it is not supported */
    gboolean takes_variables;                           /* --env, which is otherwise refused */
} RyImporter;

static inline G_GNUC_PRINTF(2, 3) void ry_import_note(RyImport *import, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_ptr_array_add(import->notes, g_strdup_vprintf(format, arguments));
    va_end(arguments);
}

/* A note on something that was not read. A refusal repeats it, since it may be the cause. */
void ry_import_note_gap(RyImport *import, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* What the user set, or else `assumed`. */
static inline double ry_import_given_or(const RyImport *import, RySetting setting, double assumed)
{
    return ry_is_given(import->given, setting) ? ry_number(import->given, setting) : assumed;
}

/* A whole topology or its GPU, and not just some detail of the default one. */
static inline gboolean ry_import_is_given_cluster(const RyImport *import)
{
    return ry_is_given(import->given, RY_NODE_GPU) ||
           ry_scenario_count(import->given, RY_ELEMENT_GPU) > 0;
}

/* NULL past the last. */
const RyImporter *ry_importer_at(guint index);

/* The importer whose format `text` is in, or NULL. That of a framework which is not supported
 * refuses every file. */
const RyImporter *ry_importer_recognise(const char *text);

/* Fills in the import's scenario and notes. */
gboolean ry_importer_read(const RyImporter *importer, RyImport *import, GError **error);
