#include "workload/block.h"

void ry_block_free(RyBlock *block)
{
    ry_script_clear(&block->forward);
    ry_script_clear(&block->backward);
    g_clear_pointer(&block->matrices, g_array_unref);
    g_free(block);
}

void ry_block_memory(const RyBlock *block, RyScript *script, RyActionKind kind, RyMemoryUse use,
                     double bytes)
{
    ry_script_memory(script, kind, use, bytes)->pool = (guint8)block->pool;
}

/* What a block has saved stays until its weight gradients are done. */
void ry_block_copy_pass(const RyBlock *block, RyPassKind kind, double idle_bytes, RyScript *script)
{
    double working_bytes = block->working_bytes - idle_bytes;
    gboolean works = (kind == RY_PASS_BACKWARD || kind == RY_PASS_INPUT) && working_bytes > 0;
    if (kind == RY_PASS_FORWARD)
        ry_block_memory(block, script, RY_DO_ALLOCATE, RY_MEMORY_ACTIVATIONS,
                        ry_block_saved_bytes(block));
    if (works)
        ry_block_memory(block, script, RY_DO_ALLOCATE, RY_MEMORY_OTHER, working_bytes);
    RY_FOR_ACTIONS (action, kind == RY_PASS_FORWARD ? &block->forward : &block->backward)
        if (kind < RY_PASS_INPUT || action->is_weight_gradient == (kind == RY_PASS_WEIGHT))
            ry_script_copy(script, action);
    if (works)
        ry_block_memory(block, script, RY_DO_FREE, RY_MEMORY_OTHER, working_bytes);
    if (ry_pass_ends_gradients(kind))
        ry_block_memory(block, script, RY_DO_FREE, RY_MEMORY_ACTIVATIONS,
                        ry_block_saved_bytes(block));
}

void ry_weights_add(RyWeights *sum, const RyWeights *more)
{
    for (RyPart part = 0; part < RY_PARTS; part++) {
        sum->all[part] += more->all[part];
        sum->matrices[part] += more->matrices[part];
        sum->quantized[part] += more->quantized[part];
    }
    sum->replicated += more->replicated;
}

double ry_block_tokens(const RyBlock *block)
{
    return (double)block->plan->micro_batch * block->model->seq / block->plan->cp;
}

double ry_block_own_tokens(const RyBlock *block)
{
    return ry_block_tokens(block) / (block->plan->sequence_parallel ? block->plan->tp : 1);
}

double ry_block_stream_bytes(const RyBlock *block)
{
    return ry_block_tokens(block) * block->model->hidden * block->model->value_bytes;
}

double ry_block_own_stream_bytes(const RyBlock *block)
{
    return ry_block_own_tokens(block) * block->model->hidden * block->model->value_bytes;
}

void ry_block_save(RyBlock *block, double bytes)
{
    block->saved[block->forward.part] += bytes;
}

RyKernel ry_block_gemm(const RyBlock *block, RyGemm gemm)
{
    double power = ry_kernel_gemm_power(block->platform->gpu, gemm.precision);
    double speed = block->stack->gemm_speed * ry_platform_clock(block->platform, power);
    return (RyKernel){.seconds = ry_kernel_gemm(block->platform->gpu, gemm) / speed,
                      .flops = (float)ry_gemm_flops(gemm),
                      .bytes = (float)ry_gemm_bytes(gemm)};
}

RyKernel ry_block_streaming(const RyBlock *block, double bytes)
{
    return (RyKernel){.seconds =
                          ry_kernel_stream(block->platform->gpu, bytes, block->stack->streaming),
                      .bytes = (float)bytes};
}

RyKernel ry_block_fused(const RyBlock *block, double flops, double bytes)
{
    const RyGpu *gpu = block->platform->gpu;
    RyCurve curve = block->stack->has_ampere_attention ? gpu->ampere_attention : gpu->attention;
    double rate = (block->model->precision == RY_FP32 ? gpu->fp32 : gpu->bf16) * curve.efficiency *
                  block->stack->attention_speed *
                  ry_platform_clock(block->platform, gpu->attention_power);
    RyKernel kernel = ry_block_streaming(block, bytes);
    kernel.seconds = MAX(kernel.seconds, gpu->kernel_latency_s + flops / rate);
    kernel.flops = (float)flops;
    return kernel;
}

RyKernel ry_kernel_times(RyKernel kernel, double factor)
{
    return (RyKernel){.seconds = kernel.seconds * factor,
                      .flops = kernel.flops * (float)factor,
                      .bytes = kernel.bytes * (float)factor};
}

static double host_time(const RyBlock *block, double seconds)
{
    return seconds / block->host_speed * (block->is_graphed ? block->stack->graph_launch : 1);
}

void ry_block_launch(const RyBlock *block, RyScript *script, RyKernel kernel, double launches)
{
    const RyStack *stack = block->stack;
    double each_s = stack->launch_s * (script == &block->backward ? stack->backward_launch : 1);
    kernel.name = block->name;
    kernel.seconds += block->is_graphed ? 0 : launches * stack->launch_gap_s;
    kernel.seconds /= block->speed;
    kernel.launch_s = host_time(block, launches * each_s);
    ry_script_kernel(script, RY_TIME_COMPUTE, kernel);
}

void ry_block_hand_off(const RyBlock *block, RyScript *script)
{
    ry_script_kernel(
        script, RY_TIME_COMPUTE,
        (RyKernel){block->name, .launch_s = host_time(block, block->stack->handoff_s)});
}

void ry_block_stream(const RyBlock *block, RyScript *script, double bytes)
{
    if (bytes > 0)
        ry_block_launch(block, script, ry_block_streaming(block, bytes), 1);
}

void ry_block_collective(const RyBlock *block, RyScript *script, RySlot slot, RyMessage message)
{
    if (!ry_script_post(script, slot, 0, message))
        return;
    ry_script_wait(script, slot, 0, 0)->yields = ry_slot_dimension(slot) == RY_TIME_EP;
    ry_block_launch(block, script, (RyKernel){0}, block->stack->collective_launch);
    if (!ry_operation_bypasses_nccl(message.operation))
        ry_block_hand_off(block, script);
}

static void add_passes(RyBlock *block, const char *name, double elements, const double *traffic,
                       double passes)
{
    RyScript *scripts[] = {&block->forward, &block->backward};
    ry_block_begin_operator(block, name);
    for (gsize i = 0; i < G_N_ELEMENTS(scripts); i++) {
        double bytes = elements * block->model->value_bytes * traffic[i];
        if (bytes > 0)
            ry_block_launch(block, scripts[i],
                            ry_kernel_times(ry_block_streaming(block, bytes), passes), passes);
    }
}

void ry_block_elementwise(RyBlock *block, const char *name, double elements, double forward_traffic,
                          double backward_traffic)
{
    add_passes(block, name, elements, (double[]){forward_traffic, backward_traffic}, 1);
}

void ry_block_fusible(RyBlock *block, const char *name, double elements, double forward_traffic,
                      double backward_traffic)
{
    add_passes(block, name, elements, (double[]){forward_traffic, backward_traffic},
               block->stack->fuses_elementwise ? 1 : block->stack->eager_passes);
}

void ry_block_weights(RyBlock *block, double elements, gboolean replicated)
{
    block->weights.all[block->forward.part] += elements;
    block->weights.replicated += replicated ? elements : 0;
    ry_block_begin_operator(block, NULL);
    ry_script_add(&block->forward, RY_MARK_WEIGHTS_NEEDED)->elements = elements;
    RyAction *ready = ry_script_add(&block->backward, RY_MARK_GRADIENTS_READY);
    ready->elements = elements;
    ready->is_weight_gradient = TRUE;
}

void ry_block_norm(RyBlock *block, double rows, double width)
{
    ry_block_weights(block, ry_model_norm_parameters(block->model, width), TRUE);
    /* Backward reads the input and the gradient and writes one, then reads both for the scale's. */
    ry_block_fusible(block, "norm", rows * width, 2, 5);
    ry_block_save(block, rows * width * block->model->value_bytes);
}

void ry_block_residual(RyBlock *block)
{
    double elements = ry_block_own_tokens(block) * block->model->hidden;
    gboolean dropout = block->stack->has_dropout;
    double mask = dropout ? 1 / block->model->value_bytes : 0;
    /* Backward adds the two branches' gradients, after undoing any dropout. */
    ry_block_elementwise(block, "residual", elements, 3 + mask, 3 + (dropout ? 2 + mask : 0));
    ry_block_save(block, dropout ? elements : 0);
}

void ry_block_exchange(RyBlock *block, RySlot slot, RyOperation forward, RyOperation backward,
                       double bytes)
{
    ry_block_begin_operator(block, "collective");
    ry_block_collective(block, &block->forward, slot, (RyMessage){forward, bytes});
    ry_block_collective(block, &block->backward, slot, (RyMessage){backward, bytes});
}

void ry_block_share(RyBlock *block, double bytes)
{
    if (block->plan->sequence_parallel) {
        ry_block_exchange(block, RY_SLOT_TP, RY_ALL_GATHER, RY_REDUCE_SCATTER, bytes);
        return;
    }
    ry_block_begin_operator(block, "collective");
    ry_block_collective(block, &block->backward, RY_SLOT_TP, (RyMessage){RY_ALL_REDUCE, bytes});
}
