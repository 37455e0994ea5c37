/* The vocabulary and its padding. */
#include "base/numbers.h"
#include "formats/megatron/reader.h"
#include "workload/model.h"

/* A log that was pasted from a web page has no-break spaces. */
#define GAP "(?: |\\xc2\\xa0)++"

typedef enum { OWN_SIZE = 1, PADDED_SIZE } PrintedSize;

/* Megatron builds its tokenizer after it lists its arguments, and then prints
 * " > padded vocab (size: 50257) with 47 dummy tokens (new size: 50304)". 0 without that line. */
static double printed_size(const RyTranslation *t, PrintedSize which)
{
    g_autoptr(GRegex) line = g_regex_new("padded" GAP "vocab" GAP "\\(size:" GAP
                                         "(\\d{1,9})\\).{1,80}?size:" GAP "(\\d{1,9})\\)",
                                         G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    if (!t->launch->is_listing || !g_regex_match(line, t->import->text, 0, &match))
        return 0;
    g_autofree char *size = g_match_info_fetch(match, (int)which);
    return g_ascii_strtod(size, NULL);
}

void ry_megatron_read_vocabulary(RyTranslation *t)
{
    static const char WHY[] = "the vocabulary is in the tokenizer's files, not in the arguments";
    double printed = printed_size(t, OWN_SIZE);
    if (printed > 0)
        ry_translation_put_number(t, RY_ROW(VOCAB), printed);
    else if (ry_launch_find(t->launch, RY_NAMES(VOCAB)))
        ry_translation_copy(t, RY_ROW(VOCAB));
    else if (!t->import->is_direct)
        ry_translation_miss(t, "tokenizer-model|vocab-file|tokenizer-type", RY_MODEL_VOCAB, WHY);
}

/* A run pads to 128 tp by itself, so only a wider padding needs to be written. */
void ry_megatron_pad_vocabulary(RyTranslation *t)
{
    guint64 tp = ry_translation_count(t, RY_PLAN_TP, 1);
    guint64 vocab = ry_translation_count(t, RY_MODEL_VOCAB, 0);
    double unit = ry_translation_number(t, RY_ROW(VOCAB_UNIT), RY_VOCABULARY_UNIT);
    guint64 theirs = ry_round_up(vocab, (guint64)MAX(unit, 1) * tp);
    double printed = printed_size(t, PADDED_SIZE);
    theirs = (guint64)ry_translation_number(t, RY_ROW(PADDED_VOCAB),
                                            printed > 0 ? printed : (double)theirs);
    guint64 ours = ry_round_up(vocab, RY_VOCABULARY_UNIT * tp);
    if (theirs > ours && !ry_is_set(t->import->given, RY_MODEL_VOCAB)) {
        ry_translation_put_number(t, RY_ROW(VOCAB), (double)theirs);
        ry_import_note(t->import, "model.vocab includes Megatron's padding");
    } else if (vocab > 0 && theirs != ours) {
        ry_import_note(t->import, "Megatron pads the vocabulary to %.0f, and a run to %.0f",
                       (double)theirs, (double)ours);
    }
}
