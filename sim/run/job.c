#include "run/job.h"

GPtrArray *ry_job_refusals(const RyJob *job, const RyPlan *plan)
{
    RyPlannedJob planned = ry_job_planned(job, plan);
    return ry_framework_refusals(&planned);
}

gboolean ry_job_refuses_more(const RyJob *job, const RyPlan *before, const RyPlan *after)
{
    g_autoptr(GPtrArray) known = ry_job_refusals(job, before);
    g_autoptr(GPtrArray) found = ry_job_refusals(job, after);
    for (guint i = 0; i < found->len; i++)
        if (!g_ptr_array_find_with_equal_func(known, found->pdata[i], g_str_equal, NULL))
            return TRUE;
    return FALSE;
}

char *ry_job_host(const RyJob *job, guint rank)
{
    return ry_placement_host(job->placement, job->topology,
                             ry_placement_node(job->placement, job->topology, rank));
}

RyWork *ry_job_cut(const RyJob *job, RyPlan *plan, GError **error)
{
    return ry_plan_derive(plan, error) ? ry_work_new(&job->model, &job->platform, plan, error)
                                       : NULL;
}

double ry_job_tokens_per_step(const RyJob *job)
{
    return job->global_batch * job->model.seq;
}

double ry_job_flops_per_step(const RyJob *job)
{
    return ry_job_tokens_per_step(job) * ry_model_flops_per_token(&job->model, job->plan.tp);
}
