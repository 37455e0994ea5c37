#include "run/report/torchtitan.h"

#include "base/error.h"
#include "formats/torchtitan/emit.h"
#include "run/report/launch_comments.h"

gboolean ry_torchtitan_script(const RySetup *setup, GString *out, GError **error)
{
    if (setup->job_count > 1)
        return ry_refuse(error,
                         "--emit torchtitan launches one job, and this scenario has %u; give "
                         "each a scenario of its own",
                         setup->job_count);
    const RyPlannedJob job = ry_job_planned(setup->jobs, &setup->jobs->plan);
    g_autoptr(GString) memory = g_string_new(NULL);
    ry_launch_warnings(setup->jobs, NULL, memory);
    return ry_titan_emit(setup->jobs->settings, &job, memory->str, out, error);
}
