/* sweep, merge and search, as a user runs them. */
#include "cli/shell.h"

#define JOB " --workload llama3-8b --set model.layers=4 --set training.global-batch=8 --gpus 8 "
#define SWEEP "railyard sweep" JOB "--vary plan.tp=1,2,3 --vary plan.pp=1,2 --format json "
#define LONG_SWEEP "sweep" JOB "--vary engine.seed=$(seq -s, 60) --format json --threads 1 "

TEST(shards_and_threads_give_the_same_bytes)
{
    prints(SWEEP "--threads 1 > whole.json\n" SWEEP "--threads 3 | cmp - whole.json\n"
                 "for i in 0 1 2 3; do " SWEEP "--shard $i/4 > p$i.json; done\n"
                 "railyard merge p3.json p1.json p0.json p2.json --format json | cmp - whole.json\n"
                 "railyard merge p?.json",
           "Of 6 rows, 4 ran");
    refuses("railyard merge p0.json", "missing shards 1-3 of 4");
    refuses("railyard merge p?.json p1.json", "both shard 1");
    refuses(SWEEP "--seed 9 --shard 1/4 > other.json; railyard merge p0.json other.json",
            "different sweeps");
    refuses("sed 's/1f1b/gpipe/' p0.json > edited.json; railyard merge edited.json", "has changed");
    refuses(": > empty.json; railyard merge empty.json", "not a finished part");
}

TEST(slips_in_a_sweep_are_refused_once)
{
    refuses("railyard sweep" JOB "--vary plan.tpp=1,2", "tpp");
    refuses("railyard sweep" JOB "--vary plan.tp=1,two", "two");
    refuses("railyard sweep" JOB "--vary topology=dgx-h100,dgx-h10", "dgx-h10");

    refuses("railyard sweep" JOB "--vary plan.tp=$(seq -s, 1001) --vary plan.pp=$(seq -s, 1000)",
            "limit");
    refuses(SWEEP "--shard 2/2", "I from 0 to N-1");
}

TEST(one_thing_cannot_be_varied_twice_however_it_is_spelt)
{
    refuses("railyard sweep" JOB "--vary plan.tp=1,2 --vary Plan.TP=4", "Plan.TP is varied twice");
    refuses("railyard sweep" JOB "--vary leaf.nodes=1,2 --vary 'tier[leaf].nodes=4'",
            "leaf.nodes and tier[leaf].nodes set the same thing");
    refuses("railyard capacity" JOB "--tokens 1B --vary plan.microbatches=1,2 "
            "--vary training.global-batch=8",
            "set the same thing");
}

TEST(what_is_varied_replaces_what_is_set_and_says_so)
{
    prints("railyard sweep" JOB "--vary plan.gpus=8,16 2>&1", "--vary plan.gpus replaces --gpus");
}

TEST(commas_can_be_escaped_and_settings_outlast_a_varied_file)
{
    prints(
        "railyard sweep --vary workload=llama3-8b,llama2-7b --set model.layers=4 --gpus 64 --pp 2 "
        "--vary 'plan.layout=1\\,3,2\\,2'",
        "Of 4 rows, 4 ran");
}

/* A report that cannot be written keeps the journal, should the sweep end before the kill. */
TEST(a_killed_sweep_resumes)
{
    prints("railyard " LONG_SWEEP "> all.json\n"
           "\"$RAILYARD\" " LONG_SWEEP "--journal rows --html /dev/full > lost.json &\n"
           "until [ -f rows ] && [ $(wc -l < rows) -ge 5 ]; do sleep 0.01; done\n"
           "kill -9 $! || true; wait $! || true\n"
           "truncate -s -100 rows\n"
           "railyard " LONG_SWEEP "--journal rows 2> notes | cmp - all.json\n"
           "test ! -e rows; cat notes",
           "resumed with");
}

TEST(a_journal_is_only_for_its_own_inputs)
{
    const char *sweep = "railyard sweep" JOB "--vary topology=own.xml,dgx-a100 --journal kept ";
    g_autofree char *line = g_strdup_printf(
        "echo '<topology version=\"1\"><node gpu=\"h100-sxm\" gpus=\"8\"/></topology>' > own.xml\n"
        "%s --html /dev/full || test -s kept; sed -i 's/\"8\"/\"4\"/' own.xml; %s",
        sweep, sweep);
    refuses(line, "not the journal of this sweep");
}

TEST(two_sweeps_at_once_share_a_journal)
{
    prints("railyard " LONG_SWEEP "> a.json & railyard " LONG_SWEEP "> b.json; wait $!\n"
           "cmp a.json b.json; grep -c '\"tokens_per_s\"' a.json",
           "60");
}

TEST(search_keeps_what_is_given_and_reopens_auto)
{
    prints("railyard search" JOB "--tp 8 --emit xml > won.xml; railyard run won.xml --format json",
           "\"tp\" : 8");
    prints("railyard search won.xml --tp auto --top 1",
           "Open: tp, shard-size, microbatch-group, layout.");
    prints("railyard search" JOB "--set plan.sequence-parallel=false", "sequence-parallel=false.");
    prints("railyard search" JOB "--tp 2 --pp 2 --cp 1 --frontier 1", "rule of thumb");
    prints("railyard search --workload llama3-405b --gpus 8", "No plan fits");
    /* Only recomputing moe_act, which unfuses the experts, spares FSDP all their gradients. */
    prints("railyard search --topology dgx-b200 --workload mixtral-8x22b --gpus 32 --tp 1 --pp 1 "
           "--ep 4 --set training.precision=fp8 --set training.fp8-recipe=mx --set "
           "training.fp8-weights=true --set training.seq=2048 --set training.global-batch=64",
           "Fastest: ");
    prints("railyard search" JOB "--set plan.recompute=full --set plan.recompute-layers=auto",
           "recompute:full/1");
    refuses("railyard search" JOB "--ep auto", "no such choice");
    refuses("railyard search" JOB "--tp 3", "tp x cp x pp");
    refuses("railyard search" JOB "--set plan.microbatches=4", "training.global-batch");
}

TEST(where_no_plan_is_legal_the_cause_is_named)
{
    refuses("railyard search" JOB "--gpus 24 --tp 2 --pp 1 --cp 1",
            "training.global-batch=8 must be a multiple of micro-batch x dp = 1 x 12");
    refuses("railyard search" JOB "--ep 2", "needs a model with experts");
}

TEST(a_search_says_its_gap_and_where_it_was_stopped)
{
    prints("railyard search" JOB "--gap 0%", "under megatron-core, none is faster");
    prints("railyard search" JOB "--gap 0% --any-plan --tp 2",
           "Of the plans searched, none is faster");
    prints("railyard search" JOB "--time-limit 1us --format json", "\"stopped\" : true");
    refuses("railyard search" JOB "--gap 100%", "from 0% to under 100%");
    refuses("railyard search" JOB "--time-limit 0s", "a time above 0");
}

/* An exhaustive search of that size runs until it is stopped. Its first line of progress shows that
 * it has begun. */
TEST(ctrl_c_gives_the_best_so_far)
{
    prints("set -m; \"$RAILYARD\" search --workload mixtral-8x7b --gpus 1536 --any-plan --gap 0% "
           "--set training.global-batch=1536 --top 100 --threads 1 > best.txt 2> progress.txt &\n"
           "until grep -qs 'searching for' progress.txt; do kill -0 $!; sleep 0.1; done\n"
           "kill -INT $!; wait $!; cat best.txt",
           "warning stopped");
}

TEST(a_price_given_to_a_sweep_is_said_to_be_unread)
{
    prints(SWEEP "--set prices.gpu-hour=2 2>&1", "only 'railyard capacity' and 'design' read");
}

TEST(a_sweep_takes_a_config_and_sees_it_change)
{
    refuses("echo '{\"model_type\": \"llama\", \"num_hidden_layers\": 2, \"hidden_size\": 512, "
            "\"intermediate_size\": 1024, \"num_attention_heads\": 8, \"vocab_size\": 1024}' > "
            "config.json; "
            "part() { railyard sweep --workload config.json --gpus 8 --vary plan.tp=1,2 --format "
            "json --shard $1/2; }; "
            "part 0 > first.json; sed -i 's/: 2,/: 4,/' config.json; part 1 > second.json; "
            "railyard merge first.json second.json",
            "different sweeps");
}

TEST(the_journal_outlasts_output_that_cannot_be_written)
{
    prints(SWEEP "--journal full > /dev/full || test -s full\n" SWEEP
                 "--journal full 2>&1 > all.json; test ! -e full",
           "resumed with 6 of 6");
}

/* With zero 1, all of a pass's 16-bit gradients wait for its end, and no plan would fit. */
TEST(fsdp_is_searched_even_with_one_replica)
{
    prints("railyard search --workload llama3-8b --gpus 4 --tp 2 --pp 2 --chunks 2 "
           "--set software.profile=torchtitan --set training.global-batch=8 --set gpu.memory=44GiB "
           "--set plan.recompute=full --set plan.offload-optimizer=false",
           "zero2");
    /* Only this stage of DeepSpeed's has no flat copy of the gradients. */
    prints("railyard search --workload llama3-8b --gpus 2 --tp 2 --set training.seq=1024 "
           "--set training.global-batch=8 --set software.profile=megatron-deepspeed",
           "zero3");
}

static double first_step_s(const char *command)
{
    g_autofree char *line =
        g_strconcat(command, " --format json | grep '\"step_time_s' | head -1 | cut -d: -f2", NULL);
    g_auto(Reply) reply = shell(line, 0);
    double step_s = g_ascii_strtod(reply.out, NULL);
    assert_true(step_s > 0);
    return step_s;
}

/* Many plans of this job lie within the gap of each other. */
TEST(a_winner_is_no_slower_than_the_plan_that_the_user_began_with)
{
#define CLOSE " --workload llama3-8b --gpus 128 --topology dgx-b200"
    assert_true(first_step_s("railyard search" CLOSE) <= first_step_s("railyard run" CLOSE));
    scratch_file("own.xml", "<scenario version=\"1\"><plan micro-batch=\"2\"/></scenario>");
    assert_true(first_step_s("railyard search own.xml --micro-batch auto" CLOSE) <=
                first_step_s("railyard run own.xml" CLOSE));
}

/* The first plan that proves the gap here is 3% slower than the best. */
TEST(a_search_goes_on_a_little_once_its_gap_is_proved)
{
#define LARGE                                                                       \
    "railyard search --workload llama3-70b --gpus 1024 --topology dgx-a100 --cp 1 " \
    "--set training.global-batch=1024"
    assert_between(first_step_s(LARGE) / first_step_s(LARGE " --gap 1% --top 1"), 0.99, 1.01);
}

int main(void)
{
    g_setenv("XDG_CACHE_HOME", scratch_file("cache", NULL), TRUE);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(shards_and_threads_give_the_same_bytes),
        cmocka_unit_test(slips_in_a_sweep_are_refused_once),
        cmocka_unit_test(one_thing_cannot_be_varied_twice_however_it_is_spelt),
        cmocka_unit_test(what_is_varied_replaces_what_is_set_and_says_so),
        cmocka_unit_test(a_price_given_to_a_sweep_is_said_to_be_unread),
        cmocka_unit_test(a_sweep_takes_a_config_and_sees_it_change),
        cmocka_unit_test(commas_can_be_escaped_and_settings_outlast_a_varied_file),
        cmocka_unit_test(a_killed_sweep_resumes),
        cmocka_unit_test(a_journal_is_only_for_its_own_inputs),
        cmocka_unit_test(two_sweeps_at_once_share_a_journal),
        cmocka_unit_test(search_keeps_what_is_given_and_reopens_auto),
        cmocka_unit_test(where_no_plan_is_legal_the_cause_is_named),
        cmocka_unit_test(a_search_says_its_gap_and_where_it_was_stopped),
        cmocka_unit_test(ctrl_c_gives_the_best_so_far),
        cmocka_unit_test(the_journal_outlasts_output_that_cannot_be_written),
        cmocka_unit_test(fsdp_is_searched_even_with_one_replica),
        cmocka_unit_test(a_search_goes_on_a_little_once_its_gap_is_proved),
        cmocka_unit_test(a_winner_is_no_slower_than_the_plan_that_the_user_began_with),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
