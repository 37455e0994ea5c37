/* What Megatron Core refuses: in validate_args, in its configurations, and as it builds its groups,
 * model and optimizer. docs/launching.md names the sources. */
#include "framework/megatron.h"

#include "framework/megatron_script.h"
#include "framework/rules.h"
#include "plan/groups.h"
#include "workload/graphs.h"
#include "workload/layers/layer.h"
#include "workload/layers/linear.h"
#include "workload/recompute.h"
#include "workload/sharding/sharding.h"

#define MODULES (PLAN(RECOMPUTE) | PLAN(RECOMPUTE_MODULES))

RyMegatronOrder ry_megatron_order(const RyPlannedJob *planned)
{
    const RyPlan *plan = planned->plan;
    if (ry_plan_has_order(plan, RY_PP_LAST))
        return RY_MEGATRON_PP_LAST;
    gboolean grids_agree =
        planned->model->moe.experts > 0 ? plan->edp == plan->dp : plan->extent[RY_AXIS_EP] == 1;
    return grids_agree && ry_plan_has_order(plan, RY_DP_LAST) ? RY_MEGATRON_DP_LAST
                                                              : RY_MEGATRON_NO_ORDER;
}

guint ry_megatron_etp(const RyPlannedJob *planned)
{
    const RyPlan *plan = planned->plan;
    if (planned->model->moe.experts > 0)
        return plan->etp;
    return ry_megatron_order(planned) == RY_MEGATRON_DP_LAST ? plan->tp * plan->cp : plan->tp;
}

guint ry_megatron_modules(const RyPlannedJob *planned)
{
    const RyStack *stack = &planned->platform->stack;
    guint named = ry_recompute_modules(planned->plan, stack);
    return named ? named & ry_layers_modules(planned->model, stack) : 0;
}

gboolean ry_megatron_delays_scaling(const RyPlannedJob *planned)
{
    const RyModel *model = planned->model;
    return planned->plan->offloads_optimizer && model->has_quantized_weights &&
           !model->format->has_block_scales;
}

gboolean ry_megatron_graphs_mlp(const RyPlannedJob *planned)
{
    return ry_model_has_dense_layers(planned->model) && !ry_megatron_overlaps_experts(planned) &&
           !ry_megatron_fails_with(planned, RY_SCRIPT_MLP_GRAPHS);
}

static gboolean repeats(const RyPlannedJob *planned, RyModule module)
{
    return ry_megatron_modules(planned) >> module & 1;
}

static void check_grid(const RyPlannedJob *planned, RyRuling *ruling)
{
    const RyPlan *plan = planned->plan;
    gboolean has_order = ry_megatron_order(planned) != RY_MEGATRON_NO_ORDER;
    gboolean is_dp_last = !has_order && ry_plan_has_order(plan, RY_DP_LAST);
    guint copies = ry_plan_shard_copies(plan);
    gboolean copies_divide =
        copies == 1 || plan->gpus / plan->pp / ry_megatron_etp(planned) / plan->ep % copies == 0;
    const RyRule rules[] = {
        {!has_order && !is_dp_last, ORDER | GRID,
         "Megatron cannot lay ranks in this order; use placement.order=tp-cp-ep-dp-pp."},
        {is_dp_last, ORDER | GRID,
         "Megatron puts dp after pp only where etp x ep equals tp x cp; use "
         "placement.order=tp-cp-ep-dp-pp."},
        {!copies_divide && planned->model->moe.experts > 0, PLAN(SHARD_SIZE) | GRID,
         "Megatron needs the copies that plan.shard-size makes to divide the experts' "
         "data-parallel size; use a larger one."},
        {!copies_divide && planned->model->moe.experts == 0, PLAN(SHARD_SIZE) | ORDER | GRID,
         "With dp after pp, Megatron needs plan.shard-size to be a multiple of cp; use "
         "placement.order=tp-cp-ep-dp-pp."},
        {plan->pp == 1 && plan->chunks > 1, PLAN(PP) | PLAN(CHUNKS),
         "Megatron has several chunks only in a pipeline."},
        {plan->pp == 2 && plan->chunks > 1 && !planned->platform->stack.overlaps_sends,
         PLAN(PP) | PLAN(CHUNKS),
         "Without software.p2p-overlap, Megatron interleaves only with plan.pp above 2."},
    };
    ry_ruling_add(ruling, rules, G_N_ELEMENTS(rules));
}

static void check_optimizer(const RyPlannedJob *planned, RyRuling *ruling)
{
    const RyPlan *plan = planned->plan;
    const RyModel *model = planned->model;
    gboolean is_fsdp = plan->zero >= 2;
    gboolean is_muon = model->optimizer == &RY_MUON;
    gboolean has_narrow_moments = model->layers > 0 && ry_model_asks_narrow_moments(model);
    gboolean has_fp8_weights = model->has_quantized_weights && model->precision == RY_FP8;
    gboolean has_fp4_weights = model->has_quantized_weights && model->precision == RY_FP4;
    const RyRule rules[] = {
        {is_muon && is_fsdp, PLAN(ZERO), "Megatron's FSDP has no Muon; use plan.zero=1."},
        {is_muon && plan->dense_shards < plan->dp * plan->cp, PLAN(SHARD_SIZE) | DP,
         "Megatron refuses Muon with plan.shard-size."},
        {is_muon && model->precision == RY_FP16, 0, "Megatron refuses Muon with fp16; use bf16."},
        {is_muon && has_narrow_moments, 0, "Megatron has 16-bit moments only for Adam."},
        {plan->zero == 0 && has_narrow_moments, PLAN(ZERO),
         "Megatron has 16-bit moments only in its distributed optimizer; use plan.zero=1."},
        {plan->zero == 0 && plan->offloads_optimizer, PLAN(ZERO) | PLAN(OFFLOAD_OPTIMIZER),
         "Megatron offloads only its distributed optimizer; use plan.zero=1."},
        {plan->zero == 0 && has_fp8_weights, PLAN(ZERO),
         "Megatron has FP8 weights only with its distributed optimizer; use plan.zero=1."},
        {has_fp8_weights && plan->offloads_optimizer && model->format->has_block_scales,
         PLAN(OFFLOAD_OPTIMIZER),
         "Megatron offloads the optimizer of FP8 weights only with training.fp8-recipe=tensor."},
        {plan->zero == 2 && ry_model_has_block_weights(model), PLAN(ZERO),
         "Megatron's FSDP cannot update FP8 weights of training.fp8-recipe=block with "
         "plan.zero=2; use 1 or 3."},
        {is_muon && ry_model_has_block_weights(model) &&
             ry_sharding_of(model, plan, &planned->platform->stack) == &RY_ZERO_1,
         PLAN(ZERO) | GRID,
         "Where Muon's shards are not padded, Megatron cannot gather FP8 weights of "
         "training.fp8-recipe=block; use training.fp8-weights=false."},
        {has_fp4_weights && is_fsdp, PLAN(ZERO),
         "Megatron's FSDP cannot gather FP4 weights; use plan.zero=1."},
        {has_fp4_weights && (plan->offloads_optimizer || has_narrow_moments),
         has_narrow_moments ? 0 : PLAN(OFFLOAD_OPTIMIZER),
         "Megatron cannot update FP4 weights with 16-bit moments or an offloaded optimizer."},
        {ry_megatron_delays_scaling(planned) &&
             (repeats(planned, RY_MODULE_LAYERNORM) || repeats(planned, RY_MODULE_MOE_ACT)),
         PLAN(OFFLOAD_OPTIMIZER) | MODULES,
         "FP8 weights with plan.offload-optimizer need Megatron's delayed scaling, which cannot "
         "recompute layernorm or moe_act."},
        {model->precision == RY_FP32 && model->gradient_bytes < sizeof(float) && !is_fsdp,
         PLAN(ZERO), "Outside its FSDP, Megatron keeps the gradients of fp32 weights in fp32."},
    };
    ry_ruling_add(ruling, rules, G_N_ELEMENTS(rules));
}

/* These are of Megatron Core's optimizer and FSDP, which bring 16-bit moments and offload.
 * DeepSpeed has its own. */
static void check_core_optimizer(const RyPlannedJob *planned, RyRuling *ruling)
{
    const RyPlan *plan = planned->plan;
    const RyModel *model = planned->model;
    gboolean has_fp16_gradients =
        model->layers > 0 && model->precision == RY_FP16 && model->gradient_bytes < sizeof(float);
    const RyRule rules[] = {
        {plan->zero >= 2 && plan->offloads_optimizer, PLAN(ZERO) | PLAN(OFFLOAD_OPTIMIZER),
         "Megatron's offloaded optimizer cannot take its FSDP's tensors; use plan.zero=1."},
        {plan->zero >= 2 && model->layers > 0 && model->precision == RY_FP16, PLAN(ZERO),
         "In fp16, Megatron cannot unscale the gradients of its FSDP, some of whose shards are "
         "empty; use plan.zero=1, or bf16."},
        {has_fp16_gradients && ry_model_asks_narrow_moments(model), 0,
         "With 16-bit moments, Megatron cannot clip fp16 gradients; use "
         "training.gradient-precision=fp32."},
        {has_fp16_gradients && plan->offloads_optimizer, PLAN(OFFLOAD_OPTIMIZER),
         "With an offloaded optimizer, Megatron cannot clip fp16 gradients; use "
         "training.gradient-precision=fp32."},
    };
    ry_ruling_add(ruling, rules, G_N_ELEMENTS(rules));
}

static void check_layers(const RyPlannedJob *planned, RyRuling *ruling)
{
    const RyPlan *plan = planned->plan;
    const RyModel *model = planned->model;
    const RyStack *stack = &planned->platform->stack;
    gboolean offloads = plan->offload_layers > 0;
    const RyRule rules[] = {
        {stack->fuses_loss && stack->loss_kernel == RY_LOSS_ENGINE &&
             !planned->framework->takes_engine_loss,
         0,
         "Megatron-LM has refused Transformer Engine's loss since June 2026; use "
         "software.loss-kernel=native or plain, or give an earlier software.release."},
        /* Its checkpoint returns the bias itself, which so becomes its own result. */
        {model->bias && repeats(planned, RY_MODULE_MLP), MODULES,
         "Megatron's backward pass fails if it recomputes the module mlp of a model with biases; "
         "leave it out of plan.recompute-modules."},
        {model->positions > 0 && model->positions < model->seq, 0,
         "Megatron needs model.positions to be at least training.seq."},
        {model->positions > 0 && model->mtp_layers > 0, 0,
         "Megatron refuses prediction layers with learned positions; use model.positions=0."},
        {offloads && plan->pp > 1, PLAN(OFFLOAD_LAYERS) | PLAN(PP),
         "Megatron refuses to offload activations in a pipeline."},
        {offloads && (plan->recompute == RY_RECOMPUTE_FULL || ry_megatron_modules(planned)),
         PLAN(OFFLOAD_LAYERS) | MODULES, "Megatron refuses to offload activations with recompute."},
        {offloads && plan->offload_layers >= model->layers, PLAN(OFFLOAD_LAYERS),
         "Megatron needs plan.offload-layers to be fewer than the model's layers."},
        /* These two modules copy the configuration, which by then holds the offload's stream. */
        {offloads && model->moe.shared_ffn > 0, PLAN(OFFLOAD_LAYERS),
         "Megatron fails to build shared experts if it offloads activations."},
        {offloads && ry_model_fewest_kv_heads(model) < plan->tp && model->mla.kv_rank == 0,
         PLAN(OFFLOAD_LAYERS) | PLAN(TP),
         "Megatron fails to build attention with plan.tp above the key heads if it offloads "
         "activations."},
    };
    ry_ruling_add(ruling, rules, G_N_ELEMENTS(rules));
}

static void check_experts(const RyPlannedJob *planned, RyRuling *ruling)
{
    const RyPlan *plan = planned->plan;
    const RyModel *model = planned->model;
    gboolean overlaps = plan->moe_overlap;
    const RyRule rules[] = {
        {model->bias && plan->etp > 1, PLAN(ETP) | PLAN(TP),
         "Megatron cannot split experts that have biases; use plan.etp=1."},
        {model->bias && model->moe.shared_ffn > 0, 0, "Megatron's shared experts have no biases."},
        {!ry_gpu_is_ampere_or_later(planned->platform->gpu), 0,
         "Megatron's grouped GEMMs for experts need an A100 or a later GPU."},
        {overlaps && plan->ep == 1, PLAN(MOE_OVERLAP) | PLAN(EP),
         "Megatron has plan.moe-overlap only with plan.ep above 1."},
        {overlaps && plan->recompute == RY_RECOMPUTE_FULL, PLAN(MOE_OVERLAP) | PLAN(RECOMPUTE),
         "Megatron refuses plan.moe-overlap with full recompute."},
        {overlaps && plan->recompute == RY_RECOMPUTE_MODULES &&
             plan->recompute_modules >> RY_MODULE_MOE & 1,
         PLAN(MOE_OVERLAP) | MODULES,
         "Megatron refuses plan.moe-overlap when the module moe is recomputed."},
        {overlaps && plan->dispatcher == RY_DISPATCH_ALLGATHER,
         PLAN(MOE_OVERLAP) | PLAN(DISPATCHER),
         "Megatron refuses plan.moe-overlap with the allgather dispatcher."},
        {overlaps && plan->pp > 1 && plan->chunks == 1, PLAN(MOE_OVERLAP) | PLAN(PP) | PLAN(CHUNKS),
         "Megatron has plan.moe-overlap in a pipeline only when it is interleaved."},
        {overlaps && plan->offload_layers > 0, PLAN(MOE_OVERLAP) | PLAN(OFFLOAD_LAYERS),
         "With plan.moe-overlap, Megatron runs its layers outside the context that offloads them, "
         "and so keeps every activation."},
        {overlaps && plan->zero == 2 && model->has_quantized_weights &&
             model->format == ry_quantization_of(RY_FP8, RY_FP8_MX),
         PLAN(MOE_OVERLAP) | PLAN(ZERO),
         "With plan.moe-overlap and plan.zero=2, Megatron never gathers the MXFP8 weights that the "
         "backward pass reads, and trains on stale ones; use plan.zero=1 or 3."},
        {overlaps && model->precision == RY_FP32, PLAN(MOE_OVERLAP),
         "Megatron refuses plan.moe-overlap in fp32."},
        {overlaps && model->mtp_layers > 1, PLAN(MOE_OVERLAP),
         "Megatron has plan.moe-overlap with at most one prediction layer."},
    };
    ry_ruling_add(ruling, rules, G_N_ELEMENTS(rules));
}

/* A graph cannot replay the random numbers of a module that is recomputed inside it. */
static gboolean graphs_repeated_dropout(const RyPlannedJob *planned)
{
    const RyStack *stack = &planned->platform->stack;
    gboolean is_whole = stack->graphs == RY_GRAPHS_STEP;
    return stack->has_dropout &&
           (repeats(planned, RY_MODULE_CORE_ATTN) ||
            (repeats(planned, RY_MODULE_MLP) && (is_whole || ry_megatron_graphs_mlp(planned))) ||
            (repeats(planned, RY_MODULE_MOE) && is_whole));
}

/* Otherwise the norm's output is one of the graph's, and Megatron keeps it after all. */
static gboolean graphs_repeated_norm(const RyPlannedJob *planned)
{
    const RyModel *model = planned->model;
    return repeats(planned, RY_MODULE_LAYERNORM) && ry_graphs_preprocess(model, planned->plan) &&
           (planned->plan->dispatcher == RY_DISPATCH_ALLTOALL || model->moe.is_latent);
}

static void check_graphs(const RyPlannedJob *planned, RyRuling *ruling)
{
    const RyPlan *plan = planned->plan;
    const RyModel *model = planned->model;
    const RyStack *stack = &planned->platform->stack;
    gboolean by_layer = stack->graphs == RY_GRAPHS_LAYERS;
    const RyRule rules[] = {
        {!by_layer && plan->pp > 1 && (plan->chunks == 1 || !stack->overlaps_sends),
         PLAN(PP) | PLAN(CHUNKS),
         "Megatron waits for the GPU after a blocking send, which no graph of the whole step can "
         "hold; use several plan.chunks with software.p2p-overlap, or "
         "software.cuda-graphs=layers."},
        {by_layer && plan->recompute == RY_RECOMPUTE_FULL, PLAN(RECOMPUTE),
         "Megatron refuses full recompute with a graph for each layer."},
        {by_layer && plan->offload_layers > 0, PLAN(OFFLOAD_LAYERS),
         "Megatron refuses to offload activations with a graph for each layer."},
        {by_layer && plan->zero >= 2, PLAN(ZERO),
         "Megatron's graphs for each layer refuse its FSDP's hooks; use plan.zero=1, or "
         "software.cuda-graphs=step."},
        {by_layer && model->moe.experts == 1, 0,
         "Megatron has a graph for each layer only with no experts or several."},
        {by_layer && repeats(planned, RY_MODULE_MOE) &&
             ry_graphs_are_transformer_engines(model, plan),
         PLAN(DISPATCHER) | PLAN(PP) | MODULES,
         "Megatron cannot both recompute the module moe and have Transformer Engine's graph for "
         "each layer, which a pipeline or these experts need."},
        {by_layer && ry_megatron_overlaps_experts(planned) && graphs_repeated_norm(planned),
         PLAN(DISPATCHER) | PLAN(MOE_OVERLAP) | MODULES,
         "With plan.moe-overlap and a graph for each layer, Megatron fails to recompute the norm "
         "before these experts; use plan.recompute=modules, without layernorm."},
        {graphs_repeated_dropout(planned), MODULES | PLAN(MOE_OVERLAP),
         "With dropout, Megatron cannot recompute core_attn, mlp or moe inside a graph."},
    };
    ry_ruling_add(ruling, rules, G_N_ELEMENTS(rules));
}

static void check_experts_in_graph(const RyPlannedJob *planned, RyRuling *ruling)
{
    enum { MOST_STASHED_MICROBATCHES = 999 };
    const RyPlan *plan = planned->plan;
    const RyModel *model = planned->model;
    gboolean is_fused = ry_runs_fused_experts(model, plan, &planned->platform->stack);
    RyPlanSettings fusing = PLAN(ETP) | PLAN(TP) | MODULES;
    gboolean emulates_blocks = model->format && model->format->has_block_scales &&
                               !model->format->is_microscaled &&
                               ry_gpu_has_microscaling(planned->platform->gpu);
    const RyRule rules[] = {
        {plan->dispatcher != RY_DISPATCH_HYBRIDEP, PLAN(DISPATCHER),
         "A graph of the whole step cannot wait for the experts' token counts; use "
         "plan.dispatcher=hybridep, or software.cuda-graphs=layers."},
        {emulates_blocks || ry_megatron_delays_scaling(planned), PLAN(OFFLOAD_OPTIMIZER),
         "A graph of the whole step cannot hold experts under delayed FP8 scaling, or under "
         "training.fp8-recipe=block from Blackwell on."},
        {model->bias && !is_fused, fusing,
         "Unless experts are fused, Megatron by default adds their biases by token counts on the "
         "host, which no graph of the whole step can hold; use software.cuda-graphs=layers."},
        {plan->offload_layers > 0, PLAN(OFFLOAD_LAYERS),
         "Offloaded layers rule out the grouped tensors or the stash that experts need in a graph "
         "of the whole step."},
        {is_fused && ry_microbatches(plan) > MOST_STASHED_MICROBATCHES, fusing | MICROBATCHES,
         "In a graph of the whole step, fused experts' stash takes at most 999 microbatches."},
    };
    ry_ruling_add(ruling, rules, G_N_ELEMENTS(rules));
}

void ry_megatron_rules(const RyPlannedJob *planned, RyRuling *ruling)
{
    check_grid(planned, ruling);
    check_optimizer(planned, ruling);
    if (ry_framework_has(planned->framework, RY_HAS_BF16_MOMENTS))
        check_core_optimizer(planned, ruling);
    check_layers(planned, ruling);
    ry_megatron_layer_rules(planned, ruling);
    ry_transformer_engine_rules(planned, ruling);
    if (planned->model->moe.experts > 0) {
        check_experts(planned, ruling);
        ry_deepep_rules(planned, ruling);
    }
    if (planned->platform->stack.graphs != RY_GRAPHS_NONE)
        check_graphs(planned, ruling);
    if (planned->platform->stack.graphs == RY_GRAPHS_STEP && planned->model->moe.experts > 0)
        check_experts_in_graph(planned, ruling);
}
