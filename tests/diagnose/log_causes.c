/* From a log to its causes and their prices. */
#include "diagnose/log_causes.h"
#include "diagnose/possibilities.h"
#include "diagnose/report/words.h"
#include "logs.h"

/* Two GPUs compute for 0.9 s, and then all-reduce 4 GB: 2 x 1/2 x 4 GB at 40 GB/s is 0.1 s. */
#define PAIR                                                                                 \
    IDEAL_FLAT "plan.gpus=2 plan.microbatches=1 stages.forward=300ms stages.backward=600ms " \
               "stages.gradients=4GB "

typedef struct {
    RyScenario *scenario;
    RyJobLog *log;
    RyDiagnosis *diagnosis;
} Case;

static void case_clear(Case *one)
{
    ry_diagnosis_free(one->diagnosis);
    ry_job_log_free(one->log);
    ry_scenario_free(one->scenario);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Case, case_clear)

/* Takes `text`. */
static Case diagnosed(const char *settings, GString *text)
{
    RyLogText *logs = ry_log_text_new();
    assert_true(ry_log_text_add(logs, "run.log", text->str, FALSE, NULL));
    g_string_free(text, TRUE);
    Case one = {scenario_of("%s", settings), ry_job_log_new(logs, 0, NULL), NULL};
    one.diagnosis = ry_diagnosis_new(one.scenario, &(RyWorkers){.threads = 2}, NULL);
    assert_true(one.log && one.diagnosis && ry_diagnosis_add_log(one.diagnosis, one.log, NULL) &&
                ry_diagnosis_conclude(one.diagnosis, NULL));
    return one;
}

static void expect_codes(const Case *one, const char *status, const char *codes)
{
    g_autoptr(GString) found = g_string_new(NULL);
    for (guint i = 0; i < one->diagnosis->causes->len; i++)
        g_string_append_printf(found, "%s%s", i ? " " : "",
                               g_array_index(one->diagnosis->causes, RyCause, i).code);
    assert_string_equal(found->str, codes);
    assert_string_equal(ry_diagnosis_status(one->diagnosis), status);
}

static const RyCause *expect_cause(const Case *one, guint index, double seconds, const char *ranks)
{
    const RyCause *cause = &g_array_index(one->diagnosis->causes, RyCause, index);
    g_autofree char *found = ry_ranks_text(cause->ranks);
    assert_close(1 + cause->seconds, 1 + seconds, 0.003);
    assert_string_equal(found, ranks);
    return cause;
}

static GString *pair_log(double seconds, const char *first_via, const char *second_via)
{
    GString *log = megatron_log(seconds, "");
    add_channel(log, 0, 1, 1, first_via);
    add_channel(log, 1, 0, 1, second_via);
    return log;
}

#define DIRECT "NET/IB/0/GDRDMA"

TEST(healthy_and_fast_runs_have_no_cause)
{
    g_auto(Case) healthy = diagnosed(PAIR, pair_log(1.02, DIRECT, DIRECT));
    expect_codes(&healthy, "healthy", "");
    g_auto(Case) fast = diagnosed(PAIR, pair_log(0.7, DIRECT, DIRECT));
    expect_codes(&fast, "fast", "");
    g_autoptr(GString) first = g_string_new(NULL);
    add_iteration(first, 1, 30);
    g_auto(Case) cold = diagnosed(PAIR, g_steal_pointer(&first));
    expect_codes(&cold, "unknown", "");
}

TEST(tcp_is_priced_within_the_gap)
{
    /* At 5 GB/s the all-reduce takes 0.8 s, which is 0.7 s more. */
    g_auto(Case) slow = diagnosed(PAIR, pair_log(2, "NET/Socket/0", "NET/Socket/0"));
    expect_codes(&slow, "slow", "tcp-fallback unexplained");
    assert_string_equal(expect_cause(&slow, 0, 0.7, "0-1")->hosts, "node[0-1]");
    expect_cause(&slow, 1, 0.3, "");
    g_auto(Case) milder = diagnosed(PAIR, pair_log(1.4, "NET/Socket/0", "NET/Socket/0"));
    expect_codes(&milder, "slow", "tcp-fallback");
    expect_cause(&milder, 0, 0.4, "0-1");
    g_auto(Case) free = diagnosed(PAIR, pair_log(1, "NET/Socket/0", "NET/Socket/0"));
    expect_codes(&free, "faulty", "tcp-fallback");
    g_auto(Case) alone = diagnosed("", pair_log(1, "NET/Socket/0", "NET/Socket/0"));
    expect_codes(&alone, "faulty", "tcp-fallback");
}

TEST(sockets_matter_only_between_hosts)
{
#define SOCKET(host) host ":1:2 [0] NCCL INFO Using network Socket\n"
    g_auto(Case) one = diagnosed("", g_string_new(SOCKET("ash")));
    expect_codes(&one, "unknown", "");
    g_auto(Case) two = diagnosed("", g_string_new(SOCKET("ash") SOCKET("elm")));
    expect_codes(&two, "faulty", "tcp-fallback");
}

TEST(one_host_lacks_gpudirect)
{
    /* Half of a 20 GB/s host link is 10 GB/s, at which the ring takes 0.4 s. */
    g_auto(Case) one =
        diagnosed(PAIR "node.host-bandwidth=20GB/s software.host-link-efficiency=100%",
                  pair_log(1.31, DIRECT, "NET/IB/0"));
    expect_codes(&one, "slow", "no-gpudirect");
    assert_string_equal(expect_cause(&one, 0, 0.3, "1")->hosts, "node1");
}

TEST(gpudirect_is_not_missed_wrongly)
{
    GString *cut = pair_log(1, DIRECT, DIRECT);
    g_auto(Case) open = diagnosed(PAIR, g_string_truncate(cut, cut->len - sizeof "/GDRDMA"));
    expect_codes(&open, "healthy", "");
    GString *volta = pair_log(1, "NET/IB/0", DIRECT);
    g_string_append(
        volta, "node0:100:9 [0] NCCL INFO Channel 00/0 : 1[0] -> 0[0] [receive] via " DIRECT "\n");
    g_auto(Case) old = diagnosed(PAIR, volta);
    expect_codes(&old, "healthy", "");
}

TEST(tensor_groups_off_nvlink)
{
#define TENSOR "workload=llama3-8b model.layers=2 training.global-batch=2 plan.gpus=8 plan.tp=8 "
    GString *log = g_string_new(NULL);
    add_channel(log, 3, 4, 4, DIRECT);
    g_auto(Case) split = diagnosed(TENSOR, log);
    expect_codes(&split, "faulty", "tp-uses-network");
    expect_cause(&split, 0, step_of(TENSOR "nvlink.domain=4") - step_of(TENSOR), "3-4");
    log = g_string_new(NULL);
    add_channel(log, 3, 4, 8, "SHM/direct/direct");
    g_auto(Case) shared = diagnosed(TENSOR, log);
    expect_codes(&shared, "faulty", "tp-uses-host-memory");
    expect_cause(&shared, 0, step_of(TENSOR "nvlink.bandwidth=64GB/s") - step_of(TENSOR), "3-4");
}

#define TIMERS(batch, forward, backward)                                        \
    "(min, max) time across ranks (ms):\n    batch-generator ....: " batch "\n" \
    "    forward-compute ....: " forward "\n    backward-compute ...: " backward "\n"

TEST(timers_tell_late_batches_from_slow_gpus)
{
    g_auto(Case) sound =
        diagnosed(PAIR, megatron_log(1, TIMERS("(1.0, 2.0)", "(300.0, 303.0)", "(600.0, 606.0)")));
    expect_codes(&sound, "healthy", "");
    g_auto(Case) late = diagnosed(
        PAIR, megatron_log(1.4, TIMERS("(1.0, 400.0)", "(301.0, 700.0)", "(600.0, 600.0)")));
    expect_codes(&late, "slow", "data-loading");
    expect_cause(&late, 0, 0.4, "");
    g_auto(Case) slow = diagnosed(
        PAIR, megatron_log(1.45, TIMERS("(1.0, 1.0)", "(301.0, 451.0)", "(600.0, 900.0)")));
    expect_codes(&slow, "slow", "slow-gpu");
    expect_cause(&slow, 0, 0.45, "");
}

#define RANKS(name, a, b, c, d)                                                  \
    "  " name ":\n     rank  0: " #a "\n     rank  1: " #b "\n     rank  2: " #c \
    "\n     rank  3: " #d "\n"
/* Two replicas of two stages, the second heavier by design. Ranks 1 and 3 hold it. With four
 * microbatches it works for 4 x 360 ms, and waits for the first stage's 300 ms. */
#define PIPELINE                                                                            \
    IDEAL_FLAT                                                                              \
    "plan.gpus=4 plan.pp=2 plan.microbatches=4 stages.forward=100ms stages.backward=200ms " \
    "stage[1].forward=120ms stage[1].backward=240ms"

TEST(timers_of_a_pipeline)
{
    static const char SOUND[] = RANKS("forward-compute", 400, 480, 400, 480)
        RANKS("backward-compute", 800, 960, 800, 960) RANKS("forward-recv", 1, 1, 1, 1);
    g_auto(Case) sound = diagnosed(PIPELINE, megatron_log(1.74, SOUND));
    expect_codes(&sound, "healthy", "");
    g_auto(Case) unplanned = diagnosed("", megatron_log(1.74, SOUND));
    expect_codes(&unplanned, "unknown", "");
    /* Half as long again is 4 x 180 ms more. */
    g_auto(Case) gpu =
        diagnosed(PIPELINE, megatron_log(2.46, RANKS("forward-compute", 400, 480, 400, 720)
                                                   RANKS("backward-compute", 800, 960, 800, 1440)));
    expect_codes(&gpu, "slow", "slow-gpu");
    expect_cause(&gpu, 0, 0.72, "3");
    g_auto(Case) stage =
        diagnosed(PIPELINE, megatron_log(2.46, RANKS("forward-compute", 400, 720, 400, 720) RANKS(
                                                   "backward-compute", 800, 1440, 800, 1440)));
    expect_codes(&stage, "slow", "uneven-stages");
    expect_cause(&stage, 0, 0.72, "1,3");
}

static double factor_of(const Case *one, const char *code)
{
    const GArray *possibilities = one->diagnosis->possibilities;
    for (guint i = 0; i < possibilities->len; i++)
        if (g_str_equal(g_array_index(possibilities, RyPossibility, i).code, code))
            return g_array_index(possibilities, RyPossibility, i).factor;
    return 0;
}

TEST(a_bare_gap_has_possibilities)
{
    /* 0.45 s is half the compute again, or 4.5 times the all-reduce again. */
    g_auto(Case) one = diagnosed(PAIR, megatron_log(1.45, ""));
    expect_codes(&one, "slow", "unexplained");
    expect_cause(&one, 0, 0.45, "");
    assert_close(factor_of(&one, "slow-gpu"), 1.5, 0.01);
    assert_close(factor_of(&one, "slow-nic"), 5.5, 0.01);
    assert_close(factor_of(&one, "slow-network"), 5.5, 0.01);
    assert_true(factor_of(&one, "slow-nvlink") == 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(healthy_and_fast_runs_have_no_cause),
        cmocka_unit_test(tcp_is_priced_within_the_gap),
        cmocka_unit_test(sockets_matter_only_between_hosts),
        cmocka_unit_test(one_host_lacks_gpudirect),
        cmocka_unit_test(gpudirect_is_not_missed_wrongly),
        cmocka_unit_test(tensor_groups_off_nvlink),
        cmocka_unit_test(timers_tell_late_batches_from_slow_gpus),
        cmocka_unit_test(timers_of_a_pipeline),
        cmocka_unit_test(a_bare_gap_has_possibilities),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
