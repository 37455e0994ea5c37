#include "formats/hf/families.h"

#define GPT (RY_HF_PLAIN_MLP | RY_HF_BIASED)
#define QWEN_HYBRID (RY_HF_QK_NORM | RY_HF_GATED_ATTENTION)
#define JSON(...) "{" #__VA_ARGS__ "}"

/* clang-format off */
static const RyHfFamily FAMILIES[] = {
    {"llama|mistral|ministral|mixtral|phi3|olmo|granite|granitemoe|internlm2|internlm3|baichuan|yi|"
     "exaone|deepseek|deepseek_v2|ministral3|granitemoeshared|helium|mimo|"
     "minicpm3|bitnet", 0, "{}", NULL},
    {"deepseek_v3|kimi_k2|deepseek_v32|glm4_moe_lite|solar_open", 0, "{}", "the routers' balancing biases"},
    {"glm_moe_dsa", 0, JSON("index_skip_topk_offset": 2), "the routers' balancing biases"},
    {"minimax_m2", RY_HF_QK_NORM, "{}", "the routers' balancing biases, and most weights of the norms of queries and keys"},
    {"dots1|hunyuan_v1_dense|hunyuan_v1_moe|hy_v3|exaone4|exaone_moe|bailing_moe_v2", RY_HF_QK_NORM, "{}", NULL},
    {"ernie4_5|ernie4_5_moe", RY_HF_TIED, "{}", NULL},
    {"seed_oss|glm", 0, "{}", NULL},
    {"glm4", 0, "{}", "two of each layer's four norms"},
    {"afmoe", RY_HF_QK_NORM | RY_HF_GATED_ATTENTION, "{}", "two of each layer's four norms"},
    {"arcee", RY_HF_PLAIN_MLP, "{}", NULL},
    {"apertus", RY_HF_PLAIN_MLP | RY_HF_QK_NORM, "{}", "the activations' weights"},
    {"qwen3_5|qwen3_5_text", QWEN_HYBRID, JSON("full_attention_interval": 4, "head_dim": 256), NULL},
    {"qwen3_next|qwen3_5_moe|qwen3_5_moe_text", QWEN_HYBRID,
     JSON("full_attention_interval": 4, "head_dim": 256), "the shared experts' gates"},
    {"olmo_hybrid", 0, "{}", "the norms of queries and keys"},
    {"nemotron_h", RY_HF_PLAIN_MLP | RY_HF_MAMBA_2 | RY_HF_HALF_LAYERS,
     JSON("mamba_num_heads": 128), NULL},
    {"granitemoehybrid|bamba", RY_HF_MAMBA_2,
     JSON("mamba_n_heads": 128, "mamba_n_groups": 1, "mamba_d_state": 256, "mamba_chunk_size": 256),
     NULL},
    {"gemma4|gemma4_text|gemma4_unified_text",
     RY_HF_TIED | RY_HF_QK_NORM | RY_HF_ENDS_IN_FULL_ATTENTION,
     JSON("head_dim": 256, "global_head_dim": 512, "sliding_window": 512,
          "sliding_window_pattern": 6, "enable_moe_block": false),
     "the norms after attention and the MLP, and that of the values"},
    {"glm4_moe|glm4v_moe_text", 0, "{}", "the biases of queries, keys, values and routers"},
    {"olmo2|olmo3|olmoe", 0, "{}", "the norms of queries and keys"},
    {"stablelm|phimoe", 0, "{}", "the biases"},
    {"smollm3", RY_HF_TIED | RY_HF_WINDOW_IS_OPT_IN, "{}", NULL},
    {"cohere", RY_HF_TIED, "{}", NULL},
    {"cohere2", RY_HF_TIED, JSON("sliding_window_pattern": 4), NULL},
    {"qwen2_moe", RY_HF_WINDOW_IS_OPT_IN, JSON("sliding_window_pattern": 2),
     "the biases of queries, keys and values, and the shared experts' gates"},
    {"qwen2|qwen2_vl|qwen2_vl_text|qwen2_5_vl|qwen2_5_vl_text", RY_HF_WINDOW_IS_OPT_IN,
     "{}", "the biases of queries, keys and values"},
    {"qwen3|qwen3_moe|qwen3_vl|qwen3_vl_moe|qwen3_vl_text|qwen3_vl_moe_text", RY_HF_QK_NORM | RY_HF_WINDOW_IS_OPT_IN,
     "{}", NULL},
    {"llama4|llama4_text", RY_HF_WEIGHTLESS_QK_NORM,
     JSON("n_shared_experts": 1, "no_rope_layer_interval": 4), NULL},
    {"gpt_oss", RY_HF_BIASED | RY_HF_CLAMPED_EXPERTS, JSON("sliding_window_pattern": 2, "swiglu_limit": 7),
     "the attention sinks"},
    {"dbrx", 0, "{}", NULL},
    {"gemma", RY_HF_TIED, JSON("head_dim": 256), NULL},
    {"gemma2|vaultgemma", RY_HF_TIED, JSON("head_dim": 256, "sliding_window_pattern": 2),
     "two of each layer's four norms"},
    {"gemma3|gemma3_text", RY_HF_TIED | RY_HF_QK_NORM,
     JSON("head_dim": 256, "sliding_window_pattern": 6, "vocab_size": 262208,
          "num_attention_heads": 8, "num_key_value_heads": 4),
     "two of each layer's four norms"},
    {"gpt2|gpt-sw3|opt|biogpt", GPT | RY_HF_TIED | RY_HF_LEARNED_POSITIONS, "{}", NULL},
    {"gpt_neo", GPT | RY_HF_TIED | RY_HF_LEARNED_POSITIONS, "{}", "the local attention windows"},
    {"gpt_bigcode", GPT | RY_HF_TIED | RY_HF_LEARNED_POSITIONS, JSON("multi_query": true), NULL},
    {"gpt_neox", GPT, "{}", NULL},
    {"gptj|codegen|phi", GPT, "{}", "the output layer's biases"},
    {"bloom", GPT | RY_HF_TIED, "{}", "the embedding's norm"},
    {"starcoder2", GPT | RY_HF_TIED, "{}", NULL},
    {"falcon|RefinedWeb|RefinedWebModel", RY_HF_PLAIN_MLP | RY_HF_TIED, JSON("multi_query": true),
     "the norms' biases"},
    {"mpt", RY_HF_PLAIN_MLP | RY_HF_TIED, "{}", NULL},
    {"jetmoe", RY_HF_NOT_MODELLED, "{}", "experts in its attention"},
    {"nemotron-nas|nemotron_h_puzzle", RY_HF_NOT_MODELLED, "{}", "a shape of its own for each layer"},
    {"falcon_h1", RY_HF_NOT_MODELLED, "{}", "Mamba and attention side by side"},
    {"mamba|falcon_mamba|jamba|zamba", RY_HF_NOT_MODELLED, "{}", "layers of the first Mamba"},
    {"nemotron", RY_HF_PLAIN_MLP, "{}", "the norms' biases"},
};
/* clang-format on */

const RyHfFamily *ry_hf_family_find(const char *type)
{
    for (gsize i = 0; i < G_N_ELEMENTS(FAMILIES); i++) {
        g_auto(GStrv) types = g_strsplit(FAMILIES[i].types, "|", -1);
        for (char **own = types; *own; own++)
            if (g_ascii_strcasecmp(*own, type) == 0)
                return &FAMILIES[i];
    }
    return NULL;
}
