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

static RyRegret regret_of(const char *table, const double *predicted_s, const double *tokens)
{
    g_autoptr(RyCases) cases = ry_cases_new();
    assert_true(ry_case_table_read(cases, "t", table, NULL));
    g_autofree RyRow *rows = g_new0(RyRow, cases->cases->len);
    for (guint i = 0; i < cases->cases->len; i++)
        if (predicted_s[i] > 0)
            rows[i] = (RyRow){.step_s = predicted_s[i],
                              .tokens_per_s = (tokens ? tokens[i] : 4096) / predicted_s[i]};
    return ry_regret_of(cases, rows);
}

TEST(regret_is_averaged_over_the_jobs_that_have_a_choice)
{
    /* On 8 GPUs the choice is right, and on 16 it takes 6 s against 4. On 32, one row could not be
     * predicted and one was not measured, which leaves no choice. */
    RyRegret regret = regret_of("plan.gpus,plan.tp,measured.step_s\n8,1,1\n16,1,4\n8,2,2\n16,2,6\n"
                                "16,4,5\n32,1,3\n32,2,1\n32,4,\n",
                                (double[]){1, 7, 3, 5, 6, 1, 0, 2}, NULL);
    assert_int_equal(regret.jobs, 2);
    assert_near(regret.mean, 0.25);
    assert_near(regret.worst, 0.5);
    assert_int_equal(regret.worst_choice, 3);
    assert_int_equal(regret.worst_fastest, 1);
}

TEST(repeats_of_a_plan_count_once_at_their_mean)
{
    /* tp 2 was fastest once, but takes 2 s on average. */
    RyRegret regret =
        regret_of("plan.tp,measured.step_s\n1,2.5\n2,1\n2,3\n", (double[]){1, 2, 2}, NULL);
    assert_near(regret.mean, 0.25);
    assert_int_equal(regret_of("plan.tp,measured.step_s\n2,1\n2,3\n", (double[]){2, 2}, NULL).jobs,
                     0);
}

TEST(a_tie_costs_the_same_in_either_order)
{
    const double TIE[] = {1, 1};
    assert_near(regret_of("plan.tp,measured.step_s\n1,2\n2,3\n", TIE, NULL).mean, 0.5);
    assert_near(regret_of("plan.tp,measured.step_s\n2,3\n1,2\n", TIE, NULL).mean, 0.5);
}

TEST(a_plan_that_halves_the_batch_is_no_alternative)
{
    RyRegret regret = regret_of("plan.microbatches,measured.step_s\n8,2\n4,1\n", (double[]){1, 2},
                                (double[]){8192, 4096});
    assert_int_equal(regret.jobs, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_plans_of_one_job_are_ranked),
        cmocka_unit_test(regret_is_averaged_over_the_jobs_that_have_a_choice),
        cmocka_unit_test(repeats_of_a_plan_count_once_at_their_mean),
        cmocka_unit_test(a_tie_costs_the_same_in_either_order),
        cmocka_unit_test(a_plan_that_halves_the_batch_is_no_alternative),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
