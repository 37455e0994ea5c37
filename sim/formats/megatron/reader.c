#include "formats/megatron/reader.h"

char *ry_megatron_meaning(RyTranslation *translation, RyFlagId id)
{
    const RyFlag *flag = &RY_MEGATRON_FLAGS[id];
    g_auto(GStrv) meanings = ry_flag_meanings(flag);
    for (char **pair = meanings; *pair; pair += 2)
        if (**pair ? ry_translation_is(translation, flag->names, flag->setting, *pair)
                   : ry_translation_is_on(translation, flag->names, flag->setting))
            return g_strdup(pair[1]);
    return NULL;
}

void ry_megatron_read_flag(RyTranslation *translation, RyFlagId id)
{
    const RyFlag *flag = &RY_MEGATRON_FLAGS[id];
    g_autofree char *meaning = flag->meanings ? ry_megatron_meaning(translation, id) : NULL;
    const char *value = meaning ? meaning : flag->absent;
    if (!flag->meanings && ry_launch_find(translation->launch, flag->names)) {
        ry_translation_copy(translation, flag->names, flag->setting);
    } else if (value && *value) {
        ry_translation_put(translation, flag->names, flag->setting, value);
    } else if (value) {
        g_autofree char *spelling = ry_flag_spelling(flag);
        g_autofree char *why = g_strconcat("there is no ", spelling, NULL);
        ry_translation_miss(translation, flag->names, flag->setting, why);
    }
}

void ry_megatron_read_group(RyTranslation *translation, RyFlagGroup group)
{
    for (RyFlagId id = 0; id < RY_FLAGS; id++)
        if (RY_MEGATRON_FLAGS[id].group == group)
            ry_megatron_read_flag(translation, id);
}
