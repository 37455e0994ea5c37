/* --emit megatron-script: what bash starts from it, and what reads back. */
#include <math.h>
#include <string.h>

#include "cli/shell.h"
#include "formats/loader.h"
#include "properties/generator.h"
#include "run/report/launch_comments.h"
#include "run/report/megatron.h"
#include "scenario/bundle.h"

enum { SEEDS = 150 };

#define DENSE "workload=llama3-8b plan.gpus=16 "
#define MOE "workload=mixtral-8x7b plan.gpus=16 plan.ep=8 "
#define HYBRID "workload=nemotron3-nano-30b-a3b plan.gpus=8 "

static char *script_of(const char *settings)
{
    g_autoptr(RyScenario) scenario = scenario_of("%s", settings);
    g_autoptr(RySetup) setup = ry_setup_new(scenario, RY_NEED_WORKLOAD | RY_NEED_PLAN, NULL);
    assert_non_null(setup);
    GString *out = g_string_new(NULL);
    assert_true(ry_megatron_script(setup, out, NULL));
    return g_string_free(out, FALSE);
}

/* The script is given the same cluster, faults and engine. Returns it. */
static char *check_round_trip(const char *settings)
{
    static const RyElementKind AGAIN[] = {RY_ELEMENT_TOPOLOGY, RY_ELEMENT_FAULTS,
                                          RY_ELEMENT_ENGINE};
    char *script = script_of(settings);
    g_autoptr(RyScenario) original = scenario_of("%s", settings);
    g_autoptr(GError) error = NULL;
    g_autoptr(RyScenario) read =
        ry_loader_open(scratch_file("launch.sh", script), NULL, 0, NULL, &error);
    for (gsize i = 0; read && i < G_N_ELEMENTS(AGAIN); i++)
        ry_scenario_overlay(read, original, AGAIN[i]);
    g_autoptr(RyRun) again = read ? ry_run_new(read, &(RyRunOptions){0}, &error) : NULL;
    g_autoptr(RyRun) run = run_of("%s", settings);
    if (!again || fabs(again->jobs->step_s / run->jobs->step_s - 1) > 1e-6 ||
        ry_result_memory(again->jobs)->peak != ry_result_memory(run->jobs)->peak ||
        !g_str_equal(again->jobs->job->model.name, run->jobs->job->model.name))
        fail_msg("%s\nreads back otherwise: %s\n%s", settings, error ? error->message : "", script);
    return script;
}

TEST(bundled_models_read_back_from_flags_alone)
{
    g_auto(GStrv) names = ry_bundle_names(RY_BUNDLE_WORKLOADS);
    for (char **name = names; *name; name++) {
        g_autofree char *settings = g_strdup_printf(
            "workload=%s plan.gpus=32 plan.tp=2 plan.cp=2 plan.pp=4 plan.microbatches=4 "
            "placement.order=tp-cp-ep-dp-pp plan.recompute=selective%s",
            *name, g_str_equal(*name, "deepseek-v3.2") ? " plan.cp-exchange=allgather" : "");
        g_autofree char *script = check_round_trip(settings);
        assert_false(g_regex_match_simple("# railyard: (?!model.name=)", script, 0, 0));
        assert_null(strstr(script, "# Cannot launch"));
    }
}

TEST(any_plan_reads_back)
{
    guint models = 0;
    for (guint32 seed = 0; seed < SEEDS; seed++) {
        g_auto(Draw) draw = draw_any(seed);
        if (draw.timed)
            continue;
        g_autofree char *script = check_round_trip(draw.settings->str);
        /* A remark must not stand in for a flag that Megatron has. */
        if (!strstr(script, "# Cannot launch"))
            assert_false(g_regex_match_simple(
                "# railyard: (placement.order|plan.(?!gpus|gradient-sync|schedule|moe-overlap))",
                script, 0, 0));
        models++;
    }
    assert_true(models > SEEDS / 2);
}

TEST(rare_shapes_and_settings_read_back)
{
    static const char *const PLANS[] = {
        MOE "moe.dense-layers=9 moe.every=3 moe.skew=1.5 moe.capacity-factor=1.25",
        MOE "moe.dense-layers=20 moe.every=7",
        MOE "model.bias=true moe.clamp=7.5",
        MOE "model.layers=4 plan.pp=1 plan.schedule=zb-v plan.layout=1,3",
        MOE
        "model.mlp-pattern=EDDEE model.window=512 model.attention-pattern=FWW moe.latent-dim=512",
        MOE "model.mlp-pattern=B full-attention.head-dim=256 full-attention.keys-as-values=true",
        DENSE "delta-net.value-heads=16 model.window=512 model.attention-pattern=GWGF",
        DENSE "delta-net.value-heads=16",
        "workload=deepseek-v3.2 model.layers=7 plan.gpus=8 model.attention-pattern=SSRRSRR",
        "workload=deepseek-v3.2 model.layers=7 plan.gpus=8 model.attention-pattern=SRRSRSS",
        "workload=nemotron3-nano-30b-a3b plan.gpus=8 plan.pp=2 plan.chunks=3 model.mtp-layers=2 "
        "mamba.chunk-size=256",
        MOE "moe.experts=1 moe.top-k=1 plan.ep=1",
        "workload=deepseek-v3 model.layers=5 plan.gpus=8 plan.microbatches=2 model.window=512 "
        "mla.q-rank=0",
        DENSE "plan.gpus=12 plan.headroom=5% plan.bucket-size=64MiB",
        DENSE "plan.zero=3 training.gradient-precision=bf16 plan.moe-overlap=true",
        DENSE "software.profile=megatron-2022 software.flash-attention=true",
        DENSE "software.profile=torchtitan plan.recompute=per-op plan.zero=3",
        DENSE "software.selective=activations plan.recompute-modules=core_attn",
        DENSE "plan.offload-optimizer=true training.moment-precision=bf16",
    };
    for (gsize i = 0; i < G_N_ELEMENTS(PLANS); i++) {
        g_autofree char *settings = g_strconcat(PLANS[i], " plan.microbatches=2", NULL);
        g_free(check_round_trip(settings));
    }
}

TEST(a_plan_brings_what_it_needs)
{
    static const char *const CASES[][2] = {
        {DENSE, "--cross-entropy-loss-fusion"},
        {DENSE, "export PYTORCH_CUDA_ALLOC_CONF=expandable_segments:True\n"},
        {DENSE "software.cuda-graphs=step", "export NCCL_GRAPH_REGISTER=0\n"},
        {DENSE "software.cuda-graphs=layers", "-impl local"},
        {DENSE "software.cuda-graphs=layers plan.pp=2", "-impl transformer_engine"},
        {DENSE "software.loss-kernel=lean", "since Megatron-LM has no lean one"},
        {DENSE "plan.tp=2", "export CUDA_DEVICE_MAX_CONNECTIONS=1\n"},
        {DENSE "plan.tp=2 plan.zero=3", "export CUDA_DEVICE_MAX_CONNECTIONS=32\n"},
        {DENSE "plan.zero=2", "--ckpt-format fsdp_dtensor"},
        {DENSE "plan.zero=3", "--megatron-fsdp-main-grads-dtype fp32"},
        {DENSE "plan.tp=2 plan.cp=2 plan.pp=2", "--expert-tensor-parallel-size 4"},
        {DENSE "training.precision=fp8", "--fp8-recipe tensorwise"},
        {DENSE "training.precision=fp16 training.gradient-precision=fp32",
         "--accumulate-allreduce-grads-in-fp32"},
        {MOE, "--moe-grouped-gemm\n    --moe-permute-fusion"},
        {MOE "model.bias=true", "--no-bias-dropout-fusion"},
        {MOE "model.bias=true model.mlp=plain", "--no-bias-gelu-fusion"},
        {MOE "model.bias=true moe.clamp=7", "--quick-geglu\n    --activation-func-clamp-value 7\n"},
        {MOE "model.bias=true moe.clamp=7 moe.dense-layers=1", "--no-bias-gelu-fusion"},
        {MOE "model.bias=true moe.clamp=7", "--glu-linear-offset 1.0"},
        {MOE "moe.clamp=7", "Megatron fuses quick GEGLU only"},
        {MOE "moe.top-k=1", "--moe-router-pre-softmax"},
        {MOE "node.gpu=b200-sxm training.precision=fp4", "NVTE_CUTEDSL_FUSED_GROUPED_MLP=1"},
        {MOE "node.gpu=b200-sxm training.precision=fp4", "# Without training.fp8-weights"},
        {MOE "software.cuda-graphs=layers", "-impl transformer_engine"},
        {MOE "software.cuda-graphs=layers plan.moe-overlap=true", "-impl transformer_engine"},
        {HYBRID "software.cuda-graphs=layers", "-impl local"},
        {HYBRID "software.cuda-graphs=layers", "moe_preprocess mamba"},
        {HYBRID "software.cuda-graphs=layers plan.pp=2", "-impl transformer_engine"},
        {MOE "software.cuda-graphs=layers plan.pp=2 plan.recompute=selective",
         "export NVTE_NORM_FWD_USE_CUDNN=1\n"},
        /* 16 layers, 4 microbatches, and 8,192 x 4,096 values of 2 bytes. */
        {DENSE "software.cuda-graphs=layers plan.pp=2", "at least 4.0 GiB"},
        {DENSE, "# It needs Transformer Engine and Apex.\n"},
        {HYBRID "training.optimizer=muon",
         "Apex, emerging-optimizers, mamba-ssm and causal-conv1d."},
        {DENSE "plan.zero=2", "--fsdp-double-buffer"},
        {"workload=llama3-70b plan.gpus=64 plan.zero=3", "--init-model-with-meta-device"},
        {MOE "software.cuda-graphs=step plan.dispatcher=hybridep", "rank-capacity-factor 1.5"},
        {MOE "software.cuda-graphs=step plan.dispatcher=hybridep plan.tp=2",
         "rank-capacity-factor 3\n"},
        /* An expert's 640 rows are padded to 768, and 1.1 x 1.2 = 1.32. */
        {"workload=qwen3-next-80b-a3b topology=gb200-nvl72 plan.gpus=8 plan.ep=8 training.seq=4096 "
         "training.precision=fp4 software.cuda-graphs=step plan.dispatcher=hybridep",
         "--moe-paged-stash-buffer-size-factor-cuda 1.32\n"},
        {DENSE "training.optimizer=muon software.release=2026-04",
         "--no-use-layer-wise-param-layout"},
        {"workload=deepseek-v3.2 model.layers=4 model.heads=96 plan.gpus=8", "no sparse kernel"},
        /* 72 = 4 x 16 + 8, so the fifth group has 8 ranks in each rack. */
        {MOE "topology=gb200-nvl72 plan.gpus=96 plan.tp=2 plan.dispatcher=hybridep",
         "RANKS_PER_NVLINK_DOMAIN=8\n"},
        {MOE "topology=gb200-nvl72 plan.gpus=96 plan.tp=2 plan.dispatcher=hybridep "
             "placement.policy=aligned",
         "RANKS_PER_NVLINK_DOMAIN=16\n"},
        {DENSE "plan.offload-optimizer=true",
         "export OMP_NUM_THREADS=$((($(env -u OMP_NUM_THREADS nproc) + 7) / 8))\n"},
        {DENSE "plan.gpus=1", "# Does not fit"},
        {DENSE "plan.zero=0 plan.offload-optimizer=true", "# Cannot launch: Megatron offloads"},
        {DENSE "software.profile=torchtitan plan.pp=2 plan.schedule=zb-h1", "# Cannot launch"},
        {DENSE "software.profile=torchtitan", "another stack, that of torchtitan"},
        {DENSE "placement.policy=interleaved", "not where they were simulated"},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(CASES); i++) {
        g_autofree char *settings = g_strconcat(CASES[i][0], " plan.microbatches=4", NULL);
        g_autofree char *script = script_of(settings);
        assert_contains(script, CASES[i][1]);
    }
}

TEST(fp32_that_another_stack_fuses_is_judged_by_megatron)
{
#define FUSED_FP32 DENSE "training.precision=fp32 software.profile=ideal plan.microbatches=4 "
    g_autofree char *script = check_round_trip(FUSED_FP32);
    assert_contains(script, "no fused attention in fp32");
    g_autofree char *split = script_of(FUSED_FP32 "plan.cp=2");
    assert_contains(split, "only in fused");
}

TEST(a_plan_brings_nothing_that_megatron_would_refuse_with_it)
{
    static const char *const CASES[][2] = {
        {MOE "plan.zero=3 plan.moe-overlap=true", "--fsdp-double-buffer"},
        {MOE "node.gpu=b200-sxm training.precision=fp4 plan.recompute=selective", "op-fuser"},
        {MOE "node.gpu=b200-sxm training.precision=fp4 plan.zero=2", "--fsdp-double-buffer"},
        {MOE "software.cuda-graphs=step plan.dispatcher=hybridep", "paged-stash"},
        {MOE "software.cuda-graphs=layers plan.recompute=selective", "CUDNN"},
        {DENSE "software.cuda-graphs=layers", "warms these graphs"},
        {DENSE "software.weight-gathers=blocking", "gather"},
        {DENSE "model.mtp-layers=1", "MENDS"},
        {"workload=deepseek-v3.2 model.layers=4 plan.gpus=8", "no sparse kernel"},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(CASES); i++) {
        g_autofree char *settings = g_strconcat(CASES[i][0], " plan.microbatches=4", NULL);
        g_autofree char *script = script_of(settings);
        assert_null(strstr(script, CASES[i][1]));
    }
}

/* Runs launch.sh with a torchrun that prints its arguments, each before a bar. */
static Reply launch(const char *options, const char *environment, int status)
{
    g_autofree char *line =
        g_strdup_printf("railyard run %s --emit megatron-script > launch.sh\n"
                        "torchrun() { printf '%%s|' \"$@\"; }; export -f torchrun\n"
                        "env -u NODE_RANK -u SLURM_PROCID -u SLURM_NODEID -u DATA_PATH "
                        "MASTER_ADDR=head %s bash launch.sh",
                        options, environment);
    return shell(line, status);
}

TEST(bash_starts_the_job)
{
    static const char UNEVEN[] =
        "--workload deepseek-v3 --gpus 12 --pp 4 --set plan.microbatches=4";
    g_auto(Reply) mock = launch(UNEVEN, "SLURM_NODEID=1", 0);
    assert_contains(mock.out, "--nnodes|2|--nproc-per-node|4|--node-rank|1|--master-addr|head|");
    assert_contains(mock.out, "|--pipeline-model-parallel-layout|Et*15|t*15|t*16|t*15L|");
    assert_contains(mock.out, "|--moe-layer-freq|([0]*3+[1]*58)|");
    assert_contains(mock.out, "|--mock-data|--tokenizer-type|NullTokenizer|");
    g_auto(Reply) ordered = launch(UNEVEN, "SLURM_NODEID=1 SLURM_PROCID=0", 0);
    assert_contains(ordered.out, "|--node-rank|0|");
    g_auto(Reply) real = launch(UNEVEN, "NODE_RANK=0 DATA_PATH='my data' TOKENIZER_MODEL=tok", 0);
    assert_contains(real.out, "--nproc-per-node|8|");
    assert_contains(real.out, "|--data-path|my data|");
    assert_null(strstr(real.out, "mock"));
    g_auto(Reply) lost = launch(UNEVEN, "", 1);
    assert_contains(lost.err, "set NODE_RANK");
}

/* Here torchrun prints the program that it is given, and where it would find its modules. */
TEST(a_flawed_program_is_run_as_a_mended_copy)
{
#define PROGRAM "batch = next(data_iterator)\nfrom_args(args, model_cfg)\n"
#define COPYING "batch = dict(next(data_iterator))\n"
#define BUILDING \
    "pretrain = partial(pretrain, model_provider=partial(model_provider, gpt_builder))\n"
#define STEP_GRAPH "--set software.cuda-graphs=step "
#define PREDICTING "--set delta-net.value-heads=16 --set model.mtp-layers=1 "
    static const char *const CASES[][2] = {
        {STEP_GRAPH, PROGRAM "\n"},
        {STEP_GRAPH "--cp 2", COPYING "from_args(args, model_cfg)\npath\n"},
        {PREDICTING, "batch = next(data_iterator)\nfrom_args(args); " BUILDING "path\n"},
        {PREDICTING STEP_GRAPH "--cp 2", COPYING "from_args(args); " BUILDING "path\n"}};
    scratch_file("pretrain_gpt.py", PROGRAM);
    for (gsize i = 0; i < G_N_ELEMENTS(CASES); i++) {
        g_autofree char *line = g_strdup_printf(
            "torchrun() { cat \"${11}\"; echo \"${PYTHONPATH:+path}\"; }; export -f torchrun\n"
            "railyard run --workload llama3-8b --gpus 8 %s --emit megatron-script > launch.sh\n"
            "env -u PYTHONPATH bash launch.sh",
            CASES[i][0]);
        g_auto(Reply) reply = shell(line, 0);
        assert_string_equal(reply.out, CASES[i][1]);
    }
    g_auto(Reply) read = shell("railyard run launch.sh --topology dgx-h100 --emit megatron", 0);
    assert_string_equal(read.err, "");
    assert_contains(read.out, "get_batch changes the batches");
    assert_contains(read.out, "cannot build prediction layers");
}

static char *launch_of(const char *edit, const char *options)
{
    g_autofree char *line = g_strdup_printf(
        "sed '%s' launch.sh > own.sh; railyard check own.sh %s --format json | tr -d ' \\n' | "
        "grep -o '\"launch\":{[^}]*'",
        edit, options);
    g_auto(Reply) reply = shell(line, 0);
    return g_strdup(reply.out);
}

/* Each case is a plan, an edit that undoes what the emitter did for it, and a word of the reason.
 */
TEST(a_users_script_is_judged_as_it_is_written)
{
#define SMALL " model.layers=4 plan.microbatches=4"
#define NO_MENDS "/^MENDS/d"
#define DOUBLED "s/--use-megatron-fsdp/& --fsdp-double-buffer/"
#define PADDED "/layer-wise-param-layout/d"
#define PREDICTING_NET DENSE "delta-net.value-heads=16 model.mtp-layers=1"
    static const char *const CASES[][3] = {
        {DENSE "software.cuda-graphs=layers plan.pp=2", "s/impl transformer_engine/impl local/",
         "firstsend"},
        {DENSE "software.cuda-graphs=layers plan.pp=2",
         "s/--cuda-graph-impl.*/--enable-cuda-graph/", "firstsend"},
        {DENSE "software.cuda-graphs=step plan.cp=2", NO_MENDS, "get_batch"},
        {HYBRID "model.attention-pattern=M_F_ model.mlp-pattern=_D_E software.cuda-graphs=layers",
         "s/modules attn/& mlp/", "nodenselayers"},
        {DENSE
         "plan.zero=3 training.precision=fp8 training.fp8-recipe=block training.fp8-weights=true",
         DOUBLED, "twobuffers"},
        {MOE "plan.zero=3 plan.moe-overlap=true", DOUBLED, "twobuffers"},
        {MOE "plan.zero=3 plan.moe-overlap=true", "s/--use-megatron-fsdp/& --use-nccl-ub/",
         "twobuffers"},
        {MOE "software.cuda-graphs=layers", "s/modules attn/& mlp/", "nodenselayers"},
        {DENSE "software.cuda-graphs=step plan.cp=2", "s/^MENDS+=/# &/", "get_batch"},
        {MOE "model.bias=true training.optimizer=muon", PADDED, "cannotpad"},
        {HYBRID "model.attention-pattern=M_F_ model.mlp-pattern=_E_E training.optimizer=muon "
                "training.precision=fp8 training.fp8-weights=true",
         PADDED, "cannotpad"},
        {PREDICTING_NET, NO_MENDS, "predictionlayers"}};
    for (gsize i = 0; i < G_N_ELEMENTS(CASES); i++) {
        g_autofree char *settings = g_strconcat(CASES[i][0], SMALL, NULL);
        g_autofree char *script = script_of(settings);
        scratch_file("launch.sh", script);
        g_autofree char *emitted = launch_of("", "");
        g_autofree char *own = launch_of(CASES[i][1], "");
        assert_contains(emitted, "\"ok\":true");
        assert_contains(own, "\"ok\":false");
        assert_contains(own, CASES[i][2]);
    }
    /* The last flaw is not in an earlier program, nor in another that a comment names it beside. */
    g_autofree char *earlier = launch_of(NO_MENDS, "--set software.release=2026-05");
    g_autofree char *later = launch_of(NO_MENDS, "--set software.release=2026-06");
    g_autofree char *other = launch_of(NO_MENDS "; /^#/!s/pretrain_gpt/my_gpt/g", "");
    assert_contains(earlier, "\"ok\":true");
    assert_contains(later, "\"ok\":false");
    assert_contains(other, "\"ok\":true");
}

TEST(every_command_that_judges_a_script_says_so)
{
    g_autofree char *script = script_of(DENSE "software.cuda-graphs=layers plan.pp=2" SMALL);
    scratch_file("launch.sh", script);
    g_autofree char *older =
        launch_of("s/impl transformer_engine/impl local/", "--set software.release=2025-12");
    assert_contains(older, "\"ok\":true");
    scratch_file("rows.csv", "plan.micro-batch\n1\n");
    static const char *const COMMANDS[] = {
        "run own.sh", "sweep own.sh --vary plan.micro-batch=1,2 --format json",
        "batch rows.csv own.sh --format json", "compare launch.sh own.sh --format json",
        "import megatron own.sh"};
    for (gsize i = 0; i < G_N_ELEMENTS(COMMANDS); i++) {
        g_autofree char *line = g_strdup_printf("railyard %s 2>&1", COMMANDS[i]);
        g_auto(Reply) reply = shell(line, 0);
        assert_contains(reply.out, "--cuda-graph-impl");
    }
}

TEST(names_stay_text)
{
    scratch_file("job.xml",
                 "<scenario version='1'><workload ref='llama3-8b'><model name=\"a $(echo b) "
                 "`echo c` ' \xc3\xa9\"/></workload><plan gpus='8'/></scenario>");
    g_auto(Reply) named = launch("job.xml", "", 0);
    assert_true(g_str_has_prefix(named.out, "--nnodes|1|"));
    g_auto(Reply) heading = shell("sed -n 2p launch.sh", 0);
    assert_contains(heading.out, "# Trains a $(echo b) `echo c` ' \xc3\xa9 on 8 x");
    g_autoptr(GString) comment = g_string_new(NULL);
    ry_launch_comment(comment, "%s", "a\nb");
    assert_string_equal(comment->str, "# a b\n");
}

TEST(remarks_are_checked_and_yield_to_the_user)
{
    g_auto(Reply) over =
        shell("railyard run --workload llama3-8b --gpus 8 --set placement.policy=aligned "
              "--emit megatron-script > launch.sh\n"
              "railyard run launch.sh --emit xml | grep -o 'policy=\"[a-z]*'\n"
              "railyard import megatron launch.sh --set placement.policy=spread | grep -o "
              "'policy=\"[a-z]*'",
              0);
    assert_string_equal(over.out, "policy=\"aligned\npolicy=\"spread\n");
    g_auto(Reply) value = shell("sed s/=aligned/=algned/ launch.sh > a.sh; railyard run a.sh", 2);
    assert_contains(value.err, "a.sh:");
    assert_contains(value.err, "algned");
    g_auto(Reply) name =
        shell("sed s/placement.policy=aligned/node.gpus=4/ launch.sh > a.sh; railyard run a.sh", 2);
    assert_contains(name.err, "'node.gpus=4' is no setting of");
}

TEST(only_one_model_has_a_script)
{
    g_auto(Reply) timed = shell("railyard run --gpus 2 --set stages.forward=1ms "
                                "--set stages.backward=2ms --emit megatron-script",
                                2);
    assert_contains(timed.err, "timed stages have none");
    g_auto(Reply) jobs = shell("railyard run scenarios/two-jobs.xml --emit megatron-script", 2);
    assert_contains(jobs.err, "launches one job");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(bundled_models_read_back_from_flags_alone),
        cmocka_unit_test(any_plan_reads_back),
        cmocka_unit_test(rare_shapes_and_settings_read_back),
        cmocka_unit_test(a_plan_brings_what_it_needs),
        cmocka_unit_test(fp32_that_another_stack_fuses_is_judged_by_megatron),
        cmocka_unit_test(a_plan_brings_nothing_that_megatron_would_refuse_with_it),
        cmocka_unit_test(bash_starts_the_job),
        cmocka_unit_test(a_flawed_program_is_run_as_a_mended_copy),
        cmocka_unit_test(a_users_script_is_judged_as_it_is_written),
        cmocka_unit_test(every_command_that_judges_a_script_says_so),
        cmocka_unit_test(names_stay_text),
        cmocka_unit_test(remarks_are_checked_and_yield_to_the_user),
        cmocka_unit_test(only_one_model_has_a_script),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
