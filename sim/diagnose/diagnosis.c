#include "diagnose/diagnosis.h"

#include "base/numbers.h"
#include "diagnose/possibilities.h"
#include "diagnose/traces/remedy.h"
#include "diagnose/variant.h"

RyDiagnosis *ry_diagnosis_new(const RyScenario *scenario, const RyWorkers *workers, GError **error)
{
    g_autoptr(RyDiagnosis) diagnosis = g_new(RyDiagnosis, 1);
    *diagnosis = (RyDiagnosis){scenario, *workers, .causes = ry_causes_new(),
                               .possibilities = ry_possibilities_new(),
                               .notes = g_ptr_array_new_with_free_func(g_free)};
    RyRunOptions options = {.detail = RY_DETAIL_RESULTS, .progress = workers->progress};
    if (ry_variant_can_predict(scenario))
        diagnosis->run = ry_run_new(scenario, &options, error);
    else
        diagnosis->bare = ry_setup_new(scenario, RY_NEED_CLUSTER, error);
    if (diagnosis->bare && ry_scenario_has_workload(scenario))
        ry_diagnosis_note(diagnosis, "No step is predicted, since the files do not say how many "
                                     "GPUs ran; give --gpus and the rest of the plan.");
    return ry_diagnosis_setup(diagnosis) ? g_steal_pointer(&diagnosis) : NULL;
}

void ry_diagnosis_free(RyDiagnosis *diagnosis)
{
    g_clear_pointer(&diagnosis->run, ry_run_free);
    g_clear_pointer(&diagnosis->bare, ry_setup_free);
    g_clear_pointer(&diagnosis->steady, ry_steady_free);
    g_array_unref(diagnosis->causes);
    g_array_unref(diagnosis->possibilities);
    g_ptr_array_unref(diagnosis->notes);
    g_free(diagnosis);
}

void ry_diagnosis_note(RyDiagnosis *diagnosis, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_ptr_array_add(diagnosis->notes, g_strdup_vprintf(format, arguments));
    va_end(arguments);
}

gboolean ry_diagnosis_add_traces(RyDiagnosis *diagnosis, RyTraceStudy *study, GError **error)
{
    const RySetup *setup = ry_diagnosis_setup(diagnosis);
    if (!ry_trace_study_compare(study, setup, &diagnosis->workers.progress, error))
        return FALSE;
    diagnosis->traces = study;
    diagnosis->measured_s = study->job.step.seconds;
    diagnosis->measured_steps = study->job.step.count;
    for (guint i = 0; i < study->notes->len; i++)
        ry_diagnosis_note(diagnosis, "%s", (const char *)study->notes->pdata[i]);
    g_auto(RyRemedies) remedies =
        ry_remedies_new(study, diagnosis->run ? diagnosis->run->jobs : NULL);
    ry_remedies_of_kernels(&remedies);
    ry_remedies_of_host(&remedies);
    ry_remedies_of_network(&remedies);
    guint first = diagnosis->causes->len;
    ry_remedies_price(&remedies, diagnosis->causes);
    for (guint i = first; i < diagnosis->causes->len; i++) {
        RyCause *cause = &g_array_index(diagnosis->causes, RyCause, i);
        cause->hosts = ry_trace_study_hosts(study, setup, cause->ranks);
    }
    return TRUE;
}

gboolean ry_diagnosis_compares(const RyDiagnosis *diagnosis)
{
    return diagnosis->run && diagnosis->measured_s > 0 &&
           !(diagnosis->steady && diagnosis->steady->is_cold);
}

double ry_diagnosis_gap_s(const RyDiagnosis *diagnosis)
{
    double gap_s = diagnosis->measured_s - diagnosis->run->jobs->step_s;
    for (guint i = 0; i < diagnosis->causes->len; i++)
        gap_s -= g_array_index(diagnosis->causes, RyCause, i).seconds;
    return gap_s;
}

static double least_s(const RyDiagnosis *diagnosis)
{
    double predicted_s = diagnosis->run ? diagnosis->run->jobs->step_s : 0;
    return RY_LEAST_CAUSE * (diagnosis->measured_s > 0 ? diagnosis->measured_s : predicted_s);
}

static void drop_small_causes(RyDiagnosis *diagnosis)
{
    for (guint i = diagnosis->causes->len; i-- > 0;) {
        const RyCause *cause = &g_array_index(diagnosis->causes, RyCause, i);
        if (!cause->is_fault && cause->seconds < least_s(diagnosis))
            g_array_remove_index(diagnosis->causes, i);
    }
}

static gboolean add_unexplained(RyDiagnosis *diagnosis, GError **error)
{
    if (!ry_diagnosis_compares(diagnosis) ||
        ry_measured_step_verdict(diagnosis->run, diagnosis->measured_s) != RY_SLOWER)
        return TRUE;
    double gap_s = ry_diagnosis_gap_s(diagnosis);
    if (gap_s < least_s(diagnosis))
        return TRUE;
    ry_causes_add(
        diagnosis->causes, "unexplained", gap_s,
        diagnosis->traces
            ? "Check that the scenario is the job that ran, and set the measured timeline "
              "beside the predicted one with --html."
            : "Check that the scenario is the job that ran. Then record a few steps on every "
              "rank with the PyTorch profiler, and log with NCCL_DEBUG=INFO and, in Megatron, "
              "--timing-log-level 2; diagnose those.",
        "Nothing in the files accounts for %s of the gap to the prediction.",
        diagnosis->causes->len > 0 ? "the rest" : "any");
    /* Traces would have shown any of those faults. */
    return diagnosis->traces || ry_possibilities_find(diagnosis->possibilities, diagnosis->run,
                                                      gap_s, &diagnosis->workers, error);
}

static int by_seconds(const void *a, const void *b)
{
    double first = ((const RyCause *)a)->seconds;
    double second = ((const RyCause *)b)->seconds;
    return ry_compare_reals(second, first);
}

gboolean ry_diagnosis_conclude(RyDiagnosis *diagnosis, GError **error)
{
    drop_small_causes(diagnosis);
    if (!add_unexplained(diagnosis, error))
        return FALSE;
    g_array_sort(diagnosis->causes, by_seconds);
    return TRUE;
}
