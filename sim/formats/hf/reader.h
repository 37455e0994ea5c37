/* What the parts of the reader share. A refusal is kept in the config, and later ones are dropped,
 * so they go on without checking. */
#pragma once

#include "formats/hf/config.h"
#include "formats/hf/families.h"
#include "formats/importer.h"
#include "workload/layers/pattern.h"

#define RY_HF_HIDDEN "hidden_size|n_embd|n_embed|d_model"
#define RY_HF_HEADS "num_attention_heads|n_head|n_heads|num_heads"
#define RY_HF_FFN "intermediate_size|n_inner|ffn_dim|ffn_hidden_size"
#define RY_HF_CONTEXT \
    "max_position_embeddings|n_positions|max_seq_len|seq_length|n_ctx|model_max_length"
#define RY_HF_EXPERTS "num_local_experts|num_experts|n_routed_experts|moe_num_experts"
#define RY_HF_WINDOW "sliding_window|attention_chunk_size"
#define RY_HF_TYPES "layer_types|layers_block_type|hybrid_override_pattern"
#define RY_HF_DELTA_NET "linear_num_value_heads"

typedef struct {
    RyImport *import;
    RyHfConfig *config;
    RyHfTraits traits;
    guint layers;
    char *attentions, *mlps; /* a letter for each layer */
} RyHfReader;

static inline double ry_hf_count(const RyHfReader *reader, const char *keys, double absent)
{
    return ry_hf_config_count(reader->config, keys, absent);
}

G_GNUC_PRINTF(3, 4)
void ry_hf_refuse(const RyHfReader *reader, const char *keys, const char *format, ...);

/* `keys` say where the value came from. */
void ry_hf_put_text(const RyHfReader *reader, RySetting setting, const char *keys,
                    const char *text);
void ry_hf_put_pattern(const RyHfReader *reader, RySetting setting, const char *letters);

/* These leave out a value that is `usual`, to keep the file short. */
void ry_hf_put(const RyHfReader *reader, RySetting setting, const char *keys, double number,
               double usual);
void ry_hf_copy(const RyHfReader *reader, RySetting setting, const char *keys, double usual);

/* Unless the user gave the setting. */
void ry_hf_require(const RyHfReader *reader, RySetting setting, const char *keys);

/* A word, number or symbol in a list of layers, and the letter that it stands for. */
typedef struct {
    const char *words; /* separated by |; NULL ends a table */
    char letter;
} RyHfWord;

/* Fills `letters` from a list, or a string of symbols, with an entry for each layer. FALSE if the
 * file has none. */
gboolean ry_hf_read_list(const RyHfReader *reader, const char *keys, const RyHfWord *words,
                         char *letters);

/* Gives `letter` to the layers whose indices are listed. FALSE if the file has no such list. */
gboolean ry_hf_read_indices(const RyHfReader *reader, const char *keys, char letter, char *letters);

/* The parts, in their order. The first fills in the attentions, and marks the layers that have no
 * MLP or that a hybrid's list gives one. */
void ry_hf_read_layer_types(const RyHfReader *reader);
void ry_hf_read_mixers(const RyHfReader *reader);
void ry_hf_read_experts(const RyHfReader *reader);

/* Refuses or notes each key that nothing has heeded. `unknown_type` is the model_type if it is
 * unknown, and otherwise NULL. */
void ry_hf_account_for_keys(const RyHfReader *reader, const char *unknown_type);

/* Whether the full layers' heads are not those of the others. */
gboolean ry_hf_has_unlike_heads(const RyHfReader *reader);
