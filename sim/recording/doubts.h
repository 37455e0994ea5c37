/* Notes on what a job's traces lack, and on what their steady step does not show. */
#pragma once

#include "recording/recording.h"
#include "recording/steady_step.h"

void ry_doubts_note(RyRecording *recording, const RyMatch *match, const RySteadyStep *step,
                    gboolean is_matched);

/* `replayed_s` is the step with every time as recorded. */
void ry_doubts_note_replay(RyRecording *recording, const RySteadyStep *step, double replayed_s);
