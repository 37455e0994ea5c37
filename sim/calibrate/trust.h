/* Fits to a site's measurements, and learns from a first fit how far to trust them and the priors.
 * Constants that follow the scatter of a few steps predict other plans worse than before, and
 * constants that keep to their priors miss a site that is far from its profile. The two estimates
 * are those of MacKay's evidence framework. */
#pragma once

#include "calibrate/fit.h"

#define RY_OUTLIER 0.25 /* the error, in logarithms, from which a step counts for less */

typedef struct {
    double noise; /* of a step: the problem's, or the steps' scatter if that is more */
    /* What the fit borrows. */
    double *weights, *noise_factors;
    RyUnknown *unknowns;
    RyFitProblem first; /* as it was before */
} RyTrust;

/* The problem's data is an RyEvidence. `trust` starts empty, and must last as long as the fit. */
gboolean ry_trust_fit(RyTrust *trust, RyFit *fit, GError **error);
void ry_trust_clear(RyTrust *trust);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RyTrust, ry_trust_clear)

/* Whether a step counted for less because the fit could not explain it, and still cannot. */
gboolean ry_trust_is_outlier(const RyTrust *trust, const RyFit *fit, guint measurement);
