/* What a reviewer of a run would point out. */
#pragma once

#include "run/result.h"

#define RY_HIGH_BUBBLE 0.20 /* of the step */
#define RY_EXPOSED_DP 0.05

/* RyFinding, the gravest first. Advice on memory and placement takes some time, so it can be left
 * out. */
GArray *ry_inspect(const RyRun *run, const RyJobResult *result, gboolean with_advice);
