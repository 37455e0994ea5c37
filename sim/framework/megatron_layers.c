/* What Megatron refuses of recurrent layers, sparse attention and its hybrid model. */
#include <string.h>

#include "framework/megatron.h"
#include "framework/rules.h"
#include "workload/layout.h"

enum { MAMBA_CONV_KERNEL = 4 };

gboolean ry_megatron_index_period(const RyModel *model, RyPeriod *period)
{
    g_autofree char *letters = ry_model_attention_letters(model);
    period->leading = (guint)strspn(letters, (char[]){RY_SPARSE_LETTER, '\0'});
    period->every = (guint)strspn(letters + period->leading, (char[]){RY_REUSING_LETTER, '\0'}) + 1;
    g_autofree char *regular = ry_pattern_sharing_indexers(model->layers, *period);
    return g_str_equal(letters, regular);
}

/* The chosen keys do not travel between stages. */
static gboolean starts_a_stage_reusing(const RyModel *model, const guint *counts)
{
    for (guint stage = 0, first = 0; first < model->layers; first += counts[stage++])
        if (model->layer_list[first].attention_letter == RY_REUSING_LETTER)
            return TRUE;
    return FALSE;
}

/* Such a rank has no loss of an indexer to log, and stays out of the others' all-reduce. */
static gboolean has_rank_without_indexer(const RyModel *model, const RyPlan *plan,
                                         const guint *counts)
{
    guint stages = ry_schedule_stage_count(plan);
    g_autofree gboolean *has_indexer = g_new0(gboolean, stages);
    const RyLayer *layer = model->layer_list;
    for (guint stage = 0; stage < stages; stage++)
        for (guint left = counts[stage] + (stage + 1 == stages ? model->mtp_layers : 0); left > 0;
             left--)
            has_indexer[stage] |= layer++->attention_letter == RY_SPARSE_LETTER;
    for (guint rank = 0; rank < plan->pp; rank++) {
        gboolean has_any = FALSE;
        for (guint chunk = 0; chunk < ry_schedule_chunk_count(plan); chunk++)
            has_any |= has_indexer[ry_schedule_chunk(plan, rank, chunk).stage];
        if (!has_any)
            return TRUE;
    }
    return FALSE;
}

static void check_sparse(const RyPlannedJob *planned, RyRuling *ruling)
{
    const RyPlan *plan = planned->plan;
    const RyModel *model = planned->model;
    gboolean reuses = ry_model_has_attention(model, RY_REUSING_LETTER);
    g_autofree guint *counts = ry_layout_of_pipeline(model, plan);
    RyPeriod period;
    const RyRule rules[] = {
        {model->bias, 0, "Megatron's sparse attention needs model.bias=false."},
        {plan->cp > 1 && plan->cp_exchange != RY_CP_ALLGATHER, PLAN(CP) | PLAN(CP_EXCHANGE),
         "Megatron's sparse attention needs plan.cp-exchange=allgather."},
        {reuses && (ry_model_is_hybrid(model) || !ry_megatron_index_period(model, &period)), 0,
         "In Megatron, the layers that choose keys are the first few and then every nth."},
        {counts && starts_a_stage_reusing(model, counts), LAYERS_BY_STAGE,
         "Megatron cannot start a stage with a layer that reuses an earlier one's keys; give a "
         "plan.layout whose stages start with an S."},
        {counts && has_rank_without_indexer(model, plan, counts), LAYERS_BY_STAGE,
         "Megatron hangs at its first log if a pipeline rank has no layer with an indexer; give "
         "each an S, by a smaller plan.pp or a plan.layout."},
        {counts && ry_megatron_needs_last_layer(model) &&
             counts[ry_schedule_stage_count(plan) - 1] == 0,
         LAYERS_BY_STAGE,
         "Megatron cannot build sparse prediction layers in a stage with no other layer; give a "
         "plan.layout whose last stage has one."},
        {model->precision == RY_FP16 || model->precision == RY_FP32, 0,
         "Megatron's indexer takes neither fp16 nor fp32; use bf16."},
        {plan->tp > 1 && !plan->sequence_parallel, PLAN(TP) | PLAN(SEQUENCE_PARALLEL),
         "With plan.tp above 1, Megatron's sparse attention needs plan.sequence-parallel=true."},
        {model->format && ry_megatron_modules(planned) >> RY_MODULE_MLA_UP_PROJ & 1,
         PLAN(RECOMPUTE) | PLAN(RECOMPUTE_MODULES),
         "In FP8 or FP4, Megatron's sparse attention cannot recompute mla_up_proj."},
        {plan->cp > 1 && planned->platform->stack.graphs != RY_GRAPHS_NONE, PLAN(CP),
         "With context parallelism, Megatron's sparse attention waits for the GPU, which no graph "
         "can hold; use software.cuda-graphs=none."},
    };
    ry_ruling_add(ruling, rules, G_N_ELEMENTS(rules));
}

static void check_hybrid(const RyPlannedJob *planned, RyRuling *ruling)
{
    const RyPlan *plan = planned->plan;
    const RyModel *model = planned->model;
    gboolean has_pairs = FALSE;
    for (guint i = 0; i < model->layers; i++)
        has_pairs |= model->layer_list[i].attention && model->layer_list[i].mlp;
    const RyRule rules[] = {
        {ry_megatron_overlaps_experts(planned), PLAN(MOE_OVERLAP),
         "Megatron's hybrid model has no plan.moe-overlap."},
        {ry_model_has(model, RY_WITH_MAMBA) && model->mamba.conv_kernel != MAMBA_CONV_KERNEL, 0,
         "Megatron's Mamba layers have only mamba.conv-kernel=4."},
        {plan->offload_layers > 0, PLAN(OFFLOAD_LAYERS),
         "Megatron's hybrid model has no plan.offload-layers."},
        {has_pairs && plan->recompute == RY_RECOMPUTE_FULL && plan->recompute_layers > 0,
         PLAN(RECOMPUTE) | PLAN(RECOMPUTE_LAYERS),
         "Megatron's hybrid model counts a mixer and its MLP as two layers, so it cannot keep to "
         "plan.recompute-layers."},
    };
    ry_ruling_add(ruling, rules, G_N_ELEMENTS(rules));
}

static void check_delta_net(const RyModel *model, RyRuling *ruling)
{
    const RyRule rule = {!model->gated || model->moe.is_clamped, 0,
                         "Megatron's delta-net takes the MLP's activation, which must be SiLU; use "
                         "model.mlp=gated, with no moe.clamp."};
    ry_ruling_add(ruling, &rule, 1);
}

void ry_megatron_layer_rules(const RyPlannedJob *planned, RyRuling *ruling)
{
    if (ry_model_has(planned->model, RY_WITH_SPARSE_ATTENTION))
        check_sparse(planned, ruling);
    if (ry_model_has(planned->model, RY_WITH_DELTA_NET))
        check_delta_net(planned->model, ruling);
    if (ry_model_is_hybrid(planned->model))
        check_hybrid(planned, ruling);
}
