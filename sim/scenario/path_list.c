/* A scenario written out as paths and values. */
#include "scenario/path.h"
#include "scenario/tiers.h"

static void visit_element(const RyScenario *scenario, const RyElement *element, guint index,
                          const char *prefix, RyPathVisitor visit, gpointer data)
{
    const RyElementSpec *spec = ry_element_spec(element->kind);
    RySetting key = ry_element_key(element->kind);
    RySetting end = ry_setting_first(element->kind + 1);
    /* A path with a key says the key already, unless there is nothing else to say. */
    gboolean says_key = element->kind == RY_ELEMENT_DEAD_SWITCH;
    for (RySetting setting = element->first; setting < end; setting++) {
        const RyValue *value = ry_element_value(element, setting);
        if (value->source == RY_UNSET || (setting == key && !says_key))
            continue;
        /* ry_scenario_path would search for a listed element's index, among perhaps a million. */
        g_autofree char *own = spec->repetition == RY_LISTED
                                   ? g_strdup_printf("%s[%u].%s", spec->name, index,
                                                     ry_setting_spec(setting)->attribute)
                                   : ry_scenario_path(scenario, element, setting);
        g_autofree char *path = g_strconcat(prefix, own, NULL);
        g_autofree char *text = ry_value_format(setting, value);
        visit(path, text, data);
    }
}

static void visit_scenario(const RyScenario *scenario, const char *prefix, RyPathVisitor visit,
                           gpointer data)
{
    for (RyElementKind kind = 0; kind < RY_ELEMENT_NONE; kind++) {
        guint count = ry_scenario_count(scenario, kind);
        if (kind == RY_ELEMENT_TIER && count > 0) {
            g_autofree const char **names = ry_tiers_names(scenario);
            g_autofree char *list = g_strjoinv(",", (char **)names);
            visit("fabric.tiers", list, data);
        }
        for (guint i = 0; i < count; i++) {
            const RyElement *element = ry_scenario_element(scenario, kind, i);
            visit_element(scenario, element, i, prefix, visit, data);
            if (element->job) {
                const char *name = ry_element_value(element, RY_JOB_NAME)->text;
                g_autofree char *inner = ry_path_in_job(name, "");
                visit_scenario(element->job, inner, visit, data);
            }
        }
    }
}

void ry_path_foreach(const RyScenario *scenario, RyPathVisitor visit, gpointer data)
{
    visit_scenario(scenario, "", visit, data);
}
