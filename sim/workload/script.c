#include "workload/script.h"

#include "base/numbers.h"

RyScript ry_script_new(guint32 *tickets)
{
    return (RyScript){.actions = g_array_new(FALSE, FALSE, sizeof(RyAction)), .tickets = tickets};
}

void ry_script_clear(RyScript *script)
{
    g_clear_pointer(&script->actions, g_array_unref);
}

void ry_script_reset(RyScript *script)
{
    g_array_set_size(script->actions, 0);
    script->cursor = 0;
}

void ry_script_add(RyScript *script, RyAction action)
{
    if (script->cursor++ == script->actions->len)
        g_array_append_val(script->actions, action);
    else
        g_array_insert_val(script->actions, script->cursor - 1, action);
}

static RyAction action_of(const RyScript *script, RyActionKind kind)
{
    return (RyAction){.kind = (guint8)kind,
                      .of_experts = (guint8)script->of_experts,
                      .deferrable = (guint8)script->deferrable};
}

void ry_script_compute(RyScript *script, RyAccount account, double seconds, double launch_s)
{
    RyAction action = action_of(script, RY_DO_COMPUTE);
    action.account = (guint8)account;
    action.seconds = seconds;
    action.launch_s = launch_s;
    ry_script_add(script, action);
}

void ry_script_mark(RyScript *script, RyActionKind mark, double elements)
{
    RyAction action = action_of(script, mark);
    action.elements = elements;
    ry_script_add(script, action);
}

guint32 ry_script_post(RyScript *script, const RyPlan *plan, RySlot slot, guint lane,
                       RyMessage message)
{
    if (ry_group_size(plan, slot) == 1)
        return RY_NONE;
    RyAction action = action_of(script, RY_DO_POST);
    action.slot = (guint8)slot;
    action.lane = (guint16)lane;
    action.ticket = (*script->tickets)++;
    action.message = message;
    ry_script_add(script, action);
    return action.ticket;
}

void ry_script_wait(RyScript *script, guint32 ticket)
{
    RyAction action = action_of(script, RY_DO_WAIT);
    action.ticket = ticket;
    if (ticket != RY_NONE)
        ry_script_add(script, action);
}

void ry_script_call(RyScript *script, const RyPlan *plan, RySlot slot, RyOperation operation,
                    double bytes)
{
    ry_script_wait(script, ry_script_post(script, plan, slot, 0, (RyMessage){operation, bytes}));
}

void ry_script_sync(RyScript *script, double seconds)
{
    ry_script_add(script, action_of(script, RY_DO_SYNC));
    if (seconds > 0)
        ry_script_compute(script, RY_TIME_HOST, 0, seconds);
}

void ry_script_replay(RyScript *script, const RyScript *forward, guint count)
{
    guint32 offset = *script->tickets;
    *script->tickets += *forward->tickets;
    for (guint i = 0; i < count; i++) {
        RyAction action = *ry_script_action(forward, i);
        action.ticket += offset;
        if (action.kind == RY_DO_COMPUTE && action.account == RY_TIME_COMPUTE)
            action.account = RY_TIME_RECOMPUTE;
        if (action.kind < RY_MARK_WEIGHTS_NEEDED)
            ry_script_add(script, action);
    }
}
