#include "review/floor.h"

RyFloor ry_floor_of(const RyRun *run, const RyJobResult *result)
{
    RyFloor bound = {0};
    for (guint s = 0; s < result->job->plan.pp; s++) {
        double busy_s = ry_result_slowest_kernels_s(result, result->stages[s].time_s);
        if (busy_s > bound.compute_s) {
            bound.compute_s = busy_s;
            bound.stage = s;
        }
    }
    for (guint level = 0; run->setup->job_count == 1 && level < RY_MAX_LEVELS; level++) {
        double link_s = run->levels[level].busiest * result->step_s;
        if (link_s > bound.link_s) {
            bound.link_s = link_s;
            bound.level = level;
        }
    }
    return bound;
}

char *ry_floor_text(const RyRun *run, const RyJobResult *result)
{
    RyFloor bound = ry_floor_of(run, result);
    GString *text = g_string_new(NULL);
    /* A recording's result has all its ranks as one stage. */
    g_autofree char *whose = result->job->model.recording
                                 ? g_strdup("the mean GPU")
                                 : g_strdup_printf("stage %u", bound.stage);
    g_string_printf(text,
                    "No network or placement takes this plan below %s, the time of %s's kernels "
                    "alone; the step is %s.",
                    RY_TIME_TEXT(bound.compute_s), whose, RY_TIME_TEXT(result->step_s));
    if (bound.link_s > 0)
        g_string_append_printf(text,
                               " As placed, no GPU takes it below %s, the time that the busiest "
                               "%s link needs for its bytes.",
                               RY_TIME_TEXT(bound.link_s),
                               run->setup->topology->level_names[bound.level]);
    return g_string_free(text, FALSE);
}
