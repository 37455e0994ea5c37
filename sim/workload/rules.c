#include "workload/rules.h"

#include "base/error.h"
#include "base/nearest.h"

static gboolean must_divide(const RyPlan *plan, RySetting setting, guint degree, const char *what,
                            guint whole, GError **error)
{
    if (whole % degree == 0)
        return TRUE;
    return ry_refuse_value(error, ry_value(plan->settings, setting),
                           "plan.%s=%u must divide %s, %u; use %s",
                           ry_setting_spec(setting)->attribute, degree, what, whole,
                           ry_nearest_divisors(degree, whole).text);
}

static gboolean check_tensor(const RyModel *model, const RyPlan *plan, GError **error)
{
    guint tp = plan->tp;
    gboolean has_dense_mlp =
        model->moe.experts == 0 || model->moe.dense_layers > 0 || model->moe.every > 1;
    if (!must_divide(plan, RY_PLAN_TP, tp, "model.heads", model->heads, error) ||
        !must_divide(plan, RY_PLAN_TP, tp, "model.ffn", has_dense_mlp ? model->ffn : 0, error) ||
        !must_divide(plan, RY_PLAN_TP, tp, "moe.shared-ffn", model->moe.shared_ffn, error))
        return FALSE;
    if (model->mla.kv_rank == 0 && model->kv_heads % tp != 0 && tp % model->kv_heads != 0)
        return ry_refuse_value(
            error, ry_value(plan->settings, RY_PLAN_TP),
            "plan.tp=%u must divide model.kv-heads=%u or be a multiple of it; use %s", tp,
            model->kv_heads, ry_nearest_divisors(tp, model->kv_heads).text);
    return TRUE;
}

static gboolean check_sequence(const RyModel *model, const RyPlan *plan, GError **error)
{
    const RyValue *seq = ry_value(plan->settings, RY_TRAINING_SEQ);
    if (plan->cp > 1 && model->seq % (2 * plan->cp) != 0)
        return ry_refuse_value(
            error, ry_value(plan->settings, RY_PLAN_CP),
            "context parallelism gives each rank two pieces, so 2 x cp = %u must "
            "divide training.seq=%u; use a sequence of %s",
            2 * plan->cp, model->seq, ry_nearest_multiples(model->seq, 2ULL * plan->cp).text);
    guint pieces = plan->cp * plan->tp;
    if (plan->sequence_parallel && model->seq % pieces != 0)
        return ry_refuse_value(error, seq,
                               "sequence parallelism needs tp x cp = %u to divide "
                               "training.seq=%u; use %s, or plan.sequence-parallel=false",
                               pieces, model->seq, ry_nearest_multiples(model->seq, pieces).text);
    return TRUE;
}

static gboolean check_head_exchange(const RyModel *model, const RyPlan *plan, GError **error)
{
    guint keys = MAX(model->kv_heads / plan->tp, 1);
    if (!must_divide(plan, RY_PLAN_CP, plan->cp,
                     "the heads on a tensor rank, which an all-to-all exchange splits",
                     model->heads / plan->tp, error))
        return FALSE;
    if (model->mla.kv_rank > 0 || keys % plan->cp == 0 || plan->cp % keys == 0)
        return TRUE;
    return ry_refuse_value(
        error, ry_value(plan->settings, RY_PLAN_CP),
        "with an all-to-all exchange, plan.cp=%u must divide the %u key heads on a tensor rank or "
        "be a multiple of them; use %s, or plan.cp-exchange=ring",
        plan->cp, keys, ry_nearest_divisors(plan->cp, keys).text);
}

static gboolean check_experts(const RyModel *model, const RyPlan *plan, GError **error)
{
    if (plan->tp > 1 && !plan->sequence_parallel)
        return ry_refuse_value(error, ry_value(plan->settings, RY_PLAN_SEQUENCE_PARALLEL),
                               "experts with tp=%u need plan.sequence-parallel=true, or every "
                               "tensor rank would route the same tokens",
                               plan->tp);
    return must_divide(plan, RY_PLAN_EP, plan->ep, "moe.experts", model->moe.experts, error) &&
           must_divide(plan, RY_PLAN_ETP, plan->etp, "moe.ffn", model->moe.ffn, error);
}

static gboolean check_timed(const RyPlan *plan, GError **error)
{
    const RyScenario *settings = plan->settings;
    if (ry_is_set(settings, RY_PLAN_LAYOUT) || plan->recompute != RY_RECOMPUTE_NONE) {
        RySetting setting =
            ry_is_set(settings, RY_PLAN_LAYOUT) ? RY_PLAN_LAYOUT : RY_PLAN_RECOMPUTE;
        return ry_refuse_value(
            error, ry_value(settings, setting),
            "plan.%s needs a model's layers; with timed stages, put its effect in their times",
            ry_setting_spec(setting)->attribute);
    }
    if (ry_number(settings, RY_STAGES_WEIGHT_BACKWARD) > ry_number(settings, RY_STAGES_BACKWARD))
        return ry_refuse_value(
            error, ry_value(settings, RY_STAGES_WEIGHT_BACKWARD),
            "stages.weight-backward is a part of stages.backward, so it can be at most %s",
            RY_TIME_TEXT(ry_number(settings, RY_STAGES_BACKWARD)));
    for (guint i = 0; i < ry_scenario_count(settings, RY_ELEMENT_STAGE); i++) {
        const RyElement *stage = ry_scenario_element(settings, RY_ELEMENT_STAGE, i);
        if (ry_element_number(stage, RY_STAGE_INDEX) >= plan->pp)
            return ry_refuse_value(error, ry_element_value(stage, RY_STAGE_INDEX),
                                   "there is no stage %.0f; with plan.pp=%u they are 0 to %u",
                                   ry_element_number(stage, RY_STAGE_INDEX), plan->pp,
                                   plan->pp - 1);
        if (ry_element_number(stage, RY_STAGE_WEIGHT_BACKWARD) >
            ry_element_number(stage, RY_STAGE_BACKWARD))
            return ry_refuse_value(
                error, ry_element_value(stage, RY_STAGE_WEIGHT_BACKWARD),
                "a stage's weight-backward is a part of its backward, so it can be at most %s",
                RY_TIME_TEXT(ry_element_number(stage, RY_STAGE_BACKWARD)));
    }
    return TRUE;
}

gboolean ry_rules_check(const RyModel *model, const RyPlan *plan, GError **error)
{
    if (model->moe.experts == 0 && plan->ep > 1)
        return ry_refuse_value(
            error, ry_value(plan->settings, RY_PLAN_EP),
            "plan.ep=%u needs a model with experts, and %s has none; use plan.ep=1", plan->ep,
            model->name);
    if (model->is_timed)
        return check_timed(plan, error);
    return check_tensor(model, plan, error) && check_sequence(model, plan, error) &&
           (plan->cp_exchange != RY_CP_ALLTOALL || check_head_exchange(model, plan, error)) &&
           (model->moe.experts == 0 || check_experts(model, plan, error));
}
