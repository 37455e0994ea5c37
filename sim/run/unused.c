#include "run/unused.h"

#include "run/no_effect.h"
#include "run/settings.h"
#include "workload/buffers.h"
#include "workload/graphs.h"
#include "workload/layers/layer.h"
#include "workload/layers/linear.h"
#include "workload/model_state.h"
#include "workload/recompute.h"
#include "workload/sharding/gathers.h"
#include "workload/update.h"

typedef struct {
    gboolean is_unused;
    const char *reason;
    RySetting settings[40]; /* the list ends at 0, the scenario's name, which is never unused */
} Unused;

static void note_unused(GArray *findings, const RyJob *job, const Unused *parts, gsize count)
{
    for (const Unused *part = parts; part < parts + count; part++)
        for (const RySetting *setting = part->settings; part->is_unused && *setting; setting++)
            if (ry_job_typed(job, 0, *setting) && ry_job_chose(job, *setting))
                ry_no_effect_add(findings, NULL, *setting, part->reason);
}

static gboolean shares_kv_heads(const RyModel *model, const RyPlan *plan)
{
    return model->mla.kv_rank == 0 && MAX(ry_model_fewest_kv_heads(model), plan->tp) < model->heads;
}

static void note_unused_work(GArray *findings, const RyJob *job)
{
    const RyModel *model = &job->model;
    const RyPlan *plan = &job->plan;
    gboolean is_fused = job->platform.stack.fuses_attention;
    const Unused parts[] = {
        {model->layers > 0 && !ry_model_has_dense_layers(model) && ry_job_gave(job, RY_MOE_FFN),
         "no layer has a dense MLP; moe.ffn is the width of an expert",
         {RY_MODEL_FFN}},
        {plan->pp == 1 && model->layers > 0, "there is no pipeline", {RY_SOFTWARE_SEND_TIME}},
        {plan->pp == 1,
         "there is no pipeline",
         {RY_SOFTWARE_P2P_OVERLAP, RY_SOFTWARE_SCATTER_GATHER, RY_STAGES_ACTIVATION}},
        {plan->pp == 1 || model->layers == 0,
         "it is for a model in a pipeline",
         {RY_SOFTWARE_STATIC_RECEIVES, RY_SOFTWARE_KEPT_LOGITS}},
        {!ry_can_keep_sends(model, plan),
         "it is for a model in a pipeline with several chunks on a rank",
         {RY_SOFTWARE_KEPT_SENDS}},
        {model->layers == 0,
         "timed stages include their kernels and their host",
         {RY_GPU_MEMORY_BANDWIDTH,       RY_GPU_GEMM_EFFICIENCY,
          RY_GPU_SUSTAINED_CLOCK,        RY_SOFTWARE_FLASH_ATTENTION,
          RY_SOFTWARE_DROPOUT,           RY_SOFTWARE_GEMM_SPEED,
          RY_SOFTWARE_ATTENTION_SPEED,   RY_SOFTWARE_MEMORY_EFFICIENCY,
          RY_SOFTWARE_LAUNCH_TIME,       RY_SOFTWARE_PASS_TIME,
          RY_SOFTWARE_FUSED_ELEMENTWISE, RY_SOFTWARE_FUSED_LOSS,
          RY_SOFTWARE_LOSS_CHUNKS,       RY_SOFTWARE_FUSED_NORMS,
          RY_SOFTWARE_EAGER_PASSES,      RY_SOFTWARE_EAGER_LOSS_BYTES,
          RY_SOFTWARE_COLLECTIVE_LAUNCH, RY_SOFTWARE_GRAPH_LAUNCH,
          RY_SOFTWARE_HOST_SPEED,        RY_SOFTWARE_GPU_SPREAD,
          RY_SOFTWARE_SEND_TIME,         RY_SOFTWARE_FRAGMENTATION,
          RY_GPU_ATTENTION_SOFTMAX,      RY_GPU_ATTENTION_POWER,
          RY_SOFTWARE_SM_BANDWIDTH,      RY_SOFTWARE_LAUNCH_GAP,
          RY_SOFTWARE_STEP_JITTER,       RY_SOFTWARE_SYNCED_PASSES,
          RY_SOFTWARE_GRAPH_STEP_TIME,   RY_SOFTWARE_BACKWARD_LAUNCH,
          RY_SOFTWARE_HANDOFF_TIME,      RY_SOFTWARE_HOST_SPREAD,
          RY_SOFTWARE_CACHE_SHARE,       RY_GPU_CACHE,
          RY_SOFTWARE_SHARDING_TIME}},
        {model->layers > 0 && !job->platform.stack.can_fuse_attention,
         "attention is never fused before Ampere, nor by Megatron in fp32",
         {RY_SOFTWARE_FLASH_ATTENTION}},
        {model->layers > 0 && is_fused,
         "attention is fused",
         {RY_SOFTWARE_SOFTMAX_PASSES, RY_SOFTWARE_SCORE_TIME}},
        {model->layers > 0 && !is_fused,
         "attention is not fused",
         {RY_SOFTWARE_ATTENTION_KERNEL, RY_SOFTWARE_ATTENTION_SPEED,
          RY_SOFTWARE_ATTENTION_BACKWARD_SPEED, RY_GPU_ATTENTION_SOFTMAX, RY_GPU_ATTENTION_POWER}},
        {!shares_kv_heads(model, plan),
         "no two query heads on a rank share a key head",
         {RY_SOFTWARE_REPEAT_KV}},
        {!ry_gathers_before_latents(model, plan) && !ry_gathers_before_routing(model, plan),
         "it is for tensor parallelism with latent attention, or with alltoall, plan.ep=1 and "
         "plan.etp above 1",
         {RY_SOFTWARE_EARLY_GATHERS}},
        {plan->cp == 1 || plan->cp_exchange != RY_CP_ALLGATHER || model->layers == 0,
         "it is for context parallelism with plan.cp-exchange=allgather",
         {RY_SOFTWARE_REGATHER_KV}},
    };
    note_unused(findings, job, parts, G_N_ELEMENTS(parts));
}

static void note_unused_recompute(GArray *findings, const RyJob *job)
{
    const RyModel *model = &job->model;
    const RyPlan *plan = &job->plan;
    const Unused parts[] = {
        {plan->recompute != RY_RECOMPUTE_SELECTIVE,
         "it is for plan.recompute=selective",
         {RY_SOFTWARE_SELECTIVE}},
        {plan->recompute != RY_RECOMPUTE_FULL && plan->recompute != RY_RECOMPUTE_PER_OP,
         "it is for plan.recompute=full or per-op",
         {RY_SOFTWARE_RECOMPUTE_STOPS_EARLY}},
        {plan->recompute != RY_RECOMPUTE_PER_OP ||
             !((plan->tp > 1 && plan->sequence_parallel) ||
               (plan->ep * plan->etp > 1 && model->moe.experts > 0 &&
                !ry_plan_dispatches_without_nccl(plan))),
         "it is for plan.recompute=per-op, with sequence parallelism or NCCL's exchange of tokens",
         {RY_SOFTWARE_KEPT_COLLECTIVES}},
        {job->platform.stack.compiles_elementwise,
         "a compiled layer always stops early",
         {RY_SOFTWARE_RECOMPUTE_STOPS_EARLY}},
    };
    note_unused(findings, job, parts, G_N_ELEMENTS(parts));
}

static void note_unused_sharding(GArray *findings, const RyJob *job)
{
    const RyModel *model = &job->model;
    const gboolean *shards = job->work->sharding->shards;
    const RyPlan *plan = &job->plan;
    const Unused parts[] = {
        {plan->pp == 1 || plan->zero != 2,
         "it is for plan.zero=2 in a pipeline",
         {RY_SOFTWARE_DEFERRED_REDUCTION}},
        {!shards[RY_MEMORY_GRADIENTS],
         "it is for plan.zero 2 or 3, where each microbatch is reduced",
         {RY_SOFTWARE_FP32_SHARDS}},
        {!shards[RY_MEMORY_GRADIENTS] && !ry_copies_shards(job->work),
         "it is for plan.zero 2 or 3, where each microbatch is reduced",
         {RY_SOFTWARE_SHARDING_TIME}},
        {!ry_can_copy_shards(job->work),
         "it is for a model whose gradients are reduced in each microbatch, or are not sharded and "
         "have no pipeline",
         {RY_SOFTWARE_SHARD_COPIES}},
        {!ry_gathers_once(job->work) || !plan->dp_overlap,
         "it is for plan.dp-overlap, where sharded weights are gathered once a step",
         {RY_SOFTWARE_WEIGHT_GATHERS}},
        {!shards[RY_MEMORY_OPTIMIZER] || shards[RY_MEMORY_WEIGHTS],
         "it is for plan.zero 1 or 2",
         {RY_SOFTWARE_SCATTER_GRADIENTS}},
        {model->layers == 0 || model->gradient_bytes <= model->value_bytes ||
             (plan->dp * plan->cp == 1 && plan->edp == 1 &&
              !(shards[RY_MEMORY_GRADIENTS] && ry_copies_shards(job->work))),
         "it is for fp32 gradients of 16-bit weights, which replicas sum",
         {RY_SOFTWARE_NARROW_REDUCTIONS}},
        {!shards[RY_MEMORY_GRADIENTS] || plan->dense_shards == 1 || model->layers == 0,
         "no microbatch's gradients are scattered",
         {RY_SOFTWARE_DOUBLE_BUFFER}},
        {!ry_is_plain_bf16_pipeline(model, plan),
         "it is for a pipeline in bf16 with plan.zero=0",
         {RY_SOFTWARE_SHARDED_BF16_PIPELINE}},
        {!ry_all_reduces_in_buckets(job->work),
         "no gradients are all-reduced beside the backward pass",
         {RY_SOFTWARE_COPIED_BUCKETS}},
        {!shards[RY_MEMORY_GRADIENTS] || ry_plan_shard_copies(plan) == 1,
         "it is for plan.shard-size with plan.zero 2 or 3",
         {RY_SOFTWARE_LATE_REPLICA_SUMS}},
        {!ry_accumulates_across_replicas(job->work) || model->layers == 0,
         "no sharded gradients add up across copies from one microbatch to the next",
         {RY_SOFTWARE_REPLICA_BUFFERS}},
    };
    note_unused(findings, job, parts, G_N_ELEMENTS(parts));
}

static void note_unused_update(GArray *findings, const RyJob *job)
{
    const RyModel *model = &job->model;
    const RyPlan *plan = &job->plan;
    const Unused parts[] = {
        {job->work->sharding != &RY_ZERO_1 || plan->dense_shards == 1 || model->layers == 0,
         "it is for a sharded optimizer whose gradients are all-reduced",
         {RY_SOFTWARE_FLAT_GATHERS}},
        {model->gradient_bytes == RY_FP32_BYTES || model->layers == 0,
         "it is for a model with 16-bit gradients",
         {RY_SOFTWARE_NARROW_UPDATES}},
        {model->layers == 0 || !ry_can_flatten_gradients(job->work),
         "no update on the GPU widens 16-bit gradients below plan.zero=3",
         {RY_SOFTWARE_FLAT_GRADIENTS}},
        {!ry_can_stage_gradients(job->work),
         "it is for fp32 gradients below plan.zero=2, or a bf16 pipeline with plan.zero=0",
         {RY_SOFTWARE_STAGED_GRADIENTS}},
        {!ry_has_zero_buckets(job->work),
         "it is for a model with plan.zero 1 or more, whose gradients are not staged",
         {RY_SOFTWARE_ZERO_BUCKET}},
        {!model->optimizer->gemms || plan->zero != 1 || !job->platform.stack.scatters_gradients,
         "it is for Muon with plan.zero=1 and software.scatter-gradients",
         {RY_SOFTWARE_PADDED_SHARDS}},
        {!ry_can_keep_remainders(model, plan) && !ry_can_spare_widening(job->work),
         "it is for 16-bit moments on the GPU, with bf16 weights and plan.zero=1, or with 16-bit "
         "gradients outside FP8",
         {RY_SOFTWARE_WEIGHT_REMAINDERS}},
        {plan->tp == 1 || job->model.layers == 0,
         "there is no tensor traffic",
         {RY_SOFTWARE_TP_BACKWARD_OVERLAP, RY_SOFTWARE_BATCH_FIRST}},
        {plan->tp == 1 || job->model.layers == 0 || plan->sequence_parallel ||
             !job->platform.stack.overlaps_tp_backward,
         "it is for software.tp-backward-overlap with tp and no sequence parallelism",
         {RY_SOFTWARE_ASYNC_ALL_REDUCE}},
        {plan->tp > 1 && job->model.layers > 0 &&
             (plan->micro_batch == 1 || !plan->sequence_parallel),
         "it is for sequence parallelism with a micro-batch above 1",
         {RY_SOFTWARE_BATCH_FIRST}},
        {!plan->moe_overlap || plan->schedule->always_pairs,
         "it is for plan.moe-overlap=true, outside DualPipe",
         {RY_SOFTWARE_OVERLAP_LAUNCH}},
        {!plan->offloads_optimizer,
         "it is for plan.offload-optimizer=true",
         {RY_NODE_HOST_MEMORY_BANDWIDTH}},
    };
    note_unused(findings, job, parts, G_N_ELEMENTS(parts));
}

static void note_unused_experts(GArray *findings, const RyJobResult *result)
{
    const RyJob *job = result->job;
    const RyModel *model = &job->model;
    gboolean has_experts = model->moe.experts > 0;
    gboolean is_deepep = job->plan.dispatcher == RY_DISPATCH_DEEPEP;
    gboolean is_hybridep = job->plan.dispatcher == RY_DISPATCH_HYBRIDEP;
    const RySpread *spread = &result->spread[RY_SLOT_EXPERTS];
    const Unused parts[] = {
        {!has_experts,
         "the model has no experts",
         {RY_SOFTWARE_GROUPED_GEMM_SPEED, RY_SOFTWARE_PERMUTE_PASSES, RY_SOFTWARE_EXPERT_LAUNCH,
          RY_SOFTWARE_ROUTING_TIME, RY_SOFTWARE_FUSED_ROUTER, RY_SOFTWARE_FUSED_EXPERTS,
          RY_SOFTWARE_FUSED_PROBS, RY_SOFTWARE_DEEPEP_SMS, RY_SOFTWARE_DEEPEP_EFFICIENCY,
          RY_SOFTWARE_HYBRIDEP_SMS, RY_SOFTWARE_HYBRIDEP_NETWORK_SMS}},
        {has_experts && !is_deepep && !is_hybridep,
         "this dispatcher sends a copy to each expert, wherever it is",
         {RY_MOE_GROUPS, RY_MOE_GROUP_TOP_K}},
        {has_experts && !is_deepep,
         "it is for plan.dispatcher=deepep",
         {RY_SOFTWARE_DEEPEP_SMS, RY_SOFTWARE_DEEPEP_EFFICIENCY}},
        {has_experts && !is_hybridep,
         "it is for plan.dispatcher=hybridep",
         {RY_SOFTWARE_HYBRIDEP_SMS, RY_SOFTWARE_HYBRIDEP_NETWORK_SMS}},
        {has_experts && is_hybridep && spread->across_domains == 0,
         "no expert group leaves its NVLink domain",
         {RY_SOFTWARE_HYBRIDEP_NETWORK_SMS}},
        {has_experts && is_hybridep && spread->across_domains == spread->groups,
         "no expert group is inside one NVLink domain",
         {RY_SOFTWARE_HYBRIDEP_SMS}},
        {has_experts && !ry_can_fuse_experts(model, &job->plan, &job->platform.stack),
         "it is for MXFP8 and FP4, with plan.etp=1 and no recomputation of moe_act",
         {RY_SOFTWARE_FUSED_EXPERTS}},
        {!ry_experts_need_padding(model, &job->plan, &job->platform.stack),
         "it is for quantized experts whose dispatcher does not pad their tokens",
         {RY_SOFTWARE_PADDING_COPIES}},
        {!ry_graphs_hold_experts(model, &job->plan, &job->platform.stack),
         "no graph holds any experts",
         {RY_SOFTWARE_FIXED_EXPERT_BUFFERS}},
    };
    note_unused(findings, job, parts, G_N_ELEMENTS(parts));
}

static void note_unused_formats(GArray *findings, const RyJob *job)
{
    const RyModel *model = &job->model;
    const Unused parts[] = {
        {model->precision != RY_FP8, "training.precision is not fp8", {RY_GPU_FP8}},
        {!model->format,
         "no GEMM is in FP8 or FP4",
         {RY_GPU_FP8_EFFICIENCY, RY_GPU_FP8_RAMP, RY_GPU_FP8_POWER, RY_SOFTWARE_CAST_PASSES,
          RY_GPU_FP4, RY_SOFTWARE_CACHED_CASTS, RY_SOFTWARE_QUANTIZED_GATHERS}},
        {model->has_quantized_weights,
         "the weights are quantized already",
         {RY_SOFTWARE_CACHED_CASTS}},
        {model->format && !job->plan.sequence_parallel,
         "there is no sequence parallelism",
         {RY_SOFTWARE_QUANTIZED_GATHERS}},
        {model->precision != RY_FP32, "training.precision is not fp32", {RY_GPU_FP32}},
    };
    note_unused(findings, job, parts, G_N_ELEMENTS(parts));
}

static gboolean blocks_on_nccl(const RyPlan *plan)
{
    return plan->tp > 1 || (plan->cp > 1 && plan->cp_exchange != RY_CP_RING) ||
           (ry_group_size(plan, RY_SLOT_EXPERTS) > 1 && !ry_plan_dispatches_without_nccl(plan));
}

static void note_unused_stack(GArray *findings, const RyJob *job)
{
    const RyPlatform *platform = &job->platform;
    const RyStack *stack = &platform->stack;
    gboolean has_layers = job->model.layers > 0;
    gboolean follows_power = has_layers && platform->site.is_sustained;
    guint around_norms = 1U << RY_MODULE_LAYERNORM | 1U << RY_MODULE_MLP;
    const Unused parts[] = {
        {has_layers && stack->fuses_elementwise,
         "element-wise kernels are fused",
         {RY_SOFTWARE_EAGER_PASSES}},
        {has_layers && ry_ranks_in_lockstep(&job->plan) == 1,
         "no layer is split among ranks",
         {RY_SOFTWARE_HOST_SPREAD}},
        {has_layers && !blocks_on_nccl(&job->plan),
         "no layer blocks on a collective of NCCL's",
         {RY_SOFTWARE_HANDOFF_TIME}},
        {has_layers && stack->launch_s == 0,
         "software.launch-time is 0",
         {RY_SOFTWARE_BACKWARD_LAUNCH}},
        {has_layers && ry_ranks_in_lockstep(&job->plan) > 1 &&
             stack->launch_s + stack->handoff_s == 0,
         "software.launch-time is 0",
         {RY_SOFTWARE_HOST_SPREAD}},
        {has_layers && platform->gpu->cache_bytes == 0,
         "gpu.cache is 0",
         {RY_SOFTWARE_CACHE_SHARE}},
        {has_layers && stack->streaming.cache_share == 0,
         "software.cache-share is 0",
         {RY_GPU_CACHE}},
        {!has_layers || ry_buffers_peers(job->work) == 0,
         "no layer has an all-to-all of NCCL's inside one switched NVLink domain",
         {RY_SOFTWARE_PEER_MEMORY}},
        {!has_layers || !job->plan.tp_overlap || job->plan.tp == 1,
         "it is for plan.tp-overlap",
         {RY_SOFTWARE_OVERLAP_BUFFERS}},
        {job->plan.pp == 1 || !job->plan.schedule->stack_may_block || !stack->overlaps_sends,
         "it is for an interleaved pipeline with software.p2p-overlap",
         {RY_SOFTWARE_AWAITED_FORWARDS}},
        {has_layers && stack->graphs == RY_GRAPHS_NONE,
         "software.cuda-graphs is none",
         {RY_SOFTWARE_GRAPH_LAUNCH}},
        {has_layers && stack->graphs != RY_GRAPHS_STEP,
         "it is for software.cuda-graphs=step",
         {RY_SOFTWARE_GRAPH_STEP_TIME}},
        {has_layers && stack->graphs == RY_GRAPHS_STEP,
         "the step is one graph",
         {RY_SOFTWARE_SYNCED_PASSES, RY_SOFTWARE_PASS_TIME}},
        {has_layers && stack->has_graph_step_time,
         "the step is one graph, whose host time is software.graph-step-time",
         {RY_SOFTWARE_STEP_TIME}},
        {has_layers && !(ry_recompute_modules(&job->plan, stack) & around_norms),
         "neither layernorm nor mlp is recomputed",
         {RY_SOFTWARE_FUSED_NORMS}},
        {!follows_power,
         has_layers ? "without software.sustained, the clock does not follow power"
                    : RY_TIMED_KERNELS,
         {RY_GPU_POWER, RY_GPU_RATED_POWER}},
        {follows_power && platform->gpu->power_share == 1,
         "only a gpu.power below gpu.rated-power, which is the power that the GPU was defined "
         "with, moves the clock",
         {RY_GPU_POWER, RY_GPU_RATED_POWER}},
    };
    note_unused(findings, job, parts, G_N_ELEMENTS(parts));
}

static void note_unused_cut(GArray *findings, const RyJob *job)
{
    gboolean has_layers = job->model.layers > 0;
    guint stages = ry_schedule_stage_count(&job->plan);
    guint short_stages = (stages - (job->model.layers + job->model.mtp_layers) % stages) % stages;
    const Unused parts[] = {
        {!has_layers || job->plan.pp == 1 || job->plan.layout,
         "it is for a model in a pipeline with no plan.layout",
         {RY_SOFTWARE_BALANCED_STAGES}},
        {!has_layers || job->plan.layout || job->plan.balances_stages || short_stages < 2,
         "it is for two or more short stages, whose layers nothing else places",
         {RY_SOFTWARE_FRONT_HEAVY_STAGES}},
    };
    note_unused(findings, job, parts, G_N_ELEMENTS(parts));
}

static void note_unused_loss(GArray *findings, const RyJob *job)
{
    const RyStack *stack = &job->platform.stack;
    gboolean has_layers = job->model.layers > 0;
    const Unused parts[] = {
        {!has_layers || !stack->fuses_loss,
         "there is no fused loss",
         {RY_SOFTWARE_LOSS_KERNEL, RY_SOFTWARE_IN_PLACE_LOSS}},
        {stack->loss_kernel != RY_LOSS_ENGINE,
         "it is for software.loss-kernel=te",
         {RY_SOFTWARE_IN_PLACE_LOSS, RY_SOFTWARE_TE_LOSS}},
        {has_layers && stack->fuses_loss, "the loss is fused", {RY_SOFTWARE_EAGER_LOSS_BYTES}},
    };
    note_unused(findings, job, parts, G_N_ELEMENTS(parts));
}

static void note_unused_rules(GArray *findings, const RyJob *job)
{
    static const char TIMED[] = "timed stages launch under any framework";
    gboolean is_timed = job->model.layers == 0;
    const Unused parts[] = {
        {is_timed, TIMED, {RY_SOFTWARE_FRAMEWORK}},
        {job->framework.id == RY_ANY_FRAMEWORK,
         is_timed ? TIMED : "with software.framework=any, every plan launches",
         {RY_SOFTWARE_FEATURES, RY_SOFTWARE_SCHEDULES, RY_SOFTWARE_RECOMPUTES,
          RY_SOFTWARE_DISPATCHERS, RY_SOFTWARE_CP_EXCHANGES, RY_SOFTWARE_PRECISIONS,
          RY_SOFTWARE_GRAPH_SCOPES, RY_SOFTWARE_SHARDED_EXPERTS, RY_SOFTWARE_TE_LOSS}},
    };
    note_unused(findings, job, parts, G_N_ELEMENTS(parts));
}

static gboolean is_used_from(const RyRun *run, guint level)
{
    while (level < RY_MAX_LEVELS && run->levels[level].links == 0)
        level++;
    return level < RY_MAX_LEVELS;
}

static void note_unused_links(GArray *findings, const RyRun *run, const RyJobResult *result)
{
    static const RySetting OF_UPLINKS[] = {RY_TIER_OVERSUBSCRIPTION, RY_TIER_LINK_BANDWIDTH,
                                           RY_TIER_LOAD};
    const RyJob *job = result->job;
    const RyTopology *topology = job->topology;
    const Unused parts[] = {
        {result->spread[RY_SLOT_HOST].groups == 0,
         "nothing is copied to host memory",
         {RY_NODE_HOST_BANDWIDTH, RY_GPU_HOST_BANDWIDTH, RY_SOFTWARE_HOST_LINK_EFFICIENCY}},
        {run->levels[0].links == 0,
         "no traffic takes NVLink",
         {RY_NVLINK_BANDWIDTH, RY_NVLINK_LATENCY, RY_NVLINK_WIRING, RY_GPU_NVLINK_WIRING,
          RY_GPU_NVLINK_BANDWIDTH, RY_GPU_NVLINK_EFFICIENCY, RY_SOFTWARE_NVLINK_SPEED}},
        {!is_used_from(run, 1),
         "no traffic takes the network",
         {RY_NODE_NICS, RY_NODE_NIC_BANDWIDTH, RY_FABRIC_WIRING, RY_FABRIC_ROUTING,
          RY_FABRIC_EFFICIENCY, RY_COLLECTIVES_PXN, RY_SOFTWARE_NIC_EFFICIENCY,
          RY_SOFTWARE_COLLECTIVE_SPEED, RY_SOFTWARE_SWITCH_LATENCY, RY_SOFTWARE_PAT,
          RY_FABRIC_PLANES}},
        {!is_used_from(run, 1) && topology->has_distance,
         "no traffic takes the network",
         {RY_COLLECTIVES_WINDOW}},
        {topology->nvlink_wiring != RY_NVSWITCH,
         "there is no NVSwitch to reduce in",
         {RY_GPU_NVLS_EFFICIENCY}},
    };
    note_unused(findings, job, parts, G_N_ELEMENTS(parts));
    for (guint t = 0; t < topology->tier_count; t++)
        if (topology->tiers[t].distance_m > 0 && !is_used_from(run, t + 1) &&
            ry_job_typed(job, t, RY_TIER_DISTANCE))
            ry_no_effect_add(findings, topology->level_names[t + 1], RY_TIER_DISTANCE,
                             "no traffic reaches this tier");
    /* The leaves are level 1, so the uplinks of tier t are level t + 2. */
    for (guint t = 0; !topology->cabling && t < topology->tier_count; t++)
        for (gsize i = 0; i < G_N_ELEMENTS(OF_UPLINKS); i++)
            if (!is_used_from(run, t + 2) && ry_job_typed(job, t, OF_UPLINKS[i]))
                ry_no_effect_add(findings, topology->level_names[t + 1], OF_UPLINKS[i],
                                 "no traffic goes above this tier");
}

void ry_unused_note(GArray *findings, const RyRun *run, const RyJobResult *result)
{
    const RyJob *job = result->job;
    note_unused_work(findings, job);
    note_unused_recompute(findings, job);
    note_unused_sharding(findings, job);
    note_unused_update(findings, job);
    note_unused_experts(findings, result);
    note_unused_formats(findings, job);
    note_unused_stack(findings, job);
    note_unused_cut(findings, job);
    note_unused_loss(findings, job);
    note_unused_rules(findings, job);
    note_unused_links(findings, run, result);
}

void ry_unused_note_replay(GArray *findings, const RyRun *run, const RyJobResult *result)
{
    const RyJob *job = result->job;
    const GPtrArray *notes = job->model.recording->notes;
    ry_findings_add(findings, "replayed", RY_NOTE_FINDING,
                    "Kernels and the host's gaps keep their recorded times, whatever the GPU and "
                    "the stack; only transfers are simulated.");
    for (guint i = 0; i < notes->len; i++)
        ry_findings_add(findings, "recording", RY_NOTE_FINDING, "%s",
                        (const char *)notes->pdata[i]);
    for (RySetting setting = ry_setting_first(RY_ELEMENT_TRAINING); setting <= RY_PLACEMENT_ORDER;
         setting++)
        if ((setting == RY_PLACEMENT_ORDER ||
             ry_setting_spec(setting)->element != RY_ELEMENT_PLACEMENT) &&
            setting != RY_PLAN_GPUS && ry_job_typed(job, 0, setting) && ry_job_chose(job, setting))
            ry_no_effect_add(findings, NULL, setting,
                             "a recording keeps the plan that it ran with");
    note_unused_links(findings, run, result);
}
