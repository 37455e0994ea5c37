/* The expected range, and what a job has that no measured run had. */
#include "run/confidence.h"

#include <math.h>

#include "support/support.h"

#define JOB "workload=llama3-8b model.layers=4 training.global-batch=32 "
#define RANGE "software.range-low=90% software.range-high=120%"

static RyBand shares_of(const char *settings)
{
    g_autoptr(RyRun) run = run_of(JOB "plan.gpus=8 %s", settings);
    RyBand bounds_s = ry_confidence_expected(run->setup, run->jobs);
    return (RyBand){bounds_s.low / run->jobs->step_s, bounds_s.high / run->jobs->step_s};
}

TEST(doubts_add_as_independent_errors)
{
    /* 0.03, 0.08 * 0.5 and 0.12 are the edges of a box whose diagonal is 0.13. */
    RyRange range = {{exp(-0.03), 1},
                     {[RY_DOUBT_HOST] = 0.08, [RY_DOUBT_EXPERTS] = 0.12, [RY_DOUBT_TRAFFIC] = 1}};
    RyBand bounds =
        ry_range_bounds(&range, &(RyExposure){{[RY_DOUBT_HOST] = 0.5, [RY_DOUBT_EXPERTS] = 1}});
    assert_near(bounds.low, exp(-0.13));
    assert_near(bounds.high, exp(sqrt(0.016)));
}

TEST(each_doubt_widens_only_the_jobs_that_it_concerns)
{
    static const struct {
        const char *doubt, *job;
    } CASES[] = {
        {"host", "plan.tp=8 training.seq=512"},
        {"traffic", "plan.gpus=16 plan.tp=16 node.nic-bandwidth=25Gbps"},
        {"experts", "moe.experts=8 moe.top-k=2"},
        {"unvalidated", "node.gpu=mi300x"},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(CASES); i++) {
        g_autofree char *plain =
            g_strdup_printf("%s software.range-%s=30%%", RANGE, CASES[i].doubt);
        g_autofree char *exposed = g_strdup_printf("%s %s", plain, CASES[i].job);
        assert_between(shares_of(plain).high, 1.199, 1.21);
        assert_between(shares_of(exposed).high, 1.25, 1.43);
    }
}

TEST(a_range_given_alone_holds_for_every_job)
{
    const char *wide = scratch_file("wide.xml", "<software version='1' profile='megatron-core' "
                                                "range-host='50%'/>");
    g_autofree char *text = g_strdup_printf(
        "<software version='1' profile='%s' range-low='90%%' range-high='120%%'/>", wide);
    g_autofree char *job = g_strdup_printf("plan.tp=8 training.seq=512 software.profile=%s",
                                           scratch_file("own.xml", text));
    assert_near(shares_of(job).low, 0.9);
    assert_near(shares_of(job).high, 1.2);
}

TEST(a_sites_range_leans_on_the_stacks_while_its_runs_are_few)
{
    /* Misses of a fifth of the range. With the stack worth 3 runs, 3 of them scale its square by
     * (3 + 3 / 25) / 6 = 0.52, and 12 by (3 + 12 / 25) / 15 = 0.232. None had experts. */
    RyRange stack = {{exp(-0.05), exp(0.15)}, {[RY_DOUBT_EXPERTS] = 0.1}};
    RyMiss misses[12];
    for (gsize m = 0; m < G_N_ELEMENTS(misses); m++)
        misses[m] = (RyMiss){.error = m % 2 ? 0.02 : -0.02, .weight = 1};
    assert_near(ry_range_at_site(&stack, misses, 3).plain.low, exp(-0.1 * sqrt(0.52)));
    RyRange site = ry_range_at_site(&stack, misses, 12);
    assert_near(site.plain.high, exp(0.1 * sqrt(0.232)));
    assert_near(site.widening[RY_DOUBT_EXPERTS], 0.1);
}

TEST(a_sites_range_leaves_room_for_the_next_miss)
{
    /* A tenth miss is below the eighth of nine with a chance of 80%. They weigh so much that the
     * stack's range counts for nothing. */
    RyRange stack = {.plain = {exp(-0.1), exp(0.1)}};
    RyMiss misses[9];
    for (gsize m = 0; m < G_N_ELEMENTS(misses); m++)
        misses[m] = (RyMiss){.error = 0.01 * (double)(m + 1), .weight = 1e9};
    assert_near(ry_range_at_site(&stack, misses, 9).plain.high, exp(0.08));
    assert_near(ry_range_at_site(&stack, misses, 2).plain.high, exp(0.02));
    /* The five least are repeats that count as one, so the rank is 4.8 of 5. */
    for (gsize m = 0; m < 5; m++)
        misses[m].weight /= 5;
    assert_near(ry_range_at_site(&stack, misses, 9).plain.high, exp(0.088));
}

TEST(a_job_unlike_any_measured_run_gets_a_note)
{
    g_autoptr(RyRun) usual = run_of(JOB "plan.gpus=16 plan.tp=2");
    assert_true(ry_confidence_is_known(usual->jobs->job));
    assert_null(finding_of(usual, "outside-validation"));
    g_autoptr(RyRun) unusual = run_of(JOB "plan.gpus=16 plan.tp=16 node.gpu=mi300x");
    assert_contains(finding_of(unusual, "outside-validation")->message,
                    "gpu=mi300x or tensor-parallelism-across-domains");
    g_autoptr(RyRun) on_paper = run_of(JOB IDEAL "plan.gpus=16");
    assert_false(ry_confidence_is_known(on_paper->jobs->job));
}

TEST(every_trait_and_any_greater_size_is_named)
{
    static const struct {
        const char *job, *gap;
    } CASES[] = {
        {"software.validated-gpus=7", "more than 7 GPUs"},
        {"software.validated-seq=4095 training.seq=4096", "a sequence longer than 4,095"},
        {"software.cuda-graphs=layers", "cuda-graphs=layers"},
        {"training.precision=fp8 training.fp8-recipe=block", "fp8-recipe=block"},
        {"training.precision=fp4 node.gpu=b200-sxm", "precision=fp4"},
        {"training.optimizer=muon", "optimizer=muon"},
        {"plan.offload-layers=1", "offload-layers"},
        {"plan.offload-optimizer=true", "offload-optimizer"},
        {"plan.recompute=per-op", "recompute=per-op"},
        {"plan.recompute=modules", "recompute=modules"},
        {"moe.experts=8 moe.top-k=2 plan.ep=8 plan.dispatcher=hybridep", "dispatcher=hybridep"},
        {"plan.cp=2 plan.cp-exchange=allgather", "cp-exchange=allgather"},
        {"plan.pp=2 plan.schedule=dualpipe-v", "schedule=dualpipe-v"},
        {"gpu.power=500W", "power-cap"},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(CASES); i++) {
        g_autoptr(RyRun) run = run_of(JOB "plan.gpus=8 software.validated=zero=1 %s", CASES[i].job);
        assert_contains(finding_of(run, "outside-validation")->message, CASES[i].gap);
    }
}

TEST(only_a_job_across_islands_meets_oversubscription)
{
    /* Nodes 4 and 5 are in the second island, and node 3 in the first. */
    static const char ISLANDS[] =
        JOB "plan.gpus=16 leaf.nodes=4 leaf.oversubscription=4 "
            "'software.validated=flash-attention=true gpu=h100-sxm zero=1'";
    g_autoptr(RyRun) inside = run_of("%s placement.nodes=4-5", ISLANDS);
    assert_null(finding_of(inside, "outside-validation"));
    g_autoptr(RyRun) across = run_of("%s placement.nodes=3-4", ISLANDS);
    assert_contains(finding_of(across, "outside-validation")->message, "oversubscription");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(doubts_add_as_independent_errors),
        cmocka_unit_test(each_doubt_widens_only_the_jobs_that_it_concerns),
        cmocka_unit_test(a_range_given_alone_holds_for_every_job),
        cmocka_unit_test(a_sites_range_leans_on_the_stacks_while_its_runs_are_few),
        cmocka_unit_test(a_sites_range_leaves_room_for_the_next_miss),
        cmocka_unit_test(a_job_unlike_any_measured_run_gets_a_note),
        cmocka_unit_test(every_trait_and_any_greater_size_is_named),
        cmocka_unit_test(only_a_job_across_islands_meets_oversubscription),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
