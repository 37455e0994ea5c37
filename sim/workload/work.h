/* A workload cut up by a plan: the blocks in each chunk of each pipeline rank. Nothing here knows
 * the order of passes, or where ranks are. */
#pragma once

#include "workload/block.h"

typedef struct RySharding RySharding;

/* What it costs to keep each matrix whole in one of equal shards, in elements. */
typedef struct {
    double padding; /* of all the shards */
    double excess;  /* of the fullest shard's matrices over the mean */
} RyShardPacking;

typedef struct {
    RyChunk place;
    guint layers;
    guint offloaded_layers; /* its first so many, prediction layers included */
    guint block_count;
    const RyBlock **blocks; /* in forward order */
    RyWeights weights;
    RyShardPacking packing[RY_PARTS];
    double saved_bytes; /* on the GPU, for one microbatch, where the experts get the most tokens */
    double offloaded_bytes; /* the same on the host */
} RyChunkWork;

/* The optimizer's step on one rank. */
typedef struct {
    RyKernel kernel;
    double working_bytes;
    double gathered_bytes[RY_PARTS]; /* of matrices, among the ranks that split them */
    double offloaded_bytes;          /* to the host and back, ... */
    double host_s;                   /* ... and the CPUs' time between */
} RyOptimizerWork;

typedef struct {
    RyChunkWork *chunks;
    RyWeights weights;
    RyOptimizerWork optimizer;
    double resident_bytes[RY_MEMORY_USES]; /* held from one step to the next */
} RyRankWork;

struct RyWork {
    const RyModel *model;       /* borrowed */
    const RyPlatform *platform; /* borrowed */
    RyPlan plan;
    const RySharding *sharding;
    RyRouter router;
    double speed;           /* of the job's slowest GPU, which sets the pace of all */
    double host_speed;      /* at launching, of the slowest host among those that split a layer */
    double bucket_elements; /* at which a bucket of gradients closes */
    guint chunk_count;      /* on each rank */
    RyRankWork *ranks;      /* for each pipeline rank */
    GPtrArray *blocks;      /* RyBlock */
    const RyWork *lender;   /* whose blocks those are, if not its own */

    /* What the kind of workload adds when it is cut. */
    gboolean has_host;     /* which waits for the GPU before each step, ... */
    gboolean syncs_passes; /* ... and perhaps each pass, and then ... */
    double step_s, pass_s; /* ... keeps it waiting */
    double straggling;     /* share of its kernels' time that a GPU of mean speed would not need */
    double send_bytes;     /* from a GPU to the next stage */
    double regather_bytes; /* that the receivers then all-gather; 0 without scatter-gather */
    double gather_bytes;   /* of an element when weights are gathered, ... */
    double matrix_gather_bytes; /* ... and of one of a quantized matrix */
    double tied_bytes;          /* of gradients that the first and last rank sum */
    RyRuntime runtime;          /* the stack's, with the dispatcher's buffers */
};

/* Checks the plan against the model, and copies it. */
RyWork *ry_work_new(const RyModel *model, const RyPlatform *platform, const RyPlan *plan,
                    GError **error);

/* The same for a plan that differs from the lender's only in its schedule, chunks, layout, overlap
 * of experts and data, and numbers of layers recomputed or offloaded. The two share their blocks,
 * which is much quicker, so they must stay on one thread and the lender must be freed last. */
RyWork *ry_work_new_from(const RyWork *lender, const RyPlan *plan, GError **error);
void ry_work_free(RyWork *work);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RyWork, ry_work_free)

static inline RyStep *ry_work_step(const RyWork *work, GError **error)
{
    return work->model->write_step(work, error);
}

/* An empty block, which the work owns. */
RyBlock *ry_work_new_block(RyWork *work);

/* A block that was written for this role and would be the same for this work, or NULL. */
RyBlock *ry_work_find_block(const RyWork *work, guint role);

/* Gives a chunk its blocks, which are whole, and adds up what they hold. */
void ry_work_fill_chunk(RyWork *work, guint rank, guint chunk, const RyBlock *const *blocks,
                        guint count);

static inline gboolean ry_work_blocks_on_sends(const RyWork *work)
{
    const RySchedule *schedule = work->plan.schedule;
    return schedule->blocking_sends ||
           (schedule->stack_may_block && !work->platform->stack.overlaps_sends);
}

/* Whether sends that otherwise run beside compute are waited for after a forward pass. */
static inline gboolean ry_work_awaits_forwards(const RyWork *work)
{
    return work->plan.schedule->stack_may_block && work->platform->stack.awaits_forwards;
}

static inline gboolean ry_work_syncs_before(const RyWork *work, RyPassKind kind)
{
    return work->syncs_passes && kind != RY_PASS_WEIGHT;
}

/* Ranks that split a layer wait for each other in every one, so a host that falls behind holds them
 * all up. Other ranks meet so seldom that their hosts' delays even out. */
static inline guint ry_ranks_in_lockstep(const RyPlan *plan)
{
    return MAX(plan->tp * plan->cp, ry_group_size(plan, RY_SLOT_EXPERTS));
}

/* Whether one pass of a pair computes while the other waits for its tokens. */
static inline gboolean ry_work_weaves(const RyWork *work)
{
    return work->router.experts > 0 && ry_group_size(&work->plan, RY_SLOT_EXPERTS) > 1;
}

/* The block that comes at this turn of a pass; NULL past the last. */
static inline const RyBlock *ry_chunk_block(const RyChunkWork *chunk, RyPassKind kind, guint turn)
{
    if (turn >= chunk->block_count)
        return NULL;
    return chunk->blocks[kind == RY_PASS_FORWARD ? turn : chunk->block_count - 1 - turn];
}

static inline guint ry_rank_layers(const RyWork *work, const RyRankWork *rank)
{
    guint layers = 0;
    for (guint c = 0; c < work->chunk_count; c++)
        layers += rank->chunks[c].layers;
    return layers;
}
