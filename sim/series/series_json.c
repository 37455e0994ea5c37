#include "series/series_json.h"

#include <math.h>

#include "run/report/run_json.h"
#include "series/row.h"

/* `predicted` is NaN if there is no such result. */
static void add_measure(JsonObject *measured, const char *key, double value, const char *error_key,
                        double predicted)
{
    if (value > 0)
        ry_json_number(measured, key, value);
    if (value > 0 && !isnan(predicted))
        ry_json_number(measured, error_key, predicted / value - 1);
}

static void add_measured(JsonObject *measured, const RyCase *one, const RyRun *run)
{
    RyRow row = run ? ry_row_of(run) : (RyRow){.step_s = NAN, .peak_gib = NAN, .reserved_gib = NAN};
    add_measure(measured, "step_s", one->step_s, "step_error", row.step_s);
    add_measure(measured, "peak_gib", one->peak_gib, "peak_error", row.peak_gib);
    add_measure(measured, "reserved_gib", one->reserved_gib, "reserved_error", row.reserved_gib);
    if (one->fit != RY_FIT_UNKNOWN)
        json_object_set_boolean_member(measured, "fits", one->fit == RY_FITTED);
    if (one->fit != RY_FIT_UNKNOWN && run)
        json_object_set_boolean_member(measured, "fits_right", row.fits == (one->fit == RY_FITTED));
}

void ry_series_add_assignments(JsonObject *object, const GArray *assignments)
{
    for (guint i = 0; i < assignments->len; i++) {
        const RyAssignment *one = &g_array_index(assignments, RyAssignment, i);
        ry_json_text(object, one->path, one->value);
    }
}

void ry_series_add_settings(JsonObject *entry, const RyCase *one)
{
    ry_series_add_assignments(ry_json_object(entry, "settings"), one->settings);
}

JsonObject *ry_series_entry(const RyCase *one, const RyRun *run, const GError *error)
{
    JsonObject *entry = json_object_new();
    JsonObject *labels = ry_json_object(entry, "labels");
    for (guint i = 0; i < one->labels->len; i++)
        ry_json_text(labels, g_array_index(one->labels, RyLabel, i).name,
                     g_array_index(one->labels, RyLabel, i).text);
    ry_series_add_settings(entry, one);
    g_autoptr(JsonObject) results = run ? ry_run_json(run) : json_object_new();
    if (one->step_s + one->peak_gib + one->reserved_gib > 0 || one->fit != RY_FIT_UNKNOWN)
        add_measured(ry_json_object(entry, "measured"), one, run);
    if (!run)
        ry_json_text(entry, "error", error->message);
    g_autoptr(GList) names = json_object_get_members(results);
    for (const GList *name = names; name; name = name->next)
        json_object_set_member(entry, name->data, json_object_dup_member(results, name->data));
    return entry;
}
