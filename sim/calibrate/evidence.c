#include "calibrate/evidence.h"

#include "bench/bench.h"
#include "formats/loader.h"

static void clear_measurement(gpointer data)
{
    RyMeasurement *measurement = data;
    g_clear_pointer(&measurement->setup, ry_setup_free);
    ry_scenario_free(measurement->scenario);
    g_free(measurement->family);
    g_free(measurement->origin);
    g_strfreev(measurement->words);
}

RyEvidence *ry_evidence_new(void)
{
    RyEvidence *evidence = g_new0(RyEvidence, 1);
    evidence->measurements = g_array_new(FALSE, FALSE, sizeof(RyMeasurement));
    g_array_set_clear_func(evidence->measurements, clear_measurement);
    return evidence;
}

void ry_evidence_free(RyEvidence *evidence)
{
    g_array_unref(evidence->measurements);
    g_free(evidence->unknowns);
    g_free(evidence->measured_s);
    g_free(evidence->weights);
    g_free(evidence);
}

static void locate(const RyMeasurement *measurement, GError **error)
{
    if (error && *error && !g_str_has_prefix((*error)->message, measurement->origin))
        g_prefix_error(error, "%s: ", measurement->origin);
}

gboolean ry_evidence_add(RyEvidence *evidence, RyMeasurement measurement, const char *family,
                         const char *origin, GError **error)
{
    measurement.family = g_strdup(family);
    measurement.origin = g_strdup(origin);
    measurement.original = evidence->measurements->len;
    measurement.setup =
        ry_setup_new(measurement.scenario,
                     RY_NEED_PLAN | (measurement.is_collective ? 0 : RY_NEED_WORKLOAD), error);
    g_array_append_val(evidence->measurements, measurement);
    locate(&measurement, error);
    return measurement.setup != NULL;
}

GStrv ry_evidence_words(const GArray *first, const GArray *last)
{
    GPtrArray *words = g_ptr_array_new();
    for (guint i = 0; i < first->len + (last ? last->len : 0); i++) {
        const RyAssignment *one = i < first->len
                                      ? &g_array_index(first, RyAssignment, i)
                                      : &g_array_index(last, RyAssignment, i - first->len);
        g_ptr_array_add(words, g_strconcat(one->path, "=", one->value, NULL));
    }
    g_ptr_array_add(words, NULL);
    return (GStrv)g_ptr_array_free(words, FALSE);
}

gboolean ry_evidence_add_steps(RyEvidence *evidence, const RyCases *cases, const RyScenario *base,
                               const GArray *last, GError **error)
{
    for (guint i = 0; i < cases->cases->len; i++) {
        const RyCase *one = ry_cases_at(cases, i);
        if (one->step_s <= 0)
            continue;
        RyMeasurement measurement = {.scenario = ry_loader_derive_case(base, one, last, error),
                                     .is_typed = TRUE,
                                     .measured_s = one->step_s};
        const char *family = ry_case_label(one, "family");
        if (!measurement.scenario)
            return FALSE;
        measurement.words = ry_evidence_words(one->settings, last);
        if (!ry_evidence_add(evidence, measurement, family ? family : "steps", one->origin, error))
            return FALSE;
    }
    return TRUE;
}

static gboolean depends(guint index, guint unknown, gpointer data)
{
    const RyEvidence *evidence = data;
    const RyMeasurement *measurement = ry_evidence_at(evidence, index);
    return ry_constant_affects(&evidence->constants[unknown], measurement->setup,
                               measurement->is_collective);
}

/* The measurement's scenario, with the constants at these values. */
static RyScenario *scenario_at(const RyEvidence *evidence, guint index, const double *values)
{
    const RyMeasurement *measurement = ry_evidence_at(evidence, index);
    const RyGpu *gpu = &measurement->setup->topology->gpu;
    RyScenario *scenario = ry_scenario_copy(measurement->scenario);
    /* A clock that is set here is still for the rated power, whatever the measured GPU's cap. */
    if (gpu->power_share < 1)
        ry_scenario_set_number(scenario, RY_GPU_RATED_POWER, gpu->power_w / gpu->power_share);
    for (guint c = 0; c < evidence->constant_count; c++) {
        const RyConstant *constant = &evidence->constants[c];
        if (depends(index, c, (gpointer)evidence))
            ry_scenario_set_number(scenario, constant->setting,
                                   evidence->derive ? evidence->derive(constant, values[c], gpu)
                                                    : values[c]);
    }
    return scenario;
}

RyRun *ry_evidence_run(const RyEvidence *evidence, guint index, const double *values,
                       GError **error)
{
    g_autoptr(RyScenario) scenario = scenario_at(evidence, index, values);
    RyRun *run = ry_run_new(scenario, &(RyRunOptions){.detail = RY_DETAIL_TIME}, error);
    locate(ry_evidence_at(evidence, index), error);
    return run;
}

static double predict(guint index, const double *values, gpointer data, GError **error)
{
    const RyEvidence *evidence = data;
    const RyMeasurement *measurement = ry_evidence_at(evidence, index);
    if (!measurement->is_collective) {
        g_autoptr(RyRun) run = ry_evidence_run(evidence, index, values, error);
        return run ? ry_measurement_predicted_s(measurement, run->jobs) : 0;
    }
    g_autoptr(RyScenario) scenario = scenario_at(evidence, index, values);
    g_autoptr(RyBench) bench = ry_bench_new(
        scenario, (RyBenchRequest){.operation = measurement->operation, .kind = RY_SLOT_WORLD},
        error);
    RyBenchRow row;
    gboolean has_run = bench && ry_bench_measure(bench, measurement->bytes, &row, error);
    locate(measurement, error);
    /* With no latency, an empty message takes no time, which has no logarithm. */
    return has_run ? MAX(row.time_s, 1e-12) : 0;
}

static void weigh(RyEvidence *evidence, double independent)
{
    guint count = evidence->measurements->len;
    g_autofree guint *timings = g_new0(guint, count); /* of each original's run */
    g_autoptr(GHashTable) runs = g_hash_table_new(g_str_hash, g_str_equal); /* in each family */
    for (guint m = 0; m < count; m++) {
        const RyMeasurement *each = ry_evidence_at(evidence, m);
        guint so_far = GPOINTER_TO_UINT(g_hash_table_lookup(runs, each->family));
        timings[each->original]++;
        if (each->original == m && !each->is_impossible)
            g_hash_table_insert(runs, each->family, GUINT_TO_POINTER(so_far + 1));
    }
    for (guint m = 0; m < count; m++) {
        RyMeasurement *each = ry_evidence_at(evidence, m);
        double in_family = GPOINTER_TO_UINT(g_hash_table_lookup(runs, each->family));
        /* Half of an error's variance is taken to be the model's, which repeats have in common. */
        each->share = each->is_impossible ? 0 : 2.0 / (1 + timings[each->original]);
        evidence->weights[m] = each->share * independent / fmax(in_family, independent);
    }
}

RyFitProblem ry_evidence_problem(RyEvidence *evidence, const RyConstant *constants, guint count,
                                 double independent, double noise)
{
    guint measurements = evidence->measurements->len;
    evidence->constants = constants;
    evidence->constant_count = count;
    evidence->unknowns = g_renew(RyUnknown, evidence->unknowns, count);
    evidence->measured_s = g_renew(double, evidence->measured_s, measurements);
    evidence->weights = g_renew(double, evidence->weights, measurements);
    for (guint c = 0; c < count; c++)
        evidence->unknowns[c] = constants[c].unknown;
    for (guint m = 0; m < measurements; m++)
        evidence->measured_s[m] = ry_evidence_at(evidence, m)->measured_s;
    weigh(evidence, independent);
    return (RyFitProblem){count,
                          measurements,
                          evidence->unknowns,
                          evidence->measured_s,
                          evidence->weights,
                          noise,
                          predict,
                          depends,
                          evidence};
}
