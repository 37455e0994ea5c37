/* Every kind of page, in a real browser. browse.js makes the checks that hold for all of them. */
#include <gio/gio.h>

#include "cli/shell.h"
#include "diagnose/profiler.h"

#define NAME "</script><img src=x onerror=alert(1)> & <!--"
#define NAMED_MODEL " --workload llama3-8b --set 'scenario.name=" NAME "' "
#define SMALL_JOB NAMED_MODEL "--set training.global-batch=32 "
#define SMALL_PLAN NAMED_MODEL "--gpus 16 --tp 2 --pp 4 --set plan.microbatches=4 "

/* What browse.js prints of the page that `line` writes must have each of the further texts. */
#define assert_page(line, ...) check_page(line, "", (const char *const[]){__VA_ARGS__, NULL})
#define assert_framed_page(line, ...) \
    check_page(line, "--framed", (const char *const[]){__VA_ARGS__, NULL})

static GSubprocess *browser;
static GDataInputStream *browser_output;

static int start_browser(G_GNUC_UNUSED void **state)
{
    g_autofree char *browse = g_canonicalize_filename("tests/html/browse.js", NULL);
    g_autofree char *folder = g_path_get_dirname(scratch_file("page.html", NULL));
    g_autoptr(GSubprocessLauncher) launcher =
        g_subprocess_launcher_new(G_SUBPROCESS_FLAGS_STDIN_PIPE | G_SUBPROCESS_FLAGS_STDOUT_PIPE);
    g_subprocess_launcher_set_cwd(launcher, folder);
    browser = g_subprocess_launcher_spawn(launcher, NULL, "node", browse, NULL);
    assert_non_null(browser);
    browser_output = g_data_input_stream_new(g_subprocess_get_stdout_pipe(browser));
    return 0;
}

static int stop_browser(G_GNUC_UNUSED void **state)
{
    g_output_stream_close(g_subprocess_get_stdin_pipe(browser), NULL, NULL);
    gboolean has_ended = g_subprocess_wait_check(browser, NULL, NULL);
    g_clear_object(&browser_output);
    g_clear_object(&browser);
    return has_ended ? 0 : -1;
}

static void check_page(const char *line, const char *option, const char *const *parts)
{
    g_autofree char *script =
        g_strdup_printf("rm -f page.html; %s --html page.html >/dev/null; test -s page.html", line);
    prints(script, "");
    assert_true(g_output_stream_printf(g_subprocess_get_stdin_pipe(browser), NULL, NULL, NULL,
                                       "page.html %s\n", option));
    g_autofree char *seen = g_data_input_stream_read_upto(browser_output, "", 1, NULL, NULL, NULL);
    g_data_input_stream_read_byte(browser_output, NULL, NULL);
    g_autofree char *verdict = g_data_input_stream_read_line(browser_output, NULL, NULL, NULL);
    if (g_strcmp0(verdict, "passed") != 0)
        fail_msg("%s\n%s", line, seen ? seen : "the browser has ended");
    for (; *parts; parts++)
        assert_contains(seen, *parts);
}

TEST(a_run_zooms_and_explains_itself)
{
    assert_page("railyard run --what-if --trials 2 --set faults.jitter=1%" SMALL_PLAN, NAME,
                "zoomed", "sorted", "hovered timeline", "Stage 0, rank",
                "node0, and 1 like it here; Rank 0, stage 0", "hovered bar", "What if",
                "Spread over 2 seeds");
}

#define PIPELINE \
    "railyard run --workload llama3-8b --gpus 32 --tp 2 --pp 4 --set plan.microbatches=8"

/* The pass runs from the first to the last of its kernels in the same run's trace. */
TEST(pointing_at_a_pass_gives_the_whole_of_it)
{
    g_auto(Reply) traced = shell(
        PIPELINE " --trace trace.json >/dev/null; node -p '"
                 "const own = require(\"./trace.json\").traceEvents"
                 "  .filter(event => event.name === \"F1\" && event.pid === 1);"
                 "const last = own[own.length - 1];"
                 "`F1 lasts [${((last.ts + last.dur - own[0].ts) / 1000).toPrecision(3) * 1} ms]`'",
        0);
    assert_page(PIPELINE, traced.out, "copied: " PIPELINE);
}

/* A leaf has 4 uplinks in each rail, so one that is down leaves 75%. */
TEST(faults_are_marked_in_both_drawings)
{
    assert_page("railyard run --gpus 256 --tp 8 --set leaf.nodes=4 --set model.layers=2 "
                "--set 'slow-gpu[137].factor=1.5' --set 'slow-nic[203].factor=4' "
                "--set dead-link.from=leaf2.0" SMALL_JOB,
                "With 3 faults: the GPU of rank 137 is 1.5 times slower;",
                "the NIC of rank 203 is 4 times slower; 1 cable from leaf2.0 is down.",
                "marked Stage 0, rank 137 ◆ slow GPU", "marked Stage 0, rank 203 ◆ slow NIC",
                "◆ Some of its links are slow or down", "node17\n◆ a GPU 1.5× slower",
                "node25\n◆ a NIC at 25%", "leaf 2 · 4 nodes ◆ an uplink at 75%");
}

TEST(a_headline_has_the_whole_plan_and_what_else_was_set)
{
    assert_page("railyard run --gpus 16 --tp 2 --set plan.recompute=full --set plan.zero=3 "
                "--set node.nic-bandwidth=25Gbps --set 'topology.name=<img src=x>'" SMALL_JOB,
                "on 16 GPUs (tp 2 · dp 8 · micro-batch 1 · zero 3 · recompute full).",
                "\nSet: node.nic-bandwidth=25Gbps · topology.name=<img src=x> · "
                "training.global-batch=32\n");
    assert_page("railyard check two-jobs --set 'job[b].plan.zero=2'",
                "Job a has 64 GPUs (ep 64 · dp 64 · micro-batch 1 · zero 1 · ",
                "Job b has 64 GPUs (ep 64 · dp 64 · micro-batch 1 · zero 2 · ");
}

/* Of 16 settings, two are in the conclusion and 12 are listed. */
TEST(a_headline_folds_a_long_list_of_settings)
{
    assert_page("railyard run --gpus 12 --set stages.forward=1ms --set stages.backward=2ms "
                "--pp 12 $(printf -- '--set stage[%d].forward=2ms ' $(seq 0 11))",
                "stage[9].forward=2ms\nand 2 more settings\n");
}

TEST(a_model_with_no_name_goes_by_its_size)
{
    assert_page("railyard run --workload llama3-8b --gpus 16 --tp 2 --emit megatron-script | "
                "grep -v model.name >train.sh; railyard run train.sh",
                "\nA model of 8.03B parameters\n");
}

TEST(each_of_several_jobs_is_shown)
{
    assert_page("railyard run scenarios/two-jobs.xml", "zoomed", "Job a", "Job b", "4:1",
                "Time and memory of job b");
}

TEST(a_review_answers_its_questions)
{
    assert_page("railyard check scenarios/cable-by-cable.xml", "Four questions",
                "copied: sbatch --nodes=", "zoomed", "hovered fabric");
}

TEST(a_failed_review_says_so_first)
{
    assert_page("! railyard check --gpus 1 --set plan.microbatches=1" NAMED_MODEL,
                "✗ FAIL Do not launch: 1 error (out-of-memory).", "Step time, if it fitted");
}

TEST(a_log_alone_is_audited)
{
    assert_page("! railyard check scenarios/example-run.log", "✗ FAIL The job needs fixing",
                "tcp-fallback");
}

TEST(a_sweep_has_a_heat_map_and_scaling_curves)
{
    assert_page("railyard sweep --vary plan.gpus=8,16 --vary plan.tp=2,3,4" SMALL_JOB, NAME,
                "Of 6 combinations, 4 ran", "hovered cell: gpus", "refused", "Scaling",
                "hovered point", "sorted", "the best point is coloured \"best\"",
                "More GPU time per token");
}

TEST(a_merge_says_what_its_shards_were_given_and_what_launches)
{
    assert_page("for i in 0 1; do railyard sweep --vary plan.schedule=1f1b,zb-h2 --shard $i/2 "
                "--set model.layers=8 --format json" SMALL_PLAN ">$i.json; done; "
                "railyard merge 0.json 1.json",
                "Set: model.layers=8 · plan.microbatches=4\n",
                "Its plan has 16 GPUs (tp 2 · pp 4 · dp 2 · zb-h2 · ",
                "It cannot launch. The stack has no plan.schedule=zb-h2;",
                "The best that launches is schedule 1f1b, at ", "copied: --set plan.schedule=1f1b");
}

#define LONG_SWEEP                                                                            \
    "railyard sweep --gpus 16 --tp 2 --set model.layers=1 --set slow-gpu.rank=1 "             \
    "--vary slow-gpu.factor=1.5,1.05,2,1.1 --vary node.nic-bandwidth=1.6Tbps,100Gbps,25GB/s " \
    "--vary training.seq=4k,512,2048,1k" SMALL_JOB

/* The best has the least factor, so it is beyond the first 40 rows when they fall by that. */
TEST(a_long_sweep_is_in_order_of_value_and_keeps_its_best)
{
    assert_page(
        "for i in 0 1; do " LONG_SWEEP "--shard $i/2 --format json >$i.json; done; "
        "railyard merge 0.json 1.json",
        "slow-gpu.factor up: 1.05, 1.1, 1.5, 2.",
        "node.nic-bandwidth up: 100Gbps, 25GB/s, 1.6Tbps.", "training.seq down: 4k, 2048, 1k, 512.",
        "axes: node.nic-bandwidth slow-gpu.factor 100Gbps 25GB/s 1.6Tbps 1.05 1.1 1.5 2.",
        "swapped: slow-gpu.factor node.nic-bandwidth 1.05 1.1 1.5 2 100Gbps 25GB/s 1.6Tbps.",
        "\n2 100Gbps 512 ", "\n1.05 100Gbps 512 ");
}

/* Every row of this shard has pp 2, which its winner's name must still say. */
TEST(a_shard_does_not_speak_for_its_sweep)
{
    assert_page(
        "railyard sweep --gpus 16 --vary plan.tp=2,4 --vary plan.pp=1,2 --shard 1/2" SMALL_JOB,
        "In this shard alone, the fastest that fits is tp 2 · pp 2,", "The whole sweep has 4",
        "swapped: tp pp");
}

TEST(a_search_shows_its_winner)
{
    assert_framed_page("railyard search --gpus 8 --cp 1 --micro-batch 1" SMALL_JOB, NAME, "sorted",
                       " · micro-batch 1 · zero ", "tp-overlap · placement.order tp-",
                       "32 sequences of 8,192 tokens",
                       "copied: --set plan.tp=", "copied: --tensor-model-parallel-size",
                       "copied in a frame");
}

TEST(a_comparison_splits_the_difference)
{
    assert_page("railyard compare scenarios/moe-island.xml scenarios/moe-cross-tier.xml",
                "B against A: +", "exposed ep", "hovered bar", "Settings that differ",
                "hovered node: node0; From rank 0; expert group 0",
                "hovered uplink: Uplinks of leaf 0", "recoloured", "4:1 oversubscribed",
                "ep and dp cross the spine (4:1)");
}

TEST(a_comparison_says_what_its_runs_share_and_tells_them_apart)
{
    assert_page("railyard compare --workload llama3-8b --gpus 16 --pp 2 --vary plan.tp=2,4",
                "\nllama3-8b\n", "h100-sxm · topology default", "512 sequences of 8,192 tokens",
                "Common to every run: 16 GPUs · pp 2 · 1f1b · micro-batch 1");
    assert_page("railyard compare moe-island --set model.layers=8 --vary moe.skew=1,1.5",
                "\nB: moe-island moe.skew=1.5\n");
}

TEST(a_comparison_has_every_job_and_any_fabric)
{
    assert_page("railyard compare two-jobs cable-by-cable nvl72 llama3-8b --set model.layers=8",
                "Side by side, job b", "B against A", "leaf 3", "1 scenario not drawn");
    assert_page("railyard compare llama3-8b llama3-8b --gpus 8 --set spine.nodes=8192",
                "hovered fabric");
}

TEST(a_placement_is_drawn_beside_the_first_free_nodes)
{
    assert_page("railyard place --free 'gpu[00-01,04-06,08]' --gpus 32 --set leaf.nodes=4 "
                "--set leaf.oversubscription=32 --set plan.zero=3 --set model.layers=2" SMALL_JOB,
                NAME, "The first free nodes", "hovered node: gpu00", "would mend it",
                "1 in island 1", "gpu07", "SLURM_HOSTFILE=hostfile",
                "copied: --set 'placement.nodes=gpu[");
    assert_page("railyard place --free 'node[0-1,32-33]' --gpus 16 --set fabric.wiring=tor "
                "--set leaf.nodes=32 --set dead-switch.name=leaf0" SMALL_JOB,
                "It cannot run on the first free nodes", "faults-avoided", "switch leaf0 is down",
                "A ringed node");
}

TEST(a_capacity_study_lists_its_assumptions)
{
    assert_page("railyard capacity --tokens 10B --deadline 5d --vary plan.gpus=8,16 --tp 2 --pp 4 "
                "--cp 1 --chunks 1 --micro-batch 1" SMALL_JOB,
                NAME, "hovered point: 8 GPUs", "illustrative", "Assumptions");
    /* Its menu has entries that are wider than a phone. */
    assert_page("railyard capacity --tokens 10B --deadline 5d --tp 2 --pp 4 --cp 1 --chunks 1 "
                "--vary operations.spares=0,2 --vary node.gpu=h100-sxm,b200-sxm" SMALL_JOB,
                "operations.spares");
}

/* The figures are those of the terminal, whose rows the page must have too. */
TEST(a_printed_capacity_study_says_what_the_terminal_does)
{
    const char *line = "railyard capacity --tokens 1B --gpus 16 --tp 2 --pp 1 --cp 1 "
                       "--vary node.nic-bandwidth=1.6Tbps,100Gbps" SMALL_JOB;
    g_autofree char *script = g_strconcat(
        line,
        "| tr -s ' ' | cut -c2- | grep -E '^(GPUs .*hours at|fabric .*price of|training .*%)'",
        NULL);
    g_auto(Reply) terminal = shell(script, 0);
    g_auto(GStrv) rows = g_strsplit(g_strchomp(terminal.out), "\n", -1);
    assert_int_equal(g_strv_length(rows), 3);
    assert_page(line, rows[0], rows[1], rows[2], "\nall – – 305,200", " kWh at 34.6 kW",
                "node.nic-bandwidth up: 100Gbps, 1.6Tbps.", "with tp 2 · dp 8 · micro-batch 2 · ");
}

/* The manual's example, where goodput spans less than half a percent. */
TEST(a_capacity_study_warns_of_every_size_and_has_a_tick_at_each)
{
    assert_page("railyard capacity --workload llama3-70b --tokens 1T --deadline 30d",
                "cheapest, memory-tight", "\n512 GPUs: The winner reserves",
                "Goodput has ticks 256 384 448 512 ", " 98.10% 98.15% 98.20% ",
                "each 10 minutes + rendezvous 32.24 s + broadcast");
}

/* Timed stages make the days plain. A step of 8 microbatches takes 8 x 3 s on one GPU and half of
 * that on two, so 10,000 steps are 66.7 and 33.3 hours of training: either side of two days. */
TEST(a_capacity_study_has_one_unit_in_a_column)
{
    assert_page("railyard capacity --tokens 80M --vary plan.gpus=1,2 --pp 1 --micro-batch 1 "
                "--set stages.forward=1s --set stages.backward=2s --set training.seq=1000 "
                "--set training.global-batch=8",
                "% 66.7 hours 66.7 hours ", "% 33.4 hours 33.4 hours ", "\ntraining 33.3 hours ",
                "\nrestarts <0.1 hours ");
}

TEST(a_capacity_study_sets_the_plan_as_given_beside_its_own)
{
    assert_page("railyard capacity --tokens 1B --gpus 16 --tp 2 --pp 4 --cp 1" SMALL_JOB,
                "With a new plan, the job trains", "at P50, with the search's plan",
                "\nAs given\n");
}

/* The manual's example has designs close together. Marks are largest on a phone. */
TEST(the_marks_of_designs_cover_nothing)
{
    assert_page("railyard design --workload mixtral-8x7b --gpus 1024 --tp 2 --pp 4 --ep 8 "
                "--set plan.microbatches=8 --set prices.switch=25000 --set prices.optic=500 "
                "--set prices.cable=100 --set prices.gpu-hour=2 --budget 1.2M",
                "against price has marks in the way: []", "counted has marks in the way: []");
}

TEST(a_study_of_fabrics_draws_its_frontier)
{
    assert_page("railyard design --gpus 64 --tp 1 --set node.gpus=2 --set fabric.radix=16 --set "
                "model.layers=2 --set plan.microbatches=1" NAMED_MODEL,
                NAME, "hovered point: Design 1", "sorted", "Parts and traffic",
                "copied: --set fabric.wiring=");
}

TEST(a_batch_is_drawn_against_its_measurements)
{
    scratch_file("runs.csv", "run,plan.tp,measured.step_s\n<b>two</b>,2,1.5\nfour,4,2\nbad,3,1\n");
    assert_page("railyard batch runs.csv --gpus 16" SMALL_JOB, NAME, "Of 3 rows, 2 ran",
                "Loss from taking the predicted best", "\ncompute 1.",
                "hovered point: <b>two</b>; Measured 1.5 s", "sorted");
}

TEST(a_collective_has_its_bandwidth_curve)
{
    assert_page("railyard collective all_reduce --gpus 16 -b 0 -e 1G -f 8" SMALL_JOB, NAME,
                "all_reduce over 16 ranks", "hovered point", "sorted");
}

TEST(a_collective_of_one_size_has_no_peak)
{
    assert_page("railyard collective all_reduce --gpus 16", "\nBus bandwidth\n", "\nfor 32 MiB\n");
}

#define TRACED_JOB "workload=llama3-8b model.layers=2 plan.gpus=4 plan.tp=2 plan.microbatches=2"

/* Into a folder whose name is markup, with a file that a note will name. */
static void write_traces(void)
{
    g_ptr_array_unref(profile(TRACED_JOB " slow-gpu[3].factor=2", FALSE));
    g_auto(Reply) reply = shell("rm -rf '<img>'; mkdir '<img>'; mv rank?.json '<img>'; cd '<img>'; "
                                "sed -i 's/\"Process Group Name\":\"/&<img src=x>/' *; echo >other",
                                0);
    assert_string_equal(reply.err, "");
}

TEST(a_diagnosis_sets_the_measured_step_above_the_predicted)
{
    write_traces();
    assert_page("railyard diagnose '<img>' $(printf -- '--set %s ' " TRACED_JOB ")", "SLOW A step",
                "1. slow-gpu", "Measured: ", "Predicted: ", "zoomed 2 together", "; Rank 0",
                "waiting for a late rank", "<img src=x>", "<img>/other", "Bus bandwidth");
}

TEST(a_diagnosis_of_a_log_charts_its_steps)
{
    assert_page("railyard diagnose scenarios/example-run.log --tp 2" NAMED_MODEL, NAME,
                "1. tcp-fallback", "hovered point: Step 2: steady", "warm-up",
                "The predicted step");
}

TEST(a_replay_has_ranks_and_no_stages)
{
    write_traces();
    assert_page("railyard run --workload '<img>'", "4 GPUs (as recorded)", "; Rank 0",
                "kernels and copies", "Each square is a GPU. ");
}

/* The page quotes the log, and yet is not one. */
TEST(a_page_replaces_nothing_in_a_folder_but_an_earlier_page)
{
    write_traces();
    g_auto(Reply) reply =
        shell("cd '<img>'; echo 'a:1:2 [0] NCCL INFO Channel 00/0 : 0[0] -> 1[0] [send] "
              "via NET/Socket/0' >log.html; md5sum * >../sums\n"
              "for name in rank0.json log.html other; do\n"
              "  railyard diagnose . --html $name 2>&1 | cat || true\n"
              "done; md5sum --quiet -c ../sums\n"
              "for turn in 1 2; do railyard diagnose . --html page.html >/dev/null; done\n"
              "grep -q ' via NET/' page.html",
              0);
    assert_contains(reply.out, "would replace the input ./rank0.json");
    assert_contains(reply.out, "would replace the input ./log.html");
    assert_contains(reply.out, "would replace the input ./other");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_run_zooms_and_explains_itself),
        cmocka_unit_test(pointing_at_a_pass_gives_the_whole_of_it),
        cmocka_unit_test(faults_are_marked_in_both_drawings),
        cmocka_unit_test(a_headline_has_the_whole_plan_and_what_else_was_set),
        cmocka_unit_test(a_headline_folds_a_long_list_of_settings),
        cmocka_unit_test(a_model_with_no_name_goes_by_its_size),
        cmocka_unit_test(a_merge_says_what_its_shards_were_given_and_what_launches),
        cmocka_unit_test(a_comparison_says_what_its_runs_share_and_tells_them_apart),
        cmocka_unit_test(a_collective_of_one_size_has_no_peak),
        cmocka_unit_test(a_failed_review_says_so_first),
        cmocka_unit_test(a_log_alone_is_audited),
        cmocka_unit_test(a_long_sweep_is_in_order_of_value_and_keeps_its_best),
        cmocka_unit_test(a_shard_does_not_speak_for_its_sweep),
        cmocka_unit_test(a_printed_capacity_study_says_what_the_terminal_does),
        cmocka_unit_test(each_of_several_jobs_is_shown),
        cmocka_unit_test(a_review_answers_its_questions),
        cmocka_unit_test(a_comparison_splits_the_difference),
        cmocka_unit_test(a_study_of_fabrics_draws_its_frontier),
        cmocka_unit_test(a_comparison_has_every_job_and_any_fabric),
        cmocka_unit_test(a_placement_is_drawn_beside_the_first_free_nodes),
        cmocka_unit_test(a_batch_is_drawn_against_its_measurements),
        cmocka_unit_test(a_collective_has_its_bandwidth_curve),
        cmocka_unit_test(a_sweep_has_a_heat_map_and_scaling_curves),
        cmocka_unit_test(a_search_shows_its_winner),
        cmocka_unit_test(a_capacity_study_lists_its_assumptions),
        cmocka_unit_test(a_capacity_study_warns_of_every_size_and_has_a_tick_at_each),
        cmocka_unit_test(a_capacity_study_has_one_unit_in_a_column),
        cmocka_unit_test(a_capacity_study_sets_the_plan_as_given_beside_its_own),
        cmocka_unit_test(the_marks_of_designs_cover_nothing),
        cmocka_unit_test(a_diagnosis_sets_the_measured_step_above_the_predicted),
        cmocka_unit_test(a_diagnosis_of_a_log_charts_its_steps),
        cmocka_unit_test(a_replay_has_ranks_and_no_stages),
        cmocka_unit_test(a_page_replaces_nothing_in_a_folder_but_an_earlier_page),
    };
    return cmocka_run_group_tests(tests, start_browser, stop_browser);
}
