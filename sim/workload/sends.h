/* What a pass sends to the next stage or the one before, and whether its rank waits for that. */
#pragma once

#include "workload/work.h"

/* The lane on which a pass sends its result or receives its input; its slot is RY_SLOTS if none. */
static inline RyPipe ry_pass_pipe(const RyChunkWork *chunk, RyPassKind kind, gboolean sends)
{
    gboolean forward = kind == RY_PASS_FORWARD;
    RyPipe pipe = forward == sends ? chunk->place.out : chunk->place.in;
    return (RyPipe){kind == RY_PASS_WEIGHT ? RY_SLOTS : pipe.slot, pipe.lane + !forward};
}

static inline RyMessage ry_pipe_message(const RyWork *work, RyPipe pipe, gboolean sends)
{
    return (RyMessage){(pipe.slot == RY_SLOT_NEXT) == sends ? RY_SEND : RY_SEND_BACK,
                       work->send_bytes};
}

/* Megatron waits for a forward pass's send before it frees the output. For a woven pair it waits on
 * another stream, which holds up no compute. */
static inline gboolean ry_awaits_send(const RyWork *work, RyPassKind kind, gboolean is_woven)
{
    return ry_work_blocks_on_sends(work) ||
           (ry_work_awaits_forwards(work) && kind == RY_PASS_FORWARD && !is_woven);
}
