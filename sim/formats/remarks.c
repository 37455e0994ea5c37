#include "formats/remarks.h"

#include <string.h>

#include "base/error.h"
#include "scenario/bundle.h"

#define START "# railyard: "

char *ry_remark_of_text(RySetting setting, const char *value)
{
    const RySettingSpec *spec = ry_setting_spec(setting);
    return g_strdelimit(g_strdup_printf(START "%s.%s=%s", ry_element_spec(spec->element)->name,
                                        spec->attribute, value),
                        "\r\n", ' ');
}

char *ry_remark_new(const RyScenario *settings, RySetting setting)
{
    g_autofree char *text = ry_value_format(setting, ry_value(settings, setting));
    gboolean is_path = ry_setting_spec(setting)->type == RY_TYPE_FILE_NAME &&
                       !ry_bundle_find(RY_BUNDLE_PROFILES, text);
    g_autofree char *value = is_path ? g_canonicalize_filename(text, NULL) : g_strdup(text);
    return ry_remark_of_text(setting, value);
}

gboolean ry_remark_can_hold(RyElementKind kind)
{
    return kind == RY_ELEMENT_MOE || kind == RY_ELEMENT_TRAINING || kind == RY_ELEMENT_PLAN ||
           kind == RY_ELEMENT_PLACEMENT || kind == RY_ELEMENT_SOFTWARE ||
           kind == RY_ELEMENT_COLLECTIVES;
}

static gboolean assign(RyScenario *scenario, RySetting setting, const char *text,
                       const char *origin, GError **error)
{
    RyElement *element = ry_scenario_ensure(scenario, ry_setting_spec(setting)->element, origin);
    return ry_scenario_assign(scenario, element, setting, text, origin, error);
}

static gboolean read_remark(RyImport *import, RyScenario *given, const char *remark,
                            const char *origin, GError **error)
{
    g_auto(GStrv) sides = g_strsplit(remark, "=", 2);
    g_auto(GStrv) path = g_strsplit(sides[0], ".", 2);
    RyElementKind kind = path[0] && path[1] ? ry_element_find(path[0]) : RY_ELEMENT_NONE;
    gboolean is_of_job = ry_remark_can_hold(kind) ||
                         (kind != RY_ELEMENT_NONE && ry_element_is_within(kind, RY_ELEMENT_MODEL));
    RySetting setting = is_of_job ? ry_setting_find(kind, path[1]) : RY_SETTING_NONE;
    if (setting == RY_SETTING_NONE)
        return ry_refuse(
            error,
            "%s: '%.60s' is no setting of model, mla, moe, training, plan, placement, software or "
            "collectives; expected a line such as '" START "placement.policy=aligned'",
            origin, remark);
    return ry_is_set(import->given, setting) ||
           (assign(import->scenario, setting, sides[1], origin, error) &&
            assign(given, setting, sides[1], origin, error));
}

RyScenario *ry_remarks_read(RyImport *import, GError **error)
{
    g_autoptr(RyScenario) given = ry_scenario_copy(import->given);
    const char *line = import->text;
    for (guint number = 1; *line; number++) {
        line += strspn(line, " \t");
        gsize length = strcspn(line, "\n");
        if (strncmp(line, START, strlen(START)) == 0) {
            g_autofree char *remark = g_strndup(line + strlen(START), length - strlen(START));
            g_autofree char *origin = g_strdup_printf("%s:%u", import->name, number);
            if (strchr(remark, '=') && !read_remark(import, given, remark, origin, error))
                return NULL;
        }
        line += length + (line[length] != '\0');
    }
    return g_steal_pointer(&given);
}
