#include "workload/model_state.h"

#include "workload/sharding/sharding.h"

static gboolean has_bf16_adam(const RyModel *model, const RyPlan *plan)
{
    return model->precision == RY_BF16 && model->moment_bytes < RY_FP32_BYTES &&
           !model->optimizer->gemms && !plan->offloads_optimizer;
}

gboolean ry_can_keep_remainders(const RyModel *model, const RyPlan *plan)
{
    return has_bf16_adam(model, plan) && plan->zero == 1;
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
    if (keeps_only_fp32(work) || work->model->updates_narrowly)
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

double ry_model_state_moment_bytes(const RyWork *work, const RyWeights *weights)
{
    const RyModel *model = work->model;
    double all = ry_sharding_held(work, weights->all, RY_MEMORY_OPTIMIZER);
    double matrices = ry_sharding_held(work, weights->matrices, RY_MEMORY_OPTIMIZER);
    return (matrices * model->optimizer->moments + (all - matrices) * RY_ADAM.moments) *
           model->moment_bytes;
}

double ry_model_state_quantized_bytes(const RyWork *work)
{
    return work->model->format
               ? ry_quantization_held_bytes(work->model->format, work->platform->gpu)
               : 0;
}

static double optimizer_bytes(const RyWork *work, const RyWeights *weights,
                              gboolean can_keep_remainders)
{
    if (work->plan.offloads_optimizer)
        return 0;
    double updated = ry_sharding_held(work, weights->all, RY_MEMORY_OPTIMIZER);
    return updated * master_bytes(work, can_keep_remainders) +
           ry_model_state_moment_bytes(work, weights);
}

void ry_model_state_count(const RyWork *work, const RyWeights *weights, double *bytes)
{
    const RyModel *model = work->model;
    gboolean has_master = !keeps_only_fp32(work);
    double all = ry_sharding_held(work, weights->all, RY_MEMORY_WEIGHTS);
    double quantized = model->has_quantized_weights && has_master
                           ? ry_sharding_held(work, weights->quantized, RY_MEMORY_WEIGHTS)
                           : 0;
    bytes[RY_MEMORY_WEIGHTS] =
        (all - quantized) * (has_master ? model->value_bytes : RY_FP32_BYTES) +
        quantized * ry_model_state_quantized_bytes(work);
    bytes[RY_MEMORY_GRADIENTS] =
        ry_sharding_held(work, weights->all, RY_MEMORY_GRADIENTS) * held_gradient_bytes(work);
    bytes[RY_MEMORY_OPTIMIZER] =
        optimizer_bytes(work, weights, ry_can_keep_remainders(model, &work->plan));
}

double ry_model_state_least_bytes(const RyWork *work)
{
    const RyWeights *weights = &work->ranks->weights;
    double bytes[RY_MEMORY_USES] = {0};
    ry_model_state_count(work, weights, bytes);
    return bytes[RY_MEMORY_WEIGHTS] +
           ry_sharding_held(work, weights->all, RY_MEMORY_GRADIENTS) * work->model->gradient_bytes +
           optimizer_bytes(work, weights, has_bf16_adam(work->model, &work->plan));
}
