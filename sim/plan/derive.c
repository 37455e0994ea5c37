/* Derives the rest of a plan from its choices, or refuses them. */
#include <string.h>

#include "base/bounds.h"
#include "base/error.h"
#include "base/nearest.h"
#include "base/numbers.h"
#include "plan/schedule.h"

/* Over all stages. Each takes several operations, however little it holds. */
enum { MOST_PASSES = RY_MAX_OPERATIONS / 8 };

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
    plan->etp = plan->etp_follows_tp ? plan->tp : plan->etp;
    plan->sequence_parallel = plan->wants_sequence_parallel && plan->tp > 1;
    guint64 replica = (guint64)plan->tp * plan->cp * plan->pp;
    if (plan->gpus % replica != 0)
        return ry_refuse_setting(
            error, settings, RY_PLAN_GPUS,
            "plan.gpus=%u must be a multiple of tp x cp x pp = %u x %u x %u = %" G_GUINT64_FORMAT
            "; use %s GPUs",
            plan->gpus, plan->tp, plan->cp, plan->pp, replica,
            ry_nearest_multiples(plan->gpus, replica).text);
    plan->dp = (guint)(plan->gpus / replica);
    guint stage_gpus = plan->gpus / plan->pp;
    guint64 expert_gpus = (guint64)plan->etp * plan->ep;
    if (stage_gpus % plan->etp != 0)
        return ry_refuse_setting(error, settings, RY_PLAN_ETP,
                                 "plan.etp=%u must divide the %u GPUs of a pipeline stage; use %s",
                                 plan->etp, stage_gpus,
                                 ry_nearest_divisors(plan->etp, stage_gpus).text);
    if (stage_gpus % expert_gpus != 0)
        return ry_refuse_setting(error, settings, RY_PLAN_EP,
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
    guint64 sequences = (guint64)plan->micro_batch * plan->dp;
    if (plan->global_batch % sequences != 0)
        return ry_refuse_setting(error, plan->settings, RY_TRAINING_GLOBAL_BATCH,
                                 "training.global-batch=%" G_GUINT64_FORMAT " must be a "
                                 "multiple of micro-batch x dp = %u x %u = %" G_GUINT64_FORMAT
                                 "; use %s",
                                 plan->global_batch, plan->micro_batch, plan->dp, sequences,
                                 ry_nearest_multiples(plan->global_batch, sequences).text);
    guint64 microbatches = plan->global_batch / sequences;
    if (microbatches > RY_MAX_MICROBATCHES)
        return ry_refuse_setting(
            error, plan->settings, RY_TRAINING_GLOBAL_BATCH,
            "training.global-batch makes %" G_GUINT64_FORMAT
            " microbatches, past the limit of %d; it counts sequences, not tokens",
            microbatches, RY_MAX_MICROBATCHES);
    if (microbatches * plan->pp * plan->chunks > MOST_PASSES)
        return ry_refuse_setting(error, plan->settings, RY_TRAINING_GLOBAL_BATCH,
                                 "%" G_GUINT64_FORMAT " microbatches through %u stages "
                                 "are past the limit of %d passes",
                                 microbatches, plan->pp * plan->chunks, MOST_PASSES);
    plan->microbatches = (guint)microbatches;
    return TRUE;
}

static gboolean derive_shards(RyPlan *plan, GError **error)
{
    guint copies = plan->dp * plan->cp;
    if (plan->parameter_server && plan->zero > 0)
        return ry_refuse_setting(error, plan->settings, RY_PLAN_ZERO,
                                 "a parameter server holds the whole optimizer, so it needs "
                                 "plan.zero=0, not %u",
                                 plan->zero);
    if (plan->shard_size && plan->zero == 0)
        return ry_refuse_setting(error, plan->settings, RY_PLAN_SHARD_SIZE,
                                 "plan.shard-size needs something to shard; set plan.zero "
                                 "to 1, 2 or 3");
    plan->dense_shards = plan->shard_size ? plan->shard_size : copies;
    if (copies % plan->dense_shards != 0)
        return ry_refuse_setting(error, plan->settings, RY_PLAN_SHARD_SIZE,
                                 "plan.shard-size=%u must divide dp x cp = %u; use %s",
                                 plan->shard_size, copies,
                                 ry_nearest_divisors(plan->shard_size, copies).text);
    plan->expert_shards = plan->edp / (guint)ry_gcd(plan->edp, copies / plan->dense_shards);
    plan->groups = ry_plan_groups(plan);
    return TRUE;
}

gboolean ry_plan_derive_grid(RyPlan *plan, GError **error)
{
    return derive_sizes(plan, error) && derive_shards(plan, error);
}

gboolean ry_plan_derive(RyPlan *plan, GError **error)
{
    if (!derive_sizes(plan, error) || !derive_batch(plan, error) || !derive_shards(plan, error))
        return FALSE;
    if (plan->tp_overlap && plan->tp > 1 && !plan->sequence_parallel)
        return ry_refuse_setting(error, plan->settings, RY_PLAN_TP_OVERLAP,
                                 "plan.tp-overlap hides the gathers and scatters of sequence "
                                 "parallelism, so it needs plan.sequence-parallel=true");
    return ry_schedule_check(plan, error);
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
        .schedule = &RY_1F1B,
        .order = {RY_AXIS_TP, RY_AXIS_CP, RY_AXIS_EP, RY_AXIS_PP, RY_AXIS_DP},
    };
    plan.dp = plan.edp = plan.dense_shards = plan.expert_shards = gpus / tp;
    derive_strides(&plan, 1);
    plan.groups = ry_plan_groups(&plan);
    return plan;
}
