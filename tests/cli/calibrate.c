/* What calibrate takes beside its tables, and what it says of them. */
#include "cli/shell.h"

static void write_inputs(void)
{
    scratch_file("steps.csv", "plan.gpus,plan.tp,measured.step_s\n8,1,0.4\n8,2,0.45\n");
    g_auto(Reply) reply = shell("railyard run --workload llama3-8b --gpus 8 --set model.layers=4 "
                                "--set training.global-batch=32 --emit xml > 'my job.xml'",
                                0);
    assert_string_equal(reply.out, "");
}

TEST(rows_are_laid_over_a_scenario)
{
    write_inputs();
    g_auto(Reply) beside = shell("railyard calibrate steps.csv 'my job.xml'", 0);
    g_auto(Reply) typed = shell("railyard calibrate steps.csv --workload llama3-8b "
                                "--set model.layers=4 --set training.global-batch=32",
                                0);
    assert_string_equal(beside.out, typed.out);
    g_auto(Reply) first = shell("railyard calibrate 'my job.xml' steps.csv", 2);
    assert_contains(first.err, "after the tables and logs");
    g_auto(Reply) over = shell("railyard calibrate steps.csv 'my job.xml' -o 'my job.xml'", 2);
    assert_contains(over.err, "input my job.xml");
}

/* Written whole, it names no base that could say so. */
TEST(a_calibrated_profile_keeps_its_framework)
{
    write_inputs();
    g_auto(Reply) reply =
        shell("railyard calibrate steps.csv 'my job.xml' --set software.profile=torchtitan "
              "--set software.recomputes=none -o site.xml > /dev/null\n"
              "railyard run 'my job.xml' --set software.profile=site.xml --set plan.recompute=full",
              0);
    assert_contains(reply.out, "CANNOT LAUNCH under torchtitan");
    assert_contains(reply.out, "plan.recompute=full;");
}

TEST(the_next_run_can_be_pasted_and_fits)
{
    write_inputs();
    g_auto(Reply) reply = shell("railyard calibrate steps.csv 'my job.xml' -o 'my site.xml' "
                                "--set software.profile=torchtitan --set plan.zero=3 2> report\n"
                                "eval \"$(grep '^  railyard run' report)\"",
                                0);
    assert_contains(reply.out, "Expect");
    assert_contains(reply.out, "my site");
    assert_null(strstr(reply.out, "out-of-memory"));
}

/* With a second replica this job would shard its optimizer, which that stack cannot overlap. */
TEST(the_next_run_launches)
{
    scratch_file("old.csv", "plan.gpus,plan.tp,plan.zero,measured.step_s\n8,8,1,3\n");
    g_auto(Reply) reply =
        shell("railyard calibrate old.csv --workload llama3-8b --set training.global-batch=16 "
              "--set plan.recompute=full --set software.profile=megatron-2022 > site 2> report\n"
              "eval \"$(grep '^  railyard run' report)\"",
              0);
    assert_contains(reply.out, "launches under");
}

TEST(a_row_that_cannot_have_run_is_named)
{
    scratch_file("large.csv", "workload,plan.gpus,plan.pp,plan.schedule,measured.step_s\n"
                              "llama3-70b,8,2,zb-v,30\nllama3-8b,8,1,1f1b,50000\n");
    g_auto(Reply) reply = shell("railyard calibrate large.csv", 0);
    assert_contains(reply.err, "Not calibrated");
    assert_contains(reply.err, "large.csv:2: out-of-memory");
    assert_contains(reply.err, "large.csv:2: cannot-launch");
    assert_contains(reply.err, "large.csv:2: too-fast");
    assert_contains(reply.err, "large.csv:3: wrong-unit");
}

TEST(the_report_says_what_the_steps_cannot_show)
{
    write_inputs();
    scratch_file("fast.csv", "plan.gpus,measured.step_s\n8,0.38\n");
    g_auto(Reply) reply = shell("railyard calibrate fast.csv 'my job.xml'", 0);
    assert_contains(reply.err, "Nothing measured left its NVLink domain");
    assert_contains(reply.err, "at its limit");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(rows_are_laid_over_a_scenario),
        cmocka_unit_test(a_calibrated_profile_keeps_its_framework),
        cmocka_unit_test(the_next_run_can_be_pasted_and_fits),
        cmocka_unit_test(the_next_run_launches),
        cmocka_unit_test(a_row_that_cannot_have_run_is_named),
        cmocka_unit_test(the_report_says_what_the_steps_cannot_show),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
