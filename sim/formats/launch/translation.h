/* Turns a launch's arguments into settings, keeping track of those that cannot be worked out.
 *
 * `names` are spellings of one argument, separated by |. `setting` is the one that depends on it:
 * if the argument's value is not known and the user has not given that setting, it is reported. */
#pragma once

#include "formats/launch/launch.h"

typedef struct {
    RyImport *import;
    const RyLaunch *launch;
    gboolean is_missing[RY_SETTING_NONE];
    GString *missing; /* a line for each */
    GError *error;    /* the first bad value, so that callers check once */
} RyTranslation;

/* NULL if the argument is absent or not known. */
const char *ry_translation_text(RyTranslation *translation, const char *names, RySetting setting);

/* Whether the value's first word is `word`, in any case. */
gboolean ry_translation_is(RyTranslation *translation, const char *names, RySetting setting,
                           const char *word);

/* The names in a list, whether it is as on a command line or as Python prints it. NULL if the
 * argument is absent or not known. */
GStrv ry_translation_words(RyTranslation *translation, const char *names, RySetting setting);

static inline gboolean ry_words_have(GStrv words, const char *word)
{
    return words && g_strv_contains((const char *const *)words, word);
}

double ry_translation_number(RyTranslation *translation, const char *names, RySetting setting,
                             double absent);
gboolean ry_translation_is_on(RyTranslation *translation, const char *names, RySetting setting);

/* What the user gave wins over these. */
void ry_translation_put(RyTranslation *translation, const char *names, RySetting setting,
                        const char *text);
void ry_translation_put_number(RyTranslation *translation, const char *names, RySetting setting,
                               double number);
void ry_translation_copy(RyTranslation *translation, const char *names, RySetting setting);

/* Marks what was put as following from the launch's degrees, and no choice of its own. */
void ry_translation_imply(RyTranslation *translation, RySetting setting);

/* The setting's number so far, or `absent`. */
guint ry_translation_count(const RyTranslation *translation, RySetting setting, guint absent);

/* Reports that the setting cannot be worked out, unless the user gave it. */
void ry_translation_miss(RyTranslation *translation, const char *names, RySetting setting,
                         const char *why);

/* For a fault that no setting mends. Only the first is kept. */
G_GNUC_PRINTF(3, 4)
void ry_translation_refuse(RyTranslation *translation, const char *names, const char *format, ...);

/* Hands over the first bad value, or else refuses with all that is missing. */
gboolean ry_translation_finish(RyTranslation *translation, GError **error);
