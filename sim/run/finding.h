/* Something to tell the user about a run or a log. A list of them keeps the gravest first. */
#pragma once

#include <glib.h>

#define RY_NOTABLE_SHARE 0.02 /* of the step: a smaller cost gets no finding */

typedef enum { RY_ERROR_FINDING, RY_WARNING_FINDING, RY_NOTE_FINDING } RySeverity;

typedef struct {
    const char *code;
    RySeverity severity;
    char *message;
} RyFinding;

/* An array of RyFinding, which owns their messages. */
GArray *ry_findings_new(void);

void ry_findings_add(GArray *findings, const char *code, RySeverity severity, const char *format,
                     ...) G_GNUC_PRINTF(4, 5);

const char *ry_severity_name(RySeverity severity);
