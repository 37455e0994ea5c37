#include "calibrate/scatter.h"

#include <math.h>

#include "calibrate/evidence.h"

enum { ROUNDS = 4 };

#define OUTLIER 0.25 /* the error from which a step counts for less */

static gboolean is_step(const RyFit *fit, guint measurement)
{
    return !ry_evidence_at(fit->problem.data, measurement)->is_collective;
}

static double error_of(const RyFit *fit, guint measurement)
{
    return log(fit->predicted[measurement] / fit->problem.measured[measurement]);
}

gboolean ry_scatter_is_outlier(const RyFit *fit, guint measurement)
{
    return is_step(fit, measurement) && fabs(error_of(fit, measurement)) > OUTLIER;
}

static gboolean discount_outliers(const RyFit *fit, double *weights)
{
    gboolean has_outlier = FALSE;
    for (guint m = 0; m < fit->problem.count; m++) {
        if (ry_scatter_is_outlier(fit, m)) {
            weights[m] *= pow(OUTLIER / error_of(fit, m), 2);
            has_outlier = TRUE;
        }
    }
    return has_outlier;
}

/* The standard deviation of the steps about the fit. A step pulls the fit towards itself by its
 * leverage, and so has that much less than one degree of freedom. The problem's own noise counts as
 * one more step, which keeps the estimate steady when there are few. */
static double scatter_of(const RyFit *fit)
{
    g_autofree double *constants = ry_fit_covariance(fit);
    double noise_variance = pow(fit->problem.noise, 2);
    double squares = noise_variance;
    double freedom = 1;
    for (guint m = 0; m < fit->problem.count; m++) {
        if (!is_step(fit, m) || ry_scatter_is_outlier(fit, m))
            continue;
        const double *own = ry_fit_elasticities(fit, m);
        double variance = ry_fit_covariance_of(fit, constants, own, own);
        squares += pow(error_of(fit, m), 2);
        freedom += 1 - fit->problem.weights[m] * variance / noise_variance;
    }
    return sqrt(squares / freedom);
}

/* Collectives are measured alone, so they keep the trust that they had. */
static gboolean discount_scatter(RyFit *fit, double *weights)
{
    double scatter = scatter_of(fit);
    if (scatter <= fit->problem.noise)
        return FALSE;
    for (guint m = 0; m < fit->problem.count; m++)
        weights[m] *= is_step(fit, m) ? 1 : pow(scatter / fit->problem.noise, 2);
    fit->problem.noise = scatter;
    return TRUE;
}

gboolean ry_scatter_fit(RyFit *fit, double *weights, GError **error)
{
    return ry_fit_improve(fit, ROUNDS, error) &&
           (!discount_outliers(fit, weights) || ry_fit_improve(fit, ROUNDS, error)) &&
           (!discount_scatter(fit, weights) || ry_fit_improve(fit, ROUNDS, error));
}
