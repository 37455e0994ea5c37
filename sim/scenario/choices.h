/* The words that a setting may be given. Each list makes both the setting's choices and the enum
 * that holds one, so the two cannot drift apart. */
#pragma once

#define RY_CHOICE_ID(id, word) id,

/* clang-format off */
#define RY_WIRINGS(X) \
    X(RY_WIRING_RAIL, "rail") X(RY_WIRING_TOR, "tor") X(RY_WIRING_RAIL_ONLY, "rail-only")
typedef enum { RY_WIRINGS(RY_CHOICE_ID) } RyWiring;

#define RY_NVLINK_WIRINGS(X) X(RY_NVSWITCH, "switch") X(RY_MESH, "mesh") X(RY_PCIE, "pcie")
typedef enum { RY_NVLINK_WIRINGS(RY_CHOICE_ID) } RyNvlinkWiring;

#define RY_ROUTINGS(X) \
    X(RY_ROUTING_SPRAY, "spray") X(RY_ROUTING_ECMP, "ecmp") X(RY_ROUTING_FLOWLET, "flowlet")
typedef enum { RY_ROUTINGS(RY_CHOICE_ID) } RyRouting;

#define RY_POLICIES(X) \
    X(RY_POLICY_PACKED, "packed") X(RY_POLICY_INTERLEAVED, "interleaved") \
    X(RY_POLICY_SPREAD, "spread") X(RY_POLICY_ALIGNED, "aligned") X(RY_POLICY_RANDOM, "random")
typedef enum { RY_POLICIES(RY_CHOICE_ID) } RyPolicyChoice;

#define RY_ALGORITHM_CHOICES(X) \
    X(RY_ALGORITHM_AUTO, "auto") X(RY_ALGORITHM_RING, "ring") X(RY_ALGORITHM_TREE, "tree") \
    X(RY_ALGORITHM_NVLS, "nvls") X(RY_ALGORITHM_SHARP, "sharp")
typedef enum { RY_ALGORITHM_CHOICES(RY_CHOICE_ID) } RyAlgorithmChoice;

#define RY_FIDELITIES(X) X(RY_FIDELITY_FLUID, "fluid") X(RY_FIDELITY_FLOWS, "flows")
typedef enum { RY_FIDELITIES(RY_CHOICE_ID) } RyFidelity;

#define RY_MLPS(X) X(RY_MLP_GATED, "gated") X(RY_MLP_PLAIN, "plain")
typedef enum { RY_MLPS(RY_CHOICE_ID) } RyMlp;

#define RY_PRECISIONS(X) \
    X(RY_BF16, "bf16") X(RY_FP16, "fp16") X(RY_FP8, "fp8") X(RY_FP32, "fp32") X(RY_FP4, "fp4")
typedef enum { RY_PRECISIONS(RY_CHOICE_ID) } RyPrecision;

#define RY_FP8_RECIPES(X) X(RY_FP8_TENSOR, "tensor") X(RY_FP8_BLOCK, "block") X(RY_FP8_MX, "mx")
typedef enum { RY_FP8_RECIPES(RY_CHOICE_ID) } RyFp8Recipe;

/* These name no enum, but each optimizer's RyOptimizer (see workload/optimizers/optimizer.h). */
#define RY_OPTIMIZERS(X) X(RY_ADAM, "adam") X(RY_MUON, "muon")

#define RY_MOMENT_PRECISIONS(X) X(RY_MOMENTS_FP32, "fp32") X(RY_MOMENTS_BF16, "bf16")
typedef enum { RY_MOMENT_PRECISIONS(RY_CHOICE_ID) } RyMomentPrecision;

#define RY_GRADIENT_PRECISIONS(X) \
    X(RY_GRADIENTS_FP32, "fp32") X(RY_GRADIENTS_BF16, "bf16") X(RY_GRADIENTS_FP16, "fp16")
typedef enum { RY_GRADIENT_PRECISIONS(RY_CHOICE_ID) } RyGradientPrecision;

/* These name no enum, but each schedule's RySchedule (see plan/schedule.h). */
#define RY_SCHEDULES(X) \
    X(RY_1F1B, "1f1b") X(RY_GPIPE, "gpipe") X(RY_INTERLEAVED, "interleaved") \
    X(RY_ZB_H1, "zb-h1") X(RY_ZB_H2, "zb-h2") X(RY_ZB_V, "zb-v") X(RY_DUALPIPE, "dualpipe") \
    X(RY_DUALPIPE_V, "dualpipe-v")

#define RY_RECOMPUTES(X) \
    X(RY_RECOMPUTE_NONE, "none") X(RY_RECOMPUTE_SELECTIVE, "selective") X(RY_RECOMPUTE_FULL, "full") \
    X(RY_RECOMPUTE_MODULES, "modules") X(RY_RECOMPUTE_PER_OP, "per-op")
typedef enum { RY_RECOMPUTES(RY_CHOICE_ID) } RyRecompute;

/* Megatron's names. A set of them is a bit for each. */
#define RY_MODULES(X) \
    X(RY_MODULE_CORE_ATTN, "core_attn") X(RY_MODULE_LAYERNORM, "layernorm") X(RY_MODULE_MLP, "mlp") \
    X(RY_MODULE_MOE, "moe") X(RY_MODULE_MOE_ACT, "moe_act") X(RY_MODULE_MLA_UP_PROJ, "mla_up_proj") \
    X(RY_MODULE_SHARED_EXPERTS, "shared_experts")
typedef enum { RY_MODULES(RY_CHOICE_ID) RY_MODULE_COUNT } RyModule;

#define RY_DISPATCHERS(X) \
    X(RY_DISPATCH_ALLTOALL, "alltoall") X(RY_DISPATCH_ALLGATHER, "allgather") \
    X(RY_DISPATCH_DEEPEP, "deepep") X(RY_DISPATCH_HYBRIDEP, "hybridep")
typedef enum { RY_DISPATCHERS(RY_CHOICE_ID) } RyDispatcher;

#define RY_CP_EXCHANGES(X) \
    X(RY_CP_RING, "ring") X(RY_CP_ALLTOALL, "alltoall") X(RY_CP_ALLGATHER, "allgather")
typedef enum { RY_CP_EXCHANGES(RY_CHOICE_ID) } RyCpExchange;

#define RY_GRADIENT_SYNCS(X) \
    X(RY_SYNC_ALLREDUCE, "allreduce") X(RY_SYNC_PARAMETER_SERVER, "parameter-server")
typedef enum { RY_GRADIENT_SYNCS(RY_CHOICE_ID) } RyGradientSync;

#define RY_ATTENTION_KERNELS(X) \
    X(RY_ATTENTION_BEST, "best") X(RY_ATTENTION_AMPERE, "ampere") \
    X(RY_ATTENTION_BEST_FROM_BLACKWELL, "best-from-blackwell")
typedef enum { RY_ATTENTION_KERNELS(RY_CHOICE_ID) } RyAttentionKernel;

#define RY_LOSS_KERNELS(X) X(RY_LOSS_PLAIN, "plain") X(RY_LOSS_NATIVE, "native") X(RY_LOSS_ENGINE, "te") X(RY_LOSS_LEAN, "lean")
typedef enum { RY_LOSS_KERNELS(RY_CHOICE_ID) } RyLossKernel;

#define RY_CUDA_GRAPHS(X) X(RY_GRAPHS_NONE, "none") X(RY_GRAPHS_LAYERS, "layers") X(RY_GRAPHS_STEP, "step")
typedef enum { RY_CUDA_GRAPHS(RY_CHOICE_ID) } RyCudaGraphs;

/* Each has a file of rules in sim/framework, but for the last, which refuses nothing. */
#define RY_FRAMEWORKS(X) \
    X(RY_MEGATRON, "megatron") X(RY_TORCHTITAN, "torchtitan") X(RY_NANOTRON, "nanotron") \
    X(RY_PYTORCH_FSDP, "pytorch-fsdp") X(RY_ANY_FRAMEWORK, "any")
typedef enum { RY_FRAMEWORKS(RY_CHOICE_ID) } RyFrameworkId;

/* What a framework may or may not have, beside the choices of settings. */
#define RY_FEATURES(X) \
    X(RY_HAS_TP, "tp") X(RY_HAS_CP, "cp") X(RY_HAS_PP, "pp") X(RY_HAS_EP, "ep") \
    X(RY_HAS_ZERO_0, "zero-0") X(RY_HAS_ZERO_1, "zero-1") X(RY_HAS_ZERO_2, "zero-2") \
    X(RY_HAS_ZERO_3, "zero-3") X(RY_HAS_SHARD_SIZE, "shard-size") X(RY_HAS_LAYOUT, "layout") \
    X(RY_HAS_TP_OVERLAP, "tp-overlap") X(RY_HAS_DP_OVERLAP, "dp-overlap") \
    X(RY_HAS_MOE_OVERLAP, "moe-overlap") X(RY_HAS_RECOMPUTE_LAYERS, "recompute-layers") \
    X(RY_HAS_OFFLOAD_LAYERS, "offload-layers") X(RY_HAS_OFFLOAD_OPTIMIZER, "offload-optimizer") \
    X(RY_HAS_PARAMETER_SERVER, "parameter-server") X(RY_HAS_FP8_WEIGHTS, "fp8-weights") \
    X(RY_HAS_MUON, "muon") X(RY_HAS_BF16_MOMENTS, "bf16-moments") X(RY_HAS_ETP, "etp") \
    X(RY_HAS_ORDER, "order") X(RY_HAS_MICROBATCH_GROUP, "microbatch-group") \
    X(RY_HAS_UNEVEN_STAGES, "uneven-stages") X(RY_HAS_TP_OVER_KV_HEADS, "tp-over-kv-heads") \
    X(RY_HAS_PP_WITH_ZERO_2, "pp-with-zero-2") X(RY_HAS_PP_WITH_ZERO_3, "pp-with-zero-3") \
    X(RY_HAS_PP_WITH_DP_OVERLAP, "pp-with-dp-overlap") \
    X(RY_HAS_ZERO_1_WITH_DP_OVERLAP, "zero-1-with-dp-overlap") \
    X(RY_HAS_CP_WITH_TP_OR_PP, "cp-with-tp-or-pp") X(RY_HAS_ZB_WITH_SP, "zb-with-sequence-parallel")
typedef enum { RY_FEATURES(RY_CHOICE_ID) RY_FEATURE_COUNT } RyFeature;

/* What a model's layers may have. The first stands for attention and MLPs of the usual kinds. */
#define RY_LAYER_TRAITS(X) \
    X(RY_WITH_TRANSFORMER, "transformer") X(RY_WITH_DELTA_NET, "delta-net") X(RY_WITH_MAMBA, "mamba") \
    X(RY_WITH_SPARSE_ATTENTION, "sparse-attention") X(RY_WITH_ATTENTION_GATE, "gated-attention") \
    X(RY_WITH_UNLIKE_HEADS, "unlike-heads") X(RY_WITH_HALF_LAYERS, "half-layers") \
    X(RY_WITH_DENSE_BESIDE_EXPERTS, "dense-beside-experts") X(RY_WITH_LATENT_EXPERTS, "latent-experts")
typedef enum { RY_LAYER_TRAITS(RY_CHOICE_ID) RY_LAYER_TRAIT_COUNT } RyLayerTrait;

#define RY_FUSIONS(X) X(RY_FUSED_ALWAYS, "always") X(RY_FUSED_COMPILED, "compiled") X(RY_FUSED_NEVER, "never")
typedef enum { RY_FUSIONS(RY_CHOICE_ID) } RyFusion;

#define RY_SELECTIVES(X) \
    X(RY_SELECTIVE_ATTENTION, "attention") X(RY_SELECTIVE_ACTIVATIONS, "activations")
typedef enum { RY_SELECTIVES(RY_CHOICE_ID) } RySelective;

#define RY_WEIGHT_GATHERS(X) \
    X(RY_GATHERS_AHEAD, "ahead") X(RY_GATHERS_ON_DEMAND, "on-demand") X(RY_GATHERS_BLOCKING, "blocking")
typedef enum { RY_WEIGHT_GATHERS(RY_CHOICE_ID) } RyWeightGathers;

#define RY_FP32_GRADIENT_RULES(X) \
    X(RY_FP32_WITH_BF16, "with-bf16") X(RY_FP32_ALWAYS, "always") X(RY_FP32_NEVER, "never")
typedef enum { RY_FP32_GRADIENT_RULES(RY_CHOICE_ID) } RyFp32GradientRule;
/* clang-format on */
