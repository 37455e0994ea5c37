/* Megatron's data parallelism: gradients are reduced once a step, in buckets that fill during each
 * chunk's last backward pass. They are all-reduced, or reduce-scattered for a distributed
 * optimizer, or collected by a parameter server.
 *
 * DeepSpeed's and nanotron's ZeRO 1 shard the optimizer but still all-reduce. PyTorch's pipelines
 * turn FSDP's reductions off until a stage's last pass has ended, which comes to the same as a
 * distributed optimizer with one bucket. */
#include "base/numbers.h"
#include "workload/block_pass.h"
#include "workload/sharding/gathers.h"

typedef struct {
    RyPart part;
    double elements;
    guint due; /* the backward pass of the rank that it follows */
} Bucket;

typedef struct {
    RyWriter *writer;
    RyOperation reduction;
    gboolean overlaps;
    RyGathers *gathers; /* NULL unless the optimizer is sharded */
    GArray *buckets;    /* Bucket, in the order they close */
    guint posted;
    guint summed;             /* of those, across sharded copies */
    guint backwards;          /* passes that have ended gradients */
    Bucket open[RY_PARTS];    /* being filled */
    double padding[RY_PARTS]; /* of those */
} Ddp;

static Ddp *begin(RyWriter *writer, RyOperation reduction, RyGathers *gathers)
{
    Ddp *ddp = g_new(Ddp, 1);
    *ddp = (Ddp){writer, reduction, writer->work->plan.dp_overlap, gathers,
                 .buckets = g_array_new(FALSE, FALSE, sizeof(Bucket))};
    return ddp;
}

static gpointer begin_replicated(RyWriter *writer)
{
    return begin(writer, RY_ALL_REDUCE, NULL);
}

static gpointer begin_distributed(RyWriter *writer)
{
    return begin(writer, RY_REDUCE_SCATTER, ry_gathers_begin(writer));
}

static gpointer begin_zero_1(RyWriter *writer)
{
    return begin(writer, RY_ALL_REDUCE, ry_gathers_begin(writer));
}

static gpointer begin_deferred(RyWriter *writer)
{
    gboolean scatters = writer->work->platform->stack.scatters_gradients;
    Ddp *ddp = scatters ? begin_distributed(writer) : begin_zero_1(writer);
    ddp->overlaps = FALSE;
    return ddp;
}

/* A message to or from a server counts every member's copy. */
static double copies_of(const RyWriter *writer, RyPart part)
{
    return ry_group_size(&writer->work->plan, ry_shard_slot(part));
}

static gpointer begin_served(RyWriter *writer)
{
    for (RyPart part = 0; part < RY_PARTS; part++) {
        double bytes = ry_sharding_gathered_bytes(writer->work, &writer->rank->weights, part);
        if (bytes > 0)
            ry_script_collective(writer->script, ry_shard_slot(part), RY_SCATTER,
                                 bytes * copies_of(writer, part));
    }
    return begin(writer, RY_GATHER, NULL);
}

static gboolean is_due(const Ddp *ddp, guint now)
{
    return ddp->posted < ddp->buckets->len &&
           g_array_index(ddp->buckets, Bucket, ddp->posted).due <= now;
}

static void post_due(Ddp *ddp, guint now)
{
    while (is_due(ddp, now)) {
        Bucket bucket = g_array_index(ddp->buckets, Bucket, ddp->posted++);
        double bytes = bucket.elements * ry_sharding_reduced_bytes(ddp->writer->work) *
                       (ddp->reduction == RY_GATHER ? copies_of(ddp->writer, bucket.part) : 1);
        ry_writer_post(ddp->writer, ry_shard_slot(bucket.part), RY_REDUCE_LANE,
                       (RyMessage){ddp->reduction, bytes});
    }
}

static void sum_next(Ddp *ddp)
{
    Bucket bucket = g_array_index(ddp->buckets, Bucket, ddp->summed++);
    ry_sharding_post_replicas(ddp->writer, bucket.part, bucket.elements);
}

/* With several sharded copies, Megatron queues each bucket's sum across them behind its reduction,
 * and compute waits for neither. One transfer cannot wait for another group's here, so while passes
 * remain the two start together. */
static void launch(Ddp *ddp)
{
    const RyWork *work = ddp->writer->work;
    post_due(ddp, ddp->backwards);
    gboolean has_ended = ddp->backwards == ry_schedule_turns(&work->plan) * work->chunk_count;
    while (!has_ended && ddp->summed < ddp->posted)
        sum_next(ddp);
}

static void close_bucket(Ddp *ddp, RyPart part)
{
    ddp->open[part].elements *= 1 + ddp->padding[part];
    if (ddp->open[part].elements > 0)
        g_array_append_val(ddp->buckets, ddp->open[part]);
    ddp->open[part].elements = 0;
}

static void at_mark(const RyAction *mark, gpointer data)
{
    Ddp *ddp = data;
    ddp->open[mark->part].elements += mark->elements;
    if (ddp->open[mark->part].elements >= ddp->writer->work->bucket_elements) {
        close_bucket(ddp, mark->part);
        launch(ddp);
    }
}

static void block_on_head(const RyWriter *writer, RySlot slot, RyMessage message)
{
    if (ry_script_post(writer->script, slot, RY_HEAD_LANE, message))
        ry_script_wait(writer->script, slot, RY_HEAD_LANE, 0);
}

/* torchtitan's chunked loss turns the output layer's reduction back on and reshards it, in every
 * microbatch. FSDP gathers it once more when the stage's backward pass begins. */
static void reshard_head(const RyWriter *writer, const RyBlock *head, RyPassKind kind)
{
    const RyWork *work = writer->work;
    RyMessage reduction = ry_sharding_reduce(work, head, RY_DENSE);
    gboolean is_sharded = work->sharding == &RY_DEFERRED_FSDP;
    if (is_sharded && kind != RY_PASS_WEIGHT)
        block_on_head(writer, RY_SLOT_DP, ry_sharding_gather(work, head, RY_DENSE));
    if (kind != RY_PASS_FORWARD)
        return;
    block_on_head(writer, RY_SLOT_DP,
                  is_sharded ? reduction : (RyMessage){RY_ALL_REDUCE, reduction.bytes});
    block_on_head(
        writer, RY_SLOT_DP_REPLICAS,
        (RyMessage){RY_ALL_REDUCE, reduction.bytes / ry_group_size(&work->plan, RY_SLOT_DP)});
}

/* FSDP runs a pipeline of that stack even where it shards nothing. */
static gboolean is_deferred_fsdp(const RyWork *work)
{
    return work->sharding == &RY_DEFERRED_FSDP ||
           (work->sharding == &RY_DDP && work->platform->stack.defers_reduction &&
            work->plan.pp > 1);
}

/* Beyond the one addition that the block has: the 16-bit gradient is cleared and added into, and
 * then widened if the second set is wider. */
static void stage_gradients(const RyWriter *writer, const RyBlock *block)
{
    const RyModel *model = writer->work->model;
    double widening = model->gradient_bytes > model->value_bytes ? 2 * model->gradient_bytes : 0;
    double bytes = ry_weights_count(&block->weights) * (4 * model->value_bytes + widening);
    RyKernel kernel = ry_block_streaming(block, bytes);
    kernel.name = "accumulation";
    kernel.seconds /= writer->work->speed;
    if (bytes > 0)
        ry_script_kernel(writer->script, RY_TIME_COMPUTE, kernel);
}

static void add_blocks(gpointer state, const RyVisit *visit)
{
    Ddp *ddp = state;
    RyWriter *writer = ddp->writer;
    const RyPlan *plan = &writer->work->plan;
    const RyChunkWork *chunk = &writer->rank->chunks[visit->chunk];
    gboolean splits = visit->is_last && ddp->overlaps && ry_chunk_has_buckets(writer->work, chunk);
    /* Interleaved ranks hold back by their number, so that all stages reduce at the same time. */
    guint due = ddp->backwards + (plan->schedule->reduces_by_chunk ? 1 + writer->rank_index : 0);
    for (RyPart part = 0; part < RY_PARTS; part++) {
        ddp->open[part] = (Bucket){part, visit->is_last && !splits ? chunk->weights.all[part] : 0,
                                   ddp->overlaps ? due : RY_NONE};
        ddp->padding[part] = ry_sharding_padding(chunk, part);
    }
    for (guint turn = 0; turn < chunk->block_count; turn++) {
        const RyBlock *block = ry_chunk_block(chunk, visit->kind, turn);
        if (block->has_chunked_loss && is_deferred_fsdp(writer->work))
            reshard_head(writer, block, visit->kind);
        if (ry_copies_shards(writer->work) && visit->kind != RY_PASS_INPUT)
            ry_sharding_handle(writer, block,
                               visit->kind == RY_PASS_FORWARD ? RY_GATHER_LANE : RY_REDUCE_LANE);
        if (ry_stages_gradients(writer->work) && ry_pass_ends_gradients(visit->kind))
            stage_gradients(writer, block);
        if (visit->is_first && ddp->gathers)
            ry_gathers_add_block(ddp->gathers, visit->chunk, block);
        else if (splits)
            ry_block_pass_copy(writer, block, visit->kind, at_mark, ddp);
        else
            ry_block_pass_call(writer, block, visit->kind);
    }
    for (RyPart part = 0; part < RY_PARTS; part++)
        close_bucket(ddp, part);
}

static void after_gradients(gpointer state)
{
    Ddp *ddp = state;
    ddp->backwards++;
    launch(ddp);
}

static void end_step(gpointer state, G_GNUC_UNUSED const RyBlock *last_ended)
{
    g_autofree Ddp *ddp = state;
    post_due(ddp, RY_NONE);
    for (guint i = 0; i < ddp->posted; i++) {
        RyPart part = g_array_index(ddp->buckets, Bucket, i).part;
        ry_writer_wait(ddp->writer, ry_shard_slot(part), RY_REDUCE_LANE);
        if (i == ddp->summed)
            sum_next(ddp);
    }
    g_array_unref(ddp->buckets);
    g_clear_pointer(&ddp->gathers, ry_gathers_free);
}

/* The padding, and the main weights and moments that the fullest shard has above the mean. */
static double packing_bytes(const RyWork *work, const RyRankWork *rank)
{
    const RyModel *model = work->model;
    double state_bytes = RY_FP32_BYTES + model->optimizer->moments * model->moment_bytes;
    double bytes = 0;
    for (const RyChunkWork *chunk = rank->chunks; chunk < rank->chunks + work->chunk_count; chunk++)
        for (const RyShardPacking *part = chunk->packing; part < chunk->packing + RY_PARTS; part++)
            bytes += part->padding * (model->gradient_bytes + work->matrix_gather_bytes) +
                     part->excess * state_bytes;
    return bytes;
}

static double bucket_bytes(const RyWork *work, const RyRankWork *rank)
{
    if (!work->platform->stack.copies_buckets || !ry_all_reduces_in_buckets(work))
        return 0;
    return ry_weights_count(&rank->weights) * work->model->value_bytes;
}

#define IN_BUCKETS                                                                          \
    .copies_gradients = TRUE, .add_blocks = add_blocks, .after_gradients = after_gradients, \
    .end_step = end_step

const RySharding RY_DDP = {
    .buffer_bytes = bucket_bytes, .begin_step = begin_replicated, IN_BUCKETS};
const RySharding RY_PARAMETER_SERVER = {.begin_step = begin_served, IN_BUCKETS};
const RySharding RY_DISTRIBUTED_OPTIMIZER = {{[RY_MEMORY_OPTIMIZER] = TRUE},
                                             .buffer_bytes = packing_bytes,
                                             .begin_step = begin_distributed,
                                             IN_BUCKETS};
const RySharding RY_ZERO_1 = {{[RY_MEMORY_OPTIMIZER] = TRUE},
                              .buffer_bytes = bucket_bytes,
                              .begin_step = begin_zero_1,
                              IN_BUCKETS};
const RySharding RY_DEFERRED_FSDP = {
    {[RY_MEMORY_OPTIMIZER] = TRUE}, .begin_step = begin_deferred, IN_BUCKETS};
