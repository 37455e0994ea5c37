#include "run/report/page.h"

#include <string.h>

#include "render/html/embed.h"
#include "run/report/crossings.h"
#include "run/report/fabric.h"
#include "run/report/lanes.h"
#include "scenario/bundle.h"
#include "scenario/path.h"

#define DATA "{{data}}"

static const char *web_file(const char *name)
{
    g_autofree char *path = g_strconcat("sim/render/html/web/", name, NULL);
    const char *text = ry_bundle_file(path);
    g_assert(text);
    return text;
}

/* Appends the template up to its data or its end. Any other {{name}} is a file beside it. */
static void append_template(const char *rest, GString *out)
{
    const char *open = NULL;
    while ((open = strstr(rest, "{{"))) {
        g_string_append_len(out, rest, open - rest);
        if (g_str_has_prefix(open, DATA))
            return;
        g_autofree char *name = g_strndup(open + 2, strcspn(open + 2, "}"));
        g_string_append(out, web_file(name));
        rest = open + strlen("{{}}") + strlen(name);
    }
    g_string_append(out, rest);
}

RyJsonWriter ry_page_open(const RyPage *blank)
{
    append_template(web_file("page.html"), blank->out);
    RyJsonWriter page = ry_json_writer_new(RY_JSON_EMBEDDED, blank->out);
    yajl_gen_map_open(page.generator);
    ry_json_write_text(&page, "command", blank->command);
    ry_json_write_text(&page, "command_line", blank->command_line);
    ry_json_write_text(&page, "version", RY_VERSION);
    ry_json_open_object(&page, "given");
    for (guint i = 0; blank->given && i < blank->given->len; i++) {
        const RyAssignment *given = &g_array_index(blank->given, RyAssignment, i);
        ry_json_write_text(&page, given->path, given->value);
    }
    yajl_gen_map_close(page.generator);
    return page;
}

void ry_page_close(const RyJsonWriter *page)
{
    yajl_gen_map_close(page->generator);
    append_template(strstr(web_file("page.html"), DATA) + strlen(DATA), page->out);
}

void ry_page_write(const RyPage *blank, JsonObject *document, const RyRun *run)
{
    g_auto(RyJsonWriter) page = ry_page_open(blank);
    ry_embed_object(&page, "results", document);
    if (run && run->spans->len > 0) {
        ry_json_write_key(&page, "timeline");
        ry_lanes_write(run, &page);
    }
    if (run && run->network) {
        g_autoptr(JsonObject) fabric = ry_fabric_json(run);
        ry_embed_object(&page, "fabric", fabric);
    }
    ry_page_close(&page);
}

void ry_page_write_placements(const RyJsonWriter *page, const RyRun *const *runs, guint count)
{
    ry_json_write_key(page, "placements");
    yajl_gen_array_open(page->generator);
    for (guint i = 0; i < count; i++) {
        if (!runs[i] || !runs[i]->link_loads)
            continue;
        g_autoptr(JsonObject) entry = json_object_new();
        ry_json_number(entry, "run", i);
        JsonObject *map = ry_fabric_map_json(runs[i]);
        json_object_set_object_member(entry, map ? "map" : "fabric",
                                      map ? map : ry_fabric_json(runs[i]));
        JsonArray *crossings = ry_json_array(entry, "crossings");
        for (guint j = 0; j < runs[i]->setup->job_count; j++) {
            g_autofree char *sentence = ry_crossings_text(&runs[i]->jobs[j]);
            json_array_add_string_element(crossings, sentence);
        }
        ry_embed_run(page, entry, 1);
    }
    yajl_gen_array_close(page->generator);
}
