#include "render/html/embed.h"

#include <string.h>

#include "base/units.h"
#include "scenario/settings.h"

enum { MOST_EXPLAINED_RUNS = 64 };

typedef enum { WHOLE, IN_SERIES, IN_LONG_SERIES } Depth;

/* A setting of a job's plan or placement that is not at a fixed default. The micro-batch is always
 * said. */
static gboolean is_plan_choice(const char *path, const char *value)
{
    const char *job_end = g_str_has_prefix(path, "job[") ? strstr(path, "].") : NULL;
    path = job_end ? job_end + strlen("].") : path;
    RyElementKind kind = g_str_has_prefix(path, "plan.")        ? RY_ELEMENT_PLAN
                         : g_str_has_prefix(path, "placement.") ? RY_ELEMENT_PLACEMENT
                                                                : RY_ELEMENT_NONE;
    RySetting setting =
        kind == RY_ELEMENT_NONE ? RY_SETTING_NONE : ry_setting_find(kind, strchr(path, '.') + 1);
    return setting == RY_PLAN_MICRO_BATCH ||
           (setting != RY_SETTING_NONE &&
            g_strcmp0(value, ry_setting_spec(setting)->fallback) != 0);
}

/* What names a page; and, where there is room, the batch, the plan and the faults. */
static gboolean is_setting_on_page(const char *path, const char *value, Depth depth)
{
    static const char *const NAMES[] = {"scenario.name", "topology.name", "node.gpu",
                                        "software.profile", NULL};
    static const char *const BATCH[] = {"training.global-batch", "training.seq",
                                        "training.precision", NULL};
    gboolean is_fault = g_str_has_prefix(path, "slow-") || g_str_has_prefix(path, "dead-");
    return g_strv_contains(NAMES, path) ||
           (depth < IN_LONG_SERIES &&
            (is_fault || g_strv_contains(BATCH, path) || is_plan_choice(path, value)));
}

static gboolean is_on_page(const char *parent, const char *name, JsonNode *member, Depth depth)
{
    static const char *const NOWHERE[] = {"format_version", "order", "engine", NULL};
    static const char *const ONLY_ALONE[] = {"stages",  "hottest_links", "critical_path",
                                             "traffic", "utilisation",   NULL};
    static const char *const ONLY_AMONG_FEW[] = {"message", "expected", "model", "jobs", NULL};
    if (g_str_equal(parent, "resolved"))
        return is_setting_on_page(name, ry_json_text_of(member), depth);
    if (g_str_equal(parent, "options") && g_str_equal(name, "jobs")) /* a fleet's days and costs */
        return TRUE;
    /* The user chose these names. */
    if (g_str_equal(parent, "labels") || g_str_equal(parent, "by_tier") ||
        g_str_equal(parent, "utilisation"))
        return TRUE;
    return !g_strv_contains(NOWHERE, name) &&
           !(depth >= IN_SERIES && g_strv_contains(ONLY_ALONE, name)) &&
           !(depth >= IN_LONG_SERIES && g_strv_contains(ONLY_AMONG_FEW, name));
}

static Depth depth_among(guint runs)
{
    return runs > MOST_EXPLAINED_RUNS ? IN_LONG_SERIES : IN_SERIES;
}

/* A bare number needs no reading, and most values are bare numbers or words. */
static gboolean may_have_unit(const char *text)
{
    char *rest = NULL;
    if (text)
        g_ascii_strtod(text, &rest);
    return rest != text && *rest;
}

/* What `text` is worth in each unit that reads it: 50B is a count or a size. */
static void add_readings(JsonObject *quantities, const char *text)
{
    JsonObject *readings = ry_json_object(quantities, text);
    for (RyUnit unit = RY_UNIT_COUNT; unit < RY_UNITS; unit++) {
        double value = 0;
        if (ry_units_parse(unit, text, &value, NULL))
            ry_json_number(readings, ry_units_name(unit), value);
    }
}

/* Writes "quantities", by which a page puts a run's settings and labels in order of value. */
static void write_quantities(const RyJsonWriter *writer, JsonObject *run)
{
    static const char *const TYPED[] = {"settings", "labels"};
    g_autoptr(JsonObject) quantities = json_object_new();
    for (gsize i = 0; i < G_N_ELEMENTS(TYPED); i++) {
        JsonNode *texts = json_object_get_member(run, TYPED[i]);
        g_autoptr(GList) values = texts && JSON_NODE_HOLDS_OBJECT(texts)
                                      ? json_object_get_values(json_node_get_object(texts))
                                      : NULL;
        for (const GList *value = values; value; value = value->next)
            if (may_have_unit(ry_json_text_of(value->data)))
                add_readings(quantities, ry_json_text_of(value->data));
    }
    if (json_object_get_size(quantities) == 0)
        return;
    ry_json_write_key(writer, "quantities");
    ry_json_write_object(writer, quantities);
}

/* It recurses as deep as the document, which the program wrote. */
static void write_for_page(const RyJsonWriter *writer, JsonNode *node, const char *name,
                           Depth depth)
{
    if (JSON_NODE_HOLDS_OBJECT(node)) {
        JsonObjectIter members;
        const char *key = NULL;
        yajl_gen_map_open(writer->generator);
        json_object_iter_init_ordered(&members, json_node_get_object(node));
        for (JsonNode *member = NULL; json_object_iter_next_ordered(&members, &key, &member);) {
            if (is_on_page(name, key, member, depth)) {
                ry_json_write_key(writer, key);
                write_for_page(writer, member, key, depth);
            }
        }
        if (depth >= IN_SERIES && json_object_has_member(json_node_get_object(node), "settings"))
            write_quantities(writer, json_node_get_object(node));
        yajl_gen_map_close(writer->generator);
    } else if (JSON_NODE_HOLDS_ARRAY(node)) {
        JsonArray *array = json_node_get_array(node);
        if (g_str_equal(name, "runs") || g_str_equal(name, "options") ||
            g_str_equal(name, "designs"))
            depth = depth_among(json_array_get_length(array));
        yajl_gen_array_open(writer->generator);
        for (guint i = 0; i < json_array_get_length(array); i++)
            write_for_page(writer, json_array_get_element(array, i), name, depth);
        yajl_gen_array_close(writer->generator);
    } else {
        ry_json_write(writer, node);
    }
}

static void embed(const RyJsonWriter *page, JsonObject *object, Depth depth)
{
    g_autoptr(JsonNode) node = json_node_init_object(json_node_alloc(), object);
    write_for_page(page, node, "", depth);
}

void ry_embed_object(const RyJsonWriter *page, const char *key, JsonObject *object)
{
    ry_json_write_key(page, key);
    embed(page, object, WHOLE);
}

void ry_embed_run(const RyJsonWriter *page, JsonObject *run, guint count)
{
    embed(page, run, depth_among(count));
}
