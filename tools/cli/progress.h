/* A progress bar with the time left, on standard error if that is a terminal. It appears only once
 * work has gone on for a moment. */
#pragma once

#include "base/parallel.h"

typedef struct {
    gint64 started_us, drawn_us; /* drawn is 0 while there is no bar */
    double done;
} RyProgressBar;

RyProgress ry_progress_bar_start(RyProgressBar *bar);
void ry_progress_bar_erase(RyProgressBar *bar);
