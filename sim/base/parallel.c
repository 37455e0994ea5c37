#include "base/parallel.h"

#include <gio/gio.h>

#include "base/error.h"
#include "base/ordered_pool.h"

gboolean ry_progress_check(const RyProgress *progress, GError **error)
{
    if (!g_cancellable_is_cancelled(progress->cancellable))
        return TRUE;
    g_set_error_literal(error, RY_ERROR, RY_ERROR_CANCELLED, "the work was cancelled");
    return FALSE;
}

gboolean ry_progress_is_over(const RyProgress *progress, gint64 deadline_us)
{
    return (progress->is_interrupted && g_atomic_int_get(progress->is_interrupted)) ||
           (deadline_us && g_get_monotonic_time() >= deadline_us);
}

typedef struct {
    RyFallibleTask task;
    gpointer data;
    RyProgress progress;
    guint count;
    GMutex lock; /* for the rest */
    guint started, ended, failed;
    GError *error; /* of the task `failed` */
} Loop;

/* Each thread takes the next index, so that nothing is held for the tasks yet to start. */
static void run_tasks(G_GNUC_UNUSED gpointer unused, gpointer data)
{
    Loop *loop = data;
    g_mutex_lock(&loop->lock);
    while (loop->started < loop->count && !loop->error &&
           ry_progress_check(&loop->progress, NULL)) {
        guint index = loop->started++;
        g_mutex_unlock(&loop->lock);
        g_autoptr(GError) error = NULL;
        gboolean succeeded = loop->task(index, loop->data, &error);
        g_assert(succeeded || error);
        g_mutex_lock(&loop->lock);
        if (error && (!loop->error || index < loop->failed)) {
            g_clear_error(&loop->error);
            loop->error = g_steal_pointer(&error);
            loop->failed = index;
        }
        ry_progress_report(&loop->progress, (double)++loop->ended / loop->count);
    }
    g_mutex_unlock(&loop->lock);
}

gboolean ry_parallel_try(const RyWorkers *workers, guint count, RyFallibleTask task, gpointer data,
                         GError **error)
{
    RyWorkers given = workers ? *workers : (RyWorkers){.threads = 1};
    guint threads = MIN(given.threads ? given.threads : g_get_num_processors(), MAX(count, 1));
    Loop loop = {.task = task, .data = data, .progress = given.progress, .count = count};
    g_mutex_init(&loop.lock);
    g_autoptr(RyOrderedPool) pool = ry_ordered_pool_new(threads, run_tasks, &loop);
    for (guint i = 0; i < threads; i++)
        ry_ordered_pool_put(pool, NULL);
    for (guint i = 0; i < threads; i++)
        ry_ordered_pool_take(pool);
    g_mutex_clear(&loop.lock);
    if (!loop.error)
        return ry_progress_check(&loop.progress, error);
    g_propagate_error(error, loop.error);
    return FALSE;
}

typedef struct {
    RyTask task;
    gpointer data;
} Infallible;

static gboolean run_infallible(guint index, gpointer data, G_GNUC_UNUSED GError **error)
{
    const Infallible *infallible = data;
    infallible->task(index, infallible->data);
    return TRUE;
}

gboolean ry_parallel_for(const RyWorkers *workers, guint count, RyTask task, gpointer data)
{
    return ry_parallel_try(workers, count, run_infallible, &(Infallible){task, data}, NULL);
}
