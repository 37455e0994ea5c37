#include "scenario/catalogue.h"

#include <math.h>

#include "base/bounds.h"
#include "base/error.h"
#include "base/names.h"
#include "base/numbers.h"
#include "scenario/xml.h"

static void fill_value(RyElement *element, const RyElement *from, RySetting setting)
{
    RyValue *value = ry_element_value(element, setting);
    if (value->source == RY_UNSET && ry_element_value(from, setting)->source != RY_UNSET) {
        *value = ry_value_copy(ry_element_value(from, setting));
        value->source = RY_FROM_CATALOGUE;
    }
}

/* A power is the GPU's rated one if it comes with a sustained clock, or in a GPU's definition,
 * which has a name and a peak. A power by itself is only a cap. */
static void default_rated_power(RyElement *gpu, const RyElement *given)
{
    const RyValue *power = ry_element_value(given, RY_GPU_POWER);
    gboolean defines = ry_element_value(given, RY_GPU_NAME)->text &&
                       ry_element_value(given, RY_GPU_BF16)->source != RY_UNSET;
    if (power->source != RY_UNSET &&
        (defines || ry_element_value(given, RY_GPU_SUSTAINED_CLOCK)->source != RY_UNSET))
        ry_element_default(gpu, RY_GPU_RATED_POWER, power->number);
}

static gboolean check_history(const RyScenario *scenario, GError **error)
{
    for (guint i = 0; i < ry_scenario_count(scenario, RY_ELEMENT_BEFORE); i++)
        if (!ry_require(scenario, ry_scenario_element(scenario, RY_ELEMENT_BEFORE, i),
                        RY_BEFORE_RELEASE, error))
            return FALSE;
    return TRUE;
}

/* The software element's setting that one of a before element stands for. */
static RySetting present_of(RySetting earlier)
{
    return ry_setting_find(RY_ELEMENT_SOFTWARE, ry_setting_spec(earlier)->attribute);
}

/* A profile does not take its base's history of a value that it gives itself. */
static void inherit_history(RyScenario *scenario, const RyScenario *base)
{
    const RyElement *from = NULL;
    for (guint i = 0; (from = ry_scenario_element(base, RY_ELEMENT_BEFORE, i)); i++) {
        RyElement *before =
            ry_scenario_element(scenario, RY_ELEMENT_BEFORE,
                                ry_scenario_find(scenario, RY_ELEMENT_BEFORE,
                                                 ry_element_value(from, RY_BEFORE_RELEASE)));
        for (RySetting s = RY_BEFORE_RELEASE + 1; s < ry_setting_first(RY_ELEMENT_BEFORE + 1);
             s++) {
            if (ry_element_value(from, s)->source == RY_UNSET || ry_is_set(scenario, present_of(s)))
                continue;
            if (!before)
                before = ry_scenario_insert(scenario, RY_ELEMENT_BEFORE, RY_NONE, from->origin);
            fill_value(before, from, RY_BEFORE_RELEASE);
            fill_value(before, from, s);
        }
    }
}

static gboolean widens_range(RySetting setting)
{
    return setting >= RY_SOFTWARE_RANGE_HOST && setting <= RY_SOFTWARE_RANGE_UNVALIDATED;
}

/* Every case of a sweep or a search names its GPU and profile again, and parsing those takes longer
 * than simulating a small job. So each bundled one is parsed once. NULL for any other name. */
static const RyScenario *bundled_file(RyBundleKind kind, const char *name)
{
    static GMutex lock;
    static GHashTable *parsed; /* by its text, and never changed or freed */
    const char *text = ry_bundle_find(kind, name);
    if (!text)
        return NULL;
    g_mutex_lock(&lock);
    if (!parsed)
        parsed = g_hash_table_new(NULL, NULL);
    RyScenario *file = g_hash_table_lookup(parsed, text);
    if (!file) {
        g_autofree char *lower = g_ascii_strdown(name, -1);
        file = ry_scenario_new();
        if (!ry_xml_load(file, kind, lower, NULL, NULL))
            g_error("the bundled %s does not parse", lower);
        g_hash_table_insert(parsed, (char *)text, file);
    }
    g_mutex_unlock(&lock);
    return file;
}

/* Fills the scenario's element from the file that `name` names, and from those that its `base`
 * names in turn. */
static gboolean fill_from_files(RyScenario *scenario, RyBundleKind kind, const RyValue *name,
                                RySetting base, guint depth, GError **error)
{
    if (depth > RY_MAX_REFERENCE_DEPTH)
        return ry_refuse_value(error, name,
                               "references go past the limit of %d files; "
                               "does one refer to itself?",
                               RY_MAX_REFERENCE_DEPTH);
    const RyScenario *bundled = bundled_file(kind, name->text);
    g_autoptr(RyScenario) own = ry_scenario_new();
    const RyScenario *file = bundled ? bundled : own;
    if ((!bundled && !ry_xml_load(own, kind, name->text, name->origin, error)) ||
        !check_history(file, error))
        return FALSE;
    RyElement *element = ry_scenario_element(scenario, ry_setting_spec(base)->element, 0);
    const RyElement *from = ry_scenario_element(file, element->kind, 0);
    inherit_history(scenario, file);
    /* A profile that gives its own range of error does not inherit what widens its base's. */
    gboolean has_own_range =
        ry_is_set(scenario, RY_SOFTWARE_RANGE_LOW) && ry_is_set(scenario, RY_SOFTWARE_RANGE_HIGH);
    for (RySetting s = from->first; s < ry_setting_first(from->kind + 1); s++)
        if (!has_own_range || !widens_range(s))
            fill_value(element, from, s);
    if (element->kind == RY_ELEMENT_GPU)
        default_rated_power(element, from);
    return !ry_is_set(file, base) ||
           fill_from_files(scenario, kind, ry_value(file, base), base, depth + 1, error);
}

static gboolean refuse_gpu(const RyScenario *scenario, const RyValue *name, GError **error)
{
    g_auto(GStrv) bundled = ry_bundle_names(RY_BUNDLE_GPUS);
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (guint i = 0; i < ry_scenario_count(scenario, RY_ELEMENT_GPU); i++) {
        const RyElement *gpu = ry_scenario_element(scenario, RY_ELEMENT_GPU, i);
        if (ry_element_value(gpu, RY_GPU_NAME)->text)
            g_ptr_array_add(names, ry_element_value(gpu, RY_GPU_NAME)->text);
    }
    for (guint i = 0; i <= g_strv_length(bundled); i++)
        g_ptr_array_add(names, bundled[i]);
    g_autofree char *hint = ry_names_hint(name->text, (const char *const *)names->pdata);
    return ry_refuse_value(error, name, "there is no GPU '%s'; %s", name->text, hint);
}

static void take_later(RyElement *element, const RyElement *from)
{
    for (RySetting s = from->first; s < ry_setting_first(from->kind + 1); s++) {
        RyValue *value = ry_element_value(element, s);
        const RyValue *other = ry_element_value(from, s);
        if (other->source != RY_UNSET &&
            (value->source == RY_UNSET || other->order > value->order)) {
            ry_value_clear(value);
            *value = ry_value_copy(other);
            value->source = RY_FROM_USER;
        }
    }
}

/* A gpu element without a name changes whichever GPU the nodes have. */
static RyElement *merge_own_gpus(RyScenario *scenario, const char *name)
{
    g_autoptr(RyScenario) own = ry_scenario_new();
    ry_scenario_overlay(own, scenario, RY_ELEMENT_GPU);
    ry_scenario_remove_all(scenario, RY_ELEMENT_GPU);
    RyElement *gpu = ry_scenario_ensure(scenario, RY_ELEMENT_GPU, NULL);
    for (guint i = ry_scenario_count(own, RY_ELEMENT_GPU); i-- > 0;) {
        const RyElement *given = ry_scenario_element(own, RY_ELEMENT_GPU, i);
        const char *own_name = ry_element_value(given, RY_GPU_NAME)->text;
        if (own_name && g_ascii_strcasecmp(own_name, name) != 0)
            continue;
        take_later(gpu, given);
        default_rated_power(gpu, given);
        if (!gpu->origin && given->origin)
            gpu->origin = g_ref_string_acquire(given->origin);
    }
    return gpu;
}

/* The mark is a name with no place in the order of assignments, since the user chose no GPU. */
void ry_catalogue_mark_change(RyElement *gpu)
{
    RyValue *name = ry_element_value(gpu, RY_GPU_NAME);
    if (ry_bundle_find(RY_BUNDLE_GPUS, name->text))
        name->order = 0;
}

const char *ry_catalogue_node_gpu(const RyScenario *scenario)
{
    if (ry_is_set(scenario, RY_NODE_GPU))
        return ry_text(scenario, RY_NODE_GPU);
    /* A topology that defines a GPU and names none for its nodes means that one. */
    const RyElement *gpu = NULL;
    for (guint i = 0; (gpu = ry_scenario_element(scenario, RY_ELEMENT_GPU, i)); i++) {
        const RyValue *name = ry_element_value(gpu, RY_GPU_NAME);
        if (!name->text)
            break;
        if (name->order > 0)
            return name->text;
    }
    return ry_setting_spec(RY_NODE_GPU)->fallback;
}

gboolean ry_catalogue_fill_gpu(RyScenario *scenario, GError **error)
{
    RyElement *node = ry_scenario_ensure(scenario, RY_ELEMENT_NODE, NULL);
    ry_element_default_text(node, RY_NODE_GPU, ry_catalogue_node_gpu(scenario));
    const RyValue *name = ry_element_value(node, RY_NODE_GPU);
    gboolean bundled = ry_bundle_find(RY_BUNDLE_GPUS, name->text) != NULL;
    if (!bundled && ry_scenario_find_named(scenario, RY_ELEMENT_GPU, name->text) == RY_NONE)
        return refuse_gpu(scenario, name, error);

    RyElement *gpu = merge_own_gpus(scenario, name->text);
    ry_element_default_text(gpu, RY_GPU_NAME, name->text);
    const RyValue *like = ry_element_value(gpu, RY_GPU_LIKE);
    const RyValue *base = like->text ? like : name;
    if ((like->text || bundled) &&
        !fill_from_files(scenario, RY_BUNDLE_GPUS, base, RY_GPU_LIKE, 0, error))
        return FALSE;
    const RySetting required[] = {RY_GPU_BF16, RY_GPU_MEMORY, RY_GPU_MEMORY_BANDWIDTH};
    for (gsize i = 0; i < G_N_ELEMENTS(required); i++)
        if (!ry_require(scenario, gpu, required[i], error))
            return FALSE;
    return ry_is_set(scenario, RY_NVLINK_BANDWIDTH) ||
           ry_require(scenario, gpu, RY_GPU_NVLINK_BANDWIDTH, error);
}

/* The value that a setting of the before elements had in the month; NULL for today's. */
static const RyValue *value_then(const RyScenario *scenario, RySetting setting, double month)
{
    const RyValue *value = NULL;
    double next_change = INFINITY;
    for (guint i = 0; i < ry_scenario_count(scenario, RY_ELEMENT_BEFORE); i++) {
        const RyElement *before = ry_scenario_element(scenario, RY_ELEMENT_BEFORE, i);
        double change = ry_element_number(before, RY_BEFORE_RELEASE);
        if (month < change && change < next_change &&
            ry_element_value(before, setting)->source != RY_UNSET) {
            value = ry_element_value(before, setting);
            next_change = change;
        }
    }
    return value;
}

static void go_back_to(RyScenario *scenario, RyElement *software, double month)
{
    for (RySetting s = RY_BEFORE_RELEASE + 1; s < ry_setting_first(RY_ELEMENT_BEFORE + 1); s++) {
        const RyValue *then = value_then(scenario, s, month);
        RyValue *value = ry_element_value(software, present_of(s));
        if (then && value->source != RY_FROM_USER) {
            ry_value_clear(value);
            *value = ry_value_copy(then);
        }
    }
}

gboolean ry_catalogue_fill_profile(RyScenario *scenario, GError **error)
{
    RyElement *software = ry_scenario_ensure(scenario, RY_ELEMENT_SOFTWARE, NULL);
    ry_element_default_text(software, RY_SOFTWARE_PROFILE,
                            ry_setting_spec(RY_SOFTWARE_PROFILE)->fallback);
    if (!check_history(scenario, error) ||
        !fill_from_files(scenario, RY_BUNDLE_PROFILES, ry_value(scenario, RY_SOFTWARE_PROFILE),
                         RY_SOFTWARE_PROFILE, 0, error))
        return FALSE;
    if (ry_is_set(scenario, RY_SOFTWARE_RELEASE))
        go_back_to(scenario, software, ry_number(scenario, RY_SOFTWARE_RELEASE));
    return TRUE;
}
