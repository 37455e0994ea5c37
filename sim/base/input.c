#include "base/input.h"

#include <errno.h>
#include <string.h>
#include <unicode/ucsdet.h>
#include <zlib.h>

#include "base/bounds.h"
#include "base/error.h"

/* ICU gives up to this confidence to a form of Unicode that it has seen no sign of. */
enum { NO_EVIDENCE = 25, BLOCK_BYTES = 65536, OPENING_BYTES = 64 };

/* ICU tells code pages apart by the statistics of prose, which tables and logs are not, and may
 * even rank one above valid UTF-8. So only its findings on Unicode are used. */
static const char *charset_of(const char *bytes, gsize size)
{
    /* Detection takes a millisecond, and each plan of a search reads its profile's file again. */
    if (g_utf8_validate_len(bytes, size, NULL))
        return "UTF-8";
    UErrorCode status = U_ZERO_ERROR;
    UCharsetDetector *detector = ucsdet_open(&status);
    ucsdet_setText(detector, bytes, (int32_t)size, &status);
    int32_t count = 0;
    const UCharsetMatch **matches = ucsdet_detectAll(detector, &count, &status);
    const char *charset = "WINDOWS-1252";
    while (count-- > 0) /* the best is first */
        if (g_str_has_prefix(ucsdet_getName(matches[count], &status), "UTF-") &&
            ucsdet_getConfidence(matches[count], &status) > NO_EVIDENCE)
            charset = g_intern_string(ucsdet_getName(matches[count], &status));
    ucsdet_close(detector);
    return charset;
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
    gsize length = 0;
    g_autofree char *text =
        g_convert(bytes, (gssize)size, "UTF-8", charset_of(bytes, size), NULL, &length, NULL);
    /* iconv lets through code points beyond Unicode's, on which a regular expression can crash. */
    if (!text || !g_utf8_validate_len(text, length, NULL)) {
        ry_refuse(error,
                  "%s:1: this is not a text file; expected UTF-8, UTF-16 or Windows-1252 "
                  "(save a workbook as CSV)",
                  name);
        return NULL;
    }
    normalise(text);
    return g_steal_pointer(&text);
}

/* UTF-16 has a zero byte in its first few, as does nearly every binary file. */
static gboolean starts_as_bytes_of_text(const GString *bytes)
{
    return !memchr(bytes->str, '\0', MIN(bytes->len, OPENING_BYTES));
}

/* With `is_cut` the file is a log: it may be longer, and its gzip data may end early. */
static GString *read_bytes(const char *path, gboolean *is_cut, GError **error)
{
    gzFile file = gzopen(path, "rb"); /* which also reads what is not gzipped */
    if (!file) {
        ry_refuse(error, "%s: cannot be read: %s", path, g_strerror(errno));
        return NULL;
    }
    /* Read in blocks rather than by size, so that a pipe works and an endless one ends. */
    g_autoptr(GString) bytes = g_string_new(NULL);
    char block[BLOCK_BYTES];
    int got = 0;
    gsize most = RY_MAX_FILE_BYTES;
    while (bytes->len <= most && (got = gzread(file, block, sizeof block)) > 0) {
        g_string_append_len(bytes, block, got);
        most = is_cut && starts_as_bytes_of_text(bytes) ? RY_MAX_LOG_BYTES : RY_MAX_FILE_BYTES;
    }
    int system_error = errno;
    int problem = Z_OK;
    gzerror(file, &problem);
    gzclose(file);
    if (is_cut && problem == Z_BUF_ERROR && bytes->len > 0) {
        *is_cut = TRUE;
        problem = Z_OK;
    }
    if (problem == Z_ERRNO)
        ry_refuse(error, "%s: cannot be read: %s", path, g_strerror(system_error));
    else if (problem != Z_OK)
        ry_refuse(error, "%s: the gzip data is damaged or cut short", path);
    else if (bytes->len > most)
        ry_refuse(error, "%s: the file is past the limit of %zu MiB", path, most >> 20);
    else
        return g_steal_pointer(&bytes);
    return NULL;
}

char *ry_input_read(const char *path, GError **error)
{
    g_autoptr(GString) bytes = read_bytes(path, NULL, error);
    return bytes ? ry_input_decode(path, bytes->str, bytes->len, error) : NULL;
}

char *ry_input_read_log(const char *path, gboolean *is_cut, GError **error)
{
    *is_cut = FALSE;
    g_autoptr(GString) bytes = read_bytes(path, is_cut, error);
    if (!bytes || !starts_as_bytes_of_text(bytes))
        return bytes ? ry_input_decode(path, bytes->str, bytes->len, error) : NULL;
    char *text = g_utf8_make_valid(bytes->str, (gssize)bytes->len);
    normalise(text);
    return text;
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

gboolean ry_input_says(const char *typed, const char *word)
{
    g_autofree char *trimmed = ry_input_trim(typed);
    return g_ascii_strcasecmp(trimmed, word) == 0;
}

guint ry_input_line_at(const char *text, const char *at)
{
    guint line = 1;
    for (; text < at; text++)
        line += *text == '\n';
    return line;
}
