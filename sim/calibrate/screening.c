#include "calibrate/screening.h"

#include <math.h>

/* No site is this far from its profile, but milliseconds are ten times as far from seconds. */
#define ANOTHER_UNIT 100

/* Whether the step's time is impossible. */
static gboolean screen_time(GArray *suspects, guint measurement, const RyMeasurement *step,
                            const RyJobResult *result)
{
    const RyGpu *gpu = result->job->platform.gpu;
    double ratio = step->measured_s / result->step_s;
    double peak = fmax(ry_gpu_peak(gpu, result->job->model.precision), gpu->bf16);
    double load = ry_result_flops_per_gpu(result) / ratio / peak;
    if (step->is_typed && fabs(log(ratio)) > log(ANOTHER_UNIT))
        ry_suspect_row(suspects, measurement, RY_ROW_WRONG_UNIT, ratio);
    else if (load > 1)
        ry_suspect_row(suspects, measurement, RY_ROW_TOO_FAST, load);
    else
        return FALSE;
    return TRUE;
}

static void screen_plan(GArray *suspects, guint measurement, const RyJobResult *result)
{
    if (!result->fits)
        ry_suspect_row(suspects, measurement, RY_ROW_OUT_OF_MEMORY,
                       ry_memory_needed(ry_result_memory(result)) - result->job->budget_bytes);
    if (result->refusals->len > 0)
        ry_suspect_row(suspects, measurement, RY_ROW_CANNOT_LAUNCH, 0);
}

/* A trace gives the time of its kernels, and then that of its step. */
static gboolean has_impossible_kernels(const RyEvidence *evidence, guint step)
{
    const RyMeasurement *before = step > 0 ? ry_evidence_at(evidence, step - 1) : NULL;
    return before && before->is_of_kernels && before->is_impossible;
}

gboolean ry_screen_steps(RyEvidence *evidence, GArray *suspects, const RyWorkers *workers,
                         GError **error)
{
    /* Runs are told apart by their predictions, which are equal for equal settings. */
    g_autofree double *predicted_s = g_new0(double, evidence->measurements->len);
    g_autoptr(GHashTable) firsts = g_hash_table_new(g_double_hash, g_double_equal);
    for (guint m = 0; m < evidence->measurements->len; m++) {
        RyMeasurement *step = ry_evidence_at(evidence, m);
        if (step->is_collective)
            continue;
        g_autoptr(RyRun) run = ry_evidence_run(evidence, m, NULL, error);
        if (!run || (workers && !ry_progress_check(&workers->progress, error)))
            return FALSE;
        if (ry_measurement_is_of_model(step))
            screen_plan(suspects, m, run->jobs);
        step->is_impossible =
            has_impossible_kernels(evidence, m) || screen_time(suspects, m, step, run->jobs);
        if (step->is_impossible)
            continue;
        predicted_s[m] = ry_measurement_predicted_s(step, run->jobs);
        const double *first = g_hash_table_lookup(firsts, &predicted_s[m]);
        if (first)
            step->original = (guint)(first - predicted_s);
        else
            g_hash_table_add(firsts, &predicted_s[m]);
    }
    return TRUE;
}
