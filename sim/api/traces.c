#include "api/traces.h"

#include "api/call_inputs.h"
#include "base/error.h"
#include "diagnose/diagnosis.h"
#include "formats/gpu_names.h"

/* A profile fitted to one rank's fault would be wrong for every run. */
static gboolean note_faults(RyCall *call, const RyScenario *scenario, RyTraceStudy *study,
                            const char *path, GError **error)
{
    g_autoptr(RyDiagnosis) diagnosis = ry_diagnosis_new(scenario, &call->workers, error);
    if (!diagnosis || !ry_diagnosis_add_traces(diagnosis, study, error))
        return FALSE;
    for (guint i = 0; i < diagnosis->notes->len; i++)
        ry_call_note(call, "%s", (const char *)diagnosis->notes->pdata[i]);
    for (guint i = 0; i < diagnosis->causes->len; i++) {
        const RyCause *cause = &g_array_index(diagnosis->causes, RyCause, i);
        if (cause->seconds > RY_LEAST_CAUSE * diagnosis->measured_s && cause->ranks->len > 0 &&
            cause->ranks->len < study->job.recording->gpus)
            ry_call_note(call,
                         "%s: %s costs %s, on some ranks only; 'railyard diagnose' says more. "
                         "Mend that rather than calibrate to it",
                         path, cause->code, RY_TIME_TEXT(cause->seconds));
    }
    return TRUE;
}

static double mean_work_s(const RyRecording *recording)
{
    double sum_s = 0;
    guint ranks = 0;
    for (guint rank = 0; rank < recording->gpus; rank++) {
        sum_s += ry_recording_seconds(recording, rank, RY_RECORDED_WORK);
        ranks += ry_recording_rank(recording, rank) != NULL;
    }
    return sum_s / ranks;
}

/* The fit would put the whole difference between two GPUs down to the site. */
static gboolean check_gpu(const RyTraceStudy *study, GError **error)
{
    const RyTrace *trace = ry_match_trace(study->job.match, 0);
    return study->knows_cluster || !trace->gpu || !*trace->gpu ||
           ry_gpu_names_by_product(trace->gpu) ||
           ry_refuse(error,
                     "%s: this trace is from '%.60s', which is not a bundled GPU; give the cluster "
                     "with --topology, or the GPU that stands for it with --set node.gpu=NAME",
                     trace->path, trace->gpu);
}

gboolean ry_traces_add_step(RyCall *call, RyEvidence *evidence, const GPtrArray *paths,
                            const char *name, GError **error)
{
    g_ptr_array_extend(call->inputs, (GPtrArray *)paths, (GCopyFunc)(GCallback)g_strdup, NULL);
    g_autoptr(RyScenario) scenario = ry_call_scenario(call, name, error);
    if (!scenario)
        return FALSE;
    if (!ry_scenario_has_workload(scenario))
        return ry_refuse(error,
                         "%s: a trace does not describe its job; give a scenario as the last "
                         "file, or --workload and the plan",
                         (const char *)paths->pdata[0]);
    g_autoptr(RyTraceStudy) study = ry_trace_study_new(paths, &call->workers, error);
    if (!study || !ry_trace_study_complete(study, scenario, error))
        return FALSE;
    const char *path = ry_match_trace(study->job.match, 0)->path;
    if (study->job.step.number == RY_NONE || mean_work_s(study->job.recording) == 0)
        return ry_refuse(
            error,
            "%s: the traces mark no step that computes; call the profiler's step() after each",
            path);
    if (!check_gpu(study, error) || !note_faults(call, scenario, study, path, error))
        return FALSE;
    ry_call_note(call, "%s: a step takes %s, under the profiler", path,
                 RY_TIME_TEXT(study->job.step.seconds));
    g_autofree char *gpus = g_strdup_printf("%u", study->job.recording->gpus);
    g_autoptr(GArray) size = g_array_new(FALSE, FALSE, sizeof(RyAssignment));
    g_array_append_vals(size, &(RyAssignment){"plan.gpus", gpus, path}, 1);
    RyMeasurement kernels = {ry_scenario_copy(scenario), .is_of_kernels = TRUE,
                             .measured_s = mean_work_s(study->job.recording)};
    if (!ry_evidence_add(evidence, kernels, "kernels", path, error))
        return FALSE;
    RyMeasurement step = {g_steal_pointer(&scenario), .measured_s = study->job.step.seconds,
                          .words = ry_evidence_words(size, call->assignments),
                          .scenario_name = name};
    return ry_evidence_add(evidence, step, "steps", path, error);
}
