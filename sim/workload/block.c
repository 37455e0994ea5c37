#include "workload/block.h"

#include <gsl/gsl_cdf.h>

#include "base/numbers.h"

double ry_block_speed(const RyModel *model, const RyPlan *plan)
{
    /* Blom's estimate of the largest of n normal values. */
    double slowest = gsl_cdf_ugaussian_Pinv((plan->gpus - 0.375) / (plan->gpus + 0.25));
    return ry_number(model->settings, RY_SOFTWARE_COMPUTE_SPEED) /
           (1 + slowest * ry_number(model->settings, RY_SOFTWARE_GPU_SPREAD));
}

RyBlock *ry_block_new(const RyModel *model, const RyPlan *plan)
{
    RyBlock *block = g_new0(RyBlock, 1);
    block->model = model;
    block->plan = plan;
    block->speed = ry_block_speed(model, plan);
    block->forward = ry_script_new(&block->tickets);
    block->backward = ry_script_new(&block->tickets);
    return block;
}

void ry_block_free(RyBlock *block)
{
    ry_script_clear(&block->forward);
    ry_script_clear(&block->backward);
    g_free(block);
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

void ry_block_save(RyBlock *block, double bytes)
{
    block->saved[block->forward.of_experts] += bytes;
}

double ry_block_tensor_core_s(const RyBlock *block, double burst_s)
{
    const RyScenario *settings = block->model->settings;
    return ry_flag(settings, RY_SOFTWARE_SUSTAINED)
               ? burst_s / ry_number(settings, RY_GPU_SUSTAINED_CLOCK)
               : burst_s;
}

double ry_block_gemm_s(const RyBlock *block, RyGemm gemm)
{
    const RyScenario *settings = block->model->settings;
    return ry_block_tensor_core_s(block, ry_kernel_gemm(settings, gemm)) /
           ry_number(settings, RY_SOFTWARE_GEMM_SPEED);
}

void ry_block_kernels(const RyBlock *block, RyScript *script, double seconds, double count)
{
    const RyScenario *settings = block->model->settings;
    ry_script_compute(script, RY_TIME_COMPUTE, seconds / block->speed,
                      count * ry_number(settings, RY_SOFTWARE_LAUNCH_TIME));
}

void ry_block_stream(const RyBlock *block, RyScript *script, double bytes)
{
    if (bytes > 0)
        ry_block_kernels(block, script, ry_kernel_stream(block->model->settings, bytes), 1);
}

void ry_block_elementwise(RyBlock *block, double elements, double forward_traffic,
                          double backward_traffic)
{
    double bytes = elements * block->model->value_bytes;
    ry_block_next(block);
    ry_block_stream(block, &block->forward, bytes * forward_traffic);
    ry_block_stream(block, &block->backward, bytes * backward_traffic);
}

void ry_block_weights(RyBlock *block, double elements, gboolean replicated)
{
    block->weights[block->forward.of_experts] += elements;
    block->replicated += replicated ? elements : 0;
    ry_block_next(block);
    ry_script_mark(&block->forward, RY_MARK_WEIGHTS_NEEDED, elements);
    block->backward.deferrable = TRUE;
    ry_script_mark(&block->backward, RY_MARK_GRADIENTS_READY, elements);
    block->backward.deferrable = FALSE;
}

void ry_block_norm(RyBlock *block, double rows, double width)
{
    ry_block_weights(block, width * (block->model->bias ? 2 : 1), TRUE);
    /* Backward reads the input and the gradient and writes one, then reads both for the scale's. */
    ry_block_elementwise(block, rows * width, 2, 5);
    ry_block_save(block, rows * width * block->model->value_bytes);
}

gboolean ry_block_repeats_activations(const RyBlock *block)
{
    const RyScenario *settings = block->model->settings;
    return block->plan->recompute == RY_RECOMPUTE_SELECTIVE &&
           ry_flag(settings, RY_SOFTWARE_FLASH_ATTENTION) &&
           g_str_equal(ry_text(settings, RY_SOFTWARE_SELECTIVE), "activations");
}

void ry_block_discard_output(RyBlock *block, double elements, double traffic)
{
    if (!ry_block_repeats_activations(block))
        return;
    const RyModel *model = block->model;
    guint32 tickets = 0;
    g_auto(RyScript) again = ry_script_new(&tickets);
    again.of_experts = block->forward.of_experts;
    ry_block_stream(block, &again, elements * traffic * model->value_bytes);
    ry_block_next(block);
    ry_script_replay(&block->backward, &again, again.actions->len);
    double bytes = elements * (model->precision == RY_FP8 ? 1 : model->value_bytes);
    ry_block_save(block, -bytes);
    block->working_bytes += bytes;
}

void ry_block_input_norm(RyBlock *block)
{
    double tokens = ry_block_own_tokens(block);
    ry_block_norm(block, tokens, block->model->hidden);
    ry_block_discard_output(block, tokens * block->model->hidden, 2);
}

void ry_block_residual(RyBlock *block)
{
    double elements = ry_block_own_tokens(block) * block->model->hidden;
    gboolean dropout = ry_flag(block->model->settings, RY_SOFTWARE_DROPOUT);
    double mask = dropout ? 1 / block->model->value_bytes : 0;
    /* Backward adds the two branches' gradients, after undoing any dropout. */
    ry_block_elementwise(block, elements, 3 + mask, 3 + (dropout ? 2 + mask : 0));
    ry_block_save(block, dropout ? elements : 0);
}

static void exchange(const RyBlock *block, RyScript *script, RySlot slot, RyMessage message)
{
    RyAction wait = {.kind = RY_DO_WAIT, .yields = ry_slot_dimension(slot) == RY_TIME_EP};
    wait.ticket = ry_script_post(script, block->plan, slot, 0, message);
    if (wait.ticket == RY_NONE)
        return;
    ry_script_add(script, wait);
    ry_block_kernels(block, script, 0, 1); /* a collective is launched like any kernel */
}

void ry_block_exchange(RyBlock *block, RySlot slot, RyOperation forward, RyOperation backward,
                       double bytes)
{
    ry_block_next(block);
    exchange(block, &block->forward, slot, (RyMessage){forward, bytes});
    exchange(block, &block->backward, slot, (RyMessage){backward, bytes});
}

void ry_block_recompute(RyBlock *block)
{
    ry_block_next(block);
    gboolean stops_early = block->last_input_made > 0 &&
                           ry_flag(block->model->settings, RY_SOFTWARE_RECOMPUTE_STOPS_EARLY);
    ry_script_replay(&block->backward, &block->forward,
                     stops_early ? block->last_input_made : block->forward.actions->len);
    block->working_bytes += block->saved[RY_SCALE_DENSE] + block->saved[RY_SCALE_EXPERTS];
    block->saved[RY_SCALE_DENSE] =
        ry_block_own_tokens(block) * block->model->hidden * block->model->value_bytes;
    block->saved[RY_SCALE_EXPERTS] = 0;
}
