/* What the parts of Megatron's importer share. */
#pragma once

#include "formats/launch/translation.h"
#include "formats/megatron/flags.h"

/* A row's `names` and `setting`, as translation.h takes them. */
#define RY_NAMES(id) RY_MEGATRON_FLAGS[RY_FLAG_##id].names
#define RY_ROW(id) RY_NAMES(id), RY_MEGATRON_FLAGS[RY_FLAG_##id].setting

/* Starts a regular expression whose other alternatives then match no comment of a script. */
#define RY_OUTSIDE_COMMENTS "#.*+(*SKIP)(*FAIL)|"

/* The setting's value that a flag with meanings gives, or NULL. */
char *ry_megatron_meaning(RyTranslation *translation, RyFlagId id);

/* Puts what the flag gives, or what its absence does. */
void ry_megatron_read_flag(RyTranslation *translation, RyFlagId id);
void ry_megatron_read_group(RyTranslation *translation, RyFlagGroup group);

/* Whether the user gave a software.release before that month. */
gboolean ry_megatron_predates(const RyImport *import, guint year, guint month);

/* The parts of the import, each in the file that it is named for. */
gboolean ry_megatron_check_program(const RyLaunch *launch, GError **error);
void ry_megatron_read_choices(RyTranslation *translation);
void ry_megatron_read_model(RyTranslation *translation);
void ry_megatron_read_batch(RyTranslation *translation);
void ry_megatron_read_vocabulary(RyTranslation *translation);
void ry_megatron_read_plan(RyTranslation *translation);
void ry_megatron_read_software(RyTranslation *translation);
gboolean ry_megatron_is_deepspeed(const RyTranslation *translation);
void ry_megatron_read_deepspeed_experts(RyTranslation *translation);
void ry_megatron_read_deepspeed_plan(RyTranslation *translation);

/* program.c. Whether the script names, outside comments, a program that trains a decoder. */
gboolean ry_megatron_runs_decoder(const RyImport *import);

/* A letter for each layer, as in workload/layers/pattern.h. */
typedef struct {
    char *attentions, *mlps;
} RyLetters;

static inline void ry_letters_clear(RyLetters *letters)
{
    g_free(letters->attentions);
    g_free(letters->mlps);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RyLetters, ry_letters_clear)

/* hybrid.c. The letters are NULL for any other model, and so is the layout without stages. */
RyLetters ry_megatron_read_hybrid(RyTranslation *translation);
void ry_megatron_read_hybrid_predictions(RyTranslation *translation);
gboolean ry_megatron_hybrid_is_latent(RyTranslation *translation);
char *ry_megatron_hybrid_layout(RyTranslation *translation);

/* layers.c. `hybrid` are the letters that a hybrid's pattern gave, or NULL. */
void ry_megatron_read_mixers(RyTranslation *translation, const char *hybrid);
void ry_megatron_read_mlps(RyTranslation *translation, const char *hybrid);

/* These need what the others have read. */
void ry_megatron_fit_batch(RyTranslation *translation);
void ry_megatron_pad_vocabulary(RyTranslation *translation);
gboolean ry_megatron_check_unread(RyTranslation *translation, GError **error);

/* megatron.c: all of the above, for a launch that was read from the import. */
gboolean ry_megatron_read_launch(RyImport *import, const RyLaunch *launch, GError **error);
