#include "engine/queue.h"

#include "support/support.h"

enum { TIMERS = 40 };

/* The twin is an array that is searched from the start. Few distinct times make many ties. */
TEST(pops_by_time_and_then_by_number)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(3);
    gint64 times[TIMERS];
    for (guint t = 0; t < TIMERS; t++)
        times[t] = G_MAXINT64;
    RyQueue queue;
    ry_queue_init(&queue, TIMERS);
    for (guint i = 0; i < 20000; i++) {
        guint first = 0;
        for (guint t = 0; t < TIMERS; t++)
            first = times[t] < times[first] ? t : first;
        assert_int_equal(ry_queue_next_time(&queue), times[first]);
        if (queue.size > 0 && g_rand_int_range(random, 0, 3) == 0) {
            assert_int_equal(ry_queue_pop(&queue).timer, first);
            times[first] = G_MAXINT64;
        } else {
            guint timer = g_rand_int(random) % TIMERS;
            times[timer] = g_rand_int_range(random, 0, 12);
            ry_queue_set(&queue, timer, times[timer]);
        }
    }
    ry_queue_clear(&queue);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(pops_by_time_and_then_by_number),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
