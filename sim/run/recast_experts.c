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

/* The most of them at one time, beyond the one lasting copy that is simulated. */
static double unsimulated_bytes(const RyWork *work, guint index)
{
    const RyRankWork *rank = &work->ranks[index];
    g_autofree double *kept = g_new(double, work->chunk_count);
    for (guint c = 0; c < work->chunk_count; c++)
        kept[c] = kept_elements(&rank->chunks[c]);
    double most = ry_schedule_most_alive(&work->plan, index, kept);
    double simulated = work->platform->stack.caches_casts ? rank->weights.quantized[RY_EXPERTS] : 0;
    return MAX(most - simulated, 0) *
           ry_quantization_held_bytes(work->model->format, work->platform->gpu);
}

static char *describe_memory(const RyJobResult *result)
{
    const RyJob *job = result->job;
    guint fullest = 0;
    double most = 0;
    double extra = 0;
    for (guint stage = 0; stage < job->plan.pp; stage++) {
        double more = unsimulated_bytes(job->work, stage);
        double needed = ry_memory_needed(&result->stages[stage].memory) + more;
        if (needed <= most)
            continue;
        fullest = stage;
        most = needed;
        extra = more;
    }
    if (extra == 0)
        return g_strdup("");
    return g_strdup_printf(" They keep a copy for each microbatch in flight, so stage %u needs "
                           "about %.1f GiB more than is said, and the job would %s.",
                           fullest, extra / RY_GIB,
                           most <= job->budget_bytes ? "still fit" : "not fit");
}

void ry_recast_experts_note(GArray *findings, const RyJobResult *result)
{
    const RyJob *job = result->job;
    if (job->model.has_quantized_weights ||
        !ry_fuses_experts(&job->model, &job->plan, &job->platform.stack))
        return;
    g_autofree char *memory = describe_memory(result);
    ry_findings_add(findings, "experts-recast", RY_WARNING_FINDING,
                    "Fused experts quantize their weights in every forward pass, which is not "
                    "simulated.%s Set training.fp8-weights=true, which spares that, or else "
                    "software.fused-experts=false.",
                    memory);
}
