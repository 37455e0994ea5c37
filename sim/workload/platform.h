/* What a workload runs on. A stack is what a framework does on any cluster, and a site is how fast
 * one cluster turned out, so that a site's calibration can carry from one stack to another. The
 * settings of the software element say what each member means. */
#pragma once

#include "hardware/kernel.h"
#include "step/step.h"

typedef struct {
    RyCudaGraphs graphs;
    gboolean can_fuse_attention; /* on this GPU and in this format, if asked to */
    gboolean is_compiled, fuses_attention, fuses_elementwise, fuses_loss;
    gboolean compiles_elementwise; /* so it fuses even what no kernel was written for */
    gboolean fuses_norms, fuses_router, fuses_experts, fuses_probs, fuses_accumulation;
    gboolean caches_casts, quantizes_gathers, copies_to_pad, fixes_expert_buffers;
    guint loss_chunks;
    gboolean has_ampere_attention; /* on this GPU */
    gboolean repeats_kv, regathers_kv;
    RyWeightGathers weight_gathers;
    RySelective selective;
    gboolean recompute_stops_early, keeps_collectives, has_dropout;
    gboolean overlaps_tp_backward, overlaps_all_reduce, gathers_early, is_batch_first;
    gboolean scatters_gradients, defers_reduction, narrows_reductions, has_double_buffer;
    gboolean shards_bf16_pipeline, pads_shards, has_fp32_shards, keeps_remainders;
    gboolean copies_buckets, has_replica_buffers, sums_replicas_late, flattens_gathers,
        keeps_logits, copies_shards;
    gboolean flattens_gradients, stages_gradients;
    gboolean syncs_passes;
    gboolean overlaps_sends, awaits_forwards, scatters_sends, has_static_receives, keeps_sends;

    /* Its kernels, against the benchmarked ones. */
    double gemm_speed, grouped_gemm_speed;
    double attention_speed, attention_backward_speed;
    RyStreaming streaming;
    double eager_passes, softmax_passes, cast_passes, permute_passes;
    double score_s;

    /* Its time on the host. */
    double launch_s, launch_gap_s, handoff_s, sharding_s;
    double backward_launch, collective_launch, expert_launch, overlap_launch, graph_launch;
    double routing_s, pass_s, send_s, step_s, step_jitter;
    gboolean has_graph_step_time; /* so that is its step_s */

    RyLossKernel loss_kernel;
    gboolean has_in_place_loss; /* only Transformer Engine's can be */
    double loss_passes;         /* 0 for those of its kernels */
    double eager_loss_bytes, peer_bytes, overlap_buffers, zero_bucket_elements;
    RyRuntime runtime;
} RyStack;

typedef struct {
    gboolean is_sustained; /* its tensor cores run at the GPU's sustained clock */
    double compute_speed, host_speed, gpu_spread, host_spread;
    double host_memory_bandwidth; /* one GPU's share */
} RySite;

typedef struct {
    const RyGpu *gpu; /* borrowed */
    RyStack stack;
    RySite site;
    guint domain_gpus;
    gboolean has_nvswitch;
} RyPlatform;

RyPlatform ry_platform_read(const RyGpu *gpu, const RyScenario *settings);

/* As ry_kernel_clock, where the site's runs are long ones. */
static inline double ry_platform_clock(const RyPlatform *platform, double power)
{
    return platform->site.is_sustained ? ry_kernel_clock(platform->gpu, power) : 1;
}
