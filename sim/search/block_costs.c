#include "search/block_costs.h"

#include "base/numbers.h"
#include "workload/sends.h"
#include "workload/sharding/sharding.h"

typedef struct {
    RyBlockCost passes[RY_PASS_KINDS];
    double exposed_s;
    guint known; /* a bit for each of `passes`, and then one for `exposed_s` */
} Known;

/* What is known of the stages of one class. */
typedef struct {
    RyLeastTimes *times;
    GArray *blocks; /* Known, by a block's id */
} StageClass;

struct RyBlockCosts {
    const RyMessageCosts *messages;
    const RyRouter *router;
    StageClass classes[];
};

RyBlockCosts *ry_block_costs_new(const RyMessageCosts *messages, const RyRouter *router)
{
    RyBlockCosts *costs =
        g_malloc0(sizeof *costs + ry_message_costs_class_count(messages) * sizeof(StageClass));
    costs->messages = messages;
    costs->router = router;
    return costs;
}

void ry_block_costs_free(RyBlockCosts *costs)
{
    for (guint i = 0; i < ry_message_costs_class_count(costs->messages); i++) {
        g_clear_pointer(&costs->classes[i].times, ry_least_times_free);
        g_clear_pointer(&costs->classes[i].blocks, g_array_unref);
    }
    g_free(costs);
}

static StageClass *class_of(RyBlockCosts *costs, guint rank)
{
    guint number = ry_message_costs_class_of(costs->messages, rank);
    StageClass *stage_class = &costs->classes[number];
    if (!stage_class->times)
        *stage_class = (StageClass){ry_least_times_new(costs->messages, costs->router, number),
                                    g_array_new(FALSE, TRUE, sizeof(Known))};
    return stage_class;
}

RyMessageCost ry_block_costs_message(RyBlockCosts *costs, guint rank, RySlot slot,
                                     RyMessage message)
{
    return ry_least_times_message(class_of(costs, rank)->times, slot, message);
}

double ry_block_costs_slowness(const RyBlockCosts *costs, guint rank)
{
    return ry_message_costs_scale(costs->messages, costs->router,
                                  ry_message_costs_class_of(costs->messages, rank), RY_DENSE);
}

static gboolean is_run(RyPassModes modes, RyPassKind kind)
{
    return modes.split || kind < RY_PASS_INPUT;
}

static Known *known_of(StageClass *stage_class, const RyWork *work, const RyBlock *block,
                       RyPassModes modes)
{
    if (stage_class->blocks->len < work->blocks->len)
        g_array_set_size(stage_class->blocks, work->blocks->len);
    Known *known = &g_array_index(stage_class->blocks, Known, block->id);
    for (RyPassKind kind = 0; kind < RY_PASS_KINDS && is_run(modes, kind); kind++) {
        if (!(known->known >> kind & 1))
            known->passes[kind] = ry_block_cost(stage_class->times, work, block, kind);
        known->known |= 1U << kind;
    }
    return known;
}

RyChunkCost ry_block_costs_of_block(RyBlockCosts *costs, const RyWork *work, const RyBlock *block,
                                    RyPassModes modes)
{
    const Known *known = known_of(class_of(costs, RY_NONE), work, block, modes);
    RyChunkCost cost;
    for (RyPassKind kind = 0; kind < RY_PASS_KINDS; kind++)
        cost.of[kind] = known->passes[kind].cost;
    return cost;
}

static double woven_s(const Known *known)
{
    return known->passes[RY_PASS_FORWARD].cost.woven_s +
           known->passes[RY_PASS_BACKWARD].cost.woven_s;
}

/* What the GPU is left waiting for in each layer, whether its passes are woven or run alone. */
static double exposed_s(StageClass *stage_class, const RyWork *work, const RyBlock *block,
                        RyPassModes modes)
{
    Known *known = known_of(stage_class, work, block, modes);
    const RyBlockCost *passes = known->passes;
    if (!(known->known >> RY_PASS_KINDS & 1) &&
        passes[RY_PASS_FORWARD].yields == passes[RY_PASS_BACKWARD].yields) {
        double alone_s =
            passes[RY_PASS_FORWARD].cost.alone_s + passes[RY_PASS_BACKWARD].cost.alone_s;
        double paired_s = ry_block_woven_s(stage_class->times, work, block);
        known->exposed_s = MAX(MIN(paired_s, alone_s) - woven_s(known), 0);
    }
    known->known |= 1U << RY_PASS_KINDS;
    return known->exposed_s;
}

/* The work's one block that yields; NULL if it has several, which may hide each other's transfers.
 */
static const RyBlock *woven_block(StageClass *stage_class, const RyWork *work, guint rank,
                                  RyPassModes modes)
{
    const RyBlock *found = NULL;
    const RyChunkWork *chunks = work->ranks[rank == RY_NONE ? 0 : rank].chunks;
    if (work->plan.recompute == RY_RECOMPUTE_FULL)
        return NULL;
    for (const RyChunkWork *chunk = chunks; chunk < chunks + work->chunk_count; chunk++) {
        for (guint i = 0; i < chunk->block_count; i++) {
            const RyBlock *block = chunk->blocks[i];
            if (block == found || known_of(stage_class, work, block, modes)->passes->yields == 0)
                continue;
            if (found)
                return NULL;
            found = block;
        }
    }
    return found;
}

/* Any other block may hide a transfer in each direction, though no more than its own time. So this
 * may be negative, for the rank's other chunks to make up. */
static double chunk_exposed_s(StageClass *stage_class, const RyWork *work, guint rank,
                              const RyChunkWork *chunk, RyPassModes modes)
{
    const RyBlock *layer = modes.woven ? woven_block(stage_class, work, rank, modes) : NULL;
    double each_s = layer ? exposed_s(stage_class, work, layer, modes) : 0;
    double sum_s = 0;
    for (guint i = 0; each_s > 0 && i < chunk->block_count; i++)
        sum_s +=
            chunk->blocks[i] == layer
                ? each_s
                : -MIN(2 * each_s, woven_s(known_of(stage_class, work, chunk->blocks[i], modes)));
    return sum_s;
}

/* A pass cannot end before its offloaded layers have crossed the link to the host. */
static double offload_s(StageClass *stage_class, const RyChunkWork *chunk)
{
    double seconds = 0;
    for (guint i = 0, left = chunk->offloaded_layers; left > 0; i++) {
        const RyBlock *block = chunk->blocks[i];
        RyMessage copy = {RY_TO_HOST, ry_block_saved_bytes(block)};
        if (block->is_layer && left-- > 0)
            seconds += ry_least_times_message(stage_class->times, RY_SLOT_HOST, copy).seconds;
    }
    return seconds;
}

static void add_send(StageClass *stage_class, const RyWork *work, RyPipe pipe, RyPassKind kind,
                     RyPassCost *cost)
{
    if (pipe.slot == RY_SLOTS)
        return;
    RyMessageCost sent =
        ry_least_times_message(stage_class->times, pipe.slot, ry_pipe_message(work, pipe, TRUE));
    *(ry_awaits_send(work, kind, FALSE) ? &cost->alone_s : &cost->send_s) += sent.seconds;
    cost->port_s += sent.port_s;
}

static RyPassCost cost_of_pass(StageClass *stage_class, const RyWork *work, gboolean is_cut,
                               const RyChunkWork *chunk, RyPassKind kind, RyPassModes modes)
{
    /* Such a pass starts with the two clocks level, and cannot end before its last launch. */
    gboolean syncs = is_cut && ry_work_syncs_before(work, kind);
    RyPassCost cost = {0};
    RyLeastTime whole = RY_NO_TIME;
    const RyBlockCost *known = NULL;
    const RyBlock *last = NULL;
    for (guint turn = 0; turn < chunk->block_count; turn++) {
        const RyBlock *block = ry_chunk_block(chunk, kind, turn);
        known = known && block == last ? known
                                       : &known_of(stage_class, work, block, modes)->passes[kind];
        last = block;
        ry_pass_cost_add(&cost, &known->cost);
        whole = syncs ? ry_least_time_chain(&whole, &known->least) : whole;
    }
    if (!is_cut)
        return cost;
    /* The host may catch up during a transfer, so that adds only to the GPU's time. */
    double unhidden_s = work->plan.dp_overlap ? 0 : cost.unhidden_s;
    cost.alone_s += unhidden_s;
    cost.woven_s += unhidden_s + (syncs ? work->pass_s : 0);
    if (syncs)
        cost.alone_s =
            work->pass_s + MAX(MAX(cost.alone_s, whole.gpu.host_s),
                               MAX(whole.host.gpu_s, MAX(whole.host.host_s, whole.gpu.gpu_s)));
    double copies_s = kind == RY_PASS_WEIGHT ? 0 : offload_s(stage_class, chunk);
    cost.alone_s = MAX(cost.alone_s, copies_s);
    cost.offload_s = kind == RY_PASS_FORWARD ? copies_s : 0;
    add_send(stage_class, work, ry_pass_pipe(chunk, kind, TRUE), kind, &cost);
    return cost;
}

RyChunkCost ry_block_costs_of_chunk(RyBlockCosts *costs, const RyWork *work, guint rank,
                                    const RyChunkWork *chunk, RyPassModes modes)
{
    StageClass *stage_class = class_of(costs, rank);
    RyChunkCost cost = {0};
    for (RyPassKind kind = 0; kind < RY_PASS_KINDS && is_run(modes, kind); kind++)
        cost.of[kind] = cost_of_pass(stage_class, work, rank != RY_NONE, chunk, kind, modes);
    /* A sharding's transfers that nothing overlaps may run beside the experts'. A whole model has
     * been bounded without them before. */
    if (!work->sharding->traffic || (rank != RY_NONE && work->plan.dp_overlap))
        cost.of[RY_PASS_FORWARD].exposed_s = chunk_exposed_s(stage_class, work, rank, chunk, modes);
    return cost;
}
