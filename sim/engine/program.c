#include "engine/program.h"

static void clear_channel(gpointer channel)
{
    g_array_unref(((RyChannel *)channel)->transfers);
}

RyProgram *ry_program_new(void)
{
    RyProgram *program = g_new(RyProgram, 1);
    program->ops = g_array_new(FALSE, FALSE, sizeof(RyOp));
    program->channels = g_array_new(FALSE, FALSE, sizeof(RyChannel));
    g_array_set_clear_func(program->channels, clear_channel);
    return program;
}

void ry_program_free(RyProgram *program)
{
    g_array_unref(program->ops);
    g_array_unref(program->channels);
    g_free(program);
}

guint32 ry_program_channel(RyProgram *program, RyChannel like)
{
    for (guint32 i = 0; i < program->channels->len; i++) {
        const RyChannel *channel = &g_array_index(program->channels, RyChannel, i);
        if (channel->slot == like.slot && channel->lane == like.lane)
            return i;
    }
    like.transfers = g_array_new(FALSE, FALSE, sizeof(guint32));
    g_array_append_val(program->channels, like);
    return program->channels->len - 1;
}

void ry_program_compute(RyProgram *program, RyOp compute)
{
    if (compute.work_s == 0 && compute.issue_s == 0)
        return;
    GArray *ops = program->ops;
    RyOp *last = ops->len ? &g_array_index(ops, RyOp, ops->len - 1) : NULL;
    if (last && last->kind == RY_OP_COMPUTE && last->tag == compute.tag &&
        last->scale == compute.scale && last->label == compute.label) {
        last->work_s += compute.work_s;
        last->issue_s += compute.issue_s;
        return;
    }
    compute.kind = RY_OP_COMPUTE;
    g_array_append_val(ops, compute);
}

guint32 ry_program_post(RyProgram *program, guint32 channel, guint32 transfer)
{
    GArray *transfers = g_array_index(program->channels, RyChannel, channel).transfers;
    g_array_append_val(transfers, transfer);
    RyOp post = {.kind = RY_OP_POST, .channel = channel, .sequence = transfers->len};
    g_array_append_val(program->ops, post);
    return transfers->len;
}

void ry_program_wait(RyProgram *program, guint32 channel, guint32 sequence, guint32 label)
{
    RyOp wait = {.kind = RY_OP_WAIT, .label = label, .channel = channel, .sequence = sequence};
    g_array_append_val(program->ops, wait);
}

void ry_program_sync(RyProgram *program)
{
    RyOp sync = {.kind = RY_OP_SYNC};
    g_array_append_val(program->ops, sync);
}
