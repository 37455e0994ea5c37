#include "workload/step.h"

#include "base/bounds.h"
#include "base/error.h"
#include "base/numbers.h"
#include "workload/sync.h"
#include "workload/writer.h"

/* One pipeline rank's step being written. */
typedef struct {
    const RyWork *work;
    const RyRankWork *rank;
    const GArray *order;
    RySync *sync;
    guint32 *receives; /* for each pass: its input's ticket, or RY_NONE */
    GArray *sends;     /* tickets to wait for at the end */
} Stage;

static RyPass pass_at(const Stage *stage, guint index)
{
    return g_array_index(stage->order, RyPass, index);
}

/* Posts this rank's side of the transfer that a pass starts or ends with. */
static guint32 post_pipe(const Stage *stage, RyPass pass, gboolean sends, RyScript *script)
{
    const RyChunk *place = &stage->rank->chunks[pass.chunk].place;
    gboolean forward = pass.kind == RY_PASS_FORWARD;
    RyDoor door = forward == sends ? place->out : place->in;
    if (door.slot == RY_SLOTS || pass.kind == RY_PASS_WEIGHT)
        return RY_NONE;
    RyMessage message = {(door.slot == RY_SLOT_NEXT) == sends ? RY_SEND : RY_SEND_BACK,
                         stage->work->send_bytes};
    return ry_script_post(script, &stage->work->plan, door.slot, door.lane + !forward, message);
}

static void post_receive(Stage *stage, guint index, RyScript *script)
{
    if (index < stage->order->len)
        stage->receives[index] = post_pipe(stage, pass_at(stage, index), FALSE, script);
}

static void send_result(Stage *stage, guint index, RyScript *script)
{
    const RyWork *work = stage->work;
    const RySchedule *schedule = work->plan.schedule;
    guint32 ticket = post_pipe(stage, pass_at(stage, index), TRUE, script);
    /* Posting the next receive with the send is what keeps blocking neighbours from deadlock. */
    if (schedule->blocking_sends)
        post_receive(stage, index + 1, script);
    if (ry_work_waits_for_sends(work))
        ry_script_wait(script, ticket);
    else if (ticket != RY_NONE)
        g_array_append_val(stage->sends, ticket);
}

static void await_input(const Stage *stage, guint index, RyScript *script)
{
    const RyWork *work = stage->work;
    ry_script_wait(script, stage->receives[index]);
    if (stage->receives[index] != RY_NONE && work->regather_bytes > 0)
        ry_script_call(script, &work->plan, RY_SLOT_TP, RY_ALL_GATHER, work->regather_bytes);
}

static void run_pass(const Stage *stage, guint index, RyScript *script)
{
    const RyModel *model = &stage->work->model;
    RyPass pass = pass_at(stage, index);
    if (!model->is_timed && pass.kind != RY_PASS_WEIGHT)
        ry_script_sync(script, ry_number(model->settings, RY_SOFTWARE_PASS_TIME));
    ry_sync_run_pass(stage->sync, pass, script);
}

static void end_pass(Stage *stage, guint index, RyScript *script)
{
    send_result(stage, index, script);
    ry_sync_after_pass(stage->sync, pass_at(stage, index), script);
}

static void add_pass(Stage *stage, guint index, RyScript *script)
{
    await_input(stage, index, script);
    run_pass(stage, index, script);
    end_pass(stage, index, script);
}

/* A forward pass and the backward pass after it run as one call, which needs both inputs before it
 * starts and sends both results when it ends. */
static void write_pair(Stage *stage, guint index, RyWriter *writer)
{
    const RyWork *work = stage->work;
    g_auto(RyScript) forward = ry_script_new(&writer->tickets);
    g_auto(RyScript) backward = ry_script_new(&writer->tickets);
    guint32 forward_label = ry_pass_label(pass_at(stage, index));
    guint32 backward_label = ry_pass_label(pass_at(stage, index + 1));
    await_input(stage, index, &forward);
    await_input(stage, index + 1, &forward);
    ry_writer_write(writer, &forward, forward_label);

    run_pass(stage, index, &forward);
    run_pass(stage, index + 1, &backward);
    if (ry_work_weaves(work)) {
        /* The backward pass opens with an all-to-all and the forward with compute, so it leads. */
        ry_writer_weave(writer, (RyScript *[]){&backward, &forward},
                        (guint32[]){backward_label, forward_label});
    } else {
        ry_writer_write(writer, &forward, forward_label);
        ry_writer_write(writer, &backward, backward_label);
    }
    end_pass(stage, index, &backward);
    end_pass(stage, index + 1, &backward);
    ry_writer_write(writer, &backward, backward_label);
}

static void begin_step(Stage *stage, RyScript *script)
{
    const RyWork *work = stage->work;
    guint ahead = work->plan.schedule->blocking_sends ? 1 : stage->order->len;
    ry_script_compute(script, RY_TIME_OPTIMIZER, stage->rank->optimizer_s, 0);
    if (!work->model.is_timed)
        ry_script_sync(script, ry_number(work->model.settings, RY_SOFTWARE_STEP_TIME));
    ry_sync_after_optimizer(stage->sync, script);
    for (guint index = 0; index < ahead; index++)
        post_receive(stage, index, script);
}

static void end_step(const Stage *stage, RyScript *script)
{
    const RyPlan *plan = &stage->work->plan;
    ry_sync_end_step(stage->sync, script);
    for (guint i = 0; i < stage->sends->len; i++)
        ry_script_wait(script, g_array_index(stage->sends, guint32, i));
    if (!plan->schedule->lacks_barrier)
        ry_script_call(script, plan, RY_SLOT_WORLD, RY_BARRIER, 0);
}

static void write_stage(RyStep *step, const RyWork *work, guint rank)
{
    g_auto(RyWriter) writer;
    ry_writer_init(&writer, step);
    g_auto(RyScript) script = ry_script_new(&writer.tickets);
    g_autoptr(GArray) order = ry_schedule_order(&work->plan, rank);
    g_autoptr(RySync) sync = ry_sync_new(work, rank);
    g_autofree guint32 *receives = g_new0(guint32, order->len);
    g_autoptr(GArray) sends = g_array_new(FALSE, FALSE, sizeof(guint32));
    Stage stage = {work, &work->ranks[rank], order, sync, receives, sends};

    begin_step(&stage, &script);
    ry_writer_write(&writer, &script, 0);
    for (guint index = 0; index < order->len; index++) {
        RyPass pass = pass_at(&stage, index);
        if (pass.joins_next) {
            write_pair(&stage, index++, &writer);
        } else {
            add_pass(&stage, index, &script);
            ry_writer_write(&writer, &script, ry_pass_label(pass));
        }
    }
    end_step(&stage, &script);
    ry_writer_write(&writer, &script, 0);
}

/* At most this many operations: compute between transfers is joined into one. */
static double count_operations(const RyWork *work)
{
    double count = 0;
    for (guint rank = 0; rank < work->plan.pp; rank++) {
        for (guint c = 0; c < work->chunk_count; c++) {
            const RyChunkWork *chunk = &work->ranks[rank].chunks[c];
            for (guint i = 0; i < chunk->blocks->len; i++)
                count += 3.0 * ry_chunk_block(chunk, i)->tickets + (work->plan.zero >= 2 ? 9 : 1);
        }
    }
    return count * ry_schedule_turns(&work->plan);
}

static RyStep *new_empty(gboolean has_barrier)
{
    RyStep *step = g_new(RyStep, 1);
    step->programs = g_ptr_array_new_with_free_func((GDestroyNotify)ry_program_free);
    for (guint kind = 0; kind < RY_GROUP_KINDS; kind++)
        step->messages[kind] = g_array_new(FALSE, FALSE, sizeof(RyMessage));
    step->has_barrier = has_barrier;
    return step;
}

RyStep *ry_step_new(const RyWork *work, GError **error)
{
    if (count_operations(work) > RY_MAX_OPERATIONS) {
        ry_refuse_value(
            error, ry_value(work->plan.settings, RY_TRAINING_GLOBAL_BATCH),
            "%u microbatches through %u layers are past the limit of %d operations in a "
            "step; use a smaller global batch, more GPUs or a larger micro-batch",
            work->plan.microbatches, work->model.layers, RY_MAX_OPERATIONS);
        return NULL;
    }
    RyStep *step = new_empty(!work->plan.schedule->lacks_barrier);
    for (guint rank = 0; rank < work->plan.pp; rank++)
        write_stage(step, work, rank);
    return step;
}

RyStep *ry_step_new_collective(const RyPlan *plan, RySlot slot, RyMessage message)
{
    RyStep *step = new_empty(TRUE);
    for (guint rank = 0; rank < plan->pp; rank++) {
        g_auto(RyWriter) writer;
        ry_writer_init(&writer, step);
        g_auto(RyScript) script = ry_script_new(&writer.tickets);
        ry_script_call(&script, plan, slot, message.operation, message.bytes);
        ry_writer_write(&writer, &script, 0);
    }
    return step;
}

void ry_step_free(RyStep *step)
{
    g_ptr_array_unref(step->programs);
    for (guint kind = 0; kind < RY_GROUP_KINDS; kind++)
        g_array_unref(step->messages[kind]);
    g_free(step);
}
