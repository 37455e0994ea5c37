#include "run/result.h"

void ry_run_free(RyRun *run)
{
    for (RyJobResult *result = run->jobs; result < run->jobs + run->setup->job_count; result++) {
        g_clear_pointer(&result->step, ry_step_free);
        g_clear_pointer(&result->lowered, ry_lowered_free);
        g_clear_pointer(&result->tallies, g_array_unref);
        g_clear_pointer(&result->refusals, g_ptr_array_unref);
        g_clear_pointer(&result->findings, g_array_unref);
        g_clear_pointer(&result->path.ranks, g_array_unref);
        g_clear_pointer(&result->path.links, g_array_unref);
        g_free(result->stages);
    }
    g_clear_pointer(&run->hot_links, g_array_unref);
    g_clear_pointer(&run->traced, g_array_unref);
    g_clear_pointer(&run->spans, g_array_unref);
    g_clear_pointer(&run->meter, ry_meter_free);
    g_clear_pointer(&run->network, ry_network_free);
    g_free(run->link_loads);
    g_free(run->jobs);
    ry_setup_free(run->setup);
    g_free(run);
}
