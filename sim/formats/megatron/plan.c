/* The plan, placement and software that Megatron's arguments describe, with Megatron's defaults. */
#include <string.h>

#include "formats/megatron/reader.h"
#include "workload/layout.h"

static void read_sizes(RyTranslation *t)
{
    if (!ry_launch_find(t->launch, "world-size") && !t->import->is_direct)
        ry_translation_miss(t, "", RY_PLAN_GPUS, "the launcher's number of GPUs is not stated");
    ry_translation_copy(t, "world-size", RY_PLAN_GPUS);
    ry_megatron_read_group(t, RY_FLAGS_PLAN);
    g_auto(GStrv) exchanges = ry_translation_words(t, RY_ROW(CP_EXCHANGE));
    if (exchanges && g_strv_length(exchanges) > 1)
        ry_import_note(t->import,
                       "every layer has one plan.cp-exchange, whatever else --cp-comm-type lists");
    /* With the switch, our default does as Megatron does, and drops it when tp is 1. */
    if (ry_translation_is_on(t, RY_ROW(SEQUENCE_PARALLEL)))
        return;
    ry_translation_put(t, "", RY_PLAN_SEQUENCE_PARALLEL, "false");
    if (ry_translation_number(t, RY_ROW(TP), 1) == 1)
        ry_translation_imply(t, RY_PLAN_SEQUENCE_PARALLEL);
}

/* It sharded nothing by default until April 2026, by when it had lost its first name. */
static int usual_fsdp_zero(const RyTranslation *t)
{
    gboolean is_old =
        ry_launch_find(t->launch, "use-custom-fsdp") || ry_megatron_predates(t->import, 2026, 4);
    return is_old ? 0 : 3;
}

static void read_sharding(RyTranslation *t)
{
    double zero = ry_translation_is_on(t, RY_ROW(DISTRIBUTED_OPTIMIZER)) ||
                  ry_translation_is(t, RY_NAMES(OPTIMIZER), RY_PLAN_ZERO, "dist_muon");
    if (ry_translation_is_on(t, RY_ROW(FSDP))) {
        g_autofree char *stage = ry_megatron_meaning(t, RY_FLAG_FSDP_STRATEGY);
        zero = stage ? g_ascii_digit_value(*stage) : usual_fsdp_zero(t);
    } else if (ry_translation_is_on(t, RY_ROW(TORCH_FSDP))) {
        zero = 3;
    }
    ry_translation_put_number(t, RY_ROW(DISTRIBUTED_OPTIMIZER), zero);
    if (zero == 1 && ry_translation_count(t, RY_TRAINING_OPTIMIZER, 0) > 0) {
        ry_megatron_read_flag(t, RY_FLAG_NO_MUON_LAYOUT);
        ry_megatron_read_flag(t, RY_FLAG_LOGGED_MUON_LAYOUT);
    }
    if (zero >= 2) /* FSDP turns on that of the gradients, and with zero 3 that of the weights */
        ry_translation_put(t, RY_NAMES(FSDP), RY_PLAN_DP_OVERLAP, "true");
    double copies = ry_translation_number(t, RY_ROW(OPTIMIZER_INSTANCES), 1);
    double replicas = (double)ry_translation_count(t, RY_PLAN_GPUS, 0) /
                      ry_translation_count(t, RY_PLAN_TP, 1) /
                      ry_translation_count(t, RY_PLAN_PP, 1);
    if (copies > 1 && replicas > 0)
        ry_translation_put_number(t, RY_ROW(OPTIMIZER_INSTANCES), replicas / copies);
    gboolean overlaps_gradients =
        zero == 2 || (zero == 1 && ry_translation_is_on(t, RY_ROW(DP_OVERLAP)));
    if (overlaps_gradients && !ry_translation_is_on(t, RY_ROW(GATHER_OVERLAP)))
        ry_translation_put(t, RY_NAMES(DP_OVERLAP), RY_SOFTWARE_WEIGHT_GATHERS, "blocking");
}

/* With no list, Megatron repeats core_attn, as software.selective=attention does. */
static void read_modules(RyTranslation *t)
{
    g_auto(GStrv) words = ry_translation_words(t, RY_ROW(RECOMPUTE_MODULES));
    gboolean has_moe = ry_translation_is_on(t, RY_ROW(RECOMPUTE_EXPERTS));
    if (!words && !has_moe) {
        ry_translation_put(t, RY_ROW(RECOMPUTE), "selective");
        ry_translation_put(t, RY_NAMES(RECOMPUTE), RY_SOFTWARE_SELECTIVE, "attention");
        return;
    }
    words = words ? words : g_strsplit("core_attn", " ", -1);
    g_auto(GStrv) known = g_strsplit(ry_setting_spec(RY_PLAN_RECOMPUTE_MODULES)->choices, "|", -1);
    g_autoptr(GString) modules = g_string_new(has_moe && !ry_words_have(words, "moe") ? "moe" : "");
    for (char **word = words; *word; word++) {
        if (ry_words_have(known, *word))
            g_string_append_printf(modules, "%s%s", modules->len ? "+" : "", *word);
        else
            ry_import_note(t->import, "recomputing %.80s is not modelled", *word);
    }
    if (modules->len == 0)
        return;
    ry_translation_put(t, RY_ROW(RECOMPUTE), "modules");
    if (ry_translation_count(t, RY_PLAN_RECOMPUTE, RY_RECOMPUTE_NONE) == RY_RECOMPUTE_MODULES)
        ry_translation_put(t, RY_ROW(RECOMPUTE_MODULES), modules->str);
}

static void read_recompute(RyTranslation *t)
{
    gboolean is_full = ry_translation_is(t, RY_ROW(RECOMPUTE), "full");
    if (is_full && ry_translation_is_on(t, RY_ROW(RECOMPUTE_ATTENTION))) {
        is_full = FALSE;
        ry_import_note(t->import, "--recompute-activations makes Megatron recompute selectively, "
                                  "though --recompute-granularity is full");
    }
    if (is_full || ry_translation_is_on(t, RY_ROW(CHECKPOINTING))) {
        ry_translation_put(t, RY_ROW(RECOMPUTE), "full");
        double layers = ry_translation_number(t, RY_ROW(RECOMPUTE_LAYERS), 1);
        if (ry_translation_is(t, RY_ROW(RECOMPUTE_METHOD), "block"))
            ry_translation_put_number(t, RY_ROW(RECOMPUTE_LAYERS), layers);
        else if (layers > 1)
            ry_import_note(t->import,
                           "plan.recompute=full keeps the input of every layer, and not "
                           "of one in %.0f as --recompute-num-layers asks",
                           layers);
    } else if (ry_translation_is(t, RY_ROW(RECOMPUTE), "selective") ||
               ry_translation_is_on(t, RY_ROW(RECOMPUTE_ATTENTION)) ||
               ry_translation_is_on(t, RY_ROW(RECOMPUTE_EXPERTS))) {
        read_modules(t);
    }
}

static void read_offloaded_optimizer(RyTranslation *t)
{
    if (!ry_translation_is_on(t, RY_ROW(OFFLOAD_OPTIMIZER)))
        return;
    double share = ry_translation_number(t, RY_ROW(OFFLOAD_FRACTION), 1);
    if (share > 0)
        ry_megatron_read_flag(t, RY_FLAG_OFFLOAD_OPTIMIZER);
    if (share > 0 && share < 1)
        ry_import_note(t->import,
                       "plan.offload-optimizer moves all of the optimizer's state, and not "
                       "--optimizer-offload-fraction %g of it",
                       share);
}

static void put_chunks(RyTranslation *t, const char *names, double chunks)
{
    if (chunks != 1)
        ry_translation_put_number(t, names, RY_PLAN_CHUNKS, chunks);
    if (chunks <= 1)
        return;
    ry_megatron_read_flag(t, RY_FLAG_MICROBATCH_GROUP);
    ry_megatron_read_flag(t, RY_FLAG_LOGGED_P2P_OVERLAP);
}

/* The first and last ranks have their own counts, and each rank's are shared among its chunks. */
static void read_uneven_ends(RyTranslation *t, guint layers, guint pp, guint chunks)
{
    double first = ry_translation_number(t, RY_ROW(FIRST_LAYERS), -1);
    double last = ry_translation_number(t, RY_ROW(LAST_LAYERS), -1);
    if (first < 0 && last < 0)
        return;
    guint others = pp - (first >= 0) - (last >= 0);
    double middle = (layers - MAX(first, 0) - MAX(last, 0)) / MAX(others, 1);
    g_autoptr(GString) layout = g_string_new(NULL);
    for (guint chunk = 0; chunk < chunks; chunk++) {
        g_string_append_printf(layout, "%s%.0f,", chunk ? "," : "",
                               (first < 0 ? middle : first) / chunks);
        if (pp > 2)
            g_string_append_printf(layout, "%.0f*%u,", middle / chunks, pp - 2);
        g_string_append_printf(layout, "%.0f", (last < 0 ? middle : last) / chunks);
    }
    ry_translation_put(t, first < 0 ? RY_NAMES(LAST_LAYERS) : RY_NAMES(FIRST_LAYERS),
                       RY_PLAN_LAYOUT, layout->str);
}

static void read_layout(RyTranslation *t, const char *layout, guint pp)
{
    g_autoptr(GArray) counts = g_array_new(FALSE, FALSE, sizeof(guint));
    g_autoptr(GRegex) prediction = g_regex_new("m(\\*\\d++)?", G_REGEX_RAW, 0, NULL);
    g_autofree char *without = g_regex_replace_literal(prediction, layout, -1, 0, "", 0, NULL);
    gboolean is_read = ry_layout_parse(layout, counts, NULL);
    if (!is_read && ry_layout_parse(without, g_array_set_size(counts, 0), NULL)) {
        ry_import_note(t->import, "the layout's prediction layers (m) are moved to the last stage, "
                                  "beside the loss");
        layout = without;
        is_read = TRUE;
    }
    ry_translation_put(t, RY_ROW(LAYOUT), layout);
    if (is_read)
        put_chunks(t, RY_NAMES(LAYOUT), MAX(counts->len / pp, 1));
}

/* Megatron gives the prediction layers no slots, where our own placing of layers does. */
static void read_predicting_ends(RyTranslation *t, guint slots, guint stages, guint embedding,
                                 guint loss)
{
    guint each = slots / stages;
    if (ry_translation_count(t, RY_MODEL_MTP_LAYERS, 0) == 0 || each == 0 || slots % stages != 0)
        return;
    g_autoptr(GString) layout = g_string_new(NULL);
    g_string_printf(layout, "%u,", each - embedding);
    if (stages > 2)
        g_string_append_printf(layout, "%u*%u,", each, stages - 2);
    g_string_append_printf(layout, "%u", each - loss);
    ry_translation_put(t, RY_NAMES(MTP_LAYERS), RY_PLAN_LAYOUT, layout->str);
}

static void read_pipeline(RyTranslation *t)
{
    guint pp = ry_translation_count(t, RY_PLAN_PP, 1);
    guint layers = ry_translation_count(t, RY_MODEL_LAYERS, 0);
    if (pp == 1 || layers == 0)
        return;
    g_autofree char *segments = ry_megatron_hybrid_layout(t);
    const char *layout = segments ? segments : ry_translation_text(t, RY_ROW(LAYOUT));
    if (layout) {
        read_layout(t, layout, pp);
        return;
    }
    guint embedding = (guint)ry_translation_is_on(t, RY_ROW(EMBEDDING_SLOT));
    guint loss = (guint)ry_translation_is_on(t, RY_ROW(LOSS_SLOT));
    guint slots = layers + embedding + loss;
    double per_chunk = ry_translation_number(t, RY_ROW(CHUNK_LAYERS), 0);
    if (per_chunk > 0)
        put_chunks(t, RY_NAMES(CHUNK_LAYERS), slots / (pp * per_chunk));
    else
        put_chunks(t, RY_NAMES(CHUNKS), ry_translation_number(t, RY_ROW(CHUNKS), 1));
    guint stages = pp * ry_translation_count(t, RY_PLAN_CHUNKS, 1);
    read_predicting_ends(t, slots, stages, embedding, loss);
    read_uneven_ends(t, layers, pp, stages / pp);
    /* Our own placing of layers covers a slot for the loss, with or without the embedding's. */
    g_autofree char *ends = NULL;
    if (embedding && !loss && slots >= stages)
        ends = g_strdup_printf("%u,%u*%u", slots / stages - 1, slots / stages, stages - 1);
    else if (stages == pp && ry_translation_is_on(t, RY_ROW(EMBEDDING_STAGE)))
        ends = g_strdup_printf("0,%u*%u", layers / (pp - 1), pp - 1);
    if (ends)
        ry_translation_put(t, embedding ? RY_NAMES(EMBEDDING_SLOT) : RY_NAMES(EMBEDDING_STAGE),
                           RY_PLAN_LAYOUT, ends);
}

/* The zero-bubble fork schedules within a limit on pending backward passes: pp is ZB-H1's, and
 * 2 pp - 1 is ZB-H2's. */
static void read_zero_bubble(RyTranslation *t)
{
    guint pp = ry_translation_count(t, RY_PLAN_PP, 1);
    if (pp == 1)
        return;
    ry_megatron_read_flag(t, RY_FLAG_ZB_H1);
    if (ry_translation_is_on(t, RY_ROW(ZB_V))) {
        ry_megatron_read_flag(t, RY_FLAG_ZB_V);
    } else if (ry_translation_is_on(t, RY_ROW(ZERO_BUBBLE))) {
        double pending = ry_translation_is(t, RY_ROW(PENDING_BACKWARD), "auto")
                             ? 0
                             : ry_translation_number(t, RY_ROW(PENDING_BACKWARD), 0);
        gboolean is_deep = pending >= 2.0 * pp - 1;
        ry_translation_put(t, RY_ROW(ZERO_BUBBLE), is_deep ? "zb-h2" : "zb-h1");
        if (!is_deep && pending != pp)
            ry_import_note(t->import,
                           "--enable-zero-bubble is read as zb-h1; with memory for more "
                           "than %u pending backward passes, it comes nearer to zb-h2",
                           pp);
    } else {
        return;
    }
    ry_translation_put(t, RY_NAMES(ZERO_BUBBLE), RY_SOFTWARE_SCHEDULES,
                       "1f1b+interleaved+zb-h1+zb-h2+zb-v");
}

/* Megatron only warns, and runs without it. */
static void drop_latent_overlap(RyTranslation *t)
{
    if (ry_translation_count(t, RY_MLA_KV_RANK, 0) == 0 ||
        ry_is_set(t->import->given, RY_PLAN_TP_OVERLAP) ||
        ry_translation_count(t, RY_PLAN_TP_OVERLAP, 0) == 0)
        return;
    ry_translation_put(t, RY_ROW(TP_OVERLAP), "false");
    ry_import_note(
        t->import,
        "Megatron turns --tp-comm-overlap off for latent attention, so plan.tp-overlap is false");
}

void ry_megatron_read_plan(RyTranslation *t)
{
    read_sizes(t);
    drop_latent_overlap(t);
    if (ry_translation_count(t, RY_MOE_EXPERTS, 0) > 0) {
        ry_megatron_read_group(t, RY_FLAGS_MOE_PLAN);
        if (ry_translation_is(t, RY_ROW(DISPATCHER), "flex"))
            ry_megatron_read_flag(t, RY_FLAG_FLEX_BACKEND);
    }
    read_sharding(t);
    read_recompute(t);
    read_offloaded_optimizer(t);
    read_pipeline(t);
    read_zero_bubble(t);
    if (ry_megatron_is_deepspeed(t))
        ry_megatron_read_deepspeed_plan(t);
}
