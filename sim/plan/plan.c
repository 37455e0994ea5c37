#include "plan/plan.h"

#include <string.h>

#include "base/bounds.h"
#include "base/error.h"
#include "base/nearest.h"
#include "base/numbers.h"
#include "plan/schedule.h"

static const char *const AXIS_NAMES[] = {"tp", "cp", "ep", "pp", "dp"};

/* cp and ep may be left out, and then follow the axis before them in the default order. */
static gboolean read_order(RyPlan *plan, GError **error)
{
    const RyValue *order = ry_value(plan->settings, RY_PLACEMENT_ORDER);
    g_auto(GStrv) names = g_strsplit_set(order->text, "-, ", -1);
    g_autoptr(GArray) axes = g_array_new(FALSE, FALSE, sizeof(RyAxis));
    guint seen = 0;
    gboolean sound = TRUE;
    for (char **name = names; *name && sound; name++) {
        RyAxis axis = 0;
        while (axis < RY_AXES && g_ascii_strcasecmp(*name, AXIS_NAMES[axis]) != 0)
            axis++;
        sound = !**name || (axis < RY_AXES && !(seen & 1U << axis));
        if (**name && sound)
            g_array_append_val(axes, axis);
        seen |= 1U << axis;
    }
    for (RyAxis axis = RY_AXIS_CP; axis <= RY_AXIS_EP; axis++)
        for (guint i = 0; !(seen & 1U << axis) && i < axes->len; i++)
            if (g_array_index(axes, RyAxis, i) == axis - 1)
                g_array_insert_val(axes, i + 1, axis);
    if (!sound || axes->len != RY_AXES)
        return ry_refuse_value(error, order,
                               "placement.order='%s' must name each of tp, cp, ep, pp "
                               "and dp once, as in tp-cp-ep-pp-dp",
                               order->text);
    memcpy(plan->order, axes->data, sizeof plan->order);
    return TRUE;
}

static gboolean read_choices(RyPlan *plan, const RyScenario *settings, GError **error)
{
    *plan = (RyPlan){
        .settings = settings,
        .gpus = ry_count(settings, RY_PLAN_GPUS),
        .tp = ry_count(settings, RY_PLAN_TP),
        .cp = ry_count(settings, RY_PLAN_CP),
        .pp = ry_count(settings, RY_PLAN_PP),
        .ep = ry_count(settings, RY_PLAN_EP),
        .etp = ry_count(settings, RY_PLAN_ETP),
        .chunks = ry_count(settings, RY_PLAN_CHUNKS),
        .micro_batch = ry_count(settings, RY_PLAN_MICRO_BATCH),
        .global_batch = (guint64)ry_number(settings, RY_TRAINING_GLOBAL_BATCH),
        .schedule = ry_schedule_find(ry_text(settings, RY_PLAN_SCHEDULE)),
        .zero = ry_count(settings, RY_PLAN_ZERO),
        .recompute = ry_count(settings, RY_PLAN_RECOMPUTE),
        .dispatcher = ry_count(settings, RY_PLAN_DISPATCHER),
        .cp_exchange = ry_count(settings, RY_PLAN_CP_EXCHANGE),
        .sequence_parallel = ry_flag(settings, RY_PLAN_SEQUENCE_PARALLEL),
        .dp_overlap = ry_flag(settings, RY_PLAN_DP_OVERLAP),
        .tp_overlap = ry_flag(settings, RY_PLAN_TP_OVERLAP),
        .moe_overlap = ry_flag(settings, RY_PLAN_MOE_OVERLAP),
        .parameter_server =
            g_str_equal(ry_text(settings, RY_PLAN_GRADIENT_SYNC), "parameter-server"),
    };
    if (ry_is_given(settings, RY_PLAN_MICROBATCH_GROUP))
        plan->microbatch_group = ry_count(settings, RY_PLAN_MICROBATCH_GROUP);
    if (ry_is_given(settings, RY_PLAN_SHARD_SIZE))
        plan->shard_size = ry_count(settings, RY_PLAN_SHARD_SIZE);
    return read_order(plan, error);
}

static void derive_strides(RyPlan *plan, guint expert_span)
{
    const guint extent[] = {plan->tp, plan->cp, expert_span, plan->pp, plan->dp / expert_span};
    memcpy(plan->extent, extent, sizeof extent);
    for (guint i = 0, stride = 1; i < RY_AXES; stride *= extent[plan->order[i++]])
        plan->stride[plan->order[i]] = stride;
}

static gboolean derive_sizes(RyPlan *plan, GError **error)
{
    const RyScenario *settings = plan->settings;
    guint64 replica = (guint64)plan->tp * plan->cp * plan->pp;
    if (plan->gpus % replica != 0)
        return ry_refuse_value(
            error, ry_value(settings, RY_PLAN_GPUS),
            "plan.gpus=%u must be a multiple of tp x cp x pp = %u x %u x %u = %" G_GUINT64_FORMAT
            "; use %s GPUs",
            plan->gpus, plan->tp, plan->cp, plan->pp, replica,
            ry_nearest_multiples(plan->gpus, replica).text);
    plan->dp = (guint)(plan->gpus / replica);
    guint stage_gpus = plan->gpus / plan->pp;
    guint64 expert_gpus = (guint64)plan->etp * plan->ep;
    if (stage_gpus % plan->etp != 0)
        return ry_refuse_value(error, ry_value(settings, RY_PLAN_ETP),
                               "plan.etp=%u must divide the %u GPUs of a pipeline stage; use %s",
                               plan->etp, stage_gpus,
                               ry_nearest_divisors(plan->etp, stage_gpus).text);
    if (stage_gpus % expert_gpus != 0)
        return ry_refuse_value(error, ry_value(settings, RY_PLAN_EP),
                               "experts regroup the GPUs of a pipeline stage, so etp x ep = %u x "
                               "%u must divide gpus / pp = %u; use plan.ep=%s",
                               plan->etp, plan->ep, stage_gpus,
                               ry_nearest_divisors(plan->ep, stage_gpus / plan->etp).text);
    plan->edp = (guint)(stage_gpus / expert_gpus);
    derive_strides(plan, (guint)(expert_gpus / ry_gcd(expert_gpus, (guint64)plan->tp * plan->cp)));
    return TRUE;
}

static gboolean derive_batch(RyPlan *plan, GError **error)
{
    const RyValue *batch = ry_value(plan->settings, RY_TRAINING_GLOBAL_BATCH);
    guint64 sequences = (guint64)plan->micro_batch * plan->dp;
    if (plan->global_batch % sequences != 0)
        return ry_refuse_value(error, batch,
                               "training.global-batch=%" G_GUINT64_FORMAT " must be a "
                               "multiple of micro-batch x dp = %u x %u = %" G_GUINT64_FORMAT
                               "; use %s",
                               plan->global_batch, plan->micro_batch, plan->dp, sequences,
                               ry_nearest_multiples(plan->global_batch, sequences).text);
    guint64 microbatches = plan->global_batch / sequences;
    if (microbatches > RY_MAX_MICROBATCHES)
        return ry_refuse_value(
            error, batch,
            "training.global-batch makes %" G_GUINT64_FORMAT
            " microbatches, past the limit of %d; it counts sequences, not tokens",
            microbatches, RY_MAX_MICROBATCHES);
    if (microbatches * plan->pp * plan->chunks > RY_MAX_OPERATIONS / 8)
        return ry_refuse_value(error, batch,
                               "%" G_GUINT64_FORMAT " microbatches through %u stages "
                               "are past the limit of %d passes",
                               microbatches, plan->pp * plan->chunks, RY_MAX_OPERATIONS / 8);
    plan->microbatches = (guint)microbatches;
    return TRUE;
}

static gboolean derive_shards(RyPlan *plan, GError **error)
{
    const RyValue *size = ry_value(plan->settings, RY_PLAN_SHARD_SIZE);
    guint copies = plan->dp * plan->cp;
    if (plan->parameter_server && plan->zero > 0)
        return ry_refuse_value(error, ry_value(plan->settings, RY_PLAN_ZERO),
                               "a parameter server holds the whole optimizer, so it needs "
                               "plan.zero=0, not %u",
                               plan->zero);
    if (plan->shard_size && plan->zero == 0)
        return ry_refuse_value(error, size,
                               "plan.shard-size needs something to shard; set plan.zero "
                               "to 1, 2 or 3");
    plan->dense_shards = plan->shard_size ? plan->shard_size : copies;
    if (copies % plan->dense_shards != 0)
        return ry_refuse_value(error, size, "plan.shard-size=%u must divide dp x cp = %u; use %s",
                               plan->shard_size, copies,
                               ry_nearest_divisors(plan->shard_size, copies).text);
    plan->expert_shards = plan->edp / (guint)ry_gcd(plan->edp, copies / plan->dense_shards);
    return TRUE;
}

gboolean ry_plan_derive(RyPlan *plan, GError **error)
{
    plan->sequence_parallel = plan->sequence_parallel && plan->tp > 1;
    if (!derive_sizes(plan, error) || !derive_batch(plan, error) || !derive_shards(plan, error))
        return FALSE;
    if (plan->tp_overlap && plan->tp > 1 && !plan->sequence_parallel)
        return ry_refuse_value(error, ry_value(plan->settings, RY_PLAN_TP_OVERLAP),
                               "plan.tp-overlap hides the gathers and scatters of sequence "
                               "parallelism, so it needs plan.sequence-parallel=true");
    return ry_schedule_check(plan, error);
}

gboolean ry_plan_read(RyPlan *plan, const RyScenario *settings, GError **error)
{
    return read_choices(plan, settings, error) && ry_plan_derive(plan, error);
}

gboolean ry_plan_read_grid(RyPlan *plan, const RyScenario *settings, GError **error)
{
    return read_choices(plan, settings, error) && derive_sizes(plan, error) &&
           derive_shards(plan, error);
}

RyPlan ry_plan_flat(const RyScenario *settings, guint gpus, guint tp)
{
    RyPlan plan = {
        .settings = settings,
        .gpus = gpus,
        .tp = tp,
        .cp = 1,
        .pp = 1,
        .ep = 1,
        .etp = tp,
        .chunks = 1,
        .schedule = ry_schedule_find("1f1b"),
        .order = {RY_AXIS_TP, RY_AXIS_CP, RY_AXIS_EP, RY_AXIS_PP, RY_AXIS_DP},
    };
    plan.dp = plan.edp = plan.dense_shards = plan.expert_shards = gpus / tp;
    derive_strides(&plan, 1);
    return plan;
}
