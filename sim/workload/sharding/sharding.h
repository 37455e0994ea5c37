/* Data parallelism on one pipeline rank: what is sharded, and when weights are gathered and
 * gradients reduced. Each way is defined in a file of this folder, and chosen in sharding.c. */
#pragma once

#include "workload/writer.h"

/* Separate lanes, so that a gather never queues behind a reduction. */
enum { RY_GATHER_LANE, RY_REDUCE_LANE, RY_HEAD_LANE };

/* A pass through a chunk. Unless it is the chunk's first or last in the step, what a sharding adds
 * to it may depend on nothing else, because alike ones are written only once. */
typedef struct {
    RyPassKind kind;
    guint chunk;
    gboolean is_first, is_last; /* of the forward passes, and of those that end gradients */
    const RyBlock *last_ended;  /* whose gradients were the latest to end; NULL if none have */
} RyVisit;

typedef struct {
    gboolean gathers, reduces;
} RyBlockTraffic;

struct RySharding {
    gboolean shards[RY_MEMORY_USES];
    gboolean regathers;        /* its weights, for every forward pass */
    gboolean copies_gradients; /* its optimizer casts 16-bit gradients to fp32 buffers of its own */

    /* What it sends for a block in every microbatch. NULL for nothing. */
    RyBlockTraffic (*traffic)(const RyWork *work, const RyBlock *block, RyPassKind kind);
    /* For weights and gradients on their way, or their padding. NULL for none. */
    double (*buffer_bytes)(const RyWork *work, const RyRankWork *rank);
    /* The part of those that is free while the block's backward pass runs, which must be the
     * same on every rank that has the block. NULL for none. */
    double (*idle_bytes)(const RyWork *work, const RyRankWork *rank, const RyBlock *block);

    /* These add to the writer's script. The first follows the optimizer, and returns the state that
     * the others take and that the last frees. */
    gpointer (*begin_step)(RyWriter *writer);
    void (*add_blocks)(gpointer state, const RyVisit *visit);
    void (*after_gradients)(gpointer state); /* when such a pass has sent its result; may be NULL */
    void (*end_step)(gpointer state, const RyBlock *last_ended);
};

extern const RySharding RY_DDP, RY_DISTRIBUTED_OPTIMIZER, RY_ZERO_1, RY_DEFERRED_FSDP,
    RY_PARAMETER_SERVER, RY_ZERO_2, RY_SHARD_GRAD_OP, RY_FSDP;

const RySharding *ry_sharding_of(const RyModel *model, const RyPlan *plan, const RyStack *stack);

static inline double ry_sharding_idle_bytes(const RyWork *work, const RyRankWork *rank,
                                            const RyBlock *block)
{
    return work->sharding->idle_bytes ? work->sharding->idle_bytes(work, rank, block) : 0;
}

/* What software.sharded-bf16-pipeline is for. */
gboolean ry_is_plain_bf16_pipeline(const RyModel *model, const RyPlan *plan);

/* Of so many elements of each part, those that one GPU holds for this use. */
double ry_sharding_held(const RyWork *work, const double *elements, RyMemoryUse use);

/* Megatron splits only the chunk whose reduction would otherwise be left until last. */
static inline gboolean ry_chunk_has_buckets(const RyWork *work, const RyChunkWork *chunk)
{
    return work->plan.dp_overlap && chunk->place.stage == 0;
}

/* What software.replica-buffers is for. The first microbatch's buffers become the gradients, unless
 * a graph of the step keeps those. */
static inline gboolean ry_accumulates_across_replicas(const RyWork *work)
{
    const RyPlan *plan = &work->plan;
    return work->sharding->shards[RY_MEMORY_GRADIENTS] &&
           plan->dense_shards < plan->dp * plan->cp &&
           (plan->microbatches > 1 || work->platform->stack.graphs == RY_GRAPHS_STEP);
}

/* What software.shard-copies is for. Without a pipeline, FSDP also runs a plan that shards nothing.
 */
static inline gboolean ry_can_copy_shards(const RyWork *work)
{
    const RyPlan *plan = &work->plan;
    return work->model->layers > 0 &&
           (work->sharding->traffic ||
            (plan->pp == 1 && (work->sharding == &RY_DDP || plan->dense_shards == 1)));
}

static inline gboolean ry_copies_shards(const RyWork *work)
{
    return work->platform->stack.copies_shards && ry_can_copy_shards(work);
}

/* What software.staged-gradients is for. */
static inline gboolean ry_can_stage_gradients(const RyWork *work)
{
    const RyModel *model = work->model;
    gboolean is_widened = model->gradient_bytes > model->value_bytes && model->precision != RY_FP16;
    return model->layers > 0 && work->plan.zero < 2 &&
           (is_widened || ry_is_plain_bf16_pipeline(model, &work->plan));
}

static inline gboolean ry_stages_gradients(const RyWork *work)
{
    return work->platform->stack.stages_gradients && ry_can_stage_gradients(work);
}

/* What software.zero-bucket is for. */
static inline gboolean ry_has_zero_buckets(const RyWork *work)
{
    return work->model->layers > 0 && work->plan.zero > 0 && !ry_stages_gradients(work);
}

/* What software.copied-buckets is for. */
static inline gboolean ry_all_reduces_in_buckets(const RyWork *work)
{
    return (work->sharding == &RY_DDP || work->sharding == &RY_ZERO_1) && work->plan.dp_overlap &&
           work->plan.dp * work->plan.cp > 1 && work->model->layers > 0;
}

static inline gboolean ry_shards_whole_matrices(const RyWork *work)
{
    return work->sharding == &RY_DISTRIBUTED_OPTIMIZER && work->model->optimizer->gemms;
}

/* Whether Megatron can lay Muon's shards out padded. That puts what Adam updates in buffers of its
 * own, which may be neither expert-parallel nor a second quantized one. */
gboolean ry_can_pad_shards(const RyModel *model, const RyPlan *plan);

/* Whether Megatron's FSDP has more than two layers whole at once: in the overlapped schedule, or as
 * it quantizes sharded weights by blocks. */
gboolean ry_outgrows_double_buffer(const RyModel *model, const RyPlan *plan);

/* Megatron's fused experts ask for their gradients' buffer in the forward pass, so its FSDP holds
 * every layer's whole until that layer's backward pass. */
gboolean ry_holds_all_expert_gradients(const RyWork *work);

/* The empty elements in a chunk's buffers of weights and of gradients, which travel too, for each
 * one that is used. */
double ry_sharding_padding(const RyChunkWork *chunk, RyPart part);

static inline RySlot ry_shard_slot(RyPart part)
{
    return part == RY_EXPERTS ? RY_SLOT_EDP : RY_SLOT_DP;
}

/* Of these weights' part, as they travel to the ranks that need them. */
static inline double ry_sharding_gathered_bytes(const RyWork *work, const RyWeights *weights,
                                                RyPart part)
{
    return (weights->all[part] - weights->quantized[part]) * work->gather_bytes +
           weights->quantized[part] * work->matrix_gather_bytes;
}

/* Of both parts. */
static inline double ry_sharding_all_gathered_bytes(const RyWork *work, const RyWeights *weights)
{
    return ry_sharding_gathered_bytes(work, weights, RY_DENSE) +
           ry_sharding_gathered_bytes(work, weights, RY_EXPERTS);
}

static inline RyMessage ry_sharding_gather(const RyWork *work, const RyBlock *block, RyPart part)
{
    return (RyMessage){RY_ALL_GATHER, ry_sharding_gathered_bytes(work, &block->weights, part)};
}

/* What the host spends on gathering a block's weights, or on reducing its gradients. */
static inline double ry_sharding_host_s(const RyBlock *block)
{
    const RyStack *stack = block->stack;
    if (!block->is_layer)
        return 0;
    return stack->sharding_s / block->host_speed *
           (stack->graphs == RY_GRAPHS_STEP ? stack->graph_launch : 1);
}

/* Adds that time, and any copies that go with the block's transfer on that lane. */
void ry_sharding_handle(const RyWriter *writer, const RyBlock *block, guint lane);

/* Of a gradient on its way. */
static inline double ry_sharding_reduced_bytes(const RyWork *work)
{
    const RyModel *model = work->model;
    gboolean is_narrow = work->platform->stack.narrows_reductions;
    return is_narrow && model->layers > 0 ? MIN(model->gradient_bytes, model->value_bytes)
                                          : model->gradient_bytes;
}

static inline RyMessage ry_sharding_reduce(const RyWork *work, const RyBlock *block, RyPart part)
{
    gboolean scatters =
        work->platform->stack.scatters_gradients || work->sharding->shards[RY_MEMORY_WEIGHTS];
    return (RyMessage){scatters ? RY_REDUCE_SCATTER : RY_ALL_REDUCE,
                       block->weights.all[part] * ry_sharding_reduced_bytes(work)};
}

/* Where there are several sharded copies, starts summing this rank's shard of some reduced
 * gradients across them. The second waits for all such sums. */
void ry_sharding_post_replicas(RyWriter *writer, RyPart part, double elements);
void ry_sharding_wait_replicas(RyWriter *writer);
