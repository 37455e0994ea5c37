/* The one writer of JSON text, over yajl. Most callers want ry_json_append(); this is for those
 * that write a document a piece at a time. */
#pragma once

#include <yajl/yajl_gen.h>

#include "render/json.h"

typedef enum {
    RY_JSON_COMPACT,
    RY_JSON_PRETTY, /* indented, with a line end after the document */
    /* For a script element: compact, with nothing that HTML could take for markup, and with six
     * digits where more would not change a rounded figure. In the other styles every double reads
     * back exactly. */
    RY_JSON_EMBEDDED,
    RY_JSON_FOR_CHECKSUM, /* compact, with 2e-12.0 for 2e-12, as stored shards' checksums need */
} RyJsonStyle;

typedef struct {
    yajl_gen generator; /* for opening and closing containers */
    RyJsonStyle style;
    GString *out; /* borrowed, and may be emptied at any time */
} RyJsonWriter;

RyJsonWriter ry_json_writer_new(RyJsonStyle style, GString *out);
void ry_json_writer_clear(RyJsonWriter *writer);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RyJsonWriter, ry_json_writer_clear)

void ry_json_write_key(const RyJsonWriter *writer, const char *key);
void ry_json_write_string(const RyJsonWriter *writer, const char *text);

/* Each writes a member of the object that is open. */
void ry_json_write_text(const RyJsonWriter *writer, const char *key, const char *text);
void ry_json_write_integer(const RyJsonWriter *writer, const char *key, gint64 value);
void ry_json_write_fixed(const RyJsonWriter *writer, const char *key, double value, int decimals);
void ry_json_open_object(const RyJsonWriter *writer, const char *key);
void ry_json_open_array(const RyJsonWriter *writer, const char *key);

void ry_json_write(const RyJsonWriter *writer, JsonNode *node);
void ry_json_write_members(const RyJsonWriter *writer, JsonObject *object);
void ry_json_write_object(const RyJsonWriter *writer, JsonObject *object);

/* `text` is a whole JSON value already. */
void ry_json_write_verbatim(const RyJsonWriter *writer, const char *text);
