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

/* torchtitan has no zero=1, but also no zero=3 in a pipeline. */
TEST(no_offer_swaps_one_refusal_for_another)
{
    g_autoptr(RyRun) run =
        run_of("workload=llama3-70b plan.gpus=64 plan.tp=2 plan.pp=2 training.global-batch=64 "
               "software.profile=torchtitan plan.recompute=full placement.order=tp-cp-ep-dp-pp");
    assert_null(strstr(finding_of(run, "out-of-memory")->message, "plan.zero=3"));
}

TEST(offers_leave_room_for_recast_experts)
{
#define RECAST                                                                            \
    "workload=qwen3-235b-a22b topology=dgx-b200 plan.gpus=256 plan.pp=8 plan.ep=8 "       \
    "plan.chunks=4 plan.micro-batch=2 training.global-batch=1024 training.precision=fp8 " \
    "training.fp8-recipe=mx placement.order=tp-cp-ep-dp-pp "
    g_autoptr(RyRun) smaller = run_of(RECAST "plan.micro-batch=1");
    assert_true(smaller->jobs->fits);
    assert_contains(finding_of(smaller, "experts-recast")->message, "would not fit");
    g_autoptr(RyRun) run = run_of(RECAST);
    const char *advice = finding_of(run, "out-of-memory")->message;
    assert_contains(advice, "plan.recompute=full");
    assert_null(strstr(advice, "plan.micro-batch=1 ("));
}

TEST(overlap_is_advised_only_in_a_form_that_launches_and_helps)
{
#define UNHIDDEN \
    "workload=llama3-8b plan.gpus=64 plan.microbatches=4 plan.dp-overlap=false node.nics=1 "
    g_autoptr(RyRun) flat = run_of(UNHIDDEN);
    assert_contains(finding_of(flat, "dp-exposed")->message, "Try plan.dp-overlap=true.");
    g_autoptr(RyRun) piped = run_of(UNHIDDEN "plan.pp=4 placement.order=tp-cp-ep-dp-pp");
    assert_contains(finding_of(piped, "dp-exposed")->message, "software.weight-gathers=blocking");
    g_autoptr(RyRun) refused = run_of(UNHIDDEN "software.profile=nanotron");
    assert_null(strstr(finding_of(refused, "dp-exposed")->message, "dp-overlap"));
}

TEST(a_hot_expert_costs_what_an_even_load_would_save)
{
#define ROUTED \
    "workload=mixtral-8x7b model.layers=8 plan.gpus=32 plan.pp=4 plan.ep=8 plan.microbatches=4 "
    g_autoptr(RyRun) run = run_of(ROUTED "moe.skew=2");
    g_autofree char *saving = g_strdup_printf(
        "cut the step by %s", RY_PERCENT_TEXT(1 - step_of(ROUTED) / run->jobs->step_s));
    assert_contains(finding_of(run, "hot-expert")->message, saving);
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
        cmocka_unit_test(no_offer_swaps_one_refusal_for_another),
        cmocka_unit_test(offers_leave_room_for_recast_experts),
        cmocka_unit_test(overlap_is_advised_only_in_a_form_that_launches_and_helps),
        cmocka_unit_test(a_hot_expert_costs_what_an_even_load_would_save),
        cmocka_unit_test(an_offer_keeps_a_batch_that_was_given_as_microbatches),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
