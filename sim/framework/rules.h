/* How a framework's file states its rules. */
#pragma once

#include "framework/framework.h"

#define PLAN(id) RY_PLAN_BIT(RY_PLAN_##id)
#define ORDER RY_PLAN_BIT(RY_PLACEMENT_ORDER)

/* What a plan's derived sizes follow from. */
#define DP (PLAN(TP) | PLAN(CP) | PLAN(PP))
#define EDP (PLAN(EP) | PLAN(ETP) | PLAN(TP) | PLAN(PP))
#define GRID (DP | PLAN(EP) | PLAN(ETP))
#define LAYERS_BY_STAGE (PLAN(PP) | PLAN(CHUNKS) | PLAN(SCHEDULE) | PLAN(LAYOUT))

typedef struct {
    gboolean is_broken;
    /* Every plan setting that `is_broken` depends on. A search drops a whole branch once these are
     * chosen, so one that is left out loses good plans. */
    RyPlanSettings reads;
    const char *reason; /* a sentence, which says what would be right where it can */
} RyRule;

static inline gboolean ry_framework_has(const RyFramework *framework, RyFeature feature)
{
    return (framework->features >> feature & 1) != 0;
}

/* Whether any weights have data-parallel copies, and the settings that decide it. */
static inline gboolean ry_has_copies(const RyPlannedJob *planned)
{
    const RyPlan *plan = planned->plan;
    return plan->dp * plan->cp > 1 || (planned->model->moe.experts > 0 && plan->edp > 1);
}

static inline RyPlanSettings ry_copies_reads(const RyPlannedJob *planned)
{
    return planned->model->moe.experts > 0 ? GRID : DP;
}

/* plan->microbatches, which a search may not have derived yet. */
#define MICROBATCHES (DP | PLAN(MICRO_BATCH))
static inline guint64 ry_microbatches(const RyPlan *plan)
{
    return plan->global_batch / MAX((guint64)plan->micro_batch * plan->dp, 1);
}

typedef struct RyRuling RyRuling;

void ry_ruling_add(RyRuling *ruling, const RyRule *rules, gsize count);

/* Those of libraries, for the frameworks that use them. DeepEP's are for a model with experts. */
void ry_transformer_engine_rules(const RyPlannedJob *planned, RyRuling *ruling);
void ry_deepep_rules(const RyPlannedJob *planned, RyRuling *ruling);

/* A framework's own rules. */
typedef void RyRules(const RyPlannedJob *planned, RyRuling *ruling);
RyRules ry_megatron_rules, ry_megatron_layer_rules, ry_torchtitan_rules, ry_nanotron_rules,
    ry_pytorch_fsdp_rules;
