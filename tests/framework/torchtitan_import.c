/* Users' own torchtitan command lines. */
#include "models/imported.h"

#define TRAIN "torchrun --nnodes 4 --nproc_per_node 8 -m torchtitan.train "
#define LLAMA TRAIN "--module llama3 --config llama3_8b \\\n"
#define PIPE \
    LLAMA "--parallelism.pipeline_parallel_degree 4 --parallelism.num_pp_microbatches 8 \\\n"
#define INTERLEAVED "--parallelism.pipeline_parallel_schedule Interleaved1F1B "
#define TOML "CONFIG_FILE=./train_configs/llama3_70b.toml NGPU=32 ./run_train.sh "

static void check_all(const char *const (*cases)[2], gsize count)
{
    for (gsize i = 0; i < count; i++) {
        assert_string_equal(ry_importer_recognise(cases[i][0])->name, "torchtitan");
        g_autofree char *result = imported("torchtitan", cases[i][0], NULL, NULL);
        assert_lines(result, cases[i][1]);
    }
}

TEST(flags_lie_over_the_configuration)
{
    static const char *const CASES[][2] = {
        {LLAMA, "workload.name=llama3-8b plan.gpus=32 training.global-batch=32 plan.zero=3 "
                "plan.recompute=per-op software.profile=torchtitan software.compile=false "
                "software.cuda-graphs=step placement.order=tp-cp-ep-dp-pp"},
        /* Two sequences on each of 32 / 8 replicas. */
        {TRAIN "--module=llama3 --config=llama3_405b",
         "plan.tp=8 plan.tp-overlap=true training.precision=fp8 training.global-batch=8"},
        {TRAIN "--module llama3 --config llama3_405b --compile.no-enable-async-tensor-parallel "
               "--parallelism.no-enable-sequence-parallel activation-checkpoint:none",
         "plan.tp-overlap=false plan.sequence-parallel=false plan.recompute=none"},
        {TRAIN "--module deepseek_v3 --config deepseek_v3_16b",
         "plan.ep=8 plan.etp=1 software.compile=false software.fused-loss=always !plan.schedule"},
        {"NGPU=4 MODULE=qwen3 CONFIG=qwen3_14b ./run_train.sh --compile.enable "
         "--training.max-context-length 2_048",
         "plan.gpus=4 model.hidden=5120 plan.micro-batch=8 software.compile=true"},
        {LLAMA "--parallelism.data_parallel_replicate_degree 4 "
               "--parallelism.context_parallel_degree 2",
         "plan.shard-size=8 plan.cp-exchange=allgather training.global-batch=16"},
        {LLAMA "--parallelism.data_parallel_replicate_degree 32 "
               "--parallelism.data_parallel_shard_degree 1",
         "plan.zero=3 plan.shard-size=1"},
        {LLAMA "--parallelism.data_parallel_replicate_degree 32 "
               "--parallelism.data_parallel_shard_degree 1 "
               "--parallelism.fsdp_reshard_after_forward never",
         "plan.zero=0 !plan.shard-size"},
        {LLAMA
         "--parallelism.data_parallel_replicate_degree 32 --training.num_tokens_per_train_step "
         "524288 --parallelism.data_parallel_shard_degree 1",
         "plan.zero=3 plan.shard-size=1 training.global-batch=64"},
        {"python -m torchtitan.train --module llama3 --config llama3_70b "
         "--parallelism.data_parallel_shard_degree 16",
         "plan.gpus=128"},
    };
    check_all(CASES, G_N_ELEMENTS(CASES));
}

TEST(stages_are_cut_as_torchtitan_cuts_them)
{
    static const char *const CASES[][2] = {
        /* 34 slots are 9, 9, 8 and 8, and the ends give one each to the embedding and the output.
         */
        {PIPE, "plan.layout=8,9,8,7 plan.zero=2 training.global-batch=64"},
        {PIPE INTERLEAVED, "plan.chunks=2 plan.layout=4,5,4,4,4,4,4,3"},
        {PIPE INTERLEAVED "--parallelism.pipeline_parallel_layers_per_stage 3",
         "plan.chunks=3 plan.layout=2,3,3,3,3,3,3,3,3,3,2,1"},
        {PIPE INTERLEAVED "--parallelism.num_pp_microbatches 10", "plan.microbatch-group=5"},
        {PIPE "--parallelism.fsdp_reshard_after_forward always", "plan.zero=2"},
    };
    check_all(CASES, G_N_ELEMENTS(CASES));
}

TEST(earlier_spellings_are_read)
{
    static const char *const CASES[][2] = {
        {TOML, "workload.name=llama3-70b plan.micro-batch=8 software.cuda-graphs=none"},
        {TOML "--parallelism.pipeline_parallel_degree 2 --training.local_batch_size 16 "
              "--parallelism.pipeline_parallel_microbatch_size 2 --model.converters float8",
         "plan.micro-batch=2 training.global-batch=32 training.precision=fp8"},
        {TOML
         "--training.batch_size 8 --experimental.pipeline_parallel_degree 2 --training.compile "
         "--training.tensor_parallel_degree 4 --float8.enable_float8_linear",
         "plan.tp=4 plan.micro-batch=4 software.compile=true training.precision=fp8"},
        {TOML
         "--activation_checkpoint.mode selective --activation_checkpoint.selective_ac_option 2",
         "plan.recompute=full plan.recompute-layers=40"},
        {TRAIN "--job.config_file mine.toml --model.name qwen3 --model.flavor 235B-A22B "
               "--training.seq_len 4096 --training.global_batch_size 512 "
               "--parallelism.expert_parallel_degree 16",
         "workload.name=qwen3-235b-a22b plan.ep=16 training.global-batch=512"},
    };
    check_all(CASES, G_N_ELEMENTS(CASES));
}

TEST(what_is_not_modelled_is_named)
{
    static const char *const CASES[][2] = {
        {LLAMA "--training.dtype bfloat16 --training.steps 9 --checkpoint.enable --nonsense",
         "depend on them: --nonsense, --training.dtype\n"},
        {PIPE "--parallelism.pipeline_parallel_schedule LoopedBFS", "is taken as interleaved"},
        {PIPE "--training.num_tokens_per_train_step 1048576", "drains 2 times"},
        {PIPE "--training.num_tokens_per_train_step 1048576", "software.static-receives=false"},
        {LLAMA "activation-checkpoint:memory-budget", "is taken as per-op"},
        {TOML, "the TOML file is not read"},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(CASES); i++) {
        g_autofree char *result = imported("torchtitan", CASES[i][0], NULL, NULL);
        assert_contains(result, CASES[i][1]);
        assert_null(strstr(result, "refused: "));
    }
}

TEST(bad_input_says_where_and_what_would_be_right)
{
    static const char *const CASES[][2] = {
        {"echo hello", "in:1: no command here has torchtitan's flags"},
        {"\n" TRAIN "--module llama3 --config llama3_8c",
         "in:2: the model of --config 'llama3_8c' is not known; did you mean 'llama3_8b'?"},
        {TRAIN "--module mine --config llama3_8b", "--set model.name=llama3-8b"},
        {LLAMA "--model.flavor 9B", "in:2: the model of --model.flavor '9B' is not known"},
        {LLAMA "--parallelism.tensor_parallel_degree two",
         "in:2: --parallelism.tensor-parallel-degree is 'two', not a whole number from 1"},
        {LLAMA "--parallelism.data_parallel_shard_degree 0", "is '0', not -1 or a whole number"},
        {LLAMA "--parallelism.tensor_parallel_degree $TP", "depends on $TP"},
        {LLAMA "--parallelism.data_parallel_shard_degree 8",
         "in:1: the launcher starts 32 GPUs, but the degrees need 8"},
        {LLAMA "--parallelism.tensor_parallel_degree 3", "need a multiple of 3"},
        {"python -m torchtitan.train --module llama3 --config llama3_8b", "--set plan.gpus=N"},
        {LLAMA "--training.num_tokens_per_microbatch_per_dp_rank 9000",
         "in:2: 9000 tokens in a microbatch are not whole sequences of 8192"},
        {LLAMA "--training.num_tokens_per_train_step 81920", "10 sequences is not a multiple of"},
        {LLAMA "activation-checkpoint:some",
         "in:2: --activation-checkpoint.mode is 'some', not none"},
        {PIPE "--parallelism.pipeline_parallel_schedule 2F2B", "in:3: --parallelism.pipeline-"},
        {PIPE "--parallelism.pipeline_parallel_layers_per_stage 5",
         "in:3: that makes 7 stages, but 1f1b on 4 ranks needs 4"},
        {PIPE "--parallelism.pipeline_parallel_last_stage_less_layers 20",
         "in:3: 32 layers are too"},
        {TOML "--parallelism.pipeline_parallel_degree 2 "
              "--parallelism.pipeline_parallel_microbatch_size 3",
         "8 sequences do not make equal microbatches"},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(CASES); i++) {
        g_autofree char *result = imported("torchtitan", CASES[i][0], NULL, NULL);
        assert_contains(result, "refused: in");
        assert_contains(result, CASES[i][1]);
    }
}

TEST(the_user_supplies_what_the_script_lacks)
{
    g_autofree char *named =
        imported("torchtitan", TRAIN "--module mine --config big", NULL, "model.name=llama3-70b");
    assert_lines(named, "model.layers=80 training.seq=2048 plan.micro-batch=8");
    g_autofree char *replaced = imported("torchtitan", LLAMA, NULL, "model.name=llama3-70b");
    assert_lines(replaced, "model.layers=80");
    g_autofree char *variable =
        imported("torchtitan", LLAMA "--parallelism.tensor_parallel_degree $TP", "TP=4", NULL);
    assert_lines(variable, "plan.tp=4 training.global-batch=8");
    g_autofree char *deeper = imported("torchtitan", PIPE, NULL, "plan.pp=2");
    assert_lines(deeper, "plan.layout=16,16 training.global-batch=128");
}

TEST(a_toml_file_says_what_its_flags_would)
{
#define FILE_START "[model]\nname = \"llama3\"\nflavor = '8B' # or 70B\n\n[parallelism]\n"
    static const char *const CASES[][2] = {
        {FILE_START
         "data_parallel_shard_degree = 4\ntensor_parallel_degree = 2\n[training]\n"
         "seq_len = 8_192\nlocal_batch_size = 1\n[compile]\nenable = false\n"
         "components = [\n \"model\", # all\n]\n[activation_checkpoint]\nmode = \"full\"",
         "plan.gpus=8 plan.tp=2 training.seq=8192 training.global-batch=4 plan.recompute=full "
         "software.compile=false"},
        /* With no word on it, every other layer is recomputed. */
        {FILE_START "data_parallel_shard_degree = 8\n",
         "plan.recompute=full plan.recompute-layers=16"},
    };
    check_all(CASES, G_N_ELEMENTS(CASES));
    g_autofree char *bad =
        imported("torchtitan", FILE_START "tensor_parallel_degree = x\n", NULL, "plan.gpus=8");
    assert_contains(bad, "in:6: --parallelism.tensor-parallel-degree is 'x'");
    g_autofree char *torn = imported("torchtitan", FILE_START "a = [1,\n", NULL, NULL);
    assert_contains(torn, "in:6: expected a heading");
}

TEST(a_flag_that_reshapes_the_model_is_refused)
{
    g_autofree char *result = imported("torchtitan", LLAMA "--model.n_layers 4", NULL, NULL);
    assert_contains(result, "refused: in:2: --model.n-layers changes the model");
}

TEST(a_megatron_script_of_the_same_name_is_megatrons)
{
    assert_string_equal(
        ry_importer_recognise("# not torchtitan.train\n./run_train.sh --num-layers 2")->name,
        "megatron");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(flags_lie_over_the_configuration),
        cmocka_unit_test(stages_are_cut_as_torchtitan_cuts_them),
        cmocka_unit_test(earlier_spellings_are_read),
        cmocka_unit_test(what_is_not_modelled_is_named),
        cmocka_unit_test(bad_input_says_where_and_what_would_be_right),
        cmocka_unit_test(the_user_supplies_what_the_script_lacks),
        cmocka_unit_test(a_toml_file_says_what_its_flags_would),
        cmocka_unit_test(a_flag_that_reshapes_the_model_is_refused),
        cmocka_unit_test(a_megatron_script_of_the_same_name_is_megatrons),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
