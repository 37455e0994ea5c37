/* Fits to a site's measurements, and trusts its steps only as far as they agree with each other.
 * Constants that are fitted closely to steps that scatter follow the scatter, and then predict
 * other plans worse than before. */
#pragma once

#include "calibrate/fit.h"

/* The problem's data is an RyEvidence, and `weights` are the problem's own. Its noise is the least
 * that is believed of any measurement, and becomes the scatter of the steps if that is more. */
gboolean ry_scatter_fit(RyFit *fit, double *weights, GError **error);

/* Whether a step is so far from the fit that it is likely to be described or measured wrongly. */
gboolean ry_scatter_is_outlier(const RyFit *fit, guint measurement);
