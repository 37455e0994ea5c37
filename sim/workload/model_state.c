#include "workload/model_state.h"

#include "workload/sharding/sharding.h"

/* In fp32 values for each weight: the optimizer reads a gradient, and reads and writes a weight.
 * The gradient is read once more for its norm and scaled in place, and the weight is read again to
 * be rounded. */
#define UPDATE_TRAFFIC (1 + 2 + 1 + 2 + 1)
/* On the host only the first three are left. */
#define HOST_UPDATE_TRAFFIC (1 + 2)

static gboolean has_bf16_adam(const RyModel *model, const RyPlan *plan)
{
    return model->precision == RY_BF16 && model->moment_bytes < RY_FP32_BYTES &&
           !model->optimizer->gemms && !plan->offloads_optimizer;
}

gboolean ry_can_keep_remainders(const RyModel *model, const RyPlan *plan)
{
    return has_bf16_adam(model, plan) && plan->zero == 1;
}

static gboolean widens_gradients(const RyWork *work)
{
    return work->sharding->copies_gradients && work->model->gradient_bytes < RY_FP32_BYTES &&
           !work->plan.offloads_optimizer;
}

gboolean ry_can_spare_widening(const RyWork *work)
{
    return widens_gradients(work) && work->model->moment_bytes < RY_FP32_BYTES &&
           work->model->precision != RY_FP8;
}

static gboolean keeps_only_fp32(const RyWork *work)
{
    return work->model->value_bytes == RY_FP32_BYTES ||
           (work->platform->stack.has_fp32_shards && work->sharding->shards[RY_MEMORY_WEIGHTS]);
}

/* Of the fp32 weight that the optimizer keeps beside a rounded one. Megatron has 16-bit moments
 * only in its precision-aware optimizer, which leaves out what a bf16 weight already holds. */
static double master_bytes(const RyWork *work, gboolean can_keep_remainders)
{
    if (keeps_only_fp32(work))
        return 0;
    gboolean is_remainder = work->platform->stack.keeps_remainders && can_keep_remainders;
    return RY_FP32_BYTES - (is_remainder ? work->model->value_bytes : 0);
}

/* PyTorch's FSDP widens a reduced shard to its weight's type, whatever it was sent in. */
static double held_gradient_bytes(const RyWork *work)
{
    return work->platform->stack.has_fp32_shards && work->sharding->shards[RY_MEMORY_GRADIENTS]
               ? RY_FP32_BYTES
               : work->model->gradient_bytes;
}

/* Of all the moments that this GPU updates. */
static double moment_bytes(const RyWork *work, const RyWeights *weights)
{
    const RyModel *model = work->model;
    double all = ry_sharding_held(work, weights->all, RY_MEMORY_OPTIMIZER);
    double matrices = ry_sharding_held(work, weights->matrices, RY_MEMORY_OPTIMIZER);
    return (matrices * model->optimizer->moments + (all - matrices) * RY_ADAM.moments) *
           model->moment_bytes;
}

/* Of a matrix's element in all its quantized copies. */
static double quantized_bytes(const RyWork *work)
{
    return work->model->format
               ? ry_quantization_held_bytes(work->model->format, work->platform->gpu)
               : 0;
}

void ry_model_state_count(const RyWork *work, const RyWeights *weights, double *bytes)
{
    const RyModel *model = work->model;
    gboolean has_master = !keeps_only_fp32(work);
    double all = ry_sharding_held(work, weights->all, RY_MEMORY_WEIGHTS);
    double quantized = model->has_quantized_weights && has_master
                           ? ry_sharding_held(work, weights->quantized, RY_MEMORY_WEIGHTS)
                           : 0;
    double updated = ry_sharding_held(work, weights->all, RY_MEMORY_OPTIMIZER);
    bytes[RY_MEMORY_WEIGHTS] =
        (all - quantized) * (has_master ? model->value_bytes : RY_FP32_BYTES) +
        quantized * quantized_bytes(work);
    bytes[RY_MEMORY_GRADIENTS] =
        ry_sharding_held(work, weights->all, RY_MEMORY_GRADIENTS) * held_gradient_bytes(work);
    bytes[RY_MEMORY_OPTIMIZER] =
        work->plan.offloads_optimizer
            ? 0
            : updated * master_bytes(work, ry_can_keep_remainders(model, &work->plan)) +
                  moment_bytes(work, weights);
}

double ry_model_state_least_bytes(const RyWork *work)
{
    const RyWeights *weights = &work->ranks->weights;
    double bytes[RY_MEMORY_USES] = {0};
    ry_model_state_count(work, weights, bytes);
    double each = work->model->gradient_bytes +
                  (work->plan.offloads_optimizer
                       ? 0
                       : master_bytes(work, has_bf16_adam(work->model, &work->plan)));
    return bytes[RY_MEMORY_WEIGHTS] +
           ry_sharding_held(work, weights->all, RY_MEMORY_OPTIMIZER) * each +
           (work->plan.offloads_optimizer ? 0 : moment_bytes(work, weights));
}

/* Elements of the gradients that autograd is handed by the chunk's largest layer. Where GEMMs add
 * into the buffer themselves, it gets an unused one of each shape, which leaves out the experts. */
static double layer_gradients(const RyWork *work, const RyChunkWork *chunk)
{
    gboolean counts_experts = !work->platform->stack.fuses_accumulation;
    double most = 0;
    for (guint i = 0; i < chunk->block_count; i++) {
        const double *all = chunk->blocks[i]->weights.all;
        if (chunk->blocks[i]->is_layer)
            most = MAX(most, all[RY_DENSE] + (counts_experts ? all[RY_EXPERTS] : 0));
    }
    return most;
}

/* Of the 16-bit gradients that autograd holds beside the rank's own buffer. */
static double autograd_bytes(const RyWork *work, const RyRankWork *rank)
{
    double value = work->model->value_bytes;
    gboolean is_widened = work->model->gradient_bytes > value;
    gboolean is_sharded = work->sharding->shards[RY_MEMORY_GRADIENTS];
    if (is_sharded && !is_widened)
        return 0; /* they are what FSDP sends, and among its buffers */
    /* Where no GEMM accumulates, all of them wait for the end of a backward pass to be added, in
     * the room that its activations have left. FSDP takes a layer's at once. */
    gboolean all_wait = is_widened && !work->platform->stack.fuses_accumulation && !is_sharded &&
                        work->sharding != &RY_DEFERRED_FSDP;
    double layer = 0;
    double beyond_activations = ry_weights_count(&rank->weights) * value;
    for (const RyChunkWork *chunk = rank->chunks; chunk < rank->chunks + work->chunk_count;
         chunk++) {
        layer = MAX(layer, layer_gradients(work, chunk) * value);
        beyond_activations -= chunk->saved_bytes;
    }
    return all_wait ? MAX(layer, beyond_activations) : layer;
}

/* Elements of matrices whose quantized copies last from one step to the next. */
static double cached_matrices(const RyWork *work, const RyRankWork *rank)
{
    if (!work->platform->stack.caches_casts || work->model->has_quantized_weights)
        return 0;
    return rank->weights.quantized[RY_DENSE] + rank->weights.quantized[RY_EXPERTS];
}

/* A chunk receives activations from the stage before it, and gradients from the one after. */
static double receive_buffer_bytes(const RyWork *work, const RyRankWork *rank)
{
    double buffers = 0;
    for (const RyChunkWork *chunk = rank->chunks; chunk < rank->chunks + work->chunk_count; chunk++)
        buffers += (chunk->place.in.slot != RY_SLOTS) + (chunk->place.out.slot != RY_SLOTS);
    return work->platform->stack.has_static_receives
               ? buffers * ry_schedule_turns(&work->plan) * work->send_bytes
               : 0;
}

/* PyTorch's pipelines could return the last stage's outputs, and so kept them through the step. */
static double kept_logit_bytes(const RyWork *work, const RyRankWork *rank)
{
    const RyPlan *plan = &work->plan;
    double heads = 0;
    for (const RyChunkWork *chunk = rank->chunks; chunk < rank->chunks + work->chunk_count; chunk++)
        heads += chunk->place.stage + 1 == ry_schedule_stage_count(plan);
    if (!work->platform->stack.keeps_logits || plan->pp == 1)
        return 0;
    return heads * ry_schedule_turns(plan) * ry_block_tokens(work->blocks->pdata[0]) *
           ry_model_padded_vocab(work->model, plan->tp) / plan->tp * work->model->value_bytes;
}

static double widened_gradient_bytes(const RyWork *work, const RyRankWork *rank)
{
    if (!widens_gradients(work) ||
        (work->platform->stack.keeps_remainders && ry_can_spare_widening(work)))
        return 0;
    return ry_sharding_held(work, rank->weights.all, RY_MEMORY_OPTIMIZER) * RY_FP32_BYTES;
}

/* Shards of unequal size are gathered into buffers of their own, one part after the other. */
static double gather_buffer_bytes(const RyWork *work, const RyRankWork *rank)
{
    if (work->sharding != &RY_ZERO_1 || !work->model->optimizer->gemms || work->plan.dp_overlap)
        return 0;
    double most = 0;
    for (RyPart part = 0; part < RY_PARTS; part++)
        if (ry_group_size(&work->plan, ry_shard_slot(part)) > 1)
            most = MAX(most, rank->weights.all[part]);
    return most * work->model->value_bytes;
}

static double other_bytes(const RyWork *work, const RyRankWork *rank)
{
    return autograd_bytes(work, rank) + cached_matrices(work, rank) * quantized_bytes(work) +
           receive_buffer_bytes(work, rank) + kept_logit_bytes(work, rank) +
           (work->sharding->buffer_bytes ? work->sharding->buffer_bytes(work, rank) : 0);
}

/* Whole matrices are shared out among the ranks that shard the optimizer. */
static void add_matrix_updates(const RyWork *work, const RyRankWork *rank,
                               RyOptimizerWork *optimizer)
{
    RyUpdate sum = {0};
    for (const RyChunkWork *chunk = rank->chunks; chunk < rank->chunks + work->chunk_count;
         chunk++) {
        for (guint i = 0; i < chunk->block_count; i++) {
            const RyUpdate *update = &chunk->blocks[i]->update;
            for (RyPart part = 0; part < RY_PARTS; part++) {
                sum.seconds[part] += update->seconds[part];
                sum.gathered[part] += update->gathered[part];
            }
            sum.longest_s = MAX(sum.longest_s, update->longest_s);
        }
    }
    double clock = ry_platform_clock(work->platform, 1);
    optimizer->kernel.seconds +=
        MAX(ry_sharding_held(work, sum.seconds, RY_MEMORY_OPTIMIZER), sum.longest_s) / clock;
    for (RyPart part = 0; part < RY_PARTS; part++) {
        double gathered[RY_PARTS] = {0};
        gathered[part] = sum.gathered[part];
        optimizer->gathered_bytes[part] =
            ry_sharding_held(work, gathered, RY_MEMORY_OPTIMIZER) * RY_FP32_BYTES;
    }
}

static RyOptimizerWork optimizer_of(const RyWork *work, const RyRankWork *rank)
{
    const RyModel *model = work->model;
    double updated = ry_sharding_held(work, rank->weights.all, RY_MEMORY_OPTIMIZER);
    double moments = 2 * moment_bytes(work, &rank->weights);
    double matrices = model->has_quantized_weights
                          ? ry_sharding_held(work, rank->weights.quantized, RY_MEMORY_WEIGHTS)
                          : cached_matrices(work, rank);
    double traffic = UPDATE_TRAFFIC;
    /* Kept logits are joined into one more tensor as the passes end. */
    RyOptimizerWork optimizer = {
        .working_bytes = MAX(widened_gradient_bytes(work, rank) + gather_buffer_bytes(work, rank),
                             kept_logit_bytes(work, rank))};
    if (work->plan.offloads_optimizer) {
        /* PyTorch converts on the GPU, so fp32 crosses the link both ways. */
        optimizer.offloaded_bytes = updated * RY_FP32_BYTES;
        optimizer.host_s = (updated * HOST_UPDATE_TRAFFIC * RY_FP32_BYTES + moments) /
                           work->platform->site.host_memory_bandwidth;
        traffic -= HOST_UPDATE_TRAFFIC;
        moments = 0;
    }
    /* It also writes the rounded weights and their quantized copies, and zeroes the gradients. */
    double bytes = updated * (traffic * RY_FP32_BYTES + model->value_bytes) + moments +
                   (model->format ? matrices * (model->value_bytes + quantized_bytes(work)) : 0) +
                   rank->resident_bytes[RY_MEMORY_GRADIENTS];
    optimizer.kernel = ry_block_streaming(work->blocks->pdata[0], bytes);
    if (model->optimizer->gemms)
        add_matrix_updates(work, rank, &optimizer);
    optimizer.kernel.seconds /= work->speed;
    return optimizer;
}

void ry_model_state_add(const RyWork *work, RyRankWork *rank)
{
    ry_model_state_count(work, &rank->weights, rank->resident_bytes);
    rank->resident_bytes[RY_MEMORY_OTHER] = other_bytes(work, rank);
    rank->optimizer = optimizer_of(work, rank);
    /* A graph of the step has a pool of its own, so the optimizer cannot use what it has freed. */
    if (work->platform->stack.graphs == RY_GRAPHS_STEP) {
        rank->resident_bytes[RY_MEMORY_OTHER] += rank->optimizer.working_bytes;
        rank->optimizer.working_bytes = 0;
    }
}
