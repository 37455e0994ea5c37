/* Reads, changes and writes the settings in the bundled GPUs and profiles. */
#include <stdio.h>

#include "base/input.h"
#include "base/output.h"
#include "refit.h"
#include "scenario/emit.h"
#include "scenario/xml.h"

/* A value this near a bound, as a multiple of it, is reported as being at the bound. */
#define NEAR_LEAST 1.01
#define NEAR_MOST 0.995

RyScenario *ry_refit_file(RyRefit *refit, RyElementKind kind, const char *name)
{
    RyBundleKind bundle = kind == RY_ELEMENT_GPU ? RY_BUNDLE_GPUS : RY_BUNDLE_PROFILES;
    g_autofree char *path = g_strdup_printf("%s/%s.xml", ry_bundle_folder(bundle), name);
    RyScenario *file = g_hash_table_lookup(refit->files, path);
    if (file)
        return file;
    g_autoptr(GError) error = NULL;
    file = ry_scenario_new();
    if (!ry_xml_load(file, bundle, path, NULL, &error))
        g_error("%s", error->message);
    g_hash_table_insert(refit->files, g_steal_pointer(&path), file);
    return file;
}

static RySetting base_setting(RyElementKind kind)
{
    return kind == RY_ELEMENT_GPU ? RY_GPU_LIKE : RY_SOFTWARE_PROFILE;
}

/* The value in a file, or in those that it builds on. */
static const RyValue *inherited(RyRefit *refit, RySetting setting, const char *name)
{
    RyElementKind kind = ry_setting_spec(setting)->element;
    const RyScenario *file = ry_refit_file(refit, kind, name);
    const char *base = ry_text(file, base_setting(kind));
    return ry_is_set(file, setting) || !base ? ry_value(file, setting)
                                             : inherited(refit, setting, base);
}

void ry_refit_apply(RyRefit *refit, RyScenario *scenario, const char *gpu, const char *profile)
{
    for (RySetting setting = 0; setting < RY_SETTING_NONE; setting++) {
        const RySettingSpec *spec = ry_setting_spec(setting);
        if (!refit->is_refitted[setting])
            continue;
        const RyValue *value =
            inherited(refit, setting, spec->element == RY_ELEMENT_GPU ? gpu : profile);
        if (value->source != RY_UNSET)
            ry_scenario_set_number(scenario, setting, value->number);
    }
}

GPtrArray *ry_refit_resolve_gpu(RyRefit *refit, const char *gpu, GError **error)
{
    g_autoptr(RyScenario) scenario = ry_scenario_new();
    ry_refit_apply(refit, scenario, gpu, "ideal");
    return ry_path_set(scenario, "node.gpu", gpu, NULL, error)
               ? ry_resolve(scenario, RY_NEED_CLUSTER, error)
               : NULL;
}

static char *first_owner(const RyConstant *constant)
{
    return g_strndup(constant->owners, strcspn(constant->owners, " "));
}

double ry_refit_value(RyRefit *refit, const RyConstant *constant)
{
    g_autofree char *owner = first_owner(constant);
    const RyValue *value = inherited(refit, constant->setting, owner);
    return value->source != RY_UNSET && value->number > 0 ? value->number : constant->unknown.prior;
}

void ry_refit_put(RyRefit *refit, const char *owner, RySetting setting, double value,
                  const char *remark)
{
    const RySettingSpec *spec = ry_setting_spec(setting);
    refit->is_refitted[setting] = TRUE;
    ry_constant_store(ry_refit_file(refit, spec->element, owner), setting, value);
    printf("  %-18s %-28s %9s%s\n", owner, spec->attribute, ry_units_show(spec->unit, value).text,
           remark);
}

void ry_refit_store(RyRefit *refit, const RyConstant *constant, double value)
{
    const RyUnknown *unknown = &constant->unknown;
    gboolean is_bound = value < NEAR_LEAST * unknown->least || value > NEAR_MOST * unknown->most;
    g_auto(GStrv) owners = g_strsplit(constant->owners, " ", -1);
    for (char **owner = owners; *owner && **owner; owner++) {
        /* An owner that builds on another inherits the value. */
        RyElementKind kind = ry_setting_spec(constant->setting)->element;
        RyScenario *file = ry_refit_file(refit, kind, *owner);
        const char *base = ry_text(file, base_setting(kind));
        if (base && g_strv_contains((const char *const *)owners, base))
            ry_value_clear(ry_element_value(ry_scenario_element(file, kind, 0), constant->setting));
        else
            ry_refit_put(refit, *owner, constant->setting, value, is_bound ? "  at its bound" : "");
    }
}

gboolean ry_refit_write(const RyRefit *refit, GError **error)
{
    GHashTableIter files;
    gpointer path = NULL;
    gpointer file = NULL;
    g_hash_table_iter_init(&files, refit->files);
    while (g_hash_table_iter_next(&files, &path, &file)) {
        g_autofree char *old = ry_input_read(path, error);
        if (!old)
            return FALSE;
        /* The opening comment stays. */
        const char *end = strstr(old, "-->\n");
        g_autoptr(GString) text = g_string_new_len(old, end ? end + strlen("-->\n") - old : 0);
        ry_emit_xml(file,
                    ry_scenario_count(file, RY_ELEMENT_GPU) ? RY_ELEMENT_GPU : RY_ELEMENT_SOFTWARE,
                    RY_FROM_USER, NULL, text);
        if (!ry_output_write(path, text, error))
            return FALSE;
    }
    return TRUE;
}

void ry_refit_clear_validated(RyScenario *profile)
{
    for (RySetting setting = RY_SOFTWARE_VALIDATED; setting <= RY_SOFTWARE_VALIDATED_SEQ; setting++)
        ry_value_clear(
            ry_element_value(ry_scenario_element(profile, RY_ELEMENT_SOFTWARE, 0), setting));
}
