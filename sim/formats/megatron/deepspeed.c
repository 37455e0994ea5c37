/* Megatron-DeepSpeed: its own experts and defaults, and what a script or a log shows of DeepSpeed's
 * JSON configuration. */

#include <math.h>
#include <string.h>

#include "formats/megatron/reader.h"
#include "scenario/defaults.h"

/* What follows a key of JSON, whose quotes a script may escape. */
#define IS "\\\\?\"\\s*+:\\s*+"
#define ZERO_KEY "\"zero_optimization"
#define ON_HOST "\\{[^{}]*?\"(?:cpu|nvme)"

gboolean ry_megatron_is_deepspeed(const RyTranslation *t)
{
    return ry_launch_find(t->launch, RY_NAMES(DEEPSPEED)) != NULL;
}

/* It takes one count for all layers with experts, or a count for each. */
static void check_counts(RyTranslation *t)
{
    g_auto(GStrv) counts = ry_translation_words(t, RY_ROW(EXPERTS));
    for (guint i = 0; counts && counts[i] && g_ascii_isdigit(*counts[i]); i++) {
        if (g_str_equal(counts[i], counts[0]))
            continue;
        g_autofree char *why = g_strdup_printf(
            "--num-experts gives layers different numbers of experts, %.9s and %.9s, which is not "
            "modelled",
            counts[0], counts[i]);
        ry_translation_miss(t, RY_ROW(EXPERTS), why);
    }
}

void ry_megatron_read_deepspeed_experts(RyTranslation *t)
{
    check_counts(t);
    g_auto(GStrv) counts = ry_translation_words(t, RY_ROW(EXPERTS));
    if (counts && *counts && !g_str_equal(*counts, "1") && !g_str_equal(*counts, "0"))
        ry_translation_put(t, RY_ROW(EXPERTS), *counts);
    if (ry_translation_count(t, RY_MOE_EXPERTS, 0) == 0)
        return;
    ry_megatron_read_group(t, RY_FLAGS_DEEPSPEED_MOE);
    if (!ry_translation_is_on(t, RY_ROW(DROPLESS)) && !ry_translation_is(t, RY_ROW(DROPS), "false"))
        ry_megatron_read_flag(t, RY_FLAG_TRAIN_CAPACITY);
    if (!ry_translation_is(t, RY_ROW(MLP_TYPE), "residual"))
        return;
    gboolean is_gated = ry_translation_count(t, RY_MODEL_MLP, RY_MLP_GATED) == RY_MLP_GATED;
    guint usual = ry_defaults_ffn(ry_translation_count(t, RY_MODEL_HIDDEN, 0), is_gated);
    ry_translation_put_number(t, RY_ROW(MLP_TYPE), ry_translation_count(t, RY_MODEL_FFN, usual));
}

/* What the pattern's group matches, or NULL. */
static char *find(const char *text, const char *pattern)
{
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    return g_regex_match(regex, text, 0, &match) ? g_match_info_fetch(match, 1) : NULL;
}

/* What the script wrote for its launch, if that is known. Otherwise the JSON may be anywhere in the
 * text but its comments. */
static char *configuration_of(const RyTranslation *t)
{
    if (t->launch->inputs && strstr(t->launch->inputs, ZERO_KEY))
        return g_strdup(t->launch->inputs);
    g_autoptr(GRegex) comment =
        g_regex_new("^[ \\t]*+#.*+", G_REGEX_RAW | G_REGEX_MULTILINE, 0, NULL);
    return g_regex_replace_literal(comment, t->import->text, -1, 0, "", 0, NULL);
}

/* Its zero_optimization object, or an empty string. */
static char *zero_section(const char *text)
{
    enum { LONGEST = 8192 };
    const char *key = strstr(text, ZERO_KEY);
    const char *start = key ? strchr(key, '{') : NULL;
    gsize length = start ? 1 : 0;
    for (int depth = 1; start && start[length] && depth > 0 && length < LONGEST; length++)
        depth += (start[length] == '{') - (start[length] == '}');
    return g_strndup(start ? start : "", length);
}

static void read_bucket(RyTranslation *t, const char *section)
{
    g_autofree char *size = find(section, "\"reduce_bucket_size" IS "([^\\s,}]++)");
    char *rest = NULL;
    double elements = size ? g_ascii_strtod(size, &rest) : 0;
    if (size && !*rest)
        ry_translation_put_number(t, "", RY_SOFTWARE_ZERO_BUCKET, floor(elements));
    else if (size && !ry_is_set(t->import->given, RY_SOFTWARE_ZERO_BUCKET))
        ry_import_note(t->import, "reduce_bucket_size is not a number here, so DeepSpeed's default "
                                  "stands for it; give software.zero-bucket");
}

/* DeepSpeed heeds its configuration alone; scripts usually repeat the stage in --zero-stage. */
static void read_zero(RyTranslation *t, const char *configuration)
{
    g_autofree char *section = zero_section(configuration);
    g_autofree char *stage = find(configuration, "zero_optimization_stage \\.++ (\\d)");
    stage = stage ? stage : find(section, "\"stage" IS "(\\d)");
    g_autofree char *offload =
        find(section, "(offload_optimizer" IS ON_HOST "|cpu_offload" IS "true)");
    g_autofree char *overlap = find(section, "overlap_comm" IS "(true|false)");
    if (stage)
        ry_translation_put(t, RY_ROW(ZERO_STAGE), stage);
    else
        ry_translation_put_number(t, RY_ROW(ZERO_STAGE),
                                  ry_translation_number(t, RY_ROW(ZERO_STAGE), 0));
    guint zero = ry_translation_count(t, RY_PLAN_ZERO, 0);
    if (offload || ry_translation_is_on(t, RY_ROW(CPU_OPTIMIZER)))
        ry_translation_put(t, RY_ROW(CPU_OPTIMIZER), "true");
    if (zero > 0 && (overlap || zero == 3))
        ry_translation_put(t, "", RY_PLAN_DP_OVERLAP, overlap ? overlap : "true");
    if (zero > 0)
        read_bucket(t, section);
    g_autofree char *weights = find(section, "(offload_param)" IS ON_HOST);
    if (weights)
        ry_import_note(t->import, "DeepSpeed's offload_param is not modelled");
    if (!stage && !ry_is_set(t->import->given, RY_PLAN_ZERO))
        ry_import_note(
            t->import,
            "DeepSpeed takes ZeRO's stage and offloading from JSON, and this file does not "
            "show the stage there; plan.zero is %u, %s --zero-stage",
            zero, ry_launch_find(t->launch, RY_NAMES(ZERO_STAGE)) ? "from" : "with no");
}

/* Scripts outlive releases, so one without ZeRO is given the default that held for years, which
 * also needs more memory. */
static void read_gradients(RyTranslation *t, const char *configuration)
{
    const RySetting gradients = RY_TRAINING_GRADIENT_PRECISION;
    g_autofree char *kept =
        find(configuration, "grad_accum_dtype(?:" IS "\\\\?\"| \\.++ )(fp32|bf16|fp16)");
    gboolean has_zero = ry_translation_count(t, RY_PLAN_ZERO, 0) > 0;
    if (kept)
        ry_translation_put(t, "", gradients, kept);
    if (kept || ry_translation_count(t, RY_TRAINING_PRECISION, RY_BF16) != RY_BF16 ||
        ry_is_set(t->import->given, gradients))
        return;
    ry_translation_put(t, "", gradients, has_zero ? "bf16" : "fp32");
    ry_translation_imply(t, gradients);
    ry_import_note(t->import,
                   "this file does not show grad_accum_dtype in DeepSpeed's JSON, so gradients are "
                   "%s",
                   has_zero ? "bf16" : "fp32, as without ZeRO they were until September 2025");
}

static void read_partition(RyTranslation *t)
{
    const RySetting front = RY_SOFTWARE_FRONT_HEAVY_STAGES;
    const char *method = ry_translation_text(t, "pp-partition-method", front);
    if (method && strstr(method, "embedding")) /* the two ends then count as layers */
        ry_translation_put(t, "pp-partition-method", front, "false");
}

void ry_megatron_read_deepspeed_plan(RyTranslation *t)
{
    if (ry_translation_is_on(t, "deepspeed", RY_PLAN_ZERO)) {
        g_autofree char *configuration = configuration_of(t);
        read_zero(t, configuration);
        read_gradients(t, configuration);
        read_partition(t);
    }
    if (ry_translation_number(t, RY_ROW(ULYSSES), 1) > 1)
        ry_translation_put(t, RY_NAMES(ULYSSES), RY_PLAN_CP_EXCHANGE, "alltoall");
    if (ry_translation_count(t, RY_MOE_EXPERTS, 0) == 0)
        return;
    ry_translation_put(t, "", RY_PLAN_DISPATCHER, "alltoall");
    if (!ry_translation_is_on(t, RY_ROW(SPLIT_EXPERTS)))
        ry_translation_put(t, "", RY_PLAN_ETP, "1");
}
