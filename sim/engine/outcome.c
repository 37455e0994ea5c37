#include "engine/outcome.h"

void ry_outcome_free(RyOutcome *outcome)
{
    for (guint j = 0; j < outcome->jobs->len; j++)
        g_array_unref(g_array_index(outcome->jobs, RyJobOutcome, j).critical_path);
    g_array_unref(outcome->jobs);
    g_array_unref(outcome->spans);
    g_clear_pointer(&outcome->meter, ry_meter_free);
    g_free(outcome->time_s);
    g_free(outcome->peak_rates);
    g_free(outcome);
}
