/* What Megatron refuses of recurrent layers, sparse attention and its hybrid model. */
#include <string.h>

#include "framework/megatron.h"
#include "framework/rules.h"
#include "workload/layout.h"

enum { FP8_UNIT = 16, MAMBA_CONV_KERNEL = 4 };

gboolean ry_megatron_is_hybrid(const RyModel *model)
{
    guint sparse = ry_pattern_bit(RY_SPARSE_LETTER) | ry_pattern_bit(RY_REUSING_LETTER);
    return ry_model_has(model, RY_WITH_MAMBA) || ry_model_has(model, RY_WITH_HALF_LAYERS) ||
           (model->attention_letters & sparse && model->attention_letters & ~sparse);
}

gboolean ry_megatron_index_period(const RyModel *model, RyPeriod *period)
{
    g_autofree char *letters = ry_model_attention_letters(model);
    period->leading = (guint)strspn(letters, (char[]){RY_SPARSE_LETTER, '\0'});
    period->every = (guint)strspn(letters + period->leading, (char[]){RY_REUSING_LETTER, '\0'}) + 1;
    g_autofree char *regular = ry_pattern_sharing_indexers(model->layers, *period);
    return g_str_equal(letters, regular);
}

/* The chosen keys do not travel between stages. */
static gboolean starts_a_stage_reusing(const RyModel *model, const RyPlan *plan)
{
    g_autofree guint *counts =
        plan->pp > 1 && plan->schedule ? ry_layout_new(model, plan, NULL) : NULL;
    for (guint stage = 0, first = 0; counts && first < model->layers; first += counts[stage++])
        if (model->layer_list[first].attention_letter == RY_REUSING_LETTER)
            return TRUE;
    return FALSE;
}

static void check_sparse(const RyPlannedJob *planned, RyRuling *ruling)
{
    const RyPlan *plan = planned->plan;
    const RyModel *model = planned->model;
    gboolean reuses = ry_model_has_attention(model, RY_REUSING_LETTER);
    RyPeriod period;
    const RyRule rules[] = {
        {model->bias, 0, "Megatron's sparse attention needs model.bias=false."},
        {plan->cp > 1 && plan->cp_exchange != RY_CP_ALLGATHER, PLAN(CP) | PLAN(CP_EXCHANGE),
         "Megatron's sparse attention needs plan.cp-exchange=allgather."},
        {reuses && (ry_megatron_is_hybrid(model) || !ry_megatron_index_period(model, &period)), 0,
         "In Megatron, the layers that choose keys are the first few and then every nth."},
        {reuses && starts_a_stage_reusing(model, plan),
         PLAN(PP) | PLAN(CHUNKS) | PLAN(SCHEDULE) | PLAN(LAYOUT),
         "Megatron cannot start a stage with a layer that reuses an earlier one's keys; give a "
         "plan.layout whose stages start with an S."},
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

static void check_quantized(const RyModel *model, RyRuling *ruling)
{
    const RyMamba *mamba = &model->mamba;
    const RyDeltaNet *net = &model->delta_net;
    guint mamba_width =
        2 * (mamba->heads * mamba->head_dim + mamba->groups * mamba->state_dim) + mamba->heads;
    guint net_width = 2 * (net->key_heads * net->key_dim + net->value_heads * (net->value_dim + 1));
    const RyRule rule = {(ry_model_has(model, RY_WITH_MAMBA) && mamba_width % FP8_UNIT != 0) ||
                             (ry_model_has(model, RY_WITH_DELTA_NET) && net_width % FP8_UNIT != 0),
                         0,
                         "In FP8, Megatron needs a recurrent layer's input projection to be a "
                         "multiple of 16 wide."};
    ry_ruling_add(ruling, &rule, 1);
}

void ry_megatron_layer_rules(const RyPlannedJob *planned, RyRuling *ruling)
{
    if (ry_model_has(planned->model, RY_WITH_SPARSE_ATTENTION))
        check_sparse(planned, ruling);
    if (ry_megatron_is_hybrid(planned->model))
        check_hybrid(planned, ruling);
    if (planned->model->precision == RY_FP8)
        check_quantized(planned->model, ruling);
}
