#include "cli/shell.h"
#include "launches.h"

TEST(flags_and_their_absence_mean_what_they_do_to_megatron)
{
    static const char *const CASES[][2] = {
        {RUN, "plan.gpus=16 plan.zero=0 plan.dp-overlap=false plan.sequence-parallel=false "
              "training.precision=fp32 model.mlp=plain model.positions=32 model.bias=true "
              "model.tied-embeddings=true placement.order=tp-cp-ep-dp-pp plan.microbatches=1"},
        {RUN "--swiglu --disable-bias-linear --position-embedding-type rope --num-query-groups 2",
         "model.layers=12 !model.mlp !model.bias !model.positions !model.kv-heads"},
        {RUN "--num-experts 4 --moe-layer-freq '[0]*2 + [1]*10'",
         "moe.top-k=2 moe.dense-layers=2 plan.dispatcher=allgather"},
        {RUN "--num-experts 4 --moe-layer-freq '([0,1]*6)'", "moe.every=2 !moe.dense-layers"},
        {RUN "--model-parallel-size=2 --batch-size 4 --checkpoint-activations",
         "plan.tp=2 plan.micro-batch=4 plan.recompute=full software.profile=megatron-2022"},
        {RUN "--recompute-activations", "plan.recompute=selective software.selective=attention"},
        {RUN "--bf16 --grad-reduce-in-bf16", "training.gradient-precision=bf16"},
        {RUN "--make-vocab-size-divisible-by 1000", "model.vocab=2000"},
        {PP "--num-layers-per-virtual-pipeline-stage 1", "plan.chunks=3"},
        {PP "--decoder-last-pipeline-num-layers 0", "plan.layout=4,4*2,0"},
        {PP "--pipeline-model-parallel-layout 'E|(tt|)*6L'", "plan.chunks=2"},
        {"[0]:  hidden_size ..... 64\n[0]:  num_attention_heads ... 8\n  num_layers ... 2\n"
         "  add_bias_linear ... False\n  bf16 ... True\n  fp8 ... None\n  swiglu ... False\n"
         "  padded_vocab_size ... 128\n  seq_length ... 16\n  world_size ... 4\n  num_experts ... "
         "[1]\n",
         "plan.gpus=4 training.precision=bf16 model.mlp=plain !model.bias !moe"},
    };
    assert_cases(CASES, G_N_ELEMENTS(CASES));
}

TEST(recipes_are_read)
{
    static const char *const CASES[][2] = {
        {SELECTIVE "--recompute-modules mlp layernorm unheard_of",
         "plan.recompute=modules plan.recompute-modules=layernorm+mlp"},
        {RUN "--recompute-modules mlp", "!plan.recompute !plan.recompute-modules"},
        {RUN "--cpu-offloading-num-layers 3", "plan.offload-layers=3"},
        {RUN "--optimizer-cpu-offload", "plan.offload-optimizer=true"},
        {RUN "--optimizer-cpu-offload --optimizer-offload-fraction 0", "!plan.offload-optimizer"},
        {RUN "--enable-cuda-graph", "software.cuda-graphs=layers"},
        {RUN "--external-cuda-graph --cuda-graph-scope attn", "software.cuda-graphs=layers"},
        {RUN "--enable-cuda-graph --cuda-graph-scope full_iteration", "software.cuda-graphs=step"},
        {RUN "--cuda-graph-impl transformer_engine", "software.cuda-graphs=layers"},
        {RUN "--cuda-graph-impl none --cuda-graph-modules attn", "!software.cuda-graphs"},
        {RUN "--fp8-format e4m3 --fp8-recipe delayed --fp8-param-gather",
         "training.fp8-recipe=tensor training.fp8-weights=true"},
        {RUN "--bf16 --fp8-recipe mxfp8", "!training.fp8-recipe"},
        {RUN "--optimizer dist_muon", "training.optimizer=muon plan.zero=1"},
        {RUN "--use-precision-aware-optimizer --exp-avg-dtype fp16", "!training.moment-precision"},
        {RUN "--cp-comm-type allgather", "plan.cp-exchange=allgather"},
        {RUN "--num-experts 4 --moe-token-dispatcher-type flex", "plan.dispatcher=deepep"},
        {RUN "--num-experts 4 --moe-flex-dispatcher-backend hybridep", "plan.dispatcher=allgather"},
        {PP "--mtp-num-layers 1", "plan.layout=3,3*2,3"},
        {PP "--mtp-num-layers 1 --pipeline-model-parallel-layout 'Et*2|(tt|)*5,m|L'",
         "plan.chunks=2 plan.layout=Et*2|(tt|)*5,|L"},
        {LOG " recompute_granularity ... selective\n recompute_modules ... ['moe_act', 'mlp']\n"
             " cuda_graph_impl ... local\n cuda_graph_modules ... [<CudaGraphModule.attn: 2>]\n"
             " fp4 ... e2m1\n fp4_param_gather ... True\n use_precision_aware_optimizer ... True\n"
             " exp_avg_dtype ... torch.bfloat16\n exp_avg_sq_dtype ... torch.bfloat16\n",
         "plan.recompute-modules=mlp+moe_act software.cuda-graphs=layers training.precision=fp4 "
         "training.fp8-weights=true training.moment-precision=bf16"},
        {LOG " optimizer ... muon\n use_distributed_optimizer ... False\n"
             " use_layer_wise_distributed_optimizer ... True\n",
         "training.optimizer=muon plan.zero=1"},
    };
    assert_cases(CASES, G_N_ELEMENTS(CASES));
}

TEST(scripts_are_followed)
{
    static const char *const SCRIPTS[] = {
        "A=2; B=$((A ** 3 / (1 + $A) + (A > 1 ? 2 : 0)))\n" RUN TP "$B",
        ": ${T:=4}\n" RUN "\\\n  " TP "\"${T}\" 2>&1 | tee log # " TP "8",
        "a=(\n --bf16 # don't\n)\na+=(\"" TP "${1:-4}\")\n" RUN "\"${a[@]}\" $EXTRA",
        "S=b\nif [ $S = a ]; then T=1\nelif [[ $S == b && -z $U ]]; then T=4\nelse T=2; fi\n" RUN TP
        "$T",
        "S=7B\ncase $S in\n 1B|3B) T=1;;\n 7*) T=4 ;;\n *) exit 1\nesac\n" RUN TP "$T",
        "if [ -f x ]; then T=4; else T=2; exit 1; fi\n" RUN TP "$T",
        "o='" TP "4'\n[ -d x ] && o=\"$o --load x\"\n" RUN "$o",
        "cat <<EOF > x\nit's (\nEOF\nc=\"" RUN "\n" TP "\\$T\"\necho $c\nT=`expr 2 \\* 2`\neval $c",
        "go() {\n local t=$1\n " RUN TP "$t\n}\ncd x && go 4",
        "D=\"$( cd \"$( dirname \"$0\" )\" && pwd )\"\nsrun bash -c 'T=4; " RUN TP "$T'",
        "T=4\nwhile [[ $# -gt 0 ]]; do T=$2; shift; done\nfor ((i=0;i<2;i++)); do\n:\ndone\n" RUN TP
        "$T",
        "#SBATCH -N 4\n#SBATCH --gres=gpu:h100:4 # each\nsrun python train.py " MODEL TP "4",
    };
    for (gsize i = 0; i < G_N_ELEMENTS(SCRIPTS); i++) {
        g_autofree char *result = imported("megatron", SCRIPTS[i], NULL, NULL);
        assert_lines(result, "plan.tp=4 plan.gpus=16");
    }
}

TEST(what_cannot_be_known_is_asked_for)
{
    static const char SCRIPT[] = "T=$(nproc)\nif [ $1 = y ]; then o=--swiglu; fi\n" RUN TP "$T $o";
    g_autofree char *refused = imported("megatron", SCRIPT, NULL, NULL);
    assert_contains(refused, "in:3: " TP "depends on $T");
    assert_contains(refused, "--set plan.tp=N");
    assert_contains(refused, "--swiglu depends on $1");
    assert_contains(refused, "--set model.mlp=");
    g_autofree char *supplied = imported("megatron", SCRIPT, "1=y", "plan.tp=2");
    assert_lines(supplied, "plan.tp=2 !model.mlp");
}

TEST(bad_scripts_are_refused)
{
    static const char *const CASES[][2] = {
        {"\na=\"b", "in:2: a closing \" is missing"},
        {"if true; then", "'fi' is missing"},
        {"fi", "not opened"},
        {"ls", "no command here"},
        {"f() { f; }; f", "limit"},
        {"f() { a=$a$a$a$a; }; g() { f;f;f;f;f;f; }; a=x; g;g;g;g", "limit"},
        {RUN TP "$((1 / 0))", "--set plan.tp"},
        {RUN TP "$((2 ** 62 * 4))", "--set plan.tp"},
        {RUN "--hybrid-layer-pattern '*-*-' --num-experts 8", "the hybrid pattern has no E"},
        {RUN TP "eight", "'eight', not a number"},
        {RUN TP "32", "not a multiple of tp x cp x pp = 32"},
        {RUN "--num-experts 4 --moe-layer-freq '[1]*99999999999'", "limit"},
        {RUN "--fine-grained-activation-offloading --optimizer soap --fp8-recipe mxfp8",
         "depend on them: --fine-grained-activation-offloading, --optimizer\n"},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(CASES); i++) {
        g_autofree char *result = imported("megatron", CASES[i][0], NULL, NULL);
        assert_contains(result, CASES[i][1]);
    }
}

/* With that argument, bash leaves 4 in each script's $T. */
TEST(arguments_are_passed_shifted_and_restored)
{
    static const char *const CASES[][2] = {
        {"1=4", "pause() { sleep $1; }; pause 2; T=${1:-8}"},
        {"1=2", "f() { T=${1:-4}; }; f"},
        {"1=2", "f() { :; }; f 8 8; T=${2:-4}"},
        {"2=4", "main() { T=$2; }; main \"$@\""},
        {"1=4", "g() { T=$2; }; f() { g \"$@\"; }; f 2 \"$@\""},
        {"2=4", "shift; T=$1"},
        {"3=4", "shift 2; T=$1"},
        {"1=2", "shift; T=${1:-4}"},
        {"1=4", "f() { shift; }; f 2 8; T=$1"},
        {"1=2", "f() { shift; T=\"$@\"; }; f 2 4"},
        {"1=2", "A=(2 4); f() { shift; T=$1; }; f \"${A[@]}\" 8"},
        {"1=2", "A='2 2'; f() { shift 2; T=$1; }; f $A 4 8"},
        {"1=2", "A='2 2'; f() { shift; T=$1; }; f \"$A\" 4"},
        {"1=2", "A=; f() { T=$1; }; f $A 4"},
        {"1=2", "A=; f() { T=$2; }; f \"$A\" 4"},
        {"3=4", "f() { T=$2; }; f \"${@:2}\""},
        {"1=2", "f() { T=${@:2}; }; f 8 4"},
        {"1=4", "while getopts v o; do :; done; shift $((OPTIND - 1)); T=$1"},
        {"1=-t4", "T=2; while [[ $# -gt 0 ]]; do case $1 in -t*) T=${1#-t};; esac; shift; done"},
        {"1=2", "f() { while (($#)); do case $1 in -t) T=$2; shift 2;; --) break;; *) shift;; "
                "esac; done; }; f -v -t 4 -- -t 8"},
        {"1=4", "until [ -z \"$1\" ]; do T=$1; shift; continue; T=2; done"},
        {"1=4", "P=(); while (($#)); do P+=(\"$1\"); shift; done; set -- \"${P[@]}\"; T=${1:-2}"},
        {"1=2", "f() { while true; do case $1 in -t) T=$2; shift 2;; -v) shift;; *) break;; esac; "
                "done; }; T=2; f -v -t 4 x"},
        {"1=4", "while (($#)); do P=\"$P $1\"; shift; done; eval set -- \"$P\"; T=${1:-2}"},
        {"1=4", "T=$1; until [ $T = 4 ]; do T=2; done"},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(CASES); i++) {
        g_autofree char *script = g_strconcat(CASES[i][1], "\n" RUN TP "$T", NULL);
        g_autofree char *result = imported("megatron", script, CASES[i][0], NULL);
        assert_lines(result, "plan.tp=4");
    }
}

TEST(what_a_loop_or_an_unknown_shift_may_change_is_asked_for)
{
    static const char *const SCRIPTS[] = {
        "T=$1; until [ $T = 4 ]; do T=4; done\n" RUN TP "$T",
        "shift $(nproc); T=$1\n" RUN TP "$T",
        "[ -f x ] && shift; T=$1\n" RUN TP "$T",
        "f() { while getopts t: o; do T=$OPTARG; done; }; T=2; f -t 4\n" RUN TP "$T",
        "T=2; while [ $# -gt 0 ]; do T=$1; done\n" RUN TP "$T",
    };
    for (gsize i = 0; i < G_N_ELEMENTS(SCRIPTS); i++) {
        g_autofree char *result = imported("megatron", SCRIPTS[i], "1=2", NULL);
        assert_contains(result, "--set plan.tp=N");
    }
}

TEST(a_script_names_its_loss)
{
#define FUSION "--cross-entropy-loss-fusion "
#define ENGINE "--cross-entropy-fusion-impl te"
    static const char *const CASES[][2] = {{RUN, "software.loss-kernel=plain"},
                                           {RUN ENGINE, "software.loss-kernel=plain"},
                                           {RUN FUSION, "software.loss-kernel=native"},
                                           {RUN FUSION ENGINE, "software.loss-kernel=te"}};
    for (gsize i = 0; i < G_N_ELEMENTS(CASES); i++) {
        g_autofree char *result = imported("megatron", CASES[i][0], NULL, NULL);
        assert_lines(result, CASES[i][1]);
    }
}

TEST(a_loss_that_is_not_modelled_has_a_note)
{
    g_autofree char *other =
        imported("megatron", RUN FUSION "--cross-entropy-fusion-impl linear", NULL, NULL);
    assert_contains(other, "neither native nor te");
}

TEST(only_earlier_releases_and_other_launchers_take_the_engines_loss)
{
#define ENGINES_JOB "workload=llama3-8b model.layers=2 plan.gpus=8 software.loss-kernel=te "
    g_autoptr(RyRun) today = run_of(ENGINES_JOB);
    g_autoptr(RyRun) before = run_of(ENGINES_JOB "software.release=2026-04");
    g_autoptr(RyRun) bridged = run_of(ENGINES_JOB "software.te-loss=true");
    assert_non_null(finding_of(today, "cannot-launch"));
    assert_null(finding_of(before, "cannot-launch"));
    assert_null(finding_of(bridged, "cannot-launch"));
}

TEST(the_emitted_loss_launches_and_holds_what_was_simulated)
{
    static const struct {
        const char *setting;
        gboolean is_fused, is_engines;
    } CASES[] = {{"software.loss-kernel=native", TRUE, FALSE},
                 {"software.loss-kernel=plain", FALSE, FALSE},
                 {"software.loss-kernel=te", FALSE, FALSE},
                 {"software.release=2026-04", TRUE, TRUE}};
    for (gsize i = 0; i < G_N_ELEMENTS(CASES); i++) {
        g_autofree char *command =
            g_strconcat("railyard run --workload llama3-8b --gpus 8 --emit megatron --set ",
                        CASES[i].setting, NULL);
        g_auto(Reply) reply = shell(command, 0);
        assert_int_equal(strstr(reply.out, "--cross-entropy-loss-fusion") != NULL,
                         CASES[i].is_fused);
        assert_int_equal(strstr(reply.out, ENGINE) != NULL, CASES[i].is_engines);
        assert_null(strstr(reply.out, "Cannot launch"));
        assert_null(strstr(reply.out, "another stack"));
    }
}

TEST(emitted_flags_import_as_the_same_plan)
{
    static const char *const PLANS[] = {
        "plan.tp=2 plan.pp=2 plan.chunks=2 plan.microbatch-group=4 plan.tp-overlap=true "
        "plan.moe-overlap=true plan.dispatcher=deepep plan.ep=2 plan.etp=1 training.precision=fp8 "
        "software.p2p-overlap=false",
        "plan.cp=2 plan.cp-exchange=alltoall plan.zero=2 plan.shard-size=4 plan.micro-batch=2 "
        "plan.dispatcher=allgather plan.recompute=full plan.bucket-size=1000000 "
        "training.gradient-precision=bf16",
        "plan.recompute=full plan.recompute-layers=3",
        ("plan.pp=2 plan.zero=0 plan.dp-overlap=false plan.recompute=selective "
         "software.selective=attention placement.order=tp-cp-ep-pp-dp training.precision=fp16"),
    };
    for (gsize i = 0; i < G_N_ELEMENTS(PLANS); i++) {
        g_autofree char *line =
            g_strdup_printf("railyard run --workload mixtral-8x7b --gpus 16 --emit megatron "
                            "$(printf -- '--set %%s ' %s) | grep -v '^#'",
                            PLANS[i]);
        g_auto(Reply) reply = shell(line, 0);
        g_autofree char *script = g_strconcat(RUN "--num-experts 8 ", reply.out, NULL);
        g_autofree char *result = imported("megatron", script, NULL, NULL);
        assert_lines(result, PLANS[i]);
    }
}

#define SHAPE                                                                                 \
    "torchrun --nnodes 2 --nproc_per_node=8 train.py --num-layers 6 --hidden-size 1024 "      \
    "--num-attention-heads 8 --vocab-size 8192 --swiglu --multi-latent-attention "            \
    "--num-experts 8 --moe-shared-expert-intermediate-size 512 --moe-layer-freq '[0]+[1]*5' " \
    "--mtp-num-layers 1 --seq-length 1024 --global-batch-size 64 --bf16 "

#define SETS "$(printf -- '--set %%s ' node.gpu=b200-sxm %s)"
#define FIGURES " --format json | grep -E '\"(step_time_s|peak_gib|reserved_gib)\"'"

/* As a workload the script gives no plan, so the first run has our own defaults, layout included.
 */
TEST(emitted_recipes_import_as_the_same_run)
{
    static const char *const RECIPES[] = {
        "plan.recompute=selective",
        "plan.recompute-modules=core_attn",
        "plan.recompute-modules=layernorm+mlp+moe_act+mla_up_proj+shared_experts plan.tp=2",
        "plan.recompute-modules=core_attn+moe plan.ep=4 plan.dispatcher=hybridep",
        "plan.offload-layers=2 plan.offload-optimizer=true",
        "plan.offload-optimizer=true training.precision=fp8 training.fp8-weights=true",
        "software.cuda-graphs=layers training.optimizer=muon",
        "software.cuda-graphs=step training.moment-precision=bf16",
        "training.precision=fp8 training.fp8-recipe=block",
        "training.precision=fp8 training.fp8-recipe=mx training.fp8-weights=true",
        "training.precision=fp4 training.fp8-weights=true training.gradient-precision=bf16",
        "plan.cp=2 plan.cp-exchange=allgather",
        "plan.pp=2",
        "plan.pp=2 plan.chunks=3",
        "plan.pp=4",
        "plan.pp=2 plan.layout=3,3",
    };
    scratch_file("shape.sh", SHAPE);
    for (gsize i = 0; i < G_N_ELEMENTS(RECIPES); i++) {
        g_autofree char *run = g_strdup_printf(
            "railyard run --workload shape.sh --gpus 16 --set software.dropout=true " SETS,
            RECIPES[i]);
        g_autofree char *line = g_strconcat(run, FIGURES, NULL);
        g_auto(Reply) direct = shell(line, 0);
        g_autofree char *again =
            g_strconcat("{ cat shape.sh; ", run, " --emit megatron | grep -v '^#'; } > whole.sh\n",
                        "railyard run whole.sh --set node.gpu=b200-sxm" FIGURES, NULL);
        g_auto(Reply) reread = shell(again, 0);
        if (!g_str_equal(direct.out, reread.out))
            fail_msg("%s:\n%sbecame\n%s", RECIPES[i], direct.out, reread.out);
    }
}

TEST(what_megatron_cannot_do_has_a_caveat)
{
    static const char *const CASES[][2] = {
        {"plan.recompute=per-op", "# Cannot launch: The stack has no plan.recompute=per-op"},
        {"plan.pp=2 plan.schedule=dualpipe-v", "the same stages under interleaved 1F1B"},
        {"plan.pp=2 plan.offload-layers=2", "Megatron refuses to offload activations in a pipe"},
        {"plan.offload-optimizer=true training.moment-precision=bf16", "offloaded moments in fp32"},
        {"plan.zero=3", "# Set CUDA_DEVICE_MAX_CONNECTIONS=32 in the environment."},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(CASES); i++) {
        g_autofree char *line = g_strdup_printf(
            "railyard run --workload llama3-8b --gpus 8 --emit megatron " SETS, CASES[i][0]);
        g_auto(Reply) reply = shell(line, 0);
        assert_contains(reply.out, CASES[i][1]);
    }
}

TEST(variables_are_only_for_a_script)
{
    g_autofree char *log = imported("megatron", LOG, "A=1", NULL);
    assert_contains(log, "refused: in: --env is for a launch script");
    g_autofree char *script = imported("megatron", RUN, "A=1", NULL);
    assert_null(strstr(script, "--env"));
    for (guint i = 0; ry_importer_at(i); i++) {
        g_autofree char *other = imported(ry_importer_at(i)->name, RUN, "A=1", NULL);
        assert_int_equal(strstr(other, "refused: --env is for a launch script") == NULL,
                         g_str_equal(ry_importer_at(i)->name, "megatron") ||
                             g_str_equal(ry_importer_at(i)->name, "nemo") ||
                             g_str_equal(ry_importer_at(i)->name, "torchtitan"));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(flags_and_their_absence_mean_what_they_do_to_megatron),
        cmocka_unit_test(recipes_are_read),
        cmocka_unit_test(scripts_are_followed),
        cmocka_unit_test(what_cannot_be_known_is_asked_for),
        cmocka_unit_test(bad_scripts_are_refused),
        cmocka_unit_test(arguments_are_passed_shifted_and_restored),
        cmocka_unit_test(what_a_loop_or_an_unknown_shift_may_change_is_asked_for),
        cmocka_unit_test(a_script_names_its_loss),
        cmocka_unit_test(a_loss_that_is_not_modelled_has_a_note),
        cmocka_unit_test(only_earlier_releases_and_other_launchers_take_the_engines_loss),
        cmocka_unit_test(the_emitted_loss_launches_and_holds_what_was_simulated),
        cmocka_unit_test(emitted_flags_import_as_the_same_plan),
        cmocka_unit_test(emitted_recipes_import_as_the_same_run),
        cmocka_unit_test(what_megatron_cannot_do_has_a_caveat),
        cmocka_unit_test(variables_are_only_for_a_script),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
