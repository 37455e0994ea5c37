#include "base/input.h"

#include <errno.h>
#include <gio/gio.h>
#include <stdio.h>
#include <string.h>

#include "base/bounds.h"
#include "base/error.h"

enum { BLOCK_BYTES = 65536 };

static gboolean refuse_size(const char *name, GError **error)
{
    return ry_refuse(error, "%s: the file is past the limit of %d MiB", name,
                     RY_MAX_FILE_BYTES >> 20);
}

static gboolean starts_with(const char *bytes, gsize size, const char *mark)
{
    return size >= strlen(mark) && memcmp(bytes, mark, strlen(mark)) == 0;
}

static gboolean unpack(const char *name, const char *bytes, gsize size, GString *unpacked,
                       GError **error)
{
    g_autoptr(GInputStream) packed = g_memory_input_stream_new_from_data(bytes, (gssize)size, NULL);
    g_autoptr(GZlibDecompressor) gzip = g_zlib_decompressor_new(G_ZLIB_COMPRESSOR_FORMAT_GZIP);
    g_autoptr(GInputStream) stream = g_converter_input_stream_new(packed, G_CONVERTER(gzip));
    char block[BLOCK_BYTES];
    gssize got = 0;
    while ((got = g_input_stream_read(stream, block, sizeof block, NULL, NULL)) > 0) {
        g_string_append_len(unpacked, block, got);
        if (unpacked->len > RY_MAX_FILE_BYTES)
            return refuse_size(name, error);
    }
    return got == 0 || ry_refuse(error, "%s: the gzip data is damaged or cut short", name);
}

static const char *encoding_of(const char *bytes, gsize size)
{
    if (starts_with(bytes, size, "\xff\xfe") || (size >= 2 && bytes[0] && !bytes[1]))
        return "UTF-16LE";
    if (starts_with(bytes, size, "\xfe\xff") || (size >= 2 && !bytes[0] && bytes[1]))
        return "UTF-16BE";
    /* What Windows calls ANSI; it agrees with Latin-1 on every letter. */
    return g_utf8_validate_len(bytes, size, NULL) ? "UTF-8" : "WINDOWS-1252";
}

static void normalise(char *text)
{
    const char *in = text;
    while (g_str_has_prefix(in, "\xef\xbb\xbf"))
        in += 3;
    char *out = text;
    for (; *in; in++) {
        if (*in == '\r' && in[1] != '\n')
            *out++ = '\n';
        else if (*in != '\r' && !(*in == '\x1a' && !in[1])) /* DOS's end-of-file mark */
            *out++ = *in;
    }
    *out = '\0';
}

char *ry_input_decode(const char *name, const char *bytes, gsize size, GError **error)
{
    g_autoptr(GString) unpacked = g_string_new(NULL);
    if (starts_with(bytes, size, "\x1f\x8b")) {
        if (!unpack(name, bytes, size, unpacked, error))
            return NULL;
        bytes = unpacked->str;
        size = unpacked->len;
    }
    if (starts_with(bytes, size, "PK\x03\x04") || starts_with(bytes, size, "\xd0\xcf\x11\xe0")) {
        ry_refuse(error, "%s: this is a workbook or a zip archive; save it as text or CSV", name);
        return NULL;
    }
    const char *encoding = encoding_of(bytes, size);
    gsize length = size;
    g_autofree char *text =
        strcmp(encoding, "UTF-8") == 0
            ? g_strndup(size ? bytes : "", size)
            : g_convert(bytes, (gssize)size, "UTF-8", encoding, NULL, &length, NULL);
    if (!text || strlen(text) != length) {
        ry_refuse(error, "%s:1: this is not a text file; expected UTF-8, UTF-16 or Latin-1", name);
        return NULL;
    }
    normalise(text);
    return g_steal_pointer(&text);
}

char *ry_input_read(const char *path, GError **error)
{
    FILE *file = fopen(path, "rb");
    if (!file) {
        ry_refuse(error, "%s: cannot be read: %s", path, g_strerror(errno));
        return NULL;
    }
    /* Read in blocks rather than by size, so that a pipe works and an endless one ends. */
    g_autoptr(GString) bytes = g_string_new(NULL);
    char block[BLOCK_BYTES];
    gsize got = 0;
    while (bytes->len <= RY_MAX_FILE_BYTES && (got = fread(block, 1, sizeof block, file)) > 0)
        g_string_append_len(bytes, block, (gssize)got);
    int problem = ferror(file) ? errno : 0;
    fclose(file);
    if (problem)
        ry_refuse(error, "%s: cannot be read: %s", path, g_strerror(problem));
    else if (bytes->len > RY_MAX_FILE_BYTES)
        refuse_size(path, error);
    else
        return ry_input_decode(path, bytes->str, bytes->len, error);
    return NULL;
}

char *ry_input_trim(const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    const char *start = valid;
    while (g_unichar_isspace(g_utf8_get_char(start)))
        start = g_utf8_next_char(start);
    const char *end = start + strlen(start);
    while (end > start && g_unichar_isspace(g_utf8_get_char(g_utf8_prev_char(end))))
        end = g_utf8_prev_char(end);
    return g_strndup(start, (gsize)(end - start));
}

guint ry_input_line_at(const char *text, const char *at)
{
    guint line = 1;
    for (; text < at; text++)
        line += *text == '\n';
    return line;
}
