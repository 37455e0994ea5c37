#include "workload/memory.h"

#define FP32_BYTES 4
#define ADAM_MOMENTS 2
#define FP8_COPIES 2 /* a weight and its transpose */

/* A microbatch's activations stay until its weight gradients are done. */
static double peak_activations(const RyWork *work, guint rank)
{
    double hottest = work->router.experts ? ry_router_rank_load(&work->router, 0) : 1;
    g_autoptr(GArray) order = ry_schedule_order(&work->plan, rank);
    double live = 0;
    double peak = 0;
    for (guint i = 0; i < order->len; i++) {
        RyPass pass = g_array_index(order, RyPass, i);
        const RyChunkWork *chunk = &work->ranks[rank].chunks[pass.chunk];
        double bytes = chunk->saved[RY_SCALE_DENSE] + hottest * chunk->saved[RY_SCALE_EXPERTS];
        if (pass.kind == RY_PASS_FORWARD)
            live += bytes;
        else if (pass.kind != RY_PASS_INPUT)
            live -= bytes;
        peak = MAX(peak, live);
    }
    return peak;
}

static double transient_bytes(const RyWork *work, const RyRankWork *rank)
{
    const RyModel *model = &work->model;
    double working = 0;
    double layer = 0; /* elements of the largest */
    double dense_layer = 0;
    double roots = 0;
    for (const RyChunkWork *chunk = rank->chunks; chunk < rank->chunks + work->chunk_count;
         chunk++) {
        for (guint i = 0; i < chunk->blocks->len; i++) {
            const RyBlock *block = ry_chunk_block(chunk, i);
            working = MAX(working, block->working_bytes);
            if (block->is_root) {
                roots += block->weights[RY_SCALE_DENSE];
            } else {
                layer =
                    MAX(layer, block->weights[RY_SCALE_DENSE] + block->weights[RY_SCALE_EXPERTS]);
                dense_layer = MAX(dense_layer, block->weights[RY_SCALE_DENSE]);
            }
        }
    }
    /* Autograd is handed a 16-bit gradient of each shape of weight, even when it goes unused. */
    double bytes = working + dense_layer * model->value_bytes +
                   rank->fp8_weights * FP8_COPIES /
                       (work->plan.zero == 3 ? ry_work_shards(work, RY_SCALE_DENSE) : 1);
    if (work->plan.zero >= 2 && work->plan.dense_shards > 1)
        bytes += layer * model->gradient_bytes; /* being reduced */
    if (work->plan.zero == 3 && work->plan.dense_shards > 1)
        bytes +=
            (roots + (work->plan.dp_overlap ? 2 : 1) * layer) * model->value_bytes; /* gathered */
    return bytes;
}

RyMemory ry_memory_of_rank(const RyWork *work, guint rank)
{
    const RyModel *model = &work->model;
    guint zero = work->plan.zero;
    /* Beside the moments: an fp32 master of 16-bit weights, and Megatron's fp32 copy of 16-bit
     * gradients. */
    double copies = ADAM_MOMENTS + (model->value_bytes < FP32_BYTES) +
                    (model->gradient_bytes < FP32_BYTES && zero < 2);
    RyMemory memory = {.activations = peak_activations(work, rank)};
    for (guint scale = 0; scale < 2; scale++) {
        double whole = work->ranks[rank].weights[scale];
        double shard = whole / ry_work_shards(work, scale);
        memory.gradients += (zero >= 2 ? shard : whole) * model->gradient_bytes;
        if (model->is_timed)
            continue;
        memory.weights += (zero == 3 ? shard : whole) * model->value_bytes;
        memory.optimizer += shard * copies * FP32_BYTES;
    }
    memory.other = model->is_timed ? 0 : transient_bytes(work, &work->ranks[rank]);
    memory.peak =
        memory.weights + memory.gradients + memory.optimizer + memory.activations + memory.other;
    return memory;
}

double ry_memory_peak(const RyWork *work)
{
    double peak = 0;
    for (guint rank = 0; rank < work->plan.pp; rank++) {
        double own = ry_memory_of_rank(work, rank).peak;
        peak = MAX(peak, own);
    }
    return peak;
}

double ry_memory_budget(const RyScenario *settings)
{
    double capacity = ry_number(settings, RY_GPU_MEMORY);
    const RyValue *headroom = ry_value(settings, RY_PLAN_HEADROOM);
    return MAX(capacity - headroom->number * (headroom->is_bytes ? 1 : capacity), 0);
}
