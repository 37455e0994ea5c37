#include "run/simulation.h"

#include "engine/fold.h"

gboolean ry_simulation_build(RySimulation *simulation, GError **error)
{
    gboolean folds = simulation->network->topology->folds;
    g_autoptr(RySystem) whole =
        ry_compile(simulation->network, simulation->jobs, simulation->job_count, folds, error);
    if (!whole)
        return FALSE;
    simulation->system =
        folds ? ry_fold(whole, &simulation->rank_classes) : g_steal_pointer(&whole);
    return TRUE;
}

gboolean ry_simulation_run(RySimulation *simulation, RyEngineOptions options, GError **error)
{
    G_STATIC_ASSERT(RY_HOST_LEVEL < RY_METER_KINDS);
    options.slot_names = simulation->system->slots->len == RY_SLOTS ? RY_SLOT_NAMES : NULL;
    simulation->outcome = ry_engine_run(simulation->system, &options, error);
    return simulation->outcome != NULL;
}

void ry_simulation_clear(RySimulation *simulation)
{
    for (guint j = 0; j < simulation->job_count; j++)
        g_clear_pointer(&simulation->jobs[j].tallies, g_array_unref);
    g_clear_pointer(&simulation->outcome, ry_outcome_free);
    g_clear_pointer(&simulation->system, ry_system_free);
    g_clear_pointer(&simulation->rank_classes, g_free);
}

gboolean ry_simulate_alone(RyNetwork *network, RyJobInput job, double *step_s, GError **error)
{
    g_auto(RySimulation) simulation = {network, &job, .job_count = 1};
    if (!ry_simulation_build(&simulation, error) ||
        !ry_simulation_run(&simulation, (RyEngineOptions){0}, error))
        return FALSE;
    *step_s = g_array_index(simulation.outcome->jobs, RyJobOutcome, 0).step_s;
    return TRUE;
}

guint ry_simulation_job_of(const RySimulation *simulation, const RyRank *rank)
{
    guint job = simulation->job_count - 1;
    while (simulation->jobs[job].first_rank > rank->origin)
        job--;
    return job;
}
