#include "api/call_inputs.h"

#include "api/outputs.h"
#include "sweep/grid.h"

/* The outputs are checked twice, since an assignment may replace a file's name or read a pipe. */
RyScenario *ry_call_scenario(RyCall *call, const char *name, GError **error)
{
    g_autoptr(RyScenario) scenario = ry_loader_open(
        name, ry_call_assignments(call), call->assignments->len, call->reply->notes, error);
    gboolean is_sound =
        scenario && ry_outputs_check_scenario(call, scenario, error) &&
        ry_loader_assign(scenario, ry_call_assignments(call), call->assignments->len, error) &&
        ry_outputs_check_scenario(call, scenario, error);
    return is_sound ? g_steal_pointer(&scenario) : NULL;
}

RyScenario *ry_call_base(RyCall *call, const char *name, const RyCases *cases, GError **error)
{
    g_autoptr(RyScenario) base =
        ry_loader_open_base(name, ry_call_assignments(call), call->assignments->len, cases, error);
    return base && ry_outputs_check_scenario(call, base, error) ? g_steal_pointer(&base) : NULL;
}

RyScenario *ry_call_grid_base(RyCall *call, const char *name, const RyCases *axes, GError **error)
{
    g_autoptr(RyCases) cases = ry_grid_diagonal(axes, RY_LOADER_STAND_INS);
    return ry_call_base(call, name, cases, error);
}

RyCases *ry_call_axes(RyCall *call, GError **error)
{
    g_autofree const char **varied = ry_call_list(call, "--vary");
    g_autoptr(RyCases) axes = ry_grid_axes(varied, error);
    if (!axes || !ry_outputs_check_cases(call, axes, error))
        return NULL;
    for (guint a = 0; a < axes->cases->len; a++) {
        const char *path = ry_grid_path(axes, a);
        for (guint i = call->assignments->len; i-- > 0;) {
            const RyAssignment *given = &ry_call_assignments(call)[i];
            if (!ry_path_same(given->path, path))
                continue;
            ry_call_note(call, "--vary %s replaces %s", path, given->origin);
            g_array_remove_index(call->assignments, i);
        }
    }
    return g_steal_pointer(&axes);
}
