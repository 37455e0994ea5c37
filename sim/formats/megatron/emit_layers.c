/* Which kind each layer is, and the shapes of the rarer kinds, as Megatron's flags. */
#include "formats/megatron/emitter.h"
#include "formats/megatron/symbols.h"
#include "framework/megatron.h"
#include "workload/layout.h"

static void add_group(RyEmitter *e, RyFlagGroup group)
{
    for (RyFlagId id = 0; id < RY_FLAGS; id++)
        if (RY_MEGATRON_FLAGS[id].group == group)
            ry_emit(e, id);
}

static void append_runs(GString *list, const char *digits, gsize count)
{
    for (gsize at = 0, run = 0; at < count; at += run) {
        run = MIN(strspn(digits + at, digits[at] == '1' ? "1" : "0"), count - at);
        g_string_append_printf(list, "%s[%c]", at ? "+" : "", digits[at]);
        if (run > 1)
            g_string_append_printf(list, "*%zu", run);
    }
}

/* A Python list with 1 for each of the letters that is among `ones`. */
static void add_list(RyEmitter *e, RyFlagId id, const char *letters, const char *ones)
{
    g_autofree char *digits = g_strdup(letters);
    for (char *digit = digits; *digit; digit++)
        *digit = strchr(ones, *digit) ? '1' : '0';
    gsize count = strlen(digits);
    gsize period = ry_pattern_cycle(digits);
    g_autoptr(GString) list = g_string_new(period < count ? "'((" : "'(");
    append_runs(list, digits, period);
    if (period < count)
        g_string_append_printf(list, ")*%zu%s", count / period, count % period ? "+" : "");
    append_runs(list, digits, count % period);
    ry_emit_text(e, id, g_string_append(list, ")'")->str);
}

/* For a flag whose interval gives every nth layer full attention. */
static void add_frequency(RyEmitter *e, RyFlagId id, const char *letters, char usual)
{
    RyPeriod period;
    if (!ry_pattern_find_period(letters, usual, RY_FULL_LETTER, &period) || period.leading > 0 ||
        (period.every == 0 && id == RY_FLAG_LINEAR_LAYERS))
        add_list(e, id, letters, (char[]){usual, '\0'});
    else if (period.every > 0)
        ry_emit_number(e, id, period.every);
}

/* For each of Megatron's layers, of which a hybrid has one for each half. */
static char *mixers_of(const RyModel *model)
{
    if (!ry_model_is_hybrid(model))
        return ry_model_attention_letters(model);
    GString *letters = g_string_new(NULL);
    for (const RyLayer *layer = model->layer_list; layer < model->layer_list + model->layers;
         layer++) {
        g_string_append_c(letters, layer->attention_letter);
        if (layer->attention && layer->mlp)
            g_string_append_c(letters, RY_NO_LETTER);
    }
    return g_string_free(letters, FALSE);
}

/* The shapes that Megatron's TileLang kernels were written for. Fewer heads are padded. */
static gboolean has_sparse_kernels(const RyModel *model, const RyPlan *plan)
{
    enum { LATENT = 512, ROTARY = 64, LEAST_HEADS = 16, KEYS_UNIT = 64 };
    enum { MOST_INDEXER_HEADS = 64, INDEXER_HEADS_UNIT = 8 };
    guint heads = MAX(model->heads / plan->tp, LEAST_HEADS);
    return model->mla.kv_rank == LATENT && model->mla.rope_dim == ROTARY &&
           (heads & (heads - 1)) == 0 && MIN(model->indexer.top_k, model->seq) % KEYS_UNIT == 0 &&
           model->indexer.heads <= MOST_INDEXER_HEADS &&
           model->indexer.heads % INDEXER_HEADS_UNIT == 0;
}

static void add_sparse(RyEmitter *e)
{
    RyPeriod period;
    add_group(e, RY_FLAGS_INDEXER);
    ry_emit_text(e, RY_FLAG_INDEXER_LOSS, "0.001");
    ry_emit_switch(e, RY_FLAG_SPARSE_LOSS, TRUE);
    ry_emit_text(e, RY_FLAG_SPARSE_KERNELS, "tilelang");
    if (!has_sparse_kernels(e->model, e->plan))
        RY_CAVEAT(e,
                  "Megatron has no sparse kernel for these widths and heads, so it will write out "
                  "every score, with far more time and memory than is simulated.");
    ry_emit_switch(e, RY_FLAG_NO_FUSED_ROTARY, TRUE);
    if (!ry_model_has_attention(e->model, RY_REUSING_LETTER))
        return;
    if (!ry_megatron_index_period(e->model, &period)) {
        e->needs_remark[RY_MODEL_ATTENTION_PATTERN] = TRUE;
        return;
    }
    ry_emit_number(e, RY_FLAG_INDEXER_EVERY, period.every);
    ry_emit_number(e, RY_FLAG_INDEXER_LEADING, period.leading);
}

/* For the shapes that no flag has. */
static void add_remarks(RyEmitter *e)
{
    static const RySetting UNSAID[] = {RY_FULL_ATTENTION_KV_HEADS, RY_FULL_ATTENTION_HEAD_DIM,
                                       RY_FULL_ATTENTION_KEYS_AS_VALUES, RY_MAMBA_CONV_KERNEL,
                                       RY_MAMBA_CHUNK_SIZE};
    for (gsize i = 0; i < G_N_ELEMENTS(UNSAID); i++)
        e->needs_remark[UNSAID[i]] = ry_is_given(e->settings, UNSAID[i]);
    e->needs_remark[RY_MODEL_MLP_PATTERN] =
        ry_model_has(e->model, RY_WITH_DENSE_BESIDE_EXPERTS) && !ry_model_is_hybrid(e->model);
}

void ry_megatron_emit_mixers(RyEmitter *e)
{
    const RyModel *model = e->model;
    g_autofree char *letters = mixers_of(model);
    gboolean is_linear = ry_model_has(model, RY_WITH_DELTA_NET);
    gboolean is_sparse = ry_model_has(model, RY_WITH_SPARSE_ATTENTION);
    if (ry_model_is_hybrid(model)) {
        ry_emit_text(e, RY_FLAG_LAYER_SPEC,
                     "megatron.core.models.hybrid.hybrid_layer_specs hybrid_stack_spec");
    } else if (is_linear) {
        ry_emit_text(e, RY_FLAG_ATTENTION_VARIANT, "gated_delta_net");
        add_frequency(e, RY_FLAG_LINEAR_LAYERS, letters, RY_DELTA_NET_LETTER);
    } else if (is_sparse) {
        ry_emit_text(e, RY_FLAG_ATTENTION_VARIANT, "dsa");
    }
    if (ry_model_has_attention(model, RY_WINDOW_LETTER)) {
        g_autofree char *window = g_strdup_printf("'%u,0'", model->window - 1);
        ry_emit_text(e, RY_FLAG_WINDOW, window);
        add_frequency(e, RY_FLAG_FULL_ATTENTION_EVERY, letters, RY_WINDOW_LETTER);
    }
    if (is_linear)
        add_group(e, RY_FLAGS_DELTA_NET);
    if (ry_model_has(model, RY_WITH_MAMBA))
        add_group(e, RY_FLAGS_MAMBA);
    if (is_sparse)
        add_sparse(e);
    add_remarks(e);
}

/* As a list, since Megatron's own interval starts with a layer of experts. */
void ry_megatron_emit_expert_layers(RyEmitter *e)
{
    g_autofree char *letters = ry_model_mlp_letters(e->model);
    if (strchr(letters, RY_DENSE_LETTER) && !ry_model_is_hybrid(e->model))
        add_list(e, RY_FLAG_EXPERT_LAYERS, letters,
                 (char[]){RY_EXPERTS_LETTER, RY_BOTH_LETTER, '\0'});
}

static void append_symbols(GString *pattern, const RyModel *model, const RyLayer *layer)
{
    /* A window has the symbol of full attention, and a reusing layer that of a sparse one. */
    char attention = layer->attention_letter;
    if (attention == RY_WINDOW_LETTER)
        attention = RY_FULL_LETTER;
    else if (attention == RY_REUSING_LETTER)
        attention = RY_SPARSE_LETTER;
    gboolean is_latent = model->mla.kv_rank > 0;
    for (gsize i = 0; i < G_N_ELEMENTS(RY_HYBRID_SYMBOLS); i++) {
        const RyHybridSymbol *symbol = &RY_HYBRID_SYMBOLS[i];
        gboolean is_mixer = layer->attention && symbol->attention == attention &&
                            (attention != RY_FULL_LETTER || symbol->is_latent == is_latent);
        gboolean is_mlp = layer->mlp && symbol->mlp != RY_NO_LETTER &&
                          (symbol->mlp == layer->mlp_letter || layer->mlp_letter == RY_BOTH_LETTER);
        if (is_mixer || is_mlp)
            g_string_append_c(pattern, symbol->symbol);
    }
}

void ry_megatron_emit_hybrid_pattern(RyEmitter *e)
{
    const RyModel *model = e->model;
    g_autofree guint *counts = ry_layout_new(model, e->plan, NULL);
    g_autoptr(GString) pattern = g_string_new("'");
    const RyLayer *layer = model->layer_list;
    for (guint stage = 0; stage < ry_schedule_stage_count(e->plan); stage++) {
        if (stage > 0 && e->plan->pp > 1)
            g_string_append_c(pattern, '|');
        for (guint i = 0; i < counts[stage]; i++)
            append_symbols(pattern, model, layer++);
    }
    for (guint i = 0; i < model->mtp_layers; i++)
        append_symbols(g_string_append_c(pattern, '/'), model, layer++);
    ry_emit_text(e, RY_FLAG_HYBRID_PATTERN, g_string_append_c(pattern, '\'')->str);
}
