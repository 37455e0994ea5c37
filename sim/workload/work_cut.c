/* Makes a work: what follows from the plan alone, and then the cut of the model's kind. */
#include <gsl/gsl_cdf.h>

#include "scenario/defaults.h"
#include "workload/sharding/sharding.h"

/* The time that the slowest of so many takes, over the mean. */
static double slowest_time(double spread, guint count)
{
    /* Blom's estimate of the largest of n normal values. */
    return 1 + gsl_cdf_ugaussian_Pinv((count - 0.375) / (count + 0.25)) * spread;
}

static double bucket_elements(const RyModel *model, const RyPlan *plan)
{
    double given = plan->bucket_elements + plan->bucket_bytes / model->gradient_bytes;
    return given > 0 ? given : ry_defaults_bucket_elements((double)plan->dp * plan->cp);
}

static RyWork *new_work(const RyModel *model, const RyPlatform *platform, const RyPlan *plan,
                        const RyWork *lender, GError **error)
{
    if (model->moe.experts == 0 && plan->ep > 1) {
        ry_refuse_setting(error, plan->settings, RY_PLAN_EP,
                          "plan.ep=%u needs a model with experts, and %s has none; use plan.ep=1",
                          plan->ep, model->name);
        return NULL;
    }
    const RySite *site = &platform->site;
    g_autoptr(RyWork) work = g_new(RyWork, 1);
    *work =
        (RyWork){model,
                 platform,
                 *plan,
                 .sharding = ry_sharding_of(model, plan, &platform->stack),
                 .router = ry_model_router(model, plan),
                 .speed = site->compute_speed / slowest_time(site->gpu_spread, plan->gpus),
                 .host_speed =
                     site->host_speed / slowest_time(site->host_spread, ry_ranks_in_lockstep(plan)),
                 .bucket_elements = bucket_elements(model, plan),
                 .chunk_count = ry_schedule_chunk_count(plan),
                 .ranks = g_new0(RyRankWork, plan->pp),
                 .blocks = lender ? g_ptr_array_ref(lender->blocks)
                                  : g_ptr_array_new_with_free_func((GDestroyNotify)ry_block_free),
                 .lender = lender,
                 .runtime = platform->stack.runtime};
    /* With nothing to hide, passes keep their usual order. */
    work->plan.moe_overlap &= ry_work_weaves(work);
    for (guint r = 0; r < plan->pp; r++) {
        work->ranks[r].chunks = g_new0(RyChunkWork, work->chunk_count);
        for (guint c = 0; c < work->chunk_count; c++)
            work->ranks[r].chunks[c].place = ry_schedule_chunk(plan, r, c);
    }
    return model->cut(work, error) ? g_steal_pointer(&work) : NULL;
}

RyWork *ry_work_new(const RyModel *model, const RyPlatform *platform, const RyPlan *plan,
                    GError **error)
{
    return new_work(model, platform, plan, NULL, error);
}

RyWork *ry_work_new_from(const RyWork *lender, const RyPlan *plan, GError **error)
{
    return new_work(lender->model, lender->platform, plan, lender, error);
}

void ry_work_free(RyWork *work)
{
    for (guint r = 0; r < work->plan.pp; r++) {
        for (guint c = 0; c < work->chunk_count; c++)
            g_free(work->ranks[r].chunks[c].blocks);
        g_free(work->ranks[r].chunks);
    }
    g_free(work->ranks);
    g_ptr_array_unref(work->blocks);
    g_free(work);
}
