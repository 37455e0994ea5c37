#include "run/prediction.h"

#include "base/error.h"
#include "run/critical_path.h"
#include "run/traced.h"
#include "run/utilisation.h"

/* Every rank is simulated at the pace of the job's slowest GPU. The mean GPU ends its kernels
 * sooner, and waits for that one. */
static void charge_straggling(double *time_s, double share)
{
    for (RyAccount account = RY_TIME_COMPUTE; account <= RY_TIME_OPTIMIZER; account++) {
        time_s[RY_TIME_STRAGGLER] += share * time_s[account];
        time_s[account] -= share * time_s[account];
    }
}

/* Where each rank has a program of its own, the plan's one stage is the mean of those that ran. */
static void collect_times(const RyStep *step, guint stage, double (*programs_s)[RY_TAG_COUNT],
                          double *time_s)
{
    guint count = 0;
    for (guint program = stage; program < (step->listed ? step->stages->len : stage + 1);
         program++) {
        if (step->listed && ry_step_stage(step, program)->channels == 1)
            continue;
        count++;
        for (RyAccount account = 0; account < RY_ACCOUNTS; account++)
            time_s[account] += programs_s[program][account];
    }
    for (RyAccount account = 0; account < RY_ACCOUNTS; account++)
        time_s[account] /= count;
}

static void collect_job(RyJobResult *result, const RySimulation *simulation, guint index)
{
    const RyJob *job = result->job;
    RyJobInput *input = &simulation->jobs[index];
    guint first_program = g_array_index(simulation->system->jobs, RyEngineJob, index).first_program;
    result->step_s = g_array_index(simulation->outcome->jobs, RyJobOutcome, index).step_s;
    g_autofree RyMemory *memory = ry_memory_of_stages(result->step);
    result->stages = g_new0(RyStageResult, job->plan.pp);
    for (guint s = 0; s < job->plan.pp; s++) {
        RyStageResult *stage = &result->stages[s];
        collect_times(result->step, s, simulation->outcome->time_s + first_program, stage->time_s);
        charge_straggling(stage->time_s, job->work->straggling);
        for (RyAccount account = 0; account < RY_ACCOUNTS; account++)
            result->time_s[account] += stage->time_s[account] / job->plan.pp;
        stage->memory = memory[s];
    }
    result->fullest_stage = ry_memory_fullest(memory, job->plan.pp);
    result->fits = ry_job_fits(job, ry_result_memory(result));

    memcpy(result->spread, input->spread, sizeof result->spread);
    result->tallies = g_steal_pointer(&input->tallies);
    for (guint i = 0; i < result->tallies->len; i++) {
        const RyTally *tally = &g_array_index(result->tallies, RyTally, i);
        for (guint level = 0; level < RY_MAX_LEVELS; level++)
            result->sent[ry_slot_dimension(tally->kind)][level] +=
                tally->sent[level] / job->plan.gpus;
    }
    ry_critical_path_collect(&result->path, simulation, index);
}

static gboolean simulate_together(RyRun *run, RyJobInput *inputs, const RyRunOptions *options,
                                  GError **error)
{
    g_auto(RySimulation) simulation = {run->network, inputs, .job_count = run->setup->job_count};
    if (!ry_simulation_build(&simulation, error))
        return FALSE;
    g_autofree gboolean *watched = ry_traced_choose(&simulation, options->detail);
    RyEngineOptions engine = {.watched = watched,
                              .outline_tags =
                                  options->detail < RY_DETAIL_TRACE ? RY_INSIDE_PASSES : 0,
                              .meters_links = options->detail == RY_DETAIL_TRACE,
                              .progress = options->progress};
    if (!ry_simulation_run(&simulation, engine, error))
        return FALSE;
    for (guint j = 0; j < run->setup->job_count; j++) {
        collect_job(&run->jobs[j], &simulation, j);
        run->ranks += inputs[j].placement->size;
    }
    run->rank_classes = simulation.system->ranks->len;
    run->events = simulation.outcome->events;
    run->claims = simulation.outcome->claims;
    ry_utilisation_collect(run, &simulation);
    ry_traced_collect(run, &simulation, watched);
    return (options->detail < RY_DETAIL_TRACE && !options->maps_links) ||
           ry_utilisation_map(run, &simulation, error);
}

/* A trace shows a rank of each stage, with a slice for each kernel and transfer. */
static gboolean check_trace_size(const RyLowered *lowered, GError **error)
{
    guint slices = 0;
    for (guint p = 0; p < lowered->programs->len; p++)
        slices += (guint)((const RyProgram *)lowered->programs->pdata[p])->busy_length;
    return slices <= RY_MAX_TRACE_SLICES || ry_refuse(error,
                                                      "a trace of over %u slices is past the limit "
                                                      "of %d; trace a step with fewer microbatches",
                                                      slices, RY_MAX_TRACE_SLICES);
}

static gboolean simulate(RyRun *run, const RyRunOptions *options, GError **error)
{
    const RySetup *setup = run->setup;
    g_autofree RyJobInput *inputs = g_new0(RyJobInput, setup->job_count);
    for (guint j = 0; j < setup->job_count; j++) {
        RyJobResult *result = &run->jobs[j];
        result->job = &setup->jobs[j];
        result->step = ry_work_step(result->job->work, error);
        if (!result->step)
            return FALSE;
        result->lowered = ry_lower(result->step);
        if (options->is_traced && !check_trace_size(result->lowered, error))
            return FALSE;
        inputs[j] = ry_job_input(result->job, result->lowered);
    }
    run->network = ry_network_new(setup->topology, MAX(setup->nodes, options->least_nodes), error);
    if (!run->network || !ry_compile_rank_faults(run->network, inputs, setup->job_count, error) ||
        !simulate_together(run, inputs, options, error))
        return FALSE;
    for (guint j = 0;
         setup->job_count > 1 && options->detail > RY_DETAIL_TIME && j < setup->job_count; j++)
        if (!ry_simulate_alone(run->network, inputs[j], &run->jobs[j].alone_s, error))
            return FALSE;
    return TRUE;
}

RyRun *ry_predict(const RyScenario *scenario, const RyRunOptions *options, GError **error)
{
    RySetup *setup = ry_setup_new(scenario, RY_NEED_WORKLOAD | RY_NEED_PLAN, error);
    if (!setup)
        return NULL;
    g_autoptr(RyRun) run = g_new0(RyRun, 1);
    run->setup = setup;
    run->jobs = g_new0(RyJobResult, setup->job_count);
    return simulate(run, options, error) ? g_steal_pointer(&run) : NULL;
}
