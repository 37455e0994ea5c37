/* Runs tasks on a thread pool and hands them back in the order they were put on. A caller that
 * chooses its next tasks from those handed back so far chooses the same on any number of threads,
 * without all of them waiting at the end of a round. */
#pragma once

#include <glib.h>

typedef struct RyConveyor RyConveyor;

/* `run` is called with a task and `data`. `threads` is 0 for every core. */
RyConveyor *ry_conveyor_new(guint threads, GFunc run, gpointer data);

/* Every task must have been taken. */
void ry_conveyor_free(RyConveyor *conveyor);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RyConveyor, ry_conveyor_free)

void ry_conveyor_put(RyConveyor *conveyor, gpointer task);

/* Waits for the oldest task to end, and returns it. There must be one. */
gpointer ry_conveyor_take(RyConveyor *conveyor);
