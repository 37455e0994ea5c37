#include "base/ordered_pool.h"

#include "base/thread_pool.h"

typedef struct {
    gpointer task;
    gboolean ended;
} Item;

struct RyOrderedPool {
    GFunc run;
    gpointer data;
    GThreadPool *pool; /* NULL on one thread, which runs each task as it is taken */
    GQueue items;
    GMutex lock; /* for `ended` */
    GCond item_ended;
};

static void run_item(gpointer pushed, gpointer data)
{
    RyOrderedPool *pool = data;
    Item *item = pushed;
    pool->run(item->task, pool->data);
    g_mutex_lock(&pool->lock);
    item->ended = TRUE;
    g_cond_signal(&pool->item_ended);
    g_mutex_unlock(&pool->lock);
}

RyOrderedPool *ry_ordered_pool_new(guint threads, GFunc run, gpointer data)
{
    RyOrderedPool *pool = g_new0(RyOrderedPool, 1);
    pool->run = run;
    pool->data = data;
    g_mutex_init(&pool->lock);
    g_cond_init(&pool->item_ended);
    threads = threads ? threads : g_get_num_processors();
    if (threads > 1)
        pool->pool = ry_thread_pool_new(run_item, pool, threads);
    return pool;
}

void ry_ordered_pool_free(RyOrderedPool *pool)
{
    g_assert(g_queue_is_empty(&pool->items));
    if (pool->pool)
        g_thread_pool_free(pool->pool, FALSE, TRUE);
    g_cond_clear(&pool->item_ended);
    g_mutex_clear(&pool->lock);
    g_free(pool);
}

void ry_ordered_pool_put(RyOrderedPool *pool, gpointer task)
{
    Item *item = g_new0(Item, 1);
    item->task = task;
    g_queue_push_tail(&pool->items, item);
    if (pool->pool)
        g_thread_pool_push(pool->pool, item, NULL);
}

gpointer ry_ordered_pool_take(RyOrderedPool *pool)
{
    g_autofree Item *item = g_queue_pop_head(&pool->items);
    if (!pool->pool)
        run_item(item, pool);
    g_mutex_lock(&pool->lock);
    while (!item->ended)
        g_cond_wait(&pool->item_ended, &pool->lock);
    g_mutex_unlock(&pool->lock);
    return item->task;
}
