#include "imported.h"

#define SHAPE "'num_hidden_layers':4,'hidden_size':64,'num_attention_heads':8,'vocab_size':100"
#define GATED SHAPE ",'intermediate_size':96"

static char *from_json(const char *text, const char *set)
{
    g_autofree char *json = g_strdelimit(g_strdup(text), "'", '"');
    return imported("hf", json, NULL, set);
}

TEST(families_have_their_own_shapes)
{
    static const char *const CASES[][2] = {
        {"{'model_type':'llama','head_dim':null,'num_key_value_heads':2," GATED "}",
         "model.kv-heads=2 model.ffn=96 !model.head-dim !model.tied !model.mlp !moe"},
        {"{'model_type':'gpt2','n_layer':2,'n_embd':64,'n_head':4,'n_positions':32,'vocab_size':9}",
         "model.ffn=256 model.mlp=plain model.positions=32 model.bias=true training.seq=32"},
        {"{'model_type':'falcon'," SHAPE "}",
         "model.kv-heads=1 model.tied-embeddings=true !model.bias"},
        {"{'model_type':'falcon','new_decoder_architecture':true,'num_kv_heads':2," SHAPE "}",
         "model.kv-heads=2"},
        {"{'model_type':'gemma2','sliding_window':16," GATED "}",
         "model.window=16 model.full-attention-every=2 model.head-dim=256"},
        {"{'model_type':'qwen2','sliding_window':16," GATED "}", "model.layers=4 !model.window"},
        {"{'model_type':'llama4','text_config':{'num_local_experts':4,'num_experts_per_tok':1,"
         "'interleave_moe_layer_step':2,'intermediate_size_mlp':192," GATED "}}",
         "model.ffn=192 moe.ffn=96 moe.shared-ffn=96 moe.every=2"},
        {"{'model_type':'deepseek_v2','kv_lora_rank':16,'q_lora_rank':null,'n_routed_experts':8,"
         "'num_experts_per_tok':2,'moe_intermediate_size':32,'n_shared_experts':2,"
         "'first_k_dense_replace':1," GATED "}",
         "mla.kv-rank=16 !mla.q-rank moe.shared-ffn=64 moe.dense-layers=1"},
        {"{'model_type':'dbrx','ffn_config':{'ffn_hidden_size':32,'moe_num_experts':4,'moe_top_k':"
         "2},"
         "'attn_config':{'kv_n_heads':2}," SHAPE "}",
         "moe.experts=4 moe.ffn=32 model.kv-heads=2"},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(CASES); i++) {
        g_autofree char *result = from_json(CASES[i][0], NULL);
        assert_lines(result, CASES[i][1]);
    }
}

#define EXPERTS "'num_experts':4,'num_experts_per_tok':2,'moe_intermediate_size':32,"
#define LATENT "'kv_lora_rank':16,'index_topk':8,'index_n_heads':2,"

TEST(layers_are_of_the_kinds_and_in_the_order_that_the_file_gives)
{
    static const char *const CASES[][2] = {
        {"{'model_type':'qwen3_next','linear_num_value_heads':4,'linear_num_key_heads':2," GATED
         "}",
         "delta-net.value-heads=4 delta-net.key-heads=2 model.full-attention-every=4 "
         "model.attention-gate=true"},
        {"{'model_type':'nemotron_h','hybrid_override_pattern':'M*-E','mamba_num_heads':8,"
         "'n_groups':2,'moe_latent_size':16,'time_step_limit':[NaN,-Infinity]," EXPERTS GATED "}",
         "model.attention-pattern=MF__ model.mlp-pattern=__DE mamba.groups=2 moe.latent-dim=16 "
         "model.mlp=plain"},
        {"{'model_type':'granitemoehybrid','layer_types':['mamba','mamba','attention','mamba'],'"
         "mamba_n_heads':4,"
         "'mamba_d_head':'auto','num_local_experts':0,'shared_intermediate_size':80," GATED "}",
         "model.full-attention-every=3 mamba.head-dim=32 model.ffn=80 !moe !model.mlp-pattern"},
        {"{'model_type':'deepseek_v32'," LATENT GATED "}",
         "indexer.top-k=8 indexer.heads=2 !model.attention-pattern"},
        {"{'model_type':'glm_moe_dsa','index_topk_freq':2," LATENT GATED "}",
         "model.attention-pattern=SSRS"},
        {"{'model_type':'gemma4_text','enable_moe_block':true,'attention_k_eq_v':true,"
         "'per_layer_config':{'3':{'head_dim':32,'num_key_value_heads':1}}," EXPERTS GATED "}",
         "model.mlp-pattern=B model.full-attention-every=4 full-attention.head-dim=32 "
         "full-attention.kv-heads=1 "
         "full-attention.keys-as-values=true"},
        {"{'model_type':'qwen2','sliding_window':16,'use_sliding_window':true,'max_window_layers':"
         "1," GATED "}",
         "model.attention-pattern=FWWW"},
        {"{'model_type':'qwen3_moe','mlp_only_layers':[2]," EXPERTS GATED "}",
         "model.mlp-pattern=EEDE"},
        {"{'model_type':'deepseek_v2','moe_layer_freq':2," EXPERTS GATED "}",
         "model.mlp-pattern=ED"},
        {"{'model_type':'new','moe_layer_freq':[0,1,1,1],'dense_intermediate_size':128,'attn_type_"
         "list':[1,1,1,1]," EXPERTS GATED "}",
         "moe.dense-layers=1 model.ffn=128"},
        {"{'model_type':'glm4_moe','use_qk_norm':true,'mlp_layer_types':['dense','dense','sparse','"
         "sparse']," EXPERTS GATED "}",
         "moe.dense-layers=2 model.qk-norm=true"},
        {"{'model_type':'gpt_oss'," EXPERTS GATED "}", "moe.clamp=7"},
        {"{'model_type':'gpt_oss','swiglu_limit':7.5," EXPERTS GATED "}", "moe.clamp=7.5"},
        {"{'model_type':'mixtral','swiglu_limit':10," EXPERTS GATED "}", "!moe.clamp"},
        {"{'model_type':'mpt','attn_config':{'model_type':'','attn_type':'multiquery_attention'}"
         "," SHAPE "}",
         "workload.name=mpt model.kv-heads=1"},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(CASES); i++) {
        g_autofree char *result = from_json(CASES[i][0], NULL);
        assert_lines(result, CASES[i][1]);
        assert_null(strstr(result, "change nothing"));
    }
}

TEST(what_is_unknown_or_wrong_is_said)
{
    static const char *const CASES[][2] = {
        {"{'model_type':'new'," GATED "}",
         "warning: model_type 'new' is unknown, and is read as llama"},
        {"{'model_type':'new','expert_count':4," GATED "}", "refused: in:1: expert_count means"},
        {"{'model_type':'new','loops':2," GATED "}",
         "refused: in:1: model_type 'new' is unknown, and so is its loops"},
        {"{'model_type':'new','mlp_type':'moe'," GATED "}", "and so is its mlp_type"},
        {"{'model_type':'new','weight_tying':true," GATED "}", "and so is its weight_tying"},
        {"{'model_type':'new','attention_type':'gqa'," GATED "}", "change nothing: attention_type"},
        {"{'model_type':'esm','architectures':['EsmForMaskedLM']," GATED "}", "a decoder-only"},
        {"{'model_type':'llama','loops':2," GATED "}", "taken to change nothing: loops"},
        {"{'model_type':'qwen3_moe','moe_tuned':true," EXPERTS GATED "}",
         "change nothing: moe_tuned"},
        {"{'model_type':'hunyuan_v1_moe','num_experts':4,'moe_topk':[2,2,2,2]," GATED "}",
         "moe.top-k=2"},
        {"{'model_type':'hunyuan_v1_moe','num_experts':4,'moe_topk':[1,2,2,2]," GATED "}",
         "moe_topk is [1,2,2,2]"},
        {"{'model_type':'llama','attention_bias':true," GATED "}", "left out: attention_bias"},
        {"{'model_type':'llama','compress_ratios':[4]," GATED "}",
         "refused: in:1: compress_ratios"},
        {"{'model_type':'gemma4_text','num_kv_shared_layers':2," GATED "}", "layers share"},
        {"{'model_type':'new','attn_type_list':[0,1,0,1]," GATED "}", "type '0' are not"},
        {"{'model_type':'llama','layer_types':['attention']," GATED "}", "the model has 4"},
        {"{'model_type':'llama','num_key_value_heads':NaN," GATED "}", "expected a whole number"},
        {"{'model_type':'jamba'," GATED "}", "first Mamba"},
        {"{'model_type':'llama','layer_types':['linear_attention']," GATED "}",
         "'linear_attention' are not"},
        {"{'model_type':'llama'," SHAPE "}", "--set model.ffn=N"},
        {"{'model_type':'llama'," SHAPE ",\n'intermediate_size':[]}",
         "in:2: intermediate_size is []"},
        {"{'model_type':", "expected JSON"},
        {"", "starts with {"},
        {"torchrun a.py --num-layers 4", "for 'import megatron'"},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(CASES); i++) {
        g_autofree char *result = from_json(CASES[i][0], NULL);
        assert_contains(result, CASES[i][1]);
    }
    g_autofree char *deep = g_strnfill(100000, '{');
    g_autofree char *result = from_json(deep, NULL);
    assert_contains(result, "limit");
}

TEST(a_config_is_taken_directly_by_copies_and_jobs)
{
    g_autofree char *json = g_strdelimit(g_strdup("{'model_type':'llama'," SHAPE "}"), "'", '"');
    const char *path = scratch_file("config.json", json);
    g_autoptr(GString) notes = g_string_new(NULL);
    RyScenario *base = ry_loader_scenario_new(&(RyAssignment){"model.ffn", "96", NULL}, 1, notes);
    g_autoptr(RyScenario) copy = ry_scenario_copy(base);
    ry_scenario_free(base);
    assert_true(ry_path_set(copy, "job[a].workload", path, NULL, NULL));
    assert_int_equal(ry_count(ry_scenario_element(copy, RY_ELEMENT_JOB, 0)->job, RY_MODEL_LAYERS),
                     4);
    assert_contains(notes->str, "config.json: note:");
    g_autoptr(GError) error = NULL;
    assert_false(ry_path_set(copy, "topology", path, NULL, &error));
    assert_contains(error->message, "--workload");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(families_have_their_own_shapes),
        cmocka_unit_test(layers_are_of_the_kinds_and_in_the_order_that_the_file_gives),
        cmocka_unit_test(what_is_unknown_or_wrong_is_said),
        cmocka_unit_test(a_config_is_taken_directly_by_copies_and_jobs),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
