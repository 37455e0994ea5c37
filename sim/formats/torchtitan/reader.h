/* Reads torchtitan's flags by their rows. Bad values are collected in the translation. */
#pragma once

#include "formats/launch/translation.h"
#include "formats/torchtitan/flags.h"
#include "formats/torchtitan/models.h"

/* A row's `names` and `setting`, as translation.h takes them. */
#define RY_TITAN_ROW(id) RY_TITAN_FLAGS[id].names, RY_TITAN_FLAGS[id].setting

/* The flag's first word. NULL if it is absent, empty or not known. */
char *ry_titan_word(RyTranslation *t, RyTitanFlagId id);

/* A whole number from `least` to `most`; `absent` without the flag, and 0 for the -1 that some take
 * for "work it out", which a `least` of -1 allows. */
guint64 ry_titan_number(RyTranslation *t, RyTitanFlagId id, int least, guint64 most,
                        guint64 absent);

/* Puts the setting's value, if the flag is there to give one. */
void ry_titan_read(RyTranslation *t, RyTitanFlagId id);

G_GNUC_PRINTF(3, 4) void ry_titan_miss(RyTranslation *t, RyTitanFlagId id, const char *format, ...);

/* plan.c. The scenario holds the model and what `config` sets. */
void ry_titan_read_plan(RyTranslation *t, const RyTitanConfig *config, gboolean is_old);
