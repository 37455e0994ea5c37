/* For arrays that may be large and are read in no order, where misses of the cache and the TLB make
 * many ranks cost more than their share: huge pages, and prefetching. */
#pragma once

#include <glib.h>
#include <sys/mman.h>

/* Returns `memory`, which should not have been touched yet. */
static inline gpointer ry_prefer_huge_pages(gpointer memory, gsize bytes)
{
#ifdef MADV_HUGEPAGE
    const gsize huge_page = 2 << 20;
    gsize skipped = -(guintptr)memory % huge_page;
    if (bytes >= skipped + huge_page)
        madvise((char *)memory + skipped, (bytes - skipped) / huge_page * huge_page, MADV_HUGEPAGE);
#endif
    return memory;
}

/* As g_new0. */
#define RY_NEW_LARGE(Type, count) \
    ((Type *)ry_prefer_huge_pages(g_new0(Type, count), sizeof(Type) * (count)))

#define RY_CACHE_LINE 64

/* Starts to bring the bytes into the cache, without waiting for them. Any address will do. */
static inline void ry_prefetch(gconstpointer memory, gsize bytes)
{
    for (gsize offset = 0; offset < bytes; offset += RY_CACHE_LINE)
        __builtin_prefetch((const char *)memory + offset);
    if (bytes > 0)
        __builtin_prefetch((const char *)memory + bytes - 1);
    /* Or gcc drops calls to functions that only prefetch, as having no effect. */
    __asm__ volatile("");
}

#define RY_PREFETCH(object) ry_prefetch(object, sizeof *(object))
