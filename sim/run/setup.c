#include "run/setup.h"

#include "run/settings.h"

static gboolean set_up_job(RyJob *job, RyNeeds needs, GError **error)
{
    if (!ry_job_read(job, error))
        return FALSE;
    if (needs != (RY_NEED_WORKLOAD | RY_NEED_PLAN))
        return !job->has_plan || ry_plan_derive_grid(&job->plan, error);
    job->work = ry_job_cut(job, &job->plan, error);
    return job->work != NULL;
}

static gboolean blame_job(const RyJob *job, GError **error)
{
    if (job->name)
        g_prefix_error(error, "job '%s': ", job->name);
    return FALSE;
}

/* Jobs that name their nodes go first, so that the others take what is left. */
gboolean ry_setup_place(RySetup *setup, GError **error)
{
    g_auto(RyOccupancy) occupancy = ry_occupancy_new();
    for (int names_nodes = TRUE; names_nodes >= FALSE; names_nodes--) {
        for (RyJob *job = setup->jobs; job < setup->jobs + setup->job_count; job++) {
            gboolean named = ry_placement_names_nodes(job->settings);
            if (!job->has_plan || named != names_nodes)
                continue;
            job->placement = ry_placement_new(setup->topology, &job->plan, &occupancy, error);
            if (!job->placement)
                return blame_job(job, error);
        }
    }
    setup->nodes = ry_occupancy_nodes(&occupancy, setup->topology);
    return TRUE;
}

RySetup *ry_setup_new(const RyScenario *scenario, RyNeeds needs, GError **error)
{
    GPtrArray *settings = ry_resolve(scenario, needs, error);
    if (!settings)
        return NULL;
    g_autoptr(RySetup) setup = g_new0(RySetup, 1);
    setup->settings = settings;
    setup->job_count = settings->len;
    setup->jobs = g_new0(RyJob, settings->len);
    setup->topology = ry_topology_new(settings->pdata[0], error);
    if (!setup->topology)
        return NULL;
    for (guint j = 0, ranks = 0; j < setup->job_count; j++) {
        RyJob *job = &setup->jobs[j];
        *job = (RyJob){
            .settings = settings->pdata[j], .topology = setup->topology, .first_rank = ranks};
        if (!set_up_job(job, needs, error)) {
            blame_job(job, error);
            return NULL;
        }
        ranks += job->plan.gpus;
    }
    return ry_setup_place(setup, error) ? g_steal_pointer(&setup) : NULL;
}

void ry_setup_free(RySetup *setup)
{
    for (RyJob *job = setup->jobs; job < setup->jobs + setup->job_count; job++) {
        g_clear_pointer(&job->work, ry_work_free);
        g_clear_pointer(&job->placement, ry_placement_free);
        ry_model_clear(&job->model);
    }
    g_free(setup->jobs);
    g_clear_pointer(&setup->topology, ry_topology_free);
    g_ptr_array_unref(setup->settings);
    g_free(setup);
}

RyInventory ry_setup_inventory(const RySetup *setup)
{
    const RyTopology *topology = setup->topology;
    guint nodes = MAX(setup->nodes, 1);
    for (guint t = 0; setup->nodes == 0 && t < topology->tier_count; t++)
        nodes = MAX(nodes, topology->tiers[t].nodes);
    return ry_topology_inventory(topology, nodes);
}

gboolean ry_setup_spans_domains(const RySetup *setup)
{
    const RyJob *job = setup->jobs;
    for (guint rank = 1; rank < job->placement->size; rank++)
        if (ry_job_domain(job, rank) != ry_job_domain(job, 0))
            return TRUE;
    return FALSE;
}
