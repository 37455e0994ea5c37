/* What the emitter's files share. */
#pragma once

#include "formats/megatron/emit.h"
#include "formats/megatron/flags.h"

typedef struct {
    const RyScenario *settings;
    const RyPlannedJob *planned;
    const RyWork *work;
    const RyModel *model;
    const RyPlan *plan;
    const RyStack *stack;
    RyMegatronJob job;
    GPtrArray *flags; /* the job's list that is being written */
    gboolean is_said[RY_SETTING_NONE + 1];
    gboolean needs_remark[RY_SETTING_NONE]; /* its flags cannot say this value */
} RyEmitter;

#define RY_CAVEAT(e, ...) g_ptr_array_add((e)->job.caveats, g_strdup_printf(__VA_ARGS__))

/* Adds the flag as it says its setting's value, unless it cannot say that value. */
void ry_emit(RyEmitter *e, RyFlagId id);
void ry_emit_text(RyEmitter *e, RyFlagId id, const char *value);
void ry_emit_number(RyEmitter *e, RyFlagId id, double number);

static inline void ry_emit_switch(RyEmitter *e, RyFlagId id, gboolean is_on)
{
    if (is_on)
        ry_emit_text(e, id, "");
}

/* emit_model.c and emit_plan.c */
void ry_megatron_emit_model(RyEmitter *e);
void ry_megatron_emit_plan(RyEmitter *e);

/* emit_layers.c. A hybrid's pattern is among the plan's flags, since it holds the stages. */
void ry_megatron_emit_mixers(RyEmitter *e);
void ry_megatron_emit_expert_layers(RyEmitter *e);
void ry_megatron_emit_hybrid_pattern(RyEmitter *e);
