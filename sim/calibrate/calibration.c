#include "calibrate/calibration.h"

#include <math.h>

#include "base/error.h"
#include "calibrate/left_out.h"
#include "calibrate/nccl_test_settings.h"

#define NOISE 0.03     /* relative error of one measurement, at the least */
#define INDEPENDENT 12 /* the most measurements that one family counts as */
#define DETERMINED 0.7 /* the most of its prior uncertainty that a determined constant keeps */
#define NEAR_BOUND 1.02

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
    g_autofree double *possible_s = g_new0(double, count);
    for (guint m = 0; m < count; m++) {
        const RyMeasurement *each = ry_evidence_at(evidence, m);
        families[m] = each->family;
        possible_s[m] = each->is_impossible ? 0 : each->measured_s;
    }
    return ry_errors_new(count, families, predicted, possible_s);
}

static gboolean review_steps(RyCalibration *calibration, const RyFit *fit, const RyTrust *trust,
                             GError **error)
{
    g_autofree double *unseen = ry_left_out_predict(fit, error);
    if (!unseen)
        return FALSE;
    calibration->left_out = errors_of(calibration->evidence, unseen);
    return ry_left_out_review(fit, trust, unseen, calibration->suspects, calibration->profile,
                              error);
}

static void store_constants(RyCalibration *calibration, const RyFit *fit)
{
    g_autofree double *uncertainties = ry_fit_uncertainties(fit);
    for (guint c = 0; c < fit->problem.unknown_count; c++) {
        RySetting setting = calibration->evidence->constants[c].setting;
        const RyUnknown *unknown = &fit->problem.unknowns[c];
        double value = fit->values[c];
        double room = value < unknown->prior ? value / unknown->least : unknown->most / value;
        RyAdjustment adjustment = {setting, unknown->prior, value, uncertainties[c] < DETERMINED,
                                   .is_at_bound = room < NEAR_BOUND};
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
    if (!base || !ry_screen_steps(evidence, calibration->suspects, workers, error))
        return FALSE;
    calibration->base_name = base->setup->topology->profile;
    guint possible = 0;
    for (guint m = 0; m < evidence->measurements->len; m++)
        possible += (guint)!ry_evidence_at(evidence, m)->is_impossible;
    g_autofree char *source =
        g_strdup_printf("%s, calibrated to %u measurements", calibration->base_name, possible);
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
