#include "sweep/document.h"

#include <string.h>

#include "base/output.h"
#include "render/csv.h"
#include "render/html/embed.h"
#include "render/json_writer.h"
#include "sweep/part_file.h"

/* Writes the members that follow runs[]. `checksum` is that of a shard's rows, or NULL. */
static void close_with_summary(const RyJsonWriter *writer, const RySweep *sweep,
                               GChecksum *checksum)
{
    g_autoptr(JsonObject) document = json_object_new();
    JsonObject *shared = ry_json_object(document, "sweep");
    ry_json_text(shared, "id", sweep->id);
    ry_json_number(shared, "rows", sweep->total);
    JsonArray *varied = ry_json_array(shared, "varied");
    for (char **path = sweep->varied; *path; path++)
        json_array_add_string_element(varied, *path);
    if (checksum)
        ry_part_mark(document, sweep, checksum);
    RyBest best = ry_sweep_best(sweep);
    if (best.row != RY_NONE)
        ry_json_number(document, "best", best.row);
    ry_json_write_members(writer, document);
    yajl_gen_map_close(writer->generator);
}

gboolean ry_sweep_print_json(const RySweep *sweep, FILE *stream, GError **error)
{
    g_autoptr(GString) text = g_string_new(NULL);
    g_auto(RyJsonWriter) writer = ry_json_writer_new(RY_JSON_PRETTY, text);
    g_autoptr(GChecksum) checksum = sweep->program ? g_checksum_new(G_CHECKSUM_MD5) : NULL;
    g_autoptr(JsonObject) head = ry_json_document();
    yajl_gen_map_open(writer.generator);
    ry_json_write_members(&writer, head);
    ry_json_open_array(&writer, "runs");
    for (guint i = 0; i < sweep->rows->len; i++) {
        g_autofree char *json = ry_sweep_json(sweep, i, error);
        if (!json || !ry_output_drain(text, stream, error))
            return FALSE;
        ry_json_write_verbatim(&writer, json);
        if (checksum)
            ry_part_checksum_row(checksum, i, json + strlen(json) + 1);
    }
    yajl_gen_array_close(writer.generator);
    close_with_summary(&writer, sweep, checksum);
    return ry_output_drain(text, stream, error);
}

/* Any row may add columns, so the rows are read once for those and again for the lines. */
gboolean ry_sweep_print_csv(const RySweep *sweep, FILE *stream, GError **error)
{
    g_auto(RyCsv) csv = ry_csv_new();
    for (guint i = 0; i < sweep->rows->len; i++) {
        g_autoptr(JsonObject) entry = ry_sweep_entry(sweep, i, error);
        if (!entry)
            return FALSE;
        ry_csv_add_columns(&csv, entry);
    }
    g_autoptr(GString) text = g_string_new(NULL);
    ry_csv_append_header(&csv, text);
    for (guint i = 0; i < sweep->rows->len; i++) {
        g_autoptr(JsonObject) entry = ry_sweep_entry(sweep, i, error);
        if (!entry || !ry_output_drain(text, stream, error))
            return FALSE;
        ry_csv_append_line(&csv, entry, text);
    }
    return ry_output_drain(text, stream, error);
}

gboolean ry_sweep_page(const RySweep *sweep, const RyPage *blank, GError **error)
{
    /* The command line of a merge has no settings. */
    RyPage headed = *blank;
    headed.given = sweep->given;
    g_auto(RyJsonWriter) page = ry_page_open(&headed);
    RyBest best = ry_sweep_best(sweep);
    ry_json_write_integer(&page, "is_by_tokens", best.is_by_tokens);
    if (best.launchable != RY_NONE)
        ry_json_write_integer(&page, "launchable", best.launchable);
    ry_json_open_object(&page, "results");
    ry_json_open_array(&page, "runs");
    for (guint i = 0; i < sweep->rows->len; i++) {
        g_autoptr(JsonObject) entry = ry_sweep_entry(sweep, i, error);
        if (!entry)
            return FALSE;
        ry_embed_run(&page, entry, i == best.row || i == best.launchable ? 1 : sweep->rows->len);
    }
    yajl_gen_array_close(page.generator);
    close_with_summary(&page, sweep, NULL);
    ry_page_close(&page);
    return TRUE;
}
