#include "import/clusters/values.h"

#include <string.h>

#include "base/numbers.h"
#include "topology/survey.h"

enum { MOST_EXAMPLES = 4 };

RyElement *ry_put_element(RyScenario *scenario, RyElementKind kind)
{
    return ry_scenario_insert(scenario, kind, RY_NONE, NULL);
}

static void put(RyScenario *scenario, RyElement *element, RySetting setting, RyValue value)
{
    if (!element)
        element = ry_scenario_ensure(scenario, ry_setting_spec(setting)->element, NULL);
    value.source = RY_FROM_USER;
    ry_value_clear(ry_element_value(element, setting));
    *ry_element_value(element, setting) = value;
}

void ry_put_text(RyScenario *scenario, RyElement *element, RySetting setting, const char *text)
{
    RyValue value = {0};
    if (ry_value_parse(setting, text, &value, NULL))
        put(scenario, element, setting, value);
}

void ry_put_number(RyScenario *scenario, RyElement *element, RySetting setting, double number)
{
    put(scenario, element, setting, (RyValue){.number = number});
}

RyElement *ry_put_tier(RyScenario *scenario, guint nodes)
{
    const char *name = ry_survey_tier_name(ry_scenario_count(scenario, RY_ELEMENT_TIER));
    RyElement *tier = ry_put_element(scenario, RY_ELEMENT_TIER);
    ry_put_text(scenario, tier, RY_TIER_NAME, name);
    if (nodes > 0)
        ry_put_number(scenario, tier, RY_TIER_NODES, nodes);
    return tier;
}

double ry_given_or(const RyImport *import, RySetting setting, double assumed)
{
    return ry_is_given(import->given, setting) ? ry_number(import->given, setting) : assumed;
}

static int by_value(const void *a, const void *b)
{
    double first = *(const double *)a;
    double second = *(const double *)b;
    return (first > second) - (first < second);
}

double ry_commonest(GArray *values)
{
    g_array_sort(values, by_value);
    double commonest = 0;
    for (guint i = 0, run = 0, longest = 0; i < values->len; i++) {
        double value = g_array_index(values, double, i);
        run = i > 0 && value == g_array_index(values, double, i - 1) ? run + 1 : 1;
        if (run >= longest) {
            longest = run;
            commonest = value;
        }
    }
    return commonest;
}

void ry_examples_add(RyExamples *examples, const char *format, ...)
{
    if (examples->count++ >= MOST_EXAMPLES)
        return;
    if (examples->count > 1)
        g_strlcat(examples->text, ", ", sizeof examples->text);
    gsize length = strlen(examples->text);
    va_list arguments;
    va_start(arguments, format);
    g_vsnprintf(examples->text + length, sizeof examples->text - length, format, arguments);
    va_end(arguments);
}

void ry_examples_note(const RyExamples *examples, RyImport *import, const char *format, ...)
{
    if (examples->count == 0)
        return;
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *heading = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *text = g_utf8_make_valid(examples->text, -1); /* it may have been cut */
    ry_import_note(import, "%s (%s): %s%s", heading, RY_COUNT_TEXT(examples->count), text,
                   examples->count > MOST_EXAMPLES ? ", ..." : "");
}
