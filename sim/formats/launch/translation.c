#include "formats/launch/translation.h"

#include <string.h>

#include "base/error.h"
#include "formats/shell/shell.h"

static gboolean is_open(const RyTranslation *translation, RySetting setting)
{
    return !ry_is_set(translation->import->given, setting) && !translation->is_missing[setting];
}

static char *origin_of(const RyTranslation *translation, const char *names)
{
    return ry_launch_origin(translation->launch, ry_launch_find(translation->launch, names));
}

void ry_translation_miss(RyTranslation *translation, const char *names, RySetting setting,
                         const char *why)
{
    if (!is_open(translation, setting))
        return;
    translation->is_missing[setting] = TRUE;
    const RySettingSpec *spec = ry_setting_spec(setting);
    g_autofree char *origin = origin_of(translation, names);
    g_string_append_printf(translation->missing, "%s%s: %s; give --set %s.%s=%s",
                           translation->missing->len ? "\n" : "", origin, why,
                           ry_element_spec(spec->element)->name, spec->attribute,
                           spec->type == RY_TYPE_QUANTITY ? "N"
                           : spec->type == RY_TYPE_FLAG   ? "true|false"
                           : spec->choices                ? spec->choices
                                                          : "VALUE");
}

const char *ry_translation_text(RyTranslation *translation, const char *names, RySetting setting)
{
    const RyArgument *argument = ry_launch_find(translation->launch, names);
    if (!argument || ry_shell_is_known(argument->value))
        return argument ? argument->value : NULL;
    g_autofree char *variable = ry_shell_unknown_name(argument->value);
    g_autofree char *flag = g_strconcat("--", argument->name, NULL);
    g_autofree char *why = g_strdup_printf("%s depends on $%.60s, which the script does not settle",
                                           setting == RY_PLAN_GPUS ? "the number of GPUs" : flag,
                                           *variable ? variable : "(...)");
    ry_translation_miss(translation, names, setting, why);
    return NULL;
}

/* What follows a value's first word is the next program's name, as after the launcher's flags. */
static char *first_word(const char *text)
{
    return g_strndup(text, strcspn(text, " "));
}

gboolean ry_translation_is(RyTranslation *translation, const char *names, RySetting setting,
                           const char *word)
{
    const char *text = ry_translation_text(translation, names, setting);
    g_autofree char *first = text ? first_word(text) : NULL;
    return first && g_ascii_strcasecmp(first, word) == 0;
}

GStrv ry_translation_words(RyTranslation *translation, const char *names, RySetting setting)
{
    const char *text = ry_translation_text(translation, names, setting);
    if (!text)
        return NULL;
    /* An enum prints as <CudaGraphModule.attn: 2>. */
    g_auto(GStrv) pieces = g_regex_split_simple("<\\w++\\.|: \\d++>|\\W", text, G_REGEX_RAW, 0);
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    for (char **piece = pieces; *piece; piece++)
        if (**piece)
            g_strv_builder_add(words, *piece);
    return g_strv_builder_end(words);
}

double ry_translation_number(RyTranslation *translation, const char *names, RySetting setting,
                             double absent)
{
    const char *text = ry_translation_text(translation, names, setting);
    if (!text)
        return absent;
    g_autofree char *first = first_word(text);
    g_autoptr(GString) digits = g_string_new(first);
    g_string_replace(digits, "_", "", 0);
    char *end = NULL;
    double number = g_ascii_strtod(digits->str, &end);
    /* Others are cast to counts before their settings check them. */
    gboolean is_size =
        setting < RY_SETTING_NONE && ry_setting_spec(setting)->type == RY_TYPE_QUANTITY_OR_BYTES;
    if (digits->len > 0 && !*end && number >= 0 && (is_size || number <= G_MAXUINT32))
        return number;
    g_autofree char *why =
        g_strdup_printf("--%s is '%.40s', not a number from 0 to the limit of 2^32",
                        ry_launch_find(translation->launch, names)->name, first);
    ry_translation_miss(translation, names, setting, why);
    return absent;
}

gboolean ry_translation_is_on(RyTranslation *translation, const char *names, RySetting setting)
{
    g_auto(GStrv) spellings = g_strsplit(names, "|", -1);
    gboolean is_on = FALSE;
    for (char **name = spellings; *name && !is_on; name++) {
        const RyArgument *argument = ry_launch_find(translation->launch, *name);
        is_on = argument && (*argument->value == *RY_LAUNCH_APART ||
                             (ry_translation_text(translation, *name, setting) &&
                              !ry_translation_is(translation, *name, setting, "false")));
    }
    return is_on;
}

void ry_translation_put(RyTranslation *translation, const char *names, RySetting setting,
                        const char *text)
{
    if (!is_open(translation, setting) || translation->error)
        return;
    RyScenario *scenario = translation->import->scenario;
    g_autofree char *origin = origin_of(translation, names);
    RyElement *element = ry_scenario_ensure(scenario, ry_setting_spec(setting)->element, origin);
    if (ry_scenario_assign(scenario, element, setting, text, origin, &translation->error))
        ry_element_value(element, setting)->is_argument = TRUE;
}

void ry_translation_imply(RyTranslation *translation, RySetting setting)
{
    const RyScenario *scenario = translation->import->scenario;
    if (ry_is_set(scenario, setting))
        ry_element_value(ry_scenario_element(scenario, ry_setting_spec(setting)->element, 0),
                         setting)
            ->is_implied = TRUE;
}

void ry_translation_put_number(RyTranslation *translation, const char *names, RySetting setting,
                               double number)
{
    char text[G_ASCII_DTOSTR_BUF_SIZE];
    ry_translation_put(translation, names, setting,
                       g_ascii_formatd(text, sizeof text, "%.15g", number));
}

void ry_translation_copy(RyTranslation *translation, const char *names, RySetting setting)
{
    double number = ry_translation_number(translation, names, setting, -1);
    if (number >= 0)
        ry_translation_put_number(translation, names, setting, number);
}

guint ry_translation_count(const RyTranslation *translation, RySetting setting, guint absent)
{
    const RyImport *import = translation->import;
    const RyScenario *holder = ry_is_set(import->given, setting) ? import->given : import->scenario;
    return ry_is_set(holder, setting) ? ry_count(holder, setting) : absent;
}

void ry_translation_refuse(RyTranslation *translation, const char *names, const char *format, ...)
{
    if (translation->error)
        return;
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *why = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *origin = origin_of(translation, names);
    ry_refuse(&translation->error, "%s: %s", origin, why);
}

gboolean ry_translation_finish(RyTranslation *translation, GError **error)
{
    if (!translation->error)
        return translation->missing->len == 0 || ry_refuse(error, "%s", translation->missing->str);
    g_propagate_error(error, g_steal_pointer(&translation->error));
    return FALSE;
}
