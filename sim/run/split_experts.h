/* Expert groups that straddle NVLink domains only because of where their ranks were put. */
#pragma once

#include "run/result.h"

/* What to say of a large bubble in such a job. */
#define RY_SPLIT_EXPERTS_BUBBLE                                                                 \
    "Stages wait for those whose expert groups straddle NVLink domains, so mend the placement " \
    "first."

/* Adds the finding, if NVLink spans nodes and another placement keeps every expert group in one
 * domain. If `may_simulate`, a short run is repeated in that placement to say what it gains. */
void ry_split_experts_report(GArray *findings, const RyRun *run, const RyJobResult *result,
                             gboolean may_simulate);

/* Whether the findings warn of it. */
gboolean ry_split_experts_hurt(const GArray *findings);
