/* Joining ranks' traces, and replaying them. On these two nodes an all-reduce of 40 MB takes 1 ms,
 * and an all-gather half of that. */
#include "cli/shell.h"
#include "formats/kineto/kineto.h"
#include "recording/from_traces.h"
#include "recording/retime.h"
#include "support/traces.h"

#define FLAT "software.profile=ideal node.gpus=1 "
#define REDUCE CALL("allreduce", 40000000, "0", "[0, 1]")
#define GATHER                                                                                     \
    "\"Collective name\":\"_allgather_base\",\"dtype\":\"Byte\",\"In msg nelems\":20000000,\"Out " \
    "msg nelems\":40000000"

static double replay_s(const char *folder, guint gigabytes)
{
    return step_of(FLAT "workload=%s node.nic-bandwidth=%uGB/s", scratch_file(folder, NULL),
                   gigabytes);
}

static RyTracedJob job_of(const char *first, const char *second)
{
    g_autoptr(GPtrArray) paths = g_ptr_array_new();
    g_autoptr(GPtrArray) notes = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(paths, (gpointer)second);
    g_ptr_array_add(paths, (gpointer)first);
    g_autoptr(GPtrArray) traces = ry_kineto_read_all(paths, NULL, notes, NULL);
    return ry_traced_job_new(traces);
}

/* A kernel of 2 ms, an all-reduce, a gap of 3 ms and the kernel again. */
static void save_blocking(const char *folder)
{
    g_autoptr(GString) events = g_string_new(NULL);
    for (guint rank = 0; rank < 2; rank++) {
        add_kernel(events, GEMM, 0, 0, 2000, "");
        add_kernel(events, NCCL, 1, 2000, 3000, REDUCE);
        add_kernel(events, GEMM, 5990, 6000, 8000, "");
        save_trace(folder, rank, 2, events);
    }
}

TEST(kernels_and_gaps_keep_their_times_and_transfers_do_not)
{
    save_blocking("blocking");
    assert_near(replay_s("blocking", 40), 8e-3);
    assert_near(replay_s("blocking", 10), 11e-3);
    assert_near(replay_s("blocking", 80), 7.5e-3);
}

/* The all-reduce starts at 2 ms, and has the other 4 ms to hide in. */
TEST(a_hidden_reduction_is_needed_only_by_the_end)
{
    g_autoptr(GString) events = g_string_new(NULL);
    for (guint rank = 0; rank < 2; rank++) {
        add_kernel(events, GEMM, 0, 0, 2000, "");
        add_kernel(events, NCCL, 1, 2000, 3000, REDUCE);
        add_kernel(events, GEMM, 2, 2000, 4000, "");
        add_kernel(events, GEMM, 3, 4000, 6000, "");
        save_trace("hidden", rank, 2, events);
    }
    assert_near(replay_s("hidden", 10), 6e-3);
    assert_near(replay_s("hidden", 5), (2 + 8) * 1e-3);
}

/* Each layer of 2 ms prefetches the next one's weights. At 4 ms a gather, the second layer starts
 * at 4 ms, and its own gather ends the step at 8. */
TEST(a_hidden_gather_is_needed_by_the_next)
{
    g_autoptr(GString) events = g_string_new(NULL);
    for (guint rank = 0; rank < 2; rank++) {
        for (guint layer = 0; layer < 2; layer++) {
            add_kernel(events, NCCL, 2 * layer, 10 + 2000 * layer, 510 + 2000 * layer, GATHER);
            add_kernel(events, GEMM, 2 * layer + 1, 10 + 2000 * layer, 2010 + 2000 * layer, "");
        }
        save_trace("prefetch", rank, 2, events);
    }
    g_autoptr(RyRun) run =
        run_of(FLAT "workload=%s node.nic-bandwidth=5GB/s", scratch_file("prefetch", NULL));
    assert_near(run->jobs->step_s, 8e-3);
    assert_near(run->jobs->time_s[RY_TIME_COMPUTE], 4e-3);
    assert_non_null(finding_of(run, "recording"));
}

/* Rank 1's capture begins two collectives late, and its clock is 9 s ahead. Each of the other six
 * waits 300 us on rank 0. */
TEST(ranks_are_matched_by_when_collectives_end)
{
    static const double ENDS[] = {1000, 3100, 4700, 7900, 9300, 12800, 14100, 17700};
    g_autoptr(GString) events = g_string_new(NULL);
    const char *paths[2];
    for (guint rank = 0; rank < 2; rank++) {
        for (gsize i = (gsize)2 * rank; i < G_N_ELEMENTS(ENDS); i++)
            add_kernel(events, NCCL, 0, 9e6 * rank + ENDS[i] - (rank ? 500 : 800),
                       9e6 * rank + ENDS[i], REDUCE);
        paths[rank] = save_trace("late", rank, 2, events);
    }
    g_auto(RyTracedJob) job = job_of(paths[0], paths[1]);
    assert_near(ry_match_waiting_s(job.match, 0), 6 * 300e-6);
    assert_true(ry_match_waiting_s(job.match, 1) == 0);
    assert_int_equal(job.match->matched[1].ahead_ns - job.match->matched[0].ahead_ns, 9000000000);
    assert_near(job.step.seconds, (17700 - 4200) * 1e-6);
}

TEST(ranks_that_do_not_line_up_are_taken_alone)
{
    g_autoptr(GString) events = g_string_new(NULL);
    add_kernel(events, NCCL, 0, 0, 900, REDUCE);
    const char *first = save_trace("apart", 0, 2, events);
    add_kernel(events, NCCL, 0, 0, 100, CALL("broadcast", 8, "0", "[0, 1]"));
    g_auto(RyTracedJob) job = job_of(first, save_trace("apart", 1, 2, events));
    assert_true(ry_match_waiting_s(job.match, 0) == 0);
    assert_contains(job.recording->notes->pdata[1], "do not line up");
}

static const char *last_note(const RyTracedJob *job)
{
    const GPtrArray *notes = job->recording->notes;
    return notes->pdata[notes->len - 1];
}

/* Each all-reduce ends 2 ms later on the rank that then holds up the next, and takes at least 1. */
TEST(a_replay_that_loses_time_says_so)
{
    g_autoptr(GString) events = g_string_new(NULL);
    const char *paths[2];
    for (guint rank = 0; rank < 2; rank++) {
        add_span(events, "user_annotation", "ProfilerStep#1", 0, 12000, "");
        for (guint i = 0; i < 4; i++) {
            double start = i % 2 == rank ? 3000.0 * i : MAX(3000.0 * i - 2000, 0);
            add_kernel(events, NCCL, 0, start, 3000.0 * i + (i % 2 == rank ? 1000 : 3000), REDUCE);
        }
        paths[rank] = save_trace("shared", rank, 2, events);
    }
    g_auto(RyTracedJob) job = job_of(paths[0], paths[1]);
    assert_contains(last_note(&job), "and not 12 ms, so figures from it are too low");
}

/* The host has launched both all-reduces long before, but the second's stream is the first's. */
TEST(collectives_on_the_compute_stream_take_turns)
{
    g_autoptr(GString) events = g_string_new(NULL);
    for (guint rank = 0; rank < 2; rank++) {
        add_kernel(events, GEMM, 0, 0, 2000, "");
        add_kernel(events, NCCL, 1, 2000, 3000, REDUCE);
        add_kernel(events, NCCL, 2, 3000, 4000, CALL("allreduce", 4, "1", "[0, 1]"));
        add_kernel(events, GEMM, 3, 4000, 6000, "");
        g_string_replace(events, "\"stream\":20", "\"stream\":7", 0);
        save_trace("turns", rank, 2, events);
    }
    g_auto(RyTracedJob) job =
        job_of(scratch_file("turns/rank0.json", NULL), scratch_file("turns/rank1.json", NULL));
    assert_near(ry_retime(job.recording, (RyRetiming){0}, NULL), 6e-3);
}

TEST(transfers_of_no_known_size_are_given_their_time)
{
    g_autoptr(GString) events = g_string_new(NULL);
    const char *paths[2];
    for (guint rank = 0; rank < 2; rank++) {
        add_kernel(events, NCCL, 0, 0, 1000, REDUCE);
        add_kernel(events, NCCL, 1000, 1000, 4000, "");
        paths[rank] = save_trace("unsized", rank, 2, events);
    }
    g_auto(RyTracedJob) job = job_of(paths[0], paths[1]);
    assert_contains(last_note(&job), "up to 3 ms on a rank");
}

TEST(barriers_do_not_make_a_tensor_group)
{
    g_autoptr(GString) events = g_string_new(NULL);
    const char *paths[2];
    for (guint rank = 0; rank < 2; rank++) {
        for (guint i = 0; i < 10; i++) {
            add_kernel(events, GEMM, 0, 1000.0 * i, 1000.0 * i + 900, "");
            add_kernel(events, NCCL, 1, 1000.0 * i + 900, 1000.0 * (i + 1),
                       CALL("barrier", 0, "0", "[0, 1]"));
        }
        paths[rank] = save_trace("timers", rank, 2, events);
    }
    g_auto(RyTracedJob) job = job_of(paths[0], paths[1]);
    assert_false(ry_recording_has_dimension(job.recording, RY_TIME_TP));
}

/* The steps take 9, 4 and 5 ms on the GPU, which lags the host more and more. */
TEST(the_median_step_is_replayed)
{
    static const double ENDS[] = {0, 9000, 13000, 18000};
    g_autoptr(GString) events = g_string_new(NULL);
    for (guint step = 0; step < 3; step++) {
        g_autofree char *name = g_strdup_printf("ProfilerStep#%u", step);
        add_span(events, "user_annotation", name, 1000 * step, 1000 * step + 1000, "");
        add_kernel(events, GEMM, 1000 * step, ENDS[step], ENDS[step + 1], "");
    }
    save_trace("median", 0, 1, events);
    assert_near(replay_s("median", 40), 5e-3);
}

/* The reduction hides behind 2 ms of the backward pass, and the optimizer then takes 3 ms. */
TEST(a_hidden_reduction_is_needed_by_the_optimizer)
{
    g_autoptr(GString) events = g_string_new(NULL);
    for (guint rank = 0; rank < 2; rank++) {
        add_kernel(events, NCCL, 0, 0, 1000, REDUCE);
        add_kernel(events, GEMM, 1, 0, 2000, "");
        add_kernel(events, "multi_tensor_apply_kernel", 2, 2000, 5000, "");
        save_trace("optimizer", rank, 2, events);
    }
    assert_near(replay_s("optimizer", 10), (4 + 3) * 1e-3);
}

/* Four layers of 1 ms stop for their all-reduce. The fifth's hides behind a kernel of 2 ms, and is
 * needed by the last kernel, of 1 ms. A copy on another stream hides nothing. */
TEST(a_tensor_groups_hidden_transfer_is_needed_at_once)
{
    g_autoptr(GString) events = g_string_new(NULL);
    for (guint rank = 0; rank < 2; rank++) {
        add_span(events, "gpu_memcpy", "Memcpy HtoD", 0, 8000, "\"stream\":30");
        for (guint layer = 0; layer < 4; layer++) {
            add_kernel(events, GEMM, 2 * layer, 2000 * layer, 2000 * layer + 1000, "");
            add_kernel(events, NCCL, 2 * layer + 1, 2000 * layer + 1000, 2000 * layer + 2000,
                       REDUCE);
        }
        add_kernel(events, GEMM, 10, 8000, 9000, "");
        add_kernel(events, NCCL, 11, 9000, 10000, REDUCE);
        add_kernel(events, GEMM, 12, 9000, 11000, "");
        add_kernel(events, GEMM, 13, 11000, 12000, "");
        save_trace("tensor", rank, 2, events);
    }
    assert_near(replay_s("tensor", 10), (5 * (1 + 4) + 1) * 1e-3);
}

/* Ranks 0 and 1 end their collectives together, as do 2 and 3, at another pace. */
TEST(groups_that_are_not_named_are_those_that_end_together)
{
    g_autoptr(GString) events = g_string_new(NULL);
    for (guint rank = 0; rank < 4; rank++) {
        double layer = rank < 2 ? 3000 : 3500;
        for (guint i = 0; i < 10; i++) {
            add_kernel(events, GEMM, 10 * i, i * layer, (i + 1) * layer - 1000, "");
            add_span(events, "user_annotation", "nccl:all_reduce", 10 * i + 2, 10 * i + 8,
                     "\"Input Dims\":[[10000000]],\"Input type\":[\"float\"]");
            add_kernel(events, NCCL, 10 * i + 4, (i + 1) * layer - 1000, (i + 1) * layer, "");
        }
        save_trace("unnamed", rank, 4, events);
    }
    assert_near(replay_s("unnamed", 20), 10 * (2.5 + 2) * 1e-3);
}

/* Rank 1's trace has lost a kernel of the shorter step, so the other is taken. */
TEST(a_lost_event_spoils_only_its_own_step)
{
    static const double ENDS[] = {1000, 2000, 6000, 9000, 12000, 15000, 21000, 27000};
    g_autoptr(GString) events = g_string_new(NULL);
    const char *paths[2];
    for (guint rank = 0; rank < 2; rank++) {
        add_span(events, "user_annotation", "ProfilerStep#1", 0, 9000, "");
        add_span(events, "user_annotation", "ProfilerStep#2", 9000, 27000, "");
        for (gsize i = 0; i < G_N_ELEMENTS(ENDS); i++)
            if (rank == 0 || i != 2)
                add_kernel(events, NCCL, ENDS[i] - 900, ENDS[i] - 800, ENDS[i], REDUCE);
        paths[rank] = save_trace("lost", rank, 2, events);
    }
    g_auto(RyTracedJob) job = job_of(paths[0], paths[1]);
    assert_int_equal(job.step.number, 2);
    assert_true(job.is_matched && job.match->matched[0].ahead_ns == job.match->matched[1].ahead_ns);
}

/* The GPU is still busy for 50 ms with a step from before the capture. */
TEST(work_from_before_the_capture_is_no_part_of_the_step)
{
    g_autoptr(GString) events = g_string_new(NULL);
    for (int has_earlier = FALSE; has_earlier <= TRUE; has_earlier++) {
        if (has_earlier)
            add_span(events, "kernel", GEMM, 10, 50000, "\"correlation\":1,\"stream\":7");
        add_span(events, "user_annotation", "ProfilerStep#1", 0, 1000, "");
        add_kernel(events, GEMM, 10, 50000, 54000, "");
        save_trace("lagging", 0, 1, events);
        assert_near(replay_s("lagging", 40), 4e-3);
    }
}

/* Rank 0 still takes part in the whole ring. */
TEST(a_missing_rank_leaves_its_place_in_the_group)
{
    g_autoptr(GString) events = g_string_new(NULL);
    add_kernel(events, GEMM, 0, 0, 2000, "");
    add_kernel(events, NCCL, 1, 2000, 9000, REDUCE);
    save_trace("partial", 0, 2, events);
    assert_near(replay_s("partial", 40), 3e-3);
}

TEST(a_recording_takes_the_commands_that_leave_its_plan_alone)
{
    static const char *const REFUSED[][2] = {
        {"run --gpus 4", "is of 2 GPUs"},
        {"run --tp 2", "keeps the split"},
        {"search", "none to search"},
        {"run --emit megatron", "no plan to launch"},
        {"run --html used/rank1.json", "would replace the input"}};
    save_blocking("used");
    g_auto(Reply) used =
        shell("set -- --workload used --set software.profile=ideal --set node.gpus=1\n"
              "railyard sweep \"$@\" --vary node.nic-bandwidth=10GB/s,40GB/s\n"
              "railyard run \"$@\" --emit xml > again.xml\n"
              "railyard check again.xml --what-if --set plan.zero=3",
              0);
    assert_contains(used.out, "node.nic-bandwidth=40GB/s, at 8 ms a step");
    assert_null(strstr(used.out, "0.0 of "));
    assert_contains(used.out, "nic gains the most");
    assert_contains(used.out, "plan.zero does not do its usual work");
    for (gsize i = 0; i < G_N_ELEMENTS(REFUSED); i++) {
        g_autofree char *line = g_strconcat("railyard ", REFUSED[i][0], " --workload used", NULL);
        g_auto(Reply) reply = shell(line, 2);
        assert_contains(reply.err, REFUSED[i][1]);
    }
}

TEST(a_recording_is_described_as_one)
{
    save_blocking("described");
    g_auto(Reply) reply = shell("railyard describe --workload described", 0);
    assert_contains(reply.out, "recorded  one step of 2 GPUs");
}

TEST(a_rank_order_is_noted_as_idle_unless_it_is_the_default)
{
    save_blocking("ordered");
    const char *folder = scratch_file("ordered", NULL);
    g_autoptr(RyRun) other = run_of("workload=%s placement.order=dp-tp-cp-ep-pp", folder);
    assert_non_null(finding_of(other, "no-effect"));
    g_autoptr(RyRun) usual = run_of("workload=%s placement.order=tp-cp-ep-pp-dp", folder);
    assert_null(finding_of(usual, "no-effect"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(kernels_and_gaps_keep_their_times_and_transfers_do_not),
        cmocka_unit_test(a_hidden_reduction_is_needed_only_by_the_end),
        cmocka_unit_test(a_hidden_gather_is_needed_by_the_next),
        cmocka_unit_test(ranks_are_matched_by_when_collectives_end),
        cmocka_unit_test(ranks_that_do_not_line_up_are_taken_alone),
        cmocka_unit_test(a_replay_that_loses_time_says_so),
        cmocka_unit_test(collectives_on_the_compute_stream_take_turns),
        cmocka_unit_test(transfers_of_no_known_size_are_given_their_time),
        cmocka_unit_test(barriers_do_not_make_a_tensor_group),
        cmocka_unit_test(the_median_step_is_replayed),
        cmocka_unit_test(a_hidden_reduction_is_needed_by_the_optimizer),
        cmocka_unit_test(a_tensor_groups_hidden_transfer_is_needed_at_once),
        cmocka_unit_test(groups_that_are_not_named_are_those_that_end_together),
        cmocka_unit_test(a_lost_event_spoils_only_its_own_step),
        cmocka_unit_test(work_from_before_the_capture_is_no_part_of_the_step),
        cmocka_unit_test(a_missing_rank_leaves_its_place_in_the_group),
        cmocka_unit_test(a_recording_takes_the_commands_that_leave_its_plan_alone),
        cmocka_unit_test(a_recording_is_described_as_one),
        cmocka_unit_test(a_rank_order_is_noted_as_idle_unless_it_is_the_default),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
