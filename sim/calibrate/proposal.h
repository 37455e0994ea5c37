/* The one further run that would teach a calibration the most.
 *
 * Candidates are measured steps with one degree doubled or halved, which fit and launch. The fit
 * leaves the constants uncertain, and so every prediction. The best candidate is the one whose
 * measurement would remove most of that variance, summed over the steps and the candidates. */
#pragma once

#include "calibrate/evidence.h"

typedef struct {
    guint measurement; /* the step that it varies */
    GStrv changes;     /* as in "plan.tp=4"; NULL if there is no candidate */
    double step_s;     /* as the calibration predicts it */
    /* The relative error that the constants leave in those predictions, without and with it. */
    double doubt_now, doubt_then;
} RyProposal;

/* `fit` is an improved fit of an RyEvidence, and `noise` the relative error of a further step. */
gboolean ry_proposal_make(RyProposal *proposal, const RyFit *fit, double noise, GError **error);
void ry_proposal_clear(RyProposal *proposal);
