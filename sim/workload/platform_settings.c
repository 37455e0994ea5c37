#include "workload/platform.h"

static gboolean is_fused(const RyScenario *settings, RySetting when)
{
    return ry_count(settings, when) == RY_FUSED_ALWAYS ||
           (ry_count(settings, when) == RY_FUSED_COMPILED &&
            ry_flag(settings, RY_SOFTWARE_COMPILE));
}

static void read_host_times(RyStack *stack, const RyScenario *settings)
{
    gboolean has_graph_time = ry_count(settings, RY_SOFTWARE_CUDA_GRAPHS) == RY_GRAPHS_STEP &&
                              ry_is_set(settings, RY_SOFTWARE_GRAPH_STEP_TIME);
    stack->launch_s = ry_number(settings, RY_SOFTWARE_LAUNCH_TIME);
    stack->handoff_s = ry_number(settings, RY_SOFTWARE_HANDOFF_TIME);
    stack->sharding_s = ry_number(settings, RY_SOFTWARE_SHARDING_TIME);
    stack->backward_launch = ry_number(settings, RY_SOFTWARE_BACKWARD_LAUNCH);
    stack->expert_launch = ry_number(settings, RY_SOFTWARE_EXPERT_LAUNCH);
    stack->launch_gap_s = ry_number(settings, RY_SOFTWARE_LAUNCH_GAP);
    stack->collective_launch = ry_number(settings, RY_SOFTWARE_COLLECTIVE_LAUNCH);
    stack->overlap_launch = ry_number(settings, RY_SOFTWARE_OVERLAP_LAUNCH);
    stack->graph_launch = ry_number(settings, RY_SOFTWARE_GRAPH_LAUNCH);
    stack->routing_s = ry_number(settings, RY_SOFTWARE_ROUTING_TIME);
    stack->pass_s = ry_number(settings, RY_SOFTWARE_PASS_TIME);
    stack->send_s = ry_number(settings, RY_SOFTWARE_SEND_TIME);
    stack->step_s =
        ry_number(settings, has_graph_time ? RY_SOFTWARE_GRAPH_STEP_TIME : RY_SOFTWARE_STEP_TIME);
    stack->step_jitter = ry_number(settings, RY_SOFTWARE_STEP_JITTER);
    stack->has_graph_step_time = has_graph_time;
}

static void read_sharding(RyStack *stack, const RyScenario *settings)
{
    stack->weight_gathers = ry_count(settings, RY_SOFTWARE_WEIGHT_GATHERS);
    stack->flattens_gathers = ry_flag(settings, RY_SOFTWARE_FLAT_GATHERS);
    stack->scatters_gradients = ry_flag(settings, RY_SOFTWARE_SCATTER_GRADIENTS);
    stack->defers_reduction = ry_flag(settings, RY_SOFTWARE_DEFERRED_REDUCTION);
    stack->flattens_gradients = ry_flag(settings, RY_SOFTWARE_FLAT_GRADIENTS);
    stack->stages_gradients = ry_flag(settings, RY_SOFTWARE_STAGED_GRADIENTS);
    stack->zero_bucket_elements = ry_number(settings, RY_SOFTWARE_ZERO_BUCKET);
    stack->narrows_reductions = ry_flag(settings, RY_SOFTWARE_NARROW_REDUCTIONS);
    stack->has_double_buffer = ry_flag(settings, RY_SOFTWARE_DOUBLE_BUFFER);
    stack->sums_replicas_late = ry_flag(settings, RY_SOFTWARE_LATE_REPLICA_SUMS);
    stack->copies_shards = ry_flag(settings, RY_SOFTWARE_SHARD_COPIES);
    stack->has_replica_buffers = ry_flag(settings, RY_SOFTWARE_REPLICA_BUFFERS);
    stack->copies_buckets = ry_flag(settings, RY_SOFTWARE_COPIED_BUCKETS);
    stack->shards_bf16_pipeline = ry_flag(settings, RY_SOFTWARE_SHARDED_BF16_PIPELINE);
    stack->pads_shards = ry_flag(settings, RY_SOFTWARE_PADDED_SHARDS);
    stack->keeps_remainders = ry_flag(settings, RY_SOFTWARE_WEIGHT_REMAINDERS);
    stack->has_fp32_shards = ry_flag(settings, RY_SOFTWARE_FP32_SHARDS);
}

/* Transformer Engine's fused kernels take no fp32, where PyTorch has one that does. */
static gboolean can_fuse_attention(const RyGpu *gpu, const RyScenario *settings)
{
    return ry_gpu_is_ampere_or_later(gpu) &&
           !(ry_count(settings, RY_SOFTWARE_FRAMEWORK) == RY_MEGATRON &&
             ry_count(settings, RY_TRAINING_PRECISION) == RY_FP32);
}

static RyStack read_stack(const RyGpu *gpu, const RyScenario *settings)
{
    RyAttentionKernel attention = ry_count(settings, RY_SOFTWARE_ATTENTION_KERNEL);
    RyLossKernel loss = ry_count(settings, RY_SOFTWARE_LOSS_KERNEL);
    gboolean can_fuse = can_fuse_attention(gpu, settings);
    RyStack stack = {
        .can_fuse_attention = can_fuse,
        .fuses_attention = can_fuse && ry_flag(settings, RY_SOFTWARE_FLASH_ATTENTION),
        .graphs = ry_count(settings, RY_SOFTWARE_CUDA_GRAPHS),
        .is_compiled = ry_flag(settings, RY_SOFTWARE_COMPILE),
        .fuses_elementwise = is_fused(settings, RY_SOFTWARE_FUSED_ELEMENTWISE),
        .compiles_elementwise =
            ry_flag(settings, RY_SOFTWARE_COMPILE) &&
            ry_count(settings, RY_SOFTWARE_FUSED_ELEMENTWISE) == RY_FUSED_COMPILED,
        .fuses_loss = is_fused(settings, RY_SOFTWARE_FUSED_LOSS),
        .fuses_norms = ry_flag(settings, RY_SOFTWARE_FUSED_NORMS),
        .fuses_router = ry_flag(settings, RY_SOFTWARE_FUSED_ROUTER),
        .fuses_experts = ry_flag(settings, RY_SOFTWARE_FUSED_EXPERTS),
        .fuses_probs = ry_flag(settings, RY_SOFTWARE_FUSED_PROBS),
        .copies_to_pad = ry_flag(settings, RY_SOFTWARE_PADDING_COPIES),
        .fixes_expert_buffers = ry_flag(settings, RY_SOFTWARE_FIXED_EXPERT_BUFFERS),
        .gathers_early = ry_flag(settings, RY_SOFTWARE_EARLY_GATHERS),
        .keeps_logits = ry_flag(settings, RY_SOFTWARE_KEPT_LOGITS),
        .caches_casts = ry_flag(settings, RY_SOFTWARE_CACHED_CASTS),
        .quantizes_gathers = ry_flag(settings, RY_SOFTWARE_QUANTIZED_GATHERS),
        .loss_chunks = ry_count(settings, RY_SOFTWARE_LOSS_CHUNKS),
        .has_ampere_attention = attention == RY_ATTENTION_AMPERE ||
                                (attention != RY_ATTENTION_BEST && !ry_gpu_has_microscaling(gpu)),
        .repeats_kv = ry_flag(settings, RY_SOFTWARE_REPEAT_KV),
        .regathers_kv = ry_flag(settings, RY_SOFTWARE_REGATHER_KV),
        .selective = ry_count(settings, RY_SOFTWARE_SELECTIVE),
        .recompute_stops_early = ry_flag(settings, RY_SOFTWARE_RECOMPUTE_STOPS_EARLY),
        .keeps_collectives = is_fused(settings, RY_SOFTWARE_KEPT_COLLECTIVES),
        .has_dropout = ry_flag(settings, RY_SOFTWARE_DROPOUT),
        .fuses_accumulation = ry_flag(settings, RY_SOFTWARE_FUSED_ACCUMULATION),
        .overlaps_all_reduce = ry_flag(settings, RY_SOFTWARE_ASYNC_ALL_REDUCE),
        .overlaps_tp_backward = ry_flag(settings, RY_SOFTWARE_TP_BACKWARD_OVERLAP),
        .is_batch_first = ry_flag(settings, RY_SOFTWARE_BATCH_FIRST),
        .syncs_passes = ry_flag(settings, RY_SOFTWARE_SYNCED_PASSES),
        .overlaps_sends = ry_flag(settings, RY_SOFTWARE_P2P_OVERLAP),
        .awaits_forwards = ry_flag(settings, RY_SOFTWARE_AWAITED_FORWARDS),
        .scatters_sends = ry_flag(settings, RY_SOFTWARE_SCATTER_GATHER),
        .keeps_sends = ry_flag(settings, RY_SOFTWARE_KEPT_SENDS),
        .has_static_receives = ry_flag(settings, RY_SOFTWARE_STATIC_RECEIVES),
        .gemm_speed = ry_number(settings, RY_SOFTWARE_GEMM_SPEED),
        .grouped_gemm_speed = ry_number(settings, RY_SOFTWARE_GROUPED_GEMM_SPEED),
        .attention_speed = ry_number(settings, RY_SOFTWARE_ATTENTION_SPEED),
        .attention_backward_speed = ry_number(settings, RY_SOFTWARE_ATTENTION_BACKWARD_SPEED),
        .streaming = {ry_number(settings, RY_SOFTWARE_MEMORY_EFFICIENCY),
                      ry_limit(settings, RY_SOFTWARE_SM_BANDWIDTH),
                      ry_number(settings, RY_SOFTWARE_CACHE_SHARE)},
        .eager_passes = ry_number(settings, RY_SOFTWARE_EAGER_PASSES),
        .softmax_passes = ry_number(settings, RY_SOFTWARE_SOFTMAX_PASSES),
        .score_s = ry_number(settings, RY_SOFTWARE_SCORE_TIME),
        .loss_passes = ry_number(settings, RY_SOFTWARE_LOSS_PASSES),
        .cast_passes = ry_number(settings, RY_SOFTWARE_CAST_PASSES),
        .permute_passes = ry_number(settings, RY_SOFTWARE_PERMUTE_PASSES),
        .loss_kernel = loss,
        .has_in_place_loss = loss == RY_LOSS_ENGINE && ry_flag(settings, RY_SOFTWARE_IN_PLACE_LOSS),
        .eager_loss_bytes = ry_number(settings, RY_SOFTWARE_EAGER_LOSS_BYTES),
        .peer_bytes = ry_number(settings, RY_SOFTWARE_PEER_MEMORY),
        .overlap_buffers = ry_number(settings, RY_SOFTWARE_OVERLAP_BUFFERS),
        .runtime = {ry_number(settings, RY_SOFTWARE_FRAGMENTATION),
                    ry_number(settings, RY_SOFTWARE_CONTEXT_MEMORY),
                    ry_number(settings, RY_SOFTWARE_COMMUNICATOR_MEMORY)},
    };
    read_sharding(&stack, settings);
    read_host_times(&stack, settings);
    return stack;
}

RyPlatform ry_platform_read(const RyGpu *gpu, const RyScenario *settings)
{
    RySite site = {.is_sustained = ry_flag(settings, RY_SOFTWARE_SUSTAINED),
                   .compute_speed = ry_number(settings, RY_SOFTWARE_COMPUTE_SPEED),
                   .host_speed = ry_number(settings, RY_SOFTWARE_HOST_SPEED),
                   .gpu_spread = ry_number(settings, RY_SOFTWARE_GPU_SPREAD),
                   .host_spread = ry_number(settings, RY_SOFTWARE_HOST_SPREAD),
                   .host_memory_bandwidth = ry_number(settings, RY_NODE_HOST_MEMORY_BANDWIDTH) /
                                            ry_number(settings, RY_NODE_GPUS)};
    return (RyPlatform){gpu, read_stack(gpu, settings), site, ry_count(settings, RY_NVLINK_DOMAIN),
                        ry_count(settings, RY_NVLINK_WIRING) == RY_NVSWITCH};
}
