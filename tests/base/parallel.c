#include "base/parallel.h"

#include "base/error.h"
#include "support/support.h"

/* Task 1 cannot fail until task 3 starts, by when the other thread has seen task 2 fail. */
static gboolean fail_out_of_order(guint index, gpointer queue, GError **error)
{
    if (index == 1)
        g_async_queue_pop(queue);
    if (index == 3)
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

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_error_is_that_of_the_lowest_index),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
