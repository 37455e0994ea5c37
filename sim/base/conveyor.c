#include "base/conveyor.h"

typedef struct {
    gpointer task;
    gboolean ended;
} Item;

struct RyConveyor {
    GFunc run;
    gpointer data;
    GThreadPool *pool; /* NULL on one thread, which runs each task as it is taken */
    GQueue items;
    GMutex lock; /* for `ended` */
    GCond item_ended;
};

static void run_item(gpointer pushed, gpointer data)
{
    RyConveyor *conveyor = data;
    Item *item = pushed;
    conveyor->run(item->task, conveyor->data);
    g_mutex_lock(&conveyor->lock);
    item->ended = TRUE;
    g_cond_signal(&conveyor->item_ended);
    g_mutex_unlock(&conveyor->lock);
}

RyConveyor *ry_conveyor_new(guint threads, GFunc run, gpointer data)
{
    RyConveyor *conveyor = g_new0(RyConveyor, 1);
    conveyor->run = run;
    conveyor->data = data;
    g_mutex_init(&conveyor->lock);
    g_cond_init(&conveyor->item_ended);
    threads = threads ? threads : g_get_num_processors();
    if (threads > 1)
        conveyor->pool = g_thread_pool_new(run_item, conveyor, (int)threads, FALSE, NULL);
    return conveyor;
}

void ry_conveyor_free(RyConveyor *conveyor)
{
    g_assert(g_queue_is_empty(&conveyor->items));
    if (conveyor->pool)
        g_thread_pool_free(conveyor->pool, FALSE, TRUE);
    g_cond_clear(&conveyor->item_ended);
    g_mutex_clear(&conveyor->lock);
    g_free(conveyor);
}

void ry_conveyor_put(RyConveyor *conveyor, gpointer task)
{
    Item *item = g_new0(Item, 1);
    item->task = task;
    g_queue_push_tail(&conveyor->items, item);
    if (conveyor->pool)
        g_thread_pool_push(conveyor->pool, item, NULL);
}

gpointer ry_conveyor_take(RyConveyor *conveyor)
{
    g_autofree Item *item = g_queue_pop_head(&conveyor->items);
    if (!conveyor->pool)
        run_item(item, conveyor);
    g_mutex_lock(&conveyor->lock);
    while (!item->ended)
        g_cond_wait(&conveyor->item_ended, &conveyor->lock);
    g_mutex_unlock(&conveyor->lock);
    return item->task;
}
