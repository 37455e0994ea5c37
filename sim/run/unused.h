/* Notes on settings that describe a part of the cluster, the model or the stack that a run does not
 * use. A file describes the whole whatever runs, so only those typed for the run are noted. */
#pragma once

#include "run/result.h"

/* Adds to an array of RyFinding. */
void ry_unused_note(GArray *findings, const RyRun *run, const RyJobResult *result);

/* The same for a recording, with what that says of itself. */
void ry_unused_note_replay(GArray *findings, const RyRun *run, const RyJobResult *result);
