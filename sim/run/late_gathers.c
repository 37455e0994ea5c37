#include "run/late_gathers.h"

#include "run/remedy.h"
#include "workload/sharding/gathers.h"

#define LEAST_GAIN 0.05 /* of the step */

void ry_late_gathers_report(GArray *findings, const RyRun *run, const RyJobResult *result)
{
    const RyWork *work = result->job->work;
    /* Each later stage holds up the pipeline for no longer than it waits itself. */
    double most_gain_s = work->plan.pp * result->time_s[RY_TIME_DP];
    if (!ry_gathers_once(work) || ry_gathers_timing(work) != RY_GATHERS_ON_DEMAND ||
        most_gain_s < LEAST_GAIN * result->step_s)
        return;
    guint job = (guint)(result - run->jobs);
    g_autofree char *path = ry_edit_job_path(run->setup, job, "software.weight-gathers");
    g_auto(RyEdit) edit = ry_edit_new();
    ry_edit_set(&edit, g_strdup(path), g_strdup("blocking"));
    double mended_s = ry_remedy_step_s(run, job, &edit);
    if (mended_s > (1 - LEAST_GAIN) * result->step_s)
        return;
    g_autofree char *gain =
        mended_s > 0 ? ry_remedy_gain_text(result, mended_s) : g_strdup("may be faster");
    ry_findings_add(findings, "gathers-late", mended_s > 0 ? RY_WARNING_FINDING : RY_NOTE_FINDING,
                    "Under 1f1b, a stage starts to gather its weights only when its first input "
                    "comes, so the stages gather one after another. Leaving out Megatron's "
                    "--overlap-param-gather (%s=blocking) lets all gather at once, and %s.",
                    path, gain);
}
