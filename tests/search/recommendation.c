/* What a search recommends, and what it says beside its winner. */
#include "run/recast_experts.h"
#include "search/report/notes.h"
#include "support/support.h"

#define SMALL "workload=llama3-8b model.layers=8 plan.gpus=8 training.global-batch=8 "

static const RyQuery USUAL = {.gap = RY_USUAL_GAP, .count = 3, .wants_safer = TRUE};

static RySearchResult *search_with(RyQuery query, const char *settings)
{
    g_autoptr(RyScenario) scenario = scenario_of("%s", settings);
    RySearchResult *result =
        ry_search_result_new(scenario, (RySearchRequest){.query = query}, NULL, NULL);
    assert_non_null(result);
    return result;
}

static const RyJobResult *winner_of(const RySearchResult *result)
{
    assert_non_null(ry_found_winner(&result->found));
    return ry_found_winner(&result->found)->run->jobs;
}

static gboolean says(const RySearchResult *result, const char *code)
{
    g_autoptr(GArray) notes = ry_search_notes_new(result);
    gboolean is_said = FALSE;
    for (guint i = 0; i < notes->len; i++)
        is_said |= g_str_equal(g_array_index(notes, RyFinding, i).code, code);
    return is_said;
}

/* Eight microbatches over four stages leave a bubble that Megatron's schedules cannot fill. */
TEST(the_winner_launches_and_a_faster_plan_outside_is_named)
{
    g_autoptr(RySearchResult) inside = search_with(USUAL, SMALL "plan.pp=4");
    const GPtrArray *best = ry_search_result_best(inside);
    for (guint i = 0; i < best->len; i++)
        assert_int_equal(((const RyTried *)best->pdata[i])->run->jobs->refusals->len, 0);
    assert_true(inside->outside && inside->outside->run->jobs->refusals->len > 0);
    assert_between(inside->outside->step_s / winner_of(inside)->step_s, 0.5, 1 - RY_OUTSIDE_GAIN);

    g_autoptr(RySearchResult) any =
        search_with((RyQuery){{.any_plan = TRUE}, .count = 1}, SMALL "plan.pp=4");
    assert_true(winner_of(any)->step_s <= inside->outside->step_s);
    assert_false(says(any, "outside-framework") || says(any, "settings-kept"));
}

TEST(a_given_setting_is_kept_though_it_cannot_launch)
{
    g_autoptr(RySearchResult) result = search_with(USUAL, SMALL "plan.pp=4 plan.schedule=zb-v");
    assert_string_equal(winner_of(result)->job->plan.schedule->name, "zb-v");
    assert_int_equal(winner_of(result)->refusals->len, 1);
    assert_true(says(result, "settings-kept"));
    assert_false(says(result, "outside-framework"));
}

/* The pipeline's first stage has four microbatches in flight, each with its own copies. */
TEST(the_winner_has_room_for_the_copies_that_fused_experts_make)
{
#define RECAST                                                                                \
    "workload=mixtral-8x7b model.layers=4 node.gpu=b200-sxm training.precision=fp8 "          \
    "training.fp8-recipe=mx plan.gpus=4 plan.pp=4 training.global-batch=8 plan.headroom=0%% " \
    "plan.offload-optimizer=false gpu.memory=%.0fB"
    g_autofree char *ample = g_strdup_printf(RECAST, 180 * RY_GIB);
    g_autoptr(RySearchResult) roomy = search_with((RyQuery){.count = 1}, ample);
    double needed = ry_memory_needed(ry_result_memory(winner_of(roomy)));
    RyMemory recast = ry_result_with_recast_experts(winner_of(roomy));
    assert_true(ry_memory_needed(&recast) > needed + RY_GIB);

    g_autofree char *scarce = g_strdup_printf(RECAST, ry_memory_needed(&recast) - RY_GIB);
    g_autoptr(RySearchResult) tight = search_with((RyQuery){.count = 1}, scarce);
    recast = ry_result_with_recast_experts(winner_of(tight));
    assert_true(ry_job_fits(winner_of(tight)->job, &recast));
    assert_true(winner_of(tight)->step_s > winner_of(roomy)->step_s);
}

TEST(the_rule_of_thumb_keeps_experts_whole_where_they_divide)
{
#define EXPERTS "workload=mixtral-8x7b model.layers=2 plan.gpus=8 training.global-batch=8 "
    const char *const settings[] = {EXPERTS, EXPERTS "moe.experts=4", EXPERTS "plan.etp=4",
                                    EXPERTS "software.profile=megatron-2022"};
    for (guint i = 0; i < G_N_ELEMENTS(settings); i++) {
        g_autoptr(RySearchResult) result = search_with(USUAL, settings[i]);
        const RyPlan *plan = &result->rule_of_thumb->run->jobs->job->plan;
        assert_true(plan->tp == 8 && plan->ep == 8U >> i && plan->etp == 1U << i);
    }
}

/* Each of these refuses ZeRO 1 with dp-overlap, except where there are no replicas. */
TEST(the_rule_of_thumb_adds_no_pipeline_for_want_of_the_default_sharding)
{
#define SHALLOW "workload=llama3-8b model.layers=2 plan.gpus=16 training.global-batch=4 "
    const char *const settings[] = {SHALLOW "software.profile=torchtitan",
                                    SHALLOW "software.profile=nanotron",
                                    SHALLOW "software.profile=megatron-2022"};
    for (guint i = 0; i < G_N_ELEMENTS(settings); i++) {
        g_autoptr(RySearchResult) result = search_with(USUAL, settings[i]);
        const RyJobResult *job = result->rule_of_thumb->run->jobs;
        assert_true(job->job->plan.tp == 8 && job->job->plan.pp == 1 && job->refusals->len == 0);
    }
}

/* With just the memory that it needs, the winner has none to spare. */
TEST(a_winner_at_the_memory_limit_has_a_safer_plan_beside_it)
{
    RyQuery exact = {.count = 1, .wants_safer = TRUE};
    g_autoptr(RySearchResult) roomy = search_with(exact, SMALL "plan.headroom=0%");
    assert_false(says(roomy, "memory-tight"));
    assert_null(roomy->found.standings.safer);

    g_autofree char *settings =
        g_strdup_printf(SMALL "plan.headroom=0%% gpu.memory=%.0fB",
                        1.001 * ry_memory_needed(ry_result_memory(winner_of(roomy))));
    g_autoptr(RySearchResult) tight = search_with(exact, settings);
    const RyTried *safer = tight->found.standings.safer;
    assert_near(winner_of(tight)->step_s, winner_of(roomy)->step_s);
    g_assert(safer);
    assert_true(says(tight, "memory-tight") && !safer->is_tight);
    assert_true(ry_memory_needed(ry_result_memory(safer->run->jobs)) <
                ry_memory_needed(ry_result_memory(winner_of(tight))));
}

/* The second plan is 0.1% faster and has one more unusual setting; the third is 2% faster. */
TEST(a_tie_goes_to_the_simpler_plan)
{
    RyTried plans[] = {
        {.step_s = 1}, {.step_s = 0.999, .complexity = 1}, {.step_s = 0.98, .complexity = 50}};
    g_autoptr(GPtrArray) tried = g_ptr_array_new();
    g_ptr_array_add(tried, &plans[0]);
    g_ptr_array_add(tried, &plans[1]);
    g_auto(RyStandings) usual = ry_standings_new(USUAL);
    g_auto(RyStandings) exact = ry_standings_new((RyQuery){.count = 1});
    ry_standings_update(&usual, tried);
    ry_standings_update(&exact, tried);
    assert_ptr_equal(usual.best->pdata[0], &plans[0]);
    assert_ptr_equal(usual.fastest, &plans[1]);
    assert_ptr_equal(exact.best->pdata[0], &plans[1]);
    g_ptr_array_add(tried, &plans[2]);
    ry_standings_update(&usual, tried);
    assert_ptr_equal(usual.best->pdata[0], &plans[2]);
}

TEST(a_nearby_batch_has_a_factor_of_the_gpus_that_the_given_one_lacks)
{
    assert_int_equal(ry_nearby_batch(2048, 12288), 3 * 768);
    assert_int_equal(ry_nearby_batch(15, 16), 16);
    assert_int_equal(ry_nearby_batch(2048, 16384), 0);
    assert_int_equal(ry_nearby_batch(1536, 1024), 0); /* 1,024 and 2,048 are a third away */
}

/* Fifteen sequences cannot be shared among any replicas of 16 GPUs. */
TEST(a_much_better_batch_is_named_with_its_true_gain)
{
    g_autoptr(RySearchResult) odd =
        search_with(USUAL, SMALL "plan.gpus=16 plan.cp=1 training.global-batch=15");
    g_autoptr(RySearchResult) even =
        search_with(USUAL, SMALL "plan.gpus=16 plan.cp=1 training.global-batch=16");
    assert_int_equal(odd->batch.global_batch, 16);
    assert_close(1 + odd->batch.gain, 16 / winner_of(even)->step_s / (15 / winner_of(odd)->step_s),
                 RY_USUAL_GAP);
    assert_true(says(odd, "nearby-batch"));
    assert_false(says(even, "nearby-batch"));
}

/* 8B parameters need 128 GB with Adam, so one H100 must offload them, and four need not. */
TEST(offload_over_pcie_is_a_last_resort)
{
    g_autoptr(RySearchResult) one =
        search_with(USUAL, "workload=llama3-8b plan.gpus=1 training.global-batch=2");
    assert_true(winner_of(one)->job->plan.offloads_optimizer && says(one, "host-memory"));
    g_autoptr(RySearchResult) four =
        search_with(USUAL, "workload=llama3-8b plan.gpus=4 training.global-batch=4");
    assert_false(four->search->space->offloads || says(four, "host-memory"));
}

/* The output layer of Llama 3 8B is 4,096 x 128,256 products a token, or 2.4 of its layers. */
TEST(an_uneven_layout_makes_room_for_the_loss)
{
    g_autoptr(RySearchResult) result =
        search_with((RyQuery){.count = 1}, SMALL "plan.pp=2 plan.tp=4 plan.schedule=1f1b");
    assert_string_equal(winner_of(result)->job->plan.layout, "5,3");
}

TEST(only_the_fewest_layers_that_fit_are_recomputed)
{
    static const char JOB[] =
        "workload=llama3-8b plan.gpus=8 training.global-batch=8 plan.tp=1 "
        "plan.cp=1 plan.pp=1 plan.zero=1 training.seq=16384 software.release=2025-03";
    g_autoptr(RySearchResult) result = search_with((RyQuery){.count = 1}, JOB);
    const RyPlan *plan = &winner_of(result)->job->plan;
    assert_int_equal(plan->recompute, RY_RECOMPUTE_FULL);
    assert_in_range(plan->recompute_layers, 2, 31);
    g_autoptr(RyRun) fewer =
        run_of("%s plan.recompute=full plan.recompute-layers=%u", JOB, plan->recompute_layers - 1);
    assert_false(fewer->jobs->fits);
}

/* Being too large is an answer, and no slip of the user's. */
TEST(where_nothing_fits_there_is_no_winner_and_no_refusal)
{
    g_autoptr(RySearchResult) result = search_with(USUAL, "workload=deepseek-v3 plan.gpus=16");
    assert_null(ry_found_winner(&result->found));
    assert_int_equal(result->search->bounded, 0);
}

TEST(chunks_that_are_given_are_interleaved)
{
    g_autoptr(RySearchResult) result =
        search_with((RyQuery){{.any_plan = TRUE}, .count = 1}, SMALL "plan.chunks=4");
    assert_string_equal(winner_of(result)->job->plan.schedule->name, "interleaved");
}

/* Experts that followed tp would need 4 x 8 GPUs. */
TEST(an_open_etp_leaves_room_for_the_given_degrees)
{
    g_autoptr(RySearchResult) result =
        search_with(USUAL, "workload=mixtral-8x7b model.layers=2 plan.gpus=16 "
                           "training.global-batch=16 plan.tp=4 plan.ep=8");
    assert_in_range(winner_of(result)->job->plan.etp, 1, 2);
}

/* Of 8 microbatches over 3 stages, groups of 3 would leave 2 over. */
TEST(the_microbatch_group_grows_where_pp_does_not_divide_them)
{
    g_autoptr(RySearchResult) result =
        search_with(USUAL, SMALL "plan.gpus=3 plan.pp=3 plan.micro-batch=1 plan.chunks=2");
    assert_int_equal(winner_of(result)->job->plan.microbatch_group, 4);
    assert_int_equal(winner_of(result)->refusals->len, 0);
}

/* Megatron offloads no layers in a pipeline, and has no FSDP in one. */
TEST(given_settings_that_conflict_waive_only_their_own_rules)
{
    g_autoptr(RySearchResult) result = search_with(
        USUAL, SMALL
        "plan.gpus=16 training.global-batch=64 plan.offload-layers=1 plan.schedule=interleaved");
    const GPtrArray *refusals = winner_of(result)->refusals;
    assert_true(refusals->len > 0);
    for (guint i = 0; i < refusals->len; i++)
        assert_contains(refusals->pdata[i], "offload");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_winner_launches_and_a_faster_plan_outside_is_named),
        cmocka_unit_test(the_winner_has_room_for_the_copies_that_fused_experts_make),
        cmocka_unit_test(the_rule_of_thumb_keeps_experts_whole_where_they_divide),
        cmocka_unit_test(the_rule_of_thumb_adds_no_pipeline_for_want_of_the_default_sharding),
        cmocka_unit_test(a_given_setting_is_kept_though_it_cannot_launch),
        cmocka_unit_test(a_winner_at_the_memory_limit_has_a_safer_plan_beside_it),
        cmocka_unit_test(a_tie_goes_to_the_simpler_plan),
        cmocka_unit_test(a_nearby_batch_has_a_factor_of_the_gpus_that_the_given_one_lacks),
        cmocka_unit_test(a_much_better_batch_is_named_with_its_true_gain),
        cmocka_unit_test(offload_over_pcie_is_a_last_resort),
        cmocka_unit_test(an_uneven_layout_makes_room_for_the_loss),
        cmocka_unit_test(only_the_fewest_layers_that_fit_are_recomputed),
        cmocka_unit_test(chunks_that_are_given_are_interleaved),
        cmocka_unit_test(an_open_etp_leaves_room_for_the_given_degrees),
        cmocka_unit_test(the_microbatch_group_grows_where_pp_does_not_divide_them),
        cmocka_unit_test(given_settings_that_conflict_waive_only_their_own_rules),
        cmocka_unit_test(where_nothing_fits_there_is_no_winner_and_no_refusal),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
