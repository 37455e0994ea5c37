/* A job as Megatron Core is told it. A plan that it refuses is still written as it is. */
#pragma once

#include "framework/framework.h"

/* Lists of strings, but for the last. */
typedef struct {
    GPtrArray *model, *plan; /* a flag with its value, quoted for a shell */
    GPtrArray *environment;  /* NAME=VALUE */
    GPtrArray *caveats;      /* sentences on where Megatron will run otherwise than is simulated */
    GPtrArray *remarks;      /* see formats/remarks.h */
    GPtrArray *mends;        /* RyProgramMend, borrowed, which its program needs */
} RyMegatronJob;

/* `settings` are resolved, and are those that made `work`. Timed stages have only a plan. */
RyMegatronJob ry_megatron_emit(const RyScenario *settings, const RyPlannedJob *planned,
                               const RyWork *work);
void ry_megatron_job_clear(RyMegatronJob *job);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RyMegatronJob, ry_megatron_job_clear)
