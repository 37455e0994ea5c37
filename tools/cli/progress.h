/* Shows on standard error how long work is going: a bar on a terminal, and elsewhere a line now and
 * then for work that says what it has found. */
#pragma once

#include "base/parallel.h"

typedef struct {
    gint64 started_us, drawn_us;
} RyProgressBar;

/* If the work `can_be_interrupted`, the first Ctrl-C asks for what it has, and the second kills it.
 */
RyProgress ry_progress_bar_start(RyProgressBar *bar, gboolean can_be_interrupted);

void ry_progress_bar_erase(RyProgressBar *bar);
