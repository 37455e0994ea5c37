#include "calibrate/fit.h"

#include <gsl/gsl_linalg.h>
#include <gsl/gsl_multifit_nlinear.h>
#include <math.h>

enum { STEPS_IN_A_ROUND = 3, MOST_SOLVER_STEPS = 200 };

/* For each try of a step, how firmly the values' logarithms are held to where they are. */
static const double DAMPINGS[] = {0, 1, 3, 9, 27};

#define DIFFERENCE 0.05 /* in a value's logarithm */
#define LOSS_KNEE 0.02  /* the error at which the loss turns from quadratic to linear */
#define EDGE 1e-3       /* share of its range that a starting value keeps from a bound */

/* The linear model never takes a prediction below this share, since it needs a logarithm. */
#define LEAST_FACTOR 0.05
/* Stepping goes on while each step leaves less than this share of the objective. */
#define STILL_IMPROVING 0.99

/* Predictions at `values`, each with one unknown moved if `is_differencing`. */
typedef struct {
    const RyFitProblem *problem;
    const double *values;
    gboolean is_differencing;
    double *results;
} Batch;

/* An unknown is moved towards the middle of its range, so as to stay inside. */
static double difference_of(const RyUnknown *unknown, double value)
{
    return value * value < unknown->least * unknown->most ? DIFFERENCE : -DIFFERENCE;
}

static gboolean predict_one(guint index, gpointer data, GError **error)
{
    const Batch *batch = data;
    const RyFitProblem *problem = batch->problem;
    guint measurement = batch->is_differencing ? index / problem->unknown_count : index;
    guint unknown = index % problem->unknown_count;
    g_autofree double *values = g_memdup2(batch->values, problem->unknown_count * sizeof(double));
    if (batch->is_differencing && problem->depends &&
        !problem->depends(measurement, unknown, problem->data))
        return TRUE;
    if (batch->is_differencing)
        values[unknown] *= exp(difference_of(&problem->unknowns[unknown], values[unknown]));
    batch->results[index] = problem->predict(measurement, values, problem->data, error);
    return *error == NULL;
}

static double *predict_all(const RyFit *fit, const double *values, gboolean is_differencing,
                           GError **error)
{
    guint count = fit->problem.count * (is_differencing ? fit->problem.unknown_count : 1);
    g_autofree double *results = g_new0(double, count);
    Batch batch = {&fit->problem, values, is_differencing, results};
    /* Differences are most of the work, so they alone count as progress. */
    RyWorkers quiet = fit->workers ? ry_workers_quiet(fit->workers) : (RyWorkers){.threads = 1};
    if (!ry_parallel_try(is_differencing ? fit->workers : &quiet, count, predict_one, &batch,
                         error))
        return NULL;
    return g_steal_pointer(&results);
}

RyFit *ry_fit_new(const RyFitProblem *problem, const double *start, const RyWorkers *workers,
                  GError **error)
{
    g_autoptr(RyFit) fit = g_new0(RyFit, 1);
    *fit = (RyFit){*problem, workers, g_new(double, problem->unknown_count), NULL, NULL, NULL};
    for (guint u = 0; u < problem->unknown_count; u++)
        fit->values[u] = CLAMP(start[u], problem->unknowns[u].least, problem->unknowns[u].most);
    fit->predicted = predict_all(fit, fit->values, FALSE, error);
    return fit->predicted ? g_steal_pointer(&fit) : NULL;
}

void ry_fit_free(RyFit *fit)
{
    g_free(fit->values);
    g_free(fit->predicted);
    g_free(fit->elasticities);
    g_free(fit);
}

gboolean ry_fit_take_differences(RyFit *fit, GError **error)
{
    guint unknowns = fit->problem.unknown_count;
    double *moved = predict_all(fit, fit->values, TRUE, error);
    if (!moved)
        return FALSE;
    for (guint i = 0; i < fit->problem.count * unknowns; i++)
        if (moved[i] > 0)
            moved[i] =
                log(moved[i] / fit->predicted[i / unknowns]) /
                difference_of(&fit->problem.unknowns[i % unknowns], fit->values[i % unknowns]);
    g_free(fit->elasticities);
    fit->elasticities = moved;
    return TRUE;
}

static double noise_factor(const RyFit *fit, guint measurement)
{
    return fit->noise_factors ? fit->noise_factors[measurement] : 1;
}

/* Its square is the measurement's term of the objective. */
static double residual(const RyFit *fit, guint measurement, double predicted)
{
    const RyFitProblem *problem = &fit->problem;
    double error = log(predicted / problem->measured[measurement]) / noise_factor(fit, measurement);
    double weight = problem->weights[measurement];
    return sqrt(weight * 2 / (1 + hypot(1, error / LOSS_KNEE))) * error / problem->noise;
}

double ry_unknown_distance(const RyUnknown *unknown, double value)
{
    return log(value / unknown->prior) / unknown->spread;
}

static double objective(const RyFit *fit, const double *values, const double *predicted)
{
    const RyFitProblem *problem = &fit->problem;
    double sum = 0;
    for (guint m = 0; m < problem->count; m++)
        sum += pow(residual(fit, m, predicted[m]), 2);
    for (guint u = 0; u < problem->unknown_count; u++)
        sum += pow(ry_unknown_distance(&problem->unknowns[u], values[u]), 2);
    return sum;
}

double ry_fit_objective(const RyFit *fit)
{
    return objective(fit, fit->values, fit->predicted);
}

/* The solver's variables are unbounded, and a logistic curve maps them between the bounds. */
static double value_at(const RyUnknown *unknown, double variable)
{
    return unknown->least * pow(unknown->most / unknown->least, 1 / (1 + exp(-variable)));
}

static double variable_at(const RyUnknown *unknown, double value)
{
    double share = log(value / unknown->least) / log(unknown->most / unknown->least);
    share = CLAMP(share, EDGE, 1 - EDGE);
    return log(share / (1 - share));
}

/* The prediction at other values, by the last round's model. */
static double modelled(const RyFit *fit, const double *values, guint measurement)
{
    const double *elasticities = ry_fit_elasticities(fit, measurement);
    double factor = 1;
    for (guint u = 0; u < fit->problem.unknown_count; u++) {
        double ratio = values[u] / fit->values[u];
        factor += elasticities[u] * (elasticities[u] > 0 ? ratio - 1 : 1 - 1 / ratio);
    }
    return fit->predicted[measurement] * fmax(factor, LEAST_FACTOR);
}

typedef struct {
    const RyFit *fit;
    double damping;
} Model;

static int model_residuals(const gsl_vector *variables, void *data, gsl_vector *residuals)
{
    const Model *model = data;
    const RyFit *fit = model->fit;
    const RyFitProblem *problem = &fit->problem;
    g_autofree double *values = g_new0(double, problem->unknown_count);
    for (guint u = 0; u < problem->unknown_count; u++) {
        values[u] = value_at(&problem->unknowns[u], gsl_vector_get(variables, u));
        gsize own = problem->count + 2 * (gsize)u;
        gsl_vector_set(residuals, own, ry_unknown_distance(&problem->unknowns[u], values[u]));
        gsl_vector_set(residuals, own + 1, model->damping * log(values[u] / fit->values[u]));
    }
    for (guint m = 0; m < problem->count; m++)
        gsl_vector_set(residuals, m, residual(fit, m, modelled(fit, values, m)));
    return GSL_SUCCESS;
}

static double *best_by_model(const RyFit *fit, double damping)
{
    const RyFitProblem *problem = &fit->problem;
    gsl_multifit_nlinear_fdf equations = {.f = model_residuals,
                                          .n = problem->count + 2 * (gsize)problem->unknown_count,
                                          .p = problem->unknown_count,
                                          .params = &(Model){fit, damping}};
    gsl_multifit_nlinear_parameters parameters = gsl_multifit_nlinear_default_parameters();
    parameters.scale = gsl_multifit_nlinear_scale_levenberg;
    gsl_multifit_nlinear_workspace *solver = gsl_multifit_nlinear_alloc(
        gsl_multifit_nlinear_trust, &parameters, equations.n, equations.p);
    double *values = g_new0(double, problem->unknown_count);
    for (guint u = 0; u < problem->unknown_count; u++)
        values[u] = variable_at(&problem->unknowns[u], fit->values[u]);
    gsl_vector_view start = gsl_vector_view_array(values, problem->unknown_count);
    gsl_multifit_nlinear_init(&start.vector, &equations, solver);
    /* Each step that succeeds is an improvement, so stopping anywhere is safe. */
    for (guint step = 0; step < MOST_SOLVER_STEPS; step++)
        if (gsl_multifit_nlinear_iterate(solver) != GSL_SUCCESS)
            break;
    for (guint u = 0; u < problem->unknown_count; u++)
        values[u] = value_at(&problem->unknowns[u],
                             gsl_vector_get(gsl_multifit_nlinear_position(solver), u));
    gsl_multifit_nlinear_free(solver);
    return values;
}

/* Goes to the model's best values if simulation agrees that they are better. Failing that, it
 * keeps ever nearer to where the model is good, as Levenberg and Marquardt do. */
static gboolean try_step(RyFit *fit, gboolean *improved, GError **error)
{
    const RyFitProblem *problem = &fit->problem;
    double before = objective(fit, fit->values, fit->predicted);
    *improved = FALSE;
    for (gsize i = 0; i < G_N_ELEMENTS(DAMPINGS); i++) {
        g_autofree double *values = best_by_model(fit, DAMPINGS[i]);
        g_autofree double *predicted = predict_all(fit, values, FALSE, error);
        if (!predicted)
            return FALSE;
        double after = objective(fit, values, predicted);
        if (after < before) {
            memcpy(fit->values, values, problem->unknown_count * sizeof *values);
            memcpy(fit->predicted, predicted, problem->count * sizeof *predicted);
            *improved = after < STILL_IMPROVING * before;
            break;
        }
    }
    return TRUE;
}

gboolean ry_fit_improve(RyFit *fit, guint rounds, GError **error)
{
    for (guint round = 0; round < rounds; round++) {
        if (!ry_fit_take_differences(fit, error))
            return FALSE;
        gboolean improved = TRUE;
        guint steps = 0;
        for (; improved && steps < STEPS_IN_A_ROUND; steps++)
            if (!try_step(fit, &improved, error))
                return FALSE;
        if (steps == 1) /* even fresh differences gave nothing */
            break;
    }
    return TRUE;
}

gboolean ry_fit_try_from(RyFit *fit, const double *start, guint rounds, GError **error)
{
    g_autoptr(RyFit) other = ry_fit_new(&fit->problem, start, fit->workers, error);
    if (!other)
        return FALSE;
    other->noise_factors = fit->noise_factors;
    if (!ry_fit_improve(other, rounds, error))
        return FALSE;
    if (ry_fit_objective(other) < ry_fit_objective(fit)) {
        RyFit worse = *fit;
        *fit = *other;
        *other = worse;
    }
    return TRUE;
}

RyFit *ry_fit_again(const RyFit *fit, const double *weights, GError **error)
{
    const RyFitProblem *problem = &fit->problem;
    g_autoptr(RyFit) again = g_memdup2(fit, sizeof *fit);
    again->problem.weights = weights;
    again->values = g_memdup2(fit->values, problem->unknown_count * sizeof(double));
    again->predicted = g_memdup2(fit->predicted, problem->count * sizeof(double));
    again->elasticities =
        g_memdup2(fit->elasticities, sizeof(double) * problem->count * problem->unknown_count);
    gboolean improved = TRUE;
    for (guint steps = 0; improved && steps < STEPS_IN_A_ROUND; steps++)
        if (!try_step(again, &improved, error))
            return NULL;
    return g_steal_pointer(&again);
}

double ry_fit_precision(const RyFit *fit, guint measurement)
{
    return fit->problem.weights[measurement] /
           pow(fit->problem.noise * noise_factor(fit, measurement), 2);
}

double *ry_fit_covariance(const RyFit *fit)
{
    /* In units of each prior's spread, the precision is the identity plus what the data adds. */
    const RyFitProblem *problem = &fit->problem;
    guint count = problem->unknown_count;
    gsl_matrix *precision = gsl_matrix_alloc(count, count);
    gsl_matrix_set_identity(precision);
    for (guint m = 0; m < problem->count; m++) {
        const double *elasticities = ry_fit_elasticities(fit, m);
        for (guint i = 0; i < count * count; i++)
            *gsl_matrix_ptr(precision, i / count, i % count) +=
                ry_fit_precision(fit, m) * elasticities[i / count] *
                problem->unknowns[i / count].spread * elasticities[i % count] *
                problem->unknowns[i % count].spread;
    }
    gsl_linalg_cholesky_decomp1(precision);
    gsl_linalg_cholesky_invert(precision);
    double *covariance = g_new0(double, (gsize)count *count);
    for (guint i = 0; i < count * count; i++)
        covariance[i] = gsl_matrix_get(precision, i / count, i % count) *
                        problem->unknowns[i / count].spread * problem->unknowns[i % count].spread;
    gsl_matrix_free(precision);
    return covariance;
}

double ry_fit_covariance_of(const RyFit *fit, const double *covariance, const double *one,
                            const double *other)
{
    guint count = fit->problem.unknown_count;
    double sum = 0;
    for (guint i = 0; i < count * count; i++)
        sum += one[i / count] * covariance[i] * other[i % count];
    return sum;
}

double *ry_fit_uncertainties(const RyFit *fit)
{
    guint count = fit->problem.unknown_count;
    g_autofree double *covariance = ry_fit_covariance(fit);
    double *uncertainties = g_new(double, count);
    for (guint u = 0; u < count; u++)
        uncertainties[u] = sqrt(covariance[u * count + u]) / fit->problem.unknowns[u].spread;
    return uncertainties;
}
