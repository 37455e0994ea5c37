#include "scenario/path.h"

#include <string.h>

#include "base/bounds.h"
#include "base/error.h"
#include "base/input.h"
#include "base/names.h"
#include "base/numbers.h"
#include "scenario/catalogue.h"
#include "scenario/tiers.h"
#include "scenario/xml.h"

enum { MOST_POSITION = 1 << 20 }; /* of an element such as cable[17] */

/* "name[key].rest" taken apart; the key and the rest may be NULL. */
typedef struct {
    char *name, *key, *rest;
} Head;

static void clear_head(Head *head)
{
    g_free(head->name);
    g_free(head->key);
    g_free(head->rest);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Head, clear_head)

static gboolean split_head(const char *path, Head *head)
{
    const char *at = path + strcspn(path, ".[");
    head->name = g_strstrip(g_strndup(path, (gsize)(at - path)));
    if (*at == '[') {
        const char *close = strstr(at, "].");
        if (!close)
            return FALSE;
        head->key = g_strstrip(g_strndup(at + 1, (gsize)(close - at - 1)));
        at = close + 1;
    }
    head->rest = *at ? g_strstrip(g_strdup(at + 1)) : NULL;
    return TRUE;
}

static gboolean refuse_element(const RyScenario *scenario, const Head *head, GError **error)
{
    g_autofree const char **tiers = ry_tiers_names(scenario);
    const char *top = NULL;
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (const char **tier = tiers; *tier; tier++)
        g_ptr_array_add(names, (char *)(top = *tier));
    for (RyElementKind kind = 0; kind < RY_ELEMENT_NONE; kind++)
        g_ptr_array_add(names, (char *)ry_element_spec(kind)->name);
    g_ptr_array_add(names, NULL);
    const char *const *known = (const char *const *)names->pdata;
    if (head->key && ry_scenario_find_named(scenario, RY_ELEMENT_TIER, head->name) != RY_NONE)
        return ry_refuse(
            error, "a tier's settings hold for all its switches, so it takes no key; write %s.%s",
            head->name, head->rest);
    if (top && !ry_names_nearest(head->name, known) &&
        ry_setting_find(RY_ELEMENT_TIER, head->rest) != RY_SETTING_NONE)
        return ry_refuse(error, "there is no tier '%s'; to add it, set %s.above=%s", head->name,
                         head->name, top);
    g_autofree char *hint = ry_names_hint(head->name, known);
    return ry_refuse(error, "there is no element or tier '%s'; %s", head->name, hint);
}

static gboolean refuse_bare(const char *name, GError **error)
{
    RyElementKind home = ry_setting_home(name);
    if (home != RY_ELEMENT_NONE)
        return ry_refuse(error, "'%s' is not a path; did you mean %s.%s?", name,
                         ry_element_spec(home)->name, name);
    return ry_refuse(error, "'%s' is not a path such as plan.tp or stage[3].forward", name);
}

static RyElement *listed_element(RyScenario *scenario, RyElementKind kind, const char *key,
                                 const char *origin, GError **error)
{
    double index = 0;
    if (!ry_units_parse(RY_UNIT_COUNT, key, &index, NULL) || index > MOST_POSITION) {
        ry_refuse(error, "%s: a %s goes by its position, from 0 up to the limit of %d, not by '%s'",
                  origin, ry_element_spec(kind)->name, MOST_POSITION, key);
        return NULL;
    }
    while (ry_scenario_count(scenario, kind) <= index)
        ry_scenario_insert(scenario, kind, RY_NONE, origin);
    return ry_scenario_element(scenario, kind, (guint)index);
}

static RyElement *find_or_add(RyScenario *scenario, RyElementKind kind, const char *key,
                              const char *origin, GError **error)
{
    const RyElementSpec *spec = ry_element_spec(kind);
    if (!key)
        return ry_scenario_ensure(scenario, kind, origin);
    if (spec->repetition == RY_LISTED)
        return listed_element(scenario, kind, key, origin, error);
    if (spec->repetition == RY_ONCE) {
        ry_refuse(error, "%s: there is only one %s, so it takes no key", origin, spec->name);
        return NULL;
    }
    RySetting setting = ry_element_key(kind);
    RyValue parsed = {0};
    guint index = ry_value_parse(setting, key, &parsed, NULL)
                      ? ry_scenario_find(scenario, kind, &parsed)
                      : RY_NONE;
    ry_value_clear(&parsed);
    if (index != RY_NONE)
        return ry_scenario_element(scenario, kind, index);
    if (ry_scenario_count(scenario, kind) >= RY_MAX_KEYED_ELEMENTS) {
        ry_refuse(error, "%s: %s is past the limit of %d elements", origin, spec->name,
                  RY_MAX_KEYED_ELEMENTS);
        return NULL;
    }
    RyElement *element = ry_scenario_insert(scenario, kind, RY_NONE, origin);
    if (!ry_scenario_assign(scenario, element, setting, key, origin, error))
        return NULL;
    if (kind == RY_ELEMENT_GPU)
        ry_catalogue_mark_change(element);
    return ry_tiers_follow(scenario, element, setting, error) ? element : NULL;
}

/* What it holds goes to whichever GPU the nodes have, which need not be the first. */
static RyElement *unnamed_gpu(RyScenario *scenario, const char *origin)
{
    RyElement *gpu = NULL;
    for (guint i = 0; (gpu = ry_scenario_element(scenario, RY_ELEMENT_GPU, i)); i++)
        if (!ry_element_value(gpu, RY_GPU_NAME)->text)
            return gpu;
    return ry_scenario_insert(scenario, RY_ELEMENT_GPU, RY_NONE, origin);
}

static gboolean names_file(RyElementKind kind, const Head *head)
{
    return (kind == RY_ELEMENT_TOPOLOGY || kind == RY_ELEMENT_WORKLOAD) && !head->key &&
           (!head->rest || g_ascii_strcasecmp(head->rest, "ref") == 0);
}

/* Turns "leaf.nodes" into "tier[leaf].nodes". FALSE if there is no such tier and none is made. */
static gboolean spell_out_tier(RyScenario *scenario, RyElementKind kind, Head *head)
{
    ry_tiers_ensure(scenario);
    if (kind == RY_ELEMENT_NONE && !head->key)
        head->key = g_strdup(head->name);
    else if (kind == RY_ELEMENT_NONE)
        return FALSE;
    return !head->key || g_ascii_strcasecmp(head->rest, "above") == 0 ||
           ry_scenario_find_named(scenario, RY_ELEMENT_TIER, head->key) != RY_NONE;
}

static gboolean located(const char *origin, GError **error)
{
    g_prefix_error(error, "%s: ", origin);
    return FALSE;
}

static gboolean asks_for_default(RySetting setting, const char *value)
{
    const RySettingSpec *spec = ry_setting_spec(setting);
    return spec->element == RY_ELEMENT_PLAN && ry_setting_follows_others(spec) &&
           ry_input_says(value, RY_DEFAULT_WORD);
}

static gboolean set_attribute(RyScenario *scenario, RyElementKind kind, const Head *head,
                              const RyAssignment *assignment, GError **error)
{
    const char *origin = assignment->origin;
    RySetting setting = ry_setting_find(kind, head->rest);
    if (setting == RY_SETTING_NONE)
        return ry_setting_refuse_unknown(kind, head->rest, error) || located(origin, error);
    if (!head->key && asks_for_default(setting, assignment->value)) {
        ry_scenario_withdraw(scenario, setting, origin);
        return TRUE;
    }
    if (kind == RY_ELEMENT_SWITCH && ry_scenario_count(scenario, kind) == 0)
        ry_scenario_remove_all(scenario, RY_ELEMENT_TIER);
    RyElement *element = kind == RY_ELEMENT_GPU && !head->key && setting != RY_GPU_NAME
                             ? unnamed_gpu(scenario, origin)
                             : find_or_add(scenario, kind, head->key, origin, error);
    return element &&
           ry_scenario_assign(scenario, element, setting, assignment->value, origin, error) &&
           ry_tiers_follow(scenario, element, setting, error);
}

/* A fabric of cables has no tier elements, so "leaf.oversubscription" is an attribute of its own.
 */
static gboolean spell_out_cabled_tier(const RyScenario *scenario, Head *head)
{
    g_autofree char *attribute = g_strconcat(head->name, "-", head->rest, NULL);
    if (head->key || ry_scenario_count(scenario, RY_ELEMENT_SWITCH) == 0 ||
        ry_setting_find(RY_ELEMENT_FABRIC, attribute) == RY_SETTING_NONE)
        return FALSE;
    g_free(head->rest);
    head->rest = g_steal_pointer(&attribute);
    return TRUE;
}

static gboolean set_path(RyScenario *scenario, const char *path, const RyAssignment *assignment,
                         gboolean in_job, GError **error)
{
    const char *origin = assignment->origin;
    g_auto(Head) head = {0};
    if (!split_head(path, &head))
        return refuse_bare(path, error) || located(origin, error);
    RyElementKind kind = ry_element_find(head.name);
    gboolean per_job = kind != RY_ELEMENT_NONE && ry_element_is_per_job(kind);
    if (in_job && !per_job)
        return ry_refuse(error, "%s: a job holds a workload, a plan and a placement, not '%s'",
                         origin, head.name);
    RyElement *first_job = ry_scenario_element(scenario, RY_ELEMENT_JOB, 0);
    if (per_job && first_job && !ry_is_set(scenario, RY_PLAN_GPUS))
        return set_path(first_job->job, path, assignment, TRUE, error);
    if (names_file(kind, &head))
        return ry_xml_load(scenario,
                           kind == RY_ELEMENT_TOPOLOGY ? RY_BUNDLE_TOPOLOGIES : RY_BUNDLE_WORKLOADS,
                           assignment->value, origin, error);
    if (!head.rest)
        return refuse_bare(path, error) || located(origin, error);
    if (kind == RY_ELEMENT_JOB && ry_setting_find(kind, head.rest) == RY_SETTING_NONE) {
        const RyElement *job = find_or_add(scenario, kind, head.key, origin, error);
        return job && set_path(job->job, head.rest, assignment, TRUE, error);
    }
    if (kind == RY_ELEMENT_NONE && spell_out_cabled_tier(scenario, &head))
        kind = RY_ELEMENT_FABRIC;
    if (kind == RY_ELEMENT_NONE || kind == RY_ELEMENT_TIER) {
        if (!spell_out_tier(scenario, kind, &head))
            return refuse_element(scenario, &head, error) || located(origin, error);
        kind = RY_ELEMENT_TIER;
    }
    return set_attribute(scenario, kind, &head, assignment, error);
}

gboolean ry_path_set(RyScenario *scenario, const char *path, const char *value, const char *origin,
                     GError **error)
{
    g_autofree char *trimmed = ry_input_trim(path);
    RyAssignment assignment = {trimmed, value, origin ? origin : trimmed};
    return set_path(scenario, trimmed, &assignment, FALSE, error);
}

gboolean ry_path_set_count(RyScenario *scenario, const char *path, guint64 count,
                           const char *origin, GError **error)
{
    g_autofree char *text = g_strdup_printf("%" G_GUINT64_FORMAT, count);
    return ry_path_set(scenario, path, text, origin, error);
}

/* One spelling, in lower case, for all the paths that set what `path` does. */
static char *usual_spelling(const char *path)
{
    g_autofree char *trimmed = ry_input_trim(path);
    g_autofree char *lower = g_ascii_strdown(trimmed, -1);
    g_auto(Head) head = {0};
    if (!split_head(lower, &head) || !head.rest)
        return g_steal_pointer(&lower);
    RyElementKind kind = ry_element_find(head.name);
    if (names_file(kind, &head))
        return g_strdup(head.name);
    if (kind == RY_ELEMENT_TIER && head.key)
        return g_strconcat(head.key, ".", head.rest, NULL);
    if (kind == RY_ELEMENT_PLAN && ry_setting_find(kind, head.rest) == RY_PLAN_MICROBATCHES)
        return g_strdup("training.global-batch");
    if (!head.key && kind != RY_ELEMENT_NONE && ry_element_spec(kind)->repetition == RY_LISTED)
        head.key = g_strdup("0");
    /* A job holds no job, so this goes one level deep. */
    gboolean goes_in = kind == RY_ELEMENT_JOB && !g_str_has_prefix(head.rest, "job");
    g_autofree char *rest = goes_in ? usual_spelling(head.rest) : g_strdup(head.rest);
    return head.key ? g_strdup_printf("%s[%s].%s", head.name, head.key, rest)
                    : g_strconcat(head.name, ".", rest, NULL);
}

gboolean ry_path_same(const char *one, const char *other)
{
    g_autofree char *first = usual_spelling(one);
    g_autofree char *second = usual_spelling(other);
    return strcmp(first, second) == 0;
}
