/* A priority queue of timers, each known by a small number and set at most once. The earliest comes
 * first, and the lower number on a tie, so the order is total. No timer may be set to a time before
 * that of the last one popped.
 *
 * It is a heap. A batched queue keeps only the next few timers there, and the rest unsorted in the
 * buckets of a radix heap (Ahuja, Mehlhorn, Orlin and Tarjan, 1990). That stays in the cache
 * however many timers are set, and shows which are about to fire. */
#pragma once

#include <glib.h>

#define RY_QUEUE_BATCH 128

typedef struct {
    gint64 time;
    guint32 timer;
} RyEvent;

typedef struct {
    guint32 bucket;
    guint32 index; /* there, or in the heap */
} RyQueuePlace;

typedef struct {
    RyEvent *heap;
    guint32 heap_size;
    RyQueuePlace *places;     /* of each timer */
    gint64 horizon;           /* every timer due by then is in the heap */
    struct RyBuckets *future; /* NULL unless batched */
} RyQueue;

void ry_queue_init(RyQueue *queue, guint32 timers, gboolean batched);
void ry_queue_clear(RyQueue *queue);

/* Sets the timer, or moves it if it is set. */
void ry_queue_set(RyQueue *queue, guint32 timer, gint64 time);

/* `time` is no later than the horizon, as that of any timer popped is. */
static inline gboolean ry_queue_has_due(const RyQueue *queue, gint64 time)
{
    return queue->heap_size > 0 && queue->heap[0].time <= time;
}

static inline gboolean ry_queue_can_pop(const RyQueue *queue)
{
    return ry_queue_has_due(queue, queue->horizon);
}

/* Brings the next batch into the heap, so that it can be popped. FALSE if no timer is set. */
gboolean ry_queue_refill(RyQueue *queue);

RyEvent ry_queue_pop(RyQueue *queue);
