/* The workload that Megatron's arguments describe, with Megatron's defaults. */
#include <string.h>

#include "formats/megatron/reader.h"
#include "scenario/defaults.h"

static void read_attention(RyTranslation *t)
{
    if (ry_translation_is_on(t, RY_ROW(LATENT_ATTENTION)) || ry_megatron_hybrid_is_latent(t)) {
        ry_megatron_read_group(t, RY_FLAGS_LATENT);
        return;
    }
    ry_megatron_read_flag(t, RY_FLAG_HEAD_DIM);
    if (ry_translation_is_on(t, RY_ROW(GROUPED_QUERIES)))
        ry_megatron_read_flag(t, RY_FLAG_QUERY_GROUPS);
    else
        ry_translation_copy(t, RY_ROW(KV_HEADS));
    ry_megatron_read_flag(t, RY_FLAG_QK_NORM);
    ry_megatron_read_flag(t, RY_FLAG_ATTENTION_GATE);
}

static void read_layers(RyTranslation *t)
{
    if (!ry_translation_is_on(t, RY_ROW(GATED)))
        ry_translation_put(t, "", RY_MODEL_MLP, "plain");
    else if (!ry_launch_find(t->launch, RY_NAMES(FFN)) && !ry_translation_is_on(t, RY_ROW(SWIGLU)))
        /* Only --swiglu narrows the MLP to make up for its gate. */
        ry_translation_put_number(
            t, RY_NAMES(GATED), RY_MODEL_FFN,
            ry_defaults_ffn(ry_translation_count(t, RY_MODEL_HIDDEN, 1), FALSE));
    if (!ry_translation_is_on(t, RY_ROW(UNTIED)))
        ry_translation_put(t, "", RY_MODEL_TIED_EMBEDDINGS, "true");
    if (!ry_translation_is_on(t, RY_ROW(NO_BIAS)) &&
        !ry_translation_is(t, RY_ROW(LOGGED_BIAS), "false"))
        ry_translation_put(t, "", RY_MODEL_BIAS, "true");
    const char *kind = ry_translation_text(t, RY_ROW(POSITION_KIND));
    if ((!kind || strstr(kind, "absolute")) && !ry_translation_is_on(t, RY_ROW(NO_POSITIONS)) &&
        !ry_translation_is(t, RY_ROW(LOGGED_POSITIONS), "false"))
        ry_translation_put_number(
            t, RY_ROW(POSITIONS),
            ry_translation_number(t, RY_ROW(POSITIONS),
                                  ry_translation_count(t, RY_TRAINING_SEQ, 0)));
}

/* Megatron's FSDP heeds only its own flag, and without that keeps them as it keeps the weights. */
static void read_gradients(RyTranslation *t, const char *precision)
{
    const RySetting gradients = RY_TRAINING_GRADIENT_PRECISION;
    gboolean is_fp16 = g_str_equal(precision, "fp16");
    if (ry_translation_is_on(t, "deepspeed", gradients))
        return; /* it heeds none of these flags */
    if (ry_translation_is_on(t, "use-megatron-fsdp", gradients)) {
        g_autofree char *own = ry_megatron_meaning(t, RY_FLAG_FSDP_GRADIENTS);
        const char *usual = is_fp16 || g_str_equal(precision, "fp32") ? precision : "bf16";
        ry_translation_put(t, RY_ROW(FSDP_GRADIENTS), own ? own : usual);
    } else if (ry_translation_is_on(t, RY_ROW(BF16_GRADIENTS))) {
        ry_translation_put(t, RY_ROW(BF16_GRADIENTS), "bf16");
    } else if (ry_translation_is_on(t, RY_ROW(FP32_GRADIENTS))) {
        ry_megatron_read_flag(t, RY_FLAG_FP32_GRADIENTS);
    } else if (is_fp16) {
        /* They follow the weights, so another precision that the user gave has its own. */
        if (ry_translation_count(t, RY_TRAINING_PRECISION, RY_FP16) == RY_FP16)
            ry_translation_put(t, RY_NAMES(FP16), gradients, "fp16");
    } else if (!g_str_equal(precision, "fp32") && !ry_megatron_is_deepspeed(t) &&
               ry_translation_is(t, RY_ROW(FP32_GRADIENTS), "false") && t->launch->is_listing) {
        /* A log lists the switch after bf16 has turned it on, so something has kept it off. */
        ry_translation_put(t, RY_ROW(FP32_GRADIENTS), "bf16");
    } else {
        ry_megatron_read_flag(t, RY_FLAG_MAIN_GRADIENTS);
    }
}

static void read_precision(RyTranslation *t)
{
    const char *precision = "fp32";
    const char *cause = NULL;
    if (ry_translation_is_on(t, RY_ROW(FP8))) {
        precision = "fp8";
        cause = RY_NAMES(FP8);
    } else if (ry_translation_is_on(t, RY_ROW(FP4))) {
        precision = "fp4";
        cause = RY_NAMES(FP4);
    } else if (ry_translation_is_on(t, RY_ROW(BF16))) {
        precision = "bf16";
    } else if (ry_translation_is_on(t, RY_ROW(FP16))) {
        precision = "fp16";
    } else if (!ry_is_set(t->import->given, RY_TRAINING_PRECISION)) {
        ry_import_note(t->import, "with neither --bf16 nor --fp16, Megatron trains in fp32");
    }
    ry_translation_put(t, cause ? cause : precision, RY_TRAINING_PRECISION, precision);
    read_gradients(t, precision);
}

/* Megatron's check of its flags turns this off. A listing is past that check, or never has it. */
static void read_fp8_weights(RyTranslation *t)
{
    if (t->launch->is_listing || !ry_translation_is_on(t, RY_ROW(FP8_WEIGHTS)) ||
        !ry_translation_is_on(t, RY_NAMES(TORCH_FSDP), RY_TRAINING_FP8_WEIGHTS))
        ry_megatron_read_flag(t, RY_FLAG_FP8_WEIGHTS);
    else
        ry_import_note(t->import, "Megatron turns --fp8-param-gather off with --use-torch-fsdp2");
}

static void read_quantization(RyTranslation *t)
{
    RyPrecision precision = ry_translation_count(t, RY_TRAINING_PRECISION, RY_BF16);
    if (precision == RY_FP8) {
        ry_megatron_read_flag(t, RY_FLAG_FP8_RECIPE);
        read_fp8_weights(t);
    } else if (precision == RY_FP4) {
        ry_megatron_read_flag(t, RY_FLAG_FP4_WEIGHTS);
    }
}

static void read_optimizer(RyTranslation *t)
{
    ry_megatron_read_flag(t, RY_FLAG_OPTIMIZER);
    /* Megatron passes the moments' types to no optimizer on the host. */
    if (!ry_translation_is_on(t, RY_ROW(PRECISION_AWARE)) ||
        ry_translation_is_on(t, RY_ROW(OFFLOAD_OPTIMIZER)))
        return;
    g_autofree char *first = ry_megatron_meaning(t, RY_FLAG_FIRST_MOMENT);
    g_autofree char *second = ry_megatron_meaning(t, RY_FLAG_SECOND_MOMENT);
    if (first && second)
        ry_translation_put(t, RY_ROW(FIRST_MOMENT), first);
    ry_import_note(t->import,
                   "--use-precision-aware-optimizer is read as %s moments, and nothing else; "
                   "Megatron may keep less",
                   first && second ? "16-bit" : "fp32");
}

void ry_megatron_read_model(RyTranslation *t)
{
    g_auto(RyLetters) letters = ry_megatron_read_hybrid(t);
    if (!letters.attentions)
        ry_megatron_read_flag(t, RY_FLAG_LAYERS);
    ry_megatron_read_group(t, RY_FLAGS_SHAPE);
    ry_megatron_read_hybrid_predictions(t);
    ry_megatron_read_batch(t);
    ry_megatron_read_vocabulary(t);
    ry_megatron_read_mixers(t, letters.attentions);
    read_attention(t);
    read_layers(t);
    read_precision(t);
    read_quantization(t);
    read_optimizer(t);
    if (ry_megatron_is_deepspeed(t)) {
        ry_megatron_read_deepspeed_experts(t);
    } else {
        ry_megatron_read_mlps(t, letters.mlps);
    }
}
