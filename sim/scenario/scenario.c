#include "scenario/scenario.h"

#include <string.h>

#include "base/error.h"
#include "base/numbers.h"

struct RyScenario {
    GPtrArray *elements[RY_ELEMENT_KINDS]; /* NULL while there are none */
    guint32 assigned;
    RyFileReader *reader;
};

static guint value_count(RyElementKind kind)
{
    return ry_setting_first(kind + 1) - ry_setting_first(kind);
}

static void free_element(gpointer data)
{
    RyElement *element = data;
    for (guint i = value_count(element->kind); i-- > 0;)
        ry_value_clear(&element->values[i]);
    g_clear_pointer(&element->origin, g_ref_string_release);
    g_clear_pointer(&element->job, ry_scenario_free);
    g_free(element);
}

RyScenario *ry_scenario_new(void)
{
    return g_new0(RyScenario, 1);
}

RyScenario *ry_scenario_new_with_reader(RyFileReader *reader)
{
    RyScenario *scenario = ry_scenario_new();
    scenario->reader = reader ? g_atomic_rc_box_acquire(reader) : NULL;
    return scenario;
}

RyFileReader *ry_scenario_reader(const RyScenario *scenario)
{
    return scenario->reader;
}

const struct RyRecording *ry_scenario_recording(const RyScenario *scenario, guint *gpus,
                                                GError **error)
{
    RyFileReader *reader = ry_scenario_reader(scenario);
    if (!reader)
        ry_refuse_setting(error, scenario, RY_RECORDING_PATH, "a recording cannot be read here");
    return reader ? reader->recording(reader, ry_text(scenario, RY_RECORDING_PATH), gpus, error)
                  : NULL;
}

RyScenario *ry_scenario_copy(const RyScenario *scenario)
{
    RyScenario *copy = ry_scenario_new_with_reader(scenario->reader);
    ry_scenario_overlay(copy, scenario, RY_ELEMENT_SCENARIO);
    return copy;
}

void ry_scenario_free(RyScenario *scenario)
{
    ry_scenario_remove_all(scenario, RY_ELEMENT_SCENARIO);
    if (scenario->reader)
        g_atomic_rc_box_release_full(scenario->reader, scenario->reader->clear);
    g_free(scenario);
}

guint ry_scenario_count(const RyScenario *scenario, RyElementKind kind)
{
    return scenario->elements[kind] ? scenario->elements[kind]->len : 0;
}

RyElement *ry_scenario_element(const RyScenario *scenario, RyElementKind kind, guint index)
{
    return index < ry_scenario_count(scenario, kind) ? scenario->elements[kind]->pdata[index]
                                                     : NULL;
}

gboolean ry_scenario_has_workload(const RyScenario *scenario)
{
    const RyElement *job = ry_scenario_element(scenario, RY_ELEMENT_JOB, 0);
    return ry_scenario_count(scenario, RY_ELEMENT_WORKLOAD) > 0 ||
           (job && ry_scenario_count(job->job, RY_ELEMENT_WORKLOAD) > 0);
}

guint ry_scenario_find(const RyScenario *scenario, RyElementKind kind, const RyValue *key)
{
    RySetting setting = ry_element_key(kind);
    for (guint i = 0; i < ry_scenario_count(scenario, kind); i++) {
        const RyValue *own = ry_element_value(scenario->elements[kind]->pdata[i], setting);
        if (own->source != RY_UNSET &&
            (key->text ? !g_ascii_strcasecmp(own->text, key->text) : own->number == key->number))
            return i;
    }
    return RY_NONE;
}

guint ry_scenario_find_named(const RyScenario *scenario, RyElementKind kind, const char *name)
{
    return ry_scenario_find(scenario, kind, &(RyValue){.text = (char *)name});
}

RyElement *ry_scenario_insert(RyScenario *scenario, RyElementKind kind, guint index,
                              const char *origin)
{
    if (ry_element_spec(kind)->parent != RY_ELEMENT_NONE)
        ry_scenario_ensure(scenario, ry_element_spec(kind)->parent, origin);
    RyElement *element = g_malloc0(sizeof *element + value_count(kind) * sizeof(RyValue));
    element->kind = kind;
    element->first = ry_setting_first(kind);
    element->origin = origin ? g_ref_string_new(origin) : NULL;
    element->job = kind == RY_ELEMENT_JOB ? ry_scenario_new_with_reader(scenario->reader) : NULL;
    if (!scenario->elements[kind])
        scenario->elements[kind] = g_ptr_array_new_with_free_func(free_element);
    g_ptr_array_insert(scenario->elements[kind], (int)MIN(index, scenario->elements[kind]->len),
                       element);
    return element;
}

RyElement *ry_scenario_ensure(RyScenario *scenario, RyElementKind kind, const char *origin)
{
    RyElement *first = ry_scenario_element(scenario, kind, 0);
    return first ? first : ry_scenario_insert(scenario, kind, 0, origin);
}

void ry_scenario_move(RyScenario *scenario, RyElementKind kind, guint from, guint to)
{
    GPtrArray *elements = scenario->elements[kind];
    g_ptr_array_insert(elements, (int)to, g_ptr_array_steal_index(elements, from));
}

void ry_scenario_remove_all(RyScenario *scenario, RyElementKind kind)
{
    for (RyElementKind inner = kind; inner < RY_ELEMENT_NONE; inner++)
        if (ry_element_is_within(inner, kind))
            g_clear_pointer(&scenario->elements[inner], g_ptr_array_unref);
}

static void overlay_element(RyElement *element, const RyElement *from)
{
    for (guint i = value_count(from->kind); i-- > 0;) {
        if (from->values[i].source != RY_UNSET || from->values[i].is_withdrawn) {
            ry_value_clear(&element->values[i]);
            element->values[i] = ry_value_copy(&from->values[i]);
        }
    }
    if (from->job)
        ry_scenario_overlay(element->job, from->job, RY_ELEMENT_SCENARIO);
}

void ry_scenario_overlay(RyScenario *scenario, const RyScenario *from, RyElementKind kind)
{
    scenario->assigned = MAX(scenario->assigned, from->assigned);
    for (RyElementKind inner = kind; inner < RY_ELEMENT_NONE; inner++) {
        if (!ry_element_is_within(inner, kind))
            continue;
        gboolean once = ry_element_spec(inner)->repetition == RY_ONCE;
        for (guint i = 0; i < ry_scenario_count(from, inner); i++) {
            const RyElement *source = from->elements[inner]->pdata[i];
            overlay_element(once ? ry_scenario_ensure(scenario, inner, source->origin)
                                 : ry_scenario_insert(scenario, inner, RY_NONE, source->origin),
                            source);
        }
    }
}

char *ry_scenario_path(const RyScenario *scenario, const RyElement *element, RySetting setting)
{
    const RyElementSpec *spec = ry_element_spec(element->kind);
    const char *attribute = ry_setting_spec(setting)->attribute;
    if (spec->repetition == RY_LISTED) {
        guint index = 0;
        g_ptr_array_find(scenario->elements[element->kind], element, &index);
        return g_strdup_printf("%s[%u].%s", spec->name, index, attribute);
    }
    RySetting key_setting = ry_element_key(element->kind);
    if (spec->repetition == RY_ONCE || ry_element_value(element, key_setting)->source == RY_UNSET)
        return g_strdup_printf("%s.%s", spec->name, attribute);
    g_autofree char *key = ry_value_format(key_setting, ry_element_value(element, key_setting));
    if (element->kind == RY_ELEMENT_TIER)
        return g_strdup_printf("%s.%s", key, attribute);
    return g_strdup_printf("%s[%s].%s", spec->name, key, attribute);
}

static gboolean blame_at(GError **error, const char *origin, const RyScenario *scenario,
                         const RyElement *element, RySetting setting)
{
    g_autofree char *path = ry_scenario_path(scenario, element, setting);
    if (!origin || !strstr(origin, path))
        g_prefix_error(error, "%s: ", path);
    if (origin)
        g_prefix_error(error, "%s: ", origin);
    return FALSE;
}

gboolean ry_blame(GError **error, const RyScenario *scenario, const RyElement *element,
                  RySetting setting)
{
    const char *origin = ry_element_value(element, setting)->origin;
    return blame_at(error, origin ? origin : element->origin, scenario, element, setting);
}

gboolean ry_blame_setting(GError **error, const RyScenario *scenario, RySetting setting)
{
    return ry_blame(error, scenario,
                    ry_scenario_element(scenario, ry_setting_spec(setting)->element, 0), setting);
}

gboolean ry_scenario_assign(RyScenario *scenario, RyElement *element, RySetting setting,
                            const char *text, const char *origin, GError **error)
{
    RyValue value = {.source = RY_FROM_USER, .order = ++scenario->assigned};
    if (!ry_value_parse(setting, text, &value, error))
        return blame_at(error, origin, scenario, element, setting);
    value.origin = origin ? g_ref_string_new(origin) : NULL;
    ry_value_clear(ry_element_value(element, setting));
    *ry_element_value(element, setting) = value;
    return TRUE;
}

void ry_scenario_unset(RyScenario *scenario, RySetting setting)
{
    const RyElement *element = ry_scenario_element(scenario, ry_setting_spec(setting)->element, 0);
    if (element)
        ry_value_clear(ry_element_value(element, setting));
}

void ry_scenario_withdraw(RyScenario *scenario, RySetting setting, const char *origin)
{
    RyElement *element = ry_scenario_ensure(scenario, ry_setting_spec(setting)->element, origin);
    ry_value_clear(ry_element_value(element, setting));
    ry_element_value(element, setting)->is_withdrawn = TRUE;
}

void ry_element_default(RyElement *element, RySetting setting, double number)
{
    RyValue *value = ry_element_value(element, setting);
    if (value->source == RY_UNSET)
        *value = (RyValue){.number = number, .source = RY_FROM_DEFAULT};
}

void ry_element_default_text(RyElement *element, RySetting setting, const char *text)
{
    RyValue *value = ry_element_value(element, setting);
    if (value->source != RY_UNSET)
        return;
    if (!ry_value_parse(setting, text, value, NULL))
        g_error("the default '%s' of %s does not parse", text, ry_setting_spec(setting)->attribute);
    value->source = RY_FROM_DEFAULT;
}

const RyValue *ry_value(const RyScenario *scenario, RySetting setting)
{
    static const RyValue UNSET = {0};
    const RyElement *element = ry_scenario_element(scenario, ry_setting_spec(setting)->element, 0);
    return element ? ry_element_value(element, setting) : &UNSET;
}

void ry_scenario_set_number(RyScenario *scenario, RySetting setting, double value)
{
    RyValue *held = ry_element_value(
        ry_scenario_ensure(scenario, ry_setting_spec(setting)->element, NULL), setting);
    ry_value_clear(held);
    *held = (RyValue){.number = value, .source = RY_FROM_USER};
}

G_GNUC_PRINTF(3, 0)
static void refuse_at(GError **error, const char *origin, const char *format, va_list arguments)
{
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    ry_refuse(error, "%s%s%s", origin ? origin : "", origin ? ": " : "", message);
}

gboolean ry_refuse_value(GError **error, const RyValue *value, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    refuse_at(error, value->origin, format, arguments);
    va_end(arguments);
    return FALSE;
}

gboolean ry_refuse_setting(GError **error, const RyScenario *scenario, RySetting setting,
                           const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    refuse_at(error, ry_value(scenario, setting)->origin, format, arguments);
    va_end(arguments);
    return FALSE;
}

gboolean ry_require(const RyScenario *scenario, const RyElement *element, RySetting setting,
                    GError **error)
{
    if (ry_element_value(element, setting)->source != RY_UNSET)
        return TRUE;
    g_autofree char *path = ry_scenario_path(scenario, element, setting);
    return ry_refuse_value(error, &(RyValue){.origin = element->origin},
                           "%s is missing (%s); give it, as with --set %s=VALUE", path,
                           ry_setting_spec(setting)->help, path);
}
