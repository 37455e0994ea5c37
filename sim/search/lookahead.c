#include "search/lookahead.h"

#include <gio/gio.h>

#include "base/thread_pool.h"

enum { UNTOUCHED, OFFERED, BEGUN, ENDED };
enum { MOMENT_US = 20000 };

struct RyLookahead {
    RyPendingRun run;
    gpointer data;
    guint threads;
    GThreadPool *pool;
    GCancellable *cancellable;
    gint offered; /* that the pool has not done with */
    GMutex lock;
    GCond ended;
};

static void run_if(RyLookahead *lookahead, RyPending *task, gint state)
{
    if (!g_atomic_int_compare_and_exchange(&task->state, state, BEGUN))
        return;
    lookahead->run(task, lookahead->cancellable, lookahead->data);
    g_mutex_lock(&lookahead->lock);
    g_atomic_int_set(&task->state, ENDED);
    g_cond_signal(&lookahead->ended);
    g_mutex_unlock(&lookahead->lock);
}

static void run_offered(gpointer task, gpointer data)
{
    RyLookahead *lookahead = data;
    run_if(lookahead, task, OFFERED);
    g_atomic_int_add(&lookahead->offered, -1);
}

RyLookahead *ry_lookahead_new(guint threads, RyPendingRun run, gpointer data)
{
    RyLookahead *lookahead = g_new0(RyLookahead, 1);
    lookahead->run = run;
    lookahead->data = data;
    lookahead->threads = threads ? threads : g_get_num_processors();
    lookahead->pool = ry_thread_pool_new(run_offered, lookahead, lookahead->threads);
    lookahead->cancellable = g_cancellable_new();
    g_mutex_init(&lookahead->lock);
    g_cond_init(&lookahead->ended);
    return lookahead;
}

void ry_lookahead_free(RyLookahead *lookahead)
{
    g_cancellable_cancel(lookahead->cancellable);
    g_thread_pool_free(lookahead->pool, TRUE, TRUE);
    g_object_unref(lookahead->cancellable);
    g_cond_clear(&lookahead->ended);
    g_mutex_clear(&lookahead->lock);
    g_free(lookahead);
}

/* The thread that asks does some of the work itself. */
guint ry_lookahead_room(RyLookahead *lookahead)
{
    guint most = 2 * (lookahead->threads - 1);
    return most - MIN((guint)g_atomic_int_get(&lookahead->offered), most);
}

gboolean ry_lookahead_offer(RyLookahead *lookahead, RyPending *task)
{
    if (!g_atomic_int_compare_and_exchange(&task->state, UNTOUCHED, OFFERED))
        return FALSE;
    g_atomic_int_inc(&lookahead->offered);
    g_thread_pool_push(lookahead->pool, task, NULL);
    return TRUE;
}

void ry_lookahead_claim(RyLookahead *lookahead, RyPending *task)
{
    run_if(lookahead, task, UNTOUCHED);
    run_if(lookahead, task, OFFERED);
}

gboolean ry_lookahead_wait(RyLookahead *lookahead, RyPending *task)
{
    if (g_atomic_int_get(&task->state) == ENDED)
        return TRUE;
    gint64 until_us = g_get_monotonic_time() + MOMENT_US;
    g_mutex_lock(&lookahead->lock);
    while (g_atomic_int_get(&task->state) != ENDED &&
           g_cond_wait_until(&lookahead->ended, &lookahead->lock, until_us))
        continue;
    g_mutex_unlock(&lookahead->lock);
    return g_atomic_int_get(&task->state) == ENDED;
}
