/* Calibration must recover a site whose true constants are known. */
#include <math.h>

#include "base/input.h"
#include "bench/report.h"
#include "calibrate/calibration.h"
#include "calibrate/nccl_test_settings.h"
#include "scenario/emit.h"
#include "support/support.h"

#define JOB "workload=llama3-8b model.layers=4 training.global-batch=32 "

/* time = cost + 1 / speed at the first measurement, and cost + 2 / speed at the second. */
static double predict_line(guint measurement, const double *values, G_GNUC_UNUSED gpointer data,
                           G_GNUC_UNUSED GError **error)
{
    return values[0] + (measurement + 1) / values[1];
}

TEST(a_fit_finds_the_truth_and_keeps_to_its_bounds)
{
    /* Cost 3 and speed 0.5 give 5 and 7. The third unknown is in no prediction. */
    RyUnknown unknowns[] = {{0.1, 10, 1, 3}, {0.1, 10, 1, 3}, {0.1, 10, 2, 3}};
    const double measured[] = {5, 7};
    const double weights[] = {1, 1};
    const double start[] = {1, 1, 1};
    RyFitProblem problem = {3, 2, unknowns, measured, weights, 1e-3, predict_line, NULL, NULL};
    g_autoptr(RyFit) fit = ry_fit_new(&problem, start, NULL, NULL);
    assert_true(ry_fit_improve(fit, 10, NULL));
    assert_close(fit->values[0], 3, 0.01);
    assert_close(fit->values[1], 0.5, 0.01);
    assert_close(fit->values[2], 2, 0.01);
    g_autofree double *uncertainties = ry_fit_uncertainties(fit);
    assert_between(uncertainties[0], 0, 0.01);
    assert_near(uncertainties[2], 1);

    unknowns[0].most = 2;
    g_autoptr(RyFit) bounded = ry_fit_new(&problem, start, NULL, NULL);
    assert_true(ry_fit_improve(bounded, 10, NULL));
    assert_between(bounded->values[0], 1.9, 2);
}

static const RyAdjustment *adjustment_of(const RyCalibration *calibration, RySetting setting)
{
    const RyAdjustment *adjustment = &g_array_index(calibration->adjustments, RyAdjustment, 0);
    while (adjustment->setting != setting)
        adjustment++;
    return adjustment;
}

static const char *save_profile(const RyCalibration *calibration)
{
    g_autoptr(GString) text = g_string_new(NULL);
    ry_emit_xml(calibration->profile, RY_ELEMENT_SOFTWARE, RY_FROM_DEFAULT, NULL, text);
    return scratch_file("site.xml", text->str);
}

TEST(two_steps_teach_a_slow_site)
{
    static const char SITE[] = "software.compute-speed=70%";
    static const char *const MEASURED[] = {"plan.gpus=8", "plan.gpus=8 plan.tp=2"};
    g_autoptr(RyCalibration) calibration = ry_calibration_new();
    for (gsize i = 0; i < G_N_ELEMENTS(MEASURED); i++) {
        RyMeasurement step = {.scenario = scenario_of(JOB "%s", MEASURED[i]),
                              .measured_s = step_of(JOB "%s %s", MEASURED[i], SITE)};
        assert_true(ry_evidence_add(calibration->evidence, step, "steps", "test", NULL));
    }
    assert_true(ry_calibration_fit(calibration, NULL, NULL));
    assert_between(calibration->before.mean, 0.2, 0.3);
    assert_between(calibration->after.mean, 0, 0.01);
    assert_true(adjustment_of(calibration, RY_SOFTWARE_COMPUTE_SPEED)->is_determined);
    const RyAdjustment *fabric = adjustment_of(calibration, RY_SOFTWARE_NIC_EFFICIENCY);
    assert_false(fabric->is_determined);
    assert_close(fabric->after, fabric->before, 0.01);
    assert_close(
        step_of(JOB "plan.gpus=16 plan.pp=2 software.profile=%s", save_profile(calibration)),
        step_of(JOB "plan.gpus=16 plan.pp=2 %s", SITE), 0.03);
}

TEST(a_log_shows_a_fabric_at_half_its_rate)
{
    g_autoptr(RyScenario) site = scenario_of("plan.gpus=32 node.nic-bandwidth=100Gbps");
    g_autoptr(RyBench) bench = ry_bench_new(
        site, (RyBenchRequest){.operation = RY_REDUCE_SCATTER, .kind = RY_SLOT_WORLD}, NULL);
    g_autoptr(GArray) rows = g_array_new(FALSE, FALSE, sizeof(RyBenchRow));
    g_array_set_size(rows, 4);
    for (guint i = 0; i < rows->len; i++)
        assert_true(ry_bench_measure(bench, (double)(1ULL << (24 + 3 * i)),
                                     &g_array_index(rows, RyBenchRow, i), NULL));
    g_autoptr(GString) log = g_string_new(NULL);
    ry_bench_text(bench, rows, log);

    g_autoptr(GArray) tables = ry_nccl_tests_parse("log", log->str, RY_OPERATIONS, 0, NULL, NULL);
    g_autoptr(RyScenario) believed = scenario_of("node.nic-bandwidth=200Gbps");
    g_autoptr(RyCalibration) calibration = ry_calibration_new();
    assert_true(ry_calibration_add_test(calibration, "log", &g_array_index(tables, RyNcclTable, 0),
                                        believed, NULL));
    assert_true(ry_calibration_fit(calibration, NULL, NULL));
    const RyFabricCheck *check = &g_array_index(calibration->checks, RyFabricCheck, 0);
    assert_close(check->measured_busbw / check->expected_busbw, 0.5, 0.03);
    const RyAdjustment *fabric = adjustment_of(calibration, RY_SOFTWARE_NIC_EFFICIENCY);
    assert_close(fabric->after, fabric->before / 2, 0.04);
    assert_false(adjustment_of(calibration, RY_SOFTWARE_COMPUTE_SPEED)->is_determined);
}

/* Two ranks on two hosts have one NIC each, so they can expect nearly its 50 GB/s. */
TEST(a_test_on_part_of_each_node_crosses_the_network)
{
    static const char LOG[] =
        "# Collective test starting: all_reduce_perf\n"
        "#  Rank  0 Group  0 Pid 1 on a1 device  0 [0x18] NVIDIA H100 80GB HBM3\n"
        "#  Rank  1 Group  0 Pid 1 on a2 device  0 [0x18] NVIDIA H100 80GB HBM3\n"
        "4800000000 1200000000 float sum -1 100000 48.00 48.00 0 100000 48.00 48.00 0\n";
    static const char *const FABRICS[] = {"", "fabric.hosts=a[1-4]",
                                          "switch.name=s cable.from=a[1-4] cable.to=s"};
    g_autoptr(GArray) tables = ry_nccl_tests_parse("log", LOG, RY_OPERATIONS, 0, NULL, NULL);
    const RyNcclTable *table = &g_array_index(tables, RyNcclTable, 0);
    for (gsize i = 0; i < G_N_ELEMENTS(FABRICS); i++) {
        g_autoptr(RyScenario) site = scenario_of("%s", FABRICS[i]);
        g_autoptr(RyCalibration) calibration = ry_calibration_new();
        assert_true(ry_calibration_add_test(calibration, "log", table, site, NULL));
        assert_true(ry_calibration_fit(calibration, NULL, NULL));
        assert_between(g_array_index(calibration->checks, RyFabricCheck, 0).expected_busbw, 45e9,
                       50e9);
    }
    g_autoptr(RyScenario) small = scenario_of("fabric.hosts=a1");
    g_autoptr(RyCalibration) calibration = ry_calibration_new();
    g_autoptr(GError) error = NULL;
    assert_false(ry_calibration_add_test(calibration, "log", table, small, &error));
    assert_contains(error->message, "ran on 2 nodes");
}

#define HOST_BOUND "plan.tp=8 training.seq=512"

/* Steps on a site with these settings. The last takes `slip` times as long as it should. */
static RyCalibration *calibrate_to(const char *const *plans, const char *site, double slip)
{
    RyCalibration *calibration = ry_calibration_new();
    for (const char *const *plan = plans; *plan; plan++) {
        RyMeasurement step = {.scenario = scenario_of(JOB "plan.gpus=8 %s", *plan),
                              .is_typed = TRUE,
                              .measured_s = step_of(JOB "plan.gpus=8 %s %s", *plan, site) *
                                            (plan[1] ? 1 : slip)};
        assert_true(ry_evidence_add(calibration->evidence, step, "steps", "test", NULL));
    }
    assert_true(ry_calibration_fit(calibration, NULL, NULL));
    return calibration;
}

/* The large microbatches keep a slow host from hiding the fabric. */
static const char *const SIX_PLANS[] = {"",
                                        HOST_BOUND,
                                        "plan.gpus=16 plan.tp=16 plan.micro-batch=8",
                                        "plan.gpus=32",
                                        "plan.tp=8 plan.micro-batch=8",
                                        "plan.pp=2",
                                        NULL};

TEST(six_steps_tell_host_kernels_and_fabric_apart)
{
    static const char SITE[] =
        "software.compute-speed=110% software.host-speed=60% software.collective-speed=50%";
    g_autoptr(RyCalibration) calibration = calibrate_to(SIX_PLANS, SITE, 1);
    assert_close(adjustment_of(calibration, RY_SOFTWARE_COMPUTE_SPEED)->after, 1.1, 0.07);
    assert_close(adjustment_of(calibration, RY_SOFTWARE_HOST_SPEED)->after, 0.6, 0.15);
    /* Steps cannot tell a cap on collectives from a slow NIC. */
    assert_between(MIN(adjustment_of(calibration, RY_SOFTWARE_COLLECTIVE_SPEED)->after,
                       adjustment_of(calibration, RY_SOFTWARE_NIC_EFFICIENCY)->after),
                   0.4, 0.75);
    assert_close(adjustment_of(calibration, RY_SOFTWARE_NVLINK_SPEED)->after, 1, 0.2);
    static const char OTHER[] = JOB "plan.gpus=32 plan.tp=4 training.seq=1024";
    assert_close(step_of("%s software.profile=%s", OTHER, save_profile(calibration)),
                 step_of("%s %s", OTHER, SITE), 0.05);
}

TEST(an_outlier_is_named_and_does_not_drag_the_fit)
{
    static const char SITE[] = "software.compute-speed=85%";
    g_autoptr(RyCalibration) sound = calibrate_to(SIX_PLANS, SITE, 1);
    g_autoptr(RyCalibration) slipped = calibrate_to(SIX_PLANS, SITE, 3);
    assert_int_equal(sound->suspects->len, 0);
    assert_int_equal(slipped->suspects->len, 1);
    assert_int_equal(g_array_index(slipped->suspects, RySuspectRow, 0).measurement, 5);
    assert_close(step_of(JOB "plan.gpus=8 plan.pp=4 software.profile=%s", save_profile(slipped)),
                 step_of(JOB "plan.gpus=8 plan.pp=4 %s", SITE), 0.03);

    g_autoptr(RyRun) stack = run_of(JOB "plan.gpus=8");
    double high = ry_number(sound->profile, RY_SOFTWARE_RANGE_HIGH);
    assert_between(high, 1.01, stack->jobs->job->validation.range.plain.high - 0.005);
    assert_between(ry_number(slipped->profile, RY_SOFTWARE_RANGE_HIGH), high, 1.2);
}

TEST(an_outlier_validates_nothing)
{
    static const char *const PLANS[] = {"", "plan.pp=2", "plan.tp=8", "node.gpu=a100-80gb-sxm",
                                        NULL};
    g_autoptr(RyCalibration) sound = calibrate_to(PLANS, "", 1);
    g_autoptr(RyCalibration) slipped = calibrate_to(PLANS, "", 8);
    assert_contains(ry_text(sound->profile, RY_SOFTWARE_VALIDATED), "gpu=a100-80gb-sxm");
    assert_null(strstr(ry_text(slipped->profile, RY_SOFTWARE_VALIDATED), "gpu=a100-80gb-sxm"));
}

TEST(an_outlier_with_no_other_step_widens_the_range)
{
    g_autoptr(RyCalibration) lone = calibrate_to(
        (const char *[]){"model.layers=32 plan.tp=2 training.global-batch=64", NULL}, "", 20);
    assert_int_equal(lone->suspects->len, 1);
    assert_int_equal(g_array_index(lone->suspects, RySuspectRow, 0).suspicion, RY_ROW_OUTLIER);
    assert_true(ry_number(lone->profile, RY_SOFTWARE_RANGE_HIGH) > 2);
}

static void assert_only_suspect(const RyCalibration *calibration, RySuspicion suspicion)
{
    assert_int_equal(calibration->suspects->len, 1);
    assert_int_equal(g_array_index(calibration->suspects, RySuspectRow, 0).suspicion, suspicion);
}

TEST(an_impossible_time_changes_nothing)
{
    static const char SITE[] = "software.compute-speed=85%";
    static const struct {
        double slip;
        RySuspicion suspicion;
    } CASES[] = {{1000, RY_ROW_WRONG_UNIT}, {0.001, RY_ROW_WRONG_UNIT}, {0.1, RY_ROW_TOO_FAST}};
    g_autoptr(RyCalibration) without = calibrate_to((const char *[]){"", NULL}, SITE, 1);
    g_autofree char *wanted = ry_input_read(save_profile(without), NULL);
    for (gsize i = 0; i < G_N_ELEMENTS(CASES); i++) {
        g_autoptr(RyCalibration) with =
            calibrate_to((const char *[]){"", "plan.pp=2", NULL}, SITE, CASES[i].slip);
        assert_only_suspect(with, CASES[i].suspicion);
        assert_close(with->left_out.mean, without->left_out.mean, 1e-3);
        g_autofree char *written = ry_input_read(save_profile(with), NULL);
        assert_string_equal(written, wanted);
    }
}

/* The kernels take far less than the step, and are no wrong unit for that. */
TEST(a_trace_is_set_aside_whole_if_its_kernels_are_too_fast)
{
#define WAITING JOB "plan.gpus=8 software.step-time=100s"
    g_autoptr(RyRun) run = run_of(WAITING);
    for (guint is_too_fast = 0; is_too_fast < 2; is_too_fast++) {
        g_autoptr(RyCalibration) calibration = ry_calibration_new();
        RyMeasurement kernels = {scenario_of(WAITING), .is_of_kernels = TRUE};
        kernels.measured_s =
            ry_measurement_predicted_s(&kernels, run->jobs) / (is_too_fast ? 10 : 1);
        RyMeasurement step = {scenario_of(WAITING), .measured_s = run->jobs->step_s};
        assert_true(ry_evidence_add(calibration->evidence, kernels, "kernels", "trace", NULL) &&
                    ry_evidence_add(calibration->evidence, step, "steps", "trace", NULL) &&
                    ry_calibration_fit(calibration, NULL, NULL));
        assert_int_equal(calibration->suspects->len, is_too_fast);
        assert_int_equal(calibration->after.count, is_too_fast ? 0 : 2);
    }
#undef WAITING
}

/* Only the last step waits for the host, so a slow host explains whatever time it is given. */
TEST(a_step_that_no_other_bears_out_is_named)
{
    static const char *const PLANS[] = {"", "plan.tp=2", "plan.pp=2", HOST_BOUND, NULL};
    g_autoptr(RyCalibration) calibration = calibrate_to(PLANS, "", 1.8);
    assert_only_suspect(calibration, RY_ROW_UNCONFIRMED);
}

TEST(many_repeats_weigh_less_than_two_runs)
{
    static const char *const PLANS[] = {"plan.tp=2", "", "", "", "", "", "", "", NULL};
    g_autoptr(RyCalibration) calibration = calibrate_to(PLANS, "", 1.01);
    assert_near(calibration->evidence->weights[0], 1);
    for (guint m = 1; PLANS[m]; m++)
        assert_near(calibration->evidence->weights[m], 0.25);
}

TEST(steps_in_one_domain_leave_the_doubt_of_traffic)
{
    static const char *const PLANS[] = {"plan.tp=8 plan.micro-batch=8", "plan.tp=4", NULL};
    g_autoptr(RyCalibration) calibration = calibrate_to(PLANS, "", 1);
    g_autoptr(RyRun) stack = run_of(JOB "plan.gpus=8");
    assert_near(ry_number(calibration->profile, RY_SOFTWARE_RANGE_TRAFFIC),
                stack->jobs->job->validation.range.widening[RY_DOUBT_TRAFFIC]);
    g_autoptr(RyRun) apart = run_of(
        JOB "plan.gpus=8 placement.rank-map=%s",
        scratch_file("ranks.txt", "0 0 0\n1 0 1\n2 0 2\n3 0 3\n4 1 0\n5 1 1\n6 1 2\n7 1 3\n"));
    assert_true(ry_setup_spans_domains(apart->setup));
}

#define SLOW_SITE "software.compute-speed=50%"

/* One run is timed twice. The truth lies between the two, a factor of 1.1 from each. */
TEST(steps_that_scatter_leave_more_doubt_but_teach_what_they_share)
{
    static const char *const TWICE[] = {"", "", NULL};
    g_autoptr(RyCalibration) steady = calibrate_to(TWICE, SLOW_SITE, 1);
    g_autoptr(RyCalibration) scattered =
        calibrate_to(TWICE, "software.compute-speed=55%", 1.1 * 1.1);
    assert_true(steady->scatter == 0);
    /* Two errors of log 1.1 that count as 4/3 of a step, and the assumed 3% that counts as one. The
     * fit takes one degree of freedom. */
    assert_close(scattered->scatter, sqrt(pow(log(1.1), 2) + 0.75 * pow(0.03, 2)), 0.05);
    assert_between(steady->proposal.doubt_now, 0, 0.8 * scattered->proposal.doubt_now);
    assert_int_equal(scattered->suspects->len, 0);
    assert_close(step_of(JOB "plan.gpus=8 software.profile=%s", save_profile(scattered)),
                 step_of(JOB "plan.gpus=8 %s", SLOW_SITE), 0.08);
}

TEST(a_site_that_is_slow_in_every_way_is_fitted_closely)
{
    static const char SITE[] = SLOW_SITE " software.host-speed=30% software.nvlink-speed=50%";
    g_autoptr(RyCalibration) calibration = calibrate_to(SIX_PLANS, SITE, 1);
    assert_between(calibration->after.mean, 0, 0.005);
    assert_true(calibration->scatter == 0);
}

/* As described, the gradients' traffic is hidden behind the backward pass. */
TEST(a_slow_network_or_host_is_found_behind_the_kernels)
{
#define WHOLE "model.layers=32 training.seq=4096 "
    static const char *const PLANS[] = {
        WHOLE "plan.tp=8 training.global-batch=16",
        WHOLE "plan.tp=2 plan.micro-batch=2",
        WHOLE "plan.gpus=32 training.global-batch=64",
        WHOLE "plan.gpus=16 plan.tp=2 plan.pp=2",
        WHOLE "plan.gpus=32 plan.tp=4 plan.micro-batch=4 training.global-batch=64",
        WHOLE "plan.gpus=16 plan.tp=4 plan.pp=2 plan.micro-batch=2",
        NULL};
#undef WHOLE
    static const char *const SITES[] = {
        "software.compute-speed=75% software.host-speed=50% node.nic-bandwidth=100Gbps",
        "software.host-speed=15%"};
    for (gsize i = 0; i < G_N_ELEMENTS(SITES); i++) {
        g_autoptr(RyCalibration) calibration = calibrate_to(PLANS, SITES[i], 1);
        assert_between(calibration->after.mean, 0, 0.01);
    }
}

TEST(repeats_of_a_run_do_not_predict_each_other)
{
    g_autoptr(RyCalibration) calibration =
        calibrate_to((const char *[]){"", "", "", NULL}, "software.compute-speed=70%", 1);
    assert_close(calibration->left_out.mean, calibration->before.mean, 0.1);
}

TEST(a_profile_keeps_its_history_and_no_rows_choices)
{
    static const char *const PLANS[] = {
        "software.release=2024-01 software.cuda-graphs=step software.flash-attention=false "
        "software.fused-experts=true software.host-speed=50% software.weight-gathers=blocking",
        "software.release=2025-10 software.cuda-graphs=step software.fused-experts=true "
        "software.host-speed=50% software.weight-gathers=blocking plan.tp=2",
        NULL};
    g_autoptr(RyCalibration) calibration = calibrate_to(PLANS, "", 1);
    assert_int_equal(calibration->given.kept->len, 2);
    assert_int_equal(calibration->given.left_out->len, 4);
    const char *profile = save_profile(calibration);
    g_autoptr(RyRun) today = run_of(JOB "plan.gpus=8 software.profile=%s", profile);
    const RyPlatform *platform = &today->jobs->job->platform;
    assert_true(platform->stack.fuses_router && platform->stack.fuses_attention);
    assert_int_equal(platform->stack.graphs, RY_GRAPHS_NONE);
    assert_near(platform->site.host_speed, 0.5);
    g_autoptr(RyRun) then =
        run_of(JOB "plan.gpus=8 software.profile=%s software.release=2024-01", profile);
    assert_false(then->jobs->job->platform.stack.fuses_router);
    assert_true(then->jobs->job->platform.stack.fuses_experts);
}

TEST(steps_on_one_node_call_for_a_run_on_two)
{
    static const char *const PLANS[] = {"plan.dp-overlap=false node.nic-bandwidth=25Gbps",
                                        "plan.dp-overlap=false node.nic-bandwidth=25Gbps plan.tp=2",
                                        NULL};
    g_autoptr(RyCalibration) calibration = calibrate_to(PLANS, "", 1);
    const RyProposal *proposal = &calibration->proposal;
    assert_string_equal(proposal->changes[0], "plan.gpus=16");
    assert_string_equal(proposal->changes[1], "training.global-batch=64");
    assert_between(proposal->doubt_then, 0, 0.7 * proposal->doubt_now);
}

/* The refusal of a log of two ranks on one host that move 1 GB in 10 ms, or else its notes. */
static char *judged(const char *device, const char *settings)
{
    g_autofree char *log = g_strdup_printf(
        "# Rank 0 Pid 1 on a device 0 [0x18] %s\n# Rank 1 Pid 1 on a device 1 [0x19] %s\n"
        "1000000000 250000000 float sum 0 10000 100.00 100.00 0\n",
        device, device);
    g_autoptr(GArray) tables = ry_nccl_tests_parse("log", log, RY_OPERATIONS, 0, NULL, NULL);
    const RyNcclTable *table = &g_array_index(tables, RyNcclTable, 0);
    g_autoptr(RyScenario) site = scenario_of("%s", settings);
    g_autoptr(RyCalibration) calibration = ry_calibration_new();
    g_autoptr(GError) error = NULL;
    if (!ry_calibration_add_test(calibration, "log", table, site, &error))
        return g_strdup(error->message);
    GString *notes = g_string_new(NULL);
    ry_nccl_test_note_gpu(table, site, "log", notes);
    return g_string_free(notes, FALSE);
}

TEST(a_log_is_never_judged_as_another_gpu_in_silence)
{
    static const char *const CASES[][3] = {
        {"NVIDIA H20", "", "'NVIDIA H20', which is not a bundled GPU"},
        {"NVIDIA H20", "node.gpu=h200-sxm", "'NVIDIA H20' is judged as h200-sxm"},
        {"NVIDIA H100 NVL", "", "more than the 64 GB/s of PCIe"},
        {"NVIDIA H100 NVL", "nvlink.bandwidth=200GB/s", "h100-nvl is a PCIe card"},
        {"", "", "does not name its GPU"}};
    for (gsize i = 0; i < G_N_ELEMENTS(CASES); i++) {
        g_autofree char *said = judged(CASES[i][0], CASES[i][1]);
        assert_contains(said, CASES[i][2]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_fit_finds_the_truth_and_keeps_to_its_bounds),
        cmocka_unit_test(two_steps_teach_a_slow_site),
        cmocka_unit_test(a_log_shows_a_fabric_at_half_its_rate),
        cmocka_unit_test(a_test_on_part_of_each_node_crosses_the_network),
        cmocka_unit_test(six_steps_tell_host_kernels_and_fabric_apart),
        cmocka_unit_test(an_outlier_is_named_and_does_not_drag_the_fit),
        cmocka_unit_test(an_outlier_validates_nothing),
        cmocka_unit_test(an_outlier_with_no_other_step_widens_the_range),
        cmocka_unit_test(an_impossible_time_changes_nothing),
        cmocka_unit_test(a_trace_is_set_aside_whole_if_its_kernels_are_too_fast),
        cmocka_unit_test(a_step_that_no_other_bears_out_is_named),
        cmocka_unit_test(many_repeats_weigh_less_than_two_runs),
        cmocka_unit_test(steps_in_one_domain_leave_the_doubt_of_traffic),
        cmocka_unit_test(steps_that_scatter_leave_more_doubt_but_teach_what_they_share),
        cmocka_unit_test(a_site_that_is_slow_in_every_way_is_fitted_closely),
        cmocka_unit_test(a_slow_network_or_host_is_found_behind_the_kernels),
        cmocka_unit_test(repeats_of_a_run_do_not_predict_each_other),
        cmocka_unit_test(a_profile_keeps_its_history_and_no_rows_choices),
        cmocka_unit_test(steps_on_one_node_call_for_a_run_on_two),
        cmocka_unit_test(a_log_is_never_judged_as_another_gpu_in_silence),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
