#include "workload/update.h"

#include "workload/buffers.h"
#include "workload/model_state.h"
#include "workload/sharding/gathers.h"

/* In fp32 values for each weight: the optimizer reads a gradient, and reads and writes a weight.
 * The gradient is read once more for its norm and scaled in place, and the weight is read again to
 * be rounded. */
#define UPDATE_TRAFFIC (1 + 2 + 1 + 2 + 1)
/* On the host only the first three are left. */
#define HOST_UPDATE_TRAFFIC (1 + 2)

static gboolean needs_wider_gradients(const RyWork *work)
{
    return work->model->gradient_bytes < RY_FP32_BYTES && !work->plan.offloads_optimizer &&
           !work->model->updates_narrowly;
}

static gboolean widens_gradients(const RyWork *work)
{
    gboolean copies = work->sharding->copies_gradients ||
                      (work->platform->stack.flattens_gradients && work->plan.zero == 2);
    return copies && needs_wider_gradients(work);
}

gboolean ry_can_spare_widening(const RyWork *work)
{
    return widens_gradients(work) && work->model->moment_bytes < RY_FP32_BYTES &&
           work->model->precision != RY_FP8;
}

static double widened_gradient_bytes(const RyWork *work, const RyRankWork *rank)
{
    if (!widens_gradients(work) ||
        (work->platform->stack.keeps_remainders && ry_can_spare_widening(work)))
        return 0;
    return ry_sharding_held(work, rank->weights.all, RY_MEMORY_OPTIMIZER) * RY_FP32_BYTES;
}

gboolean ry_can_flatten_gradients(const RyWork *work)
{
    return needs_wider_gradients(work) && work->plan.zero < 3 && !ry_stages_gradients(work);
}

/* Whole gradients are widened one by one and then joined. A shard is joined first. */
static double flat_gradient_bytes(const RyWork *work, const RyRankWork *rank)
{
    if (!work->platform->stack.flattens_gradients || !ry_can_flatten_gradients(work))
        return 0;
    return ry_sharding_held(work, rank->weights.all, RY_MEMORY_OPTIMIZER) *
           (work->sharding->shards[RY_MEMORY_OPTIMIZER] ? work->model->gradient_bytes
                                                        : RY_FP32_BYTES);
}

/* Shards of unequal size are gathered into buffers of their own, one part after the other. nanotron
 * flattens its shard and every rank's, and PyTorch gathers into one more copy. */
static double gather_buffer_bytes(const RyWork *work, const RyRankWork *rank)
{
    gboolean is_flat = work->platform->stack.flattens_gathers && work->sharding == &RY_ZERO_1;
    if (!is_flat &&
        !(ry_gathers_matrices_into_copy(work) && ry_gathers_timing(work) == RY_GATHERS_BLOCKING))
        return 0;
    double most = 0;
    for (RyPart part = 0; part < RY_PARTS; part++) {
        guint shards = ry_group_size(&work->plan, ry_shard_slot(part));
        if (shards > 1)
            most = MAX(most, rank->weights.all[part] * (is_flat ? 2 + 1.0 / shards : 1));
    }
    return most * work->model->value_bytes;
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

RyOptimizerWork ry_update_of(const RyWork *work, const RyRankWork *rank)
{
    const RyModel *model = work->model;
    double updated = ry_sharding_held(work, rank->weights.all, RY_MEMORY_OPTIMIZER);
    double moments = 2 * ry_model_state_moment_bytes(work, &rank->weights);
    double matrices = model->has_quantized_weights
                          ? ry_sharding_held(work, rank->weights.quantized, RY_MEMORY_WEIGHTS)
                          : ry_buffers_cached_casts(work, rank);
    double flat_bytes = flat_gradient_bytes(work, rank);
    double copied_bytes =
        widened_gradient_bytes(work, rank) + flat_bytes + gather_buffer_bytes(work, rank);
    double traffic = UPDATE_TRAFFIC;
    /* Kept logits are joined into one more tensor as the passes end. */
    RyOptimizerWork optimizer = {.working_bytes =
                                     MAX(copied_bytes - ry_buffers_free_in_update(work, rank),
                                         ry_buffers_logit_bytes(work, rank))};
    if (work->plan.offloads_optimizer) {
        /* PyTorch converts on the GPU, so fp32 crosses the link both ways. */
        optimizer.offloaded_bytes = updated * RY_FP32_BYTES;
        optimizer.host_s = (updated * HOST_UPDATE_TRAFFIC * RY_FP32_BYTES + moments) /
                           work->platform->site.host_memory_bandwidth;
        traffic -= HOST_UPDATE_TRAFFIC;
        moments = 0;
    }
    /* It also writes the rounded weights and their quantized copies, and zeroes the gradients. */
    double weight_bytes = model->updates_narrowly ? (traffic - 1) * model->value_bytes
                                                  : traffic * RY_FP32_BYTES + model->value_bytes;
    double bytes =
        updated * weight_bytes + moments + 2 * flat_bytes +
        (model->format ? matrices * (model->value_bytes + ry_model_state_quantized_bytes(work))
                       : 0) +
        rank->resident_bytes[RY_MEMORY_GRADIENTS];
    optimizer.kernel = ry_block_streaming(work->blocks->pdata[0], bytes);
    if (model->optimizer->gemms)
        add_matrix_updates(work, rank, &optimizer);
    optimizer.kernel.seconds /= work->speed;
    return optimizer;
}
