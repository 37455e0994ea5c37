/* GLib's thread pool, as a library that its host may fork must use it. */
#pragma once

#include <glib.h>

/* The threads end with the pool. GLib would keep idle ones for its next pool, and a child of
 * Python's multiprocessing would then wait for threads that only its parent has. */
static inline GThreadPool *ry_thread_pool_new(GFunc run, gpointer data, guint threads)
{
    g_thread_pool_set_max_unused_threads(0);
    return g_thread_pool_new(run, data, (int)threads, TRUE, NULL);
}
