#include "sweep/part_file.h"

#include <string.h>
#include <zlib.h>

#include "base/error.h"
#include "base/input.h"
#include "render/json_reader.h"
#include "render/json_writer.h"
#include "series/series_json.h"

enum { LINE_BYTES = 65536 };

void ry_part_checksum_row(GChecksum *checksum, guint index, const char *json)
{
    g_checksum_update(checksum, (const guchar *)(index ? "," : "["), 1);
    g_checksum_update(checksum, (const guchar *)json, -1);
}

static const char *finish_checksum(GChecksum *checksum, guint rows, JsonObject *document)
{
    static const char *const PATHS[] = {"sweep", "part.index", "part.count", "part.program",
                                        "part.given"};
    g_autoptr(GString) text = g_string_new(rows ? "]" : "[]");
    for (gsize i = 0; i < G_N_ELEMENTS(PATHS); i++) {
        g_auto(RyJsonWriter) writer = ry_json_writer_new(RY_JSON_FOR_CHECKSUM, text);
        if (ry_json_find(document, PATHS[i]))
            ry_json_write(&writer, ry_json_find(document, PATHS[i]));
    }
    g_checksum_update(checksum, (const guchar *)text->str, -1);
    return g_checksum_get_string(checksum);
}

void ry_part_mark(JsonObject *document, const RySweep *sweep, GChecksum *checksum)
{
    JsonObject *part = ry_json_object(document, "part");
    ry_json_number(part, "index", sweep->shard.index);
    ry_json_number(part, "count", sweep->shard.count);
    ry_json_text(part, "program", sweep->program);
    ry_series_add_assignments(ry_json_object(part, "given"), sweep->given);
    ry_json_text(part, "checksum", finish_checksum(checksum, sweep->rows->len, document));
}

typedef struct {
    RySweepPart *part;
    RySweep *sweep;
    const RyProgress *progress;
    RyJsonReader *json;
    GChecksum *checksum;
    guint line;
    gsize bytes_held; /* read since the last row */
} Reader;

static gboolean refuse_part(const Reader *reader, GError **error)
{
    return ry_refuse(error,
                     "%s:%u: this is not a finished part of a sweep; expected the output of "
                     "'railyard sweep --shard I/N --format json'",
                     reader->part->path, reader->line);
}

static gboolean take_row(JsonObject *entry, gpointer data, GError **error)
{
    Reader *reader = data;
    guint index = reader->sweep->rows->len;
    RyRow row;
    if (index - reader->part->first_row == RY_MAX_RUNS || !ry_row_read(entry, &row))
        return FALSE;
    reader->bytes_held = 0;
    g_autoptr(GString) json = g_string_new(NULL);
    g_auto(RyJsonWriter) writer = ry_json_writer_new(RY_JSON_FOR_CHECKSUM, json);
    ry_json_write_object(&writer, entry);
    ry_part_checksum_row(reader->checksum, index - reader->part->first_row, json->str);
    g_array_set_size(reader->sweep->rows, index + 1);
    return ry_progress_check(reader->progress, error) &&
           ry_sweep_put(reader->sweep, index, row, entry, NULL, error);
}

/* Version 0.1.0 wrote numbers such as 2e-12.0, each at the end of its line. */
static gboolean feed_line(Reader *reader, char *line, GError **error)
{
    char *point = strrchr(line, '.');
    if (point && point[1] == '0' && strchr(",\r\n", point[2]) &&
        g_regex_match_simple("[ -]\\de[-+]\\d+\\.0,?\\r?\\n", line, G_REGEX_RAW, 0))
        memset(point, ' ', strlen(".0"));
    gsize length = strlen(line);
    reader->bytes_held += length;
    g_autoptr(GError) cause = NULL;
    if (length > 0 && reader->bytes_held <= RY_MAX_FILE_BYTES &&
        ry_json_reader_feed(reader->json, line, length, &cause)) {
        reader->line += line[length - 1] == '\n';
        return TRUE;
    }
    if (!cause)
        return refuse_part(reader, error);
    g_propagate_error(error, g_steal_pointer(&cause));
    return FALSE;
}

/* A shell may have saved the output in another encoding, and such a file is read whole. This also
 * says why one cannot be read. */
static gboolean feed_decoded(Reader *reader, GError **error)
{
    g_autofree char *text = ry_input_read(reader->part->path, error);
    for (const char *at = text; at && *at;) {
        g_autofree char *line = g_strndup(at, strcspn(at, "\n") + 1);
        at += strlen(line);
        if (!feed_line(reader, line, error))
            return FALSE;
    }
    return text != NULL;
}

static gboolean feed_file(Reader *reader, GError **error)
{
    const char *path = reader->part->path;
    gzFile file = gzopen(path, "rb");
    g_autofree char *line = g_malloc0(LINE_BYTES);
    gboolean has_line = file && gzgets(file, line, LINE_BYTES);
    gboolean is_plain = (line[0] == '{' && line[1]) ||
                        (file && !g_file_test(path, G_FILE_TEST_IS_REGULAR | G_FILE_TEST_IS_DIR));
    gboolean is_sound = is_plain || feed_decoded(reader, error);
    for (; is_plain && is_sound && has_line; has_line = gzgets(file, line, LINE_BYTES) != NULL)
        is_sound = feed_line(reader, line, error);
    gzclose(file);
    return is_sound;
}

static gboolean read_count(JsonObject *document, const char *path, guint *count)
{
    double number = ry_member_number(document, path);
    *count = number >= 0 && number <= RY_MAX_RUNS ? (guint)number : RY_NONE;
    return *count != RY_NONE;
}

/* Anyone can make a checksum match, so what merging rests on is checked too. */
static gboolean read_summary(JsonObject *document, const RySweep *sweep, RySweepPart *part)
{
    part->id = g_strdup(ry_member_text(document, "sweep.id"));
    part->program = g_strdup(ry_member_text(document, "part.program"));
    JsonArray *varied = ry_member_array(document, "sweep.varied");
    part->varied = g_new0(char *, varied ? json_array_get_length(varied) + 1 : 1);
    for (guint i = 0; varied && i < json_array_get_length(varied); i++)
        part->varied[i] = g_strdup(ry_json_text_of(json_array_get_element(varied, i)));
    for (guint i = part->first_row; i < sweep->rows->len; i++)
        if (g_strv_length((char **)ry_sweep_row(sweep, i)->values) != g_strv_length(part->varied))
            return FALSE;
    return part->id && part->program && read_count(document, "sweep.rows", &part->total) &&
           read_count(document, "part.index", &part->shard.index) &&
           read_count(document, "part.count", &part->shard.count) &&
           part->shard.index < part->shard.count &&
           sweep->rows->len - part->first_row == ry_shard_rows(part->shard, part->total);
}

/* All the parts of a sweep have the same. Those of early versions have none. */
static void read_given(JsonObject *document, RySweep *sweep)
{
    JsonNode *node = ry_json_find(document, "part.given");
    if (sweep->given->len > 0 || !node || !JSON_NODE_HOLDS_OBJECT(node))
        return;
    JsonObjectIter members;
    const char *path = NULL;
    json_object_iter_init_ordered(&members, json_node_get_object(node));
    for (JsonNode *value = NULL; json_object_iter_next_ordered(&members, &path, &value);)
        if (ry_json_text_of(value))
            ry_sweep_add_given(sweep, path, ry_json_text_of(value));
}

gboolean ry_part_read(RySweepPart *part, RySweep *sweep, const RyProgress *progress, GError **error)
{
    part->first_row = sweep->rows->len;
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_MD5);
    Reader reader = {part, sweep, progress, NULL, checksum, 1, 0};
    g_autoptr(RyJsonReader) json = ry_json_reader_new(take_row, &reader);
    reader.json = json;
    if (!feed_file(&reader, error))
        return FALSE;
    g_autoptr(JsonObject) document = ry_json_reader_finish(json);
    const char *written = document ? ry_member_text(document, "part.checksum") : NULL;
    if (written &&
        !g_str_equal(written,
                     finish_checksum(checksum, sweep->rows->len - part->first_row, document)))
        return ry_refuse(error, "%s has changed since it was written; run its shard again",
                         part->path);
    if (!written || !read_summary(document, sweep, part))
        return refuse_part(&reader, error);
    read_given(document, sweep);
    return TRUE;
}

void ry_part_clear(RySweepPart *part)
{
    g_free(part->id);
    g_free(part->program);
    g_strfreev(part->varied);
}
