/* Fits positive constants to measurements, where each prediction costs a simulation.
 *
 * The sum of weight * loss(log(predicted / measured)) / noise^2 is minimised, plus a Gaussian prior
 * on each constant's logarithm, within its bounds. The loss is quadratic for small errors and
 * linear for large ones, so an outlier does not drag the fit. A time is linear in costs and in the
 * inverses of speeds, so GSL solves a model of that form, built from finite differences, and
 * simulation then corrects it. */
#pragma once

#include "base/parallel.h"

typedef struct {
    double least, most;
    double prior;
    double spread; /* standard deviation of its logarithm about the prior's */
} RyUnknown;

/* From the prior, in spreads. */
double ry_unknown_distance(const RyUnknown *unknown, double value);

typedef struct {
    guint unknown_count, count;
    const RyUnknown *unknowns;
    const double *measured, *weights; /* for each measurement */
    double noise;                     /* relative, of a measurement with weight 1 */
    /* Called from several threads. 0 with `error` if it fails. */
    double (*predict)(guint measurement, const double *values, gpointer data, GError **error);
    /* FALSE where the unknown cannot matter, to save a simulation. May be NULL. */
    gboolean (*depends)(guint measurement, guint unknown, gpointer data);
    gpointer data;
} RyFitProblem;

typedef struct {
    RyFitProblem problem;
    const RyWorkers *workers;
    double *values;
    double *predicted;    /* at those values */
    double *elasticities; /* [measurement][unknown]: d log(predicted) / d log(value) */
    /* Borrowed, or NULL. A measurement's errors count as so many times smaller. */
    const double *noise_factors;
} RyFit;

/* Predicts at `start`. */
RyFit *ry_fit_new(const RyFitProblem *problem, const double *start, const RyWorkers *workers,
                  GError **error);
void ry_fit_free(RyFit *fit);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RyFit, ry_fit_free)

/* Fills in the elasticities at the present values. */
gboolean ry_fit_take_differences(RyFit *fit, GError **error);

/* One for each unknown. */
static inline const double *ry_fit_elasticities(const RyFit *fit, guint measurement)
{
    return fit->elasticities + (gsize)measurement * fit->problem.unknown_count;
}

/* Each round takes new differences, and then steps for as long as the fit improves. */
gboolean ry_fit_improve(RyFit *fit, guint rounds, GError **error);

/* Improves a second fit from `start`, and takes its values if they are better. */
gboolean ry_fit_try_from(RyFit *fit, const double *start, guint rounds, GError **error);

/* The fit that other weights would have given, with no new differences. It borrows them. */
RyFit *ry_fit_again(const RyFit *fit, const double *weights, GError **error);

/* The inverse of a measurement's variance. */
double ry_fit_precision(const RyFit *fit, guint measurement);

/* [unknown][unknown]: of the values' logarithms, after the fit. */
double *ry_fit_covariance(const RyFit *fit);

/* The covariance of the logarithms of two predictions, from that and their elasticities. */
double ry_fit_covariance_of(const RyFit *fit, const double *covariance, const double *one,
                            const double *other);

/* For each unknown, its uncertainty after the fit over that before: near 1 if the data says nothing
 * of it. */
double *ry_fit_uncertainties(const RyFit *fit);

/* What the fit minimises: a chi-square, with the priors' terms. */
double ry_fit_objective(const RyFit *fit);
