#include "place/settings.h"

#include "base/error.h"
#include "base/numbers.h"
#include "scenario/path.h"

static gboolean check_is_open(const RyScenario *settings, GError **error)
{
    const RySetting fixing[] = {RY_PLACEMENT_NODES, RY_PLACEMENT_ISLANDS, RY_PLACEMENT_RANK_MAP};
    for (gsize i = 0; i < G_N_ELEMENTS(fixing); i++)
        if (ry_is_set(settings, fixing[i]))
            return ry_refuse_setting(error, settings, fixing[i],
                                     "placement.%s already says where the job runs, which is what "
                                     "'place' chooses; remove it, and list the nodes in --free",
                                     ry_setting_spec(fixing[i])->attribute);
    return TRUE;
}

static gboolean find_job(guint *index, const RySetup *setup, GError **error)
{
    *index = RY_NONE;
    for (guint j = 0; j < setup->job_count; j++) {
        if (ry_placement_names_nodes(setup->jobs[j].settings))
            continue;
        if (*index != RY_NONE)
            return ry_refuse(error,
                             "'place' places one job, and neither '%s' nor '%s' names its nodes; "
                             "give each job that is already running its placement.nodes",
                             setup->jobs[*index].name, setup->jobs[j].name);
        *index = j;
    }
    if (*index == RY_NONE && setup->job_count > 1)
        return ry_refuse(error, "every job already names its nodes; remove placement.nodes or "
                                "placement.rank-map from the one to place");
    *index = *index == RY_NONE ? 0 : *index;
    return TRUE;
}

gboolean ry_place_request_read(RyPlaceRequest *request, const RyScenario *scenario,
                               const RySetup *setup, GError **error)
{
    if (!find_job(&request->job, setup, error))
        return FALSE;
    const RyJob *job = &setup->jobs[request->job];
    if (!check_is_open(job->settings, error))
        return FALSE;
    /* A path with no job in it means the first. */
    if (request->job > 0 && ry_scenario_find_named(scenario, RY_ELEMENT_JOB, job->name) == RY_NONE)
        return ry_refuse(error, "the job to place has no name for its settings to go by; give it "
                                "one, as in <job name=\"new\">");
    gboolean is_named =
        job->name && ry_scenario_find_named(scenario, RY_ELEMENT_JOB, job->name) != RY_NONE;
    request->prefix = is_named ? ry_path_in_job(job->name, "") : g_strdup("");
    request->may_reorder = !job->model.recording && !ry_is_given(job->settings, RY_PLACEMENT_ORDER);
    request->may_align = !ry_is_given(job->settings, RY_PLACEMENT_POLICY) ||
                         job->placement->request.policy != RY_POLICY_PACKED;
    return TRUE;
}

RyScenario *ry_place_without_faults(const RyScenario *scenario)
{
    RyScenario *sound = ry_scenario_copy(scenario);
    ry_scenario_remove_all(sound, RY_ELEMENT_FAULTS);
    return sound;
}
