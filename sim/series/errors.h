/* How far predictions are from measurements. An error is predicted / measured - 1. */
#pragma once

#include "scenario/cases.h"

typedef struct {
    const char *family; /* borrowed */
    guint count;
    double mean, bias; /* of the errors' sizes, and of the errors */
    double worst;      /* the largest in size, with its sign */
    guint worst_case;
} RyFamilyError;

typedef struct {
    GArray *families; /* RyFamilyError, in order of first appearance */
    guint count;
    double mean, bias; /* over families, so that a large one counts no more than a small one */
} RyErrors;

/* Over the entries that have both values above zero. A family may be NULL, which is one of its own.
 */
RyErrors ry_errors_new(guint count, const char *const *families, const double *predicted,
                       const double *measured);
void ry_errors_clear(RyErrors *errors);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RyErrors, ry_errors_clear)

typedef enum { RY_STEP_TIME, RY_PEAK_MEMORY, RY_RESERVED_MEMORY } RyMeasure;

/* Families are the cases' labels "family". `predicted` has a value for each case, 0 if it did not
 * run. */
RyErrors ry_errors_of_cases(const RyCases *cases, RyMeasure measure, const double *predicted);
