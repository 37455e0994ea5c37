#include "run/run.h"

#include "formats/loader.h"
#include "framework/megatron_script.h"
#include "run/inspection.h"
#include "run/prediction.h"

RyRun *ry_run_new(const RyScenario *scenario, const RyRunOptions *options, GError **error)
{
    RyRun *run = ry_predict(scenario, options, error);
    if (!run)
        return NULL;
    guint choices = options->judges_script ? ry_loader_script_choices(scenario) : 0;
    for (RyJobResult *result = run->jobs; result < run->jobs + run->setup->job_count; result++) {
        result->refusals = ry_job_refusals(result->job, &result->job->plan);
        RyPlannedJob planned = ry_job_planned(result->job, &result->job->plan);
        ry_megatron_judge_script(&planned, choices, result->refusals);
        result->findings = ry_inspect(run, result, options->detail > RY_DETAIL_TIME);
        if (options->detail < RY_DETAIL_TRACE) {
            g_clear_pointer(&result->lowered, ry_lowered_free);
            g_clear_pointer(&result->step, ry_step_free);
        }
    }
    if (!run->link_loads)
        g_clear_pointer(&run->network, ry_network_free);
    return run;
}
