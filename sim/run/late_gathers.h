/* Pipeline stages that gather their weights one after another, each when its first input comes. */
#pragma once

#include "run/result.h"

/* Roughly what blocking gathers would save of the step, worked out from its waits, since a second
 * simulation would double the time of most pipelines' runs. 0 if no gather is late. */
double ry_late_gathers_cost_s(const RyJobResult *result);

/* Adds the finding, if that is much. */
void ry_late_gathers_report(GArray *findings, const RyJobResult *result);
