/* Settings' values, to and from text. */
#include <string.h>

#include "base/error.h"
#include "base/input.h"
#include "base/names.h"
#include "scenario/settings.h"

/* A set of choices is a bit for each in a guint, and this is the longest list. */
G_STATIC_ASSERT(RY_FEATURE_COUNT <= 8 * sizeof(guint));

static gboolean parse_quantity(const RySettingSpec *spec, const char *text, RyValue *value,
                               GError **error)
{
    gboolean is_size = spec->type == RY_TYPE_QUANTITY_OR_BYTES &&
                       ry_units_parse(RY_UNIT_BYTES, text, &value->number, NULL);
    /* Zero is the same in either unit, and is checked as the quantity. */
    value->is_bytes = is_size && value->number > 0;
    if (value->is_bytes)
        return TRUE;
    if (!is_size && !ry_units_parse(spec->unit, text, &value->number, error))
        return FALSE;
    if (value->number < spec->least)
        return ry_refuse(error, "'%s' is too small; expected at least %s", text,
                         ry_units_exact(spec->unit, spec->least).text);
    if (value->number > spec->most)
        return ry_refuse(error, "'%s' is past the limit of %s%s", text,
                         ry_units_exact(spec->unit, spec->most).text,
                         spec->unit == RY_UNIT_FRACTION ? "; write a share as 5% or 0.05" : "");
    return TRUE;
}

static gboolean parse_choice(const RySettingSpec *spec, const char *text, RyValue *value,
                             GError **error)
{
    gsize length = strlen(text);
    guint position = 0;
    for (const char *choice = spec->choices; *choice; position++) {
        gsize size = strcspn(choice, "|");
        if (size == length && g_ascii_strncasecmp(choice, text, size) == 0) {
            value->number = spec->type == RY_TYPE_FLAG ? position % 2 : position;
            if (spec->type == RY_TYPE_CHOICE)
                value->text = g_ref_string_new_len(choice, (gssize)size);
            return TRUE;
        }
        choice += size + (choice[size] == '|');
    }
    g_auto(GStrv) choices =
        g_strsplit(spec->type == RY_TYPE_FLAG ? "true|false" : spec->choices, "|", -1);
    g_autofree char *all = ry_names_join((const char *const *)choices, "or");
    const char *nearest = ry_names_nearest(text, (const char *const *)choices);
    if (nearest)
        return ry_refuse(error, "'%s' is not one of %s; did you mean '%s'?", text, all, nearest);
    return ry_refuse(error, "'%s' is not one of %s", text, all);
}

/* The text is put in the order of the list, so that equal sets read alike. */
static gboolean parse_choices(const RySettingSpec *spec, const char *text, RyValue *value,
                              GError **error)
{
    g_auto(GStrv) words = g_strsplit_set(text, "+, \t\n", -1);
    guint bits = 0;
    for (char **word = words; *word; word++) {
        RyValue one = {0};
        if (**word && !parse_choice(spec, *word, &one, error))
            return FALSE;
        bits |= **word ? 1U << (guint)one.number : 0;
    }
    if (bits == 0)
        return parse_choice(spec, text, value, error);
    g_autofree char *joined = ry_choices_text(spec, bits);
    value->number = bits;
    value->text = g_ref_string_new(joined);
    return TRUE;
}

/* A spreadsheet makes a date of 2025-11, so a day may follow. */
static gboolean parse_month(const char *text, RyValue *value, GError **error)
{
    static const char MONTH[] =
        "^[12][0-9]{3}[-/](0[1-9]|1[0-2])([-/](0[1-9]|[12][0-9]|3[01])([ T]00:00(:00)?)?)?$";
    if (!g_regex_match_simple(MONTH, text, 0, 0))
        return ry_refuse(error, "'%s' is not a month; write one as 2025-11", text);
    value->number =
        ry_month(g_ascii_strtod(text, NULL), g_ascii_strtod(text + strlen("2025-"), NULL));
    value->text = g_ref_string_new_len(text, strlen("2025-11"));
    value->text[strlen("2025")] = '-';
    return TRUE;
}

static gboolean parse_text(const char *text, RyValue *value, GError **error)
{
    /* XML cannot hold these, and a terminal would obey them. */
    for (const char *at = text; *at; at = g_utf8_next_char(at)) {
        gunichar c = g_utf8_get_char(at);
        if ((g_unichar_iscntrl(c) && c != '\n' && c != '\t') || c == 0xfffe || c == 0xffff)
            return ry_refuse(error, "the text holds the control character U+%04X; remove it", c);
    }
    value->text = g_ref_string_new(text);
    return TRUE;
}

gboolean ry_value_parse(RySetting setting, const char *text, RyValue *value, GError **error)
{
    const RySettingSpec *spec = ry_setting_spec(setting);
    g_autofree char *trimmed = ry_input_trim(text);
    if (!*trimmed && (strcmp(spec->attribute, "name") != 0 || ry_element_spec(spec->element)->key))
        return ry_refuse(error, "the value is empty; give one, or leave the setting out");
    if (spec->type == RY_TYPE_CHOICES)
        return parse_choices(spec, trimmed, value, error);
    if (spec->type == RY_TYPE_MONTH)
        return parse_month(trimmed, value, error);
    if (spec->choices)
        return parse_choice(spec, trimmed, value, error);
    if (spec->type == RY_TYPE_TEXT || spec->type == RY_TYPE_FILE_NAME)
        return parse_text(trimmed, value, error);
    return parse_quantity(spec, trimmed, value, error);
}

char *ry_value_format(RySetting setting, const RyValue *value)
{
    const RySettingSpec *spec = ry_setting_spec(setting);
    if (value->text)
        return g_strdup(value->text);
    if (spec->type == RY_TYPE_FLAG)
        return g_strdup(value->number != 0 ? "true" : "false");
    return g_strdup(
        ry_units_exact(value->is_bytes ? RY_UNIT_BYTES : spec->unit, value->number).text);
}

RyValue ry_value_copy(const RyValue *value)
{
    RyValue copy = *value;
    copy.text = value->text ? g_ref_string_acquire(value->text) : NULL;
    copy.origin = value->origin ? g_ref_string_acquire(value->origin) : NULL;
    return copy;
}

void ry_value_clear(RyValue *value)
{
    g_clear_pointer(&value->text, g_ref_string_release);
    g_clear_pointer(&value->origin, g_ref_string_release);
    *value = (RyValue){0};
}
