#include "place/report/launch.h"
#include "place/report/report.h"
#include "place/report/words.h"
#include "render/csv.h"
#include "render/html/embed.h"
#include "run/report/crossings.h"
#include "run/report/fabric.h"
#include "run/report/run_json.h"
#include "series/series_json.h"

static void add_settings(JsonObject *parent, const RyPlacing *placing, const RyPlaced *placed)
{
    g_autoptr(RyCases) cases = ry_place_settings(placing->problem, placed);
    ry_series_add_settings(parent, ry_cases_at(cases, 0));
}

static void add_names(JsonObject *parent, const char *key, const RyPlacing *placing,
                      const GArray *nodes)
{
    JsonArray *names = ry_json_array(parent, key);
    for (guint i = 0; i < nodes->len; i++)
        json_array_add_string_element(
            names, placing->problem->names->pdata[g_array_index(nodes, guint, i)]);
}

static JsonObject *entry_of(const RyPlacing *placing, gboolean is_baseline)
{
    g_autoptr(RyCases) cases =
        ry_place_settings(placing->problem, is_baseline ? &placing->first_free : &placing->chosen);
    ry_cases_label(cases, "placement", is_baseline ? "first-free" : "chosen");
    return ry_series_entry(ry_cases_at(cases, 0), is_baseline ? placing->baseline : placing->run,
                           placing->baseline_error);
}

void ry_placing_csv(const RyPlacing *placing, GString *out)
{
    g_autoptr(JsonArray) rows = json_array_new();
    json_array_add_object_element(rows, entry_of(placing, FALSE));
    json_array_add_object_element(rows, entry_of(placing, TRUE));
    ry_csv_append(out, rows);
}

static void add_fragmentation(JsonObject *object, const RyPlacing *placing)
{
    g_autofree char *shortfall = ry_placing_shortfall(placing);
    ry_json_text(object, "conclusion", shortfall);
    ry_json_number(object, "cost", placing->chosen.step_s / placing->unfragmented.step_s - 1);
    JsonObject *unfragmented = ry_json_object(object, "unfragmented");
    ry_json_number(unfragmented, "step_time_s", placing->unfragmented.step_s);
    add_settings(unfragmented, placing, &placing->unfragmented);
    JsonArray *mends = ry_json_array(object, "mends");
    for (guint i = 0; i < placing->mends->len; i++) {
        const RyMend *mend = &g_array_index(placing->mends, RyMend, i);
        JsonObject *entry = ry_json_element(mends);
        g_autofree char *where = ry_mend_where(placing, mend);
        g_autofree char *hostlist = ry_place_hostlist(placing->problem, mend->added);
        ry_json_number(entry, "count", mend->added->len);
        ry_json_text(entry, "where", where);
        ry_json_text(entry, "nodes", hostlist);
        ry_json_number(entry, "step_time_s", mend->placed.step_s);
        add_settings(entry, placing, &mend->placed);
    }
}

JsonObject *ry_placing_json(const RyPlacing *placing)
{
    const RyJobResult *result = ry_placing_result(placing, placing->run);
    JsonObject *document = ry_run_json(placing->run);
    add_names(document, "nodes", placing, placing->nodes);
    add_settings(document, placing, &placing->chosen);
    JsonObject *object = ry_json_object(document, "placing");
    g_autofree char *conclusion = ry_placing_conclusion(placing);
    g_autofree char *crossings = ry_crossings_text(result);
    g_autofree char *commands = ry_placing_commands(placing);
    g_autoptr(GArray) notes = ry_placing_notes(placing);
    ry_json_text(object, "conclusion", conclusion);
    ry_json_number(object, "job", placing->problem->request.job);
    ry_json_number(object, "gain", placing->first_free.step_s / result->step_s - 1);
    ry_json_text(object, "crossings", crossings);
    ry_json_number(object, "simulated", placing->simulated);
    ry_json_text(object, "commands", commands);
    ry_findings_json(object, notes);
    add_fragmentation(ry_json_object(document, "fragmentation"), placing);
    json_object_set_object_member(document, "baseline", entry_of(placing, TRUE));
    return document;
}

static void write_numbers(const RyJsonWriter *page, const char *key, const GArray *nodes)
{
    ry_json_write_key(page, key);
    yajl_gen_array_open(page->generator);
    for (guint i = 0; nodes && i < nodes->len; i++)
        yajl_gen_integer(page->generator, g_array_index(nodes, guint, i));
    yajl_gen_array_close(page->generator);
}

void ry_placing_page(const RyPlacing *placing, JsonObject *document, const RyPage *blank)
{
    g_auto(RyJsonWriter) page = ry_page_open(blank);
    ry_embed_object(&page, "results", document);
    const RyRun *runs[] = {placing->baseline, placing->run};
    ry_page_write_placements(&page, runs, G_N_ELEMENTS(runs));
    write_numbers(&page, "free", placing->problem->free);
    /* A run knows the user's names only for its own nodes. */
    const GPtrArray *names = placing->problem->names;
    ry_json_write_key(&page, "names");
    yajl_gen_array_open(page.generator);
    for (guint i = 0; names->len <= RY_MOST_NODES_MAPPED && i < names->len; i++)
        yajl_gen_string(page.generator, names->pdata[i], strlen(names->pdata[i]));
    yajl_gen_array_close(page.generator);
    guint mends = placing->mends->len;
    write_numbers(&page, "wanted",
                  mends ? g_array_index(placing->mends, RyMend, mends - 1).added : NULL);
    ry_page_close(&page);
}
