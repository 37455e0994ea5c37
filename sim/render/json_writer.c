#include "render/json_writer.h"

#include <math.h>
#include <string.h>

static void print(void *out, const char *text, size_t length)
{
    g_string_append_len(out, text, (gssize)length);
}

/* These characters can only be inside strings, where an escape means the same. */
static void print_without_markup(void *out, const char *text, size_t length)
{
    enum { LINE_SEPARATOR = 0x2028, PARAGRAPH_SEPARATOR = 0x2029 };
    for (const char *at = text; at < text + length; at = g_utf8_next_char(at)) {
        gunichar c = g_utf8_get_char(at);
        if (c == '<' || c == '>' || c == '&' || c == LINE_SEPARATOR || c == PARAGRAPH_SEPARATOR)
            g_string_append_printf(out, "\\u%04x", c);
        else
            g_string_append_unichar(out, c);
    }
}

RyJsonWriter ry_json_writer_new(RyJsonStyle style, GString *out)
{
    yajl_gen generator = yajl_gen_alloc(NULL);
    yajl_gen_config(generator, yajl_gen_print_callback,
                    style == RY_JSON_EMBEDDED ? print_without_markup : print, out);
    yajl_gen_config(generator, yajl_gen_beautify, style == RY_JSON_PRETTY);
    yajl_gen_config(generator, yajl_gen_indent_string, "  ");
    return (RyJsonWriter){generator, style, out};
}

void ry_json_writer_clear(RyJsonWriter *writer)
{
    yajl_gen_free(writer->generator);
}

void ry_json_write_string(const RyJsonWriter *writer, const char *text)
{
    g_autofree char *mended = g_utf8_validate(text, -1, NULL) ? NULL : g_utf8_make_valid(text, -1);
    text = mended ? mended : text;
    yajl_gen_string(writer->generator, (const guchar *)text, strlen(text));
}

/* Users' scripts may rely on the space before the colon. */
void ry_json_write_key(const RyJsonWriter *writer, const char *key)
{
    ry_json_write_string(writer, key);
    if (writer->style == RY_JSON_PRETTY)
        g_string_append_c(writer->out, ' ');
}

void ry_json_write_verbatim(const RyJsonWriter *writer, const char *text)
{
    yajl_gen_number(writer->generator, text, strlen(text));
}

void ry_json_write_text(const RyJsonWriter *writer, const char *key, const char *text)
{
    ry_json_write_key(writer, key);
    ry_json_write_string(writer, text);
}

void ry_json_write_integer(const RyJsonWriter *writer, const char *key, gint64 value)
{
    ry_json_write_key(writer, key);
    yajl_gen_integer(writer->generator, value);
}

void ry_json_write_fixed(const RyJsonWriter *writer, const char *key, double value, int decimals)
{
    char format[sizeof "%.17f"];
    char text[G_ASCII_DTOSTR_BUF_SIZE];
    g_snprintf(format, sizeof format, "%%.%df", decimals);
    ry_json_write_key(writer, key);
    ry_json_write_verbatim(writer, g_ascii_formatd(text, sizeof text, format, value));
}

void ry_json_open_object(const RyJsonWriter *writer, const char *key)
{
    ry_json_write_key(writer, key);
    yajl_gen_map_open(writer->generator);
}

void ry_json_open_array(const RyJsonWriter *writer, const char *key)
{
    ry_json_write_key(writer, key);
    yajl_gen_array_open(writer->generator);
}

/* Whether a page would round `text`, which is `value` to six digits, as it would `value`. It shows
 * large numbers whole, and digits that end in 5 may be a tie that `value` is not. */
static gboolean rounds_alike(const char *text, double value)
{
    const char *last = text + strcspn(text, "e") - 1;
    while (last > text && *last == '0')
        last--;
    return (fabs(value) < 1e5 && *last != '5') || g_ascii_strtod(text, NULL) == value;
}

/* yajl's own doubles follow the locale. Digits alone would read back as an integer. */
static void write_double(const RyJsonWriter *writer, double value)
{
    char text[G_ASCII_DTOSTR_BUF_SIZE];
    if (writer->style != RY_JSON_EMBEDDED ||
        !rounds_alike(g_ascii_formatd(text, sizeof text, "%.6g", value), value))
        g_ascii_formatd(text, sizeof text, "%.17g", value);
    if (writer->style != RY_JSON_EMBEDDED &&
        !strpbrk(text, writer->style == RY_JSON_FOR_CHECKSUM ? "." : ".e"))
        g_strlcat(text, ".0", sizeof text);
    ry_json_write_verbatim(writer, isfinite(value) ? text : "null");
}

static void write_member(G_GNUC_UNUSED JsonObject *object, const char *key, JsonNode *node,
                         gpointer writer)
{
    ry_json_write_key(writer, key);
    ry_json_write(writer, node);
}

void ry_json_write_members(const RyJsonWriter *writer, JsonObject *object)
{
    json_object_foreach_member(object, write_member, (gpointer)writer);
}

/* yajl would spread an empty container over three lines. */
void ry_json_write_object(const RyJsonWriter *writer, JsonObject *object)
{
    if (json_object_get_size(object) == 0) {
        ry_json_write_verbatim(writer, "{}");
        return;
    }
    yajl_gen_map_open(writer->generator);
    ry_json_write_members(writer, object);
    yajl_gen_map_close(writer->generator);
}

static void write_array(const RyJsonWriter *writer, JsonArray *array)
{
    if (json_array_get_length(array) == 0) {
        ry_json_write_verbatim(writer, "[]");
        return;
    }
    yajl_gen_array_open(writer->generator);
    for (guint i = 0; i < json_array_get_length(array); i++)
        ry_json_write(writer, json_array_get_element(array, i));
    yajl_gen_array_close(writer->generator);
}

/* It recurses as deep as the document, which its maker or its reader bounds. */
void ry_json_write(const RyJsonWriter *writer, JsonNode *node)
{
    GType type = JSON_NODE_HOLDS_VALUE(node) ? json_node_get_value_type(node) : G_TYPE_NONE;
    if (JSON_NODE_HOLDS_OBJECT(node))
        ry_json_write_object(writer, json_node_get_object(node));
    else if (JSON_NODE_HOLDS_ARRAY(node))
        write_array(writer, json_node_get_array(node));
    else if (type == G_TYPE_STRING && json_node_get_string(node))
        ry_json_write_string(writer, json_node_get_string(node));
    else if (type == G_TYPE_BOOLEAN)
        yajl_gen_bool(writer->generator, json_node_get_boolean(node));
    else if (type == G_TYPE_INT64)
        yajl_gen_integer(writer->generator, json_node_get_int(node));
    else if (type == G_TYPE_DOUBLE)
        write_double(writer, json_node_get_double(node));
    else
        yajl_gen_null(writer->generator);
}

void ry_json_append(JsonObject *object, gboolean pretty, GString *out)
{
    g_auto(RyJsonWriter) writer =
        ry_json_writer_new(pretty ? RY_JSON_PRETTY : RY_JSON_COMPACT, out);
    ry_json_write_object(&writer, object);
    g_string_append(out, pretty ? "" : "\n");
}
