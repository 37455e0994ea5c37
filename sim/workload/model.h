/* What is trained, and the arithmetic that does not depend on how it is split. A workload fills in
 * only what its kind knows: timed stages have no layers, and so no parameters and no FLOPs. */
#pragma once

#include "plan/groups.h"
#include "recording/recording.h"
#include "step/step.h"
#include "workload/layers/pattern.h"
#include "workload/optimizers/optimizer.h"
#include "workload/quantization.h"

typedef struct RyWork RyWork;
typedef struct RySublayer RySublayer;

typedef struct {
    guint experts, top_k, ffn, shared_ffn, dense_layers, every, groups, group_top_k;
    guint width; /* of a token that goes to an expert: model.hidden, or the latent one */
    gboolean is_latent, is_clamped;
    double skew, capacity_factor;
} RyMoe;

typedef struct {
    guint q_rank, kv_rank, nope_dim, rope_dim, v_dim; /* kv_rank is 0 for ordinary attention */
} RyMla;

typedef struct {
    guint top_k, heads, head_dim; /* top_k is 0 without one */
} RyIndexer;

typedef struct {
    guint value_heads, key_heads, key_dim, value_dim, conv_kernel; /* 0 without such layers */
} RyDeltaNet;

typedef struct {
    guint heads, head_dim, state_dim, groups, conv_kernel, chunk_size; /* likewise */
} RyMamba;

/* Of grouped-query attention. */
typedef struct {
    guint kv_heads, head_dim;
    gboolean has_keys_as_values;
} RyHeadShape;

typedef struct {
    char attention_letter, mlp_letter; /* as in layers/pattern.h */
    const RySublayer *attention, *mlp; /* one of them may be NULL */
    RyHeadShape heads;
    guint window; /* the most keys that a query sees */
    guint kind;   /* alike layers share this number, which counts from 0 */
} RyLayer;

/* For one pipeline rank and microbatch. */
typedef struct {
    double forward_s, backward_s, weight_backward_s, optimizer_s;
    double gradient_bytes;
    guint rank;
    const RyValue *origin; /* borrowed; where the rank was named */
} RyStageTimes;

typedef struct {
    const RyScenario *settings; /* borrowed, to say where a refused value was given */
    const char *name;
    gboolean is_named; /* otherwise its name is that of its kind */
    /* Fills the work's ranks, or refuses its plan. NULL if the scenario has no workload. */
    gboolean (*cut)(RyWork *work, GError **error);
    RyStep *(*write_step)(const RyWork *work, GError **error);
    const RyOptimizer *optimizer;
    guint seq;
    RyPrecision precision;
    const RyQuantization *format;   /* of the layers' GEMMs; NULL unless they are quantized */
    gboolean has_quantized_weights; /* in that format only */
    double value_bytes;             /* of a weight or an activation that is not quantized */
    double gradient_bytes, moment_bytes;
    gboolean updates_narrowly; /* the 16-bit weights themselves, with no fp32 ones */

    guint layers, mtp_layers, hidden, ffn, heads, kv_heads, head_dim, vocab, positions;
    gboolean has_usual_shape; /* picked for model.parameters, rather than given */
    gboolean gated, tied, bias, qk_norm, attention_gate;
    guint window, full_attention_every;
    RyMoe moe;
    RyMla mla;
    RyIndexer indexer;
    RyHeadShape full_heads; /* of the layers with no window */
    RyDeltaNet delta_net;
    RyMamba mamba;
    const char *attention_pattern, *mlp_pattern; /* borrowed; NULL unless given */
    RyLayer *layer_list;                         /* prediction layers come last */
    guint layer_kinds;
    guint attention_letters, mlp_letters; /* sets of those that some layer has */
    guint traits;                         /* a bit for each RyLayerTrait */

    struct {
        RyStageTimes usual;
        GArray *others; /* RyStageTimes */
        double activation_bytes;
    } timed;
    const RyRecording *recording; /* borrowed; NULL for the other kinds */
} RyModel;

/* Clear it even if this fails. */
gboolean ry_model_read(RyModel *model, const RyScenario *settings, GError **error);
void ry_model_clear(RyModel *model);

/* Whether the setting has a value other than 0. */
gboolean ry_model_gives(const RyModel *model, RySetting setting);

/* Whether some layer has this letter. */
static inline gboolean ry_model_has_attention(const RyModel *model, RyAttentionLetter letter)
{
    return (model->attention_letters & ry_pattern_bit((char)letter)) != 0;
}

static inline gboolean ry_model_has_block_weights(const RyModel *model)
{
    return model->has_quantized_weights &&
           model->format == ry_quantization_of(RY_FP8, RY_FP8_BLOCK);
}

static inline gboolean ry_model_has_dense_layers(const RyModel *model)
{
    return (model->mlp_letters &
            (ry_pattern_bit(RY_DENSE_LETTER) | ry_pattern_bit(RY_BOTH_LETTER))) != 0;
}

static inline gboolean ry_model_has(const RyModel *model, RyLayerTrait trait)
{
    return (model->traits >> trait & 1) != 0;
}

/* Whether some layer has the attention that plan.cp-exchange and the stack's kernel are for. */
static inline gboolean ry_model_has_dense_attention(const RyModel *model)
{
    return ry_model_has_attention(model, RY_FULL_LETTER) ||
           ry_model_has_attention(model, RY_WINDOW_LETTER);
}

/* Whether only Megatron's HybridModel has these layers. There a mixer and an MLP are a layer each.
 */
gboolean ry_model_is_hybrid(const RyModel *model);

/* The fewest key heads of any layer's attention, and G_MAXUINT if none has any. */
guint ry_model_fewest_kv_heads(const RyModel *model);

/* The layers' letters, without the prediction layers'. */
char *ry_model_attention_letters(const RyModel *model);
char *ry_model_mlp_letters(const RyModel *model);

/* A scale for each value, and perhaps a bias. */
static inline double ry_model_norm_parameters(const RyModel *model, double width)
{
    return width * (model->bias ? 2 : 1);
}

/* Without prediction layers or padding. Active ones are those that one token uses. */
double ry_model_parameters(const RyModel *model);
double ry_model_active_parameters(const RyModel *model);

/* Megatron pads the vocabulary, so that each tensor rank holds a multiple of this many rows. */
enum { RY_VOCABULARY_UNIT = 128 };
guint ry_model_padded_vocab(const RyModel *model, guint tp);

/* Forward and backward, by Megatron's formula: causal attention, and no recomputation. */
double ry_model_flops_per_token(const RyModel *model, guint tp);

RyRouter ry_model_router(const RyModel *model, const RyPlan *plan);

/* By training.moment-precision, and not because the stack narrows them with the gradients. */
static inline gboolean ry_model_asks_narrow_moments(const RyModel *model)
{
    return model->moment_bytes < RY_FP32_BYTES && !model->updates_narrowly;
}

/* Of the weight that the optimizer updates. */
static inline double ry_model_updated_weight_bytes(const RyModel *model)
{
    return model->updates_narrowly ? model->value_bytes : RY_FP32_BYTES;
}
