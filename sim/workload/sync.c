#include "workload/sync.h"

#include "base/numbers.h"

/* Separate lanes, so that a gather never queues behind a reduction. */
enum { GATHER_LANE, REDUCE_LANE };

static const RySlot REPLICA_SLOTS[] = {RY_SLOT_DP_REPLICAS, RY_SLOT_EDP_REPLICAS};

/* Weights or gradients that travel together. */
typedef struct {
    double elements;
    guint scale;
    guint chunk;
    /* Gather: the mark of its chunk that needs it. Reduce: the backward pass that it follows. */
    guint due;
    guint32 ticket; /* once posted */
} Bucket;

struct RySync {
    const RyWork *work;
    const RyRankWork *rank;
    guint rank_index;
    guint *forwards, *backwards; /* so far, for each chunk */
    guint all_backwards, passes_per_chunk;
    GArray *gathers; /* Bucket, in the order they are needed */
    guint gathers_posted, gathers_awaited;
    GArray *reductions; /* Bucket, in the order they close */
    guint reductions_posted, reductions_passed_on;
    GArray *outstanding; /* tickets to wait for at the end */
};

/* Megatron splits only the chunk whose reduction would otherwise be left until last. */
static gboolean is_split(const RySync *sync, guint chunk)
{
    return sync->work->plan.dp_overlap && sync->rank->chunks[chunk].place.stage == 0;
}

static Bucket *bucket_at(const GArray *buckets, guint index)
{
    return &g_array_index(buckets, Bucket, index);
}

static void plan_gathers(RySync *sync, guint index)
{
    const RyChunkWork *chunk = &sync->rank->chunks[index];
    guint open[] = {RY_NONE, RY_NONE};
    guint marks = 0;
    for (guint b = 0; b < chunk->blocks->len; b++) {
        const RyScript *forward = &ry_chunk_block(chunk, b)->forward;
        for (guint i = 0; i < forward->actions->len; i++) {
            const RyAction *mark = ry_script_action(forward, i);
            if (mark->kind != RY_MARK_WEIGHTS_NEEDED)
                continue;
            guint *current = &open[mark->of_experts];
            if (*current == RY_NONE ||
                (is_split(sync, index) &&
                 bucket_at(sync->gathers, *current)->elements >= sync->work->bucket_elements)) {
                Bucket bucket = {0, mark->of_experts, index, marks, RY_NONE};
                *current = sync->gathers->len;
                g_array_append_val(sync->gathers, bucket);
            }
            bucket_at(sync->gathers, *current)->elements += mark->elements;
            marks++;
        }
    }
}

RySync *ry_sync_new(const RyWork *work, guint rank)
{
    const RyPlan *plan = &work->plan;
    RySync *sync = g_new0(RySync, 1);
    sync->work = work;
    sync->rank = &work->ranks[rank];
    sync->rank_index = rank;
    sync->forwards = g_new0(guint, work->chunk_count);
    sync->backwards = g_new0(guint, work->chunk_count);
    sync->passes_per_chunk = ry_schedule_turns(plan);
    sync->gathers = g_array_new(FALSE, FALSE, sizeof(Bucket));
    sync->reductions = g_array_new(FALSE, FALSE, sizeof(Bucket));
    sync->outstanding = g_array_new(FALSE, FALSE, sizeof(guint32));
    for (guint chunk = 0; (plan->zero == 1 || plan->zero == 2) && chunk < work->chunk_count;
         chunk++)
        plan_gathers(sync, chunk);
    return sync;
}

void ry_sync_free(RySync *sync)
{
    g_free(sync->forwards);
    g_free(sync->backwards);
    g_array_unref(sync->gathers);
    g_array_unref(sync->reductions);
    g_array_unref(sync->outstanding);
    g_free(sync);
}

static guint32 post_gather(const RySync *sync, guint scale, double elements, RyScript *script)
{
    const RyPlan *plan = &sync->work->plan;
    RyMessage message = {RY_ALL_GATHER, elements * sync->work->gather_bytes};
    if (plan->parameter_server)
        message =
            (RyMessage){RY_SCATTER, message.bytes * ry_group_size(plan, ry_shard_slot(scale))};
    return elements > 0 ? ry_script_post(script, plan, ry_shard_slot(scale), GATHER_LANE, message)
                        : RY_NONE;
}

static void post_gathers(RySync *sync, guint count, RyScript *script)
{
    for (; sync->gathers_posted < MIN(count, sync->gathers->len); sync->gathers_posted++) {
        Bucket *bucket = bucket_at(sync->gathers, sync->gathers_posted);
        bucket->ticket = post_gather(sync, bucket->scale, bucket->elements, script);
    }
}

/* Waits for the buckets that are due by this mark, and keeps the next of each kind under way. */
static void await_gathers(RySync *sync, guint chunk, guint mark, RyScript *script)
{
    while (sync->gathers_awaited < sync->gathers->len) {
        const Bucket *bucket = bucket_at(sync->gathers, sync->gathers_awaited);
        if (bucket->chunk > chunk || (bucket->chunk == chunk && bucket->due > mark))
            break;
        post_gathers(sync, ++sync->gathers_awaited, script);
        ry_script_wait(script, bucket->ticket);
        guint next = sync->gathers_awaited;
        while (next < sync->gathers->len && bucket_at(sync->gathers, next)->scale != bucket->scale)
            next++;
        post_gathers(sync, (next < sync->gathers->len ? next : sync->gathers_awaited) + 1, script);
    }
}

void ry_sync_after_optimizer(RySync *sync, RyScript *script)
{
    const RyPlan *plan = &sync->work->plan;
    for (guint scale = 0; plan->parameter_server && scale < 2; scale++)
        ry_script_wait(script, post_gather(sync, scale, sync->rank->weights[scale], script));
    if (!plan->dp_overlap)
        await_gathers(sync, RY_NONE, RY_NONE, script);
    /* An interleaved schedule starts its first two chunks' gathers at once. */
    guint early = 1;
    while (plan->schedule->reduces_by_chunk && early < sync->gathers->len &&
           bucket_at(sync->gathers, early)->chunk < 2)
        early++;
    post_gathers(sync, early, script);
}

static void close_bucket(RySync *sync, guint scale, double *elements, guint due)
{
    Bucket bucket = {*elements, scale, 0, due, RY_NONE};
    if (*elements > 0)
        g_array_append_val(sync->reductions, bucket);
    *elements = 0;
}

static void post_reductions(RySync *sync, guint now, RyScript *script)
{
    const RyPlan *plan = &sync->work->plan;
    for (; sync->reductions_posted < sync->reductions->len; sync->reductions_posted++) {
        Bucket *bucket = bucket_at(sync->reductions, sync->reductions_posted);
        if (bucket->due > now)
            break;
        RySlot slot = ry_shard_slot(bucket->scale);
        RyMessage message = ry_work_reduction(sync->work, bucket->elements);
        if (plan->parameter_server)
            message = (RyMessage){RY_GATHER, message.bytes * ry_group_size(plan, slot)};
        bucket->ticket = ry_script_post(script, plan, slot, REDUCE_LANE, message);
    }
}

/* Waits for the reductions under way, and starts summing each shard across the sharded copies. */
static void pass_on_reductions(RySync *sync, RyScript *script)
{
    for (; sync->reductions_passed_on < sync->reductions_posted; sync->reductions_passed_on++) {
        const Bucket *bucket = bucket_at(sync->reductions, sync->reductions_passed_on);
        double shard = bucket->elements / ry_work_shards(sync->work, bucket->scale);
        ry_script_wait(script, bucket->ticket);
        guint32 ticket =
            ry_script_post(script, &sync->work->plan, REPLICA_SLOTS[bucket->scale], 0,
                           (RyMessage){RY_ALL_REDUCE, shard * sync->work->model.gradient_bytes});
        if (ticket != RY_NONE)
            g_array_append_val(sync->outstanding, ticket);
    }
}

/* Posts the buckets that are due. With several sharded copies, the earlier buckets first go on to
 * be summed across them, so that this too runs beside compute. */
static void launch_buckets(RySync *sync, RyScript *script)
{
    const RyPlan *plan = &sync->work->plan;
    if (sync->reductions_posted == sync->reductions->len ||
        bucket_at(sync->reductions, sync->reductions_posted)->due > sync->all_backwards)
        return;
    if (ry_group_size(plan, RY_SLOT_DP_REPLICAS) > 1)
        pass_on_reductions(sync, script);
    post_reductions(sync, sync->all_backwards, script);
}

/* One pass being written. */
typedef struct {
    RyPass pass;
    gboolean gathers, fills_buckets;
    guint marks;
    guint due;
    double open[2]; /* elements in the buckets being filled */
} Pass;

static void follow_mark(RySync *sync, Pass *pass, const RyAction *mark, RyScript *script)
{
    if (mark->kind == RY_MARK_WEIGHTS_NEEDED && pass->gathers)
        await_gathers(sync, pass->pass.chunk, pass->marks++, script);
    if (mark->kind != RY_MARK_GRADIENTS_READY || !pass->fills_buckets)
        return;
    pass->open[mark->of_experts] += mark->elements;
    if (is_split(sync, pass->pass.chunk) &&
        pass->open[mark->of_experts] >= sync->work->bucket_elements) {
        close_bucket(sync, mark->of_experts, &pass->open[mark->of_experts], pass->due);
        launch_buckets(sync, script);
    }
}

static void copy_block(RySync *sync, Pass *pass, const RyBlock *block, RyScript *script)
{
    RyPassKind kind = pass->pass.kind;
    const RyScript *source = kind == RY_PASS_FORWARD ? &block->forward : &block->backward;
    guint32 offset = *script->tickets;
    *script->tickets += block->tickets;
    for (guint i = 0; i < source->actions->len; i++) {
        RyAction action = *ry_script_action(source, i);
        if (kind >= RY_PASS_INPUT && action.deferrable != (kind == RY_PASS_WEIGHT))
            continue;
        action.ticket += offset;
        if (action.kind < RY_MARK_WEIGHTS_NEEDED)
            ry_script_add(script, action);
        else
            follow_mark(sync, pass, &action, script);
    }
}

static const RyBlock *block_in_turn(const RyChunkWork *chunk, RyPassKind kind, guint turn)
{
    if (turn >= chunk->blocks->len)
        return NULL;
    return ry_chunk_block(chunk, kind == RY_PASS_FORWARD ? turn : chunk->blocks->len - 1 - turn);
}

static void prefetch(const RySync *sync, const RyBlock *block, RyPassKind kind, guint32 *tickets,
                     RyScript *script)
{
    gboolean wanted = sync->work->plan.zero == 3 && block &&
                      (kind == RY_PASS_FORWARD || (kind != RY_PASS_WEIGHT && !block->is_root));
    for (guint scale = 0; scale < 2; scale++)
        tickets[scale] = wanted ? post_gather(sync, scale, block->weights[scale], script) : RY_NONE;
}

/* A block's reduction starts when the one before has ended, which bounds the buffers they need. */
static void reduce_block(RySync *sync, const RyBlock *block, RyScript *script)
{
    pass_on_reductions(sync, script);
    for (guint scale = 0; scale < 2; scale++)
        close_bucket(sync, scale, &(double){block->weights[scale]}, 0);
    post_reductions(sync, 0, script);
    if (!sync->work->plan.dp_overlap)
        pass_on_reductions(sync, script);
}

static Pass begin_pass(RySync *sync, RyPass pass)
{
    const RyPlan *plan = &sync->work->plan;
    Pass state = {.pass = pass};
    if (pass.kind == RY_PASS_FORWARD)
        state.gathers = sync->forwards[pass.chunk]++ == 0;
    else if (pass.kind != RY_PASS_INPUT)
        state.fills_buckets =
            ++sync->backwards[pass.chunk] == sync->passes_per_chunk && plan->zero < 2;
    /* Interleaved ranks hold back by their number, so that all stages reduce at the same time. */
    state.due = sync->all_backwards + (plan->schedule->reduces_by_chunk ? 1 + sync->rank_index : 0);
    if (!plan->dp_overlap)
        state.due = RY_NONE;
    return state;
}

void ry_sync_run_pass(RySync *sync, RyPass pass, RyScript *script)
{
    const RyPlan *plan = &sync->work->plan;
    const RyChunkWork *chunk = &sync->rank->chunks[pass.chunk];
    Pass state = begin_pass(sync, pass);
    guint32 tickets[2];
    for (guint turn = 0; turn < chunk->blocks->len; turn++) {
        const RyBlock *block = block_in_turn(chunk, pass.kind, turn);
        if (turn == 0 || !plan->dp_overlap)
            prefetch(sync, block, pass.kind, tickets, script);
        for (guint scale = 0; scale < 2; scale++)
            ry_script_wait(script, tickets[scale]);
        if (plan->dp_overlap)
            prefetch(sync, block_in_turn(chunk, pass.kind, turn + 1), pass.kind, tickets, script);
        copy_block(sync, &state, block, script);
        if (plan->zero >= 2 && (pass.kind == RY_PASS_BACKWARD || pass.kind == RY_PASS_WEIGHT))
            reduce_block(sync, block, script);
    }
    for (guint scale = 0; scale < 2; scale++)
        close_bucket(sync, scale, &state.open[scale], state.due);
}

void ry_sync_after_pass(RySync *sync, RyPass pass, RyScript *script)
{
    if (pass.kind != RY_PASS_BACKWARD && pass.kind != RY_PASS_WEIGHT)
        return;
    sync->all_backwards++;
    launch_buckets(sync, script);
}

void ry_sync_end_step(RySync *sync, RyScript *script)
{
    const RyWork *work = sync->work;
    const RyPlan *plan = &work->plan;
    const RyRankWork *rank = sync->rank;
    double gradient_bytes = work->model.gradient_bytes;
    post_reductions(sync, RY_NONE, script);
    pass_on_reductions(sync, script);
    for (guint i = 0; i < sync->outstanding->len; i++)
        ry_script_wait(script, g_array_index(sync->outstanding, guint32, i));
    /* Replicas wait for each other even when they have no gradients to trade. */
    if (sync->reductions->len == 0)
        ry_script_call(script, plan, RY_SLOT_DP, RY_BARRIER, 0);

    /* From zero 2 on, a rank has only its shard of the gradients left to sum with other ranks'. */
    double held = plan->zero >= 2 ? 1 / ry_work_shards(work, RY_SCALE_DENSE) : 1;
    if (plan->sequence_parallel && rank->replicated > 0)
        ry_script_call(script, plan, RY_SLOT_TP, RY_ALL_REDUCE,
                       held * rank->replicated * gradient_bytes);
    if (plan->schedule->shape == RY_SHAPE_TWO_WAY) {
        /* Timed mirrors may differ, so both use the same one's size. */
        const RyRankWork *upper =
            &work->ranks[MIN(sync->rank_index, plan->pp - 1 - sync->rank_index)];
        double shards = upper->weights[RY_SCALE_DENSE] / ry_work_shards(work, RY_SCALE_DENSE) +
                        upper->weights[RY_SCALE_EXPERTS] / ry_work_shards(work, RY_SCALE_EXPERTS);
        ry_script_call(script, plan, RY_SLOT_MIRROR, shards > 0 ? RY_ALL_REDUCE : RY_BARRIER,
                       shards * gradient_bytes);
    }
    if (work->tied_bytes > 0 && (sync->rank_index == 0 || sync->rank_index + 1 == plan->pp))
        ry_script_call(script, plan, RY_SLOT_ENDS, RY_ALL_REDUCE, held * work->tied_bytes);
}
