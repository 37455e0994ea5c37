/* Runs independent tasks on a thread pool. Each task writes only its own slot of the results, so
 * they do not depend on the number of threads. */
#pragma once

#include <glib.h>

/* Told how much of some long work is done, from 0 to 1. Never called by two threads at once. */
typedef struct {
    void (*report)(double done, gpointer data);
    gpointer data;
} RyProgress;

typedef struct {
    guint threads; /* 0 for every core */
    RyProgress progress;
} RyWorkers;

static inline void ry_progress_report(const RyProgress *progress, double done)
{
    if (progress->report)
        progress->report(done, progress->data);
}

typedef void (*RyTask)(guint index, gpointer data);

/* Calls `task` for each index below `count`, starting them in order, and returns when all have
 * ended. NULL `workers` means this thread alone. */
void ry_parallel_for(const RyWorkers *workers, guint count, RyTask task, gpointer data);

/* `error` is never NULL. */
typedef gboolean (*RyFallibleTask)(guint index, gpointer data, GError **error);

/* The same for tasks that can fail. All are run, and the error is that of the lowest index, so it
 * does not depend on the threads either. */
gboolean ry_parallel_try(const RyWorkers *workers, guint count, RyFallibleTask task, gpointer data,
                         GError **error);
