/* What a calibration makes of each step that it is not fitted to, and the range that follows. */
#pragma once

#include "calibrate/trust.h"
#include "scenario/scenario.h"

/* Predicts each step of a model from a fit without it or its repeats. 0 for other measurements. */
double *ry_left_out_predict(const RyFit *fit, GError **error);

/* From those predictions, adds to `suspects` and sets the profile's range. The steps also join what
 * the profile was validated on. */
gboolean ry_left_out_review(const RyFit *fit, const RyTrust *trust, const double *unseen,
                            GArray *suspects, RyScenario *profile, GError **error);
