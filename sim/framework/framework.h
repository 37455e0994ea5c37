/* Whether a framework will launch a plan. What it has is data in its profile, and the combinations
 * that it refuses are a table of rules in a file of its own. Memory is no part of this. */
#pragma once

#include "hardware/topology.h"
#include "workload/work.h"

/* A set of plan and placement settings. */
typedef guint64 RyPlanSettings;
#define RY_PLAN_BIT(setting) ((RyPlanSettings)1 << ((setting)-RY_PLAN_GPUS))

typedef struct {
    RyFrameworkId id;
    guint features, layer_kinds; /* a bit for each RyFeature, and each RyLayerTrait */
    guint schedules, recomputes, dispatchers, cp_exchanges; /* a bit for each choice */
    guint precisions, graph_scopes;
    gboolean shards_experts, takes_engine_loss;
} RyFramework;

/* What is to be launched. All is borrowed, and the plan's grid is derived. */
typedef struct {
    const RyFramework *framework;
    const RyTopology *topology;
    const RyModel *model;
    const RyPlatform *platform;
    const RyPlan *plan;
} RyPlannedJob;

/* For timed stages it is RY_ANY_FRAMEWORK. */
RyFramework ry_framework_read(const RyScenario *settings);

/* What the settings' defaults describe. */
RyFramework ry_framework_megatron_core(void);

/* As software.framework says it. */
const char *ry_framework_name(const RyFramework *framework);

/* torchtitan and FSDP take the model's vocabulary as it is, and nanotron by default pads it only to
 * a multiple of tp. */
static inline gboolean ry_framework_pads_vocabulary(const RyFramework *framework)
{
    return framework->id == RY_MEGATRON || framework->id == RY_ANY_FRAMEWORK;
}

/* A sentence (char *) for each rule that is broken; none if the plan launches. */
GPtrArray *ry_framework_refusals(const RyPlannedJob *planned);

/* For a search, which may change the settings in `open` and has yet to choose those in `unsettled`.
 * Whether a rule is broken that reads some of the first and none of the second. */
gboolean ry_framework_rules_out(const RyPlannedJob *planned, RyPlanSettings open,
                                RyPlanSettings unsettled);
