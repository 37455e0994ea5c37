/* Notes on what was assumed for the user. */
#pragma once

#include "run/job.h"

/* Adds to an array of RyFinding. */
void ry_assumptions_note(GArray *findings, const RyJob *job);
