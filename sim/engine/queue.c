#include "engine/queue.h"

#include "base/pages.h"

/* Four children fill one cache line and halve the depth of a binary heap. */
enum { ARITY = 4 };

/* A timer's bucket is named by the highest digit in which its time differs from the horizon: by
 * that digit's place, the level, and its value. Lower buckets therefore hold earlier times. */
enum { DIGIT_BITS = 6, DIGITS = 1 << DIGIT_BITS, LEVELS = 64 / DIGIT_BITS + 1 };

/* Where else a timer can be. Bucket 0 is never used, since a later time has a higher digit. */
enum { UNSET = 0, IN_HEAP = LEVELS * DIGITS };
enum { LEAST_ROOM = 16 }; /* events in a bucket */

typedef struct {
    RyEvent *events;
    guint32 count, room;
} Bucket;

struct RyBuckets {
    guint64 occupied[LEVELS]; /* a bit for each digit */
    Bucket buckets[LEVELS * DIGITS];
};

void ry_queue_init(RyQueue *queue, guint32 timers, gboolean batched)
{
    /* The root takes the last place of a line, so that each set of children has its own line. */
    RyEvent *lines =
        g_aligned_alloc((gsize)timers + ARITY, sizeof(RyEvent), ARITY * sizeof(RyEvent));
    *queue = (RyQueue){
        .heap = lines + ARITY - 1,
        .places = RY_NEW_LARGE(RyQueuePlace, timers + 1),
        .horizon = batched ? 0 : G_MAXINT64,
        .future = batched ? g_new0(struct RyBuckets, 1) : NULL,
    };
}

void ry_queue_clear(RyQueue *queue)
{
    g_aligned_free(queue->heap - (ARITY - 1));
    g_clear_pointer(&queue->places, g_free);
    for (guint b = 0; queue->future && b < LEVELS * DIGITS; b++)
        g_free(queue->future->buckets[b].events);
    g_clear_pointer(&queue->future, g_free);
}

/* Compared as one long number, with a carry from the timers, to need no branch. */
static inline gboolean earlier(RyEvent a, RyEvent b)
{
    return (guint64)a.time < (guint64)b.time + (a.timer < b.timer);
}

static inline void put(RyQueue *queue, guint32 place, RyEvent event)
{
    queue->heap[place] = event;
    queue->places[event.timer] = (RyQueuePlace){IN_HEAP, place};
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
    for (guint32 first = ARITY * place + 1; first < queue->heap_size; first = ARITY * place + 1) {
        guint32 end = MIN(first + ARITY, queue->heap_size);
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

static inline void add_to_bucket(RyQueue *queue, RyEvent event)
{
    guint highest_bit = 63 - (guint)__builtin_clzll((guint64)(event.time ^ queue->horizon));
    guint level = highest_bit / DIGIT_BITS;
    guint digit = (guint)(event.time >> (level * DIGIT_BITS)) % DIGITS;
    Bucket *bucket = &queue->future->buckets[level * DIGITS + digit];
    if (bucket->count == bucket->room) {
        bucket->room = MAX(LEAST_ROOM, 2 * bucket->room);
        bucket->events = g_renew(RyEvent, bucket->events, bucket->room);
    }
    queue->future->occupied[level] |= (guint64)1 << digit;
    queue->places[event.timer] = (RyQueuePlace){level * DIGITS + digit, bucket->count};
    bucket->events[bucket->count++] = event;
}

static void mark_empty(RyQueue *queue, guint32 bucket)
{
    queue->future->occupied[bucket / DIGITS] &= ~((guint64)1 << bucket % DIGITS);
}

static void take_from_bucket(RyQueue *queue, RyQueuePlace place)
{
    Bucket *bucket = &queue->future->buckets[place.bucket];
    RyEvent last = bucket->events[--bucket->count];
    bucket->events[place.index] = last;
    queue->places[last.timer] = place;
    if (bucket->count == 0)
        mark_empty(queue, place.bucket);
}

static inline void add(RyQueue *queue, RyEvent event)
{
    if (event.time <= queue->horizon)
        sift_up(queue, queue->heap_size++, event);
    else
        add_to_bucket(queue, event);
}

void ry_queue_set(RyQueue *queue, guint32 timer, gint64 time)
{
    RyEvent event = {time, timer};
    RyQueuePlace place = queue->places[timer];
    if (place.bucket != IN_HEAP) {
        if (place.bucket != UNSET)
            take_from_bucket(queue, place);
        add(queue, event);
    } else if (time < queue->heap[place.index].time) {
        sift_up(queue, place.index, event);
    } else {
        sift_down(queue, place.index, event);
    }
}

static guint32 first_bucket(const RyQueue *queue)
{
    for (guint32 level = 0; queue->future && level < LEVELS; level++)
        if (queue->future->occupied[level])
            return level * DIGITS + (guint32)__builtin_ctzll(queue->future->occupied[level]);
    return UNSET;
}

/* Moves the horizon into the bucket: past all of it if it is small, and otherwise to its first
 * timer, which spreads the rest over lower levels. */
static void open_bucket(RyQueue *queue, guint32 index)
{
    Bucket *bucket = &queue->future->buckets[index];
    gint64 first = G_MAXINT64;
    gint64 last = 0;
    for (guint32 i = 0; i < bucket->count; i++) {
        first = MIN(first, bucket->events[i].time);
        last = MAX(last, bucket->events[i].time);
    }
    queue->horizon = bucket->count <= RY_QUEUE_BATCH ? last : first;
    for (guint32 i = 0; i < bucket->count; i++)
        add(queue, bucket->events[i]);
    bucket->count = 0;
    mark_empty(queue, index);
    /* Otherwise each bucket in turn would grow to hold every timer. */
    if (bucket->room > RY_QUEUE_BATCH) {
        g_clear_pointer(&bucket->events, g_free);
        bucket->room = 0;
    }
}

gboolean ry_queue_refill(RyQueue *queue)
{
    guint32 enough = queue->heap_size + RY_QUEUE_BATCH / 2;
    for (guint32 bucket = first_bucket(queue); bucket != UNSET; bucket = first_bucket(queue)) {
        open_bucket(queue, bucket);
        if (queue->heap_size >= enough)
            return TRUE;
    }
    /* With the buckets empty, the horizon can pass a timer that was put off while in the heap. */
    if (queue->heap_size > 0)
        queue->horizon = MAX(queue->horizon, queue->heap[0].time);
    return queue->heap_size > 0;
}

/* Picked without branches, since which child is first is a coin toss. */
static inline const RyEvent *first_of_four(const RyEvent *children)
{
    const RyEvent *left = children + earlier(children[1], children[0]);
    const RyEvent *right = children + 2 + earlier(children[3], children[2]);
    return left + ((right - left) & -earlier(*right, *left));
}

RyEvent ry_queue_pop(RyQueue *queue)
{
    RyEvent first = queue->heap[0];
    queue->places[first.timer].bucket = UNSET;
    if (--queue->heap_size == 0)
        return first;
    /* The last event nearly always belongs near the bottom, so the hole goes there without
     * comparing with it. */
    guint32 hole = 0;
    while (ARITY * hole + ARITY < queue->heap_size) {
        const RyEvent *child = first_of_four(&queue->heap[ARITY * hole + 1]);
        put(queue, hole, *child);
        hole = (guint32)(child - queue->heap);
    }
    RyEvent last = queue->heap[queue->heap_size];
    if (hole > 0 && earlier(last, queue->heap[(hole - 1) / ARITY]))
        sift_up(queue, hole, last);
    else
        sift_down(queue, hole, last);
    return first;
}
