/* Ways of putting a plan to Megatron-LM that fail for some plans. The emitter avoids them, and a
 * user's own script is judged by those that it takes. */
#pragma once

#include "framework/framework.h"

typedef enum {
    RY_SCRIPT_LOCAL_GRAPHS,
    RY_SCRIPT_MLP_GRAPHS,
    RY_SCRIPT_DOUBLE_BUFFER,
    RY_SCRIPT_PADDED_SHARDS,
    RY_SCRIPT_SHARED_BATCHES,
    RY_SCRIPT_CONFIG_BUILDER,
    RY_SCRIPT_CHOICES
} RyScriptChoice;

gboolean ry_megatron_fails_with(const RyPlannedJob *planned, RyScriptChoice choice);

/* When Megatron-LM began to fail so, or zeros if it always has. */
typedef struct {
    guint year, month;
} RySince;

extern const RySince RY_MEGATRON_FAILS_SINCE[RY_SCRIPT_CHOICES];

/* A flaw in Megatron-LM's training program, which one substitution mends. */
typedef struct {
    RyScriptChoice choice;     /* of running the program as it is */
    const char *flaw;          /* a sentence, without its full stop */
    const char *wrong, *right; /* with nothing that sed or single quotes would take as special */
} RyProgramMend;

enum { RY_PROGRAM_MENDS = 2 };
extern const RyProgramMend RY_MEGATRON_MENDS[RY_PROGRAM_MENDS];

/* Adds a sentence to `refusals` for each of `choices`, a bit for each, that fails. */
void ry_megatron_judge_script(const RyPlannedJob *planned, guint choices, GPtrArray *refusals);
