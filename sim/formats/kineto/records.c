#include "formats/kineto/records.h"

#include <errno.h>
#include <glib/gstdio.h>
#include <string.h>
#include <yajl/yajl_parse.h>
#include <zlib.h>

#include "base/bounds.h"
#include "base/error.h"

enum { MOST_DEPTH = 64, BLOCK_BYTES = 1 << 18, LONGEST_KEY = 32, MOST_OF_A_LENGTH = 8 };

/* The depths of the document, of its members, and of their elements. */
enum { TOP = 1, SECTION, ELEMENT };

typedef struct {
    const char *text;
    RyKinetoField field;
} Key;

typedef struct {
    RyRecordTaker take;
    gpointer data;
    GError *error;
    Key keys[LONGEST_KEY][MOST_OF_A_LENGTH]; /* by their lengths */
    guint depth;
    RyKinetoField fields[MOST_DEPTH + 1]; /* at each depth, that of the latest key or of the list */
    guint record_depth;                   /* of the object being gathered, or 0 */
    guint list_depth;                     /* of the field's outermost list, or 0 */
    RyRecord record, job;
    gboolean has_moved; /* since the flag was last cleared */
} Parser;

gint64 ry_record_count(const RyRecord *record, RyKinetoField field)
{
    const char *text = ry_record_text(record, field);
    return g_ascii_isdigit(*text) ? g_ascii_strtoll(text, NULL, 10) : -1;
}

static void add_key(Parser *parser, const char *text, RyKinetoField field)
{
    Key *key = parser->keys[strlen(text)];
    while (key->text)
        key++;
    g_assert(key + 1 < parser->keys[strlen(text)] + MOST_OF_A_LENGTH);
    *key = (Key){text, field};
}

static int on_key(void *data, const guchar *text, size_t length)
{
    Parser *parser = data;
    const Key *key = parser->keys[length < LONGEST_KEY ? length : 0];
    while (key->text && (*key->text != (char)*text || memcmp(key->text, text, length) != 0))
        key++;
    parser->fields[parser->depth] = key->text ? key->field : RY_KINETO_FIELDS;
    return TRUE;
}

/* Where the value at hand goes, or NULL. */
static GString *destination(Parser *parser)
{
    RyKinetoField field = parser->fields[parser->depth];
    guint holder = parser->list_depth ? parser->list_depth - 1 : parser->depth;
    RyRecord *record = &parser->record;
    if (field == RY_KINETO_FIELDS)
        return NULL;
    if (!parser->record_depth && holder == SECTION && parser->fields[TOP] == RY_KINETO_DISTRIBUTED)
        record = &parser->job;
    else if (!parser->record_depth ||
             (holder > parser->record_depth &&
              (holder > parser->record_depth + 1 || field < RY_KINETO_ARGS ||
               parser->fields[holder - 1] != RY_KINETO_ARGS)))
        return NULL;
    if (!parser->list_depth || !(record->present >> field & 1))
        g_string_truncate(record->values[field], 0);
    record->present |= G_GUINT64_CONSTANT(1) << field;
    return record->values[field]->len < RY_MAX_TRACE_VALUE_BYTES ? record->values[field] : NULL;
}

static int give(Parser *parser, RyRecordKind kind, RyRecord *record)
{
    gboolean is_taken = parser->take(kind, record, parser->data, &parser->error);
    record->present = 0;
    return is_taken;
}

static void end_first_input(Parser *parser)
{
    RyKinetoField *field = &parser->fields[parser->depth];
    if (parser->depth == parser->list_depth &&
        (*field == RY_KINETO_INPUT_DIMS || *field == RY_KINETO_INPUT_TYPE))
        *field = RY_KINETO_FIELDS;
}

static int on_number(void *data, const char *text, size_t length)
{
    Parser *parser = data;
    parser->has_moved = TRUE;
    RyKinetoField head = parser->fields[TOP];
    if (parser->depth == TOP && (head == RY_KINETO_HOST || head == RY_KINETO_EPOCH)) {
        parser->record.present = G_GUINT64_CONSTANT(1) << head;
        g_string_append_len(g_string_truncate(parser->record.values[head], 0), text,
                            (gssize)length);
        return give(parser, RY_RECORD_HEAD, &parser->record);
    }
    GString *value = destination(parser);
    if (value)
        g_string_append_len(value, text, (gssize)length);
    if (value && parser->list_depth) {
        g_string_append_c(value, ',');
        end_first_input(parser);
    }
    return TRUE;
}

static int on_string(void *data, const guchar *text, size_t length)
{
    return on_number(data, (const char *)text, length);
}

static int descend(Parser *parser, RyKinetoField field)
{
    if (parser->depth == MOST_DEPTH)
        return ry_refuse(&parser->error, "the JSON is nested past the limit of %d", MOST_DEPTH);
    parser->fields[++parser->depth] = field;
    return TRUE;
}

static int on_object_start(void *data)
{
    Parser *parser = data;
    RyKinetoField section = parser->fields[TOP];
    if (parser->depth == SECTION ? section == RY_KINETO_EVENTS || section == RY_KINETO_DEVICES
                                 : parser->depth == ELEMENT && section == RY_KINETO_DISTRIBUTED &&
                                       parser->fields[SECTION] == RY_KINETO_GROUPS)
        parser->record_depth = parser->depth + 1;
    return descend(parser, RY_KINETO_FIELDS);
}

static int on_object_end(void *data)
{
    Parser *parser = data;
    RyKinetoField section = parser->fields[TOP];
    if (parser->depth-- == SECTION && section == RY_KINETO_DISTRIBUTED)
        return give(parser, RY_RECORD_JOB, &parser->job);
    if (parser->depth + 1 != parser->record_depth)
        return TRUE;
    parser->record_depth = 0;
    return give(parser,
                section == RY_KINETO_EVENTS    ? RY_RECORD_EVENT
                : section == RY_KINETO_DEVICES ? RY_RECORD_DEVICE
                                               : RY_RECORD_GROUP,
                &parser->record);
}

static int on_list_start(void *data)
{
    Parser *parser = data;
    if (parser->record_depth && !parser->list_depth)
        parser->list_depth = parser->depth + 1;
    return descend(parser, parser->record_depth ? parser->fields[parser->depth] : RY_KINETO_FIELDS);
}

static int on_list_end(void *data)
{
    Parser *parser = data;
    GString *value =
        parser->list_depth && parser->depth > parser->list_depth ? destination(parser) : NULL;
    if (value)
        g_string_append_c(value, ';');
    if (parser->depth-- == parser->list_depth)
        parser->list_depth = 0;
    else
        end_first_input(parser);
    return TRUE;
}

static guint64 count_lines(const char *bytes, gsize size)
{
    guint64 lines = 0;
    for (const char *end = bytes + size; (bytes = memchr(bytes, '\n', (gsize)(end - bytes)));
         bytes++)
        lines++;
    return lines;
}

static void explain(Parser *parser, yajl_handle yajl)
{
    guchar *problem = yajl_get_error(yajl, FALSE, NULL, 0);
    if (!parser->error)
        ry_refuse(&parser->error,
                  "this is not JSON (%s); expected a trace as torch.profiler "
                  "exports it",
                  g_strchomp((char *)problem));
    yajl_free_error(yajl, problem);
}

/* Returns the line at which it stopped. */
static guint64 feed(Parser *parser, yajl_handle yajl, gzFile file, double file_bytes,
                    const RyProgress *progress)
{
    g_autofree char *block = g_malloc(BLOCK_BYTES);
    guint64 line = 1;
    gint64 moved_at = 0;
    for (int got = 0; (got = gzread(file, block, BLOCK_BYTES)) > 0;) {
        const char *text = block;
        if (gztell(file) == got && got >= 3 && memcmp(block, "\xef\xbb\xbf", 3) == 0)
            text += 3;
        gsize size = (gsize)(block + got - text);
        if (yajl_parse(yajl, (const guchar *)text, size) != yajl_status_ok) {
            explain(parser, yajl);
            return line + count_lines(text, MIN(yajl_get_bytes_consumed(yajl), size));
        }
        line += count_lines(text, size);
        moved_at = parser->has_moved ? gztell(file) : moved_at;
        parser->has_moved = FALSE;
        if (gztell(file) > RY_MAX_TRACE_BYTES)
            ry_refuse(&parser->error, "the trace is past the limit of %d GiB; record fewer steps",
                      (int)(RY_MAX_TRACE_BYTES >> 30));
        else if (gztell(file) - moved_at > RY_MAX_TRACE_VALUE_BYTES)
            ry_refuse(&parser->error, "a value is past the limit of %d MiB",
                      RY_MAX_TRACE_VALUE_BYTES >> 20);
        else if (ry_progress_check(progress, &parser->error))
            ry_progress_report(progress, MIN((double)gzoffset(file) / file_bytes, 1));
        if (parser->error)
            break;
    }
    return line;
}

static gboolean parse(Parser *parser, const char *path, gzFile file, const RyProgress *progress,
                      gboolean *is_cut_off)
{
    static const yajl_callbacks CALLBACKS = {.yajl_number = on_number,
                                             .yajl_string = on_string,
                                             .yajl_start_map = on_object_start,
                                             .yajl_map_key = on_key,
                                             .yajl_end_map = on_object_end,
                                             .yajl_start_array = on_list_start,
                                             .yajl_end_array = on_list_end};
    GStatBuf status = {0};
    g_stat(path, &status);
    yajl_handle yajl = yajl_alloc(&CALLBACKS, NULL, parser);
    /* Kernels' and users' names need not be UTF-8. */
    yajl_config(yajl, yajl_dont_validate_strings, TRUE);
    guint64 line = feed(parser, yajl, file, (double)MAX(status.st_size, 1), progress);
    yajl_free(yajl);
    int problem = Z_OK;
    const char *reason = gzerror(file, &problem);
    *is_cut_off = parser->depth > 0;
    if (parser->error && parser->error->code == RY_ERROR_INPUT)
        g_prefix_error(&parser->error, "%s:%" G_GUINT64_FORMAT ": ", path, line);
    else if (!parser->error && problem != Z_OK && problem != Z_BUF_ERROR)
        ry_refuse(&parser->error, "%s; the file is damaged, so copy it again", reason);
    return !parser->error;
}

gboolean ry_records_read(const char *path, RyRecordTaker take, gpointer data,
                         const RyProgress *progress, gboolean *is_cut_off, GError **error)
{
    gzFile file = gzopen(path, "rb");
    if (!file)
        return ry_refuse(error, "%s: cannot be read: %s", path, g_strerror(errno));
    gzbuffer(file, BLOCK_BYTES / 2);
    Parser parser = {take, data, .fields = {RY_KINETO_FIELDS, RY_KINETO_FIELDS}};
#define FIELD(id, key) add_key(&parser, key, RY_KINETO_##id);
#define ALIAS FIELD
#include "formats/kineto/fields.def"
#undef ALIAS
#undef FIELD
    for (RyKinetoField field = 0; field < RY_KINETO_FIELDS; field++) {
        parser.record.values[field] = g_string_new(NULL);
        parser.job.values[field] = g_string_new(NULL);
    }
    gboolean is_read =
        parse(&parser, path, file, progress ? progress : &(RyProgress){0}, is_cut_off);
    gzclose(file);
    for (RyKinetoField field = 0; field < RY_KINETO_FIELDS; field++) {
        g_string_free(parser.record.values[field], TRUE);
        g_string_free(parser.job.values[field], TRUE);
    }
    if (!is_read)
        g_propagate_error(error, parser.error);
    return is_read;
}
