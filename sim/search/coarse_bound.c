#include "search/coarse_bound.h"

#include <math.h>

#include "base/numbers.h"
#include "search/step_ends.h"
#include "workload/sharding/sharding.h"

RyPassCost ry_coarse_microbatch_cost(const RyChunkCost *chunk, RyPassModes modes)
{
    RyPassCost split = chunk->of[RY_PASS_INPUT];
    ry_pass_cost_add(&split, &chunk->of[RY_PASS_WEIGHT]);
    RyPassCost sum = modes.whole ? chunk->of[RY_PASS_BACKWARD] : split;
    if (modes.split) {
        sum.alone_s = fmin(sum.alone_s, split.alone_s);
        sum.woven_s = fmin(sum.woven_s, split.woven_s);
    }
    ry_pass_cost_add(&sum, &chunk->of[RY_PASS_FORWARD]);
    return sum;
}

double ry_coarse_latency_s(const RyChunkCost *chunk, RyPassModes modes)
{
    return chunk->of[RY_PASS_FORWARD].kernels_s +
           chunk->of[modes.split ? RY_PASS_INPUT : RY_PASS_BACKWARD].kernels_s;
}

/* From the passes' start to their end. */
static double elapsed_s(const RyPassCost *cost, RyPassModes modes)
{
    return modes.woven ? cost->woven_s + fmax(cost->exposed_s, 0) : cost->alone_s;
}

/* The longer of that and the passes' time on whichever resource they keep busiest. */
static double busy_s(const RyPassCost *cost, RyPassModes modes)
{
    const double times_s[] = {cost->exchange_s, cost->work_s,  cost->host_s,
                              cost->port_s,     cost->shard_s, cost->offload_s};
    double most_s = elapsed_s(cost, modes);
    for (gsize i = 0; i < G_N_ELEMENTS(times_s); i++)
        most_s = MAX(most_s, times_s[i]);
    return most_s;
}

double ry_coarse_share_s(const RyWork *whole, const RyMessageCosts *costs, RyPassModes modes,
                         RyRankShare share)
{
    g_autoptr(RyBlockCosts) blocks = ry_block_costs_new(costs, &whole->router);
    RyChunkCost chunk =
        ry_block_costs_of_chunk(blocks, whole, RY_NONE, whole->ranks->chunks, modes);
    RyPassCost cost = ry_coarse_microbatch_cost(&chunk, modes);
    double unwoven = share.fills_unwoven ? MIN(share.microbatches, 1) : 0;
    double passes_s =
        fmax(share.microbatches * busy_s(&cost, modes),
             (share.microbatches - unwoven) * fmax(elapsed_s(&cost, modes), cost.exchange_s) +
                 unwoven * cost.alone_s);
    return whole->step_s +
           fmax(passes_s, share.goes_round ? ry_coarse_latency_s(&chunk, modes) : 0);
}

/* A rank's passes, woven only where its schedule pairs them. */
static double ordered_s(const RyWork *work, guint rank, const RyChunkCost *chunks)
{
    g_autoptr(GArray) order = ry_schedule_order(&work->plan, rank);
    double seconds = 0;
    double exposed_s = 0;
    double exchange_s = 0;
    double alone_s = 0;
    for (guint i = 0; i < order->len; i++) {
        RyPass pass = g_array_index(order, RyPass, i);
        const RyPassCost *cost = &chunks[pass.chunk].of[pass.kind];
        if (!pass.joins_next && !(i > 0 && g_array_index(order, RyPass, i - 1).joins_next)) {
            alone_s += cost->alone_s;
            continue;
        }
        seconds += cost->woven_s;
        exposed_s += cost->exposed_s;
        exchange_s += cost->exchange_s;
    }
    return alone_s + fmax(seconds + fmax(exposed_s, 0), exchange_s);
}

static RyPassModes modes_of(const RyWork *work)
{
    const RySchedule *schedule = work->plan.schedule;
    gboolean pairs = schedule->always_pairs || work->plan.moe_overlap;
    return (RyPassModes){schedule->backward != RY_BACKWARD_SPLIT,
                         schedule->backward != RY_BACKWARD_WHOLE, pairs && ry_work_weaves(work)};
}

double ry_coarse_step_s(const RyWork *work, RyBlockCosts *costs)
{
    const RyPlan *plan = &work->plan;
    RyPassModes modes = modes_of(work);
    double turns = ry_schedule_turns(plan);
    double most_s = 0;
    g_autofree RyChunkEnds *reached = g_new0(RyChunkEnds, work->chunk_count);
    g_autofree RyChunkCost *chunks = g_new(RyChunkCost, work->chunk_count);
    for (guint rank = 0; rank < plan->pp; rank++) {
        RyPassCost sum = {0};
        for (guint c = 0; c < work->chunk_count; c++) {
            chunks[c] =
                ry_block_costs_of_chunk(costs, work, rank, &work->ranks[rank].chunks[c], modes);
            RyPassCost cost = ry_coarse_microbatch_cost(&chunks[c], modes);
            ry_pass_cost_add(&sum, &cost);
        }
        RyRankEnds ends = ry_rank_ends(work, costs, rank, chunks, reached);
        double passes_s = turns * elapsed_s(&sum, modes);
        /* The first rank pairs the fewest passes, and the last waits longest for the others. */
        if (modes.woven && (rank == 0 || rank + 1 == plan->pp))
            passes_s = fmax(passes_s, ordered_s(work, rank, chunks));
        most_s = fmax(most_s, ends.idle_s + passes_s);
        /* The host launches ahead while the weights are gathered. */
        passes_s = fmax(turns * busy_s(&sum, modes), ends.gathers_s + passes_s);
        most_s = fmax(most_s, ends.own_start_s + fmax(passes_s + ends.own_end_s,
                                                      turns * sum.port_s + ends.port_s));
    }
    return most_s;
}

/* Of the groups that the rank is sure to send in. */
static guint least_communicators(const RyWork *work, const RyRankWork *rank)
{
    const RyPlan *plan = &work->plan;
    gboolean has_layers = rank->weights.matrices[RY_DENSE] > 0;
    gboolean has_experts = rank->weights.all[RY_EXPERTS] > 0;
    const gboolean sends[] = {has_layers && plan->tp > 1,
                              has_layers && plan->cp > 1 &&
                                  !ry_model_has(work->model, RY_WITH_HALF_LAYERS),
                              has_experts && plan->ep * plan->etp > 1,
                              has_experts && plan->edp > 1,
                              has_layers && plan->dp * plan->cp > 1,
                              plan->pp > 1,
                              plan->pp > 1 && plan->schedule == &RY_INTERLEAVED,
                              plan->gpus > 1 && !plan->schedule->lacks_barrier};
    guint count = 0;
    for (gsize i = 0; i < G_N_ELEMENTS(sends); i++)
        count += (guint)sends[i];
    return count;
}

RyMemory ry_coarse_memory(const RyWork *work, guint index)
{
    const RyRankWork *rank = &work->ranks[index];
    g_autoptr(GArray) order = ry_schedule_order(&work->plan, index);
    /* A sharding's buffers depend on what overlaps. */
    double live = work->sharding->buffer_bytes ? -work->sharding->buffer_bytes(work, rank) : 0;
    for (RyMemoryUse use = 0; use < RY_MEMORY_USES; use++)
        live += rank->resident_bytes[use];
    double resident = live;
    double peak = live + rank->optimizer.working_bytes;
    for (guint i = 0; i < order->len; i++) {
        RyPass pass = g_array_index(order, RyPass, i);
        const RyChunkWork *chunk = &rank->chunks[pass.chunk];
        /* Where two passes are woven, the backward one leads, and may then free memory as fast as
         * the forward one takes it. */
        RyPass leader = g_array_index(order, RyPass, i + pass.joins_next);
        const RyChunkWork *led = &rank->chunks[leader.chunk];
        gboolean follows = i > 0 && g_array_index(order, RyPass, i - 1).joins_next;
        if (!follows && leader.kind != RY_PASS_FORWARD && leader.kind != RY_PASS_WEIGHT &&
            led->block_count > 0) {
            const RyBlock *first = ry_chunk_block(led, leader.kind, 0);
            peak =
                MAX(peak, live + first->working_bytes - ry_sharding_idle_bytes(work, rank, first));
        }
        live += chunk->saved_bytes *
                ((pass.kind == RY_PASS_FORWARD) - ry_pass_ends_gradients(pass.kind));
        peak = pass.joins_next ? peak : MAX(peak, live);
    }
    const RyRuntime *runtime = &work->runtime;
    return (RyMemory){.peak = peak,
                      .reserved = peak + runtime->fragmentation * (peak - resident),
                      .runtime = runtime->context_bytes +
                                 runtime->communicator_bytes * least_communicators(work, rank)};
}
