/* Reads and checks a workload's settings. */
#include "base/error.h"
#include "base/nearest.h"
#include "workload/pipeline.h"
#include "workload/recorded.h"
#include "workload/timed.h"
#include "workload/transformer.h"

enum { HALF_BYTES = 2 }; /* of bf16 and fp16 */

static gboolean check_experts(const RyModel *model, GError **error)
{
    const RyScenario *settings = model->settings;
    guint experts = model->moe.experts;
    guint groups = model->moe.groups;
    guint kept = model->moe.group_top_k;
    if (experts % groups != 0)
        return ry_refuse_setting(error, settings, RY_MOE_GROUPS,
                                 "moe.groups=%u must divide moe.experts=%u; use %s", groups,
                                 experts, ry_nearest_divisors(groups, experts).text);
    if (kept > groups)
        return ry_refuse_setting(error, settings, RY_MOE_GROUP_TOP_K,
                                 "moe.group-top-k=%u must be at most moe.groups=%u", kept, groups);
    if (model->moe.top_k > experts / groups * kept)
        return ry_refuse_setting(error, settings, RY_MOE_TOP_K,
                                 "moe.top-k=%u must be at most the %u experts that a token may use",
                                 model->moe.top_k, experts / groups * kept);
    if (!model->mlp_pattern && model->moe.dense_layers + model->moe.every > model->layers)
        return ry_refuse_setting(
            error, settings, RY_MOE_DENSE_LAYERS,
            "with moe.dense-layers=%u and moe.every=%u, none of the %u layers has "
            "experts; lower them, or remove the moe element",
            model->moe.dense_layers, model->moe.every, model->layers);
    if (model->moe.is_clamped && !model->gated)
        return ry_refuse_setting(error, settings, RY_MOE_CLAMP,
                                 "moe.clamp limits the two inputs of a gate, and a plain MLP has "
                                 "none; use model.mlp=gated, or moe.clamp=0");
    /* A token picks an expert at most once. */
    if (model->moe.skew * model->moe.top_k > experts)
        return ry_refuse_setting(error, settings, RY_MOE_SKEW,
                                 "moe.skew=%g would send an expert more than every token; it is at "
                                 "most experts / top-k = %g",
                                 model->moe.skew, (double)experts / model->moe.top_k);
    return TRUE;
}

static gboolean check_format(const RyModel *model, GError **error)
{
    const RyScenario *settings = model->settings;
    const char *gpu = ry_text(settings, RY_NODE_GPU);
    gboolean has_microscaling = ry_is_set(settings, RY_GPU_FP4);
    if (model->format && !ry_is_set(settings, RY_GPU_FP8))
        return ry_refuse_setting(error, settings, RY_TRAINING_PRECISION,
                                 "%s has no FP8; use training.precision=bf16, or a newer GPU", gpu);
    if (model->precision == RY_FP4 && !has_microscaling)
        return ry_refuse_setting(error, settings, RY_TRAINING_PRECISION,
                                 "%s has no FP4; use training.precision=fp8, or a newer GPU", gpu);
    if (model->format && model->format->is_microscaled && !has_microscaling)
        return ry_refuse_setting(error, settings, RY_TRAINING_FP8_RECIPE,
                                 "MXFP8 needs tensor cores that apply its scales, and %s has none "
                                 "(gpu.fp4 is not set); use tensor or block, or a newer GPU",
                                 gpu);
    return TRUE;
}

gboolean ry_model_gives(const RyModel *model, RySetting setting)
{
    return ry_count(model->settings, setting) > 0;
}

static gboolean check_heads(const RyScenario *settings, GError **error)
{
    static const RySetting DIVIDES[][2] = {{RY_MODEL_KV_HEADS, RY_MODEL_HEADS},
                                           {RY_FULL_ATTENTION_KV_HEADS, RY_MODEL_HEADS},
                                           {RY_DELTA_NET_KEY_HEADS, RY_DELTA_NET_VALUE_HEADS},
                                           {RY_MAMBA_GROUPS, RY_MAMBA_HEADS}};
    for (gsize i = 0; i < G_N_ELEMENTS(DIVIDES); i++) {
        const RySettingSpec *specs[] = {ry_setting_spec(DIVIDES[i][0]),
                                        ry_setting_spec(DIVIDES[i][1])};
        guint part = ry_count(settings, DIVIDES[i][0]);
        guint whole = ry_count(settings, DIVIDES[i][1]);
        if (part > 0 && whole % part != 0)
            return ry_refuse_setting(
                error, settings, DIVIDES[i][0], "%s.%s=%u must divide %s.%s=%u; use %s",
                ry_element_spec(specs[0]->element)->name, specs[0]->attribute, part,
                ry_element_spec(specs[1]->element)->name, specs[1]->attribute, whole,
                ry_nearest_divisors(part, whole).text);
    }
    return TRUE;
}

static gboolean check_model(const RyModel *model, GError **error)
{
    if (model->indexer.top_k > 0 && model->mla.kv_rank == 0)
        return ry_refuse_setting(error, model->settings, RY_INDEXER_TOP_K,
                                 "an indexer chooses among the keys of latent attention; give "
                                 "mla.kv-rank, or remove the indexer element");
    return check_heads(model->settings, error) && check_format(model, error) &&
           (model->moe.experts == 0 || check_experts(model, error));
}

static void read_layer_kinds(RyModel *model, const RyScenario *settings)
{
    model->attention_gate = ry_flag(settings, RY_MODEL_ATTENTION_GATE);
    model->attention_pattern = ry_text(settings, RY_MODEL_ATTENTION_PATTERN);
    model->mlp_pattern = ry_text(settings, RY_MODEL_MLP_PATTERN);
    model->indexer =
        (RyIndexer){ry_count(settings, RY_INDEXER_TOP_K), ry_count(settings, RY_INDEXER_HEADS),
                    ry_count(settings, RY_INDEXER_HEAD_DIM)};
    model->full_heads = (RyHeadShape){model->kv_heads, model->head_dim, FALSE};
    if (ry_is_set(settings, RY_FULL_ATTENTION_KV_HEADS) && model->mla.kv_rank == 0)
        model->full_heads = (RyHeadShape){ry_count(settings, RY_FULL_ATTENTION_KV_HEADS),
                                          ry_count(settings, RY_FULL_ATTENTION_HEAD_DIM),
                                          ry_flag(settings, RY_FULL_ATTENTION_KEYS_AS_VALUES)};
    model->delta_net = (RyDeltaNet){
        ry_count(settings, RY_DELTA_NET_VALUE_HEADS), ry_count(settings, RY_DELTA_NET_KEY_HEADS),
        ry_count(settings, RY_DELTA_NET_KEY_DIM), ry_count(settings, RY_DELTA_NET_VALUE_DIM),
        ry_count(settings, RY_DELTA_NET_CONV_KERNEL)};
    model->mamba = (RyMamba){
        ry_count(settings, RY_MAMBA_HEADS),       ry_count(settings, RY_MAMBA_HEAD_DIM),
        ry_count(settings, RY_MAMBA_STATE_DIM),   ry_count(settings, RY_MAMBA_GROUPS),
        ry_count(settings, RY_MAMBA_CONV_KERNEL), ry_count(settings, RY_MAMBA_CHUNK_SIZE)};
}

static gboolean read_transformer(RyModel *model, const RyScenario *settings, GError **error)
{
    model->layers = ry_count(settings, RY_MODEL_LAYERS);
    model->has_usual_shape = !ry_is_given(settings, RY_MODEL_LAYERS);
    model->mtp_layers = ry_count(settings, RY_MODEL_MTP_LAYERS);
    model->hidden = ry_count(settings, RY_MODEL_HIDDEN);
    model->ffn = ry_count(settings, RY_MODEL_FFN);
    model->heads = ry_count(settings, RY_MODEL_HEADS);
    model->kv_heads = ry_count(settings, RY_MODEL_KV_HEADS);
    model->head_dim = ry_count(settings, RY_MODEL_HEAD_DIM);
    model->vocab = ry_count(settings, RY_MODEL_VOCAB);
    model->positions = ry_count(settings, RY_MODEL_POSITIONS);
    model->gated = ry_count(settings, RY_MODEL_MLP) == RY_MLP_GATED;
    model->tied = ry_flag(settings, RY_MODEL_TIED_EMBEDDINGS);
    model->bias = ry_flag(settings, RY_MODEL_BIAS);
    model->qk_norm = ry_flag(settings, RY_MODEL_QK_NORM);
    model->window = ry_count(settings, RY_MODEL_WINDOW);
    model->full_attention_every = ry_count(settings, RY_MODEL_FULL_ATTENTION_EVERY);
    gboolean is_latent = ry_is_set(settings, RY_MOE_LATENT_DIM);
    model->moe = (RyMoe){
        .experts = ry_count(settings, RY_MOE_EXPERTS),
        .top_k = ry_count(settings, RY_MOE_TOP_K),
        .ffn = ry_count(settings, RY_MOE_FFN),
        .shared_ffn = ry_count(settings, RY_MOE_SHARED_FFN),
        .dense_layers = ry_count(settings, RY_MOE_DENSE_LAYERS),
        .every = ry_count(settings, RY_MOE_EVERY),
        .groups = ry_count(settings, RY_MOE_GROUPS),
        .group_top_k = ry_count(settings, RY_MOE_GROUP_TOP_K),
        .width = ry_count(settings, is_latent ? RY_MOE_LATENT_DIM : RY_MODEL_HIDDEN),
        .is_latent = is_latent,
        .is_clamped = ry_number(settings, RY_MOE_CLAMP) > 0,
        .skew = ry_number(settings, RY_MOE_SKEW),
        .capacity_factor = ry_limit(settings, RY_MOE_CAPACITY_FACTOR),
    };
    model->mla = (RyMla){ry_count(settings, RY_MLA_Q_RANK), ry_count(settings, RY_MLA_KV_RANK),
                         ry_count(settings, RY_MLA_NOPE_DIM), ry_count(settings, RY_MLA_ROPE_DIM),
                         ry_count(settings, RY_MLA_V_DIM)};
    model->format =
        ry_quantization_of(model->precision, ry_count(settings, RY_TRAINING_FP8_RECIPE));
    model->has_quantized_weights = model->format && ry_flag(settings, RY_TRAINING_FP8_WEIGHTS);
    read_layer_kinds(model, settings);
    return check_model(model, error) && ry_layers_list(model, error);
}

static gboolean read_timed(RyModel *model, const RyScenario *settings, GError **error)
{
    model->timed.activation_bytes = ry_number(settings, RY_STAGES_ACTIVATION);
    model->timed.usual = (RyStageTimes){
        ry_number(settings, RY_STAGES_FORWARD), ry_number(settings, RY_STAGES_BACKWARD),
        ry_number(settings, RY_STAGES_WEIGHT_BACKWARD), ry_number(settings, RY_STAGES_OPTIMIZER),
        .gradient_bytes = ry_number(settings, RY_STAGES_GRADIENTS)};
    if (model->timed.usual.weight_backward_s > model->timed.usual.backward_s)
        return ry_refuse_setting(
            error, settings, RY_STAGES_WEIGHT_BACKWARD,
            "stages.weight-backward is a part of stages.backward, so it can be at most %s",
            RY_TIME_TEXT(model->timed.usual.backward_s));
    model->timed.others = g_array_new(FALSE, FALSE, sizeof(RyStageTimes));
    for (guint i = 0; i < ry_scenario_count(settings, RY_ELEMENT_STAGE); i++) {
        const RyElement *stage = ry_scenario_element(settings, RY_ELEMENT_STAGE, i);
        RyStageTimes times = {ry_element_number(stage, RY_STAGE_FORWARD),
                              ry_element_number(stage, RY_STAGE_BACKWARD),
                              ry_element_number(stage, RY_STAGE_WEIGHT_BACKWARD),
                              ry_element_number(stage, RY_STAGE_OPTIMIZER),
                              ry_element_number(stage, RY_STAGE_GRADIENTS),
                              (guint)ry_element_number(stage, RY_STAGE_INDEX),
                              ry_element_value(stage, RY_STAGE_INDEX)};
        if (times.weight_backward_s > times.backward_s)
            return ry_refuse_value(
                error, ry_element_value(stage, RY_STAGE_WEIGHT_BACKWARD),
                "a stage's weight-backward is a part of its backward, so it can be at most %s",
                RY_TIME_TEXT(times.backward_s));
        g_array_append_val(model->timed.others, times);
    }
    return TRUE;
}

static gboolean read_recorded(RyModel *model, const RyScenario *settings, GError **error)
{
    guint gpus = 0;
    model->seq = 0;
    model->recording = ry_scenario_recording(settings, &gpus, error);
    return model->recording != NULL;
}

/* Each kind of workload, with a setting that it cannot do without. */
static const struct {
    RySetting required;
    const char *name;
    gboolean (*read)(RyModel *model, const RyScenario *settings, GError **error);
    gboolean (*cut)(RyWork *work, GError **error);
    RyStep *(*write_step)(const RyWork *work, GError **error);
} KINDS[] = {
    {RY_MODEL_LAYERS, "model", read_transformer, ry_transformer_cut, ry_pipeline_step},
    {RY_STAGES_FORWARD, "timed stages", read_timed, ry_timed_cut, ry_pipeline_step},
    {RY_RECORDING_PATH, "recording", read_recorded, ry_recorded_cut, ry_recorded_step},
};

gboolean ry_model_read(RyModel *model, const RyScenario *settings, GError **error)
{
    *model = (RyModel){.settings = settings};
    gsize kind = 0;
    while (!ry_is_set(settings, KINDS[kind].required))
        if (++kind == G_N_ELEMENTS(KINDS))
            return TRUE;
    const char *name =
        ry_text(settings, ry_is_set(settings, RY_MODEL_NAME) ? RY_MODEL_NAME : RY_WORKLOAD_NAME);
    model->name = name ? name : KINDS[kind].name;
    model->is_named = name != NULL;
    model->cut = KINDS[kind].cut;
    model->write_step = KINDS[kind].write_step;
    model->optimizer = ry_optimizer_at(ry_count(settings, RY_TRAINING_OPTIMIZER));
    model->seq = ry_count(settings, RY_TRAINING_SEQ);
    model->precision = ry_count(settings, RY_TRAINING_PRECISION);
    model->value_bytes = model->precision == RY_FP32 ? RY_FP32_BYTES : HALF_BYTES;
    model->gradient_bytes = ry_count(settings, RY_TRAINING_GRADIENT_PRECISION) == RY_GRADIENTS_FP32
                                ? RY_FP32_BYTES
                                : HALF_BYTES;
    model->updates_narrowly =
        model->gradient_bytes < RY_FP32_BYTES && ry_flag(settings, RY_SOFTWARE_NARROW_UPDATES);
    gboolean has_fp32_moments = ry_count(settings, RY_TRAINING_MOMENT_PRECISION) == RY_MOMENTS_FP32;
    model->moment_bytes = has_fp32_moments && !model->updates_narrowly ? RY_FP32_BYTES : HALF_BYTES;
    return KINDS[kind].read(model, settings, error);
}
