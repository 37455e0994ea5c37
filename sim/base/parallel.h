/* Runs independent tasks on a thread pool. Each task writes only its own slot of the results, so
 * they do not depend on the number of threads. */
#pragma once

#include <glib.h>

/* Most files only pass one on, and GIO's headers would make them half as slow again to lint. */
typedef struct _GCancellable GCancellable;

/* How the caller of long work watches it and stops it. */
typedef struct {
    /* Told how much is done, from 0 to 1, and never by two threads at once. May be NULL. */
    void (*report)(double done, gpointer data);
    gpointer data;
    GCancellable *cancellable; /* may be NULL */
    /* Told a few words on how far a search has come, likewise. May be NULL. */
    void (*describe)(const char *state, gpointer data);
    /* Once this is not 0, a search ends with what it has. A signal handler may set it. May be NULL.
     */
    const gint *is_interrupted;
} RyProgress;

typedef struct {
    guint threads; /* 0 for every core */
    RyProgress progress;
} RyWorkers;

/* The same threads, which can be cancelled but report nothing. */
static inline RyWorkers ry_workers_quiet(const RyWorkers *workers)
{
    return (RyWorkers){workers->threads, {.cancellable = workers->progress.cancellable}};
}

static inline void ry_progress_report(const RyProgress *progress, double done)
{
    if (progress->report)
        progress->report(done, progress->data);
}

/* FALSE, with RY_ERROR_CANCELLED, once the work has been cancelled. */
gboolean ry_progress_check(const RyProgress *progress, GError **error);

/* Whether a search is to end with what it has: its user has asked, or the monotonic clock has
 * reached `deadline_us`, which is 0 for none. */
gboolean ry_progress_is_over(const RyProgress *progress, gint64 deadline_us);

typedef void (*RyTask)(guint index, gpointer data);

/* Calls `task` for each index below `count`, starting them in order, and returns when all have
 * ended. NULL `workers` means this thread alone. Once the work is cancelled no more are started,
 * and the result is FALSE. */
gboolean ry_parallel_for(const RyWorkers *workers, guint count, RyTask task, gpointer data);

/* `error` is never NULL. */
typedef gboolean (*RyFallibleTask)(guint index, gpointer data, GError **error);

/* The same for tasks that can fail. None is started after a failure, and the error is that of the
 * lowest index, so it does not depend on the threads either. */
gboolean ry_parallel_try(const RyWorkers *workers, guint count, RyFallibleTask task, gpointer data,
                         GError **error);
