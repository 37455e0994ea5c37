/* A step as Chakra execution traces, one for each rank, which ASTRA-sim and other tools replay.
 *
 * Kernels and the host's stalls are a chain of compute nodes. A transfer follows all that the rank
 * did before it posted it, and whatever comes after the wait for it follows the transfer. */
#pragma once

#include "formats/chakra/slowdown.h"
#include "plan/plan.h"

typedef struct {
    const RyStep *step;
    const RyPlan *plan;                /* names the passes */
    const RyChakraSlowdown *slowdowns; /* for each stage */
    double host_rate;                  /* of a copy to or from host memory */
} RyChakraJob;

/* Refuses a step whose traces would be past the limit, or could not finish. */
gboolean ry_chakra_check(const RyStep *step, GError **error);

void ry_chakra_write(const RyChakraJob *job, guint rank, GString *out);
