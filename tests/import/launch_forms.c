/* The forms that Megatron's flags come in, besides a plain script. */
#include "models/imported.h"

#define SHAPE "--num-layers 4 --hidden-size 256 --num-attention-heads 4 --seq-length 512 "
#define FLAGS SHAPE "--vocab-size 1024 --bf16"
#define KEYS                                                                \
    "  --num-layers: 4\n  --hidden-size: 256\n  --num-attention-heads: 4\n" \
    "  --seq-length: 512\n  --vocab-size: 1024\n"
#define RUN "srun python pretrain_gpt.py " FLAGS
#define TORCHRUN(gpus) "srun torchrun --nnodes 2 --nproc_per_node " gpus " pretrain_gpt.py " FLAGS
#define TP " --tensor-model-parallel-size "
#define READ "model.layers=4 model.hidden=256 training.seq=512 "

static void check_all(const char *const (*cases)[2], gsize count, const char *set)
{
    for (gsize i = 0; i < count; i++) {
        assert_string_equal(ry_importer_recognise(cases[i][0])->name, "megatron");
        g_autofree char *result = imported("megatron", cases[i][0], NULL, set);
        if (g_str_has_prefix(cases[i][1], "in:"))
            assert_contains(result, cases[i][1]);
        else
            assert_lines(result, cases[i][1]);
    }
}

TEST(flags_are_read_from_yaml)
{
    static const char *const CASES[][2] = {
        {"MODEL_ARGS:\n" KEYS "  --bf16: true\n  --swiglu: false\n  --sequence-parallel:\n",
         READ "training.precision=bf16 model.mlp=plain !plan.sequence-parallel"},
        {KEYS, READ "training.precision=fp32"},
        {"ENV_VARS:\n  TP: 2\nMODEL_ARGS:\n" KEYS "  --tensor-model-parallel-size: ${TP}\n"
         "  --micro-batch-size: ${MBS:-3}\n  --save: ${OUT}/run\n",
         "plan.tp=2 plan.micro-batch=3"},
        {"BASE: &base\n" KEYS "MODEL_ARGS:\n  --num-layers: 6\n  <<: *base\n"
         "MODEL_ARGS_2:\n  --num-layers: 8\n",
         "model.layers=6 model.hidden=256"},
        {"MODEL_ARGS:\n" KEYS "  --recompute-granularity: selective\n"
         "  --recompute-modules: \"[mlp moe_act]\"\n  --num-experts: 4\n"
         "  --moe-layer-freq: ([0]*1+[1]*3)\n",
         "plan.recompute-modules=mlp+moe_act moe.dense-layers=1"},
        {"language_model:\n  num_layers: 4\n  hidden_size: 256\n  num_attention_heads: 4\n"
         "  num_query_groups: 2\n  activation_func: swiglu\n  add_bias_linear: False\n"
         "model_parallel:\n  tensor_model_parallel_size: 2\nseq_length: 512\nvocab_size: 1024\n",
         READ "model.kv-heads=2 plan.tp=2 !model.mlp !model.bias"},
        {"MODEL_ARGS:\n" KEYS "  --tensor-model-parallel-size: ${TP}\n",
         "in:7: --tensor-model-parallel-size depends on $TP"},
        {"MODEL_ARGS:\n" KEYS "  --bf16: [\n", "in:8: this is not valid YAML"},
        {"MODEL_ARGS: &own\n" KEYS "  <<: *own\n", "in:1: with its aliases"},
    };
    check_all(CASES, G_N_ELEMENTS(CASES), "plan.gpus=8");
}

TEST(aliases_cannot_multiply_the_work)
{
    g_autoptr(GString) text = g_string_new("MODEL_ARGS:\n" KEYS "a0: &a0 [x, x]\n");
    for (guint i = 1; i < 30; i++)
        g_string_append_printf(text, "a%u: &a%u [*a%u, *a%u]\n", i, i, i - 1, i - 1);
    g_autofree char *result = imported("megatron", text->str, NULL, NULL);
    assert_contains(result, "past the limit");
}

TEST(a_file_may_hold_only_the_flags)
{
    static const char *const CASES[][2] = {
        {"MODEL=(" SHAPE ")\nexport REST=\"--vocab-size 1024 --swiglu\"\n", READ "!model.mlp"},
        {"A=\"" FLAGS "\"\nALL=\"$A --micro-batch-size 2\"\n", READ "plan.micro-batch=2"},
        {"--num-layers 4\n--hidden-size 256\n--num-attention-heads=4\n--seq-length 512\n"
         "--vocab-size 1024\n",
         READ "model.heads=4"},
        {"args:\n  - pretrain_gpt.py\n  - --num-layers=4\n  - --hidden-size\n  - \"256\"\n"
         "  - --num-attention-heads=4\n  - --seq-length=512\n  - --vocab-size=1024\n",
         READ "model.heads=4"},
        {"SMALL=\"" FLAGS "\"\nLARGE=\"--num-layers 8\"\n", "in:1: no command here uses"},
        {"source model.sh\npython pretrain_gpt.py $MODEL_ARGS --micro-batch-size 1\n",
         "in: note: files that the script sources are not read"},
    };
    check_all(CASES, G_N_ELEMENTS(CASES), "plan.gpus=8");
}

TEST(a_here_document_is_followed_if_it_is_run)
{
    static const char *const CASES[][2] = {
        {"N=3\nsbatch <<END\n#SBATCH --nodes=$N\n#SBATCH --gres=gpu:4\n" RUN "\nEND\n",
         READ "plan.gpus=12"},
        /* The command line beats the directives, and the job sees the result. */
        {"cat <<-'END' | sbatch -N 2\n\t#SBATCH -N 5\n"
         "\ttorchrun --nnodes $SLURM_NNODES --nproc_per_node 4 pretrain_gpt.py " FLAGS "\n\tEND\n",
         "plan.gpus=8"},
        {"L=6\ncat >job.sh <<END\n#SBATCH -N 2 --ntasks-per-node=8\nTP=2\nEND\nL=8\n"
         "cat >>job.sh <<END\n" RUN " --num-layers $L --tensor-model-parallel-size \\$TP\nEND\n"
         "sbatch ./job.sh\n",
         "plan.gpus=16 plan.tp=2 model.layers=8"},
        {"ID=$(sbatch --parsable <<END\n#SBATCH -N 2 --gres=gpu:2\n" RUN "\nEND\n)\necho $ID\n",
         READ "plan.gpus=4"},
        {"read -r -d '' A <<END\n" FLAGS "\nEND\nB=$(cat <<END\n--micro-batch-size 2\nEND\n)\n"
         "torchrun --nproc_per_node 2 pretrain_gpt.py $A $B\n",
         READ "plan.micro-batch=2"},
        {"cat <<END\nusage: " RUN " --num-layers 9 --micro-batch-size 1 ${\nEND\n"
         "if false; then sbatch <<END\n" RUN " --num-layers 7\nEND\nfi\n"
         "torchrun --nproc_per_node 2 pretrain_gpt.py " FLAGS,
         READ "plan.gpus=2"},
        {"cat >a <<END\nbash a\nEND\nbash a\n" RUN, "in:4: nesting is past the limit"},
    };
    check_all(CASES, G_N_ELEMENTS(CASES), NULL);
}

TEST(a_values_text_can_be_changed)
{
    static const char *const CASES[][2] = {
        {"F=conf/tp2.x.yaml; B=$(basename $F); S=${B%%.*}; U=${S^^}; N=${F//[a-z]/}\n" RUN
         " --tensor-model-parallel-size ${U#TP} --micro-batch-size $(echo ${S/tp/1})",
         "plan.tp=2 plan.micro-batch=12"},
    };
    check_all(CASES, G_N_ELEMENTS(CASES), "plan.gpus=8");
}

TEST(only_gpus_are_counted_as_gpus)
{
    static const char *const CASES[][2] = {
        {"#SBATCH -N 2 --gres=gpu:a100:4,nvme:100\n" RUN, "plan.gpus=8"},
        {"#SBATCH -N2 --gres=lscratch:100 --gpus=16\n" RUN, "plan.gpus=16"},
        {"#SBATCH -N 4 --gres=gpu:8\nsrun -N2 python pretrain_gpt.py " FLAGS, "plan.gpus=16"},
        {"#SBATCH -N 2 --ntasks-per-node=1\n" RUN, "plan.gpus=2"},
        {"#SBATCH -N 2 --ntasks-per-node=1 --gpus-per-task=8\n" TORCHRUN("$SLURM_GPUS_ON_NODE"),
         "plan.gpus=16"},
        {"#SBATCH -N 2 -n 2 --gpus-per-task=4\n" TORCHRUN("gpu"), "plan.gpus=8"},
        {"#SBATCH -N 2 --ntasks-per-node=1 --exclusive\n" TORCHRUN("gpu"),
         "in: the launcher's number of GPUs is not stated"},
#define NODES "#SBATCH -N 4 --gres=gpu:8\n"
        {NODES "srun numactl -N1 -m 1 nice -n 10 python pretrain_gpt.py " FLAGS, "plan.gpus=32"},
        {NODES "srun -n4 ./launch.sh " FLAGS, "plan.gpus=32"},
        {NODES "srun --ntasks-per-node=1 ./launch.sh " FLAGS, "plan.gpus=32"},
        {NODES "srun --ntasks-per-node=4 ./launch.sh " FLAGS, "plan.gpus=16"},
        {NODES "srun -n8 ./launch.sh " FLAGS, "plan.gpus=8"},
        {"#SBATCH -N 4 --ntasks=32\n" RUN, "plan.gpus=32"},
        {"#SBATCH --ntasks=8 --gpus-per-task=2\n" RUN, "plan.gpus=16"},
        {"#SBATCH -G 32\n" RUN, "plan.gpus=32"},
        {NODES "mpirun -N 8 python pretrain_gpt.py " FLAGS, "plan.gpus=32"},
        {NODES "mpirun -np 8 -N 8 python pretrain_gpt.py " FLAGS, "plan.gpus=8"},
        {"salloc -N 4 --gpus-per-node 8 mpirun python pretrain_gpt.py " FLAGS, "plan.gpus=32"},
        {"if [ -z \"$SLURM_JOB_ID\" ]; then sbatch <<END\n" NODES RUN "\nEND\nfi\n",
         "plan.gpus=32"},
        {NODES "mpiexec --npernode 2 python pretrain_gpt.py " FLAGS, "plan.gpus=8"},
#define ON_NODES(count) "torchrun --nnodes " count " --nproc_per_node 8 pretrain_gpt.py " FLAGS
        {NODES "if [ -n \"$SLURM_JOB_ID\" ]; then N=$SLURM_NNODES; else N=1; fi\n" ON_NODES("$N"),
         "plan.gpus=32"},
        {"#SBATCH -N 4 --ntasks-per-node=1\n" ON_NODES("${SLURM_NTASKS:-1}"), "plan.gpus=32"},
        {"#SBATCH -N 4 --ntasks=4\n" RUN, "in: the launcher's number of GPUs is not stated"},
        {NODES "deepspeed --num_gpus 8 -H hosts pretrain_gpt.py " FLAGS, "plan.gpus=32"},
        {"deepspeed --hostfile hosts --num_gpus 8 pretrain_gpt.py " FLAGS,
         "in: the launcher's number of GPUs is not stated"},
    };
    check_all(CASES, G_N_ELEMENTS(CASES), NULL);
}

TEST(a_variable_has_the_value_that_a_shell_would_give_it)
{
    static const char *const CASES[][2] = {
        {"T=2; ((T *= 1 + 1))\n" RUN TP "$T", "plan.tp=4"},
        {"T=1; ((T++)); (( ++T )); let T+=2 'T = T - 1'; ((T == 9))\n" RUN TP "$T", "plan.tp=4"},
        {"T=2; let T=T*$(nproc)\n" RUN TP "$T", "in:2: --tensor-model-parallel-size depends on $T"},
        {"T=2; ((T <<= 1))\n" RUN TP "$T", "in:2: --tensor-model-parallel-size depends on $T"},
        {"T=2; ((A = 1, T = 4))\n" RUN TP "$T", "in:2: --tensor-model-parallel-size depends on $T"},
        {"T=1; ((A = T++))\n" RUN TP "$T", "in:2: --tensor-model-parallel-size depends on $T"},
        {"T=2; : $((T += 2)); ((T <= 1 || T != 2))\n" RUN TP "$T", "plan.tp=4"},
        {"T=2; f() { local T; U=${T:-4}; }; f\n" RUN TP "$U", "plan.tp=4"},
        {"T=4; M=1; f() { declare T=2; declare -g M=2; }; f\n" RUN TP "$T --micro-batch-size $M",
         "plan.tp=4 plan.micro-batch=2"},
        {"T=4; (T=2; cd x)\n" RUN TP "$T", "plan.tp=4"},
        {"f() { if [ $1 = a ]; then T=4; return; fi; T=2; }; f a\n" RUN TP "$T", "plan.tp=4"},
        {"f() { [ $1 = a ] && return; T=4; }; T=2; f b\n" RUN TP "$T", "plan.tp=4"},
        {"g() { return; }; f() { g; T=4; return; for i in 1; do :; done; T=2; }; f\n" RUN TP "$T",
         "plan.tp=4"},
        {"f() { T=4; [ -f x ] && return; T=2; }; f\n" RUN TP "$T",
         "in:2: --tensor-model-parallel-size depends on $T"},
        {"T=0; for n in $(hosts); do T=$((T + 1)); done\n" RUN TP "$T",
         "in:2: --tensor-model-parallel-size depends on $T"},
        {"T=2; for n in a b; do T=4; break; T=8; done\n" RUN TP "$T", "plan.tp=4"},
        {"T=2; for n in a; do [ -f x ] && continue; T=4; done\n" RUN TP "$T",
         "in:2: --tensor-model-parallel-size depends on $T"},
        {"T=4; T=2 python convert.py\n" RUN TP "$T", "plan.tp=4"},
        {"f() { " RUN TP "$T; }; T=2; T=4 f", "plan.tp=4"},
        {"T=2; read T P <<< '4 2'\n" RUN TP "$T",
         "in:2: --tensor-model-parallel-size depends on $T"},
        {"T=(2 2); T[0]=4\n" RUN TP "${T[0]}", "plan.tp=4"},
        {"T=(2 2); T[$(rank)]=4; T[k]=4\n" RUN TP "${T[0]}",
         "in:2: --tensor-model-parallel-size depends on $T"},
        {"A=(" TP "4 --lr 1); A[3]=2; A[k]=2\n" RUN " ${A[@]}", "plan.tp=4"},
        {"f() { [ -d x ] || return 1; [ -z \"$D\" ] && return 2; T=4; }; f\n" RUN TP "$T",
         "plan.tp=4"},
        {"T=4 bash <<'END'\n" RUN TP "${T:-1}\nEND\n", "plan.tp=4"},
        {"A='" TP "4'; for a in \"$@\"; do A=\"$A $a\"; done\n" RUN " $A", "plan.tp=4"},
        {"T=4; f() { local T=2 U; U=2; M=$T; }; f\n" RUN TP "$T --micro-batch-size $M${U:-0}",
         "plan.tp=4 plan.micro-batch=20"},
    };
    check_all(CASES, G_N_ELEMENTS(CASES), "plan.gpus=8");
}

TEST(a_pasted_script_loses_no_flag_in_silence)
{
    static const char *const CASES[][2] = {
        {RUN "\u00a0--tensor-model-parallel-size\u00a0"
             "4",
         "plan.tp=4"},
        {RUN " \u2013tensor-model-parallel-size 4", "plan.tp=4"},
        {"python pretrain_gpt.py \u2013num-layers 4 \u2013hidden-size 256 "
         "\u2013num-attention-heads 4 \u2013seq-length 512 \u2013vocab-size 1024 \u2013bf16",
         READ "training.precision=bf16"},
        {"  # railyard: placement.policy=aligned\n  " RUN, "placement.policy=aligned"},
        {RUN " \\\n# --swiglu \\\n" TP "4",
         "in: note: lines of flags that a comment or a missing \\ cuts off from their command are "
         "not read (1): --tensor-model-parallel-size\n"},
        {RUN " --num-experts 4 --moe-token-dispatcher-type all2all",
         "in: note: not modelled, though time or memory depend on them: "
         "--moe-token-dispatcher-type"},
    };
    check_all(CASES, G_N_ELEMENTS(CASES), "plan.gpus=8");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(flags_are_read_from_yaml),
        cmocka_unit_test(aliases_cannot_multiply_the_work),
        cmocka_unit_test(a_file_may_hold_only_the_flags),
        cmocka_unit_test(a_here_document_is_followed_if_it_is_run),
        cmocka_unit_test(a_values_text_can_be_changed),
        cmocka_unit_test(only_gpus_are_counted_as_gpus),
        cmocka_unit_test(a_variable_has_the_value_that_a_shell_would_give_it),
        cmocka_unit_test(a_pasted_script_loses_no_flag_in_silence),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
