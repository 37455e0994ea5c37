/* Repeats a run with a change, so that a finding can say what that change is worth. */
#pragma once

#include "run/edit.h"
#include "run/result.h"

/* The job's step with the change. 0 if that is refused, or the run is too long to repeat. */
double ry_repeat_step_s(const RyRun *run, guint job, const RyEdit *edit);
