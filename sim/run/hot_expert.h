/* What an uneven load of experts costs. Its ranks hold up their groups, and those their pipelines,
 * so no one account of time has it all. */
#pragma once

#include "run/result.h"

/* Adds to an array of RyFinding. */
void ry_hot_expert_report(GArray *findings, const RyRun *run, const RyJobResult *result,
                          gboolean may_simulate);
