/* Which layers have experts, and their shape. */
#include <string.h>

#include "formats/hf/reader.h"

#define TOP_K                                                                                  \
    "num_experts_per_tok|num_experts_per_token|experts_per_token|top_k_experts|moe_top_k|moe_" \
    "topk|moe_k"
#define WIDTH "moe_intermediate_size|expert_intermediate_size|" RY_HF_FFN
#define SHARED_COUNT "n_shared_experts|num_shared_experts|num_shared_expert|moe_num_shared_experts"
#define SHARED_WIDTH                                                                           \
    "shared_expert_intermediate_size|moe_shared_expert_intermediate_size|shared_intermediate_" \
    "size|share_expert_dim"
#define LEADING "first_k_dense_replace|num_dense_layers"
#define STEP "interleave_moe_layer_step|decoder_sparse_step|moe_layer_interval"
#define FREQUENCY "moe_layer_freq"
#define GROUPS "n_group|num_expert_group"
#define LIMIT "swiglu_limit"
#define RANGE "moe_layer_start_index|moe_layer_end_index"

/* A step counts layers from 1, and a frequency from 0. */
static void place_by_rule(const RyHfReader *reader, gboolean has_frequency)
{
    double first =
        MAX(ry_hf_count(reader, LEADING, 0), ry_hf_count(reader, "moe_layer_start_index", 0));
    JsonNode *end = ry_hf_config_find(reader->config, "moe_layer_end_index");
    gboolean is_open =
        !end || (json_node_get_value_type(end) == G_TYPE_INT64 && json_node_get_int(end) == -1);
    double last = is_open ? reader->layers : ry_hf_count(reader, "moe_layer_end_index", 0);
    guint step = (guint)MAX(ry_hf_count(reader, STEP, 1), 1);
    guint frequency = has_frequency ? (guint)MAX(ry_hf_count(reader, FREQUENCY, 1), 1) : 1;
    for (guint i = 0; i < reader->layers; i++)
        if (i >= first && i <= last && (i + 1) % step == 0 && i % frequency == 0)
            reader->mlps[i] = RY_EXPERTS_LETTER;
}

/* A list says it all, whatever rule the file has too. */
static void place_experts(const RyHfReader *reader)
{
    static const RyHfWord WORDS[] = {
        {"dense|0", RY_DENSE_LETTER}, {"sparse|1", RY_EXPERTS_LETTER}, {NULL, 0}};
    JsonNode *frequency = ry_hf_config_find(reader->config, FREQUENCY);
    gboolean lists = frequency && JSON_NODE_HOLDS_ARRAY(frequency);
    if (!ry_hf_read_list(reader, "mlp_layer_types", WORDS, reader->mlps) &&
        !(lists && ry_hf_read_list(reader, FREQUENCY, WORDS, reader->mlps)) &&
        !ry_hf_read_indices(reader, "moe_layers", RY_EXPERTS_LETTER, reader->mlps))
        place_by_rule(reader, !lists);
    ry_hf_read_indices(reader, "mlp_only_layers", RY_DENSE_LETTER, reader->mlps);
}

static void read_clamp(const RyHfReader *reader)
{
    JsonNode *limit = ry_hf_config_find(reader->config, LIMIT);
    g_autofree char *text = limit ? json_to_string(limit, FALSE) : NULL;
    if (text)
        ry_hf_put_text(reader, RY_MOE_CLAMP, LIMIT, text);
}

static void read_shape(const RyHfReader *reader)
{
    ry_hf_require(reader, RY_MOE_EXPERTS, RY_HF_EXPERTS);
    ry_hf_require(reader, RY_MOE_TOP_K, TOP_K);
    ry_hf_require(reader, RY_MOE_FFN, WIDTH);
    double shared = ry_hf_count(reader, SHARED_COUNT, 0) * ry_hf_count(reader, WIDTH, 0);
    ry_hf_put(reader, RY_MOE_SHARED_FFN, SHARED_WIDTH, ry_hf_count(reader, SHARED_WIDTH, shared),
              0);
    ry_hf_copy(reader, RY_MOE_LATENT_DIM, "moe_latent_size", 0);
    if (reader->traits & RY_HF_CLAMPED_EXPERTS)
        read_clamp(reader);
    if (ry_hf_count(reader, GROUPS, 1) > 1) {
        ry_hf_copy(reader, RY_MOE_GROUPS, GROUPS, 1);
        ry_hf_copy(reader, RY_MOE_GROUP_TOP_K, "topk_group", -1);
    }
}

void ry_hf_read_experts(const RyHfReader *reader)
{
    RyHfConfig *config = reader->config;
    /* Gemma 4's switch, which adds experts beside the dense MLP. */
    gboolean has_switch = ry_hf_config_has(config, "enable_moe_block");
    gboolean is_on = ry_hf_config_flag(config, "enable_moe_block|use_moe|is_moe", TRUE);
    gboolean has_experts = is_on && ry_hf_count(reader, RY_HF_EXPERTS, 0) > 1;
    if (has_experts && !(reader->traits & RY_HF_HALF_LAYERS))
        place_experts(reader);
    if (strchr(reader->mlps, RY_EXPERTS_LETTER) || (has_switch && is_on))
        read_shape(reader);
    /* With no count of experts, their other keys are left to be refused. */
    if (ry_hf_config_has(config, RY_HF_EXPERTS) || !is_on || reader->traits & RY_HF_HALF_LAYERS)
        ry_hf_config_heed(config, RY_HF_EXPERTS
                          "|" TOP_K "|" WIDTH "|" SHARED_COUNT "|" SHARED_WIDTH "|" LEADING "|" STEP
                          "|" FREQUENCY "|" GROUPS "|" RANGE
                          "|topk_group|moe_latent_size|mlp_layer_types|moe_layers|mlp_only_layers");
    if (!has_experts)
        ry_hf_config_heed(config, "mlp_only_layers");
    if (has_switch)
        g_strdelimit(reader->mlps, (char[]){RY_EXPERTS_LETTER, '\0'}, RY_BOTH_LETTER);
    RyPeriod period;
    if (!ry_pattern_find_period(reader->mlps, RY_DENSE_LETTER, RY_EXPERTS_LETTER, &period)) {
        ry_hf_put_pattern(reader, RY_MODEL_MLP_PATTERN, reader->mlps);
    } else if (period.every > 0) {
        ry_hf_put(reader, RY_MOE_DENSE_LAYERS, LEADING, period.leading, 0);
        ry_hf_put(reader, RY_MOE_EVERY, STEP, period.every, 1);
    }
}
