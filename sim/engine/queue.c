#include "engine/queue.h"

#include <string.h>

#include "base/numbers.h"

/* Four children fill one cache line and halve the depth of a binary heap. */
enum { ARITY = 4 };

void ry_queue_init(RyQueue *queue, guint32 timers)
{
    queue->heap = g_new(RyEvent, timers + 1);
    queue->places = g_new(guint32, timers + 1);
    memset(queue->places, 0xff, timers * sizeof(guint32));
    queue->size = 0;
}

void ry_queue_clear(RyQueue *queue)
{
    g_clear_pointer(&queue->heap, g_free);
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

RyEvent ry_queue_pop(RyQueue *queue)
{
    RyEvent first = queue->heap[0];
    queue->places[first.timer] = RY_NONE;
    if (--queue->size > 0)
        sift_down(queue, 0, queue->heap[queue->size]);
    return first;
}
