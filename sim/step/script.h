/* A run of actions being written. */
#pragma once

#include "step/action.h"

typedef struct {
    const RyGroups *groups;
    RyAction *actions;
    guint count, room;
    guint cursor; /* where the next action goes */
    /* Given to the actions that follow. */
    guint32 label;
    RyPart part;
    gboolean is_weight_gradient;
} RyScript;

void ry_script_clear(RyScript *script);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RyScript, ry_script_clear)

static inline void ry_script_rewind(RyScript *script)
{
    script->count = script->cursor = 0;
}

/* Both return the new action, which is good until the next is added. */
RyAction *ry_script_add(RyScript *script, RyActionKind kind);
RyAction *ry_script_copy(RyScript *script, const RyAction *action);

/* A kernel that takes no time at all is left out. */
void ry_script_kernel(RyScript *script, RyAccount account, RyKernel kernel);

/* A group of one has nothing to send but to its host, so these three add nothing for it in other
 * slots, and the first two then return NULL. A collective is a post on lane 0 and the wait for it.
 */
RyAction *ry_script_post(RyScript *script, RySlot slot, guint lane, RyMessage message);
RyAction *ry_script_wait(RyScript *script, RySlot slot, guint lane, guint lag);
void ry_script_collective(RyScript *script, RySlot slot, RyOperation operation, double bytes);

/* The host waits for the GPU, which then waits `seconds` for the host. */
void ry_script_sync(RyScript *script, const char *name, double seconds);

/* `kind` is RY_DO_ALLOCATE or RY_DO_FREE. The new action is in the eager pool. */
RyAction *ry_script_memory(RyScript *script, RyActionKind kind, RyMemoryUse use, double bytes);

RyAction *ry_script_call(RyScript *script, const RySegment *segment);
