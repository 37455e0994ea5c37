/* Sharding as in PyTorch's FSDP: gradients are reduced block by block in every microbatch. With
 * zero 3 weights are gathered likewise, and with zero 2 once a step or once a microbatch. */
#include "plan/groups.h"
#include "workload/block_pass.h"
#include "workload/sharding/gathers.h"

typedef struct {
    RyWriter *writer;
    RyGathers *gathers; /* NULL unless weights are gathered once a step */
} Fsdp;

static RyBlockTraffic traffic(const RyWork *work, const RyBlock *block, RyPassKind kind)
{
    gboolean gathers = kind == RY_PASS_FORWARD ? work->sharding->regathers
                                               : work->sharding->shards[RY_MEMORY_WEIGHTS] &&
                                                     kind != RY_PASS_WEIGHT && !block->is_root;
    return (RyBlockTraffic){gathers, ry_pass_ends_gradients(kind)};
}

/* How many layers' gathered weights and whole gradients a rank holds at once. */
typedef struct {
    double weights, gradients;
} LayersHeld;

/* Where Megatron cannot have its double buffer, it gathers a layer ahead, or this many weights if
 * that is more, and lets twice as many gradients queue. */
static LayersHeld layers_held(const RyWork *work, double layer_elements, guint layers)
{
    const double least_ahead = 5e8;
    gboolean has_double_buffer = work->platform->stack.has_double_buffer;
    if (!has_double_buffer || !ry_outgrows_double_buffer(work->model, &work->plan) ||
        ry_holds_all_expert_gradients(work))
        return (LayersHeld){work->plan.dp_overlap ? 2 : 1, has_double_buffer ? 2 : 1};
    double ahead = MAX(least_ahead / MAX(layer_elements, 1), 1);
    return (LayersHeld){MIN(1 + ahead, MAX(layers, 2)), MIN(1 + 2 * ahead, MAX(layers, 2))};
}

/* Gathered weights, and whole gradients on their way. */
static double passing_bytes(const RyWork *work, const RyRankWork *rank)
{
    if (work->plan.dense_shards == 1 && !ry_copies_shards(work))
        return 0;
    gboolean holds_experts = ry_holds_all_expert_gradients(work);
    double layer = 0;          /* elements of the largest */
    double gathered_layer = 0; /* and its bytes */
    double roots = 0;
    for (const RyChunkWork *chunk = rank->chunks; chunk < rank->chunks + work->chunk_count;
         chunk++) {
        for (guint i = 0; i < chunk->block_count; i++) {
            const RyWeights *weights = &chunk->blocks[i]->weights;
            double bytes = ry_sharding_all_gathered_bytes(work, weights);
            if (chunk->blocks[i]->is_root) {
                roots += bytes;
                continue;
            }
            layer = MAX(layer, holds_experts ? weights->all[RY_DENSE] : ry_weights_count(weights));
            gathered_layer = MAX(gathered_layer, bytes);
        }
    }
    LayersHeld held = layers_held(work, layer, ry_rank_layers(work, rank));
    double gathered =
        work->sharding->shards[RY_MEMORY_WEIGHTS] ? roots + held.weights * gathered_layer : 0;
    return gathered + held.gradients * layer * ry_sharding_reduced_bytes(work);
}

static double buffer_bytes(const RyWork *work, const RyRankWork *rank)
{
    double experts = ry_holds_all_expert_gradients(work)
                         ? rank->weights.all[RY_EXPERTS] * work->model->gradient_bytes
                         : 0;
    double replicated =
        work->platform->stack.has_replica_buffers && ry_accumulates_across_replicas(work)
            ? ry_sharding_held(work, rank->weights.all, RY_MEMORY_GRADIENTS) *
                  ry_sharding_reduced_bytes(work)
            : 0;
    return experts + replicated + passing_bytes(work, rank);
}

/* A chunked loss has run its backward pass before FSDP gathers or reduces anything else. */
static double idle_bytes(const RyWork *work, const RyRankWork *rank, const RyBlock *block)
{
    if (!block->has_chunked_loss || work->plan.pp > 1)
        return 0;
    double own = work->sharding->shards[RY_MEMORY_WEIGHTS]
                     ? ry_sharding_all_gathered_bytes(work, &block->weights)
                     : 0;
    return MAX(passing_bytes(work, rank) - own, 0);
}

static gpointer begin_step(RyWriter *writer)
{
    Fsdp *fsdp = g_new(Fsdp, 1);
    *fsdp = (Fsdp){writer, ry_gathers_once(writer->work) ? ry_gathers_begin(writer) : NULL};
    return fsdp;
}

/* `block` may be NULL in these two. */
static void post_block(RyWriter *writer, const RyBlock *block, guint lane)
{
    if (block)
        ry_sharding_handle(writer, block, lane);
    for (RyPart part = 0; block && part < RY_PARTS; part++) {
        if (block->weights.all[part] > 0)
            ry_script_post(writer->script, ry_shard_slot(part), lane,
                           lane == RY_GATHER_LANE ? ry_sharding_gather(writer->work, block, part)
                                                  : ry_sharding_reduce(writer->work, block, part));
    }
}

/* With `sums`, each shard that has been reduced goes on to be summed across the copies. */
static void await_block(RyWriter *writer, const RyBlock *block, guint lane, gboolean sums)
{
    for (RyPart part = 0; block && part < RY_PARTS; part++) {
        if (block->weights.all[part] == 0)
            continue;
        ry_script_wait(writer->script, ry_shard_slot(part), lane, 0);
        if (sums)
            ry_sharding_post_replicas(writer, part, block->weights.all[part]);
    }
}

static gboolean sums_late(const RyWork *work)
{
    return work->platform->stack.sums_replicas_late && ry_plan_shard_copies(&work->plan) > 1;
}

/* The block at this turn, if its weights must be gathered. */
static const RyBlock *to_gather(const RyWriter *writer, const RyVisit *visit, guint turn)
{
    const RyBlock *block = ry_chunk_block(&writer->rank->chunks[visit->chunk], visit->kind, turn);
    return block && traffic(writer->work, block, visit->kind).gathers ? block : NULL;
}

/* Whether the gather of the block at this turn starts during the block before. Beside a backward
 * pass, Megatron takes a layer that this has yet to reach for one that is being recomputed, and
 * fetches nothing ahead from it. That is the first half of a forward pass. */
static gboolean is_prefetched(const RyWriter *writer, const RyVisit *visit, guint turn)
{
    const RyPlan *plan = &writer->work->plan;
    gboolean is_paired = plan->moe_overlap && visit->kind == RY_PASS_FORWARD && !visit->is_first &&
                         writer->work->sharding->shards[RY_MEMORY_WEIGHTS];
    guint first = is_paired ? writer->rank->chunks[visit->chunk].block_count / 2 : 0;
    return plan->dp_overlap && turn > first && plan->dense_shards * plan->expert_shards > 1;
}

/* With overlap, a block runs beside the next one's gather and the last one's reduction. Only one of
 * each is under way, which bounds the buffers that they need. */
static void add_blocks(gpointer state, const RyVisit *visit)
{
    const Fsdp *fsdp = state;
    RyWriter *writer = fsdp->writer;
    const RyChunkWork *chunk = &writer->rank->chunks[visit->chunk];
    gboolean overlaps = writer->work->plan.dp_overlap;
    gboolean is_late = sums_late(writer->work);
    gboolean sums = !is_late || visit->is_last;
    const RyBlock *last_ended = visit->last_ended;
    for (guint turn = 0; turn < chunk->block_count; turn++) {
        const RyBlock *block = ry_chunk_block(chunk, visit->kind, turn);
        if (!is_prefetched(writer, visit, turn))
            post_block(writer, to_gather(writer, visit, turn), RY_GATHER_LANE);
        await_block(writer, to_gather(writer, visit, turn), RY_GATHER_LANE, FALSE);
        if (is_prefetched(writer, visit, turn + 1))
            post_block(writer, to_gather(writer, visit, turn + 1), RY_GATHER_LANE);
        if (visit->is_first && fsdp->gathers)
            ry_gathers_add_block(fsdp->gathers, visit->chunk, block);
        else
            ry_block_pass_call(writer, block, visit->kind);
        if (!traffic(writer->work, block, visit->kind).reduces)
            continue;
        /* On the first turn, the block that is awaited is of an earlier pass. */
        await_block(writer, overlaps ? last_ended : NULL, RY_REDUCE_LANE,
                    turn > 0 ? sums : !is_late);
        post_block(writer, block, RY_REDUCE_LANE);
        await_block(writer, overlaps ? NULL : block, RY_REDUCE_LANE, sums);
        last_ended = block;
    }
    /* The pass that follows is written as for any microbatch, and would not sum this block. */
    if (is_late && visit->is_last && overlaps && chunk->block_count > 0)
        await_block(writer, last_ended, RY_REDUCE_LANE, TRUE);
}

static void end_step(gpointer state, const RyBlock *last_ended)
{
    g_autofree Fsdp *fsdp = state;
    if (fsdp->writer->work->plan.dp_overlap)
        await_block(fsdp->writer, last_ended, RY_REDUCE_LANE, !sums_late(fsdp->writer->work));
    g_clear_pointer(&fsdp->gathers, ry_gathers_free);
}

#define BY_BLOCK                                                                \
    .traffic = traffic, .buffer_bytes = buffer_bytes, .idle_bytes = idle_bytes, \
    .begin_step = begin_step, .add_blocks = add_blocks, .end_step = end_step

const RySharding RY_ZERO_2 = {{[RY_MEMORY_GRADIENTS] = TRUE, [RY_MEMORY_OPTIMIZER] = TRUE},
                              BY_BLOCK};
/* PyTorch frees a layer's 16-bit weights when it reduces their gradients, so that each forward pass
 * gathers them again. */
const RySharding RY_SHARD_GRAD_OP = {
    {[RY_MEMORY_GRADIENTS] = TRUE, [RY_MEMORY_OPTIMIZER] = TRUE}, .regathers = TRUE, BY_BLOCK};
const RySharding RY_FSDP = {
    {[RY_MEMORY_WEIGHTS] = TRUE, [RY_MEMORY_GRADIENTS] = TRUE, [RY_MEMORY_OPTIMIZER] = TRUE},
    .regathers = TRUE,
    BY_BLOCK};
