/* Rows that may be wrongly described or measured, and what can be seen of them before any fit. */
#pragma once

#include "calibrate/evidence.h"

/* Each with the figure that goes with it. */
typedef enum {
    RY_ROW_OUT_OF_MEMORY, /* bytes that its fullest GPU would lack */
    RY_ROW_CANNOT_LAUNCH,
    RY_ROW_TOO_FAST,    /* its FLOPs over those that the GPUs have in that time */
    RY_ROW_WRONG_UNIT,  /* its time over the predicted one */
    RY_ROW_OUTLIER,     /* its error after the fit */
    RY_ROW_UNCONFIRMED, /* its error by a fit without it */
} RySuspicion;

typedef struct {
    guint measurement;
    RySuspicion suspicion;
    double figure;
} RySuspectRow;

static inline void ry_suspect_row(GArray *suspects, guint measurement, RySuspicion suspicion,
                                  double figure)
{
    g_array_append_vals(suspects, &(RySuspectRow){measurement, suspicion, figure}, 1);
}

/* Simulates each step as it was given. Marks in `evidence` those that repeat another and those
 * whose time is impossible, and adds to `suspects`. */
gboolean ry_screen_steps(RyEvidence *evidence, GArray *suspects, const RyWorkers *workers,
                         GError **error);
