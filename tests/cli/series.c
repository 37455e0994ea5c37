/* Commands that make many runs: sweep, merge and batch. */
#include <sys/resource.h>

#include "shell.h"

#define TIMED \
    " --set stages.forward=1ms --set stages.backward=2ms --gpus 1 --set plan.microbatches=1 "

static void assert_refuses(const char *line, const char *part)
{
    g_auto(Reply) reply = shell(line, 2);
    assert_contains(reply.err, part);
    assert_string_equal(reply.out, "");
}

/* 1,500 rows of 50 kB are 75 MB, which is also past the limit for a file that is read whole. */
TEST(neither_a_sweep_nor_a_merge_holds_its_rows)
{
    g_auto(Reply) reply =
        shell("railyard sweep" TIMED "--set scenario.name=$(printf %050000d 0) --format json "
              "--vary engine.seed=$(seq -s, 1500) --shard 0/1 --threads 2 > long.json\n"
              "test $(wc -c < long.json) -gt $((64 << 20))\n"
              "railyard merge long.json --format csv | wc -l; rm long.json",
              0);
    assert_string_equal(reply.out, "1501\n");
#ifndef __SANITIZE_ADDRESS__ /* which holds on to what is freed */
    struct rusage children;
    getrusage(RUSAGE_CHILDREN, &children);
    assert_between((double)children.ru_maxrss / 1024, 1, 50);
#endif
}

#define SHARD "railyard sweep" TIMED "--vary stages.optimizer=2ps,1ms --format json --shard "

TEST(a_shard_merges_however_it_was_saved)
{
    static const char *const SAVERS[] = {"cat", "gzip", "tr -d '\\n'", "sed 's/$/\\r/'",
                                         "iconv -t UTF-16", "iconv -t UTF-16LE",
                                         "sed '1s/^/\\xef\\xbb\\xbf/'",
                                         /* As version 0.1.0 wrote its numbers. */
                                         "sed -E 's/( [0-9]e-[0-9]+)(,?)$/\\1.0\\2/'"};
    g_auto(Reply) whole = shell(SHARD "0/1 > all.json; grep -q ' 2e-12,' all.json\n"
                                      "railyard merge <(cat all.json) --format json",
                                0);
    for (gsize i = 0; i < G_N_ELEMENTS(SAVERS); i++) {
        g_autofree char *line =
            g_strconcat(SAVERS[i], " < all.json > saved; railyard merge saved --format json", NULL);
        g_auto(Reply) merged = shell(line, 0);
        assert_string_equal(merged.out, whole.out);
    }
}

TEST(a_shard_with_no_rows_merges)
{
    g_auto(Reply) reply =
        shell("for i in 0 1 2; do " SHARD "$i/3 > p$i.json; done; railyard merge p?.json", 0);
    assert_contains(reply.out, "Of 2 rows, 2 ran");
}

TEST(what_is_not_a_whole_shard_is_refused_with_its_line)
{
    assert_refuses(SHARD "0/1 > all.json; head -40 all.json > cut; railyard merge cut",
                   "cut:41: this is not a finished part");
    assert_refuses("sed '3s/:/;/' all.json > bad; railyard merge bad", "bad:3: this is not");
    assert_refuses("sed 's/\"mfu\"/\"m\"/' all.json > bad; railyard merge bad",
                   "not a finished part");
    assert_refuses("printf '{\"a\":%.0s' $(seq 9999) > deep; railyard merge deep",
                   "deep:1: this is not");
    assert_refuses("railyard merge /dev/zero", "not a finished part");
    assert_refuses("railyard merge .", ".: cannot be read");
}

TEST(a_sweep_with_nowhere_to_keep_its_rows_says_so)
{
    g_auto(Reply) reply = shell("TMPDIR=$PWD/absent " SHARD "0/1", 3);
    assert_contains(reply.err, "name another folder in TMPDIR");
}

#define SCHEDULES                                                                      \
    "railyard sweep --workload llama3-8b --gpus 8 --tp 2 --pp 4 --set model.layers=8 " \
    "--set plan.microbatches=8 --vary plan.schedule="

TEST(a_winner_that_cannot_launch_is_explained)
{
    g_auto(Reply) reply = shell(SCHEDULES "1f1b,zb-h2", 0);
    assert_contains(reply.out, "Fastest: plan.schedule=zb-h2, ");
    assert_contains(reply.out, "\nIt cannot launch. The stack has no plan.schedule=zb-h2;");
    assert_contains(reply.out, "\nThe best that launches: plan.schedule=1f1b, at ");
    assert_contains(reply.out, "best, cannot launch\n");
    g_auto(Reply) none = shell(SCHEDULES "gpipe,zb-h2", 0);
    assert_contains(none.out, "\nNo row that fits can launch.\n");
}

TEST(a_shorter_step_is_not_called_slower)
{
    g_auto(Reply) reply =
        shell("railyard sweep --workload llama3-8b --tp 2 --vary plan.gpus=16,32", 0);
    assert_contains(reply.out, "% more GPU time per token\n");
}

TEST(a_table_is_refused_only_if_no_row_runs)
{
    scratch_file("none.csv", "plan.pp\n2\n3\n");
    assert_refuses("railyard batch none.csv" TIMED, "no row of the table can run; none.csv:2: ");
    scratch_file("some.csv", "plan.pp,measured.step_s\n2,1\n1,\n");
    g_auto(Reply) reply =
        shell("railyard batch some.csv" TIMED "--format csv | grep -c ,0.003,", 0);
    assert_string_equal(reply.out, "1\n");
    assert_refuses("railyard batch none.csv" TIMED "--plot p.svg", "needs a measured.step_s");
}

/* Recomputing adds work, so the first row is the predicted best, though it is said to be slower. */
TEST(a_table_says_what_the_predicted_best_plan_lost)
{
    scratch_file("plans.csv", "run,plan.recompute,measured.step_s\nplain,none,3\nlean,full,2\n");
    g_auto(Reply) text = shell("railyard batch plans.csv --workload llama3-8b --gpus 8 --tp 2", 0);
    assert_contains(text.out, "best plan, plain, ran 50.0% longer than the fastest, lean.");
    g_auto(Reply) json = shell("railyard batch plans.csv --workload llama3-8b --gpus 8 --tp 2 "
                               "--format json | tr -d ' \\n'",
                               0);
    assert_contains(json.out, "\"regret\":{\"jobs\":1,\"crashes\":0,\"mean\":0.5,\"worst\":0.5,"
                              "\"worst_choice\":\"plain\",\"worst_fastest\":\"lean\"}");
}

/* 8 billion parameters at 18 bytes each overflow one GPU's 80 GB; two layers of them do not. */
TEST(measured_fits_is_compared_and_an_absent_result_is_not)
{
    scratch_file("fits.csv", "model.layers,measured.fits,measured.reserved_gib\n2,TRUE,30\n32,"
                             "false,\n32,yes,\n2,n/a,\n");
    g_auto(Reply) reply = shell("railyard batch fits.csv --workload llama3-8b --gpus 1 --set "
                                "plan.microbatches=1 --format json | tr -d ' \\n'",
                                0);
    assert_contains(reply.out, "\"fits\":{\"runs\":3,\"right\":2}");
    assert_contains(reply.out, "\"measured\":{\"reserved_gib\":30,\"reserved_error\":");
    assert_contains(reply.out, ",\"fits\":true,\"fits_right\":true}");
    assert_refuses("printf 'measured.fits\\nmaybe\\n' > t.csv; railyard batch t.csv",
                   "t.csv:2: measured.fits: 'maybe' is not one of true or false");
}

int main(void)
{
    g_setenv("XDG_CACHE_HOME", scratch_file("cache", NULL), TRUE);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(neither_a_sweep_nor_a_merge_holds_its_rows),
        cmocka_unit_test(a_shard_merges_however_it_was_saved),
        cmocka_unit_test(a_shard_with_no_rows_merges),
        cmocka_unit_test(what_is_not_a_whole_shard_is_refused_with_its_line),
        cmocka_unit_test(a_sweep_with_nowhere_to_keep_its_rows_says_so),
        cmocka_unit_test(a_winner_that_cannot_launch_is_explained),
        cmocka_unit_test(a_shorter_step_is_not_called_slower),
        cmocka_unit_test(a_table_is_refused_only_if_no_row_runs),
        cmocka_unit_test(a_table_says_what_the_predicted_best_plan_lost),
        cmocka_unit_test(measured_fits_is_compared_and_an_absent_result_is_not),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
