/* Pipeline stages that gather their weights one after another, each when its first input comes. */
#pragma once

#include "run/result.h"

/* Adds the finding, if blocking gathers would save much of the step. It repeats the run to see. */
void ry_late_gathers_report(GArray *findings, const RyRun *run, const RyJobResult *result);
