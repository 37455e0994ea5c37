/* What torchtitan's trainer, ParallelDims and models refuse, and PyTorch's schedules under them. */
#include "framework/rules.h"
#include "plan/schedule.h"
#include "workload/layout.h"

static void check_sharding(const RyPlannedJob *planned, RyRuling *ruling)
{
    const RyPlan *plan = planned->plan;
    RyPlanSettings copies = ry_copies_reads(planned);
    gboolean has_copies = ry_has_copies(planned);
    gboolean replicates = has_copies && plan->zero == 0;
    const RyRule rules[] = {
        {has_copies && !plan->dp_overlap, PLAN(DP_OVERLAP) | copies,
         "torchtitan's FSDP always overlaps; set plan.dp-overlap=true."},
        {replicates && plan->cp > 1, PLAN(ZERO) | copies,
         "torchtitan always shards over the context ranks; set plan.zero to 2 or 3."},
        {replicates && plan->ep > 1 && plan->ep * plan->etp != plan->tp, PLAN(ZERO) | GRID,
         "torchtitan takes plan.ep out of the ranks that it shards over; set plan.zero to 2 or 3."},
        {replicates && plan->pp == 1 && ry_microbatches(plan) > 1,
         PLAN(ZERO) | copies | MICROBATCHES,
         "Without a pipeline torchtitan reduces after every microbatch, which plan.zero=0 does "
         "not; set plan.zero=2 and plan.shard-size=1."},
        {plan->dense_shards % plan->cp != 0, PLAN(SHARD_SIZE) | DP,
         "torchtitan always shards over the context ranks, so plan.shard-size must be a multiple "
         "of plan.cp."},
        {plan->shard_size && plan->shard_size * plan->tp % (plan->ep * plan->etp) != 0,
         PLAN(SHARD_SIZE) | EDP, "torchtitan needs ep x etp to divide shard-size x tp."},
        {plan->offloads_optimizer && planned->platform->stack.graphs != RY_GRAPHS_NONE,
         PLAN(OFFLOAD_OPTIMIZER),
         "FSDP's offload waits for the host, which a CUDA graph cannot; set "
         "software.cuda-graphs=none."},
    };
    ry_ruling_add(ruling, rules, G_N_ELEMENTS(rules));
}

static void check_pipeline(const RyPlannedJob *planned, RyRuling *ruling)
{
    const RyPlan *plan = planned->plan;
    const RyModel *model = planned->model;
    gboolean pipes = plan->pp > 1;
    gboolean splits = pipes && plan->schedule->backward != RY_BACKWARD_WHOLE;
    gboolean is_compiled = planned->platform->stack.is_compiled;
    guint64 microbatches = ry_microbatches(plan);
    guint64 rounds = pipes ? MAX(microbatches / plan->pp, 1) : microbatches;
    const RyRule rules[] = {
        {!pipes && plan->schedule != &RY_1F1B, PLAN(PP) | PLAN(SCHEDULE),
         "torchtitan has no schedule without a pipeline; use plan.schedule=1f1b."},
        {pipes && plan->schedule == &RY_1F1B && microbatches < plan->pp,
         PLAN(SCHEDULE) | MICROBATCHES,
         "PyTorch's 1F1B needs at least pp microbatches; use more, or plan.schedule=gpipe."},
        {plan->microbatch_group && plan->microbatch_group * rounds != microbatches,
         PLAN(MICROBATCH_GROUP) | MICROBATCHES,
         "PyTorch interleaves in floor(microbatches / pp) equal rounds, and plan.microbatch-group "
         "must be the size of one."},
        {plan->schedule->always_pairs && plan->ep > 1 &&
             !ry_framework_has(planned->framework, RY_HAS_MOE_OVERLAP),
         PLAN(SCHEDULE) | PLAN(EP),
         "torchtitan runs DualPipeV's paired passes in turn, hiding no expert traffic; use "
         "plan.schedule=interleaved."},
        {splits && (is_compiled || plan->recompute != RY_RECOMPUTE_NONE),
         PLAN(PP) | PLAN(SCHEDULE) | (is_compiled ? 0 : PLAN(RECOMPUTE)),
         "PyTorch cannot split the backward pass of a layer that is compiled or recomputed; use "
         "plan.schedule=interleaved, or software.compile=false with plan.recompute=none."},
        {pipes && model->tied, PLAN(PP), "torchtitan refuses tied embeddings in a pipeline."},
        {pipes && model->mtp_layers > 0, PLAN(PP),
         "torchtitan refuses prediction layers in a pipeline."},
        {pipes && planned->platform->stack.graphs != RY_GRAPHS_NONE, PLAN(PP),
         "torchtitan refuses CUDA graphs in a pipeline; set software.cuda-graphs=none."},
    };
    ry_ruling_add(ruling, rules, G_N_ELEMENTS(rules));
}

static gboolean has_fp4_widths(const RyModel *model, guint tp)
{
    enum { UNIT = 128 };
    guint64 queries = (guint64)model->heads * model->head_dim / tp;
    guint64 keys_and_values = 2ULL * model->kv_heads * model->head_dim / tp;
    return (model->hidden | model->ffn / tp | queries | keys_and_values) % UNIT == 0;
}

static void check_layers(const RyPlannedJob *planned, RyRuling *ruling)
{
    const RyPlan *plan = planned->plan;
    const RyModel *model = planned->model;
    const RyStack *stack = &planned->platform->stack;
    gboolean has_experts = model->moe.experts > 0;
    gboolean overlaps = plan->tp_overlap && plan->tp > 1;
    guint64 tokens = (guint64)plan->micro_batch * model->seq;
    const RyRule rules[] = {
        {overlaps && !stack->is_compiled, PLAN(TP_OVERLAP) | PLAN(TP),
         "torchtitan's plan.tp-overlap is a pass of the compiler; set software.compile=true."},
        {overlaps && plan->tp > planned->topology->domain_gpus, PLAN(TP_OVERLAP) | PLAN(TP),
         "torchtitan's plan.tp-overlap uses symmetric memory, so tp must fit an NVLink domain."},
        {plan->cp > 1 && plan->sequence_parallel && tokens % (2ULL * plan->cp * plan->tp) != 0,
         PLAN(CP) | PLAN(TP) | PLAN(SEQUENCE_PARALLEL) | PLAN(MICRO_BATCH),
         "torchtitan needs 2 x cp x tp to divide a microbatch's tokens."},
        {plan->cp > 1 && ry_model_has(model, RY_WITH_DELTA_NET), PLAN(CP),
         "torchtitan has no context parallelism for delta-net layers."},
        {plan->cp > 1 && model->mtp_layers > 0, PLAN(CP),
         "torchtitan refuses prediction layers with context parallelism."},
        {has_experts && plan->etp != plan->tp && (plan->ep == 1 || plan->etp > 1),
         PLAN(EP) | PLAN(ETP) | PLAN(TP),
         "torchtitan splits experts by tp, or with plan.etp=1 by a plan.ep above 1."},
        {has_experts && ry_plan_dispatches_without_nccl(plan) && plan->ep == 1,
         PLAN(DISPATCHER) | PLAN(EP),
         "torchtitan refuses DeepEP and HybridEP with plan.ep=1; use plan.dispatcher=alltoall."},
        {stack->graphs != RY_GRAPHS_NONE && plan->ep > 1 &&
             plan->dispatcher != RY_DISPATCH_HYBRIDEP,
         PLAN(DISPATCHER) | PLAN(EP),
         "torchtitan's CUDA graphs need plan.dispatcher=hybridep with expert parallelism."},
        {has_experts && stack->is_compiled && ry_plan_dispatches_without_nccl(plan) &&
             stack->graphs == RY_GRAPHS_NONE,
         PLAN(DISPATCHER),
         "torchtitan cannot compile DeepEP, nor HybridEP unless it may drop tokens, as under a "
         "CUDA graph; use "
         "plan.dispatcher=alltoall, or software.compile=false."},
        {has_experts && model->format && plan->dispatcher == RY_DISPATCH_DEEPEP, PLAN(DISPATCHER),
         "torchtitan refuses quantized experts with DeepEP; use alltoall or hybridep."},
        {has_experts && model->precision == RY_FP4, 0, "torchtitan has no FP4 experts."},
        {model->precision == RY_FP4 && !has_fp4_widths(model, plan->tp), PLAN(TP),
         "torchtitan's FP4 needs each width of a rank's matrices to be a multiple of 128."},
        {model->format == ry_quantization_of(RY_FP8, RY_FP8_BLOCK), 0,
         "torchtitan has no training.fp8-recipe=block; use tensor or mx."},
        {model->gradient_bytes < sizeof(float), 0,
         "torchtitan reduces gradients only in fp32; set training.gradient-precision=fp32."},
    };
    ry_ruling_add(ruling, rules, G_N_ELEMENTS(rules));
}

static gboolean has_empty_stage(const RyModel *model, const RyPlan *plan)
{
    g_autofree guint *counts = ry_layout_of_pipeline(model, plan);
    for (guint stage = 0; counts && stage < ry_schedule_stage_count(plan); stage++)
        if (counts[stage] == 0)
            return TRUE;
    return FALSE;
}

static void check_muon(const RyPlannedJob *planned, RyRuling *ruling)
{
    const RyRule rules[] = {
        {planned->plan->tp > 1, PLAN(TP),
         "torchtitan's Muon cannot take tensor parallelism's shards; use plan.tp=1."},
        {ry_model_asks_narrow_moments(planned->model), 0,
         "torchtitan's Muon keeps its momentum in fp32; use training.moment-precision=fp32."},
        {has_empty_stage(planned->model, planned->plan), LAYERS_BY_STAGE,
         "torchtitan's Muon needs a matrix in every stage; give each a layer."},
    };
    ry_ruling_add(ruling, rules, G_N_ELEMENTS(rules));
}

void ry_torchtitan_rules(const RyPlannedJob *planned, RyRuling *ruling)
{
    check_sharding(planned, ruling);
    check_pipeline(planned, ruling);
    check_layers(planned, ruling);
    if (planned->model->optimizer == &RY_MUON)
        check_muon(planned, ruling);
    /* Its DeepEP is the second version, so the first one's limits are not applied. */
    if (planned->model->moe.experts > 0 && planned->plan->dispatcher == RY_DISPATCH_HYBRIDEP)
        ry_deepep_rules(planned, ruling);
}
