#include "workload/buffers.h"

#include <math.h>

#include "workload/layers/ends.h"
#include "workload/model_state.h"
#include "workload/sharding/sharding.h"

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

/* The output layer's unused gradient, which has a shape of its own. */
static double output_gradients(const RyWork *work, const RyChunkWork *chunk)
{
    gboolean is_last = chunk->place.stage + 1 == ry_schedule_stage_count(&work->plan);
    return is_last && work->platform->stack.fuses_accumulation
               ? ry_ends_table_elements(work->model, &work->plan)
               : 0;
}

/* Where no GEMM accumulates, all the 16-bit gradients wait for the end of a backward pass to be
 * added, in the room that its activations have left. FSDP takes a layer's at once. */
static gboolean all_gradients_wait(const RyWork *work)
{
    return work->model->gradient_bytes > work->model->value_bytes &&
           !work->platform->stack.fuses_accumulation && !ry_stages_gradients(work) &&
           !work->sharding->shards[RY_MEMORY_GRADIENTS] && work->sharding != &RY_DEFERRED_FSDP;
}

/* Of the 16-bit gradients that autograd holds beside the rank's own buffer. */
static double autograd_bytes(const RyWork *work, const RyRankWork *rank)
{
    double value = work->model->value_bytes;
    gboolean is_widened = work->model->gradient_bytes > value;
    gboolean is_sharded = work->sharding->shards[RY_MEMORY_GRADIENTS];
    if (ry_stages_gradients(work))
        return ry_weights_count(&rank->weights) * value;
    if (is_sharded && !is_widened)
        return 0; /* they are what FSDP sends, and among its buffers */
    double layer = 0;
    double output = 0;
    double beyond_activations = ry_weights_count(&rank->weights) * value;
    for (const RyChunkWork *chunk = rank->chunks; chunk < rank->chunks + work->chunk_count;
         chunk++) {
        layer = MAX(layer, layer_gradients(work, chunk) * value);
        output = MAX(output, output_gradients(work, chunk) * value);
        beyond_activations -= chunk->saved_bytes;
    }
    return all_gradients_wait(work) ? MAX(layer, beyond_activations) : layer + output;
}

double ry_buffers_cached_casts(const RyWork *work, const RyRankWork *rank)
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

double ry_buffers_logit_bytes(const RyWork *work, const RyRankWork *rank)
{
    const RyPlan *plan = &work->plan;
    if (!work->platform->stack.keeps_logits || plan->pp == 1)
        return 0;
    double heads = 0;
    for (const RyChunkWork *chunk = rank->chunks; chunk < rank->chunks + work->chunk_count; chunk++)
        heads += chunk->place.stage + 1 == ry_schedule_stage_count(plan);
    return heads * ry_schedule_turns(plan) * ry_block_tokens(work->blocks->pdata[0]) *
           ry_model_padded_vocab(work->model, plan->tp) / plan->tp * work->model->value_bytes;
}

/* Above stage 1 DeepSpeed fills one bucket while it sends another, from a flat copy. */
static double zero_bucket_bytes(const RyWork *work)
{
    double buckets = !ry_has_zero_buckets(work) ? 0 : work->plan.zero == 1 ? 1 : 3;
    return buckets * work->platform->stack.zero_bucket_elements * work->model->value_bytes;
}

double ry_buffers_free_in_update(const RyWork *work, const RyRankWork *rank)
{
    return zero_bucket_bytes(work) + (all_gradients_wait(work) ? autograd_bytes(work, rank) : 0);
}

double ry_buffers_bytes(const RyWork *work, const RyRankWork *rank)
{
    return autograd_bytes(work, rank) + zero_bucket_bytes(work) +
           ry_buffers_cached_casts(work, rank) * ry_model_state_quantized_bytes(work) +
           receive_buffer_bytes(work, rank) + ry_buffers_logit_bytes(work, rank) +
           (work->sharding->buffer_bytes ? work->sharding->buffer_bytes(work, rank) : 0);
}

/* HybridEP makes room for all the group's tokens, with a probability for each expert in the domain,
 * and for three copies of a rank's tokens from each other domain. Its group is taken to fill as few
 * domains as it can. */
static double hybridep_bytes(const RyWork *work, double tokens)
{
    enum { NETWORK_COPIES = 3 };
    const RyMoe *moe = &work->model->moe;
    double ranks = ry_group_size(&work->plan, RY_SLOT_EXPERTS);
    if (moe->experts == 0 || work->plan.dispatcher != RY_DISPATCH_HYBRIDEP || ranks == 1)
        return 0;
    double domains = ceil(ranks / work->platform->domain_gpus);
    double token_bytes = moe->width * work->model->value_bytes;
    double probability_bytes = RY_FP32_BYTES * moe->experts * work->plan.etp / domains;
    return tokens * (ranks * (token_bytes + probability_bytes) +
                     NETWORK_COPIES * (domains - 1) * token_bytes);
}

/* `span` is the GPUs from the group's first to its last. */
static guint near_peers(const RyWork *work, guint size, guint span)
{
    return work->platform->has_nvswitch && span <= work->platform->domain_gpus ? size - 1 : 0;
}

guint ry_buffers_peers(const RyWork *work)
{
    const RyModel *model = work->model;
    const RyPlan *plan = &work->plan;
    gboolean trades_tokens = model->moe.experts > 0 && plan->dispatcher == RY_DISPATCH_ALLTOALL;
    gboolean trades_heads =
        (plan->cp_exchange == RY_CP_ALLTOALL && ry_model_has_dense_attention(model)) ||
        ry_model_has(model, RY_WITH_MAMBA) || ry_model_has(model, RY_WITH_DELTA_NET);
    return (trades_tokens ? near_peers(work, plan->ep, plan->ep * plan->etp) : 0) +
           (trades_heads ? near_peers(work, plan->cp, plan->cp * plan->tp) : 0);
}

/* Transformer Engine has one for each GEMM that it overlaps, in each pass. */
static double overlap_bytes(const RyWork *work)
{
    const double gather_share = 2.0 / 3;
    const RyPlan *plan = &work->plan;
    const RyStack *stack = &work->platform->stack;
    if (!plan->tp_overlap || plan->tp == 1)
        return 0;
    double value = work->model->value_bytes;
    double gathered = work->model->precision == RY_FP8 && stack->quantizes_gathers ? 1 : value;
    return stack->overlap_buffers * ry_block_stream_bytes(work->blocks->pdata[0]) *
           (1 - gather_share + gather_share * gathered / value);
}

double ry_buffers_runtime_bytes(const RyWork *work)
{
    return hybridep_bytes(work, ry_block_own_tokens(work->blocks->pdata[0])) +
           ry_buffers_peers(work) * work->platform->stack.peer_bytes + overlap_bytes(work);
}
