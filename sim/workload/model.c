#include "workload/model.h"

#include <math.h>

#include "base/error.h"
#include "base/nearest.h"
#include "base/numbers.h"

#define VOCABULARY_UNIT 128

static gboolean check_experts(const RyModel *model, GError **error)
{
    const RyScenario *settings = model->settings;
    guint experts = model->moe.experts;
    guint groups = ry_count(settings, RY_MOE_GROUPS);
    guint kept = ry_count(settings, RY_MOE_GROUP_TOP_K);
    if (experts % groups != 0)
        return ry_refuse_value(error, ry_value(settings, RY_MOE_GROUPS),
                               "moe.groups=%u must divide moe.experts=%u; use %s", groups, experts,
                               ry_nearest_divisors(groups, experts).text);
    if (kept > groups)
        return ry_refuse_value(error, ry_value(settings, RY_MOE_GROUP_TOP_K),
                               "moe.group-top-k=%u must be at most moe.groups=%u", kept, groups);
    if (model->moe.top_k > experts / groups * kept)
        return ry_refuse_value(error, ry_value(settings, RY_MOE_TOP_K),
                               "moe.top-k=%u must be at most the %u experts that a token may use",
                               model->moe.top_k, experts / groups * kept);
    if (model->moe.dense_layers + model->moe.every > model->layers)
        return ry_refuse_value(
            error, ry_value(settings, RY_MOE_DENSE_LAYERS),
            "with moe.dense-layers=%u and moe.every=%u, none of the %u layers has "
            "experts; lower them, or remove the moe element",
            model->moe.dense_layers, model->moe.every, model->layers);
    /* A token picks an expert at most once. */
    if (ry_number(settings, RY_MOE_SKEW) * model->moe.top_k > experts)
        return ry_refuse_value(error, ry_value(settings, RY_MOE_SKEW),
                               "moe.skew=%g would send an expert more than every token; it is at "
                               "most experts / top-k = %g",
                               ry_number(settings, RY_MOE_SKEW),
                               (double)experts / model->moe.top_k);
    return TRUE;
}

static gboolean check_model(const RyModel *model, GError **error)
{
    const RyScenario *settings = model->settings;
    if (model->heads % model->kv_heads != 0)
        return ry_refuse_value(error, ry_value(settings, RY_MODEL_KV_HEADS),
                               "model.kv-heads=%u must divide model.heads=%u; use %s",
                               model->kv_heads, model->heads,
                               ry_nearest_divisors(model->kv_heads, model->heads).text);
    if (model->precision == RY_FP8 && !ry_is_set(settings, RY_GPU_FP8))
        return ry_refuse_value(error, ry_value(settings, RY_TRAINING_PRECISION),
                               "%s has no FP8; use training.precision=bf16, or a newer GPU",
                               ry_text(settings, RY_NODE_GPU));
    return model->moe.experts == 0 || check_experts(model, error);
}

gboolean ry_model_read(RyModel *model, const RyScenario *settings, GError **error)
{
    *model = (RyModel){
        .settings = settings,
        .name = ry_text(settings,
                        ry_is_set(settings, RY_MODEL_NAME) ? RY_MODEL_NAME : RY_WORKLOAD_NAME),
        .is_timed = ry_scenario_count(settings, RY_ELEMENT_STAGES) > 0,
        .layers = ry_count(settings, RY_MODEL_LAYERS),
        .mtp_layers = ry_count(settings, RY_MODEL_MTP_LAYERS),
        .hidden = ry_count(settings, RY_MODEL_HIDDEN),
        .ffn = ry_count(settings, RY_MODEL_FFN),
        .heads = ry_count(settings, RY_MODEL_HEADS),
        .kv_heads = ry_count(settings, RY_MODEL_KV_HEADS),
        .head_dim = ry_count(settings, RY_MODEL_HEAD_DIM),
        .vocab = ry_count(settings, RY_MODEL_VOCAB),
        .positions = ry_count(settings, RY_MODEL_POSITIONS),
        .gated = g_strcmp0(ry_text(settings, RY_MODEL_MLP), "gated") == 0,
        .tied = ry_flag(settings, RY_MODEL_TIED_EMBEDDINGS),
        .bias = ry_flag(settings, RY_MODEL_BIAS),
        .qk_norm = ry_flag(settings, RY_MODEL_QK_NORM),
        .window = ry_count(settings, RY_MODEL_WINDOW),
        .full_attention_every = ry_count(settings, RY_MODEL_FULL_ATTENTION_EVERY),
        .moe = {ry_count(settings, RY_MOE_EXPERTS), ry_count(settings, RY_MOE_TOP_K),
                ry_count(settings, RY_MOE_FFN), ry_count(settings, RY_MOE_SHARED_FFN),
                ry_count(settings, RY_MOE_DENSE_LAYERS), ry_count(settings, RY_MOE_EVERY)},
        .mla = {ry_count(settings, RY_MLA_Q_RANK), ry_count(settings, RY_MLA_KV_RANK),
                ry_count(settings, RY_MLA_NOPE_DIM), ry_count(settings, RY_MLA_ROPE_DIM),
                ry_count(settings, RY_MLA_V_DIM)},
        .seq = ry_count(settings, RY_TRAINING_SEQ),
        .precision = ry_count(settings, RY_TRAINING_PRECISION),
        .gradient_bytes =
            g_str_equal(ry_text(settings, RY_TRAINING_GRADIENT_PRECISION), "fp32") ? 4 : 2,
    };
    model->value_bytes = model->precision == RY_FP32 ? 4 : 2;
    if (!model->name)
        model->name = model->is_timed ? "timed stages" : "model";
    return model->is_timed || check_model(model, error);
}

RyLayerKind ry_model_layer(const RyModel *model, guint layer)
{
    guint number = MIN(layer + 1, model->layers);
    guint every = model->full_attention_every;
    return (RyLayerKind){
        .has_experts = model->moe.experts > 0 && number > model->moe.dense_layers &&
                       (number - model->moe.dense_layers) % model->moe.every == 0,
        .is_windowed =
            model->window > 0 && model->window < model->seq && !(every && number % every == 0),
    };
}

/* The weights that a token is multiplied by, and the rest: biases and norms. */
typedef struct {
    double matrices, vectors;
} Weights;

static Weights attention_weights(const RyModel *model)
{
    double hidden = model->hidden;
    double heads = model->heads;
    if (model->mla.kv_rank == 0) {
        double qkv = (heads + 2.0 * model->kv_heads) * model->head_dim;
        return (Weights){hidden * (qkv + heads * model->head_dim),
                         (model->bias ? qkv + hidden : 0) +
                             (model->qk_norm ? 2.0 * model->head_dim : 0)};
    }
    double query = heads * (model->mla.nope_dim + model->mla.rope_dim);
    double key_value = heads * (model->mla.nope_dim + model->mla.v_dim);
    /* Megatron's FLOP formula counts the two latent norms with the matrices. */
    return (Weights){
        (model->mla.q_rank ? model->mla.q_rank * (hidden + query + 1) : hidden * query) +
            model->mla.kv_rank * (hidden + key_value + 1) + hidden * model->mla.rope_dim +
            heads * model->mla.v_dim * hidden,
        0};
}

static Weights mlp_weights(const RyModel *model, double ffn, double copies)
{
    double inputs = model->gated ? 2 : 1;
    return (Weights){copies * (inputs + 1) * model->hidden * ffn,
                     model->bias && ffn > 0 ? copies * (inputs * ffn + model->hidden) : 0};
}

static Weights layer_weights(const RyModel *model, RyLayerKind kind, guint experts)
{
    Weights attention = attention_weights(model);
    Weights dense = mlp_weights(model, kind.has_experts ? model->moe.shared_ffn : model->ffn, 1);
    Weights routed = mlp_weights(model, model->moe.ffn, kind.has_experts ? experts : 0);
    double router =
        kind.has_experts ? (model->hidden + (model->bias ? 1.0 : 0)) * model->moe.experts : 0;
    double norms = 2.0 * model->hidden * (model->bias ? 2 : 1);
    return (Weights){attention.matrices + dense.matrices + routed.matrices,
                     attention.vectors + dense.vectors + routed.vectors + router + norms};
}

static double count_parameters(const RyModel *model, guint experts)
{
    double rows =
        (model->tied ? 1.0 : 2.0) * model->vocab + model->positions + (model->bias ? 2 : 1);
    double total = rows * model->hidden;
    for (guint layer = 0; layer < model->layers; layer++) {
        Weights weights = layer_weights(model, ry_model_layer(model, layer), experts);
        total += weights.matrices + weights.vectors;
    }
    return total;
}

double ry_model_parameters(const RyModel *model)
{
    return count_parameters(model, model->moe.experts);
}

double ry_model_active_parameters(const RyModel *model)
{
    return count_parameters(model, model->moe.top_k);
}

guint ry_model_padded_vocab(const RyModel *model, guint tp)
{
    return (guint)ry_round_up(model->vocab, (guint64)VOCABULARY_UNIT * tp);
}

double ry_model_mean_keys(const RyModel *model, RyLayerKind kind)
{
    double window = kind.is_windowed ? model->window : model->seq;
    return window * (1 - window / (2.0 * model->seq));
}

double ry_model_flops_per_token(const RyModel *model, guint tp)
{
    double hidden = model->hidden;
    double head_width = model->mla.kv_rank
                            ? model->mla.nope_dim + model->mla.rope_dim + model->mla.v_dim
                            : 2 * model->head_dim;
    double products = (1.0 + model->mtp_layers) * hidden * ry_model_padded_vocab(model, tp) +
                      model->mtp_layers * (2 * hidden + 3) * hidden;
    for (guint layer = 0; layer < model->layers + model->mtp_layers; layer++) {
        RyLayerKind kind = ry_model_layer(model, layer);
        products += layer_weights(model, kind, model->moe.top_k).matrices +
                    ry_model_mean_keys(model, kind) * model->heads * head_width;
    }
    /* A product is a multiply and an add, once forward and twice backward. */
    return 6 * products;
}

RyRouter ry_model_router(const RyModel *model, const RyPlan *plan)
{
    const RyScenario *settings = model->settings;
    guint experts = model->moe.experts;
    double skew = ry_number(settings, RY_MOE_SKEW);
    double capacity = ry_is_set(settings, RY_MOE_CAPACITY_FACTOR)
                          ? ry_number(settings, RY_MOE_CAPACITY_FACTOR)
                          : (double)INFINITY;
    double others = experts > 1 ? (experts - skew) / (experts - 1) : 1;
    return (RyRouter){experts,
                      model->moe.top_k,
                      ry_count(settings, RY_MOE_GROUPS),
                      ry_count(settings, RY_MOE_GROUP_TOP_K),
                      plan->ep,
                      plan->etp,
                      MIN(skew, capacity),
                      MIN(others, capacity)};
}
