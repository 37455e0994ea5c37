/* diagnose, check and calibrate on logs, as a user gives them. */
#include "cli/shell.h"
#include "logs.h"

#define JOB \
    "--workload llama3-8b --set model.layers=2 --set training.global-batch=8 --gpus 16 --tp 8 "
#define SETTINGS "workload=llama3-8b model.layers=2 training.global-batch=8 plan.gpus=16 plan.tp=8"
#define ARGUMENTS                                                                                 \
    "  hidden_size ......... 1024\n  num_attention_heads ......... 8\n  num_layers ......... 2\n" \
    "  seq_length ......... 2048\n  micro_batch_size ......... 1\n  global_batch_size ......... " \
    "8\n"                                                                                         \
    "  padded_vocab_size ......... 32000\n  bf16 ......... True\n  world_size ......... 8\n"      \
    "-------- end of arguments --------\n"

static void expect(const char *line, int status, const char *part)
{
    g_auto(Reply) reply = shell(line, status);
    g_autofree char *all = g_strconcat(reply.out, reply.err, NULL);
    assert_contains(all, part);
}

/* `via` may be NULL. */
static void write_log(const char *name, double seconds, const char *via)
{
    g_autoptr(GString) log = megatron_log(seconds, "");
    for (guint rank = 0; via && rank < 16; rank++)
        add_channel(log, rank, (rank + 8) % 16, 8, via);
    scratch_file(name, log->str);
}

TEST(check_reads_steps_and_transports)
{
    double step_s = step_of(SETTINGS);
    write_log("sound.log", step_s, "NET/IB/0/GDRDMA");
    write_log("slow.log", 2 * step_s, NULL);
    write_log("tcp.log", step_s, "NET/Socket/0");
    write_log("staged.log", step_s, "NET/IB/0");
    expect("railyard check sound.log " JOB, 0, "step-as-expected");
    expect("railyard check --log slow.log " JOB, 0, "warning step-slow");
    expect("railyard check tcp.log " JOB, 1, "1 error (tcp-fallback)");
    expect("railyard check staged.log " JOB, 0, "warning no-gpudirect");
    expect("railyard check slow.log", 0, "step-unchecked");
}

TEST(every_format_leads_with_the_cause)
{
    write_log("tcp.log", 2 * step_of(SETTINGS), "NET/Socket/0");
    expect("railyard diagnose tcp.log " JOB "| sed -n 1p", 0, "SLOW      A step takes");
    expect("railyard diagnose tcp.log " JOB "--format json", 0, "\"code\" : \"tcp-fallback\"");
    expect("railyard diagnose tcp.log --format csv", 0,
           "code,seconds,ranks,hosts,message,test\ntcp-fallback,0,0-15,node[0-1],");
    write_log("plain.log", 1, NULL);
    expect("railyard diagnose plain.log --format csv", 0,
           "code,seconds,ranks,hosts,message,test\n");
    expect("railyard diagnose plain.log --workload llama3-8b", 0, "give --gpus");
}

TEST(of_several_jobs_it_names_the_one_diagnosed)
{
    write_log("plain.log", 1, NULL);
    expect("railyard diagnose plain.log --workload llama3-8b --set model.layers=2 --format json "
           "--set 'job[a].plan.gpus=2' --set 'job[b].plan.gpus=2'",
           0, "has 2 jobs, and the logs are taken to be of the first, 'a'");
}

TEST(a_folder_of_ranks_describes_its_job)
{
    scratch_file("first", ARGUMENTS);
    write_log("last", 1, NULL);
    expect(
        "mkdir -p job/0 job/7; cp first job/0/out; gzip <last >job/7/out; echo hello >job/notes; "
        "mkfifo job/pipe; ln -s .. job/7/up; railyard diagnose job >said; tr -s ' \\n' ' ' <said",
        0, "job/7/up and 2 more do not read as logs or traces");
    expect("cat said", 0, "on 8 x h100-sxm");
    expect("cat first last >both; railyard check both", 0, "step-slow");
    expect("railyard check first | sed -n 1p", 0, "launch");
    expect("railyard check first last", 0, "step-slow");
    expect("railyard diagnose both --gpus 4 | tr -s ' \\n' ' '", 0,
           "plan.gpus is 8 in the log but 4");
    /* A job that cannot be modelled still has its step. */
    expect("sed 's/heads ......... 8/heads ......... 7/' both >odd; railyard diagnose odd", 0,
           "A step takes 1.000 s. To learn");
}

TEST(damaged_logs_give_what_they_have)
{
    g_autoptr(GString) log = g_string_new(NULL);
    for (guint step = 1; step <= 900; step++)
        add_iteration(log, step, 2);
    scratch_file("long.log", log->str);
    expect("gzip <long.log >whole.gz; head -c 2000 whole.gz >cut.gz; railyard diagnose cut.gz", 0,
           "cut.gz is cut off");
    expect("railyard diagnose cut.gz", 0, "A step takes 2.000 s");
    expect("{ cat long.log; printf '\\0\\0\\xe2\\x96\\x8d\\xe2\\x96'; } | railyard diagnose "
           "/dev/stdin",
           0, "A step takes 2.000 s");
    expect(
        "printf 'global=0 node=a local=0\\nglobal=1 no' >ranks; railyard diagnose long.log ranks",
        0, "A step takes 2.000 s");
    expect("{ cat long.log; printf 'a:1:1 [0] NCCL INFO Channel 00/0 : 8[0] -> 0[0] [receive] via "
           "NET/IB/0'; } >open.log; railyard diagnose open.log",
           0, "open.log:901 has no line end");
    write_log("other.log", 5, NULL);
    write_log("one.log", 2, NULL);
    expect("railyard diagnose one.log other.log", 0, "time the same steps differently");
}

TEST(refusals)
{
    write_log("run.log", 1, NULL);
    expect("echo hello >words; railyard diagnose words", 2, "words:1: this is of no kind");
    expect("mkdir empty; railyard diagnose empty", 2, "empty: nothing here is of a real run");
    expect("railyard diagnose scenarios/moe-island.xml", 2, "nothing here is of a real run");
    expect("railyard diagnose absent.log", 2, "absent.log: cannot be read");
    expect("railyard diagnose moe-island moe-cross-tier run.log", 2, "both read as scenarios");
    expect("echo global=x >ranks; railyard diagnose run.log ranks", 2, "ranks:1: expected");
    expect("railyard calibrate run.log", 2, "run.log: the log does not describe its job");
    expect("sed -n 1p run.log >cold.log; railyard calibrate cold.log " JOB, 2,
           "no step after its warm-up");
}

TEST(calibrate_learns_from_a_log)
{
    /* The log gives the size, and a site whose kernels run at 65% is then as expected. */
    g_autoptr(GString) log = megatron_log(step_of(SETTINGS " software.compute-speed=65%%"), "");
    scratch_file("site.log", g_string_prepend(log, "  world_size ......... 16\n")->str);
#define UNSIZED "--workload llama3-8b --set model.layers=2 --set training.global-batch=8 --tp 8 "
    expect("railyard diagnose site.log " UNSIZED, 0, "SLOW");
    expect("railyard calibrate site.log " UNSIZED "-o site.xml", 0,
           "the job ran with plan.gpus=16");
    expect("railyard diagnose site.log " UNSIZED "--set software.profile=site.xml", 0, "HEALTHY");
    expect("railyard calibrate site.log " UNSIZED "--gpus 8", 2,
           "plan.gpus is 16 in the log but 8");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(check_reads_steps_and_transports),
        cmocka_unit_test(every_format_leads_with_the_cause),
        cmocka_unit_test(of_several_jobs_it_names_the_one_diagnosed),
        cmocka_unit_test(a_folder_of_ranks_describes_its_job),
        cmocka_unit_test(damaged_logs_give_what_they_have),
        cmocka_unit_test(refusals),
        cmocka_unit_test(calibrate_learns_from_a_log),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
