/* Cases for a note, of which only the first few are spelled out. */
#pragma once

#include "formats/importer.h"

/* Starts as zeros. */
typedef struct {
    guint count;
    char text[512];
} RyExamples;

void ry_examples_add(RyExamples *examples, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* "(COUNT): a, b, c, ...". */
char *ry_examples_list(const RyExamples *examples);

/* Notes "HEADING (COUNT): a, b, c, ...", unless there is no case. */
void ry_examples_note(const RyExamples *examples, RyImport *import, const char *format, ...)
    G_GNUC_PRINTF(3, 4);
