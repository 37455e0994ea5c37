#include "run/report/megatron.h"

#include <string.h>

#include "base/numbers.h"
#include "framework/megatron_script.h"
#include "run/report/launch_comments.h"

/* HybridEP cuts its group into equal runs of ranks, each of which must be in one domain. */
static void size_hybridep(const RyJob *job, RyMegatronJob *emitted)
{
    guint group = job->plan.etp * job->plan.ep;
    guint run = group;
    for (guint rank = 1; rank < job->plan.gpus; rank++)
        if (ry_job_domain(job, rank) != ry_job_domain(job, rank - 1))
            run = (guint)ry_gcd(run, rank);
    g_ptr_array_add(emitted->environment,
                    g_strdup_printf("NUM_OF_HYBRID_EP_RANKS_PER_NVLINK_DOMAIN=%u", run));
    guint cut = run;
    while (cut < job->plan.gpus &&
           (cut % group == 0 || ry_job_domain(job, cut) != ry_job_domain(job, cut - 1)))
        cut += run;
    if (cut < job->plan.gpus)
        g_ptr_array_add(
            emitted->caveats,
            g_strdup_printf("Expert groups lie unevenly over NVLink domains, so HybridEP "
                            "joins only %u ranks by NVLink and will be slower than is "
                            "simulated; try placement.policy=aligned.",
                            run));
}

RyMegatronJob ry_megatron_job(const RyJob *job)
{
    RyFramework core = ry_framework_megatron_core();
    RyPlannedJob planned = ry_job_planned(job, &job->plan);
    planned.framework = &core;
    RyMegatronJob emitted = ry_megatron_emit(job->settings, &planned, job->work);
    if (job->model.moe.experts > 0 && job->plan.dispatcher == RY_DISPATCH_HYBRIDEP)
        size_hybridep(job, &emitted);
    g_autoptr(GPtrArray) refusals = ry_framework_refusals(&planned);
    for (guint i = 0; i < refusals->len; i++)
        g_ptr_array_insert(emitted.caveats, (int)i,
                           g_strconcat("Cannot launch: ", refusals->pdata[i], NULL));
    /* Which loss its launcher takes does not make a stack another. */
    core.takes_engine_loss = job->framework.takes_engine_loss;
    if (job->model.layers > 0 && memcmp(&core, &job->framework, sizeof core) != 0)
        g_ptr_array_add(emitted.caveats,
                        g_strdup_printf("These flags are Megatron Core's, but time and memory were "
                                        "predicted for another stack, that of %s.",
                                        job->topology->profile));
    return emitted;
}

void ry_megatron_translate(const RyJob *job, GPtrArray *flags, GPtrArray *caveats)
{
    g_auto(RyMegatronJob) emitted = ry_megatron_job(job);
    for (guint i = 0; i < emitted.plan->len; i++)
        g_ptr_array_add(flags, g_strdup(emitted.plan->pdata[i]));
    for (guint i = 0; i < emitted.caveats->len; i++)
        g_ptr_array_add(caveats, g_strdup(emitted.caveats->pdata[i]));
    for (guint i = 0; i < emitted.mends->len; i++)
        g_ptr_array_add(caveats, g_strconcat(((const RyProgramMend *)emitted.mends->pdata[i])->flaw,
                                             "; --emit megatron-script runs a mended copy.", NULL));
    for (guint i = 0; i < emitted.environment->len; i++)
        g_ptr_array_add(caveats, g_strdup_printf("Set %s in the environment.",
                                                 (char *)emitted.environment->pdata[i]));
}

gboolean ry_megatron_flags(const RySetup *setup, GString *out, GError **error G_GNUC_UNUSED)
{
    for (const RyJob *job = setup->jobs; job < setup->jobs + setup->job_count; job++) {
        g_autoptr(GPtrArray) flags = g_ptr_array_new_with_free_func(g_free);
        g_autoptr(GPtrArray) caveats = g_ptr_array_new_with_free_func(g_free);
        ry_megatron_translate(job, flags, caveats);
        ry_launch_comment(out, "Launch %s%son %u GPUs, with the model's own flags.",
                          job->name ? job->name : "", job->name ? " " : "", job->plan.gpus);
        ry_launch_warnings(job, caveats, out);
        for (guint i = 0; i < flags->len; i++)
            g_string_append_printf(out, "%s%s\n", (char *)flags->pdata[i],
                                   i + 1 < flags->len ? " \\" : "");
    }
    return TRUE;
}
