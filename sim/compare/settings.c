#include "compare/settings.h"

#include <string.h>

#include "scenario/path.h"

typedef struct {
    const RyRun *const *runs;
    guint count, current;
    char *job_prefix; /* of the current run's first job */
    GPtrArray *all;   /* RySettingDifference, whether or not they differ */
    GHashTable *by_path;
} Table;

static void free_difference(gpointer data)
{
    RySettingDifference *difference = data;
    g_free(difference->path);
    g_ptr_array_unref(difference->values);
    g_free(difference);
}

/* Without the first job's name, so that its settings line up with those of a lone job. */
static void add_value(const char *path, const char *value, gpointer data)
{
    Table *table = data;
    path += g_str_has_prefix(path, table->job_prefix) ? strlen(table->job_prefix) : 0;
    RySettingDifference *setting = g_hash_table_lookup(table->by_path, path);
    if (!setting) {
        setting = g_new(RySettingDifference, 1);
        *setting =
            (RySettingDifference){g_strdup(path), g_ptr_array_new_with_free_func(g_free), NULL};
        g_ptr_array_set_size(setting->values, (int)table->count);
        g_ptr_array_add(table->all, setting);
        g_hash_table_insert(table->by_path, setting->path, setting);
    }
    g_free(setting->values->pdata[table->current]);
    setting->values->pdata[table->current] = g_utf8_make_valid(value, -1);
}

/* The current run is the last that counts. */
static gboolean differs(const Table *table, const char *path)
{
    const RySettingDifference *setting = g_hash_table_lookup(table->by_path, path);
    for (guint i = 0; setting && i < table->count; i++)
        if (table->runs[i] &&
            g_strcmp0(setting->values->pdata[i], setting->values->pdata[table->current]) != 0)
            return TRUE;
    return FALSE;
}

/* Another GPU, profile or workload brings dozens of figures with it. */
static const char *leader_of(const Table *table, const char *path)
{
    static const char *const FAMILIES[][2] = {
        {"gpu[", "node.gpu"},        {"gpu.", "node.gpu"},      {"software.", "software.profile"},
        {"model.", "workload.name"}, {"moe.", "workload.name"}, {"mla.", "workload.name"}};
    const char *own = g_str_has_prefix(path, "job[") ? strchr(path, ']') + strlen("].") : path;
    for (gsize i = 0; i < G_N_ELEMENTS(FAMILIES); i++) {
        if (!g_str_has_prefix(own, FAMILIES[i][0]) || g_str_equal(own, FAMILIES[i][1]))
            continue;
        g_autofree char *leader =
            g_strdup_printf("%.*s%s", (int)(own - path), path, FAMILIES[i][1]);
        if (differs(table, leader))
            return ((const RySettingDifference *)g_hash_table_lookup(table->by_path, leader))->path;
    }
    return NULL;
}

GPtrArray *ry_setting_differences(const RyRun *const *runs, const RyJobResult *const *firsts,
                                  guint count)
{
    g_autoptr(GHashTable) by_path = g_hash_table_new(g_str_hash, g_str_equal);
    Table table = {runs, count, 0, NULL, g_ptr_array_new_with_free_func(free_difference), by_path};
    for (guint i = 0; i < count; i++) {
        if (!runs[i])
            continue;
        g_autofree char *prefix = ry_path_in_job(firsts[i]->job->name, "");
        g_autoptr(RyScenario) whole = ry_resolve_join(runs[i]->setup->settings);
        table.current = i;
        table.job_prefix = prefix;
        ry_path_foreach(whole, add_value, &table);
    }
    for (guint i = table.all->len; i-- > 0;) {
        RySettingDifference *setting = table.all->pdata[i];
        setting->follows = leader_of(&table, setting->path);
        if (differs(&table, setting->path) && !g_str_equal(setting->path, "scenario.name"))
            continue;
        g_hash_table_remove(by_path, setting->path);
        g_ptr_array_remove_index(table.all, i);
    }
    return table.all;
}
