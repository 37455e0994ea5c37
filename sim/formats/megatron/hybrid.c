/* --hybrid-layer-pattern: a symbol for each layer, | between stages, and / before each prediction
 * layer's symbols. */
#include <string.h>

#include "base/bounds.h"
#include "formats/megatron/reader.h"
#include "formats/megatron/symbols.h"

/* The decoder's part, and then each prediction layer's. NULL if there is no pattern. */
static GStrv parts_of(RyTranslation *t)
{
    const char *text = ry_translation_text(t, RY_ROW(HYBRID_PATTERN));
    return text && *text ? g_strsplit(text, "/", -1) : NULL;
}

/* The pattern's count replaces that of --mtp-num-layers. */
void ry_megatron_read_hybrid_predictions(RyTranslation *t)
{
    g_auto(GStrv) parts = parts_of(t);
    if (!parts)
        return;
    guint listed = parts[1] && *parts[1] ? g_strv_length(parts + 1) : 0;
    const char *symbols = listed ? parts[1] : ry_translation_text(t, RY_ROW(PREDICTION_PATTERN));
    if (listed > 0 && ry_translation_number(t, RY_ROW(MTP_LAYERS), listed) != listed)
        ry_import_note(t->import,
                       "Megatron takes the %u prediction layers of --hybrid-layer-pattern, "
                       "whatever --mtp-num-layers says",
                       listed);
    if (listed > 0)
        ry_translation_put_number(t, RY_NAMES(HYBRID_PATTERN), RY_MODEL_MTP_LAYERS, listed);
    if (symbols && !g_regex_match_simple("^[*+D][-E]$", symbols, G_REGEX_RAW, 0))
        ry_import_note(t->import,
                       "a prediction layer is taken to have the model's last attention "
                       "and MLP, and not %.40s",
                       symbols);
}

RyLetters ry_megatron_read_hybrid(RyTranslation *t)
{
    g_auto(GStrv) parts = parts_of(t);
    const char *spec = ry_launch_find(t->launch, RY_NAMES(LAYER_SPEC))
                           ? ry_launch_find(t->launch, RY_NAMES(LAYER_SPEC))->value
                           : "";
    if (g_regex_match_simple("\\b(?:gdp|gated_delta_product)_", spec, G_REGEX_RAW, 0))
        ry_translation_refuse(t, RY_NAMES(LAYER_SPEC),
                              "--spec makes each M a gated delta product, which is not modelled; "
                              "expected hybrid_stack_spec, whose M is Mamba-2");
    if (!parts && (ry_translation_is_on(t, RY_ROW(IS_HYBRID)) || strstr(spec, "hybrid_layer") ||
                   strstr(spec, "mamba_layer")))
        ry_translation_miss(t, RY_NAMES(LAYER_SPEC), RY_MODEL_ATTENTION_PATTERN,
                            "this is a hybrid, and no --hybrid-layer-pattern lists its layers");
    if (!parts)
        return (RyLetters){0};
    gsize room = strlen(parts[0]) + 1;
    RyLetters letters = {g_malloc0(room), g_malloc0(room)};
    guint layers = 0;
    for (const char *at = parts[0]; *at; at++) {
        const RyHybridSymbol *symbol = ry_hybrid_symbol_find(*at);
        if (symbol) {
            letters.attentions[layers] = symbol->attention;
            letters.mlps[layers++] = symbol->mlp;
        } else if (*at != '|') {
            ry_translation_refuse(
                t, RY_NAMES(HYBRID_PATTERN),
                "--hybrid-layer-pattern has an unknown symbol; "
                "expected M, G, *, +, D, - and E, with | between stages, as in M-M*|M-ME");
        }
    }
    ry_translation_put_number(t, RY_NAMES(HYBRID_PATTERN), RY_MODEL_LAYERS, layers);
    /* More were refused, unless the user gave a number that leaves them out. */
    letters.attentions[MIN(layers, RY_MAX_LAYERS)] = letters.mlps[MIN(layers, RY_MAX_LAYERS)] =
        '\0';
    return letters;
}

gboolean ry_megatron_hybrid_is_latent(RyTranslation *t)
{
    const char *text = ry_translation_text(t, RY_ROW(HYBRID_PATTERN));
    for (; text && *text; text++)
        if (ry_hybrid_symbol_find(*text) && ry_hybrid_symbol_find(*text)->is_latent)
            return TRUE;
    return FALSE;
}

char *ry_megatron_hybrid_layout(RyTranslation *t)
{
    g_auto(GStrv) parts = parts_of(t);
    if (!parts || !strchr(parts[0], '|'))
        return NULL;
    g_auto(GStrv) stages = g_strsplit(parts[0], "|", -1);
    GString *layout = g_string_new(NULL);
    for (char **stage = stages; *stage; stage++)
        g_string_append_printf(layout, "%s%zu", layout->len ? "," : "", strlen(*stage));
    return g_string_free(layout, FALSE);
}
