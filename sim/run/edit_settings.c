#include "run/edit.h"

#include "scenario/path.h"

RyEdit ry_edit_new(void)
{
    return (RyEdit){g_ptr_array_new_with_free_func(g_free),
                    g_array_new(FALSE, FALSE, sizeof(RyDropped)), FALSE};
}

void ry_edit_clear(RyEdit *edit)
{
    g_ptr_array_unref(edit->settings);
    g_array_unref(edit->dropped);
}

void ry_edit_set(RyEdit *edit, char *path, char *value)
{
    g_ptr_array_add(edit->settings, path);
    g_ptr_array_add(edit->settings, value);
}

void ry_edit_drop(RyEdit *edit, guint job, RySetting setting)
{
    g_array_append_vals(edit->dropped, &(RyDropped){job, setting}, 1);
}

char *ry_edit_job_path(const RySetup *setup, guint job, const char *path)
{
    return job == 0 ? g_strdup(path) : ry_path_in_job(setup->jobs[job].name, path);
}

gboolean ry_edit_lay(const RyEdit *edit, RyScenario *scenario, GError **error)
{
    if (edit->drops_faults)
        ry_scenario_remove_all(scenario, RY_ELEMENT_FAULTS);
    for (guint i = 0; i < edit->dropped->len; i++) {
        const RyDropped *dropped = &g_array_index(edit->dropped, RyDropped, i);
        const RyElement *job = ry_scenario_element(scenario, RY_ELEMENT_JOB, dropped->job);
        ry_value_clear(ry_element_value(
            ry_scenario_element(job ? job->job : scenario, RY_ELEMENT_PLACEMENT, 0),
            dropped->setting));
    }
    const GPtrArray *settings = edit->settings;
    for (guint i = 0; i < settings->len; i += 2)
        if (!ry_path_set(scenario, settings->pdata[i], settings->pdata[i + 1], NULL, error))
            return FALSE;
    return TRUE;
}

RyScenario *ry_edit_apply(const RyEdit *edit, const RySetup *setup, GError **error)
{
    g_autoptr(RyScenario) scenario = ry_resolve_join(setup->settings);
    return ry_edit_lay(edit, scenario, error) ? g_steal_pointer(&scenario) : NULL;
}
