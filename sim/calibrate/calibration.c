#include "calibrate/calibration.h"

#include <math.h>

#include "base/error.h"
#include "calibrate/nccl_test_settings.h"
#include "calibrate/trust.h"
#include "run/confidence.h"
#include "run/settings.h"

enum { MOST_FOLDS = 12 };

#define NOISE 0.03     /* relative error of one measurement, at the least */
#define INDEPENDENT 12 /* the most measurements that one family counts as */
#define DETERMINED 0.7 /* the most of its prior uncertainty that a determined constant keeps */

static void clear_check(gpointer check)
{
    g_free(((RyFabricCheck *)check)->origin);
    g_free(((RyFabricCheck *)check)->assumed);
}

RyCalibration *ry_calibration_new(void)
{
    RyCalibration *calibration = g_new0(RyCalibration, 1);
    calibration->evidence = ry_evidence_new();
    calibration->checks = g_array_new(FALSE, FALSE, sizeof(RyFabricCheck));
    g_array_set_clear_func(calibration->checks, clear_check);
    calibration->adjustments = g_array_new(FALSE, FALSE, sizeof(RyAdjustment));
    calibration->suspects = g_array_new(FALSE, FALSE, sizeof(RySuspectRow));
    calibration->given.kept = g_ptr_array_new_with_free_func(g_free);
    calibration->given.left_out = g_ptr_array_new_with_free_func(g_free);
    return calibration;
}

void ry_calibration_free(RyCalibration *calibration)
{
    ry_errors_clear(&calibration->before);
    ry_errors_clear(&calibration->after);
    ry_errors_clear(&calibration->left_out);
    ry_proposal_clear(&calibration->proposal);
    g_ptr_array_unref(calibration->given.kept);
    g_ptr_array_unref(calibration->given.left_out);
    g_array_unref(calibration->suspects);
    g_clear_pointer(&calibration->profile, ry_scenario_free);
    g_array_unref(calibration->checks);
    g_array_unref(calibration->adjustments);
    ry_evidence_free(calibration->evidence);
    g_free(calibration);
}

static void add_check(RyCalibration *calibration, const RyNcclTable *table, guint largest)
{
    const RyMeasurement *measurement = ry_evidence_at(calibration->evidence, largest);
    const RySetup *setup = measurement->setup;
    RyFabricCheck check = {
        .origin = g_strdup(measurement->origin),
        .operation = table->operation,
        .ranks = table->ranks,
        .assumed = g_strdup_printf("%u x (%u %s, %u x %g Gb/s)", setup->nodes,
                                   setup->topology->gpus_per_node, setup->topology->gpu.name,
                                   setup->topology->nics_per_node,
                                   setup->topology->nic_bandwidth / RY_GBPS),
        .bytes = measurement->bytes,
        .measured_busbw = ry_nccl_test_busbw(measurement, table),
        .measurement = largest,
    };
    g_array_append_val(calibration->checks, check);
}

gboolean ry_calibration_add_test(RyCalibration *calibration, const char *name,
                                 const RyNcclTable *table, const RyScenario *scenario,
                                 GError **error)
{
    RyEvidence *evidence = calibration->evidence;
    g_autofree char *file = g_path_get_basename(name);
    g_autofree char *family =
        g_strdup_printf("%s in %s", ry_operation_name(table->operation), file);
    guint largest = G_MAXUINT;
    for (guint i = 0; i < table->rows->len; i++) {
        const RyNcclRow *row = &g_array_index(table->rows, RyNcclRow, i);
        g_autofree char *origin = g_strdup_printf("%s:%u", name, row->line);
        if (table->groups > 1)
            return ry_refuse(error,
                             "%s: this test ran in %u groups at once, and the log does not say "
                             "which ranks each had; calibrate with a test of one group",
                             origin, table->groups);
        if (row->bytes <= 0 || row->time_s <= 0)
            continue;
        RyMeasurement measurement = {.scenario =
                                         ry_nccl_test_scenario_new(table, scenario, origin, error),
                                     .is_collective = TRUE,
                                     .operation = table->operation,
                                     .bytes = row->bytes,
                                     .measured_s = row->time_s};
        if (!measurement.scenario ||
            !ry_evidence_add(evidence, measurement, family, origin, error) ||
            !ry_nccl_test_check_links(ry_evidence_last(evidence), table, error))
            return FALSE;
        if (largest == G_MAXUINT || row->bytes > ry_evidence_at(evidence, largest)->bytes)
            largest = evidence->measurements->len - 1;
    }
    if (largest != G_MAXUINT)
        add_check(calibration, table, largest);
    return TRUE;
}

/* The measurement whose profile is calibrated: a step if there is one, since a log names no stack.
 */
static const RyMeasurement *find_base(const RyEvidence *evidence, GError **error)
{
    const RyMeasurement *base = NULL;
    for (guint m = 0; m < evidence->measurements->len; m++) {
        const RyMeasurement *each = ry_evidence_at(evidence, m);
        if (!base || (base->is_collective && !each->is_collective))
            base = each;
        const char *name = each->setup->topology->profile;
        const char *base_name = base->setup->topology->profile;
        if (!each->is_collective && !g_str_equal(name, base_name)) {
            ry_refuse(
                error,
                "%s: this run has the profile %s, and %s has %s; calibrate one stack at a time",
                each->origin, name, base->origin, base_name);
            return NULL;
        }
    }
    if (!base)
        ry_refuse(error, "there is nothing to calibrate to; give nccl-tests logs, or a table with "
                         "a measured.step_s column");
    return base;
}

static RyErrors errors_of(const RyEvidence *evidence, const double *predicted)
{
    guint count = evidence->measurements->len;
    g_autofree const char **families = g_new0(const char *, count);
    for (guint m = 0; m < count; m++)
        families[m] = ry_evidence_at(evidence, m)->family;
    return ry_errors_new(count, families, predicted, evidence->measured_s);
}

/* The first measurement of the same run, which has the same prediction. */
static guint first_alike(const RyFit *fit, guint measurement)
{
    guint first = 0;
    while (fit->predicted[first] != fit->predicted[measurement])
        first++;
    return first;
}

/* Predicts each step of a model, and nothing else, from a fit without it or its repeats. */
static double *predict_left_out(const RyFit *fit)
{
    guint count = fit->problem.count;
    g_autofree guint *folds = g_new0(guint, count); /* from 1 */
    guint distinct = 0;
    for (guint m = 0; m < count; m++) {
        guint first = first_alike(fit, m);
        if (ry_measurement_is_of_model(ry_evidence_at(fit->problem.data, m)))
            folds[m] = first < m ? folds[first] : 1 + distinct++ % MOST_FOLDS;
    }
    double *unseen = g_new0(double, count); /* 0 for the rest */
    g_autofree double *weights = g_new0(double, count);
    for (guint fold = 1; fold <= MIN(distinct, MOST_FOLDS); fold++) {
        for (guint m = 0; m < count; m++)
            weights[m] = folds[m] == fold ? 0 : fit->problem.weights[m];
        g_autofree double *values = ry_fit_reweighted(fit, weights);
        for (guint m = 0; m < count; m++)
            if (folds[m] == fold)
                unseen[m] = ry_fit_modelled(fit, values, m);
    }
    return unseen;
}

static void add_suspect(RyCalibration *calibration, guint measurement, const RyJobResult *result,
                        gboolean is_outlier)
{
    double ratio = result->step_s / calibration->evidence->measured_s[measurement];
    RySuspectRow suspect = {
        measurement,
        result->fits ? 0 : ry_memory_needed(ry_result_memory(result)) - result->job->budget_bytes,
        is_outlier ? ratio - 1 : 0};
    if (!result->fits || suspect.error != 0)
        g_array_append_val(calibration->suspects, suspect);
}

/* Finds the suspect steps. All steps join what the profile was validated on, and their errors when
 * left out set its range. */
static gboolean review_steps(RyCalibration *calibration, const RyFit *fit, const RyTrust *trust,
                             GError **error)
{
    const RyEvidence *evidence = calibration->evidence;
    g_autofree double *unseen = predict_left_out(fit);
    calibration->left_out = errors_of(evidence, unseen);
    g_autoptr(GArray) misses = g_array_new(FALSE, FALSE, sizeof(RyMiss));
    for (guint m = 0; m < fit->problem.count; m++) {
        if (unseen[m] == 0)
            continue;
        g_autoptr(RyRun) run = ry_evidence_run(evidence, m, fit->values, error);
        if (!run || (fit->workers && !ry_progress_check(&fit->workers->progress, error)))
            return FALSE;
        add_suspect(calibration, m, run->jobs, ry_trust_is_outlier(trust, fit, m));
        ry_confidence_cover(calibration->profile, run->setup);
        RyMiss miss = {ry_confidence_exposure(run->setup, run->jobs),
                       log(evidence->measured_s[m] / unseen[m]),
                       first_alike(fit, m) == m ? evidence->weights[m] : 0};
        miss.exposure.to[RY_DOUBT_UNVALIDATED] = 0;
        g_array_append_val(misses, miss);
    }
    RyValidation stack = ry_validation_read(calibration->profile);
    if (stack.has_range && misses->len > 0) {
        RyRange site =
            ry_range_at_site(&stack.range, &g_array_index(misses, RyMiss, 0), misses->len);
        ry_range_store(&site, calibration->profile);
    }
    return TRUE;
}

static void store_constants(RyCalibration *calibration, const RyFit *fit)
{
    g_autofree double *uncertainties = ry_fit_uncertainties(fit);
    for (guint c = 0; c < fit->problem.unknown_count; c++) {
        RySetting setting = calibration->evidence->constants[c].setting;
        RyAdjustment adjustment = {setting, fit->problem.unknowns[c].prior, fit->values[c],
                                   uncertainties[c] < DETERMINED};
        g_array_append_val(calibration->adjustments, adjustment);
        ry_constant_store(calibration->profile, setting, adjustment.after);
    }
}

static gboolean fit_constants(RyCalibration *calibration, const GArray *constants,
                              const RyWorkers *workers, GError **error)
{
    RyEvidence *evidence = calibration->evidence;
    g_autofree double *start = g_new0(double, constants->len);
    for (guint c = 0; c < constants->len; c++)
        start[c] = g_array_index(constants, RyConstant, c).unknown.prior;
    RyFitProblem problem = ry_evidence_problem(evidence, &g_array_index(constants, RyConstant, 0),
                                               constants->len, INDEPENDENT, NOISE);
    g_auto(RyTrust) trust = {0};
    g_autoptr(RyFit) fit = ry_fit_new(&problem, start, workers, error);
    if (!fit)
        return FALSE;
    calibration->before = errors_of(evidence, fit->predicted);
    for (guint i = 0; i < calibration->checks->len; i++) {
        RyFabricCheck *check = &g_array_index(calibration->checks, RyFabricCheck, i);
        check->expected_busbw = check->measured_busbw * evidence->measured_s[check->measurement] /
                                fit->predicted[check->measurement];
    }
    if (!ry_trust_fit(&trust, fit, error))
        return FALSE;
    calibration->scatter = trust.noise > NOISE ? trust.noise : 0;
    calibration->after = errors_of(evidence, fit->predicted);
    store_constants(calibration, fit);
    return review_steps(calibration, fit, &trust, error) &&
           ry_proposal_make(&calibration->proposal, fit, trust.noise, error);
}

gboolean ry_calibration_fit(RyCalibration *calibration, const RyWorkers *workers, GError **error)
{
    RyEvidence *evidence = calibration->evidence;
    const RyMeasurement *base = find_base(evidence, error);
    if (!base)
        return FALSE;
    calibration->base_name = base->setup->topology->profile;
    g_autofree char *source = g_strdup_printf("%s, calibrated to %u measurements",
                                              calibration->base_name, evidence->measurements->len);
    calibration->profile = ry_profile_new(evidence, base, source, &calibration->given, error);
    if (!calibration->profile)
        return FALSE;
    g_autoptr(GArray) constants = ry_site_constants_read(calibration->profile, evidence);
    if (constants->len == 0)
        return ry_refuse(error, "the runs give every constant that calibrate could move; name "
                                "their profile in software.profile, and leave its settings out");
    gboolean has_fitted = fit_constants(calibration, constants, workers, error);
    evidence->constants = NULL;
    return has_fitted;
}
