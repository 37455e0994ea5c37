#include "bench/bench.h"

#include <math.h>

#include "base/error.h"
#include "base/nearest.h"
#include "formats/nccl/tests.h"
#include "run/job_names.h"
#include "run/simulation.h"

#define SHARE_ALIGNMENT 16 /* bytes */
#define ELEMENT_BYTES 4    /* nccl-tests' default type is float */

static gboolean choose_job(RyBench *bench, const char *name, GError **error)
{
    guint job = 0;
    if (name && !ry_setup_find_job(bench->setup, name, &job, error))
        return FALSE;
    bench->job = &bench->setup->jobs[job];
    return name || bench->setup->job_count == 1 ||
           ry_refuse(error, "a collective runs in one job, and this scenario has %u",
                     bench->setup->job_count);
}

static gboolean cut_into_groups(RyBench *bench, RyBenchRequest request, GError **error)
{
    RyJob *job = bench->job;
    guint gpus = job->plan.gpus;
    guint groups = MAX(request.groups, 1);
    if (gpus % groups != 0)
        return ry_refuse(error, "--groups %u must divide the %u ranks; use %s", groups, gpus,
                         ry_nearest_divisors(groups, gpus).text);
    /* The ranks stay where the scenario's own plan put them. */
    job->plan = ry_plan_flat(job->settings, gpus, request.strided ? groups : gpus / groups);
    bench->kind = request.strided ? RY_SLOT_DP : RY_SLOT_TP;
    return TRUE;
}

static gboolean check_bench(const RyBench *bench, GError **error)
{
    RyAlgorithmChoice algorithm = bench->job->nccl.algorithm;
    if (bench->group_size < 2)
        return ry_refuse(error,
                         "a collective needs at least 2 ranks in a group, not 1; raise --gpus");
    if (bench->operation != RY_ALL_REDUCE && algorithm != RY_ALGORITHM_AUTO &&
        algorithm != RY_ALGORITHM_RING)
        return ry_refuse_setting(error, bench->job->settings, RY_COLLECTIVES_ALGORITHM,
                                 "collectives.algorithm=%s is for all_reduce, not %s; use auto",
                                 ry_choice_word(RY_COLLECTIVES_ALGORITHM, algorithm).text,
                                 ry_operation_name(bench->operation));
    return TRUE;
}

RyBench *ry_bench_new(const RyScenario *scenario, RyBenchRequest request, GError **error)
{
    g_autoptr(RyBench) bench = g_new0(RyBench, 1);
    bench->operation = request.operation;
    bench->kind = request.kind;
    bench->setup = ry_setup_new(scenario, RY_NEED_PLAN, error);
    if (!bench->setup || !choose_job(bench, request.job, error) ||
        (request.kind == RY_SLOT_WORLD && !cut_into_groups(bench, request, error)))
        return NULL;
    bench->group_size = ry_group_size(&bench->job->plan, bench->kind);
    if (!check_bench(bench, error))
        return NULL;
    bench->network = ry_network_new(bench->setup->topology, bench->setup->nodes, error);
    guint count = bench->setup->job_count;
    g_autofree RyJobInput *inputs = g_new(RyJobInput, count);
    for (guint j = 0; j < count; j++)
        inputs[j] = ry_job_input(&bench->setup->jobs[j], NULL);
    if (!bench->network || !ry_compile_rank_faults(bench->network, inputs, count, error))
        return NULL;
    return g_steal_pointer(&bench);
}

void ry_bench_free(RyBench *bench)
{
    g_clear_pointer(&bench->network, ry_network_free);
    g_clear_pointer(&bench->setup, ry_setup_free);
    g_free(bench);
}

gboolean ry_bench_measure(RyBench *bench, double bytes, RyBenchRow *row, GError **error)
{
    const RyJob *job = bench->job;
    double unit = ry_nccl_tests_divides(bench->operation)
                      ? (double)SHARE_ALIGNMENT * bench->group_size
                      : ELEMENT_BYTES;
    *row = (RyBenchRow){.bytes = floor(bytes / unit) * unit};
    g_autoptr(RyStep) step = ry_step_new_collective(&job->plan.groups, bench->kind,
                                                    (RyMessage){bench->operation, row->bytes});
    g_autoptr(RyLowered) lowered = ry_lower(step);
    RyJobInput input = ry_job_input(job, lowered);
    g_auto(RySimulation) simulation = {bench->network, &input, .job_count = 1};
    if (!ry_simulation_build(&simulation, error) ||
        !ry_simulation_run(&simulation, (RyEngineOptions){0}, error))
        return FALSE;
    for (guint program = 0; program < job->plan.pp; program++)
        row->time_s +=
            simulation.outcome->time_s[program][ry_slot_dimension(bench->kind)] / job->plan.pp;
    row->algbw = row->time_s > 0 ? row->bytes / row->time_s : 0;
    row->busbw = row->algbw * ry_nccl_tests_bus_factor(bench->operation, bench->group_size);
    const RyTally *tally = &g_array_index(input.tallies, RyTally, 0);
    row->algorithm = tally->algorithm;
    row->protocol = bench->job->nccl.is_nccl ? ry_protocol_name(tally->protocol) : NULL;
    return TRUE;
}
