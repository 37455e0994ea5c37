#include "workload/pipeline.h"

#include "base/bounds.h"
#include "step/weave.h"
#include "workload/buffers.h"
#include "workload/sends.h"
#include "workload/sharding/sharding.h"

/* The segments that a chunk's passes were last given, to be called again. */
typedef struct {
    struct {
        const RySegment *segment;
        const RyBlock *last_ended;
    } passes[RY_PASS_KINDS];
    guint ended; /* passes that have ended its gradients */
} ChunkSegments;

typedef struct {
    RyWriter writer;
    const RyPass *passes;
    guint pass_count, turns;
    double kept_bytes; /* of what it has sent */
    gpointer sharding; /* its state */
    const RyBlock *last_ended;
    ChunkSegments *written; /* for each chunk */
    RyScript *body;         /* room to write a pass in */
    GHashTable *woven;      /* by the ids of a pair's two segments */
} Stage;

static RyPipe pipe_of(const Stage *stage, guint index, gboolean sends)
{
    RyPass pass = stage->passes[index];
    return ry_pass_pipe(&stage->writer.rank->chunks[pass.chunk], pass.kind, sends);
}

static void post_pipe(Stage *stage, guint index, gboolean sends)
{
    RyPipe pipe = pipe_of(stage, index, sends);
    if (pipe.slot != RY_SLOTS)
        ry_writer_post(&stage->writer, pipe.slot, pipe.lane,
                       ry_pipe_message(stage->writer.work, pipe, sends));
}

static void await_pipe(Stage *stage, guint index, gboolean sends)
{
    RyPipe pipe = pipe_of(stage, index, sends);
    double regather_bytes = stage->writer.work->regather_bytes;
    if (pipe.slot == RY_SLOTS)
        return;
    ry_writer_wait(&stage->writer, pipe.slot, pipe.lane);
    if (!sends && regather_bytes > 0)
        ry_script_collective(stage->writer.script, RY_SLOT_TP, RY_ALL_GATHER, regather_bytes);
}

/* PyTorch waits for such sends only when the passes end, and each holds its tensor until then. */
static void keep_sent(Stage *stage, guint index)
{
    const RyWork *work = stage->writer.work;
    if (!work->platform->stack.keeps_sends || !ry_can_keep_sends(work->model, &work->plan) ||
        pipe_of(stage, index, TRUE).slot == RY_SLOTS)
        return;
    ry_script_memory(stage->writer.script, RY_DO_ALLOCATE, RY_MEMORY_OTHER, work->send_bytes);
    stage->kept_bytes += work->send_bytes;
}

/* A layer's graph reads a copy of its input, so the schedule's own lives beside it. */
static void hold_input(const RyWriter *writer, RyActionKind kind)
{
    const RyWork *work = writer->work;
    const RyChunkWork *chunk = writer->pass.chunk;
    if (work->platform->stack.graphs == RY_GRAPHS_LAYERS && chunk->layers > 0 &&
        chunk->place.in.slot != RY_SLOTS)
        ry_script_memory(writer->script, kind, RY_MEMORY_ACTIVATIONS,
                         MAX(work->send_bytes, work->regather_bytes));
}

static const RySegment *write_pass(Stage *stage, const RyVisit *visit)
{
    RyWriter *writer = &stage->writer;
    const RyWork *work = writer->work;
    RyScript *own = writer->script;
    writer->script = stage->body;
    writer->pass = (RyWrittenPass){&writer->rank->chunks[visit->chunk], visit->kind, 0, 0};
    ry_script_rewind(stage->body);
    if (ry_work_syncs_before(work, visit->kind))
        ry_script_sync(stage->body, "schedule", work->pass_s);
    if (visit->kind == RY_PASS_FORWARD)
        hold_input(writer, RY_DO_ALLOCATE);
    work->sharding->add_blocks(stage->sharding, visit);
    if (ry_pass_ends_gradients(visit->kind))
        hold_input(writer, RY_DO_FREE);
    writer->script = own;
    return ry_step_intern(writer->step, stage->body);
}

static const RySegment *segment_of(Stage *stage, RyPass pass)
{
    const RyChunkWork *chunk = &stage->writer.rank->chunks[pass.chunk];
    ChunkSegments *written = &stage->written[pass.chunk];
    gboolean ends_gradients = ry_pass_ends_gradients(pass.kind);
    RyVisit visit = {pass.kind, pass.chunk, pass.kind == RY_PASS_FORWARD && pass.microbatch == 0,
                     ends_gradients && ++written->ended == stage->turns,
                     ends_gradients ? stage->last_ended : NULL};
    if (ends_gradients && chunk->block_count > 0)
        stage->last_ended = chunk->blocks[0];
    if (visit.is_first || visit.is_last)
        return write_pass(stage, &visit);
    if (!written->passes[pass.kind].segment ||
        written->passes[pass.kind].last_ended != visit.last_ended) {
        written->passes[pass.kind].segment = write_pass(stage, &visit);
        written->passes[pass.kind].last_ended = visit.last_ended;
    }
    return written->passes[pass.kind].segment;
}

/* The backward pass opens with an all-to-all and the forward with compute, so it leads. */
static void call_woven(Stage *stage, const RyPass *pair)
{
    const RySegment *forward = segment_of(stage, pair[0]);
    const RySegment *backward = segment_of(stage, pair[1]);
    gint64 key = (gint64)forward->id << 32 | backward->id;
    const RySegment *woven = g_hash_table_lookup(stage->woven, &key);
    if (!woven) {
        woven = ry_weave(stage->writer.step, backward, forward);
        g_hash_table_insert(stage->woven, g_memdup2(&key, sizeof key), (gpointer)woven);
    }
    stage->writer.script->label = ry_pass_label(pair[1]);
    ry_script_call(stage->writer.script, woven)->other_label = ry_pass_label(pair[0]);
}

static gboolean awaits_send_at_once(const Stage *stage, guint index)
{
    const RyWork *work = stage->writer.work;
    const RyPass *pass = &stage->passes[index];
    return ry_awaits_send(work, pass->kind, pass->joins_next && ry_work_weaves(work));
}

/* One pass, or a forward and a backward pass that run as one call, which needs both inputs before
 * it starts and sends both results when it ends. */
static void add_passes(Stage *stage, guint first, guint end)
{
    const RyWork *work = stage->writer.work;
    RyScript *script = stage->writer.script;
    script->label = ry_pass_label(stage->passes[first]);
    for (guint i = first; i < end; i++)
        await_pipe(stage, i, FALSE);
    if (end > first + 1 && ry_work_weaves(work)) {
        call_woven(stage, &stage->passes[first]);
    } else {
        for (guint i = first; i < end; i++) {
            script->label = ry_pass_label(stage->passes[i]);
            ry_script_call(script, segment_of(stage, stage->passes[i]));
        }
    }
    for (guint i = first; i < end; i++) {
        post_pipe(stage, i, TRUE);
        keep_sent(stage, i);
        /* Posting the next receive with the send keeps blocking neighbours from deadlock. */
        if (work->plan.schedule->blocking_sends && i + 1 < stage->pass_count)
            post_pipe(stage, i + 1, FALSE);
        if (awaits_send_at_once(stage, i))
            await_pipe(stage, i, TRUE);
        if (ry_pass_ends_gradients(stage->passes[i].kind) && work->sharding->after_gradients)
            work->sharding->after_gradients(stage->sharding);
    }
    script->label = 0;
}

static void add_optimizer(const RyPlan *plan, const RyOptimizerWork *optimizer, RyScript *script)
{
    /* The experts' load would scale a message in RY_SLOT_ETP, so TP stands in if it is the same. */
    const RySlot splits[RY_PARTS] = {RY_SLOT_TP, plan->etp == plan->tp ? RY_SLOT_TP : RY_SLOT_ETP};
    RyKernel kernel = optimizer->kernel;
    kernel.name = "optimizer";
    ry_script_memory(script, RY_DO_ALLOCATE, RY_MEMORY_OPTIMIZER, optimizer->working_bytes);
    for (RyPart part = 0; part < RY_PARTS; part++)
        if (optimizer->gathered_bytes[part] > 0)
            ry_script_collective(script, splits[part], RY_ALL_GATHER,
                                 optimizer->gathered_bytes[part]);
    if (optimizer->offloaded_bytes > 0) {
        ry_script_collective(script, RY_SLOT_HOST, RY_TO_HOST, optimizer->offloaded_bytes);
        ry_script_kernel(script, RY_TIME_OFFLOAD,
                         (RyKernel){"host_optimizer", .seconds = optimizer->host_s});
        ry_script_collective(script, RY_SLOT_HOST, RY_FROM_HOST, optimizer->offloaded_bytes);
    }
    ry_script_kernel(script, RY_TIME_OPTIMIZER, kernel);
    ry_script_memory(script, RY_DO_FREE, RY_MEMORY_OPTIMIZER, optimizer->working_bytes);
}

static void begin_step(Stage *stage)
{
    const RyWork *work = stage->writer.work;
    RyScript *script = stage->writer.script;
    for (RyMemoryUse use = 0; use < RY_MEMORY_USES; use++)
        ry_script_memory(script, RY_DO_ALLOCATE, use, stage->writer.rank->resident_bytes[use]);
    add_optimizer(&work->plan, &stage->writer.rank->optimizer, script);
    if (work->has_host)
        ry_script_sync(script, "step", work->step_s);
    stage->sharding = work->sharding->begin_step(&stage->writer);
    for (guint i = 0; i < (work->plan.schedule->blocking_sends ? 1 : stage->pass_count); i++)
        post_pipe(stage, i, FALSE);
}

/* Sums the gradients of weights that ranks outside a data-parallel group also hold. */
static void sum_shared_gradients(const RyWriter *writer)
{
    const RyWork *work = writer->work;
    const RyPlan *plan = &work->plan;
    double gradient_bytes = work->model->gradient_bytes;
    double held = ry_sharding_held(work, (double[RY_PARTS]){1}, RY_MEMORY_GRADIENTS);
    guint from_end = MIN(writer->rank_index, plan->pp - 1 - writer->rank_index);
    if (plan->sequence_parallel && writer->rank->weights.replicated > 0)
        ry_script_collective(writer->script, RY_SLOT_TP, RY_ALL_REDUCE,
                             held * writer->rank->weights.replicated * gradient_bytes);
    if (plan->schedule->shape == RY_SHAPE_TWO_WAY) {
        /* Timed mirrors may differ, so both use the same one's size. */
        double shard =
            ry_sharding_held(work, work->ranks[from_end].weights.all, RY_MEMORY_OPTIMIZER);
        ry_script_collective(writer->script, RY_SLOT_MIRROR, shard > 0 ? RY_ALL_REDUCE : RY_BARRIER,
                             shard * gradient_bytes);
    }
    if (work->tied_bytes > 0 && from_end == 0)
        ry_script_collective(writer->script, RY_SLOT_ENDS, RY_ALL_REDUCE, held * work->tied_bytes);
}

static void end_step(Stage *stage)
{
    RyWriter *writer = &stage->writer;
    writer->work->sharding->end_step(stage->sharding, stage->last_ended);
    ry_sharding_wait_replicas(writer);
    /* Replicas wait for each other even when they have no gradients to trade. */
    if (ry_weights_count(&writer->rank->weights) == 0)
        ry_script_collective(writer->script, RY_SLOT_DP, RY_BARRIER, 0);
    sum_shared_gradients(writer);
    for (guint i = 0; i < stage->pass_count; i++)
        if (!awaits_send_at_once(stage, i))
            await_pipe(stage, i, TRUE);
    if (stage->kept_bytes > 0)
        ry_script_memory(writer->script, RY_DO_FREE, RY_MEMORY_OTHER, stage->kept_bytes);
    if (writer->step->has_barrier)
        ry_script_collective(writer->script, RY_SLOT_WORLD, RY_BARRIER, 0);
}

/* `shared` has what all stages have in common. */
static void write_stage(const Stage *shared, guint rank)
{
    const RyWork *work = shared->writer.work;
    g_autoptr(GArray) order = ry_schedule_order(&work->plan, rank);
    g_autofree ChunkSegments *written = g_new0(ChunkSegments, work->chunk_count);
    RyScript script = {.groups = &work->plan.groups};
    Stage stage = *shared;
    stage.writer.rank = &work->ranks[rank];
    stage.writer.rank_index = rank;
    stage.writer.script = &script;
    stage.passes = &g_array_index(order, RyPass, 0);
    stage.pass_count = order->len;
    stage.written = written;

    begin_step(&stage);
    for (guint first = 0, end = 0; first < stage.pass_count; first = end) {
        end = first + 1 + stage.passes[first].joins_next;
        add_passes(&stage, first, end);
    }
    end_step(&stage);
    ry_step_add_stage(stage.writer.step, &script);
}

/* About what the engine will run: a post, a wait and the kernels before them for each transfer. */
static double count_operations(const RyWork *work)
{
    enum { PER_TRANSFER = 3, SHARDED_TRANSFERS = 3 /* two gathers and a reduction */ };
    g_autofree double *of_block = g_new(double, work->blocks->len);
    for (guint id = 0; id < work->blocks->len; id++) {
        const RyBlock *block = work->blocks->pdata[id];
        of_block[id] = work->sharding->traffic ? SHARDED_TRANSFERS * PER_TRANSFER : 1;
        RY_FOR_ACTIONS (action, &block->forward)
            of_block[id] += PER_TRANSFER * (action->kind == RY_DO_POST);
        RY_FOR_ACTIONS (action, &block->backward)
            of_block[id] += PER_TRANSFER * (action->kind == RY_DO_POST);
    }
    double count = 0;
    for (const RyRankWork *rank = work->ranks; rank < work->ranks + work->plan.pp; rank++)
        for (guint c = 0; c < work->chunk_count; c++)
            for (guint i = 0; i < rank->chunks[c].block_count; i++)
                count += of_block[rank->chunks[c].blocks[i]->id];
    return count * ry_schedule_turns(&work->plan);
}

RyStep *ry_pipeline_step(const RyWork *work, GError **error)
{
    const RyPlan *plan = &work->plan;
    if (count_operations(work) > RY_MAX_OPERATIONS) {
        ry_refuse_setting(
            error, plan->settings, RY_TRAINING_GLOBAL_BATCH,
            "%u microbatches through %u layers are past the limit of %d operations in a "
            "step; use a smaller global batch, more GPUs or a larger micro-batch",
            plan->microbatches, work->model->layers, RY_MAX_OPERATIONS);
        return NULL;
    }
    RyStep *step = ry_step_new(&plan->groups, !plan->schedule->lacks_barrier);
    step->router = work->router;
    step->runtime = work->runtime;
    g_autofree const RySegment *(*blocks)[RY_PASS_KINDS] =
        g_malloc0_n(work->blocks->len, sizeof *blocks);
    g_autoptr(GArray) under_way = g_array_new(FALSE, TRUE, sizeof(guint));
    g_auto(RyScript) body = {.groups = &plan->groups};
    g_autoptr(GHashTable) woven = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
    Stage shared = {.writer = {step, work, .blocks = blocks, .under_way = under_way},
                    .turns = ry_schedule_turns(plan),
                    .body = &body,
                    .woven = woven};
    for (guint rank = 0; rank < plan->pp; rank++)
        write_stage(&shared, rank);
    return step;
}
