#include "scenario/emit.h"

#include <string.h>

enum { LINE_WIDTH = 100, INDENT = 2 };

typedef struct {
    GString *out;
    RySource least;
    RyElementKind root;
} Writer;

static gboolean is_written(const Writer *writer, const RyElement *element, RySetting setting)
{
    const RyValue *value = ry_element_value(element, setting);
    if (value->source == RY_UNSET)
        return FALSE;
    /* A default that follows other settings must go on following them when the file is edited.
     * A model's shape is kept whole, since it may have been picked for model.parameters. */
    gboolean is_shape = element->kind == RY_ELEMENT_MODEL;
    if (value->source == RY_FROM_DEFAULT && !is_shape &&
        ry_setting_follows_others(ry_setting_spec(setting)))
        return FALSE;
    /* In a whole scenario, the GPU's and the profile's names say what their files hold; written
     * out, those values would override a later change of name. */
    gboolean from_file = element->kind == RY_ELEMENT_GPU || element->kind == RY_ELEMENT_SOFTWARE;
    if (from_file && writer->root != element->kind && setting != RY_SOFTWARE_PROFILE)
        return value->source == RY_FROM_USER;
    return value->source >= writer->least || element->kind == RY_ELEMENT_TIER;
}

static void append_attribute(GString *out, const char *name, const char *value, guint margin)
{
    g_autofree char *escaped = g_markup_escape_text(value, -1);
    const char *line = strrchr(out->str, '\n');
    gsize column = line ? strlen(line + 1) : out->len;
    if (column > margin &&
        column + strlen(name) + strlen(escaped) + strlen(" =\"\"/>") > LINE_WIDTH)
        g_string_append_printf(out, "\n%*s", (int)margin, "");
    g_string_append_printf(out, " %s=\"%s\"", name, escaped);
}

static guint append_attributes(const Writer *writer, const RyElement *element, guint margin)
{
    guint written = 0;
    for (RySetting s = element->first; s < ry_setting_first(element->kind + 1); s++) {
        if (!is_written(writer, element, s))
            continue;
        g_autofree char *text = ry_value_format(s, ry_element_value(element, s));
        append_attribute(writer->out, ry_setting_spec(s)->attribute, text, margin);
        written++;
    }
    return written;
}

static void append_element(const Writer *writer, const RyScenario *scenario,
                           const RyElement *element, guint depth)
{
    GString *out = writer->out;
    const char *name = ry_element_spec(element->kind)->name;
    guint margin = depth * INDENT + 1 + (guint)strlen(name);
    gsize start = out->len;
    g_string_append_printf(out, "%*s<%s", (int)(depth * INDENT), "", name);
    if (depth == 0)
        append_attribute(out, "version", G_STRINGIFY(RY_FORMAT_VERSION), margin);
    guint attributes = append_attributes(writer, element, margin);
    gsize open = out->len;
    g_string_append(out, ">\n");

    const RyScenario *holder = element->job ? element->job : scenario;
    RyElementKind parent = element->job ? RY_ELEMENT_SCENARIO : element->kind;
    for (RyElementKind kind = 0; kind < RY_ELEMENT_NONE; kind++)
        for (guint i = 0;
             ry_element_spec(kind)->parent == parent && i < ry_scenario_count(holder, kind); i++)
            append_element(writer, holder, ry_scenario_element(holder, kind, i), depth + 1);

    if (out->len > open + strlen(">\n"))
        g_string_append_printf(out, "%*s</%s>\n", (int)(depth * INDENT), "", name);
    else if (attributes > 0 || depth == 0)
        g_string_append(g_string_truncate(out, open), "/>\n");
    else
        g_string_truncate(out, start);
}

void ry_emit_xml(const RyScenario *scenario, RyElementKind root, RySource least,
                 const char *comment, GString *out)
{
    if (comment) {
        g_autoptr(GString) safe = g_string_new(comment);
        while (g_string_replace(safe, "--", "- -", 0) > 0)
            continue;
        g_string_append_printf(out, "<!-- %s -->\n", safe->str);
    }
    Writer writer = {out, least, root};
    append_element(&writer, scenario, ry_scenario_element(scenario, root, 0), 0);
}
