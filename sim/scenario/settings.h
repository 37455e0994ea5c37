/* The table of settings, which drives parsing, --set, messages and the reference page. Add a
 * setting in settings.def, and an element in elements.def. */
#pragma once

#include "base/units.h"
#include "scenario/choices.h"

#define RY_FORMAT_VERSION 1

typedef enum {
#define ELEMENT(id, name, parent, key, repetition, help) RY_ELEMENT_##id,
#include "scenario/elements.def"
#undef ELEMENT
    RY_ELEMENT_NONE,
} RyElementKind;

#define RY_ELEMENT_KINDS ((guint)RY_ELEMENT_NONE)

/* An element's settings are consecutive. */
typedef enum {
#define SETTING(element, id, attribute, type, fallback, help) RY_##element##_##id,
#include "scenario/settings.def"
#undef SETTING
    RY_SETTING_NONE,
} RySetting;

typedef enum {
    RY_ONCE,
    RY_KEYED,  /* repeated, and told apart by its key attribute */
    RY_LISTED, /* repeated, and told apart by position */
} RyRepetition;

typedef struct {
    const char *name;
    const char *key;
    RyElementKind parent;
    RyRepetition repetition;
    const char *help;
} RyElementSpec;

typedef enum {
    RY_TYPE_QUANTITY,
    RY_TYPE_QUANTITY_OR_BYTES,
    RY_TYPE_FLAG,
    RY_TYPE_CHOICE,
    RY_TYPE_CHOICES, /* several, joined by + */
    RY_TYPE_MONTH,
    RY_TYPE_TEXT,
    RY_TYPE_FILE_NAME, /* text that, if it is a path, is relative to the file that gives it */
} RyType;

typedef struct {
    RyElementKind element;
    const char *attribute;
    RyType type;
    RyUnit unit;
    double least, most;
    const char *choices; /* separated by | */
    const char *fallback;
    const char *help;
} RySettingSpec;

/* Whether its default is worked out from other settings, so that `fallback` only describes it. */
static inline gboolean ry_setting_follows_others(const RySettingSpec *spec)
{
    return spec->fallback && *spec->fallback == '[';
}

/* Where a value came from. */
typedef enum {
    RY_UNSET,
    RY_FROM_DEFAULT,
    RY_FROM_CATALOGUE, /* the GPU's or the profile's file */
    RY_FROM_USER,
} RySource;

typedef struct {
    /* A quantity in its base unit, a flag as 0 or 1, a choice's position, a bit for each of several
     * choices, or a count of months. */
    double number;
    char *text;    /* a GRefString, for text and choices */
    char *origin;  /* a GRefString such as "job.xml:12", or NULL */
    guint32 order; /* later values have higher ones */
    guint8 source;
    guint8 is_bytes;     /* for RY_TYPE_QUANTITY_OR_BYTES */
    guint8 is_argument;  /* it was translated from a launch's arguments */
    guint8 is_implied;   /* by the degrees that were given, so other degrees may want another */
    guint8 is_withdrawn; /* it is unset, and so is any value that it is laid over */
} RyValue;

const RyElementSpec *ry_element_spec(RyElementKind kind);
const RySettingSpec *ry_setting_spec(RySetting setting);

/* The settings of `kind` run from this one up to the first of the next kind. */
RySetting ry_setting_first(RyElementKind kind) G_GNUC_CONST;

/* Both ignore case, and give their NONE for an unknown name. */
RyElementKind ry_element_find(const char *name);
RySetting ry_setting_find(RyElementKind kind, const char *attribute);

/* The word for a choice, as in "packed" for RY_POLICY_PACKED. */
RyText ry_choice_word(RySetting setting, guint choice);

/* The words for a set of them, as in "layernorm+moe". */
char *ry_choices_text(const RySettingSpec *spec, guint bits);

/* Its `choices` as a list, for a setting that has them. */
GStrv ry_setting_choices(const RySettingSpec *spec);

/* The element most likely meant by an attribute alone, or RY_ELEMENT_NONE. */
RyElementKind ry_setting_home(const char *attribute);

/* The setting that holds the element's key, or RY_SETTING_NONE. */
RySetting ry_element_key(RyElementKind kind);

/* Whether `kind` is `ancestor` or lies inside it. */
gboolean ry_element_is_within(RyElementKind kind, RyElementKind ancestor);

/* Whether each job has its own. */
gboolean ry_element_is_per_job(RyElementKind kind);

/* Sets `error` to say that `kind` has no such attribute, and what may have been meant. */
gboolean ry_setting_refuse_unknown(RyElementKind kind, const char *attribute, GError **error);

/* Fills in the number and text of `value`. The message does not name the setting. */
gboolean ry_value_parse(RySetting setting, const char *text, RyValue *value, GError **error);

/* Text that reads back as the same value. */
char *ry_value_format(RySetting setting, const RyValue *value);

RyValue ry_value_copy(const RyValue *value);
void ry_value_clear(RyValue *value);

/* The number of a setting of RY_TYPE_MONTH. */
static inline double ry_month(double year, double month)
{
    return 12 * year + month;
}
