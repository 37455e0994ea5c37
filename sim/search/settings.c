#include "base/error.h"
#include "search/space.h"

/* A PCIe link also carries the NIC's traffic, which the model leaves out. So offload over one is a
 * last resort, and never wins by speed. */
#define MOST_PCIE_RATE 128e9

/* Steps of different sizes cannot be ranked by their times. */
static gboolean check_batch(const RySpace *space, GError **error)
{
    const RyValue *microbatches = ry_value(space->scenario, RY_PLAN_MICROBATCHES);
    const RyValue *batch = ry_value(space->scenario, RY_TRAINING_GLOBAL_BATCH);
    gboolean can_move = space->is_open[RY_KNOB_TP] || space->is_open[RY_KNOB_CP] ||
                        space->is_open[RY_KNOB_PP] || space->is_open[RY_KNOB_MICRO_BATCH];
    if (!can_move || batch->order > microbatches->order)
        return TRUE;
    return ry_refuse_value(error, microbatches,
                           "a search compares plans on one batch, and this batch would change with "
                           "the plan; set training.global-batch%s",
                           microbatches->order ? " in place of plan.microbatches" : "");
}

/* Whether it was off only because the script had tp 1, and tp is now open. */
static gboolean reopen_sequence_parallel(RyScenario *scenario)
{
    if (!ry_value(scenario, RY_PLAN_SEQUENCE_PARALLEL)->is_implied ||
        ry_is_given(scenario, RY_PLAN_TP))
        return FALSE;
    ry_scenario_unset(scenario, RY_PLAN_SEQUENCE_PARALLEL);
    return TRUE;
}

RySpace *ry_space_new(const RyScenario *given, GError **error)
{
    g_autoptr(RyScenario) scenario = ry_scenario_copy(given);
    gboolean adds_sequence_parallel = reopen_sequence_parallel(scenario);
    if (ry_scenario_count(scenario, RY_ELEMENT_JOB) > 0) {
        ry_refuse(error, "a search plans one job, and this scenario has <job> elements; give it "
                         "one workload and plan outside them, or sweep job[NAME].plan settings");
        return NULL;
    }
    /* Set-up checks the grid, and an open etp that followed tp might not leave room for ep. */
    g_autoptr(RyScenario) roomy = ry_scenario_copy(scenario);
    gboolean is_etp_open = !ry_is_given(scenario, RY_PLAN_ETP);
    if (is_etp_open && ry_is_given(scenario, RY_PLAN_EP) && ry_count(scenario, RY_PLAN_EP) > 1)
        ry_scenario_set_number(roomy, RY_PLAN_ETP, 1);
    g_autoptr(GPtrArray) whole = ry_resolve(scenario, RY_NEED_WORKLOAD | RY_NEED_PLAN, error);
    RySetup *setup = whole ? ry_setup_new(roomy, RY_NEED_WORKLOAD, error) : NULL;
    if (!setup)
        return NULL;
    if (setup->jobs->model.recording) {
        ry_setup_free(setup);
        ry_refuse(error, "a recording keeps the plan that it ran with, so there is none to search; "
                         "give a model, or sweep the cluster's settings");
        return NULL;
    }
    g_autoptr(RySpace) space = g_new0(RySpace, 1);
    space->scenario = g_steal_pointer(&scenario);
    space->adds_sequence_parallel = adds_sequence_parallel;
    const RyValue *gradients = ry_value(space->scenario, RY_TRAINING_GRADIENT_PRECISION);
    space->implied_gradients = gradients->is_implied ? gradients->text : NULL;
    space->setup = setup;
    space->job = setup->jobs;
    space->parameters = ry_model_parameters(&space->job->model);
    space->offloads = setup->topology->host_bandwidth > MOST_PCIE_RATE;
    space->layouts = ry_layouts_new(&space->job->model, space->job->plan.balances_stages);
    const RyScenario *settings = space->job->settings;
    gboolean *is_open = space->is_open;
    for (RyKnob knob = 0; knob < RY_KNOBS; knob++) {
        is_open[knob] = ry_space_has(space, knob) && !ry_is_given(settings, ry_knob_setting(knob));
        space->was_given[knob] = ry_value(given, ry_knob_setting(knob))->is_withdrawn;
        space->start.of[knob] = ry_count(settings, ry_knob_setting(knob));
    }
    space->start.of[RY_KNOB_ORDER] = space->start.of[RY_KNOB_LAYOUT] = 0;
    space->start.of[RY_KNOB_SHARD_SIZE] = space->job->plan.shard_size;
    space->start.of[RY_KNOB_MICROBATCH_GROUP] = space->job->plan.microbatch_group;
    is_open[RY_KNOB_ETP] = is_etp_open && ry_space_has(space, RY_KNOB_ETP);
    for (int offloads = FALSE; offloads <= TRUE; offloads++)
        space->least_states[offloads] = ry_space_weigh_state(space, offloads);
    /* The three settings of recomputation are one choice. */
    is_open[RY_KNOB_RECOMPUTE] &= is_open[RY_KNOB_RECOMPUTE_MODULES];
    is_open[RY_KNOB_RECOMPUTE_MODULES] &= is_open[RY_KNOB_RECOMPUTE];
    is_open[RY_KNOB_RECOMPUTE_LAYERS] &= is_open[RY_KNOB_RECOMPUTE];
    is_open[RY_KNOB_POLICY] &= !ry_placement_names_nodes(settings);
    return check_batch(space, error) ? g_steal_pointer(&space) : NULL;
}

static void reopen(RyScenario *scenario, RySetting setting)
{
    if (ry_is_set(scenario, setting))
        ry_scenario_withdraw(scenario, setting, NULL);
}

void ry_space_reopen(RyScenario *scenario, guint knobs)
{
    for (RyKnob knob = 0; knob < RY_KNOBS; knob++)
        if (knobs & 1U << knob)
            reopen(scenario, ry_knob_setting(knob));
    if (knobs & 1U << RY_KNOB_RECOMPUTE)
        for (RySetting s = RY_PLAN_RECOMPUTE_MODULES; s <= RY_PLAN_RECOMPUTE_LAYERS; s++)
            reopen(scenario, s);
}

gboolean ry_space_insist(RySpace *space, guint knobs, GError **error)
{
    for (RyKnob knob = 0; knob < RY_KNOBS; knob++) {
        if (!(knobs & 1U << knob))
            continue;
        if (!ry_space_has(space, knob))
            return ry_refuse(error, "%s cannot be auto, since %s has no such choice; leave it out",
                             ry_knob_path(knob), space->job->model.name);
        space->offloads |= knob == RY_KNOB_OFFLOAD_LAYERS || knob == RY_KNOB_OFFLOAD_OPTIMIZER;
        space->is_open[knob] |=
            knob == RY_KNOB_RECOMPUTE_LAYERS || knob == RY_KNOB_RECOMPUTE_MODULES;
    }
    return TRUE;
}
