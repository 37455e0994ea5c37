/* Megatron-LM's flags and the settings that they stand for: the one table that the importer reads
 * by and the emitter writes by. Add a flag in flags.def. */
#pragma once

#include <string.h>

#include "scenario/settings.h"

typedef enum {
#define FLAG(id, group, names, setting, meanings, absent) RY_FLAG_##id,
#include "formats/megatron/flags.def"
#undef FLAG
    RY_FLAGS,
} RyFlagId;

/* The importer reads a group as a whole and in order, and each of the others where its rules call
 * for it. Those that a launch needs follow from the rest, and are written; aliases are only read.
 * A flag that gives no setting belongs in unread.def. */
typedef enum {
    RY_FLAGS_SHAPE,
    RY_FLAGS_LATENT,
    RY_FLAGS_INDEXER,
    RY_FLAGS_DELTA_NET,
    RY_FLAGS_MAMBA,
    RY_FLAGS_MOE,
    RY_FLAGS_PLAN,
    RY_FLAGS_MOE_PLAN,
    RY_FLAGS_DEEPSPEED_MOE,
    RY_FLAGS_OTHER,
    RY_FLAGS_NEEDED,
    RY_FLAGS_ALIAS
} RyFlagGroup;

typedef struct {
    RyFlagGroup group;
    RySetting setting;
    const char *names; /* spellings separated by |; the first is written */
    /* Pairs such as "flex=deepep": Megatron's word, which is empty for a switch, and the setting's
     * value. The first that matches holds. NULL if the flag takes a number or free text. */
    const char *meanings;
    const char *absent; /* Megatron's default, where ours differs; "" if the flag is required */
} RyFlag;

static const RyFlag RY_MEGATRON_FLAGS[] = {
#define FLAG(id, group, names, setting, meanings, absent) \
    {RY_FLAGS_##group, RY_##setting, names, meanings, absent},
#include "formats/megatron/flags.def"
#undef FLAG
};

/* Words and values in turn. */
static inline GStrv ry_flag_meanings(const RyFlag *flag)
{
    return g_strsplit_set(flag->meanings, "= ", -1);
}

/* As in "--num-layers". */
static inline char *ry_flag_spelling(const RyFlag *flag)
{
    return g_strdup_printf("--%.*s", (int)strcspn(flag->names, "|"), flag->names);
}
