/* The scores for a choice among measured plans, on tables small enough to work out by hand. */
#include "series/ranking.h"

#include "formats/table/case_table.h"
#include "support/support.h"

TEST(only_plans_of_one_job_are_ranked)
{
    /* The first two are within 5%, and the last has other GPUs; of the two pairs left, one is
     * wrong. */
    g_autoptr(RyCases) cases = ry_cases_new();
    assert_true(ry_case_table_read(
        cases, "t", "plan.gpus,plan.tp,measured.step_s\n8,1,1\n8,2,1.04\n8,4,2\n16,1,9\n", NULL));
    RyRanking ranking = ry_ranking_of(cases, (double[]){1, 3, 2, 1});
    assert_int_equal(ranking.pairs, 2);
    assert_int_equal(ranking.right, 1);
}

static RyRegret regret_of(const char *table, const RyRow *rows)
{
    g_autoptr(RyCases) cases = ry_cases_new();
    assert_true(ry_case_table_read(cases, "t", table, NULL));
    return ry_regret_of(cases, rows);
}

#define TAKES(seconds)                    \
    {                                     \
        .step_s = (seconds), .fits = TRUE \
    }

TEST(regret_is_averaged_over_the_jobs_that_have_a_choice)
{
    /* On 8 GPUs the choice is right, and on 16 it takes 6 s against 4. On 32, one row could not be
     * predicted and one was not measured, which leaves no choice. */
    RyRegret regret = regret_of(
        "plan.gpus,plan.tp,measured.step_s\n8,1,1\n16,1,4\n8,2,2\n16,2,6\n"
        "16,4,5\n32,1,3\n32,2,1\n32,4,\n",
        (RyRow[]){TAKES(1), TAKES(7), TAKES(3), TAKES(5), TAKES(6), TAKES(1), TAKES(0), TAKES(2)});
    assert_int_equal(regret.jobs, 2);
    assert_near(regret.mean, 0.25);
    assert_near(regret.worst, 0.5);
    assert_int_equal(regret.worst_choice, 3);
    assert_int_equal(regret.worst_fastest, 1);
}

TEST(repeats_of_a_plan_count_once_at_their_mean)
{
    /* tp 2 was fastest once, but takes 2 s on average. */
    RyRegret regret = regret_of("plan.tp,measured.step_s\n1,2.5\n2,1\n2,3\n",
                                (RyRow[]){TAKES(1), TAKES(2), TAKES(2)});
    assert_near(regret.mean, 0.25);
    assert_int_equal(
        regret_of("plan.tp,measured.step_s\n2,1\n2,3\n", (RyRow[]){TAKES(2), TAKES(2)}).jobs, 0);
}

/* The first did run, and fastest, but Railyard would have kept it from the user. */
TEST(a_plan_that_is_said_not_to_fit_is_not_chosen)
{
    RyRegret regret =
        regret_of("plan.tp,measured.step_s\n1,2\n2,3\n", (RyRow[]){{.step_s = 1}, TAKES(2)});
    assert_near(regret.mean, 0.5);
}

TEST(a_choice_that_ran_out_of_memory_is_counted)
{
    static const char TABLE[] = "plan.tp,measured.step_s,measured.fits\n1,,false\n2,3,true\n";
    RyRow rows[] = {TAKES(1), TAKES(2)};
    assert_int_equal(regret_of(TABLE, rows).crashes, 1);
    rows[0].fits = FALSE;
    assert_int_equal(regret_of(TABLE, rows).crashes, 0);
    rows[0] = (RyRow)TAKES(3);
    assert_int_equal(regret_of(TABLE, rows).crashes, 0);
}

TEST(a_plan_that_halves_the_batch_is_no_alternative)
{
    RyRegret regret = regret_of(
        "plan.microbatches,measured.step_s\n8,2\n4,1\n",
        (RyRow[]){{.step_s = 1, .tokens_per_s = 8192}, {.step_s = 2, .tokens_per_s = 2048}});
    assert_int_equal(regret.jobs, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_plans_of_one_job_are_ranked),
        cmocka_unit_test(regret_is_averaged_over_the_jobs_that_have_a_choice),
        cmocka_unit_test(repeats_of_a_plan_count_once_at_their_mean),
        cmocka_unit_test(a_plan_that_is_said_not_to_fit_is_not_chosen),
        cmocka_unit_test(a_choice_that_ran_out_of_memory_is_counted),
        cmocka_unit_test(a_plan_that_halves_the_batch_is_no_alternative),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
