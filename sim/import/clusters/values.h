/* Puts what an importer has worked out into a scenario. Values must be in their setting's range. */
#pragma once

#include "import/importer.h"

/* A new last element of its kind. */
RyElement *ry_put_element(RyScenario *scenario, RyElementKind kind);

/* A NULL `element` is the first of the setting's kind, which is added if need be. */
void ry_put_text(RyScenario *scenario, RyElement *element, RySetting setting, const char *text);
void ry_put_number(RyScenario *scenario, RyElement *element, RySetting setting, double number);

/* Adds a tier above the others, under its usual name. With 0 `nodes` it holds them all. */
RyElement *ry_put_tier(RyScenario *scenario, guint nodes);

/* What the user set, or else `assumed`. */
double ry_given_or(const RyImport *import, RySetting setting, double assumed);

/* The value that occurs most often among doubles, and the largest of several; 0 if there is none.
 * Sorts `values`. */
double ry_commonest(GArray *values);

/* Cases for a note, of which only the first few are spelled out. Starts as zeros. */
typedef struct {
    guint count;
    char text[512];
} RyExamples;

void ry_examples_add(RyExamples *examples, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Notes "HEADING (COUNT): a, b, c, ...", unless there is no case. */
void ry_examples_note(const RyExamples *examples, RyImport *import, const char *format, ...)
    G_GNUC_PRINTF(3, 4);
