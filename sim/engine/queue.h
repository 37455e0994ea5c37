/* A priority queue of timers, each known by a small number and set at most once. The earliest comes
 * first, and the lower number on a tie, so the order is total. */
#pragma once

#include <glib.h>

typedef struct {
    gint64 time;
    guint32 timer;
} RyEvent;

typedef struct {
    RyEvent *heap;
    guint32 *places; /* of each timer in the heap, or RY_NONE */
    guint32 size;
} RyQueue;

void ry_queue_init(RyQueue *queue, guint32 timers);
void ry_queue_clear(RyQueue *queue);

/* Sets the timer, or moves it if it is set. */
void ry_queue_set(RyQueue *queue, guint32 timer, gint64 time);

/* The queue must not be empty. */
RyEvent ry_queue_pop(RyQueue *queue);

static inline gint64 ry_queue_next_time(const RyQueue *queue)
{
    return queue->size ? queue->heap[0].time : G_MAXINT64;
}
