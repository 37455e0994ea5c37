#include "scenario/cases.h"

static void clear_case(gpointer one)
{
    g_array_unref(((RyCase *)one)->settings);
    g_array_unref(((RyCase *)one)->labels);
}

RyCases *ry_cases_new(void)
{
    RyCases *cases = g_new(RyCases, 1);
    cases->cases = g_array_new(FALSE, FALSE, sizeof(RyCase));
    g_array_set_clear_func(cases->cases, clear_case);
    cases->texts = g_string_chunk_new(4096);
    cases->notes = g_string_new(NULL);
    return cases;
}

void ry_cases_free(RyCases *cases)
{
    g_array_unref(cases->cases);
    g_string_chunk_free(cases->texts);
    g_string_free(cases->notes, TRUE);
    g_free(cases);
}

static const char *keep(const RyCases *cases, const char *text)
{
    return g_string_chunk_insert_const(cases->texts, text);
}

RyCase *ry_cases_add(RyCases *cases, const char *origin)
{
    RyCase one = {keep(cases, origin), g_array_new(FALSE, FALSE, sizeof(RyAssignment)),
                  g_array_new(FALSE, FALSE, sizeof(RyLabel)), .notes = cases->notes};
    g_array_append_val(cases->cases, one);
    return ry_cases_at(cases, cases->cases->len - 1);
}

void ry_cases_set(RyCases *cases, const char *path, const char *value)
{
    const RyCase *one = ry_cases_at(cases, cases->cases->len - 1);
    RyAssignment assignment = {keep(cases, path), keep(cases, value), one->origin};
    g_array_append_val(one->settings, assignment);
}

void ry_cases_set_all(RyCases *cases, const GArray *settings)
{
    for (guint i = 0; settings && i < settings->len; i++) {
        const RyAssignment *setting = &g_array_index(settings, RyAssignment, i);
        ry_cases_set(cases, setting->path, setting->value);
    }
}

void ry_case_append_settings(GString *out, const GArray *settings)
{
    for (guint i = 0; settings && i < settings->len; i++) {
        const RyAssignment *setting = &g_array_index(settings, RyAssignment, i);
        g_string_append_printf(out, " %s=%s", setting->path, setting->value);
    }
}

void ry_cases_label(RyCases *cases, const char *name, const char *text)
{
    RyLabel label = {keep(cases, name), keep(cases, text)};
    g_array_append_val(ry_cases_at(cases, cases->cases->len - 1)->labels, label);
}

const char *ry_case_label(const RyCase *one, const char *name)
{
    for (guint i = 0; i < one->labels->len; i++)
        if (g_ascii_strcasecmp(g_array_index(one->labels, RyLabel, i).name, name) == 0)
            return g_array_index(one->labels, RyLabel, i).text;
    return NULL;
}
