/* Cases to run: each is some settings to lay over a scenario, with labels and perhaps a
 * measurement. */
#pragma once

#include "scenario/path.h"

typedef struct {
    const char *name, *text;
} RyLabel;

typedef enum { RY_FIT_UNKNOWN, RY_RAN_OUT_OF_MEMORY, RY_FITTED } RyMeasuredFit;

typedef struct {
    const char *origin;
    GArray *settings;                      /* RyAssignment */
    GArray *labels;                        /* RyLabel */
    double step_s, peak_gib, reserved_gib; /* as measured; 0 if not */
    RyMeasuredFit fit;
    const GString *notes; /* those of all the cases */
} RyCase;

typedef struct {
    GArray *cases;       /* RyCase */
    GStringChunk *texts; /* owns all that the cases point to */
    GString *notes;      /* lines on how their table was read, which loading a case passes on */
} RyCases;

RyCases *ry_cases_new(void);
void ry_cases_free(RyCases *cases);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RyCases, ry_cases_free)

static inline RyCase *ry_cases_at(const RyCases *cases, guint index)
{
    return &g_array_index(cases->cases, RyCase, index);
}

/* The result lasts until the next is added. */
RyCase *ry_cases_add(RyCases *cases, const char *origin);

/* Adds to the last case. */
void ry_cases_set(RyCases *cases, const char *path, const char *value);
void ry_cases_set_all(RyCases *cases, const GArray *settings); /* RyAssignment; may be NULL */
void ry_cases_label(RyCases *cases, const char *name, const char *text);

/* Appends " path=value" for each RyAssignment. `settings` may be NULL. */
void ry_case_append_settings(GString *out, const GArray *settings);

/* The label's text, or NULL. */
const char *ry_case_label(const RyCase *one, const char *name);
