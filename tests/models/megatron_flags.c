/* Every flag of Megatron is read, harmless, named in a note or refused. */
#include "cli/shell.h"
#include "launches.h"

#define HALF RUN "--bf16 --cross-entropy-loss-fusion "
#define EXPERTS HALF "--num-experts 4 "
#define DEEPSPEED RUN "--fp16 --deepspeed "
#define STAGES HALF "--pipeline-model-parallel-size 2 "
#define HALF_LOG LOG " bf16 ... True\n"
#define LONG HALF "--seq-length 32768 "
#define FP32_PATTERNS "param-name-patterns-for-fp32-local-accumulation"
#define LOGGED_PATTERNS " ddp_param_name_patterns_for_fp32_local_accumulation  "
#define NOTED "depend on them: "
#define UNKNOWN "taken to change nothing: "

/* Each case is a text, and a part of its notes or its refusal. */
static void assert_said(const char *const (*cases)[2], gsize count)
{
    for (gsize i = 0; i < count; i++) {
        g_autofree char *result = imported("megatron", cases[i][0], NULL, NULL);
        assert_contains(result, cases[i][1]);
    }
}

TEST(other_architectures_are_refused_with_the_cause)
{
    static const char *const CASES[][2] = {
        {HALF "\\\n--enable-mhc-connections", "refused: in:2: --enable-mhc-connections makes sev"},
        {HALF "--heterogeneous-layers-config-path a", "each layer a shape of its own"},
        {HALF "--mtp-num-layers 2 --mtp-use-repeated-layer", "share their weights"},
        {HALF "--spec my.layers build", "--spec my.layers builds the layers by Python code"},
        {HALF "--position-embedding-type relative", "an encoder and a decoder"},
        {HALF "--vision-model-type clip", "multimodal"},
        {HALF "--vocab-file vocab.txt", "tokenizer of an encoder"},
        {HALF "--num-shared-experts 2", "its name says that it shapes the model"},
        {HALF "--geglu", "--geglu is no flag of Megatron's"},
        {HALF "--attention-head-type multiquery", "its name says that it shapes the model"},
        {"python pretrain_bert.py " MODEL, "in:1: pretrain_bert.py trains an encoder"},
        {"python -m examples.offline_inference " MODEL, "generates text"},
        {"python tools/run_hybrid_text_generation_server.py " MODEL, "generates text"},
        {"python x.py --hidden-size 8 --decoder-num-layers 2", "an encoder and a decoder"},
        {LOG " tokenizer_type ... BertWordPieceCase\n", "in:7: --tokenizer-type BertWordPieceCase"},
        {"MODEL_ARGS:\n  trainer.strategy.sequence_parallel: True\n", "in:2: these keys override"},
        {DEEPSPEED "--num-experts 4 4 8", "different numbers of experts, 4 and 8"},
        {EXPERTS "--moe-layer-freq [0,1,1]", "lists 3 layers, and not the model's 12"},
        {HALF "--step-batch-size-schedule 64", "not a list such as"},
        {HALF "--window-size wide", "model.window"},
    };
    assert_said(CASES, G_N_ELEMENTS(CASES));
}

TEST(a_launch_that_does_not_train_still_gives_its_model)
{
    scratch_file("serve.sh", HALF "--num-tokens-to-generate 30");
    g_auto(Reply) refused = shell("railyard run serve.sh", 2);
    assert_contains(refused.err, "serve.sh:1: --num-tokens-to-generate 30 is for generating text");
    g_auto(Reply) model = shell("railyard describe --workload serve.sh", 0);
    assert_contains(model.out, "12 layers");
}

TEST(what_is_not_modelled_or_not_known_is_named)
{
    static const char *const CASES[][2] = {
        {HALF "\n" HALF TP "2", "several commands may start Megatron"},
        {HALF "--use-nccl-ub --ddp-num-buckets 4", NOTED "--ddp-num-buckets, --use-nccl-ub\n"},
        {HALF "--tp-comm-overlap --disable-tp-comm-bulk-wgrad", NOTED "--disable-tp-comm-bulk-w"},
        {HALF "--disable-bias-linear --add-qkv-bias", NOTED "--add-qkv-bias\n"},
        {HALF "--cp-comm-type a2a+p2p", NOTED "--cp-comm-type\n"},
        {HALF "--cp-comm-type p2p a2a", "one plan.cp-exchange"},
        {HALF_LOG " bias_dropout_fusion ... False\n", NOTED "--no-bias-dropout-fusion\n"},
        /* Megatron's parser takes no abbreviations. */
        {HALF "--tensor-model-parallel 2 --frobnicate", UNKNOWN "--frobnicate, --tensor-model-p"},
        {HALF_LOG " frobnicate ... True\n twiddle ... False\n", UNKNOWN "--frobnicate\n"},
        {HALF "--attention-dropout 0", "though --attention-dropout is 0"},
        {HALF "--recompute-granularity full --recompute-num-layers 4", "one in 4"},
        {EXPERTS "--moe-grouped-gemm", "as if the arguments had --moe-permute-fusion\n"},
        {HALF "--quick-geglu --no-bias-gelu-fusion --no-bias-swiglu-fusion",
         NOTED "--no-bias-gelu-fusion\n"},
        {EXPERTS "--quick-geglu --disable-bias-linear", "does not fuse quick GEGLU"},
        {DEEPSPEED "--zero-stage 2", "plan.zero is 2, from --zero-stage"},
        {HALF "--ddp-" FP32_PATTERNS " all", NOTED "--ddp-" FP32_PATTERNS "\n"},
        {HALF_LOG LOGGED_PATTERNS "['all']\n", NOTED "--ddp-" FP32_PATTERNS "\n"},
        {HALF "--hybrid-layer-pattern M- --disable-mamba-mem-eff-path",
         NOTED "--disable-mamba-mem-eff-path\n"},
        {HALF_LOG " hybrid_layer_pattern ... M-\n use_mamba_mem_eff_path ... False\n",
         NOTED "--no-use-mamba-mem-eff-path\n"},
        /* 2 x 32768^2 bytes are 2.15 GB, and 1024^2 are 1.05 MB. */
        {LONG "--micro-batch-size 2", "copies a mask of 2.15 GB to the GPU for each microbatch;"},
        {HALF "--seq-length 1024 --cuda-graph-impl full_iteration",
         "mask of 1.05 MB to the GPU for each microbatch, and the step's graph keeps"},
        {HALF_LOG " seq_length ... 32768\n create_attention_mask_in_dataloader ... True\n",
         "copies a mask of 1.07 GB"},
    };
    assert_said(CASES, G_N_ELEMENTS(CASES));
}

TEST(what_changes_nothing_is_not_mentioned)
{
    static const char *const TEXTS[] = {
        HALF "--lr 1e-4 --save a --log-interval 1 --rotary-base 500000 --no-load-optim --seed 1",
        HALF "--optimizer adam --add-qkv-bias --moe-shared-expert-overlap --no-rope-fusion",
        HALF "--mtp-num-layers 1 --mtp-use-repeated-layer --encoder-pipeline-model-parallel-size 0",
        LONG "--no-create-attention-mask-in-dataloader --disable-mamba-mem-eff-path",
        HALF_LOG " cross_entropy_loss_fusion ... True\n seq_length ... 32768\n"
                 " create_attention_mask_in_dataloader ... False\n"
                 " use_mamba_mem_eff_path ... True\n" LOGGED_PATTERNS "[]\n",
        "# as pretrain_bert.py\nsrun -N 2 --mpi=pmix --container-image a " HALF,
        HALF_LOG " cross_entropy_loss_fusion ... True\n bias_dropout_fusion ... True\n"
                 " add_bias_linear ... False\n bias_gelu_fusion ... False\n rank ... 0\n"
                 " main_params_dtype ... torch.float32\n cp_comm_type ... ['p2p']\n"
                 " hybrid_mlp_ratio ... 0.0\n is_hybrid_model ... False\n spec ... None\n"
                 " grpo_group_size ... 2\n tensor_parallel_num_weight_shards ... 2\n",
    };
    for (gsize i = 0; i < G_N_ELEMENTS(TEXTS); i++) {
        g_autofree char *result = imported("megatron", TEXTS[i], NULL, NULL);
        assert_lines(result, "model.hidden=64");
        const char *note = strstr(result, "note: ");
        assert_contains(note, "note: the arguments say nothing of the cluster");
        assert_null(strstr(note + 1, "note: "));
    }
    g_autofree char *placed = imported("megatron", TEXTS[0], NULL, "topology=dgx-a100");
    assert_null(strstr(placed, "note: "));
}

TEST(shapes_and_batches_follow_megatrons_source)
{
    static const char *const CASES[][2] = {
        /* 4 x 64, where --swiglu would leave it to the default of 8/3. */
        {HALF "--quick-geglu", "model.ffn=256 !model.mlp"},
        {HALF "--swiglu", "!model.ffn"},
        {HALF "--num-experts 4 --quick-geglu --activation-func-clamp-value 7.0", "moe.clamp=7"},
        {HALF "--num-experts 4 --swiglu --activation-func-clamp-value 10", "!moe.clamp"},
        {HALF "--window-size 8,0 --window-attn-skip-freq [1,1,0]*4",
         "model.window=9 model.full-attention-every=3"},
        /* gpt-oss: 128 in its config.json, and this in Megatron's example. */
        {HALF "--window-size 127,0", "model.window=128"},
        {HALF "--step-batch-size-schedule '0:16, 1.5T:128 900B:64'", "training.global-batch=128"},
        /* The multiple of 16 ranks x 2 below 100. */
        {HALF "--micro-batch-size 2 --global-batch-size 100 --decrease-batch-size-if-needed",
         "training.global-batch=96"},
        {EXPERTS "--moe-layer-recompute", "plan.recompute-modules=core_attn+moe"},
        {EXPERTS, "software.fused-router=false"},
        {HALF "--use-custom-fsdp", "plan.zero=0"},
        {HALF "--ddp-bucket-size 10000000000", "plan.bucket-size=10000000000"},
        {HALF "--use-megatron-fsdp", "plan.zero=3 plan.dp-overlap=true"},
    };
    assert_cases(CASES, G_N_ELEMENTS(CASES));
}

/* Layers 0, 5 and 10 of 12, where every fifth would be only two. */
TEST(an_interval_of_experts_starts_at_the_first_layer)
{
    scratch_file("interval.sh", EXPERTS "--moe-layer-freq 5");
    scratch_file("three.sh", EXPERTS "--moe-layer-freq [0]*9+[1]*3");
    g_auto(Reply) interval =
        shell("railyard describe --workload interval.sh --format json | grep 'parameters'", 0);
    g_auto(Reply) three =
        shell("railyard describe --workload three.sh --format json | grep 'parameters'", 0);
    assert_string_equal(interval.out, three.out);
}

TEST(a_log_is_read_as_its_run_was)
{
    static const char *const CASES[][2] = {
        {LOG " vocab_size ... 9\n-- end of arguments --\n"
             " > padded vocab (size: 100) with 28 dummy tokens (new size: 128)\n",
         "model.vocab=100"},
        {" hidden_size ... 64\n num_attention_heads ... 8\n num_layers ... 2\n seq_length ... 16\n"
         " world_size ... 4\n padded_vocab_size ... None\n-- end of arguments --\n"
         "0: INFO:  > padded\u00a0vocab (size: 1000) with 1048 dummy tokens (new size: 2048)\n",
         "model.vocab=2048"},
        {"> Engine vocab_size ... 5\n---- arguments ----\n" LOG " padded_vocab_size ... 256\n",
         "model.vocab=256"},
        {"> Engine micro_batch_size ... 2\n---- arguments ----\n" LOG, "!plan.micro-batch"},
        {HALF_LOG " main_grads_dtype ... torch.bfloat16\n", "training.gradient-precision=bf16"},
        {HALF_LOG " accumulate_allreduce_grads_in_fp32 ... False\n",
         "training.gradient-precision=bf16"},
        {HALF_LOG " global_batch_size ... 4\n step_batch_size_schedule ... 0:8 1B:32\n",
         "training.global-batch=32"},
        {HALF_LOG " use_distributed_optimizer ... True\n overlap_grad_reduce ... True\n"
                  " overlap_param_gather ... False\n",
         "plan.dp-overlap=true software.weight-gathers=blocking"},
        {HALF_LOG " use_distributed_optimizer ... True\n overlap_grad_reduce ... True\n"
                  " overlap_param_gather ... True\n",
         "plan.dp-overlap=true !software.weight-gathers"},
        {HALF_LOG " use_megatron_fsdp ... True\n data_parallel_sharding_strategy ... optim_grads\n",
         "plan.zero=2 software.weight-gathers=blocking"},
        {HALF_LOG " overlap_p2p_comm ... False\n", "!software.p2p-overlap"},
        {HALF_LOG " checkpoint_activations ... False\n",
         "software.profile=megatron-2022 !plan.recompute"},
    };
    assert_cases(CASES, G_N_ELEMENTS(CASES));
}

TEST(attention_is_fused_only_where_it_was)
{
    static const char *const CASES[][2] = {
        {HALF, "!software.flash-attention"},
        {RUN, "software.flash-attention=false"}, /* fp32 */
        {HALF "--attention-backend flash", "software.flash-attention=true"},
        {HALF "--attention-backend unfused", "software.flash-attention=false"},
        {HALF "--transformer-impl local", "software.flash-attention=false"},
        {HALF "--spec local", "software.flash-attention=false software.fused-norms=false"},
        {HALF "--data-impl mmap", "software.flash-attention=false software.profile=megatron-2022"},
        {HALF "--data-impl mmap --use-flash-attn", "software.flash-attention=true"},
        {DEEPSPEED, "software.flash-attention=false"},
        {DEEPSPEED "--use-flash-attn-builder", "software.flash-attention=true"},
        {HALF_LOG " transformer_impl ... local\n use_flash_attn ... True\n",
         "software.flash-attention=true"},
        {HALF_LOG " transformer_impl ... local\n use_flash_attn ... True\n"
                  " use_legacy_models ... False\n",
         "software.flash-attention=false"},
        {HALF_LOG " transformer_impl ... transformer_engine\n use_flash_attn ... False\n",
         "!software.flash-attention"},
    };
    assert_cases(CASES, G_N_ELEMENTS(CASES));
}

#define ON_V100 "railyard run volta.sh --set node.gpu=v100-32gb-sxm "
#define PEAK "--format json | grep '\"peak_gib\"'"

TEST(a_v100_never_has_fused_attention)
{
    scratch_file("volta.sh", RUN "--fp16");
    g_auto(Reply) usual = shell(ON_V100 PEAK, 0);
    g_auto(Reply) unfused = shell(ON_V100 "--set software.flash-attention=false " PEAK, 0);
    assert_string_equal(usual.out, unfused.out);
    g_auto(Reply) asked = shell(
        ON_V100 "--set software.profile=megatron-2022 --set software.flash-attention=true", 0);
    assert_contains(asked.out, "before Ampere");
}

#define CONFIGURATION                                                       \
    "cat <<EOT > ds.json\n{\"zero_optimization\": {\"offload_optimizer\": " \
    "{\"device\": \"cpu\"},\n \"stage\": 2, \"overlap_comm\": true}}\nEOT\n"

TEST(megatron_deepspeed_has_its_own_defaults)
{
    static const char *const CASES[][2] = {
        {DEEPSPEED, "software.profile=megatron-deepspeed plan.zero=0 !moe"},
        {DEEPSPEED "--num-experts 1", "!moe"},
        {DEEPSPEED "--num-experts 8", "moe.experts=8 moe.top-k=1 moe.every=2 moe.capacity-factor=1 "
                                      "plan.dispatcher=alltoall plan.etp=1"},
        {DEEPSPEED "--num-experts 4 4 --expert-interval 6 --topk 2 --disable-moe-token-dropping "
                   "--enable-expert-tensor-parallelism --mlp-type residual",
         "moe.experts=4 moe.top-k=2 moe.every=6 !moe.capacity-factor !plan.etp moe.shared-ffn=256"},
        {DEEPSPEED "--ds-sequence-parallel-size 2", "plan.cp=2 plan.cp-exchange=alltoall"},
        {DEEPSPEED "--zero-stage 3 --cpu-optimizer",
         "plan.zero=3 plan.dp-overlap=true plan.offload-optimizer=true"},
        {"# \"zero_optimization\": {\"stage\": 3}\n" CONFIGURATION DEEPSPEED, "plan.zero=2"},
        {"S=1; F=./ds.$RANDOM; if false; then\n" CONFIGURATION "fi\ncat <<EOT > $F\n"
         "{\"zero_optimization\": {\"stage\": $S}}\nEOT\n" DEEPSPEED "--deepspeed_config $F",
         "plan.zero=1 !plan.offload-optimizer"},
        {"if [ ! -f ds.json ]; then\n" CONFIGURATION "fi\n" DEEPSPEED "--deepspeed_config ds.json",
         "plan.zero=2"},
        {CONFIGURATION DEEPSPEED "--deepspeed_config ds.json\ncat <<EOT > ds.json\n"
                                 "{\"zero_optimization\": {\"stage\": 1}}\nEOT\n",
         "plan.zero=2"},
        {CONFIGURATION DEEPSPEED, "plan.zero=2 plan.dp-overlap=true plan.offload-optimizer=true"},
        {"# \"grad_accum_dtype\": \"fp32\"\n" DEEPSPEED
         "--bf16 --zero-stage 1 --accumulate-allreduce-grads-in-fp32",
         "training.gradient-precision=bf16"},
        {DEEPSPEED "--bf16 --pp-partition-method 'type:transformer|embedding'",
         "training.gradient-precision=fp32 software.front-heavy-stages=false"},
        {"cat <<EOT > ds.json\n{\"data_types\": {\"grad_accum_dtype\": \"fp32\"},\n"
         "\"zero_optimization\": {\"stage\": 1, \"reduce_bucket_size\": 9E7}}\nEOT\n" DEEPSPEED,
         "training.gradient-precision=fp32 software.zero-bucket=90000000"},
        {HALF_LOG " deepspeed ... True\n zero_stage ... 1.0\n num_experts ... [4, 4]\n"
                  " moe_token_dropping ... False\n expert_interval ... 1\n"
                  "-- end of arguments --\n[INFO]   zero_optimization_stage ...... 2\n",
         "plan.zero=2 moe.experts=4 !moe.capacity-factor"},
    };
    assert_cases(CASES, G_N_ELEMENTS(CASES));
}

TEST(zero_bubble_flags_choose_a_schedule_that_launches)
{
    static const char *const CASES[][2] = {
        {STAGES "--deepspeed --enable-zbh1-pipeline", "\"schedule\" : \"zb-h1\""},
        {STAGES "--enable-zero-bubble", "\"schedule\" : \"zb-h1\""},
        {STAGES "--enable-zero-bubble --zero-bubble-max-pending-backward 4",
         "\"schedule\" : \"zb-h2\""},
        {STAGES "--enable-zero-bubble --zero-bubble-v-schedule", "\"schedule\" : \"zb-v\""},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(CASES); i++) {
        scratch_file("bubble.sh", CASES[i][0]);
        g_auto(Reply) reply =
            shell("railyard run bubble.sh --set training.global-batch=64 --format json", 0);
        assert_contains(reply.out, CASES[i][1]);
        assert_null(strstr(reply.out, "cannot-launch"));
    }
}

TEST(flags_are_read_as_megatron_runs_them)
{
#define MUON HALF "--optimizer muon --use-distributed-optimizer "
#define OVERLAP HALF "--tensor-model-parallel-size 2 --sequence-parallel --tp-comm-overlap "
    static const char *const CASES[][2] = {
        {MUON, "!software.scatter-gradients"},
        {MUON "--no-use-layer-wise-param-layout", "software.scatter-gradients=false"},
        {HALF "--use-distributed-optimizer --no-use-layer-wise-param-layout",
         "!software.scatter-gradients"},
        {HALF_LOG " optimizer ... muon\n use_layer_wise_distributed_optimizer ... True\n"
                  " use_layer_wise_param_layout ... False\n",
         "software.scatter-gradients=false"},
        {HALF "--fp8-format hybrid --fp8-param-gather --use-torch-fsdp2",
         "training.precision=fp8 !training.fp8-weights"},
        {HALF "--recompute-granularity full --recompute-activations", "plan.recompute=selective"},
        {OVERLAP, "plan.tp-overlap=true"},
        {OVERLAP "--multi-latent-attention --kv-lora-rank 64", "plan.tp-overlap=false"},
    };
    assert_cases(CASES, G_N_ELEMENTS(CASES));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(other_architectures_are_refused_with_the_cause),
        cmocka_unit_test(a_launch_that_does_not_train_still_gives_its_model),
        cmocka_unit_test(what_is_not_modelled_or_not_known_is_named),
        cmocka_unit_test(what_changes_nothing_is_not_mentioned),
        cmocka_unit_test(shapes_and_batches_follow_megatrons_source),
        cmocka_unit_test(an_interval_of_experts_starts_at_the_first_layer),
        cmocka_unit_test(a_log_is_read_as_its_run_was),
        cmocka_unit_test(attention_is_fused_only_where_it_was),
        cmocka_unit_test(a_v100_never_has_fused_attention),
        cmocka_unit_test(megatron_deepspeed_has_its_own_defaults),
        cmocka_unit_test(zero_bubble_flags_choose_a_schedule_that_launches),
        cmocka_unit_test(flags_are_read_as_megatron_runs_them),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
