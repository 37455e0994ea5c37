/* The closed form against sums on paper, and both it and the Monte Carlo against a simulation of
 * one failure at a time. */
#include <gsl/gsl_randist.h>
#include <gsl/gsl_sort_double.h>
#include <gsl/gsl_statistics_double.h>
#include <math.h>

#include "base/numbers.h"
#include "base/random.h"
#include "capacity/duration.h"
#include "support/support.h"

enum { SLOW_TRIALS = 2000, MOST_SPARES = 8 };

/* Ten stretches of 900 s and a checkpoint of 100 s, with a failure every 1,000 s. */
static const RyCampaign ROUGH = {.steps = 900,
                                 .step_s = 10,
                                 .mtbf_s = 1000,
                                 .checkpoint_s = 100,
                                 .interval_steps = 90,
                                 .relaunch_s = 500,
                                 .spares = RY_NONE,
                                 .repair_s = 2000};

TEST(the_interval_is_youngs_with_dalys_correction)
{
    /* sqrt(2 * 50 * 10000) = 1000, and C / 2M = 1/400: 1000 (1 + 1/60 + 1/3600) - 50. */
    assert_near(ry_goodput_best_interval_s(50, 10000), 966.944444);
    assert_near(ry_goodput_best_interval_s(300, 100), 100);
}

TEST(no_other_interval_does_better)
{
    RyCampaign campaign = ROUGH;
    campaign.steps = 1e9;
    campaign.step_s = 1;
    double best = round(ry_goodput_best_interval_s(campaign.checkpoint_s, campaign.mtbf_s));
    campaign.interval_steps = best;
    double goodput = ry_goodput(&campaign).share;
    for (int change = -5; change <= 5; change += 10) {
        campaign.interval_steps = best + change;
        assert_true(ry_goodput(&campaign).share < goodput);
    }
}

TEST(the_time_is_split_by_cause)
{
    /* A stretch breaks e - 1 = 1.7182818 times, and a recovery takes 1000 (e^0.5 - 1) = 648.72127
     * s.
     */
    RyGoodput goodput = ry_goodput(&ROUGH);
    assert_near(goodput.spent_s[RY_SPENT_TRAINING], 9000);
    assert_near(goodput.spent_s[RY_SPENT_CHECKPOINTS], 1000);
    assert_near(goodput.spent_s[RY_SPENT_LOST_WORK], 17182.818 - 10000);
    assert_near(goodput.spent_s[RY_SPENT_RESTARTS], 17.182818 * 648.72127);
    assert_near(goodput.failures, 17.182818 * 1.6487213);
    assert_near(goodput.share, 9000 / 28329.678);
}

TEST(without_failures_only_checkpoints_and_the_start_cost_time)
{
    RyCampaign campaign = ROUGH;
    campaign.mtbf_s = 1e15;
    campaign.startup_s = 40;
    campaign.steps = 905; /* the last 5 steps need an eleventh checkpoint */
    assert_near(ry_goodput(&campaign).total_s, 40 + 9050 + 1100);
    assert_near(ry_duration_draw(&campaign, RY_EXACT_STEP, 1).p90_s, 40 + 9050 + 1100);
}

TEST(waits_follow_erlangs_formula)
{
    /* The load is 2. One spare is taken 2/3 of the time, and two are 2 / (1 + 2 + 2) of it. */
    RyCampaign campaign = ROUGH;
    const double waits_s[] = {2000, 2.0 / 3 * 2000 / 2, 0.4 * 2000 / 3};
    for (campaign.spares = 0; campaign.spares < G_N_ELEMENTS(waits_s); campaign.spares++)
        assert_near(ry_campaign_wait_s(&campaign), waits_s[campaign.spares]);
    /* The job stands still for Erlang's B(spares + 1, 2): 0.34% with 6 spares, 0.086% with 7. */
    assert_int_equal(ry_campaign_spares_needed(&campaign), 7);
}

typedef struct {
    const RyCampaign *campaign;
    gsl_rng *random;
    double now_s;
    double back_s[MOST_SPARES + 1]; /* when each node outside the job is sound again */
} Clock;

static gboolean survives(Clock *clock, double length_s)
{
    const RyCampaign *campaign = clock->campaign;
    double failure_s = gsl_ran_exponential(clock->random, campaign->mtbf_s);
    clock->now_s += fmin(failure_s, length_s);
    if (failure_s >= length_s || campaign->spares == RY_NONE)
        return failure_s >= length_s;
    clock->back_s[0] = clock->now_s + gsl_ran_exponential(clock->random, campaign->repair_s);
    gsl_sort(clock->back_s, 1, campaign->spares + 1);
    clock->now_s = fmax(clock->now_s, clock->back_s[0]);
    return FALSE;
}

static double slow_trial_s(Clock *clock)
{
    const RyCampaign *campaign = clock->campaign;
    double start_s = clock->now_s;
    double before_s = campaign->startup_s;
    for (guint done = 0; done < (guint)campaign->steps;) {
        guint steps = MIN((guint)campaign->interval_steps, (guint)campaign->steps - done);
        gboolean saved =
            survives(clock, before_s + steps * campaign->step_s + campaign->checkpoint_s);
        before_s = saved ? 0 : campaign->relaunch_s + campaign->startup_s;
        done += saved ? steps : 0;
    }
    return clock->now_s - start_s;
}

static void check_against_slow(const RyCampaign *campaign)
{
    g_autoptr(gsl_rng) random = ry_random_new(7);
    Clock clock = {.campaign = campaign, .random = random};
    double times_s[SLOW_TRIALS];
    for (guint i = 0; i < SLOW_TRIALS; i++)
        times_s[i] = slow_trial_s(&clock);
    gsl_sort(times_s, 1, SLOW_TRIALS);
    /* The standard error of these quantiles' difference is about 0.05 deviations. */
    double margin_s = 0.2 * gsl_stats_sd(times_s, 1, SLOW_TRIALS);
    double expected_s = ry_goodput(campaign).total_s;
    RyDuration fast = ry_duration_draw(campaign, RY_EXACT_STEP, 1);
    assert_between(gsl_stats_mean(times_s, 1, SLOW_TRIALS) - expected_s, -margin_s / 2,
                   margin_s / 2);
    assert_between(fast.mean_s - expected_s, -margin_s / 2, margin_s / 2);
    assert_between(fast.p50_s - times_s[SLOW_TRIALS / 2], -margin_s, margin_s);
    assert_between(fast.p90_s - times_s[SLOW_TRIALS * 9 / 10], -margin_s, margin_s);
}

TEST(trials_agree_with_following_each_failure)
{
    const double mtbfs_s[] = {10000, 1000, 500};
    const guint spares[] = {RY_NONE, 0, 2};
    for (gsize m = 0; m < G_N_ELEMENTS(mtbfs_s); m++) {
        for (gsize s = 0; s < G_N_ELEMENTS(spares); s++) {
            RyCampaign campaign = ROUGH;
            campaign.steps = 1835;
            campaign.startup_s = 60;
            campaign.mtbf_s = mtbfs_s[m];
            campaign.spares = spares[s];
            check_against_slow(&campaign);
        }
    }
}

TEST(trials_of_countless_failures_end_and_agree_with_the_closed_form)
{
    RyCampaign campaign = ROUGH;
    campaign.steps = 1e13;
    campaign.mtbf_s = 150; /* one retry in e^10 gets through */
    campaign.spares = 10;
    RyDuration duration = ry_duration_draw(&campaign, RY_EXACT_STEP, 1);
    assert_close(duration.p50_s, ry_goodput(&campaign).total_s, 1e-4);
    assert_true(duration.p90_s > duration.p50_s);
}

TEST(the_seed_decides_the_trials)
{
    double p90_s = ry_duration_draw(&ROUGH, RY_EXACT_STEP, 5).p90_s;
    assert_close(ry_duration_draw(&ROUGH, RY_EXACT_STEP, 5).p90_s, p90_s, 0);
    assert_true(ry_duration_draw(&ROUGH, RY_EXACT_STEP, 6).p90_s != p90_s);
}

TEST(without_failures_the_overall_p90_is_the_top_of_the_range)
{
    /* The range holds four steps in five, so one in ten is above it. Checkpoints keep their time.
     */
    RyCampaign campaign = ROUGH;
    campaign.mtbf_s = 1e15;
    RyDuration duration = ry_duration_draw(&campaign, (RyBand){0.9, 1.2}, 1);
    assert_near(duration.p90_s, 9000 + 1000);
    assert_close(duration.p90_overall_s, 1.2 * 9000 + 1000, 2e-4);
}

TEST(without_error_the_overall_p90_is_the_p90)
{
    RyDuration duration = ry_duration_draw(&ROUGH, RY_EXACT_STEP, 1);
    assert_close(duration.p90_overall_s, duration.p90_s, 0);
    duration = ry_duration_draw(&ROUGH, (RyBand){0, 1}, 1);
    assert_close(duration.p90_overall_s, duration.p90_s, 0);
}

TEST(error_and_failures_combine_as_distributions)
{
    /* Each slow trial has a random step: 1.2816 deviations are a factor of 1.15 either way. */
    enum { TRIALS = 20000 };
    RyCampaign real = ROUGH;
    g_autoptr(gsl_rng) random = ry_random_new(7);
    Clock clock = {.campaign = &real, .random = random};
    g_autofree double *times_s = g_new(double, TRIALS);
    for (guint i = 0; i < TRIALS; i++) {
        real.step_s = gsl_ran_lognormal(random, log(ROUGH.step_s), log(1.15) / 1.2816);
        times_s[i] = slow_trial_s(&clock);
    }
    gsl_sort(times_s, 1, TRIALS);
    RyDuration fast = ry_duration_draw(&ROUGH, (RyBand){1 / 1.15, 1.15}, 1);
    assert_close(fast.p90_overall_s, times_s[TRIALS * 9 / 10], 0.02);
    /* Either cause alone, or both at their own P90, is well outside that margin. */
    real.step_s = 1.15 * ROUGH.step_s;
    assert_between(fast.p90_overall_s, 1.03 * fast.p90_s,
                   0.95 * ry_duration_draw(&real, RY_EXACT_STEP, 1).p90_s);
}

TEST(a_step_that_may_outlast_every_failure_has_no_overall_p90)
{
    assert_true(!isfinite(ry_duration_draw(&ROUGH, (RyBand){1, 1000}, 1).p90_overall_s));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_interval_is_youngs_with_dalys_correction),
        cmocka_unit_test(no_other_interval_does_better),
        cmocka_unit_test(the_time_is_split_by_cause),
        cmocka_unit_test(without_failures_only_checkpoints_and_the_start_cost_time),
        cmocka_unit_test(waits_follow_erlangs_formula),
        cmocka_unit_test(trials_agree_with_following_each_failure),
        cmocka_unit_test(trials_of_countless_failures_end_and_agree_with_the_closed_form),
        cmocka_unit_test(the_seed_decides_the_trials),
        cmocka_unit_test(without_failures_the_overall_p90_is_the_top_of_the_range),
        cmocka_unit_test(without_error_the_overall_p90_is_the_p90),
        cmocka_unit_test(error_and_failures_combine_as_distributions),
        cmocka_unit_test(a_step_that_may_outlast_every_failure_has_no_overall_p90),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
