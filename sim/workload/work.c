#include "workload/work.h"

#include "workload/graphs.h"

static double host_speed(const RyWork *work)
{
    gboolean is_scheduled_finely =
        work->plan.moe_overlap && !work->plan.schedule->always_pairs && ry_work_weaves(work);
    return work->host_speed / (is_scheduled_finely ? work->platform->stack.overlap_launch : 1);
}

RyBlock *ry_work_new_block(RyWork *work)
{
    const RyPlan *plan = work->lender ? &work->lender->plan : &work->plan;
    gboolean is_graphed = work->platform->stack.graphs == RY_GRAPHS_STEP;
    RyBlock *block = g_new(RyBlock, 1);
    *block = (RyBlock){work->model,
                       plan,
                       work->platform,
                       &work->platform->stack,
                       work->speed,
                       ry_expert_room(work),
                       host_speed(work),
                       work->blocks->len,
                       .format = work->model->format,
                       .forward = {.groups = &plan->groups},
                       .backward = {.groups = &plan->groups},
                       .pool = is_graphed ? RY_POOL_GRAPHS : RY_POOL_EAGER,
                       .is_graphed = is_graphed};
    g_ptr_array_add(work->blocks, block);
    return block;
}

RyBlock *ry_work_find_block(const RyWork *work, guint role)
{
    for (guint id = 0; id < work->blocks->len; id++) {
        RyBlock *block = work->blocks->pdata[id];
        if (block->role == role && block->host_speed == host_speed(work))
            return block;
    }
    return NULL;
}

void ry_work_fill_chunk(RyWork *work, guint rank, guint chunk, const RyBlock *const *blocks,
                        guint count)
{
    RyRankWork *whole = &work->ranks[rank];
    RyChunkWork *own = &whole->chunks[chunk];
    own->blocks = g_memdup2(blocks, count * sizeof(RyBlock *));
    own->block_count = count;
    guint offloads = work->plan.offload_layers;
    for (guint earlier = 0; earlier < chunk; earlier++)
        offloads -= whole->chunks[earlier].offloaded_layers;
    for (guint i = 0; i < count; i++) {
        gboolean is_offloaded = blocks[i]->is_layer && own->offloaded_layers < offloads;
        own->offloaded_layers += (guint)is_offloaded;
        *(is_offloaded ? &own->offloaded_bytes : &own->saved_bytes) +=
            ry_block_saved_bytes(blocks[i]);
        ry_weights_add(&own->weights, &blocks[i]->weights);
    }
    ry_weights_add(&whole->weights, &own->weights);
}
