#include "sweep/sweep.h"

#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/error.h"
#include "render/csv.h"
#include "render/json_reader.h"
#include "render/json_writer.h"
#include "scenario/path.h"

static gboolean fail_file(const char *reason, GError **error)
{
    return ry_fail(error, "the rows cannot be kept in %s: %s; name another folder in TMPDIR",
                   g_get_tmp_dir(), reason);
}

RySweep *ry_sweep_new(RyKeep keep, GError **error)
{
    g_autofree char *path = NULL;
    g_autoptr(GError) cause = NULL;
    int file = keep == RY_KEEP_NOTHING ? -1 : g_file_open_tmp("railyard-XXXXXX", &path, &cause);
    if (cause) {
        fail_file(cause->message, error);
        return NULL;
    }
    if (path)
        unlink(path);
    RySweep *sweep = g_new(RySweep, 1);
    *sweep = (RySweep){.shard = {0, 1},
                       .rows = g_array_new(FALSE, TRUE, sizeof(RySweepRow)),
                       .given = g_array_new(FALSE, FALSE, sizeof(RyAssignment)),
                       .texts = g_string_chunk_new(BUFSIZ),
                       .keep = keep,
                       .file = file};
    g_mutex_init(&sweep->lock);
    return sweep;
}

void ry_sweep_free(RySweep *sweep)
{
    for (guint i = 0; i < sweep->rows->len; i++)
        g_free(ry_sweep_row(sweep, i)->values);
    g_array_unref(sweep->rows);
    g_array_unref(sweep->given);
    g_string_chunk_free(sweep->texts);
    if (sweep->file >= 0)
        close(sweep->file);
    g_mutex_clear(&sweep->lock);
    g_strfreev(sweep->varied);
    g_free(sweep->id);
    g_free(sweep->program);
    g_free(sweep);
}

static const char *intern(RySweep *sweep, const char *text)
{
    return text ? g_string_chunk_insert_const(sweep->texts, text) : NULL;
}

static const char **intern_values(RySweep *sweep, JsonNode *node)
{
    JsonObject *settings = node && JSON_NODE_HOLDS_OBJECT(node) ? json_node_get_object(node) : NULL;
    g_autoptr(GList) paths = settings ? json_object_get_members(settings) : NULL;
    const char **values = g_new0(const char *, g_list_length(paths) + 1);
    guint count = 0;
    for (const GList *path = paths; path; path = path->next)
        values[count++] = intern(sweep, ry_member_text(settings, path->data));
    return values;
}

void ry_sweep_add_given(RySweep *sweep, const char *path, const char *value)
{
    RyAssignment given = {intern(sweep, path), intern(sweep, value), NULL};
    g_array_append_val(sweep->given, given);
}

/* NULL if it launches, or is from an early version's shard, which does not say. */
static char *refusal_of(JsonObject *entry)
{
    JsonArray *reasons = ry_member_array(entry, "launch.reasons");
    GString *text = g_string_new(NULL);
    for (guint i = 0; reasons && i < json_array_get_length(reasons); i++) {
        const char *reason = ry_json_text_of(json_array_get_element(reasons, i));
        if (reason)
            g_string_append_printf(text, "%s%s", text->len ? " " : "", reason);
    }
    return g_string_free(text, text->len == 0);
}

static void append_indented(JsonObject *entry, gboolean is_of_shard, GString *text)
{
    g_auto(RyJsonWriter) writer = ry_json_writer_new(RY_JSON_PRETTY, text);
    /* These stand for the document and its runs[]. */
    yajl_gen_array_open(writer.generator);
    yajl_gen_array_open(writer.generator);
    ry_json_write_object(&writer, entry);
    g_string_erase(text, 0, (gssize)strcspn(text->str, "{"));
    g_auto(RyJsonWriter) summed =
        ry_json_writer_new(RY_JSON_FOR_CHECKSUM, g_string_append_c(text, '\0'));
    if (is_of_shard)
        ry_json_write_object(&summed, entry);
}

gboolean ry_sweep_put(RySweep *sweep, guint index, RyRow results, JsonObject *entry,
                      const char *json, GError **error)
{
    g_autoptr(GString) text = g_string_new(sweep->keep == RY_KEEP_ALL ? json : NULL);
    g_autofree char *refusal = refusal_of(entry);
    if (sweep->keep == RY_KEEP_CSV_COLUMNS)
        ry_csv_thin_run(entry);
    if (sweep->keep == RY_KEEP_INDENTED)
        append_indented(entry, sweep->program != NULL, text);
    else if (sweep->keep != RY_KEEP_NOTHING && text->len == 0)
        ry_json_append(entry, FALSE, text);
    g_mutex_lock(&sweep->lock);
    results.error = intern(sweep, results.error);
    RySweepRow *row = ry_sweep_row(sweep, index);
    *row = (RySweepRow){results, intern(sweep, refusal),
                        intern_values(sweep, json_object_get_member(entry, "settings")),
                        sweep->file_size, text->len};
    sweep->file_size += (gint64)row->length;
    g_mutex_unlock(&sweep->lock);
    errno = ENOSPC; /* which a short write does not set */
    return text->len == 0 ||
           pwrite(sweep->file, text->str, row->length, row->offset) == (gssize)row->length ||
           fail_file(g_strerror(errno), error);
}

char *ry_sweep_json(const RySweep *sweep, guint index, GError **error)
{
    const RySweepRow *row = ry_sweep_row(sweep, index);
    g_autofree char *json = g_malloc0(row->length + 1);
    if (pread(sweep->file, json, row->length, row->offset) == (gssize)row->length)
        return g_steal_pointer(&json);
    fail_file("one cannot be read back", error);
    return NULL;
}

JsonObject *ry_sweep_entry(const RySweep *sweep, guint index, GError **error)
{
    g_autofree char *json = ry_sweep_json(sweep, index, error);
    return json ? ry_json_parse(json) : NULL;
}

static guint best_row(const RySweep *sweep, gboolean is_by_tokens, gboolean must_launch)
{
    guint best = RY_NONE;
    double merit = 0;
    for (guint i = 0; i < sweep->rows->len; i++) {
        const RySweepRow *row = ry_sweep_row(sweep, i);
        if (row->results.fits && !(must_launch && row->refusal) &&
            ry_sweep_merit(&row->results, is_by_tokens) > merit) {
            merit = ry_sweep_merit(&row->results, is_by_tokens);
            best = i;
        }
    }
    return best;
}

RyBest ry_sweep_best(const RySweep *sweep)
{
    double least = INFINITY;
    double most = 0;
    for (guint i = 0; i < sweep->rows->len; i++) {
        const RyRow *row = &ry_sweep_row(sweep, i)->results;
        if (row->fits) {
            least = fmin(least, row->tokens_per_s / row->gpus * row->step_s);
            most = fmax(most, row->tokens_per_s / row->gpus * row->step_s);
        }
    }
    gboolean is_by_tokens = least > 0 && most > least * (1 + 1e-9);
    return (RyBest){best_row(sweep, is_by_tokens, FALSE), best_row(sweep, is_by_tokens, TRUE),
                    is_by_tokens};
}
