#include "base/parallel.h"

typedef struct {
    RyTask task;
    gpointer data;
    guint count, finished;
    const RyProgress *progress;
    GMutex lock;
} Work;

/* A pool takes no NULL, so indices travel one higher. */
static void run_task(gpointer index_plus_one, gpointer data)
{
    Work *work = data;
    work->task(GPOINTER_TO_UINT(index_plus_one) - 1, work->data);
    g_mutex_lock(&work->lock);
    ry_progress_report(work->progress, (double)++work->finished / work->count);
    g_mutex_unlock(&work->lock);
}

void ry_parallel_for(const RyWorkers *workers, guint count, RyTask task, gpointer data)
{
    static const RyWorkers ALONE = {.threads = 1};
    workers = workers ? workers : &ALONE;
    Work work = {.task = task, .data = data, .count = count, .progress = &workers->progress};
    g_mutex_init(&work.lock);
    guint threads = MIN(workers->threads ? workers->threads : g_get_num_processors(), count);
    GThreadPool *pool =
        threads > 1 ? g_thread_pool_new(run_task, &work, (int)threads, FALSE, NULL) : NULL;
    for (guint i = 1; i <= count; i++) {
        if (pool)
            g_thread_pool_push(pool, GUINT_TO_POINTER(i), NULL);
        else
            run_task(GUINT_TO_POINTER(i), &work);
    }
    if (pool)
        g_thread_pool_free(pool, FALSE, TRUE);
    g_mutex_clear(&work.lock);
}
