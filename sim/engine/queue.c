#include "engine/queue.h"

#include <string.h>

#include "base/numbers.h"

/* Four children fill one cache line and halve the depth of a binary heap. */
enum { ARITY = 4 };

void ry_queue_init(RyQueue *queue, guint32 timers)
{
    /* The root takes the last place of a line, so that each set of children has a line of its own.
     */
    RyEvent *lines =
        g_aligned_alloc((gsize)timers + ARITY, sizeof(RyEvent), ARITY * sizeof(RyEvent));
    queue->heap = lines + ARITY - 1;
    queue->places = g_new(guint32, timers + 1);
    memset(queue->places, 0xff, timers * sizeof(guint32));
    queue->size = 0;
}

void ry_queue_clear(RyQueue *queue)
{
    g_aligned_free(queue->heap - (ARITY - 1));
    g_clear_pointer(&queue->places, g_free);
}

static inline gboolean earlier(RyEvent a, RyEvent b)
{
    return (a.time < b.time) | ((a.time == b.time) & (a.timer < b.timer));
}

static inline void put(RyQueue *queue, guint32 place, RyEvent event)
{
    queue->heap[place] = event;
    queue->places[event.timer] = place;
}

static void sift_up(RyQueue *queue, guint32 place, RyEvent event)
{
    while (place > 0) {
        guint32 parent = (place - 1) / ARITY;
        if (!earlier(event, queue->heap[parent]))
            break;
        put(queue, place, queue->heap[parent]);
        place = parent;
    }
    put(queue, place, event);
}

static void sift_down(RyQueue *queue, guint32 place, RyEvent event)
{
    const RyEvent *heap = queue->heap;
    for (guint32 first = ARITY * place + 1; first < queue->size; first = ARITY * place + 1) {
        guint32 end = MIN(first + ARITY, queue->size);
        guint32 best = first;
        for (guint32 child = first + 1; child < end; child++)
            best = earlier(heap[child], heap[best]) ? child : best;
        if (!earlier(heap[best], event))
            break;
        put(queue, place, heap[best]);
        place = best;
    }
    put(queue, place, event);
}

void ry_queue_set(RyQueue *queue, guint32 timer, gint64 time)
{
    RyEvent event = {time, timer};
    guint32 place = queue->places[timer];
    if (place == RY_NONE)
        sift_up(queue, queue->size++, event);
    else if (time < queue->heap[place].time)
        sift_up(queue, place, event);
    else
        sift_down(queue, place, event);
}

/* Picked without branches, since which child is first is a coin toss. */
static inline guint32 first_of_four(const RyEvent *heap, guint32 first)
{
    guint32 left = first + (guint32)earlier(heap[first + 1], heap[first]);
    guint32 right = first + 2 + (guint32)earlier(heap[first + 3], heap[first + 2]);
    return left + ((right - left) & -(guint32)earlier(heap[right], heap[left]));
}

RyEvent ry_queue_pop(RyQueue *queue)
{
    RyEvent first = queue->heap[0];
    queue->places[first.timer] = RY_NONE;
    if (--queue->size == 0)
        return first;
    /* The last event nearly always belongs near the bottom, so the hole goes there without
     * comparing with it. */
    guint32 hole = 0;
    while (ARITY * hole + ARITY < queue->size) {
        guint32 child = first_of_four(queue->heap, ARITY * hole + 1);
        put(queue, hole, queue->heap[child]);
        hole = child;
    }
    RyEvent last = queue->heap[queue->size];
    if (hole > 0 && earlier(last, queue->heap[(hole - 1) / ARITY]))
        sift_up(queue, hole, last);
    else
        sift_down(queue, hole, last);
    return first;
}
