#include "step/script.h"

#include <string.h>

enum { LEAST_ROOM = 20 };

void ry_script_clear(RyScript *script)
{
    g_clear_pointer(&script->actions, g_free);
}

/* A search writes millions of actions, and GArray's checks would double the cost of each. */
static inline RyAction *open_place(RyScript *script)
{
    if (script->count == script->room) {
        script->room = MAX(2 * script->room, LEAST_ROOM);
        script->actions = g_renew(RyAction, script->actions, script->room);
    }
    RyAction *place = &script->actions[script->cursor];
    if (script->cursor < script->count)
        memmove(place + 1, place, (script->count - script->cursor) * sizeof *place);
    script->cursor++;
    script->count++;
    return place;
}

RyAction *ry_script_add(RyScript *script, RyActionKind kind)
{
    RyAction *action = memset(open_place(script), 0, sizeof *action);
    action->kind = (guint8)kind;
    action->part = (guint8)script->part;
    action->is_weight_gradient = (guint8)script->is_weight_gradient;
    action->label = script->label;
    return action;
}

RyAction *ry_script_copy(RyScript *script, const RyAction *action)
{
    return memcpy(open_place(script), action, sizeof *action);
}

void ry_script_kernel(RyScript *script, RyAccount account, RyKernel kernel)
{
    if (kernel.seconds == 0 && kernel.launch_s == 0)
        return;
    RyAction *action = ry_script_add(script, RY_DO_KERNEL);
    action->account = (guint8)account;
    action->kernel = kernel;
}

static RyAction *add_on_lane(RyScript *script, RyActionKind kind, RySlot slot, guint lane)
{
    if (script->groups->slots[slot].size == 1 && slot != RY_SLOT_HOST)
        return NULL;
    RyAction *action = ry_script_add(script, kind);
    action->slot = (guint8)slot;
    action->lane = (guint16)lane;
    return action;
}

RyAction *ry_script_post(RyScript *script, RySlot slot, guint lane, RyMessage message)
{
    RyAction *post = add_on_lane(script, RY_DO_POST, slot, lane);
    if (post) {
        /* Member by member, so that the padding between them stays zero. */
        post->message.operation = message.operation;
        post->message.bytes = message.bytes;
    }
    return post;
}

RyAction *ry_script_wait(RyScript *script, RySlot slot, guint lane, guint lag)
{
    RyAction *wait = add_on_lane(script, RY_DO_WAIT, slot, lane);
    if (wait)
        wait->lag = lag;
    return wait;
}

void ry_script_collective(RyScript *script, RySlot slot, RyOperation operation, double bytes)
{
    ry_script_post(script, slot, 0, (RyMessage){operation, bytes});
    ry_script_wait(script, slot, 0, 0);
}

void ry_script_sync(RyScript *script, const char *name, double seconds)
{
    ry_script_add(script, RY_DO_SYNC);
    ry_script_kernel(script, RY_TIME_HOST, (RyKernel){name, .launch_s = seconds});
}

RyAction *ry_script_memory(RyScript *script, RyActionKind kind, RyMemoryUse use, double bytes)
{
    RyAction *action = ry_script_add(script, kind);
    action->account = (guint8)use;
    action->pool = RY_POOL_EAGER;
    action->bytes = bytes;
    return action;
}

RyAction *ry_script_call(RyScript *script, const RySegment *segment)
{
    RyAction *call = ry_script_add(script, RY_DO_CALL);
    call->segment = segment;
    return call;
}
