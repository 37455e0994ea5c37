#include "search/space.h"

#include "base/input.h"
#include "plan/groups.h"
#include "workload/model_state.h"

static const struct {
    RySetting setting;
    const char *path, *range;
} KNOBS[RY_KNOBS] = {
#define KNOB(id, element, path, range) {RY_##element##_##id, path, range},
#include "search/knobs.def"
#undef KNOB
};

const char *ry_knob_path(RyKnob knob)
{
    return KNOBS[knob].path;
}

RySetting ry_knob_setting(RyKnob knob)
{
    return KNOBS[knob].setting;
}

const char *ry_knob_range(RyKnob knob)
{
    return KNOBS[knob].range;
}

gboolean ry_space_has(const RySpace *space, RyKnob knob)
{
    const RyModel *model = &space->job->model;
    if (knob == RY_KNOB_EP || knob == RY_KNOB_ETP || knob == RY_KNOB_DISPATCHER ||
        knob == RY_KNOB_MOE_OVERLAP)
        return model->moe.experts > 0;
    /* Stage times hold for one split, so only what follows the split can change. */
    return model->layers > 0 ||
           (knob > RY_KNOB_PP && knob != RY_KNOB_OFFLOAD_OPTIMIZER && knob != RY_KNOB_LAYOUT);
}

void ry_space_free(RySpace *space)
{
    ry_layouts_free(space->layouts);
    ry_scenario_free(space->scenario);
    ry_setup_free(space->setup);
    g_free(space);
}

RyPlan ry_space_plan(const RySpace *space, const RyPoint *point)
{
    const guint *of = point->of;
    RyPlan plan = space->job->plan;
    plan.tp = of[RY_KNOB_TP];
    plan.cp = of[RY_KNOB_CP];
    plan.cp_exchange = of[RY_KNOB_CP_EXCHANGE];
    plan.tp_overlap = of[RY_KNOB_TP_OVERLAP] != 0;
    plan.ep = of[RY_KNOB_EP];
    plan.etp_follows_tp &= !space->is_open[RY_KNOB_ETP];
    plan.etp = plan.etp_follows_tp ? plan.tp : of[RY_KNOB_ETP];
    plan.dispatcher = of[RY_KNOB_DISPATCHER];
    plan.micro_batch = of[RY_KNOB_MICRO_BATCH];
    plan.recompute = of[RY_KNOB_RECOMPUTE];
    plan.recompute_modules = of[RY_KNOB_RECOMPUTE_MODULES];
    plan.recompute_layers = of[RY_KNOB_RECOMPUTE_LAYERS];
    plan.offload_layers = of[RY_KNOB_OFFLOAD_LAYERS];
    plan.pp = of[RY_KNOB_PP];
    plan.zero = of[RY_KNOB_ZERO];
    plan.shard_size = of[RY_KNOB_SHARD_SIZE];
    plan.offloads_optimizer = of[RY_KNOB_OFFLOAD_OPTIMIZER] != 0;
    if (of[RY_KNOB_ORDER])
        ry_plan_set_order(&plan, RY_PP_LAST);
    plan.is_aligned = of[RY_KNOB_POLICY] == RY_POLICY_ALIGNED;
    plan.schedule = ry_schedule_at(of[RY_KNOB_SCHEDULE]);
    plan.chunks = of[RY_KNOB_CHUNKS];
    plan.microbatch_group = of[RY_KNOB_MICROBATCH_GROUP];
    if (of[RY_KNOB_LAYOUT])
        plan.layout = ry_layouts_for(space->layouts, &plan)[of[RY_KNOB_LAYOUT] - 1];
    plan.moe_overlap = of[RY_KNOB_MOE_OVERLAP] != 0;
    plan.dp_overlap = of[RY_KNOB_DP_OVERLAP] != 0;
    return plan;
}

RyWork *ry_space_work(const RySpace *space, const RyPoint *point, GError **error)
{
    RyPlan plan = ry_space_plan(space, point);
    return ry_job_cut(space->job, &plan, error);
}

RyLeastState ry_space_weigh_state(const RySpace *space, gboolean offloads)
{
    RyPlan plan = ry_space_plan(space, &(RyPoint){{[RY_KNOB_TP] = 1,
                                                   [RY_KNOB_CP] = 1,
                                                   [RY_KNOB_EP] = 1,
                                                   [RY_KNOB_ETP] = 1,
                                                   [RY_KNOB_PP] = 1,
                                                   [RY_KNOB_CHUNKS] = 1,
                                                   [RY_KNOB_MICRO_BATCH] = 1,
                                                   [RY_KNOB_ZERO] = 3,
                                                   [RY_KNOB_OFFLOAD_OPTIMIZER] = (guint)offloads}});
    plan.schedule = &RY_1F1B;
    plan.layout = NULL;
    plan.global_batch = plan.gpus;
    g_autoptr(RyWork) work =
        space->job->model.layers > 0 ? ry_job_cut(space->job, &plan, NULL) : NULL;
    if (!work)
        return (RyLeastState){0};
    return (RyLeastState){ry_model_state_least_bytes(work), work->ranks->optimizer.host_s};
}

const RyLeastState *ry_space_least_state(const RySpace *space)
{
    gboolean offloads =
        space->is_open[RY_KNOB_OFFLOAD_OPTIMIZER]
            ? space->offloads && space->least_states[FALSE].bytes > space->job->budget_bytes
            : space->start.of[RY_KNOB_OFFLOAD_OPTIMIZER] != 0;
    return &space->least_states[offloads];
}

gboolean ry_space_rules_out(const RySpace *space, const RyPlan *plan, RyKnob chosen)
{
    RyPlanSettings open = 0;
    RyPlanSettings unsettled = 0;
    for (RyKnob knob = 0; knob < RY_KNOBS; knob++) {
        open |= space->is_open[knob] ? RY_PLAN_BIT(KNOBS[knob].setting) : 0;
        unsettled |= knob >= chosen || (space->waives_given && !space->is_open[knob])
                         ? RY_PLAN_BIT(KNOBS[knob].setting)
                         : 0;
    }
    RyPlannedJob planned = ry_job_planned(space->job, plan);
    return ry_framework_rules_out(&planned, open, unsettled);
}

char *ry_space_text(const RySpace *space, const RyPoint *point, RyKnob knob)
{
    const RySettingSpec *spec = ry_setting_spec(KNOBS[knob].setting);
    guint value = point->of[knob];
    if (knob == RY_KNOB_ORDER)
        return g_strdup(value ? ry_order_text(RY_PP_LAST) : space->job->plan.order_text);
    if (knob == RY_KNOB_LAYOUT)
        return g_strdup(ry_space_plan(space, point).layout);
    if (knob == RY_KNOB_RECOMPUTE_MODULES)
        return point->of[RY_KNOB_RECOMPUTE] == RY_RECOMPUTE_MODULES ? ry_choices_text(spec, value)
                                                                    : NULL;
    if (spec->type == RY_TYPE_QUANTITY)
        return value >= spec->least ? g_strdup_printf("%u", value) : NULL;
    return g_strdup(ry_choice_word(KNOBS[knob].setting, value).text);
}

/* These are left out where they are as by default. Each is rare, and would lengthen every plan. */
static gboolean is_said_only_if_changed(RyKnob knob)
{
    return knob == RY_KNOB_CP_EXCHANGE || knob == RY_KNOB_OFFLOAD_LAYERS ||
           knob == RY_KNOB_OFFLOAD_OPTIMIZER || knob == RY_KNOB_POLICY;
}

/* The case may be laid over the user's file, so it must undo what that gave. */
static void add_knob(const RySpace *space, const RyPoint *point, RyKnob knob, RyCases *cases)
{
    gboolean was_given = space->was_given[knob];
    if (!was_given && is_said_only_if_changed(knob) && point->of[knob] == space->start.of[knob])
        return;
    g_autofree char *value = ry_space_text(space, point, knob);
    if (value || was_given)
        ry_cases_set(cases, KNOBS[knob].path, value ? value : RY_DEFAULT_WORD);
}

void ry_space_add_case(const RySpace *space, const RyPoint *point, RyCases *cases)
{
    ry_cases_add(cases, "search");
    /* The settings' own order reads better than that in which they are chosen. */
    for (RySetting setting = RY_PLAN_GPUS; setting <= RY_PLACEMENT_ORDER; setting++)
        for (RyKnob knob = 0; knob < RY_KNOBS; knob++)
            if (KNOBS[knob].setting == setting && space->is_open[knob])
                add_knob(space, point, knob, cases);
    if (space->adds_sequence_parallel && point->of[RY_KNOB_TP] > 1)
        ry_cases_set(cases, "plan.sequence-parallel", "true");
    if (space->implied_gradients && space->is_open[RY_KNOB_ZERO])
        ry_cases_set(cases, "training.gradient-precision", space->implied_gradients);
    if (space->job->plan.has_implied_batch) {
        g_autofree char *batch =
            g_strdup_printf("%" G_GUINT64_FORMAT, space->job->plan.global_batch);
        ry_cases_set(cases, "training.global-batch", batch);
    }
}

guint ry_space_take_auto(GArray *assignments)
{
    guint knobs = 0;
    guint kept = 0;
    for (guint i = 0; i < assignments->len; i++) {
        RyAssignment given = g_array_index(assignments, RyAssignment, i);
        guint bit = 0;
        for (RyKnob knob = 0; knob < RY_KNOBS; knob++)
            bit |= ry_input_says(given.path, KNOBS[knob].path) ? 1U << knob : 0;
        gboolean is_auto = bit && ry_input_says(given.value, "auto");
        knobs = is_auto ? knobs | bit : knobs & ~bit;
        if (!is_auto)
            g_array_index(assignments, RyAssignment, kept++) = given;
    }
    g_array_set_size(assignments, kept);
    return knobs;
}
