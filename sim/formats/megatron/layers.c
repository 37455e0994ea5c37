/* Which layers have a window, linear or sparse attention, or experts. */
#include <string.h>

#include "base/bounds.h"
#include "formats/megatron/reader.h"
#include "workload/layers/pattern.h"

enum { MOST_NESTING = 8, MAMBA_EXPANSION = 2 };

/* Writes out a Python list such as ([0]*3+[1]*58), a digit for each layer. */
static gboolean expand_list(const char **at, guint depth, GString *out)
{
    for (*at += strspn(*at, " ,+"); **at && !strchr(")]", **at); *at += strspn(*at, " ,+")) {
        char symbol = *(*at)++;
        g_autoptr(GString) item = g_string_new(NULL);
        if (symbol == '0' || symbol == '1')
            g_string_append_c(item, symbol);
        else if (!strchr("([", symbol) || depth == MOST_NESTING ||
                 !expand_list(at, depth + 1, item) || !*(*at)++)
            return FALSE;
        *at += strspn(*at, " ");
        guint64 repeat = **at == '*' ? g_ascii_strtoull(*at + 1, (char **)at, 10) : 1;
        if (repeat > RY_MAX_LAYERS || out->len + repeat * item->len > RY_MAX_LAYERS)
            return FALSE;
        while (item->len > 0 && repeat-- > 0)
            g_string_append(out, item->str);
    }
    return TRUE;
}

/* A digit for each layer, from a list, or from an interval that puts 0 in every nth layer, or if
 * `starts_with_one` puts 1 in the first and every nth after it. NULL if the flag is bad. */
static char *digits_of(RyTranslation *t, RyFlagId id, guint layers, gboolean starts_with_one)
{
    const RyFlag *flag = &RY_MEGATRON_FLAGS[id];
    const char *text = ry_translation_text(t, flag->names, flag->setting);
    g_autoptr(GString) digits = g_string_new(NULL);
    if (!text || g_ascii_isdigit(*text)) {
        guint every = (guint)ry_translation_number(t, flag->names, flag->setting, 0);
        for (guint i = 0; i < layers; i++)
            g_string_append_c(
                digits, every == 0 || (starts_with_one ? i % every == 0 : (i + 1) % every != 0)
                            ? '1'
                            : '0');
        return g_strdup(digits->str);
    }
    g_autofree char *name = ry_flag_spelling(flag);
    g_autofree char *why = NULL;
    if (!expand_list(&text, 0, digits) || *text || digits->len == 0)
        why = g_strdup_printf("%s is not a list such as [0]*3+[1]*58, within the limit on layers",
                              name);
    else if (digits->len != layers && !ry_is_set(t->import->given, RY_MODEL_LAYERS))
        why = g_strdup_printf("%s lists %zu layers, and not the model's %u", name, digits->len,
                              layers);
    if (why) {
        ry_translation_miss(t, flag->names, flag->setting, why);
        return NULL;
    }
    /* Where the user has changed the number of layers, the last entry goes on. */
    while (digits->len < layers)
        g_string_append_c(digits, digits->str[digits->len - 1]);
    return g_strndup(digits->str, layers);
}

/* Changes `from` into `to` in the layers that the flag picks. */
static void mark(RyTranslation *t, RyFlagId id, char from, char to, char *letters)
{
    g_autofree char *digits = digits_of(t, id, (guint)strlen(letters), id == RY_FLAG_EXPERT_LAYERS);
    for (gsize i = 0; digits && digits[i]; i++)
        if (digits[i] == '1' && letters[i] == from)
            letters[i] = to;
}

static void put_pattern(RyTranslation *t, const char *names, RySetting setting, const char *letters)
{
    g_autofree char *pattern = ry_pattern_shorten(letters);
    ry_translation_put(t, names, setting, pattern);
}

/* The pair counts the keys to each side of the query's own, which a window includes. */
static void read_window(RyTranslation *t, char *letters)
{
    const char *window = ry_translation_text(t, RY_ROW(WINDOW));
    window = window ? window + strspn(window, "([ ") : NULL;
    if (!window || g_str_has_prefix(window, "-1"))
        return;
    g_autofree char *left = g_strndup(window, strcspn(window, ", )]"));
    guint64 earlier = 0;
    gboolean is_pair =
        strchr(window, ',') && g_ascii_string_to_unsigned(left, 10, 0, G_MAXUINT32, &earlier, NULL);
    g_autofree char *keys =
        is_pair ? g_strdup_printf("%" G_GUINT64_FORMAT, earlier + 1) : g_strdup(left);
    if (!g_str_equal(keys, "0"))
        mark(t, RY_FLAG_FULL_ATTENTION_EVERY, RY_FULL_LETTER, RY_WINDOW_LETTER, letters);
    if (strchr(letters, RY_WINDOW_LETTER))
        ry_translation_put(t, RY_ROW(WINDOW), keys);
}

static void read_indexer(RyTranslation *t, char *letters)
{
    guint layers = (guint)strlen(letters);
    RyPeriod period = {(guint)MIN(ry_translation_number(t, RY_ROW(INDEXER_LEADING), 0), layers),
                       (guint)CLAMP(ry_translation_number(t, RY_ROW(INDEXER_EVERY), 1), 1, layers)};
    g_autofree char *sharing = ry_pattern_sharing_indexers(layers, period);
    for (guint i = 0; i < layers; i++)
        if (letters[i] == RY_SPARSE_LETTER)
            letters[i] = sharing[i];
    ry_megatron_read_group(t, RY_FLAGS_INDEXER);
    const RyArgument *kernels = ry_launch_find(t->launch, RY_NAMES(SPARSE_KERNELS));
    if (!kernels || g_str_equal(kernels->value, "none"))
        ry_import_note(t->import, "sparse attention is timed with fused kernels; without "
                                  "--dsa-kernel-backend, Megatron is slower and needs more memory");
    if (!ry_translation_is_on(t, RY_NAMES(SPARSE_LOSS), RY_INDEXER_TOP_K))
        ry_import_note(t->import, "the indexer is taken to learn from the keys that it chose, as "
                                  "with --dsa-indexer-use-sparse-loss");
}

static void read_mamba(RyTranslation *t)
{
    ry_megatron_read_group(t, RY_FLAGS_MAMBA);
    double inner = MAMBA_EXPANSION * (double)ry_translation_count(t, RY_MODEL_HIDDEN, 0);
    if (inner > 0 && !ry_launch_find(t->launch, RY_NAMES(MAMBA_HEADS)))
        ry_translation_put_number(t, RY_NAMES(MAMBA_HEAD_DIM), RY_MAMBA_HEADS,
                                  inner / ry_translation_count(t, RY_MAMBA_HEAD_DIM, 1));
}

static char *variant_letters(RyTranslation *t, guint layers)
{
    g_autofree char *variant = ry_megatron_meaning(t, RY_FLAG_ATTENTION_VARIANT);
    gboolean is_linear = variant && *variant == RY_DELTA_NET_LETTER;
    char *letters = g_strnfill(layers, variant && !is_linear ? RY_SPARSE_LETTER : RY_FULL_LETTER);
    gboolean is_placed = ry_launch_find(t->launch, RY_NAMES(LINEAR_LAYERS)) != NULL;
    if (is_linear && !is_placed)
        ry_translation_miss(t, RY_ROW(ATTENTION_VARIANT), "there is no --linear-attention-freq");
    else if (is_linear)
        mark(t, RY_FLAG_LINEAR_LAYERS, RY_FULL_LETTER, RY_DELTA_NET_LETTER, letters);
    else if (is_placed)
        ry_import_note(t->import, "--linear-attention-freq is left out, since no "
                                  "--experimental-attention-variant names a linear attention");
    return letters;
}

void ry_megatron_read_mixers(RyTranslation *t, const char *hybrid)
{
    g_autofree char *letters =
        hybrid ? g_strdup(hybrid) : variant_letters(t, ry_translation_count(t, RY_MODEL_LAYERS, 1));
    read_window(t, letters);
    if (strchr(letters, RY_SPARSE_LETTER))
        read_indexer(t, letters);
    if (strchr(letters, RY_DELTA_NET_LETTER))
        ry_megatron_read_group(t, RY_FLAGS_DELTA_NET);
    if (strchr(letters, RY_MAMBA_LETTER))
        read_mamba(t);
    guint every = 0;
    if (!ry_pattern_find_full_period(letters, &every))
        put_pattern(t, RY_NAMES(HYBRID_PATTERN), RY_MODEL_ATTENTION_PATTERN, letters);
    else if (every > 0)
        ry_translation_put_number(t, RY_ROW(FULL_ATTENTION_EVERY), every);
}

static void place_experts(RyTranslation *t)
{
    const char *text = ry_translation_text(t, RY_ROW(EXPERT_LAYERS));
    if (!text || g_str_equal(text, "1")) {
        ry_translation_copy(t, RY_ROW(EXPERT_INTERVAL));
        return;
    }
    g_autofree char *letters =
        g_strnfill(ry_translation_count(t, RY_MODEL_LAYERS, 1), RY_DENSE_LETTER);
    mark(t, RY_FLAG_EXPERT_LAYERS, RY_DENSE_LETTER, RY_EXPERTS_LETTER, letters);
    RyPeriod period;
    if (!strchr(letters, RY_EXPERTS_LETTER)) {
        ry_translation_miss(t, RY_ROW(EXPERT_LAYERS), "--moe-layer-freq gives no layer experts");
    } else if (!ry_pattern_find_period(letters, RY_DENSE_LETTER, RY_EXPERTS_LETTER, &period)) {
        put_pattern(t, RY_NAMES(EXPERT_LAYERS), RY_MODEL_MLP_PATTERN, letters);
    } else {
        if (period.leading > 0)
            ry_translation_put_number(t, RY_ROW(EXPERT_LAYERS), period.leading);
        if (period.every > 1)
            ry_translation_put_number(t, RY_NAMES(EXPERT_LAYERS), RY_MOE_EVERY, period.every);
    }
}

static void read_clamp(RyTranslation *t)
{
    ry_megatron_read_flag(t, RY_FLAG_CLAMP);
    if (ry_translation_count(t, RY_MODEL_BIAS, 0) == 0)
        ry_import_note(t->import, "without biases Megatron does not fuse quick GEGLU, so it will "
                                  "be slower than is simulated");
}

void ry_megatron_read_mlps(RyTranslation *t, const char *hybrid)
{
    gboolean has_experts = hybrid ? strchr(hybrid, RY_EXPERTS_LETTER) != NULL
                                  : ry_translation_number(t, RY_ROW(EXPERTS), 0) > 1;
    if (hybrid)
        put_pattern(t, RY_NAMES(HYBRID_PATTERN), RY_MODEL_MLP_PATTERN, hybrid);
    /* Forks give the pattern's other symbols experts, and so a far larger model. */
    if (hybrid && !has_experts && ry_translation_number(t, RY_ROW(EXPERTS), 0) > 1)
        ry_translation_refuse(
            t, RY_NAMES(EXPERTS),
            "--num-experts is given, but the hybrid pattern has no E; write E for "
            "each layer of experts, and G for each gated delta-net, or give the "
            "model's config.json as --workload in place of this script");
    if (!has_experts && ry_translation_count(t, RY_MOE_EXPERTS, 0) == 0)
        return;
    ry_megatron_read_group(t, RY_FLAGS_MOE);
    /* SwiGLU's clamp is inside its fused kernel, and costs nothing. */
    if (ry_translation_is_on(t, RY_ROW(QUICK_GEGLU)) && ry_translation_is_on(t, RY_ROW(GATED)))
        read_clamp(t);
    if (!hybrid && !ry_is_set(t->import->given, RY_MODEL_MLP_PATTERN))
        place_experts(t);
}
