#include "calibrate/constant.h"

static gboolean is_owned(const RyConstant *constant, const RyTopology *topology)
{
    if (!constant->owners)
        return TRUE;
    gboolean of_gpu = ry_setting_spec(constant->setting)->element == RY_ELEMENT_GPU;
    g_auto(GStrv) owners = g_strsplit(constant->owners, " ", -1);
    return g_strv_contains((const char *const *)owners,
                           of_gpu ? topology->gpu.kind : topology->profile);
}

/* Settings that cannot change a collective by itself. One that is missing here costs only a
 * needless simulation. */
static gboolean is_of_compute(RySetting setting)
{
    switch (setting) {
    case RY_SOFTWARE_COMPUTE_SPEED:
    case RY_SOFTWARE_HOST_SPEED:
    case RY_SOFTWARE_SOFTMAX_PASSES:
    case RY_SOFTWARE_SCORE_TIME:
    case RY_SOFTWARE_COLLECTIVE_LAUNCH:
    case RY_SOFTWARE_ROUTING_TIME:
    case RY_SOFTWARE_SEND_TIME:
    case RY_SOFTWARE_GROUPED_GEMM_SPEED:
    case RY_SOFTWARE_ATTENTION_SPEED:
    case RY_SOFTWARE_MEMORY_EFFICIENCY:
    case RY_SOFTWARE_CAST_PASSES:
    case RY_SOFTWARE_LAUNCH_TIME:
    case RY_SOFTWARE_STEP_TIME:
        return TRUE;
    default:
        return FALSE;
    }
}

static gboolean can_affect(RySetting setting, const RySetup *setup, gboolean is_collective)
{
    const RyJob *job = setup->jobs;
    /* collective-speed is what a step gets of the speed that a lone collective is measured at. */
    if (is_collective)
        return !is_of_compute(setting) && setting != RY_SOFTWARE_COLLECTIVE_SPEED;
    const RyQuantization *format = job->model.format;
    const RyStack *stack = &job->platform.stack;
    switch (setting) {
    case RY_SOFTWARE_GROUPED_GEMM_SPEED:
    case RY_SOFTWARE_EXPERT_LAUNCH:
    case RY_SOFTWARE_PERMUTE_PASSES:
    case RY_SOFTWARE_ROUTING_TIME:
        return job->model.moe.experts > 0;
    case RY_SOFTWARE_OVERLAP_LAUNCH:
        return job->plan.moe_overlap;
    case RY_GPU_FP8_POWER:
    case RY_SOFTWARE_CAST_PASSES:
        return format != NULL;
    case RY_SOFTWARE_EAGER_PASSES:
        return !stack->fuses_elementwise;
    case RY_SOFTWARE_GRAPH_STEP_TIME:
    case RY_SOFTWARE_GRAPH_LAUNCH:
        return stack->graphs != RY_GRAPHS_NONE;
    case RY_SOFTWARE_SEND_TIME:
        return job->plan.pp > 1;
    case RY_SOFTWARE_HOST_SPREAD:
        return ry_ranks_in_lockstep(&job->plan) > 1;
    case RY_SOFTWARE_ATTENTION_SPEED:
    case RY_SOFTWARE_ATTENTION_BACKWARD_SPEED:
        return stack->fuses_attention;
    case RY_SOFTWARE_COLLECTIVE_SPEED:
        return ry_setup_spans_domains(setup);
    case RY_SOFTWARE_SOFTMAX_PASSES:
    case RY_SOFTWARE_SCORE_TIME:
        return !stack->fuses_attention;
    default:
        return TRUE;
    }
}

gboolean ry_constant_affects(const RyConstant *constant, const RySetup *setup,
                             gboolean is_collective)
{
    return can_affect(constant->setting, setup, is_collective) &&
           is_owned(constant, setup->topology);
}

void ry_constant_store(RyScenario *scenario, RySetting setting, double value)
{
    RyUnit unit = ry_setting_spec(setting)->unit;
    ry_units_parse(unit, ry_units_show(unit, value).text, &value, NULL);
    ry_scenario_set_number(scenario, setting, value);
}
