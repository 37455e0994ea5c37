#include "run/recast_experts.h"

#include "run/finding.h"
#include "workload/layers/linear.h"

/* Elements whose copies a forward pass leaves. Experts that are recomputed keep nothing. */
static double kept_elements(const RyChunkWork *chunk)
{
    double elements = 0;
    for (guint i = 0; i < chunk->block_count; i++)
        if (chunk->blocks[i]->saved[RY_EXPERTS] > 0)
            elements += chunk->blocks[i]->weights.quantized[RY_EXPERTS];
    return elements;
}

static gboolean recasts(const RyWork *work)
{
    return !work->model->has_quantized_weights &&
           ry_fuses_experts(work->model, &work->plan, &work->platform->stack);
}

RyMemory ry_with_recast_experts(const RyWork *work, guint stage, RyMemory memory)
{
    if (!recasts(work))
        return memory;
    const RyRankWork *rank = &work->ranks[stage];
    g_autofree double *kept = g_new(double, work->chunk_count);
    for (guint c = 0; c < work->chunk_count; c++)
        kept[c] = kept_elements(&rank->chunks[c]);
    double most = ry_schedule_most_alive(&work->plan, stage, kept);
    /* One lasting copy is simulated. */
    double simulated = work->platform->stack.caches_casts ? rank->weights.quantized[RY_EXPERTS] : 0;
    memory.reserved += MAX(most - simulated, 0) *
                       ry_quantization_held_bytes(work->model->format, work->platform->gpu);
    return memory;
}

/* Adds the copies to each of the stages. */
static guint fullest_of(const RyWork *work, RyMemory *stages)
{
    for (guint stage = 0; stage < work->plan.pp; stage++)
        stages[stage] = ry_with_recast_experts(work, stage, stages[stage]);
    return ry_memory_fullest(stages, work->plan.pp);
}

RyMemory ry_step_with_recast_experts(const RyWork *work, const RyStep *step)
{
    g_autofree RyMemory *stages = ry_memory_of_stages(step);
    return stages[fullest_of(work, stages)];
}

static RyMemory memory_of(const RyJobResult *result, guint *fullest)
{
    g_autofree RyMemory *stages = g_new(RyMemory, result->job->plan.pp);
    for (guint stage = 0; stage < result->job->plan.pp; stage++)
        stages[stage] = result->stages[stage].memory;
    *fullest = fullest_of(result->job->work, stages);
    return stages[*fullest];
}

RyMemory ry_result_with_recast_experts(const RyJobResult *result)
{
    return memory_of(result, &(guint){0});
}

static char *describe_memory(const RyJobResult *result)
{
    guint fullest = 0;
    RyMemory memory = memory_of(result, &fullest);
    double extra = memory.reserved - result->stages[fullest].memory.reserved;
    if (extra == 0)
        return g_strdup("");
    return g_strdup_printf(" They keep a copy for each microbatch in flight, so stage %u needs "
                           "about %.1f GiB more than is said, and the job would %s.",
                           fullest, extra / RY_GIB,
                           ry_job_fits(result->job, &memory) ? "still fit" : "not fit");
}

void ry_recast_experts_note(GArray *findings, const RyJobResult *result)
{
    if (!recasts(result->job->work))
        return;
    g_autofree char *memory = describe_memory(result);
    ry_findings_add(findings, "experts-recast", RY_WARNING_FINDING,
                    "Fused experts quantize their weights in every forward pass, which is not "
                    "simulated.%s Set training.fp8-weights=true%s, which spares that, or else "
                    "software.fused-experts=false.",
                    memory, result->job->plan.zero == 0 ? " with plan.zero=1" : "");
}
