/* Loads scenarios for commands: from XML or any importer's file, with the user's settings laid over
 * them, once or for each case of a sweep or a table. */
#pragma once

#include "formats/importer.h"
#include "scenario/cases.h"

/* So many cases, the first, are tried for what a file lacks. */
enum { RY_LOADER_STAND_INS = 32 };

/* Imports `text`, lays the assignments over the result, and appends a line to `notes` for each
 * thing that was assumed or left out. `variables` are as in RyImport. */
RyScenario *ry_loader_import(const RyImporter *importer, const char *name, const char *text,
                             char *const *variables, const RyAssignment *assignments, guint count,
                             GString *notes, GError **error);

/* An empty scenario that takes any importer's file wherever it takes XML. `later` are the
 * assignments that the caller will go on to make, which supply what such a file lacks; they are not
 * made here. `notes` may be NULL, and must otherwise last while the scenario or a copy loads files.
 */
RyScenario *ry_loader_scenario_new(const RyAssignment *later, guint count, GString *notes);

/* The same, holding the scenario in a file or a bundled one (NULL for none). */
RyScenario *ry_loader_open(const char *name, const RyAssignment *later, guint count, GString *notes,
                           GError **error);

/* The same, without notes, as the base of `cases` (may be NULL). Their settings also supply what a
 * file lacks, though its values then stand for nothing until a case is derived from the template.
 */
RyScenario *ry_loader_open_base(const char *name, const RyAssignment *later, guint count,
                                const RyCases *cases, GError **error);

/* Makes the assignments in such a scenario, and notes any likely mistakes (scenario/lint.h). */
gboolean ry_loader_assign(RyScenario *scenario, const RyAssignment *assignments, guint count,
                          GError **error);

/* The names of the user's files that have been read into such a scenario or its copies, through
 * any chain of references. No other thread may be loading one. */
const GPtrArray *ry_loader_files(const RyScenario *scenario);

/* As in RyImport, if the scenario was read from a launch script. */
guint ry_loader_script_choices(const RyScenario *scenario);

/* A change to what the files say, made before any assignment. Zeros are none. */
typedef struct {
    void (*apply)(RyScenario *scenario, guint argument);
    guint argument;
} RyAmendment;

/* A base for many cases, from the result of ry_loader_open. What an importer works out depends on
 * the settings, so each scenario derived from this one reads such files anew, with its own. */
RyScenario *ry_loader_template(const RyScenario *opened, RyAmendment amendment, GString *notes);

/* Any `base` with the assignments laid over it. */
RyScenario *ry_loader_derive(const RyScenario *base, const RyAssignment *assignments, guint count,
                             GError **error);

/* `base` with the case's settings, and then `last` (RyAssignment; may be NULL). The notes on the
 * case's table join those of `base`. */
RyScenario *ry_loader_derive_case(const RyScenario *base, const RyCase *one, const GArray *last,
                                  GError **error);
