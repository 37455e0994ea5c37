#include "sweep/grid.h"

#include <string.h>

#include "base/bounds.h"
#include "base/error.h"
#include "base/input.h"
#include "import/importer.h"

typedef struct {
    char *path;
    GPtrArray *values;
} Axis;

typedef struct {
    const RyScenario *scenario;
    const GArray *last;
} Base;

static void clear_axis(gpointer axis)
{
    g_free(((Axis *)axis)->path);
    g_ptr_array_unref(((Axis *)axis)->values);
}

static const Axis *axis_at(const GArray *axes, guint index)
{
    return &g_array_index(axes, Axis, index);
}

static gboolean read_values(const char *typed, const char *at, GPtrArray *values, GError **error)
{
    g_autoptr(GString) value = g_string_new(NULL);
    do {
        for (g_string_truncate(value, 0); *at && *at != ','; at++) {
            at += at[0] == '\\' && at[1] == ',';
            g_string_append_c(value, *at);
        }
        char *trimmed = ry_input_trim(value->str);
        g_ptr_array_add(values, trimmed);
        if (!*trimmed)
            return ry_refuse(error, "--vary %s: value %u is empty; expected PATH=A,B,...", typed,
                             values->len);
    } while (*at++);
    return TRUE;
}

static gboolean read_axis(const char *typed, GArray *axes, GError **error)
{
    const char *equals = strchr(typed, '=');
    if (!equals)
        return ry_refuse(error, "--vary %s: expected PATH=A,B,..., as in --vary plan.tp=2,4,8",
                         typed);
    g_autofree char *path = g_strndup(typed, (gsize)(equals - typed));
    Axis axis = {ry_input_trim(path), g_ptr_array_new_with_free_func(g_free)};
    g_array_append_val(axes, axis);
    for (guint i = 0; i + 1 < axes->len; i++)
        if (g_ascii_strcasecmp(axis_at(axes, i)->path, axis.path) == 0)
            return ry_refuse(error, "%s is varied twice; give all its values in one --vary",
                             axis.path);
    return read_values(typed, equals + 1, axis.values, error);
}

static void add_case(RyCases *cases, const GArray *axes, const guint *picks)
{
    RyCase *one = ry_cases_add(cases, "--vary");
    for (guint a = 0; a < axes->len; a++) {
        const char *value = axis_at(axes, a)->values->pdata[picks[a]];
        ry_cases_set(cases, axis_at(axes, a)->path, value);
        g_autofree char *origin = g_strdup_printf("--vary %s=%s", axis_at(axes, a)->path, value);
        g_array_index(one->settings, RyAssignment, a).origin =
            g_string_chunk_insert_const(cases->texts, origin);
    }
}

static gboolean can_set(const Base *base, const GArray *axes, const guint *picks, GError **error)
{
    g_autoptr(RyCases) cases = ry_cases_new();
    add_case(cases, axes, picks);
    g_autoptr(RyScenario) scenario =
        ry_importer_derive_case(base->scenario, ry_cases_at(cases, 0), base->last, error);
    return scenario != NULL;
}

/* A tier may be in only some of the topologies, so a failure is tried again with each other value
 * of each axis but `held`. Leaves `picks` at the combination that works. */
static gboolean can_set_somehow(const Base *base, const GArray *axes, guint held, guint *picks,
                                GError **error)
{
    for (guint a = 0; a < axes->len && !can_set(base, axes, picks, NULL); a++) {
        guint was = picks[a];
        for (guint v = 0; a != held && v < axis_at(axes, a)->values->len; v++) {
            picks[a] = v;
            if (can_set(base, axes, picks, NULL))
                return TRUE;
        }
        picks[a] = was;
    }
    return can_set(base, axes, picks, error);
}

static gboolean check_values(const Base *base, const GArray *axes, GError **error)
{
    g_autofree guint *sound = g_new0(guint, axes->len + 1);
    if (!can_set_somehow(base, axes, axes->len, sound, error))
        return FALSE;
    for (guint a = 0; a < axes->len; a++) {
        const char *path = axis_at(axes, a)->path;
        for (guint v = 0; v < axis_at(axes, a)->values->len; v++) {
            g_autofree guint *picks = g_memdup2(sound, axes->len * sizeof *sound);
            picks[a] = v;
            gboolean is_file = !strchr(path, '.');
            g_autoptr(RyScenario) alone =
                is_file ? ry_scenario_new_with_reader(ry_scenario_reader(base->scenario)) : NULL;
            if (is_file
                    ? !ry_path_set(alone, path, axis_at(axes, a)->values->pdata[v], "--vary", error)
                    : !can_set_somehow(base, axes, a, picks, error))
                return FALSE;
        }
    }
    return TRUE;
}

static GArray *read_axes(const char *const *varied, GError **error)
{
    g_autoptr(GArray) axes = g_array_new(FALSE, FALSE, sizeof(Axis));
    g_array_set_clear_func(axes, clear_axis);
    for (; varied && *varied; varied++)
        if (!read_axis(*varied, axes, error))
            return NULL;
    return g_steal_pointer(&axes);
}

RyCases *ry_grid_axes(const char *const *varied, GError **error)
{
    g_autoptr(GArray) axes = read_axes(varied, error);
    RyCases *cases = axes ? ry_cases_new() : NULL;
    for (guint a = 0; axes && a < axes->len; a++) {
        ry_cases_add(cases, "--vary");
        for (guint v = 0; v < axis_at(axes, a)->values->len; v++)
            ry_cases_set(cases, axis_at(axes, a)->path, axis_at(axes, a)->values->pdata[v]);
    }
    return cases;
}

RyCases *ry_grid_cases(const RyScenario *base, const GArray *last, const char *const *varied,
                       RyShard shard, guint *total, GError **error)
{
    g_autoptr(GArray) axes = read_axes(varied, error);
    if (!axes)
        return NULL;
    double count = 1;
    for (guint a = 0; a < axes->len; a++)
        count *= axis_at(axes, a)->values->len;
    if (count > RY_MAX_RUNS) {
        ry_refuse(error, "--vary makes %.3g combinations, past the limit of %d; vary fewer values",
                  count, RY_MAX_RUNS);
        return NULL;
    }
    if (!check_values(&(Base){base, last}, axes, error))
        return NULL;
    RyCases *cases = ry_cases_new();
    g_autofree guint *picks = g_new0(guint, axes->len + 1);
    for (guint index = shard.index; index < (guint)count; index += shard.count) {
        for (guint a = axes->len, rest = index; a-- > 0; rest /= axis_at(axes, a)->values->len)
            picks[a] = rest % axis_at(axes, a)->values->len;
        add_case(cases, axes, picks);
    }
    if (total)
        *total = (guint)count;
    return cases;
}
