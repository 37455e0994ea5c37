/* One training step as programs for the engine, one for each pipeline rank.
 *
 * A step runs from one gradient-norm barrier to the next: the optimizer, the gathering of weights,
 * the passes, and the reduction of gradients. So a gather that overlaps the next forward pass
 * counts once. */
#pragma once

#include "engine/program.h"
#include "workload/work.h"

typedef struct {
    GPtrArray *programs; /* RyProgram, whose tags are accounts and whose labels are passes */
    GArray *messages[RY_GROUP_KINDS]; /* RyMessage: what the channels' transfer numbers mean */
    gboolean has_barrier;
} RyStep;

RyStep *ry_step_new(const RyWork *work, GError **error);

/* A step that is one collective in every group of a kind. */
RyStep *ry_step_new_collective(const RyPlan *plan, RySlot slot, RyMessage message);

void ry_step_free(RyStep *step);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RyStep, ry_step_free)

static inline const RyMessage *ry_step_message(const RyStep *step, RySlot slot, guint32 transfer)
{
    return &g_array_index(step->messages[ry_slot_kind(slot)], RyMessage, transfer);
}
