/* Gaps in which a GPU had nothing to run. */
#include "diagnose/traces/remedy.h"

/* The host's time that the prediction has is no fault. */
static double allowed_s(const RyRemedies *remedies, guint rank, RyRecordedKind kind)
{
    return remedies->predicted && kind == RY_RECORDED_HOST
               ? ry_remedies_predicted_s(remedies, rank)[RY_TIME_HOST]
               : 0;
}

/* Names the ranks that have over half the largest excess. */
static void close_gaps(const RyRemedies *remedies, RyRemedy *remedy, RyRecordedKind kind,
                       const char *what)
{
    guint gpus = remedies->recording->gpus;
    g_autofree double *excess_s = g_new0(double, gpus);
    guint worst = 0;
    for (guint rank = 0; rank < gpus; rank++) {
        double gaps_s = ry_remedies_seconds(remedies, rank, kind);
        excess_s[rank] = MAX(gaps_s - allowed_s(remedies, rank, kind), 0);
        remedy->factors[rank][kind] = gaps_s > 0 ? 1 - excess_s[rank] / gaps_s : 1;
        worst = excess_s[rank] > excess_s[worst] ? rank : worst;
    }
    if (excess_s[worst] == 0)
        return;
    for (guint rank = 0; rank < gpus; rank++)
        if (excess_s[rank] > excess_s[worst] / 2)
            g_array_append_val(remedy->ranks, rank);
    double expected_s = allowed_s(remedies, worst, kind);
    g_autofree char *expected =
        expected_s > 0 ? g_strdup_printf(", where %s is predicted", RY_TIME_TEXT(expected_s))
                       : NULL;
    remedy->message =
        g_strdup_printf("The GPU of rank %u stands idle for %s of a step while %s%s.", worst,
                        RY_TIME_TEXT(ry_recording_seconds(remedies->recording, worst, kind)), what,
                        expected ? expected : "");
}

void ry_remedies_of_host(RyRemedies *remedies)
{
    close_gaps(
        remedies,
        ry_remedies_add(
            remedies, "host-bound",
            "Profiling slows the host, so first compare a step that is not profiled. If only some "
            "ranks are late, check their CPU binding and what else runs there; if all are, try a "
            "larger micro-batch or CUDA graphs."),
        RY_RECORDED_HOST, "its host has yet to launch the next kernel");
    close_gaps(remedies,
               ry_remedies_add(remedies, "data-loading",
                               "Run a few steps on mock data. If those are faster, give the loader "
                               "more workers, or put the data on a local disk."),
               RY_RECORDED_LOADING, "its host waits for the data loader");
    close_gaps(
        remedies,
        ry_remedies_add(remedies, "gpu-idle",
                        "Find the longest gaps in a trace viewer, and see what ends them: a copy, "
                        "another process on the GPU, or work that the profiler missed."),
        RY_RECORDED_IDLE,
        "its next kernel has been launched, and no collective accounts for the wait");
}
