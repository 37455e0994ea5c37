/* The causes that traces show, with costs that are worked out by hand. */
#include "cli/shell.h"
#include "diagnose/diagnosed.h"
#include "diagnose/logs.h"
#include "diagnose/profiler.h"
#include "support/traces.h"

#define FLAT "software.profile=ideal node.gpus=1 node.nic-bandwidth=40GB/s"
#define SMALL "workload=llama3-8b model.layers=4 plan.gpus=4 plan.tp=2 training.global-batch=4 "

enum { RANKS = 4, LAYERS = 10 };

/* In each layer a rank has a gap, a kernel and an all-reduce of 40 MB, which should take 1.5 ms. */
typedef struct {
    double gaps[RANKS], kernels[RANKS], transfer;
    gboolean loads_data;
    guint missing;        /* the last so many ranks */
    const char *exchange; /* the all-reduce's kernel, if it is not the usual one */
    gboolean has_grids;   /* after each GEMM is a small kernel whose grid follows its length */
} Layer;

static GPtrArray *record(Layer layer)
{
    GPtrArray *paths = g_ptr_array_new();
    g_autoptr(GString) events = g_string_new(NULL);
    double length = 0;
    for (guint rank = 0; rank < RANKS; rank++)
        length = MAX(length, layer.gaps[rank] + layer.kernels[rank] + layer.transfer);
    for (guint rank = 0; rank < RANKS - layer.missing; rank++) {
        add_span(events, "user_annotation", "ProfilerStep#1", 0, LAYERS * length, "");
        for (guint i = 0; i < LAYERS; i++) {
            double start = i * length + layer.gaps[rank];
            double launch = layer.gaps[rank] > 0 ? start : 2 * i;
            if (layer.loads_data)
                add_span(events, "user_annotation", "enumerate(DataLoader)#_Iter.__next__",
                         i * length, start, "");
            add_kernel(events, GEMM, launch, start, start + layer.kernels[rank], "");
            g_autofree char *grid = g_strdup_printf("\"grid\":[%.0f,1,1]", layer.kernels[rank]);
            double end = start + layer.kernels[rank];
            if (layer.has_grids)
                add_kernel(events, "elementwise", launch + 0.5, end - 1, end, grid);
            add_kernel(events, layer.exchange ? layer.exchange : NCCL, launch + 1, end,
                       (i + 1) * length, CALL("allreduce", 40000000, "0", "[0, 1, 2, 3]"));
        }
        g_ptr_array_add(paths, (gpointer)save_trace("layers", rank, RANKS, events));
    }
    return paths;
}

/* `rank` is RY_NONE for all. */
static void check_cause(const Diagnosed *done, guint place, const char *code, double seconds,
                        guint rank)
{
    const RyCause *cause = cause_at(done, place);
    g_assert(cause);
    assert_string_equal(cause->code, code);
    assert_close(cause->seconds, seconds, 1e-4);
    assert_int_equal(cause->ranks->len, rank == RY_NONE ? RANKS : 1);
    assert_int_equal(g_array_index(cause->ranks, guint, 0), rank == RY_NONE ? 0 : rank);
}

TEST(a_slow_gpu_and_a_slow_network_each_have_their_own_cost)
{
    g_autoptr(GPtrArray) paths =
        record((Layer){.kernels = {8000, 8000, 12000, 8000}, .transfer = 4500});
    g_auto(Diagnosed) done = diagnose(paths, FLAT);
    check_cause(&done, 0, "slow-gpu", LAYERS * 4e-3, 2);
    check_cause(&done, 1, "slow-network", LAYERS * 3e-3, RY_NONE);
    assert_string_equal(cause_at(&done, 0)->hosts, "node2");
    assert_contains(cause_at(&done, 1)->message,
                    "13.3 GB/s, where the cluster should give 40 GB/s");
    assert_null(cause_at(&done, 2));
}

TEST(a_network_that_is_not_described_is_not_judged)
{
    g_autoptr(GPtrArray) paths =
        record((Layer){.kernels = {8000, 8000, 8000, 8000}, .transfer = 4500});
    g_auto(Diagnosed) done = diagnose(paths, "");
    assert_null(cause_at(&done, 0));
    assert_contains(done.diagnosis->notes->pdata[0], "is not judged");
}

TEST(a_gap_is_the_loaders_where_the_host_waits_for_it)
{
    for (int loads_data = FALSE; loads_data <= TRUE; loads_data++) {
        g_autoptr(GPtrArray) paths =
            record((Layer){{0, 5000}, {8000, 8000, 8000, 8000}, 1500, .loads_data = loads_data});
        g_auto(Diagnosed) done = diagnose(paths, FLAT);
        check_cause(&done, 0, loads_data ? "data-loading" : "host-bound", LAYERS * 5e-3, 1);
        assert_null(cause_at(&done, 1));
    }
}

/* Either rank is 4 ms late, so mending one gains nothing. */
TEST(causes_that_hide_each_other_are_both_named)
{
    g_autoptr(GPtrArray) paths =
        record((Layer){{4000}, {8000, 8000, 8000, 12000}, .transfer = 1500});
    g_auto(Diagnosed) done = diagnose(paths, FLAT);
    assert_int_equal(done.diagnosis->causes->len, 2);
    assert_close(cause_at(&done, 1)->seconds, LAYERS * 4e-3, 1e-4);
    assert_contains(cause_at(&done, 0)->message, "only once the other causes are gone");
}

/* The last rank is slow, but what the others see cannot be told from a slow network. */
TEST(a_missing_rank_is_said_to_be_missing)
{
    g_autoptr(GPtrArray) paths =
        record((Layer){.kernels = {8000, 8000, 8000, 12000}, .transfer = 1500, .missing = 1});
    g_auto(Diagnosed) done = diagnose(paths, FLAT);
    check_cause(&done, 0, "unseen-ranks", LAYERS * 4e-3, 3);
    assert_contains(done.diagnosis->notes->pdata[0], "only 3 of 4 ranks");
}

TEST(most_gpus_may_be_the_slow_ones)
{
    g_autoptr(GPtrArray) paths =
        record((Layer){.kernels = {12000, 8000, 12000, 12000}, .transfer = 1500});
    g_auto(Diagnosed) done = diagnose(paths, FLAT);
    assert_string_equal(cause_at(&done, 0)->code, "slow-gpu");
    assert_int_equal(cause_at(&done, 0)->ranks->len, 3);
}

TEST(a_rank_with_more_tokens_is_not_a_slow_gpu)
{
    g_autoptr(GPtrArray) paths =
        record((Layer){.kernels = {8000, 8000, 12000, 8000}, 1500, .has_grids = TRUE});
    g_auto(Diagnosed) done = diagnose(paths, FLAT);
    check_cause(&done, 0, "uneven-work", LAYERS * 3e-3, 2);
}

/* Were these taken for compute, every rank would seem to compute for the whole step. */
TEST(waiting_in_other_kernels_than_nccls_usual_ones_shows_a_slow_gpu)
{
    const char *const kernels[] = {"ncclSymkDevKernel_AllReduce_AGxLL_R_sum_bf16",
                                   "void userbuffers_fp16_sum_inplace_gpu_mc_rs<8>(int)",
                                   "void hybrid_ep::combine_kernel<4>(int)"};
    for (gsize i = 0; i < G_N_ELEMENTS(kernels); i++) {
        g_autoptr(GPtrArray) paths =
            record((Layer){.kernels = {8000, 8000, 12000, 8000}, 1500, .exchange = kernels[i]});
        g_auto(Diagnosed) done = diagnose(paths, FLAT);
        check_cause(&done, 0, "slow-gpu", LAYERS * 4e-3, 2);
    }
}

/* The traced step takes 145 ms, of which 50 are a late host's. */
TEST(host_time_that_a_log_does_not_show_is_the_profilers)
{
    g_ptr_array_unref(record((Layer){{0, 5000}, {8000, 8000, 8000, 8000}, .transfer = 1500}));
    g_autoptr(GString) log = megatron_log(0.125, "");
    scratch_file("steps.log", log->str);
    prints("railyard diagnose layers steps.log", "1. host-bound  30 ms");
    scratch_file("larger.log",
                 " world_size ... 8\n iteration 1/ 9 | elapsed time per iteration (ms): 9.0 |\n");
    refuses("railyard diagnose layers larger.log --workload llama3-8b", "is of a job of 4");
    refuses("railyard diagnose layers larger.log", "is of a job of 8 GPUs");
}

TEST(traces_of_another_split_are_said_to_be)
{
#define JOB_OF_8 "workload=llama3-8b model.layers=4 plan.gpus=8 training.global-batch=8 "
    static const char *const PAIRS[][3] = {
        {JOB_OF_8 "plan.tp=4", JOB_OF_8 "plan.tp=2", "tp 4, and the predicted plan has tp 2"},
        {JOB_OF_8 "plan.pp=4", JOB_OF_8 "plan.pp=2", "pp 4, and the predicted plan has pp 2"}};
    for (gsize i = 0; i < G_N_ELEMENTS(PAIRS); i++) {
        g_autoptr(GPtrArray) paths = profile(PAIRS[i][0], FALSE);
        g_auto(Diagnosed) same = diagnose(paths, PAIRS[i][0]);
        g_auto(Diagnosed) other = diagnose(paths, PAIRS[i][1]);
        const GPtrArray *notes = other.diagnosis->notes;
        assert_int_equal(notes->len, same.diagnosis->notes->len + 1);
        assert_contains(notes->pdata[notes->len - 1], PAIRS[i][2]);
    }
}

/* The traces measure what the slow network costs, and the log says why it is slow. */
TEST(a_transport_in_the_log_takes_the_slow_networks_seconds)
{
    g_ptr_array_unref(record((Layer){.kernels = {8000, 8000, 8000, 8000}, .transfer = 4500}));
    scratch_file("nccl.log",
                 "a:7:9 [0] NCCL INFO Channel 00/0 : 0[0] -> 1[0] [send] via NET/Socket/0\n");
    g_auto(Reply) reply =
        shell("railyard diagnose layers nccl.log --set software.profile=ideal --set node.gpus=1 "
              "--set node.nic-bandwidth=40GB/s",
              0);
    assert_contains(reply.out, "1. tcp-fallback  30 ms");
    assert_null(strstr(reply.out, "slow-network"));
}

TEST(a_log_names_the_hosts_of_a_traces_cause)
{
    g_ptr_array_unref(record((Layer){.kernels = {8000, 8000, 12000, 8000}, .transfer = 1500}));
    scratch_file("hosts.log", "gpu-c:7:9 [0] NCCL INFO comm 0x1 rank 2 nranks 4 cudaDev 0 busId "
                              "1000 commId 0x5 - Init START\n");
    g_auto(Reply) reply = shell("railyard diagnose layers hosts.log --topology dgx-h100", 0);
    assert_contains(reply.out, "Ranks: 2\n     Hosts: gpu-c\n");
}

TEST(whole_traces_overrule_timers_that_suggest_a_slow_gpu)
{
    g_autoptr(GString) log = megatron_log(0.1, "    forward-compute ....: (30.0, 45.0)\n"
                                               "    backward-compute ....: (30.0, 45.0)\n");
    scratch_file("timers.log", log->str);
    g_ptr_array_unref(record((Layer){.kernels = {8000, 8000, 8000, 8000}, .transfer = 1500}));
    g_auto(Reply) whole = shell("railyard diagnose layers timers.log", 0);
    assert_null(strstr(whole.out, "slow-gpu"));
    g_auto(Reply) part = shell("railyard diagnose $(ls layers/* | head -3) timers.log", 0);
    assert_contains(part.out, "slow-gpu");
}

TEST(kernels_that_are_slow_everywhere_are_named_by_their_class)
{
    g_autoptr(GPtrArray) paths = profile(SMALL "software.compute-speed=60%", FALSE);
    g_auto(Diagnosed) done = diagnose(paths, SMALL);
    assert_string_equal(cause_at(&done, 0)->code, "slow-kernels");
    assert_contains(cause_at(&done, 0)->message, "'gemm'");
    assert_close(cause_at(&done, 0)->seconds, done.diagnosis->measured_s - step_of(SMALL), 0.1);
}

TEST(busy_experts_are_not_a_slow_gpu)
{
    static const char JOB[] = "workload=mixtral-8x7b model.layers=2 plan.gpus=8 plan.ep=8 "
                              "training.global-batch=8 training.seq=16384";
    g_autofree char *skewed = g_strconcat(JOB, " moe.skew=2", NULL);
    g_autoptr(GPtrArray) paths = profile(skewed, FALSE);
    g_auto(Diagnosed) done = diagnose(paths, JOB);
    assert_string_equal(cause_at(&done, 0)->code, "uneven-experts");
    assert_int_equal(cause_at(&done, 0)->ranks->len, 1);
    assert_int_equal(g_array_index(cause_at(&done, 0)->ranks, guint, 0), 0);
}

TEST(traces_calibrate_their_site)
{
    g_ptr_array_unref(profile(SMALL "software.compute-speed=70%", FALSE));
    g_auto(Reply) reply = shell(
        "set -- --workload llama3-8b --set model.layers=4 --tp 2 --set training.global-batch=4\n"
        "railyard calibrate rank[0-3].json \"$@\" -o site.xml\n"
        "railyard diagnose rank[0-3].json \"$@\" --set software.profile=site.xml",
        0);
    assert_contains(reply.out, "HEALTHY");
    g_auto(Reply) other = shell("railyard diagnose rank[0-3].json --gpus 8", 2);
    assert_contains(other.err, "is of a job of 4");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_slow_gpu_and_a_slow_network_each_have_their_own_cost),
        cmocka_unit_test(a_network_that_is_not_described_is_not_judged),
        cmocka_unit_test(a_gap_is_the_loaders_where_the_host_waits_for_it),
        cmocka_unit_test(causes_that_hide_each_other_are_both_named),
        cmocka_unit_test(a_missing_rank_is_said_to_be_missing),
        cmocka_unit_test(most_gpus_may_be_the_slow_ones),
        cmocka_unit_test(a_rank_with_more_tokens_is_not_a_slow_gpu),
        cmocka_unit_test(waiting_in_other_kernels_than_nccls_usual_ones_shows_a_slow_gpu),
        cmocka_unit_test(host_time_that_a_log_does_not_show_is_the_profilers),
        cmocka_unit_test(traces_of_another_split_are_said_to_be),
        cmocka_unit_test(a_transport_in_the_log_takes_the_slow_networks_seconds),
        cmocka_unit_test(a_log_names_the_hosts_of_a_traces_cause),
        cmocka_unit_test(whole_traces_overrule_timers_that_suggest_a_slow_gpu),
        cmocka_unit_test(kernels_that_are_slow_everywhere_are_named_by_their_class),
        cmocka_unit_test(busy_experts_are_not_a_slow_gpu),
        cmocka_unit_test(traces_calibrate_their_site),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
