/* A user's file with a setting laid over it, or beside a log, means what the edited file would. */
#include "cli/shell.h"

#define SCRIPT                                                                                  \
    "torchrun --nproc_per_node 8 --nnodes 1 pretrain_gpt.py --num-layers 4 --hidden-size 1024 " \
    "--num-attention-heads 8 --seq-length 1024 --max-position-embeddings 1024 "                 \
    "--vocab-size 1024 --micro-batch-size 1 --global-batch-size 16 "
#define TP "--tensor-model-parallel-size 2 "
#define SHARDED "--bf16 --use-distributed-optimizer "
#define FIGURES " --format json 2>/dev/null | grep -E 'step_time_s|peak_gib'"

static void assert_as_edited(const char *script, const char *settings, const char *edited)
{
    scratch_file("given.sh", script);
    scratch_file("edited.sh", edited);
    g_autofree char *line = g_strconcat("railyard run given.sh ", settings, FIGURES, NULL);
    g_auto(Reply) got = shell(line, 0);
    g_auto(Reply) want = shell("railyard run edited.sh" FIGURES, 0);
    assert_string_equal(got.out, want.out);
}

TEST(what_a_flag_implies_follows_the_override)
{
    assert_as_edited(SCRIPT "--fp16", "--set training.precision=bf16", SCRIPT "--bf16");
    assert_as_edited(SCRIPT "--bf16", "--tp 2", SCRIPT "--bf16 " TP);
    assert_as_edited(SCRIPT SHARDED, "--set plan.dp-overlap=true",
                     SCRIPT SHARDED "--overlap-grad-reduce --overlap-param-gather");
}

TEST(a_recipe_keeps_its_overlap_for_a_larger_tp)
{
    scratch_file("recipe.yaml",
                 "trainer: {devices: 8, num_nodes: 1, precision: bf16}\nmodel:\n"
                 "  encoder_seq_length: 512\n  num_layers: 4\n  hidden_size: 256\n"
                 "  num_attention_heads: 4\n  override_vocab_size: 1024\n  mcore_gpt: true\n"
                 "  transformer_engine: true\n  tensor_model_parallel_size: 1\n"
                 "  sequence_parallel: true\n  ub_tp_comm_overlap: true\n");
    prints("railyard run recipe.yaml --tp 2 --emit xml", "tp-overlap=\"true\"");
}

/* This batch is too small for eight replicas. */
TEST(a_search_over_tp_has_sequence_parallelism_unless_a_script_with_tp_lacks_it)
{
#define SPLIT "railyard search job.sh --top 1 --tp auto --pp 1 --cp 1 --set training.global-batch=4"
    scratch_file("job.sh", SCRIPT "--bf16");
    prints(SPLIT, "--set plan.sequence-parallel=true");
    scratch_file("job.sh", SCRIPT "--bf16 " TP);
    prints(SPLIT, " sequence-parallel=false.");
}

TEST(an_assumed_gpu_outlasts_an_override)
{
    scratch_file("mx.sh", SCRIPT "--bf16 --fp8-format e4m3 --fp8-recipe mxfp8");
    prints("railyard run mx.sh --set training.precision=bf16", "8 x b200-sxm");
    prints("railyard run mx.sh --set training.fp8-recipe=mx", "8 x b200-sxm");
    scratch_file("plain.sh", SCRIPT "--bf16");
    prints("railyard sweep plain.sh --vary training.precision=bf16,fp4 2>&1",
           "b200-sxm, but not for other formats");
    scratch_file("topology.conf", "BlockName=a Nodes=n[1-18]\nBlockName=b Nodes=n[19-36]\n");
    prints("railyard run mx.sh --topology topology.conf --set node.gpus=4", "8 x gb200");
}

#define TITAN                                                                              \
    "torchrun --nproc_per_node 8 --nnodes 2 -m torchtitan.train --module llama3 --config " \
    "llama3_8b "

/* 16 ranks take a sequence each, and a plan with fewer replicas would take fewer. */
TEST(a_search_names_a_batch_that_the_script_only_implies)
{
    scratch_file("titan.sh", TITAN);
    prints("railyard search titan.sh --top 1", "--set training.global-batch=16");
}

TEST(a_layout_that_holds_an_open_pp_is_named)
{
    scratch_file("laid.sh", SCRIPT "--bf16 --pipeline-model-parallel-size 4 "
                                   "--pipeline-model-parallel-layout 'Et|t|t|tL'");
    prints("railyard search laid.sh --pp auto --top 1", "warning layout-fixed");
    prints(
        "railyard search laid.sh --pp auto --top 1 --set plan.layout=auto --set plan.chunks=auto",
        "Fastest: tp1 pp1 ");
}

TEST(a_files_choice_can_be_taken_back)
{
#define PIPED SCRIPT "--bf16 --pipeline-model-parallel-size 2 "
#define LAID PIPED "--pipeline-model-parallel-layout 'Ettt|tL'"
    assert_as_edited(LAID, "--set plan.layout=default", PIPED);
    refuses("railyard run given.sh --pp 4", "or plan.layout=default");
    scratch_file("jobs.xml",
                 "<scenario version='1'><workload ref='llama3-8b'/><plan recompute='full'/>"
                 "<job name='a'><plan gpus='8'/></job></scenario>");
    g_auto(Reply) inherited =
        shell("railyard run jobs.xml --set plan.recompute=default" FIGURES, 0);
    g_auto(Reply) none = shell("railyard run jobs.xml --set plan.recompute=none" FIGURES, 0);
    assert_string_equal(inherited.out, none.out);
    refuses("railyard run given.sh --tp default", "'default' is not a whole number");
}

TEST(a_searchs_settings_take_back_what_it_reopened)
{
    scratch_file("job.sh", LAID " --recompute-granularity full --recompute-method block "
                                "--recompute-num-layers 1 --context-parallel-size 2 "
                                "--cp-comm-type a2a");
#define REOPEN(setting) "railyard search job.sh --top 1 --set plan." setting "=auto"
    prints(REOPEN("layout"), "plan.layout=default");
    prints(REOPEN("recompute"), "plan.recompute-layers=default");
    prints(REOPEN("cp") " --set plan.cp-exchange=auto", "plan.cp-exchange=ring");
    scratch_file("job.sh", SCRIPT "--bf16 --deepspeed");
    prints(REOPEN("zero"), "training.gradient-precision=fp32");
}

#define LISTING(tp)                                                                          \
    "---- arguments ----\n hidden_size ... 1024\n num_attention_heads ... 8\n"               \
    " num_layers ... 4\n seq_length ... 1024\n padded_vocab_size ... 1024\n bf16 ... True\n" \
    " world_size ... 8\n micro_batch_size ... 1\n global_batch_size ... 16\n"                \
    " tensor_model_parallel_size ...... " #tp "\n---- end of arguments ----\n"
#define STEP(n) " iteration " #n "/ 100 | elapsed time per iteration (ms): 90.0 |\n"
#define STEPS STEP(1) STEP(2) STEP(3) STEP(4) STEP(5) STEP(6)

TEST(steps_of_another_split_are_not_held_against_the_plan)
{
    scratch_file("job.sh", SCRIPT "--bf16 " TP);
    scratch_file("same.log", LISTING(2) STEPS LISTING(2) STEP(7) STEP(8));
    scratch_file("other.log", LISTING(4) STEPS);
    scratch_file("resumed.log", LISTING(2) STEPS LISTING(4) STEP(7) STEP(8));
    prints("railyard calibrate same.log job.sh", "compute-speed");
    scratch_file("crashed.log", LISTING(1) "out of memory\n" LISTING(2) STEPS LISTING(4));
    prints("railyard calibrate crashed.log job.sh", "compute-speed");
    refuses("railyard calibrate other.log job.sh", "plan.tp is 4 in the log but 2 in the scenario");
    refuses("railyard calibrate resumed.log", "plan.tp is 4 in one launch in the log");
    prints("railyard import megatron crashed.log", "tp=\"2\"");
    scratch_file("tail.log", LISTING(2) STEPS " world_size ... 16\n");
    prints("railyard diagnose tail.log", "on 8 x h100-sxm");
}

#define TITAN_STEP(n) "[titan] step: " #n "  loss: 4.9  tps: 9,000  tflops: 1\n"
#define NEMO_STEP(n)                                                                              \
    "DLL 2025-06-12 22:11:00.5 - " #n " reduced_train_loss : 9.0  train_step_timing in s : 0.09 " \
    "\n"
#define SIX(step) step(1) step(2) step(3) step(4) step(5) step(6)

TEST(each_kind_of_log_says_what_it_can_of_its_split)
{
    static const char *const LOGS[][2] = {
        {" recompute_granularity ... full\n" STEPS, "plan.recompute is full in the log but not"},
        {" checkpoint_activations ... True\n recompute_granularity ... None\n" STEPS,
         "plan.recompute is full in the log but not"},
        {" activations_checkpoint_method ... uniform\n checkpoint_activations ... False\n"
         " recompute_granularity ... None\n" STEPS,
         "plan.recompute is full in the log but not"},
        {" context_parallel_size ... 2\n" STEPS, "plan.cp is 2 in the log but 1"},
        {"Building device mesh with parallelism: pp=2, dp_replicate=1, dp_shard=2, cp=1, "
         "tp=2\n" SIX(TITAN_STEP),
         "plan.pp is 2 in the log but 1"},
        {"Applied FullAC activation checkpointing to the model\n" SIX(TITAN_STEP),
         "plan.recompute is full in the log but not"},
        {"DLL 2025-06-12 22:11:00.5 - PARAMETER cfg/micro_batch_size : 2 \n" SIX(NEMO_STEP),
         "plan.micro-batch is 2 in the log but 1"}};
    scratch_file("job.sh", SCRIPT "--bf16 " TP);
    for (gsize i = 0; i < G_N_ELEMENTS(LOGS); i++) {
        scratch_file("other.log", LOGS[i][0]);
        refuses("railyard calibrate other.log job.sh", LOGS[i][1]);
    }
    scratch_file("lean.log", " recompute_granularity ... selective\n" STEPS);
    refuses("railyard calibrate lean.log job.sh --set plan.recompute=full",
            "plan.recompute is full in the scenario but not in the log");
}

TEST(a_sites_profile_does_not_pass_one_scripts_flags_to_the_next)
{
#define EXPERTS SCRIPT "--bf16 --num-experts 4 "
#define AT_SITE(script) "railyard run " script " --set software.profile=site.xml" FIGURES
    scratch_file("job.log", STEPS);
    scratch_file("fused.sh", EXPERTS "--moe-router-fusion");
    const char *const unfused[] = {EXPERTS,
                                   EXPERTS "--moe-router-fusion --no-gradient-accumulation-fusion",
                                   EXPERTS "--moe-router-fusion --attention-backend unfused"};
    for (gsize i = 0; i < G_N_ELEMENTS(unfused); i++) {
        scratch_file("job.sh", unfused[i]);
        g_auto(Reply) fit = shell("railyard calibrate job.log job.sh -o site.xml", 0);
        assert_contains(fit.err, "give them with each job");
        g_auto(Reply) measured = shell(AT_SITE("job.sh"), 0);
        g_auto(Reply) next = shell(AT_SITE("fused.sh"), 0);
        assert_string_not_equal(measured.out, next.out);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(what_a_flag_implies_follows_the_override),
        cmocka_unit_test(a_recipe_keeps_its_overlap_for_a_larger_tp),
        cmocka_unit_test(
            a_search_over_tp_has_sequence_parallelism_unless_a_script_with_tp_lacks_it),
        cmocka_unit_test(an_assumed_gpu_outlasts_an_override),
        cmocka_unit_test(a_search_names_a_batch_that_the_script_only_implies),
        cmocka_unit_test(a_layout_that_holds_an_open_pp_is_named),
        cmocka_unit_test(a_files_choice_can_be_taken_back),
        cmocka_unit_test(a_searchs_settings_take_back_what_it_reopened),
        cmocka_unit_test(steps_of_another_split_are_not_held_against_the_plan),
        cmocka_unit_test(each_kind_of_log_says_what_it_can_of_its_split),
        cmocka_unit_test(a_sites_profile_does_not_pass_one_scripts_flags_to_the_next),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
