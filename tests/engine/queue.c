#include "engine/queue.h"

#include "support/support.h"

enum { TIMERS = 5 * RY_QUEUE_BATCH };

#define NOT_SET G_MAXINT64

/* The twin is an array that is searched from the start. */
static guint first_of(const gint64 *times)
{
    guint first = 0;
    for (guint t = 0; t < TIMERS; t++)
        first = times[t] < times[first] ? t : first;
    return first;
}

static gint64 pop_and_compare(RyQueue *queue, gint64 *times, gint64 now)
{
    guint first = first_of(times);
    assert_int_equal(ry_queue_has_due(queue, now), times[first] == now);
    assert_int_equal(ry_queue_can_pop(queue) || ry_queue_refill(queue), times[first] != NOT_SET);
    if (times[first] == NOT_SET)
        return now;
    RyEvent event = ry_queue_pop(queue);
    assert_int_equal(event.timer, first);
    assert_int_equal(event.time, times[first]);
    times[first] = NOT_SET;
    return event.time;
}

/* Delays have up to `most_bits` bits. The queue fills and drains in turn. */
static void compare_with_twin(gboolean batched, gint most_bits)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(3);
    gint64 times[TIMERS];
    for (guint t = 0; t < TIMERS; t++)
        times[t] = NOT_SET;
    RyQueue queue;
    ry_queue_init(&queue, TIMERS, batched);
    gint64 now = 0;
    for (guint i = 0; i < 20000; i++) {
        if (g_rand_double(random) < (i / 2500 % 2 ? 0.7 : 0.1)) {
            now = pop_and_compare(&queue, times, now);
            continue;
        }
        guint timer = g_rand_int(random) % TIMERS;
        gint64 longest = (gint64)1 << g_rand_int_range(random, 0, most_bits + 1);
        times[timer] = now + (gint64)(g_rand_double(random) * (double)longest);
        ry_queue_set(&queue, timer, times[timer]);
    }
    ry_queue_clear(&queue);
}

TEST(pops_by_time_and_then_by_number)
{
    compare_with_twin(FALSE, 3);
    compare_with_twin(FALSE, 40);
}

TEST(batches_change_nothing)
{
    for (gint bits = 1; bits <= 49; bits += 8)
        compare_with_twin(TRUE, bits);
}

TEST(a_tie_larger_than_a_batch_at_the_end_of_time_pops_in_order)
{
    RyQueue queue;
    ry_queue_init(&queue, TIMERS, TRUE);
    for (guint t = TIMERS; t-- > 0;)
        ry_queue_set(&queue, t, G_MAXINT64 - 1);
    assert_true(ry_queue_refill(&queue));
    for (guint t = 0; t < TIMERS; t++)
        assert_int_equal(ry_queue_pop(&queue).timer, t);
    assert_false(ry_queue_refill(&queue));
    ry_queue_clear(&queue);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(pops_by_time_and_then_by_number),
        cmocka_unit_test(batches_change_nothing),
        cmocka_unit_test(a_tie_larger_than_a_batch_at_the_end_of_time_pops_in_order),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
