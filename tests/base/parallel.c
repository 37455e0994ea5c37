#include "base/parallel.h"

#include <gio/gio.h>

#include "base/error.h"
#include "support/support.h"

/* Task 1 cannot fail until task 2 is about to. */
static gboolean fail_out_of_order(guint index, gpointer queue, GError **error)
{
    if (index == 1)
        g_async_queue_pop(queue);
    if (index == 2)
        g_async_queue_push(queue, queue);
    return index == 0 || ry_refuse(error, "task %u", index);
}

TEST(the_error_is_that_of_the_lowest_index)
{
    g_autoptr(GAsyncQueue) queue = g_async_queue_new();
    const RyWorkers two = {.threads = 2};
    g_autoptr(GError) error = NULL;
    assert_true(ry_parallel_try(&two, 1, fail_out_of_order, queue, &error));
    assert_false(ry_parallel_try(&two, 4, fail_out_of_order, queue, &error));
    assert_string_equal(error->message, "task 1");
}

typedef struct {
    GCancellable *cancellable;
    guint ran;
} Count;

static void cancel_in_third(guint index, gpointer data)
{
    Count *count = data;
    count->ran++;
    if (index == 2)
        g_cancellable_cancel(count->cancellable);
}

TEST(no_task_starts_once_the_work_is_cancelled)
{
    g_autoptr(GCancellable) cancellable = g_cancellable_new();
    const RyWorkers one = {.threads = 1, .progress.cancellable = cancellable};
    Count count = {cancellable, 0};
    assert_false(ry_parallel_for(&one, 10, cancel_in_third, &count));
    assert_int_equal(count.ran, 3);
}

TEST(the_engine_stops_once_the_work_is_cancelled)
{
    g_autoptr(GCancellable) cancellable = g_cancellable_new();
    g_cancellable_cancel(cancellable);
    g_autoptr(RyScenario) scenario = scenario_of(
        "stages.forward=1ms stages.backward=2ms plan.gpus=8 plan.pp=8 plan.microbatches=1024");
    g_autoptr(GError) error = NULL;
    assert_null(ry_run_new(scenario, &(RyRunOptions){.progress.cancellable = cancellable}, &error));
    assert_true(g_error_matches(error, RY_ERROR, RY_ERROR_CANCELLED));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_error_is_that_of_the_lowest_index),
        cmocka_unit_test(no_task_starts_once_the_work_is_cancelled),
        cmocka_unit_test(the_engine_stops_once_the_work_is_cancelled),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
