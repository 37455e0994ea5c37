/* Megatron's programs share their flags, so the program's name may be all that tells them apart. */
#include <string.h>

#include "base/error.h"
#include "base/input.h"
#include "formats/megatron/reader.h"

#define DECODER "pretrain_(?:gpt|mamba|hybrid)"

static const struct {
    const char *names; /* a regular expression, without the .py */
    const char *what;
    gboolean has_decoder; /* its model can be read, as a workload */
} PROGRAMS[] = {
    {"pretrain_(?:bert|ict)", "trains an encoder", FALSE},
    {"pretrain_(?:t5|retro)", "trains an encoder and a decoder", FALSE},
    {"pretrain_(?:vlm|vision_\\w++)|(?:multimodal|mimo)/\\w++",
     "is for a vision or multimodal model", FALSE},
    {"train_rl", "is for reinforcement learning, whose steps also generate text", TRUE},
    {"(?:run_(?:hybrid_|mamba_)?text_generation|generate_)\\w*+|\\w{0,40}inference\\w*+",
     "generates text", TRUE},
    {"tasks/(?:msdp/)?main", "runs a downstream task", TRUE},
};

/* The first mention of such a program outside comments, as a file or a module; or NULL. */
static char *find_program(const RyImport *import, const char *names, guint *line)
{
    g_autofree char *pattern = g_strdup_printf(
        RY_OUTSIDE_COMMENTS "\\b(?:%s)\\.py\\b|-m \\K[\\w.]{0,80}?\\b(?:%s)\\b", names, names);
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    int start = 0;
    if (!g_regex_match(regex, import->text, 0, &match) ||
        !g_match_info_fetch_pos(match, 0, &start, NULL))
        return NULL;
    *line = ry_input_line_at(import->text, import->text + start);
    return g_match_info_fetch(match, 0);
}

gboolean ry_megatron_runs_decoder(const RyImport *import)
{
    guint line = 0;
    g_autofree char *decoder = find_program(import, DECODER, &line);
    return decoder != NULL;
}

/* A decoder's default tokenizer needs its merges too. */
static gboolean check_tokenizer(const RyLaunch *launch, GError **error)
{
    const RyArgument *vocabulary = ry_launch_find(launch, "vocab-file");
    if (!vocabulary || ry_launch_find(launch, "merge-file|tokenizer-type|tokenizer-model"))
        return TRUE;
    g_autofree char *origin = ry_launch_origin(launch, vocabulary);
    return ry_refuse(error,
                     "%s: --vocab-file alone is the tokenizer of an encoder, such as BERT, which "
                     "is not modelled; a decoder has --merge-file or --tokenizer-type too",
                     origin);
}

gboolean ry_megatron_check_program(const RyLaunch *launch, GError **error)
{
    const RyImport *import = launch->import;
    guint line = 0;
    /* A log names its tokenizer, and the files in its warnings are no programs. */
    if (launch->is_listing || ry_megatron_runs_decoder(import))
        return TRUE;
    for (gsize i = 0; i < G_N_ELEMENTS(PROGRAMS); i++) {
        g_autofree char *name = find_program(import, PROGRAMS[i].names, &line);
        if (name && (!PROGRAMS[i].has_decoder || import->wanted == RY_ELEMENT_SCENARIO))
            return ry_refuse(error,
                             "%s:%u: %.80s %s, which is not modelled; expected a program that "
                             "trains a decoder-only language model, such as pretrain_gpt.py",
                             import->name, line, name, PROGRAMS[i].what);
    }
    return check_tokenizer(launch, error);
}
