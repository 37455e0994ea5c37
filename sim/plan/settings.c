#include <string.h>

#include "plan/schedule.h"

static const char *const AXIS_NAMES[] = {"tp", "cp", "ep", "pp", "dp"};

char *ry_plan_order_text(const RyAxis *order)
{
    GString *text = g_string_new(NULL);
    for (guint i = 0; i < RY_AXES; i++)
        g_string_append_printf(text, "%s%s", i ? "-" : "", AXIS_NAMES[order[i]]);
    return g_string_free(text, FALSE);
}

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

gboolean ry_plan_read(RyPlan *plan, const RyScenario *settings, GError **error)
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
        .has_implied_batch = ry_value(settings, RY_TRAINING_GLOBAL_BATCH)->is_implied,
        .has_given_batch = ry_is_given(settings, RY_TRAINING_GLOBAL_BATCH),
        .schedule = ry_schedule_at(ry_count(settings, RY_PLAN_SCHEDULE)),
        .layout = ry_text(settings, RY_PLAN_LAYOUT),
        .is_front_heavy = ry_flag(settings, RY_SOFTWARE_FRONT_HEAVY_STAGES),
        .balances_stages = ry_flag(settings, RY_SOFTWARE_BALANCED_STAGES),
        .zero = ry_count(settings, RY_PLAN_ZERO),
        .recompute = ry_count(settings, RY_PLAN_RECOMPUTE),
        .recompute_layers = ry_count(settings, RY_PLAN_RECOMPUTE_LAYERS),
        .recompute_modules = ry_count(settings, RY_PLAN_RECOMPUTE_MODULES),
        .offload_layers = ry_count(settings, RY_PLAN_OFFLOAD_LAYERS),
        .offloads_optimizer = ry_flag(settings, RY_PLAN_OFFLOAD_OPTIMIZER),
        .dispatcher = ry_count(settings, RY_PLAN_DISPATCHER),
        .cp_exchange = ry_count(settings, RY_PLAN_CP_EXCHANGE),
        .etp_follows_tp = !ry_is_given(settings, RY_PLAN_ETP),
        .wants_sequence_parallel = !ry_is_given(settings, RY_PLAN_SEQUENCE_PARALLEL) ||
                                   ry_flag(settings, RY_PLAN_SEQUENCE_PARALLEL),
        .dp_overlap = ry_flag(settings, RY_PLAN_DP_OVERLAP),
        .tp_overlap = ry_flag(settings, RY_PLAN_TP_OVERLAP),
        .moe_overlap = ry_flag(settings, RY_PLAN_MOE_OVERLAP),
        .parameter_server = ry_count(settings, RY_PLAN_GRADIENT_SYNC) == RY_SYNC_PARAMETER_SERVER,
        .order_text = ry_text(settings, RY_PLACEMENT_ORDER),
    };
    if (ry_is_given(settings, RY_PLAN_MICROBATCH_GROUP))
        plan->microbatch_group = ry_count(settings, RY_PLAN_MICROBATCH_GROUP);
    if (ry_is_given(settings, RY_PLAN_SHARD_SIZE))
        plan->shard_size = ry_count(settings, RY_PLAN_SHARD_SIZE);
    const RyValue *bucket = ry_value(settings, RY_PLAN_BUCKET_SIZE);
    if (ry_is_given(settings, RY_PLAN_BUCKET_SIZE))
        *(bucket->is_bytes ? &plan->bucket_bytes : &plan->bucket_elements) = bucket->number;
    return read_order(plan, error);
}
