#include "workload/block_pass.h"

#include "workload/offload.h"
#include "workload/sharding/sharding.h"

static const RySegment *segment_of(RyWriter *writer, const RyBlock *block, RyPassKind kind)
{
    const RySegment **segment = &writer->blocks[block->id][kind];
    if (!*segment) {
        g_auto(RyScript) script = {0};
        ry_block_copy_pass(block, kind, ry_sharding_idle_bytes(writer->work, writer->rank, block),
                           &script);
        *segment = ry_step_intern(writer->step, &script);
    }
    return *segment;
}

void ry_block_pass_call(RyWriter *writer, const RyBlock *block, RyPassKind kind)
{
    ry_offload_before_block(writer, block);
    ry_script_call(writer->script, segment_of(writer, block, kind));
    ry_offload_after_block(writer, block);
}

void ry_block_pass_copy(RyWriter *writer, const RyBlock *block, RyPassKind kind,
                        void (*at_mark)(const RyAction *mark, gpointer data), gpointer data)
{
    ry_offload_before_block(writer, block);
    RY_FOR_ACTIONS (action, segment_of(writer, block, kind)) {
        if (action->kind >= RY_MARK_WEIGHTS_NEEDED)
            at_mark(action, data);
        else
            ry_script_copy(writer->script, action);
    }
    ry_offload_after_block(writer, block);
}
