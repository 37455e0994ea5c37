#include "calibrate/trust.h"

#include <gsl/gsl_statistics_double.h>
#include <math.h>

#include "calibrate/evidence.h"

enum { ROUNDS = 4 };

#define SECOND_START (1.0 / 3) /* of a speed that may be hidden */

static gboolean is_step(const RyFit *fit, guint measurement)
{
    const RyMeasurement *each = ry_evidence_at(fit->problem.data, measurement);
    return !each->is_collective && !each->is_impossible;
}

static double error_of(const RyFit *fit, guint measurement)
{
    return log(fit->predicted[measurement] / fit->problem.measured[measurement]);
}

static gboolean is_discounted(const RyTrust *trust, guint measurement)
{
    return trust->weights[measurement] < trust->first.weights[measurement];
}

gboolean ry_trust_is_outlier(const RyTrust *trust, const RyFit *fit, guint measurement)
{
    return is_discounted(trust, measurement) && fabs(error_of(fit, measurement)) > RY_OUTLIER;
}

/* A step that has come to fit gets its weight back. */
static gboolean discount_outliers(RyTrust *trust, const RyFit *fit)
{
    gboolean has_changed = FALSE;
    for (guint m = 0; m < fit->problem.count; m++) {
        double excess = is_step(fit, m) ? fmax(fabs(error_of(fit, m)) / RY_OUTLIER, 1) : 1;
        has_changed |= (excess > 1) != is_discounted(trust, m);
        trust->weights[m] = trust->first.weights[m] / (excess * excess);
    }
    return has_changed;
}

/* The share of a degree of freedom that each measurement has spent on moving the constants. */
static double *leverages_of(const RyFit *fit)
{
    g_autofree double *constants = ry_fit_covariance(fit);
    double *leverages = g_new0(double, fit->problem.count);
    for (guint m = 0; m < fit->problem.count; m++) {
        const double *own = ry_fit_elasticities(fit, m);
        leverages[m] = ry_fit_precision(fit, m) * ry_fit_covariance_of(fit, constants, own, own);
    }
    return leverages;
}

/* The standard deviation of the steps' errors. What they have in common is the priors' pull, and no
 * scatter. The problem's noise counts as one more step, which steadies the estimate from a few. */
static double scatter_of(const RyTrust *trust, const RyFit *fit)
{
    g_autofree double *leverages = leverages_of(fit);
    g_autofree double *errors = g_new0(double, fit->problem.count);
    g_autofree double *shares = g_new0(double, fit->problem.count);
    double freedom = 1;
    for (guint m = 0; m < fit->problem.count; m++) {
        if (is_step(fit, m) && !ry_trust_is_outlier(trust, fit, m)) {
            errors[m] = error_of(fit, m);
            shares[m] = ry_evidence_at(fit->problem.data, m)->share;
            freedom += shares[m] - leverages[m];
        }
    }
    double squares = gsl_stats_wtss(shares, 1, errors, 1, fit->problem.count);
    return sqrt((squares + pow(fit->problem.noise, 2)) / freedom);
}

/* Collectives are measured alone, so they keep the trust that they had. */
static gboolean discount_scatter(RyTrust *trust, const RyFit *fit)
{
    trust->noise = fmax(scatter_of(trust, fit), fit->problem.noise);
    for (guint m = 0; m < fit->problem.count; m++)
        trust->noise_factors[m] = is_step(fit, m) ? trust->noise / fit->problem.noise : 1;
    return trust->noise > fit->problem.noise;
}

/* How far the constants have moved, in their priors' spreads, for each one that the data decides.
 * One more that moved by its spread steadies this too. */
static double distance_of(const RyTrust *trust, const RyFit *fit)
{
    g_autofree double *leverages = leverages_of(fit);
    double squares = 1;
    for (guint u = 0; u < fit->problem.unknown_count; u++)
        squares += pow(ry_unknown_distance(&trust->first.unknowns[u], fit->values[u]), 2);
    double decided = 1;
    for (guint m = 0; m < fit->problem.count; m++)
        decided += leverages[m];
    return sqrt(squares / decided);
}

/* They are never narrower than at first, since a fabric that is as expected says nothing of the
 * kernels or the host. */
static gboolean widen_priors(RyTrust *trust, const RyFit *fit)
{
    double widening = fmax(distance_of(trust, fit), 1);
    double before = trust->unknowns[0].spread;
    for (guint u = 0; u < fit->problem.unknown_count; u++)
        trust->unknowns[u].spread = widening * trust->first.unknowns[u].spread;
    return trust->unknowns[0].spread != before;
}

/* A host or a network that is hidden behind kernels has no slope to lead the fit to it, however
 * slow it really is. So what looks like scatter is first tried as each of those. */
static gboolean seek_hidden_causes(const RyTrust *trust, RyFit *fit, GError **error)
{
    const RyEvidence *evidence = fit->problem.data;
    guint count = fit->problem.unknown_count;
    for (guint u = 0; u < count; u++) {
        RySetting setting = evidence->constants[u].setting;
        if ((setting != RY_SOFTWARE_HOST_SPEED && setting != RY_SOFTWARE_NIC_EFFICIENCY) ||
            scatter_of(trust, fit) <= fit->problem.noise)
            continue;
        g_autofree double *start = g_memdup2(fit->values, count * sizeof *start);
        start[u] *= SECOND_START;
        if (!ry_fit_try_from(fit, start, ROUNDS, error))
            return FALSE;
    }
    return TRUE;
}

/* Fits again if `revision` says that it changed anything. */
static gboolean revise(gboolean (*revision)(RyTrust *, const RyFit *), RyTrust *trust, RyFit *fit,
                       GError **error)
{
    return !revision(trust, fit) || ry_fit_improve(fit, ROUNDS, error);
}

gboolean ry_trust_fit(RyTrust *trust, RyFit *fit, GError **error)
{
    RyFitProblem *problem = &fit->problem;
    *trust = (RyTrust){problem->noise, g_memdup2(problem->weights, problem->count * sizeof(double)),
                       g_new(double, problem->count),
                       g_memdup2(problem->unknowns, problem->unknown_count * sizeof(RyUnknown)),
                       *problem};
    for (guint m = 0; m < problem->count; m++)
        trust->noise_factors[m] = 1;
    problem->weights = trust->weights;
    problem->unknowns = trust->unknowns;
    fit->noise_factors = trust->noise_factors;
    /* Until the priors are wide enough, a far site's steps look like outliers; and once scatter is
     * no longer followed, the site may be nearer. */
    return ry_fit_improve(fit, ROUNDS, error) && revise(widen_priors, trust, fit, error) &&
           seek_hidden_causes(trust, fit, error) && revise(discount_outliers, trust, fit, error) &&
           revise(discount_scatter, trust, fit, error) && revise(widen_priors, trust, fit, error) &&
           revise(discount_outliers, trust, fit, error);
}

void ry_trust_clear(RyTrust *trust)
{
    g_free(trust->weights);
    g_free(trust->noise_factors);
    g_free(trust->unknowns);
}
