#include "run/report/launch_comments.h"

#include "base/units.h"
#include "run/recast_experts.h"
#include "workload/pipeline.h"

void ry_launch_comment(GString *out, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    for (char *at = text; *at; at++)
        if (g_ascii_iscntrl(*at))
            *at = ' ';
    g_string_append_printf(out, "# %s\n", text);
}

void ry_launch_warnings(const RyJob *job, const GPtrArray *caveats, GString *out)
{
    g_autoptr(RyStep) step = job->model.layers > 0 ? ry_pipeline_step(job->work, NULL) : NULL;
    RyMemory memory = step ? ry_step_with_recast_experts(job->work, step) : (RyMemory){0};
    if (!ry_job_fits(job, &memory))
        ry_launch_comment(out, "Does not fit: it reserves %.1f of a GPU's %.1f GiB.",
                          memory.reserved / RY_GIB, (job->budget_bytes - memory.runtime) / RY_GIB);
    for (guint i = 0; caveats && i < caveats->len; i++)
        ry_launch_comment(out, "%s", (char *)caveats->pdata[i]);
}
