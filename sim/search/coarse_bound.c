#include "search/coarse_bound.h"

#include <math.h>

#include "base/numbers.h"
#include "workload/sharding/gathers.h"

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

/* The optimizer, and the host's time once a step. */
static double start_s(const RyWork *work, RyBlockCosts *costs, guint rank)
{
    const RyOptimizerWork *optimizer = &work->ranks[rank].optimizer;
    RyMessage copy = {RY_TO_HOST, optimizer->offloaded_bytes};
    return optimizer->kernel.seconds * ry_block_costs_slowness(costs, rank) + optimizer->host_s +
           2 * ry_block_costs_message(costs, rank, RY_SLOT_HOST, copy).seconds + work->step_s;
}

typedef struct {
    double start_s, end_s; /* before the rank's first pass, and after its last */
    double port_s;
} Sync;

/* Of the gradients and weights that travel once a step. */
static Sync sync_of(const RyWork *work, RyBlockCosts *costs, guint rank)
{
    const RyWeights *weights = &work->ranks[rank].weights;
    gboolean gathers = ry_gathers_once(work);
    Sync sync = {0};
    for (RyPart part = 0; part < RY_PARTS && !work->plan.parameter_server; part++) {
        RyMessage reduce = {
            RY_REDUCE_SCATTER,
            work->sharding->traffic ? 0 : weights->all[part] * ry_sharding_reduced_bytes(work)};
        RyMessage gather = {RY_ALL_GATHER,
                            gathers ? ry_sharding_gathered_bytes(work, weights, part) : 0};
        RyMessageCost reduced = ry_block_costs_message(costs, rank, ry_shard_slot(part), reduce);
        RyMessageCost gathered = ry_block_costs_message(costs, rank, ry_shard_slot(part), gather);
        sync.port_s += reduced.port_s + gathered.port_s;
        if (!work->plan.dp_overlap) {
            sync.start_s = fmax(sync.start_s, gathered.link_s);
            sync.end_s = fmax(sync.end_s, reduced.link_s);
        }
    }
    return sync;
}

/* The first rank's passes, woven only where its schedule pairs them. */
static double first_rank_s(const RyWork *work, const RyChunkCost *chunks)
{
    g_autoptr(GArray) order = ry_schedule_order(&work->plan, 0);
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
    gboolean fills = !plan->schedule->lacks_barrier && plan->schedule->shape != RY_SHAPE_TWO_WAY;
    double idle_s = 0; /* while the ranks before it start and finish */
    double most_s = 0;
    double drain_s = 0; /* the first rank's, after the last pass of all */
    g_autofree RyChunkCost *chunks = g_new(RyChunkCost, work->chunk_count);
    for (guint rank = 0; rank < plan->pp; rank++) {
        RyPassCost sum = {0};
        for (guint c = 0; c < work->chunk_count; c++) {
            chunks[c] =
                ry_block_costs_of_chunk(costs, work, rank, &work->ranks[rank].chunks[c], modes);
            RyPassCost cost = ry_coarse_microbatch_cost(&chunks[c], modes);
            ry_pass_cost_add(&sum, &cost);
        }
        Sync sync = sync_of(work, costs, rank);
        double passes_s = fmax(turns * busy_s(&sum, modes),
                               rank == 0 && modes.woven ? first_rank_s(work, chunks) : 0);
        /* The host launches ahead while the weights are gathered. */
        passes_s = fmax(passes_s, sync.start_s + turns * elapsed_s(&sum, modes));
        drain_s = rank == 0 && fills && !modes.split ? sync.end_s : drain_s;
        most_s = fmax(most_s, start_s(work, costs, fills ? 0 : rank) + idle_s +
                                  turns * elapsed_s(&sum, modes) + drain_s);
        most_s = fmax(most_s, start_s(work, costs, rank) +
                                  fmax(passes_s + sync.end_s, turns * sum.port_s + sync.port_s));
        if (fills)
            idle_s += chunks->of[RY_PASS_FORWARD].alone_s +
                      (modes.split ? 0 : chunks->of[RY_PASS_BACKWARD].alone_s);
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
