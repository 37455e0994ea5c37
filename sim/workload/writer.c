#include "workload/writer.h"

typedef struct {
    guint32 channel, sequence;
} Post;

void ry_writer_init(RyWriter *writer, RyStep *step)
{
    *writer = (RyWriter){step, ry_program_new(), g_array_new(FALSE, TRUE, sizeof(Post)), 0};
    g_ptr_array_add(step->programs, writer->program);
}

void ry_writer_clear(RyWriter *writer)
{
    g_array_unref(writer->posts);
}

static guint32 message_number(GArray *messages, RyMessage message)
{
    for (guint32 i = messages->len; i-- > 0;) {
        const RyMessage *known = &g_array_index(messages, RyMessage, i);
        if (known->operation == message.operation && known->bytes == message.bytes)
            return i;
    }
    g_array_append_val(messages, message);
    return messages->len - 1;
}

static void write_post(RyWriter *writer, const RyAction *action)
{
    RyChannel like = {action->slot, action->lane, (guint8)ry_slot_dimension(action->slot),
                      (guint8)ry_slot_lateness(action->slot), NULL};
    Post post = {.channel = ry_program_channel(writer->program, like)};
    post.sequence = ry_program_post(
        writer->program, post.channel,
        message_number(writer->step->messages[ry_slot_kind(action->slot)], action->message));
    if (action->ticket >= writer->posts->len)
        g_array_set_size(writer->posts, writer->tickets);
    g_array_index(writer->posts, Post, action->ticket) = post;
}

static void write_action(RyWriter *writer, const RyAction *action, guint32 label)
{
    if (action->kind == RY_DO_COMPUTE) {
        ry_program_compute(writer->program, (RyOp){.tag = action->account,
                                                   .scale = action->of_experts,
                                                   .label = label,
                                                   .work_s = action->seconds,
                                                   .issue_s = action->launch_s});
    } else if (action->kind == RY_DO_POST) {
        write_post(writer, action);
    } else if (action->kind == RY_DO_WAIT) {
        Post post = g_array_index(writer->posts, Post, action->ticket);
        g_assert(post.sequence > 0);
        ry_program_wait(writer->program, post.channel, post.sequence, label);
    } else if (action->kind == RY_DO_SYNC) {
        ry_program_sync(writer->program);
    }
}

void ry_writer_write(RyWriter *writer, RyScript *script, guint32 label)
{
    for (guint i = 0; i < script->actions->len; i++)
        write_action(writer, ry_script_action(script, i), label);
    ry_script_reset(script);
}

void ry_writer_weave(RyWriter *writer, RyScript *scripts[2], const guint32 labels[2])
{
    guint next[] = {0, 0};
    for (guint turn = 0; next[0] < scripts[0]->actions->len || next[1] < scripts[1]->actions->len;
         turn = !turn) {
        const RyScript *script = scripts[turn];
        for (guint first = next[turn]; next[turn] < script->actions->len; next[turn]++) {
            const RyAction *action = ry_script_action(script, next[turn]);
            if (action->yields && next[turn] > first)
                break;
            write_action(writer, action, labels[turn]);
        }
    }
    ry_script_reset(scripts[0]);
    ry_script_reset(scripts[1]);
}
