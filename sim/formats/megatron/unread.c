/* Accounts for the flags that give no setting: each is refused, named in a note, or known to be
 * harmless. Add one in unread.def. */
#include <string.h>

#include "base/error.h"
#include "formats/megatron/reader.h"
#include "formats/shell/shell.h"

enum { MOST_ARGUMENTS = 8192, MOST_UNKNOWN_NAMED = 40, LONGEST_VALUE = 60 };

typedef enum { REFUSED, UNTRAINED, NOTED, HARMLESS, SUSPECT } Verdict;

typedef enum {
    ALWAYS,
    SCRIPT, /* a log lists these with a default, or a value worked out from other flags */
    EXPERTS,
    PREDICTIONS, /* more than one prediction layer */
    NO_PATTERN,  /* of a hybrid's layers */
    MAMBA,
    NO_BIAS,
    BIASED_GELU,
    SWIGLU,
    ROTARY,
    UNFUSED,
    QUANTIZED,
    MUON,
    TP_OVERLAP,
    CONDITIONS
} Condition;

typedef struct {
    Verdict verdict;
    Condition when;
    const char *names, *what;
} Row;

static const Row ROWS[] = {
#define REFUSED(when, names, what) {REFUSED, when, names, what},
#define UNTRAINED(when, names, what) {UNTRAINED, when, names, what},
#define NOTED(when, names) {NOTED, when, names, NULL},
#define HARMLESS(names) {HARMLESS, ALWAYS, names, NULL},
#define SUSPECT(when, names, what) {SUSPECT, when, names, what},
#include "formats/megatron/unread.def"
};

static const Row READ = {HARMLESS, ALWAYS, NULL, NULL};

/* One name of a row. */
typedef struct {
    const Row *row;
    GPatternSpec *name;
    GStrv values;        /* patterns, or NULL */
    gboolean is_limited; /* the row is only for those values, instead of for all others */
} Entry;

static void clear_entry(gpointer data)
{
    Entry *entry = data;
    g_pattern_spec_free(entry->name);
    g_strfreev(entry->values);
}

static void add_entries(GArray *entries, const Row *row, const char *names)
{
    g_auto(GStrv) words = g_strsplit_set(names, " |", -1);
    for (char **word = words; *word; word++) {
        g_auto(GStrv) parts = g_strsplit(*word, "=", 2);
        Entry entry = {row, g_pattern_spec_new(parts[0]), NULL, parts[1] && *parts[1] == '!'};
        if (parts[1])
            entry.values = g_strsplit(parts[1] + entry.is_limited, ",", -1);
        g_array_append_val(entries, entry);
    }
}

/* In order of precedence. */
static GArray *entries_new(void)
{
    GArray *entries = g_array_new(FALSE, FALSE, sizeof(Entry));
    g_array_set_clear_func(entries, clear_entry);
    const Row *row = ROWS;
    for (; row->verdict != SUSPECT; row++)
        add_entries(entries, row, row->names);
    for (RyFlagId id = 0; id < RY_FLAGS; id++)
        add_entries(entries, &READ, RY_MEGATRON_FLAGS[id].names);
    for (; row < ROWS + G_N_ELEMENTS(ROWS); row++)
        add_entries(entries, row, row->names);
    return entries;
}

static gboolean has_value(const Entry *entry, const char *value)
{
    g_autofree char *first = g_strndup(value, strcspn(value, " "));
    for (char **pattern = entry->values; pattern && *pattern; pattern++)
        if (g_pattern_match_simple(*pattern, first))
            return TRUE;
    return FALSE;
}

/* NULL if no row names it. */
static const Row *look_up(const GArray *entries, const char *name, const char *value)
{
    for (guint i = 0; i < entries->len; i++) {
        const Entry *entry = &g_array_index(entries, Entry, i);
        if (g_pattern_spec_match_string(entry->name, name) &&
            (!entry->is_limited || has_value(entry, value)))
            return !entry->is_limited && has_value(entry, value) ? &READ : entry->row;
    }
    return NULL;
}

/* The row for an argument, or NULL, and the flag that would say the same. */
static const Row *row_of(const GArray *entries, const RyArgument *argument, char **flag)
{
    const char *name = argument->name;
    gboolean is_off = g_ascii_strcasecmp(argument->value, "false") == 0;
    /* Most switches that turn something off have both spellings. */
    gsize prefix = g_str_has_prefix(name, "disable-") ? strlen("disable-") : 0;
    g_autofree char *negation = g_strconcat("no-", name + prefix, NULL);
    const Row *own = look_up(entries, name, argument->value);
    const Row *negated = look_up(entries, negation, "");
    negated = negated && negated->verdict != SUSPECT ? negated : NULL;
    *flag = g_strdup(is_off ? negation : name);
    if (is_off)
        return negated && !prefix ? negated : &READ;
    if (own || !negated)
        return own;
    if (prefix)
        return negated;
    return *argument->value ? NULL : &READ; /* on, as it is without its no- flag */
}

static void find_conditions(RyTranslation *t, gboolean holds[CONDITIONS])
{
    RyPrecision precision = ry_translation_count(t, RY_TRAINING_PRECISION, RY_BF16);
    gboolean has_bias = ry_translation_count(t, RY_MODEL_BIAS, 0) > 0;
    gboolean is_quick = ry_translation_is_on(t, RY_ROW(QUICK_GEGLU));
    g_autofree char *optimizer = ry_megatron_meaning(t, RY_FLAG_OPTIMIZER);
    holds[ALWAYS] = TRUE;
    holds[SCRIPT] = !t->launch->is_listing;
    holds[EXPERTS] = ry_translation_count(t, RY_MOE_EXPERTS, 0) > 0;
    holds[PREDICTIONS] = ry_translation_count(t, RY_MODEL_MTP_LAYERS, 0) > 1;
    holds[NO_PATTERN] = !ry_launch_find(t->launch, RY_NAMES(HYBRID_PATTERN));
    holds[MAMBA] = ry_translation_count(t, RY_MAMBA_HEAD_DIM, 0) > 0;
    holds[NO_BIAS] = !has_bias;
    holds[SWIGLU] =
        ry_translation_count(t, RY_MODEL_MLP, RY_MLP_GATED) == RY_MLP_GATED && !is_quick;
    holds[BIASED_GELU] = has_bias && !holds[SWIGLU];
    holds[ROTARY] = ry_translation_count(t, RY_MODEL_POSITIONS, 0) == 0;
    holds[UNFUSED] = ry_translation_count(t, RY_SOFTWARE_FLASH_ATTENTION, 1) == 0;
    holds[QUANTIZED] = precision == RY_FP8 || precision == RY_FP4;
    holds[MUON] = optimizer && g_str_equal(optimizer, "muon");
    holds[TP_OVERLAP] = ry_translation_count(t, RY_PLAN_TP_OVERLAP, 0) > 0;
}

static gboolean refuse(const RyTranslation *t, const RyArgument *argument, const Row *row,
                       GError **error)
{
    static const char *const REMEDIES[] = {
        [REFUSED] = ", which is not modelled; expected a decoder-only language model that the "
                    "flags describe. If its config.json does, give that as --workload, and the "
                    "plan with --set",
        [UNTRAINED] = "; expected a launch that only trains. With --workload, the file gives its "
                      "model alone",
        [SUSPECT] = "; leave it out, and give what it means with --set"};
    g_autofree char *origin = ry_launch_origin(t->launch, argument);
    gboolean is_shown = *argument->value && ry_shell_is_known(argument->value);
    int length = is_shown ? (int)MIN(strcspn(argument->value, " "), LONGEST_VALUE) : 0;
    return ry_refuse(error, "%s: --%.80s%s%.*s %s%s", origin, argument->name, length ? " " : "",
                     length, argument->value, row->what, REMEDIES[row->verdict]);
}

static void append_flag(GString *list, const char *flag)
{
    g_string_append_printf(list, "%s--%.80s", list->len ? ", " : "", flag);
}

gboolean ry_megatron_check_unread(RyTranslation *t, GError **error)
{
    if (g_hash_table_size(t->launch->arguments) > MOST_ARGUMENTS)
        return ry_refuse(error, "%s:1: there are more arguments than the limit of %d",
                         t->import->name, MOST_ARGUMENTS);
    gboolean holds[CONDITIONS];
    find_conditions(t, holds);
    g_autoptr(GArray) entries = entries_new();
    g_autoptr(GList) names =
        g_list_sort(g_hash_table_get_keys(t->launch->arguments), (GCompareFunc)strcmp);
    g_autoptr(GString) noted = g_string_new(NULL);
    g_autoptr(GString) unknown = g_string_new(NULL);
    guint unknowns = 0;
    const RyArgument *worst = NULL;
    const Row *worst_row = NULL;
    for (const GList *name = names; name; name = name->next) {
        const RyArgument *argument = g_hash_table_lookup(t->launch->arguments, name->data);
        g_autofree char *flag = NULL;
        const Row *row = row_of(entries, argument, &flag);
        if (!row || (row->verdict == SUSPECT && !holds[row->when])) {
            if (*flag && unknowns++ < MOST_UNKNOWN_NAMED)
                append_flag(unknown, flag);
        } else if (!holds[row->when] || row->verdict == HARMLESS ||
                   (row->verdict == UNTRAINED && t->import->wanted != RY_ELEMENT_SCENARIO)) {
            continue;
        } else if (row->verdict == NOTED) {
            append_flag(noted, flag);
        } else if (!worst || row < worst_row) {
            worst = argument;
            worst_row = row;
        }
    }
    if (worst)
        return refuse(t, worst, worst_row, error);
    if (noted->len > 0)
        ry_import_note(t->import, "not modelled, though time or memory depend on them: %s",
                       noted->str);
    if (unknowns > MOST_UNKNOWN_NAMED)
        g_string_append_printf(unknown, " and %u more", unknowns - MOST_UNKNOWN_NAMED);
    if (unknowns > 0)
        ry_import_note(t->import, "not among Megatron's flags, and taken to change nothing: %s",
                       unknown->str);
    return TRUE;
}
