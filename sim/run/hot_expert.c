#include "run/hot_expert.h"

#include "run/finding.h"
#include "run/repeat.h"

static double even_step_s(const RyRun *run, guint job)
{
    g_auto(RyEdit) edit = ry_edit_new();
    ry_edit_set(&edit, ry_edit_job_path(run->setup, job, "moe.skew"), g_strdup("1"));
    return ry_repeat_step_s(run, job, &edit);
}

/* Of the step, beyond what the spread of GPUs' speeds explains. */
static double waiting_share(const RyJobResult *result)
{
    double spread_s =
        result->job->work->straggling * ry_result_slowest_kernels_s(result, result->time_s);
    return (result->time_s[RY_TIME_STRAGGLER] - spread_s) / result->step_s;
}

void ry_hot_expert_report(GArray *findings, const RyRun *run, const RyJobResult *result,
                          gboolean may_simulate)
{
    const GArray *culprits = result->path.ranks;
    const RyCulprit *hot = culprits->len > 0 ? &g_array_index(culprits, RyCulprit, 0) : NULL;
    if (!hot || hot->slowness > 1 || hot->load <= 1 + RY_NOTABLE_SHARE)
        return;
    double even_s = may_simulate ? even_step_s(run, (guint)(result - run->jobs)) : 0;
    double share = even_s > 0 ? 1 - even_s / result->step_s : waiting_share(result);
    if (share <= RY_NOTABLE_SHARE)
        return;
    g_autofree char *host = ry_job_host(result->job, hot->rank);
    g_autofree char *cost =
        even_s > 0
            ? g_strdup_printf("an even load would cut the step by %s, to %s",
                              RY_PERCENT_TEXT(share), RY_TIME_TEXT(even_s))
            : g_strdup_printf("their groups wait for %s of the step, and other stages may too",
                              RY_PERCENT_TEXT(share));
    ry_findings_add(findings, "hot-expert", RY_NOTE_FINDING,
                    "Ranks with the first expert, such as rank %u (%s), get %.3g times the mean "
                    "load; %s.",
                    hot->rank, host, hot->load, cost);
}
