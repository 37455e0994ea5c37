/* The keys that no part of the reader asked for. Each is known to be harmless, is named in a note,
 * or is refused. The patterns match whole keys. */
#include "formats/hf/reader.h"

/* clang-format off */
/* They change neither the weights' shapes nor the work of a step. */
static const char HARMLESS[] =
    /* Bookkeeping, tokens and the stored weights' format. */
    "_.*|architectures|auto_map|model_type|transformers.*version|unsloth.*|id2label|label2id|"
    "num_labels|problem_type|finetuning_task|task_specific_params|tokenizer_(class|name)|name|"
    ".*token_(id|ids|index)|.*dtype|quantization(_config)?|compression_config|torchscript|"
    "use_bfloat16|tf_legacy_loss|return_dict.*|output_(attentions|hidden_states|scores|past|"
    "router_logits)|is_decoder|tie_encoder_decoder|chunk_size_feed_forward|summary_.*|verbose|"
    /* Generation, and how one library runs the model. */
    "use_cache|cache_implementation|do_sample|temperature|top_k|top_p|typical_p|num_beam.*|"
    ".*_penalty|(max|min)_length|early_stopping|.*no_repeat_ngram_size|bad_words_ids|prefix|"
    ".*suppress_tokens|num_return_sequences|remove_invalid_values|num_logits_to_keep|"
    "pretraining_tp|ep_size|slow_but_exact|use_mamba_kernels|use_flash_attn|attn_impl.*|"
    "gradient_checkpointing|init_device|.*_fusion|.*_in_fp32|.*_fp32_.*|reorder_and_upcast_attn|"
    "moe_shared_expert_overlap|index_share_for_mtp_iteration|language_model_only|"
    /* Initialisation, and constants of the arithmetic. */
    ".*initializer_(range|factor)|init_(std|config)|rescale_prenorm_residual|.*_eps|.*epsilon|"
    "time_step_.*|mamba_dt_(min|max|limit|init_floor)|linear_(a_log|dt)_.*|linear_allow_neg_eigval|"
    ".*_multipliers?|.*scaling_factor|.*_scale|scale_.*|logits_scaling|.*soft_?cap(ping)?|"
    "query_pre_attn_scalar|swiglu_(limit|alpha)|clip_qkv|attn_temperature_tuning|mup_enabled|"
    "dim_model_base|embedding_fraction|"
    /* Activations and norms, whose kind the model_type or the MLP's has given. */
    ".*hidden_act(ivation)?|activation(_function)?|ffn_act_fn|norm_type|qk_norm_type|"
    "use_gemma_norm|do_layer_norm_before|layer_norm_elementwise_affine|"
    "apply_residual_connection_post_layernorm|"
    /* Positions. */
    "(.*_)?m?rope(_(theta|scaling|parameters|interleaved?|local_base_freq|ratio))?|no_rope_layers|"
    "rotary(_(dim|pct|emb_base))?|partial_rotary_factor|alibi.*|"
    "learned_pos_emb|attn_uses_sequence_id|original_max_position_embeddings|initial_context_length|"
    /* How the router scores and balances. */
    "norm_topk_prob|scoring_func|score_func(tion)?|topk_method|seq_aux|.*aux_loss.*|.*z_loss.*|"
    ".*jitter.*|moe_(loss_weight|normalize_expert_weights|norm_min|renormalize|use_aux_free)|"
    "uniform_expert_assignment|moe_router_activation(_func)?|use_grouped_topk|route_norm|"
    "expert_selection_fn|load_balance_coeff|use_grouped_mm|output_gate_type";

/* If they are on, they change a little that is not modelled. */
static const struct {
    const char *keys, *what;
} SLIGHT[] = {
    {".*bias", "biases"},
    {".*(dropout|pdrop|dropout_prob|dropout_rate)|layerdrop", "dropout, which software.dropout turns on"},
    {"parallel_attn|use_parallel_residual|num_ln_in_parallel_attn", "attention and the MLP side by side"},
    {"use_qk_norm|use_post_norm", "norms"},
    {"mtp_(hybrid_override_pattern|layers_block_type)", "the kinds of the prediction layers, which are taken to have attention and an MLP"},
    {"attention_(layers|types)|window_size", "windows"},
};

/* If they are on, the model is not one that can be written. */
static const struct {
    const char *keys, *what;
} OTHER[] = {
    {"is_encoder_decoder|.*cross_attention.*|type_vocab_size|encoder_.*|prefix_lm", "an encoder or cross-attention"},
    {"compress_.*|o_(lora_rank|groups)|q_lora_rank", "compressed or low-rank attention of another kind"},
    {"index(er)?_.*|sparse_attention.*", "sparse attention of another kind"},
    {"linear_.*|lru_.*|conv.*|hybrid_.*|block_types", "recurrent or convolutional layers of another kind"},
    {"block_configs|.*_per_layer|swa_.*|attention_other_setting|pruned_heads", "layers of unlike shapes"},
    {"hidden_size_per_layer_input|ple_.*|ngram_.*", "embeddings for each layer"},
    {"num_kv_shared_layers|use_cla", "keys and values that layers share"},
    {"hc_.*|attn_res_.*", "several residual streams"},
    {"mtp_use_dedicated_embeddings", "prediction layers with embeddings of their own"},
    {"gating|.*attn_gate|.*output_gate|gated_.*", "a gate of another kind"},
};

/* The same, unless a known family has given the setting: then they only tune what was read. */
static const struct {
    const char *keys, *what;
    RySetting read;
} PARTS[] = {
    {".*expert.*|.*moe.*", "experts of another kind, or with no count", RY_MOE_EXPERTS},
    {".*mamba.*|ssm_.*|state_size", "state-space layers of another kind", RY_MAMBA_HEADS},
};

/* They matter only together with a key that is refused. */
static const char DEPENDENT[] = "vocab_size_per_layer_input|use_double_wide_mlp|cla_share_factor";
/* clang-format on */

static gboolean matches(const char *pattern, const char *key)
{
    g_autofree char *whole = g_strdup_printf("^(%s)$", pattern);
    return g_regex_match_simple(whole, key, G_REGEX_RAW, 0);
}

static gboolean is_off(JsonNode *node)
{
    if (JSON_NODE_HOLDS_ARRAY(node))
        return json_array_get_length(json_node_get_array(node)) == 0;
    if (JSON_NODE_HOLDS_OBJECT(node))
        return json_object_get_size(json_node_get_object(node)) == 0;
    return json_node_get_value_type(node) != G_TYPE_STRING && json_node_get_double(node) == 0;
}

/* A count, a list or a section may be a shape, and so may a switch that names a part, or a word for
 * a part's kind. */
static gboolean may_be_shape(const char *key, JsonNode *node)
{
    GType type = json_node_get_value_type(node);
    if (type == G_TYPE_STRING)
        return matches("(.*_)?(mlp|ffn|attn|attention|layer|block|mixer)_(type|kind|variant)",
                       key) &&
               !matches("(original_)?full(_attention)?|global|default|eager|sdpa|flash.*|[gm][hq]a",
                        json_node_get_string(node));
    return !JSON_NODE_HOLDS_VALUE(node) || type == G_TYPE_INT64 ||
           matches(".*(mlp|ffn|attn|attention|layer|head|shar|factor|ratio|tied?_|tying).*", key);
}

typedef struct {
    const RyHfReader *reader;
    gboolean is_known;   /* the model_type */
    const char *doubted; /* the first unknown key that may be a part of the shape */
    GPtrArray *unknown;  /* borrowed keys */
} Unheeded;

/* What the key stands for, or NULL. */
static const char *other_architecture(const Unheeded *unheeded, const char *key)
{
    const RyScenario *read = unheeded->reader->import->scenario;
    for (gsize i = 0; i < G_N_ELEMENTS(OTHER); i++)
        if (matches(OTHER[i].keys, key))
            return OTHER[i].what;
    for (gsize i = 0; i < G_N_ELEMENTS(PARTS); i++)
        if (matches(PARTS[i].keys, key) && !(unheeded->is_known && ry_is_set(read, PARTS[i].read)))
            return PARTS[i].what;
    return NULL;
}

static void account_for(Unheeded *unheeded, const char *key, JsonNode *node)
{
    const RyHfReader *reader = unheeded->reader;
    for (gsize i = 0; i < G_N_ELEMENTS(SLIGHT); i++) {
        if (!matches(SLIGHT[i].keys, key))
            continue;
        if (!is_off(node))
            ry_import_note(reader->import, "left out: %.60s (%s)", key, SLIGHT[i].what);
        return;
    }
    const char *other = other_architecture(unheeded, key);
    if (other && !is_off(node))
        ry_hf_refuse(reader, key,
                     "%.60s means %s, which is not modelled; remove the key to go "
                     "without, or write the workload by hand",
                     key, other);
    if (other)
        return;
    if (!unheeded->doubted && !is_off(node) && may_be_shape(key, node))
        unheeded->doubted = key;
    g_ptr_array_add(unheeded->unknown, (char *)key);
}

void ry_hf_account_for_keys(const RyHfReader *reader, const char *unknown_type)
{
    enum { MOST_KEYS = 1000 };
    const RyHfConfig *config = reader->config;
    g_autoptr(GPtrArray) unknown = g_ptr_array_new();
    Unheeded unheeded = {reader, unknown_type == NULL, .unknown = unknown};
    g_autoptr(GList) keys = json_object_get_members(config->keys);
    if (g_list_length(keys) > MOST_KEYS)
        ry_hf_refuse(reader, "model_type", "the file is past the limit of %d keys", MOST_KEYS);
    for (const GList *key = keys; key && !config->error; key = key->next) {
        JsonNode *node = json_object_get_member(config->keys, key->data);
        if (!JSON_NODE_HOLDS_NULL(node) && !g_hash_table_contains(config->heeded, key->data) &&
            !matches(HARMLESS, key->data) && !matches(DEPENDENT, key->data))
            account_for(&unheeded, key->data, node);
    }
    if (unknown_type && unheeded.doubted)
        ry_hf_refuse(
            reader, unheeded.doubted,
            "model_type '%.40s' is unknown, and so is its %.60s, which may be "
            "a part of its shape; remove the key if it is not, or write the workload by hand",
            unknown_type, unheeded.doubted);
    if (unknown->len == 0)
        return;
    g_ptr_array_add(unknown, NULL);
    g_autofree char *list = g_strjoinv(", ", (char **)unknown->pdata);
    ry_import_note(reader->import, "warning: unknown, and taken to change nothing: %s", list);
}
