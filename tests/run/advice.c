/* Advice on memory is in the order that running each offer would give. */
#include <string.h>

#include "support/support.h"

#define PLAN "workload=qwen3-235b-a22b plan.gpus=512 plan.tp=2 plan.pp=4 plan.ep=8 "

TEST(the_fastest_offer_comes_first)
{
    g_autoptr(RyRun) run = run_of(PLAN);
    const RyFinding *finding = finding_of(run, "out-of-memory");
    g_autoptr(GRegex) offer = g_regex_new("((?:[a-z.-]+=\\S+ )+)\\([0-9.]+ GiB\\)", 0, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    assert_true(g_regex_match(offer, finding ? finding->message : "", 0, &match));
    guint offers = 0;
    for (double before_s = 0; g_match_info_matches(match); g_match_info_next(match, NULL)) {
        g_autofree char *change = g_match_info_fetch(match, 1);
        g_autoptr(RyRun) changed = run_of(PLAN "%s", change);
        assert_true(changed->jobs->fits);
        if (changed->jobs->step_s < before_s)
            fail_msg("%stakes %g s, but follows one of %g s", change, changed->jobs->step_s,
                     before_s);
        before_s = changed->jobs->step_s;
        offers++;
    }
    assert_int_equal(offers, 3);
}

/* Selective stands for layernorm and moe_act here, and a dense model has neither. */
TEST(no_offer_names_a_module_that_the_model_lacks)
{
#define DENSE                                                                  \
    IDEAL "workload=llama3-8b model.layers=4 plan.gpus=1 plan.microbatches=1 " \
          "software.selective=activations plan.recompute=selective "
    g_autoptr(RyRun) roomy = run_of(DENSE);
    g_autoptr(RyRun) run =
        run_of(DENSE "plan.headroom=0%% gpu.memory=%.0fB", ry_result_peak_bytes(roomy->jobs) - 1e6);
    assert_contains(finding_of(run, "out-of-memory")->message, "plan.recompute-modules=mlp ");
}

/* Megatron's FSDP has no pipelines. */
TEST(a_plan_that_launches_is_offered_none_that_does_not)
{
#define LARGE "workload=llama3-405b plan.gpus=256 plan.tp=8 plan.pp=2 plan.microbatches=4 "
    g_autoptr(RyRun) any = run_of(LARGE "software.framework=any");
    assert_contains(finding_of(any, "out-of-memory")->message, "plan.zero=3");
    g_autoptr(RyRun) run = run_of(LARGE);
    /* 16 replicas of 4 microbatches. */
    assert_contains(finding_of(run, "out-of-memory")->message, "fit, on the same batch of 64,");
    assert_null(strstr(finding_of(run, "out-of-memory")->message, "plan.zero"));
}

/* 64 replicas of 8 microbatches. With tp 4 there are 16, whose memory would be the same with 8. */
TEST(an_offer_keeps_a_batch_that_was_given_as_microbatches)
{
#define SPLIT "workload=llama3-70b plan.gpus=256 plan.pp=4 "
    g_autoptr(RyRun) run = run_of(SPLIT "plan.microbatches=8");
    assert_contains(finding_of(run, "out-of-memory")->message,
                    "plan.tp=4 training.global-batch=512 (");
    g_autoptr(RyRun) fixed = run_of(SPLIT "training.global-batch=512");
    assert_contains(finding_of(fixed, "out-of-memory")->message, "plan.tp=4 (");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_fastest_offer_comes_first),
        cmocka_unit_test(a_plan_that_launches_is_offered_none_that_does_not),
        cmocka_unit_test(no_offer_names_a_module_that_the_model_lacks),
        cmocka_unit_test(an_offer_keeps_a_batch_that_was_given_as_microbatches),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
