#include "scenario/resolve.h"

#include <string.h>

#include "base/bounds.h"
#include "base/error.h"
#include "base/numbers.h"
#include "scenario/defaults.h"
#include "scenario/path.h"

static const RyElementKind JOB_PARTS[] = {RY_ELEMENT_WORKLOAD, RY_ELEMENT_PLAN,
                                          RY_ELEMENT_PLACEMENT};

/* A workload, plan or placement outside any job is shared by all the jobs, unless it has a
 * plan.gpus: then it is a job itself, and lends only its workload. */
static void take_job(RyScenario *flat, const RyScenario *job)
{
    if (ry_is_set(flat, RY_PLAN_GPUS)) {
        ry_scenario_remove_all(flat, RY_ELEMENT_PLAN);
        ry_scenario_remove_all(flat, RY_ELEMENT_PLACEMENT);
    }
    if (ry_is_set(job, RY_MODEL_LAYERS) || ry_is_set(job, RY_MODEL_PARAMETERS) ||
        ry_is_set(job, RY_STAGES_FORWARD) || ry_is_set(job, RY_RECORDING_PATH))
        ry_scenario_remove_all(flat, RY_ELEMENT_WORKLOAD);
    for (gsize i = 0; i < G_N_ELEMENTS(JOB_PARTS); i++)
        ry_scenario_overlay(flat, job, JOB_PARTS[i]);
}

static void name_job(RyScenario *flat, const RyElement *job, guint index)
{
    const char *given = job ? ry_element_value(job, RY_JOB_NAME)->text : "main";
    g_autofree char *name = given ? g_strdup(given) : g_strdup_printf("job%u", index);
    ry_element_default_text(ry_scenario_ensure(flat, RY_ELEMENT_JOB, NULL), RY_JOB_NAME, name);
}

/* The last job's name stands in paths, so it must tell that job from the others. */
static gboolean check_name(const GPtrArray *jobs, GError **error)
{
    const char *name = ry_text(jobs->pdata[jobs->len - 1], RY_JOB_NAME);
    if (strpbrk(name, "[]="))
        return ry_refuse(error, "a job's name stands in paths, so it cannot hold [, ] or =");
    for (guint i = 0; i + 1 < jobs->len; i++)
        if (g_ascii_strcasecmp(name, ry_text(jobs->pdata[i], RY_JOB_NAME)) == 0)
            return ry_refuse(
                error,
                "another job has this name; rename one (a plan outside the jobs is named main)");
    return TRUE;
}

static gboolean complete(RyScenario *flat, RyNeeds needs, GError **error)
{
    if ((needs & RY_NEED_WORKLOAD || ry_defaults_has_workload(flat)) &&
        !ry_defaults_workload(flat, error))
        return FALSE;
    return !(needs & RY_NEED_PLAN || ry_is_set(flat, RY_PLAN_GPUS)) ||
           ry_defaults_plan(flat, error);
}

/* A path with no job in it means the first, so advice to set one would not help a later job. */
static void say_how_paths_begin(const char *name, GError **error)
{
    if (!error)
        return;
    g_autofree char *prefix = ry_path_in_job(name, "");
    g_autoptr(GError) plain = g_steal_pointer(error);
    ry_refuse(error, "%s (this job's paths begin '%s')", plain->message, prefix);
}

GPtrArray *ry_resolve(const RyScenario *scenario, RyNeeds needs, GError **error)
{
    guint named = ry_scenario_count(scenario, RY_ELEMENT_JOB);
    guint outer = named == 0 || ry_is_set(scenario, RY_PLAN_GPUS);
    if (outer + named > RY_MAX_JOBS) {
        ry_refuse(error, "%u jobs are past the limit of %d", outer + named, RY_MAX_JOBS);
        return NULL;
    }
    g_autoptr(RyScenario) shared = ry_scenario_copy(scenario);
    ry_scenario_remove_all(shared, RY_ELEMENT_JOB);
    if (!ry_defaults_cluster(shared, error))
        return NULL;

    g_autoptr(GPtrArray) jobs = g_ptr_array_new_with_free_func((GDestroyNotify)ry_scenario_free);
    for (guint i = 0; i < outer + named; i++) {
        const RyElement *job =
            i < outer ? NULL : ry_scenario_element(scenario, RY_ELEMENT_JOB, i - outer);
        RyScenario *flat = named ? ry_scenario_copy(shared) : g_steal_pointer(&shared);
        g_ptr_array_add(jobs, flat);
        if (job)
            take_job(flat, job->job);
        if (named)
            name_job(flat, job, i);
        gboolean is_well_named = !named || check_name(jobs, error);
        if (is_well_named && complete(flat, needs, error))
            continue;
        if (named)
            g_prefix_error(error, "job '%s': ", ry_text(flat, RY_JOB_NAME));
        if (is_well_named && i > 0 && job && ry_element_value(job, RY_JOB_NAME)->text)
            say_how_paths_begin(ry_text(flat, RY_JOB_NAME), error);
        return NULL;
    }
    return g_steal_pointer(&jobs);
}

RyScenario *ry_resolve_join(const GPtrArray *jobs)
{
    RyScenario *whole = ry_scenario_copy(jobs->pdata[0]);
    if (ry_scenario_count(whole, RY_ELEMENT_JOB) == 0)
        return whole;
    ry_scenario_remove_all(whole, RY_ELEMENT_JOB);
    for (gsize i = 0; i < G_N_ELEMENTS(JOB_PARTS); i++)
        ry_scenario_remove_all(whole, JOB_PARTS[i]);
    for (guint j = 0; j < jobs->len; j++) {
        RyElement *job = ry_scenario_insert(whole, RY_ELEMENT_JOB, RY_NONE, NULL);
        ry_element_default_text(job, RY_JOB_NAME, ry_text(jobs->pdata[j], RY_JOB_NAME));
        for (gsize i = 0; i < G_N_ELEMENTS(JOB_PARTS); i++)
            ry_scenario_overlay(job->job, jobs->pdata[j], JOB_PARTS[i]);
    }
    return whole;
}
