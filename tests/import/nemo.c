/* Recipes of NeMo 1, NeMo 2 and Megatron-Bridge. */
#include "models/imported.h"

#define TRAINER "trainer: {devices: 8, num_nodes: 2, precision: bf16}\n"
#define MODEL                                                                    \
    "  encoder_seq_length: 512\n  num_layers: 4\n  hidden_size: 256\n"           \
    "  num_attention_heads: 4\n  override_vocab_size: 1024\n  mcore_gpt: true\n" \
    "  transformer_engine: True\n"
#define RECIPE TRAINER "model:\n" MODEL /* 9 lines */
#define OVERRIDES "python megatron_gpt_pretraining.py +model.override_vocab_size=1024 "
#define CLASS(name)                                                                  \
    "data: {global_batch_size: 64, micro_batch_size: 2, seq_length: 2048}\nmodel:\n" \
    "  config:\n    _target_: nemo.collections.llm.gpt.model." name "\n    vocab_size: 1024\n"
#define TRAINER_2 "trainer:\n  devices: 8\n  num_nodes: 2\n"
#define BRIDGE                                                                                \
    "_target_: megatron.bridge.training.config.ConfigContainer\n"                             \
    "train: {global_batch_size: 32, micro_batch_size: 1}\ndataset: {seq_length: 1024}\n"      \
    "model:\n  _target_: megatron.bridge.models.gpt_provider.GPTModelProvider\n"              \
    "  num_layers: 4\n  hidden_size: 256\n  ffn_hidden_size: 512\n  num_attention_heads: 4\n" \
    "  gated_linear_unit: true\n  add_bias_linear: false\n  position_embedding_type: rope\n"  \
    "  share_embeddings_and_output_weights: false\n  vocab_size: 1024\n  seq_length: 8192\n"

/* What is wanted is lines, or else a part of a note or a refusal that starts with the file's name.
 */
static void check_all(const char *const (*cases)[2], gsize count, const char *set)
{
    for (gsize i = 0; i < count; i++) {
        assert_string_equal(ry_importer_recognise(cases[i][0])->name, "nemo");
        g_autofree char *result = imported("nemo", cases[i][0], NULL, set);
        if (g_str_has_prefix(cases[i][1], "in:"))
            assert_contains(result, cases[i][1]);
        else
            assert_lines(result, cases[i][1]);
    }
}

TEST(a_hydra_recipe_is_read)
{
    static const char *const CASES[][2] = {
        {RECIPE, "plan.gpus=16 model.layers=4 model.mlp=plain model.bias=true model.positions=512 "
                 "model.tied-embeddings=true training.precision=bf16 plan.zero=0 "
                 "!software.flash-attention"},
        {RECIPE "  activation: fast-swiglu\n  bias: false\n  position_embedding_type: rope\n"
                "  share_embeddings_and_output_weights: false\n  num_query_groups: 2\n"
                "  ffn_hidden_size: ${multiply:3, ${.hidden_size}}\n  kv_channels: null\n",
         "model.ffn=768 model.kv-heads=2 !model.mlp !model.bias !model.positions !model.tied"},
        {RECIPE "  fp8: false\n  fp8_hybrid: true\n  fp8_params: true\n  cpu_offloading: false\n"
                "  cpu_offloading_num_layers: 3\n  ub_tp_comm_overlap: true\n",
         "training.precision=bf16 !training.fp8-weights !plan.offload-layers !plan.tp-overlap"},
        {RECIPE "  fp8: true\n  fp8_params: true\n  tensor_model_parallel_size: 2\n"
                "  sequence_parallel: true\n  ub_tp_comm_overlap: true\n",
         "training.precision=fp8 training.fp8-weights=true plan.tp-overlap=true"},
        {RECIPE "  optim: {name: distributed_fused_adam, overlap_grad_sync: true, "
                "grad_sync_dtype: bf16}\n  data: {seq_length: 256}\n",
         "plan.zero=1 plan.dp-overlap=true training.gradient-precision=bf16 training.seq=256"},
        {RECIPE "  activations_checkpoint_granularity: null\n"
                "  activations_checkpoint_method: block\n",
         "!plan.recompute"},
        {RECIPE "  activations_checkpoint_granularity: full\n"
                "  activations_checkpoint_method: block\n  activations_checkpoint_num_layers: 2\n",
         "plan.recompute=full plan.recompute-layers=2"},
        {RECIPE "  num_moe_experts: 8\n  expert_model_parallel_size: 4\n",
         "moe.experts=8 moe.top-k=2 plan.ep=4"},
        {"cluster: bcm\ntraining:\n " TRAINER " model:\n" MODEL
         "  global_batch_size: ${multiply:8,${training.trainer.devices}}\n",
         "plan.gpus=16 training.global-batch=64"},
        {"[NeMo I]\n3: **** Experiment configuration ****\n3: [NeMo I 2025-01-01 a:1]\n3:  " TRAINER
         "3:  model:\n4: noise: [\n3:   encoder_seq_length: 64\n3:   num_layers: 2\n"
         "3:   hidden_size: 8\n3:   num_attention_heads: 2\n3:   override_vocab_size: 8\n"
         "3: [NeMo W 2025-01-01 a:2] more\n",
         "plan.gpus=16 model.layers=2"},
    };
    check_all(CASES, G_N_ELEMENTS(CASES), NULL);
}

TEST(overrides_lie_over_the_example_configuration)
{
    static const char *const CASES[][2] = {
        {OVERRIDES, "plan.gpus=1 model.layers=12 model.ffn=3072 training.global-batch=8 "
                    "software.flash-attention=false"},
        {"TP=2\n" OVERRIDES "trainer.devices=[0,1,2,3] trainer.num_nodes=2 \\\n"
         "++model.tensor_model_parallel_size=$TP 'model.ffn_hidden_size=${model.hidden_size}'",
         "plan.gpus=8 plan.tp=2 model.ffn=768"},
        {"torchrun --nproc_per_node 4 megatron_gpt_pretraining.py trainer.devices=-1 "
         "+model.override_vocab_size=8",
         "plan.gpus=4"},
        {OVERRIDES "\\\nmodel.num_layers=$L", "in:2: model.num_layers depends on $L"},
        {OVERRIDES "--config-name=megatron_llama_config model.num_layers=2",
         "in:1: model.hidden_size is left to NeMo's megatron_llama_config, which is not read"},
        {"nemo llm pretrain --factory llama3_8b trainer.strategy.context_parallel_size=2",
         "in:1: model.config.num_layers is left to NeMo's llama3_8b"},
    };
    check_all(CASES, G_N_ELEMENTS(CASES), NULL);
}

TEST(nemo_2_takes_the_rest_from_the_class)
{
    static const char *const CASES[][2] = {
        {CLASS("llama.Llama3Config8B") TRAINER_2
         "  plugins: {precision: bf16-mixed, fp8: hybrid, grad_reduce_in_fp32: false}\n"
         "  strategy:\n    context_parallel_size: 2\n    ddp: {grad_reduce_in_fp32: true, "
         "data_parallel_sharding_strategy: optim_grads_params}\n"
         "optim: {config: {use_distributed_optimizer: true}}\n",
         "model.layers=32 model.ffn=14336 model.kv-heads=8 !model.mlp training.seq=2048 plan.cp=2 "
         "plan.micro-batch=2 plan.zero=1 training.precision=fp8 training.gradient-precision=bf16"},
        {CLASS("deepseek.DeepSeekV3Config") TRAINER_2,
         "mla.kv-rank=512 moe.experts=256 moe.dense-layers=3 moe.shared-ffn=2048 "
         "software.loss-kernel=te software.te-loss=true"},
        {CLASS("deepseek.DeepSeekV3Config") "    activation_func_clamp_value: 7.0\n"
                                            "    activation_func: {_target_: "
                                            "megatron.core.fusions.quick_gelu}\n" TRAINER_2,
         "moe.clamp=7"},
        {CLASS("deepseek.DeepSeekV3Config") "    gated_linear_unit: false\n    "
                                            "activation_func_clamp_value: 7.0\n"
                                            "    activation_func: {_target_: "
                                            "megatron.core.fusions.quick_gelu}\n" TRAINER_2,
         "model.mlp=plain !moe.clamp"},
        {CLASS("qwen3.Qwen3Config600M") "    num_layers: 3\n" TRAINER_2 "  callbacks:\n"
                                        "  - _target_: nemo.a.MegatronCommOverlapCallback\n"
                                        "  strategy:\n    pipeline_model_parallel_size: 2\n"
                                        "    pipeline_model_parallel_layout:\n"
                                        "    - [embedding, decoder]\n"
                                        "    - [decoder, decoder, loss]\n",
         "model.layers=3 model.qk-norm=true plan.layout=Et|ttL plan.dp-overlap=true"},
        {CLASS("own.OwnConfig") TRAINER_2, "in:4: model.config.num_layers is left to"},
    };
    check_all(CASES, G_N_ELEMENTS(CASES), NULL);
}

TEST(megatron_bridge_states_everything)
{
    static const char *const CASES[][2] = {
        {BRIDGE "  fp8_recipe: delayed\n  bf16: false\nmixed_precision: bf16_with_mxfp8_mixed\n",
         "training.seq=1024 training.global-batch=32 training.fp8-recipe=mx !model.mlp"},
        {BRIDGE "  attention_backend: {_args_: [3], _target_: a.AttnBackend}\n"
                "mixed_precision: {bf16: true}\noptimizer:\n  use_distributed_optimizer: true\n"
                "  use_precision_aware_optimizer: true\n"
                "  exp_avg_dtype: {_call_: false, _target_: torch.bfloat16}\n"
                "  exp_avg_sq_dtype: {_call_: false, _target_: torch.bfloat16}\n",
         "software.flash-attention=false plan.zero=1 training.moment-precision=bf16"},
        {BRIDGE "peft: {_target_: a.LoRA}\n", "in:16: peft._target_ trains adapters"},
        {BRIDGE "  transformer_layer_spec: {_target_: own.spec}\n",
         "in:16: model.transformer_layer_spec builds the layers by Python code"},
        {"model:\n  tensor_model_parallel_size: 2\ntrain:\n  global_batch_size: 8\n",
         "in:1: model.num_layers is left to"},
    };
    check_all(CASES, G_N_ELEMENTS(CASES), "plan.gpus=8");
}

#define FULL_SHAPE                                                                    \
    "  position_embedding_type: rope\n  share_embeddings_and_output_weights: false\n" \
    "  vocab_size: 1024\n  seq_length: 512\n"
#define NESTED(outer, inner)                                                                   \
    "_target_: megatron.bridge.training.config.ConfigContainer\nmixed_precision: bf16_mixed\n" \
    "model:\n  _target_: megatron.bridge.a.BridgeGPTModelConfig\n" FULL_SHAPE                  \
    "  transformer:\n    _target_: a.T5\n    num_layers: 4\n    hidden_size: 256\n"            \
    "    ffn_hidden_size: 512\n    num_attention_heads: 4\n    gated_linear_unit: true\n"      \
    "    add_bias_linear: false\n" inner outer

TEST(megatron_bridge_may_nest_its_model_or_print_it_in_a_log)
{
    static const char *const CASES[][2] = {
        {NESTED("", ""), "model.layers=4 model.ffn=512 training.seq=512 !model.mlp"},
        {NESTED("  num_layers: 6\n  kv_channels: null\n",
                "    kv_channels: 32\n    vocab_size: 8\n"),
         "model.layers=6 model.head-dim=32 model.vocab=1024"},
        {"INFO:__main__:Final configuration:\n" BRIDGE "\n [2026-01-01] iteration 1/ 5 | a: 1 |\n",
         "model.layers=4"},
        {"# Final configuration:\n" RECIPE, "model.layers=4"},
        {"# Final configuration:\nname: 'a\n  [INST] b'\n" RECIPE, "model.layers=4"},
        {"model:\n  tensor_model_parallel_size: 2\ntrain:\n  global_batch_size: 8\n",
         "in:1: model.num_layers is left to a NeMo recipe in another file, which is not read; give "
         "the whole configuration: the run_config.yaml of a checkpoint, the file that "
         "logger.save_config_filepath names"},
    };
    check_all(CASES, G_N_ELEMENTS(CASES), "plan.gpus=8");
}

#define CHUNKED                                                                               \
    BRIDGE "  pipeline_model_parallel_size: 2\n  virtual_pipeline_model_parallel_size: 2\n  " \
           "overlap_p2p_comm: false\n"
#define SHARDED "ddp: {use_distributed_optimizer: true, overlap_grad_reduce: false}\n"
#define OVERLAPPING "comm_overlap: {tp_comm_overlap: false, overlap_grad_reduce: null}\n"
#define ROUTED BRIDGE "  num_moe_experts: 8\n  expert_model_parallel_size: 2\n"

TEST(megatron_bridge_works_out_its_overlap)
{
    static const char *const CASES[][2] = {
        {CHUNKED SHARDED "comm_overlap: null\n",
         "software.p2p-overlap=false plan.dp-overlap=false !plan.bucket-size plan.zero=1"},
        {CHUNKED SHARDED OVERLAPPING,
         "software.p2p-overlap=true plan.dp-overlap=true plan.bucket-size=134217728"},
        {BRIDGE SHARDED "comm_overlap: {overlap_grad_reduce: false, bucket_size: 1000}\n",
         "plan.dp-overlap=false plan.bucket-size=1000"},
        /* 2 x 4 leaves one replica. */
        {CHUNKED "  context_parallel_size: 4\n" SHARDED OVERLAPPING,
         "plan.dp-overlap=false !plan.bucket-size"},
        {CHUNKED SHARDED "comm_overlap: {data_parallel_size: 4}\n", "software.p2p-overlap=false"},
        {BRIDGE SHARDED "comm_overlap: {data_parallel_size: 8, overlap_grad_reduce: true}\n",
         "plan.dp-overlap=false"},
        {ROUTED "  overlap_moe_expert_parallel_comm: true\n" OVERLAPPING, "!plan.moe-overlap"},
        {BRIDGE "comm_overlap: {overlap_grad_reduce: true}\n", "plan.dp-overlap=false"},
        {BRIDGE "comm_overlap: {overlap_grad_reduce: true}\n",
         "in: note: Megatron-Bridge ignores comm_overlap.overlap_grad_reduce without"},
    };
    check_all(CASES, G_N_ELEMENTS(CASES), "plan.gpus=8");
}

#define GRAPHED BRIDGE "  cuda_graph_modules: full\n  cuda_graph_scope: full_iteration\n"

TEST(megatron_bridge_works_out_the_rest)
{
    static const char *const CASES[][2] = {
        {BRIDGE "dist: {use_megatron_fsdp: true}\nddp: {use_megatron_fsdp: false}\n",
         "plan.zero=3"},
        {BRIDGE SHARDED "optimizer: {use_distributed_optimizer: false}\n", "plan.zero=1"},
        {BRIDGE "optimizer: {optimizer: dist_muon}\n", "software.scatter-gradients=false"},
        {BRIDGE "ddp: {grad_reduce_in_fp32: false}\nmixed_precision: bf16_with_nvfp4_mixed\n",
         "training.gradient-precision=fp32 training.precision=fp4 training.fp8-weights=true"},
        {BRIDGE "ddp: {grad_reduce_in_fp32: true}\nmixed_precision: fp16_mixed\n",
         "training.gradient-precision=fp16"},
        {BRIDGE "mixed_precision: bf16_with_fp8_current_scaling_mixed\n",
         "in: note: not modelled, though time or memory depend on them: "
         "mixed_precision.first_last_layers_bf16"},
        {BRIDGE "  fp8: hybrid\nmixed_precision: {bf16: true, fp8: null}\n",
         "training.precision=bf16"},
        {ROUTED "  moe_token_dispatcher_type: flex\n  moe_flex_dispatcher_backend: null\n"
                "  tensor_model_parallel_size: 2\n  expert_tensor_parallel_size: null\n",
         "plan.dispatcher=alltoall plan.etp=1"},
        {GRAPHED "  cuda_graph_impl: local\n", "software.cuda-graphs=step"},
        {GRAPHED "  cuda_graph_impl: none\n", "!software.cuda-graphs"},
        {BRIDGE "  hybrid_layer_pattern: M-*-/*-/*-\n  mtp_hybrid_override_pattern: '*-'\n"
                "  mtp_num_layers: 1\n",
         "model.mtp-layers=1"},
        {BRIDGE "  recompute_granularity: selective\n  recompute_modules: []\n", "!plan.recompute"},
        {BRIDGE "  recompute_granularity: selective\n  recompute_modules: null\n",
         "plan.recompute=selective"},
        {BRIDGE "  recompute_granularity: selective\n"
                "  recompute_modules: [{_name_: mlp, _target_: a.B}, {_name_: layernorm}]\n",
         "plan.recompute-modules=layernorm+mlp"},
        {BRIDGE "  transformer_layer_spec:\n"
                "    _target_: a.get_transformer_block_with_experimental_attention_variant_spec\n"
                "  experimental_attention_variant: gated_delta_net\n  linear_attention_freq: 2\n",
         "model.full-attention-every=2"},
    };
    check_all(CASES, G_N_ELEMENTS(CASES), "plan.gpus=8");
}

#define TOKENIZER(type) \
    "tokenizer: {use_tokenizer_vocab_size: true, vocab_size: 256, tokenizer_type: " type "}\n"
#define WIDE BRIDGE "  make_vocab_size_divisible_by: 640\n"

TEST(megatron_bridge_pads_only_a_tokenizers_vocabulary)
{
    static const char *const CASES[][2] = {
        {WIDE "  should_pad_vocab: false\n", "model.vocab=1024"},
        {WIDE "  should_pad_vocab: true\n", "model.vocab=1280"},
        {WIDE TOKENIZER("NullTokenizer"), "model.vocab=640"},
        {BRIDGE TOKENIZER("HuggingFaceTokenizer"), "model.vocab=1024"},
        {BRIDGE TOKENIZER("HuggingFaceTokenizer"),
         "in: note: tokenizer.use_tokenizer_vocab_size takes the vocabulary from files"},
    };
    check_all(CASES, G_N_ELEMENTS(CASES), "plan.gpus=8");
}

TEST(mamba_hybrids_are_read)
{
    static const char *const CASES[][2] = {
        {RECIPE "  mamba_ssm_ngroups: 2\n  hybrid_override_pattern: M-*-\n"
                "  activations_checkpoint_recurrent: false\n",
         "model.attention-pattern=M_F_ mamba.groups=2 mamba.heads=8 model.mlp=plain !model.bias "
         "!model.positions !model.tied"},
        {CLASS("ssm.NemotronHConfig56B") TRAINER_2,
         "model.layers=118 mamba.heads=256 mamba.state-dim=256 model.kv-heads=8 model.mlp=plain"},
    };
    check_all(CASES, G_N_ELEMENTS(CASES), NULL);
    g_autofree char *unlisted = imported("nemo", "name: megatron_mamba\n" RECIPE, NULL, NULL);
    assert_contains(unlisted, "this is a hybrid");
}

TEST(no_key_passes_in_silence)
{
    static const char *const CASES[][2] = {
        {RECIPE "  optim: {name: lion}\n",
         "in: note: not read, though time or memory may depend on them: model.optim.name"},
        {RECIPE "  new_trick: true\n", "in: note: not among Megatron's flags, and taken to change "
                                       "nothing: model.new_trick"},
        {RECIPE "  bert_binary_head: false\n", "in:10: model.bert_binary_head is for an encoder"},
        {RECIPE "  drop_layers: [1]\n", "in:10: model.drop_layers leaves layers out"},
        {RECIPE "  peft: {peft_scheme: lora}\n", "in:10: model.peft.peft_scheme trains adapters"},
        {"name: megatron_griffin\n" RECIPE, "in:1: name is that of another kind of model"},
        {RECIPE "  micro_batch_size: ???\n", "in:10: model.micro_batch_size depends on"},
        {RECIPE "  micro_batch_size: ${.micro_batch_size}${.micro_batch_size}\n",
         "in:10: model.micro_batch_size depends on"},
        {"defaults: [llama, _self_]\n" RECIPE,
         "in:1: model.ffn_hidden_size is left to NeMo's llama"},
    };
    check_all(CASES, G_N_ELEMENTS(CASES), NULL);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_hydra_recipe_is_read),
        cmocka_unit_test(overrides_lie_over_the_example_configuration),
        cmocka_unit_test(nemo_2_takes_the_rest_from_the_class),
        cmocka_unit_test(megatron_bridge_states_everything),
        cmocka_unit_test(megatron_bridge_may_nest_its_model_or_print_it_in_a_log),
        cmocka_unit_test(megatron_bridge_works_out_its_overlap),
        cmocka_unit_test(megatron_bridge_works_out_the_rest),
        cmocka_unit_test(megatron_bridge_pads_only_a_tokenizers_vocabulary),
        cmocka_unit_test(mamba_hybrids_are_read),
        cmocka_unit_test(no_key_passes_in_silence),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
