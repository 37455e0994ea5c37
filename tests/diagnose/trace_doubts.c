/* What a diagnosis says of traces whose median step does not tell the whole story. */
#include "cli/shell.h"
#include "support/traces.h"

#define LOADER "enumerate(DataLoader)#_Iter.__next__"
#define STEP_US 100000.0

/* A step in which the GPU starts `late` and then computes for STEP_US. Returns its end. */
static double add_step(GString *events, guint number, double start, double late)
{
    g_autofree char *name = g_strdup_printf("ProfilerStep#%u", number);
    add_span(events, "user_annotation", name, start, start + late + STEP_US, "");
    add_kernel(events, GEMM, start + late, start + late, start + late + STEP_US, "");
    return start + late + STEP_US;
}

/* The steps take 100, 400 and 100 ms. */
TEST(a_stall_outside_the_median_step_is_named)
{
    g_autoptr(GString) events = g_string_new(NULL);
    double now = add_step(events, 1, 0, 0);
    add_span(events, "user_annotation", LOADER, now, now + 3 * STEP_US, "");
    add_step(events, 3, add_step(events, 2, now, 3 * STEP_US), 0);
    save_trace("stall", 0, 1, events);
    prints("railyard diagnose stall", "STALLING");
    prints("railyard diagnose stall --format json", "slower steps add 100 ms to the mean");
    prints("railyard diagnose stall --format json",
           "ProfilerStep#2 takes 400 ms, and rank 0's host waits 300 ms of that");
}

TEST(a_loader_on_a_thread_that_launches_nothing_holds_no_gpu_up)
{
    g_autoptr(GString) events = g_string_new(NULL);
    add_span(events, "user_annotation", LOADER, 0, STEP_US, "");
    g_string_replace(events, "\"tid\":1", "\"tid\":2", 0);
    add_step(events, 1, 0, STEP_US);
    save_trace("prefetch", 0, 1, events);
    prints("railyard diagnose prefetch", "1. host-bound  100 ms");
}

TEST(time_in_gloo_is_not_passed_off_as_the_hosts)
{
    g_autoptr(GString) events = g_string_new(NULL);
    add_span(events, "user_annotation", "gloo:all_reduce", 0, STEP_US, "");
    add_step(events, 1, 0, STEP_US);
    save_trace("gloo", 0, 1, events);
    prints("railyard diagnose gloo --format json", "100 ms of a step in Gloo's collectives");
}

/* The later file has the earlier name, and a lower time stamp from a later epoch. */
TEST(of_two_files_of_one_rank_the_later_recording_is_read)
{
    g_autoptr(GString) events = g_string_new(NULL);
    add_step(events, 1, 5e9, STEP_US);
    save_trace("runs", 0, 1, events);
    add_step(events, 1, 0, 0);
    g_autofree char *text = g_strdup_printf(
        "{\"baseTimeNanoseconds\":86400000000000,\"traceEvents\":[%s]}", events->str);
    scratch_file("runs/a.json", text);
    prints("railyard diagnose runs", "A step takes 100 ms");
}

TEST(ranks_that_were_recorded_hours_apart_are_said_to_be)
{
    g_autoptr(GString) events = g_string_new(NULL);
    for (guint rank = 0; rank < 2; rank++) {
        add_step(events, 1, rank * 7200e6, 0);
        save_trace("mixed", rank, 2, events);
    }
    prints("railyard diagnose mixed --format json", "rank 1's trace starts 7200 s after rank 0's");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_stall_outside_the_median_step_is_named),
        cmocka_unit_test(a_loader_on_a_thread_that_launches_nothing_holds_no_gpu_up),
        cmocka_unit_test(time_in_gloo_is_not_passed_off_as_the_hosts),
        cmocka_unit_test(of_two_files_of_one_rank_the_later_recording_is_read),
        cmocka_unit_test(ranks_that_were_recorded_hours_apart_are_said_to_be),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
