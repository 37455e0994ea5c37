#include "formats/logs/text.h"

#include <string.h>

#include "base/bounds.h"
#include "base/error.h"
#include "base/input.h"
#include "formats/logs/training.h"
#include "formats/megatron/launch.h"
#include "formats/rank_lines.h"
#include "scenario/bundle.h"

static void clear_file(gpointer file)
{
    g_free(((RyLogFile *)file)->name);
}

RyLogText *ry_log_text_new(void)
{
    RyLogText *logs = g_new(RyLogText, 1);
    *logs = (RyLogText){g_string_new(NULL), g_array_new(FALSE, FALSE, sizeof(RyLogFile))};
    g_array_set_clear_func(logs->files, clear_file);
    return logs;
}

void ry_log_text_free(RyLogText *logs)
{
    g_string_free(logs->text, TRUE);
    g_array_unref(logs->files);
    g_free(logs);
}

gboolean ry_log_text_recognises(const char *text)
{
    static const char *const SIGNS[] = {"NCCL INFO", "NCCL WARN", "NCCL version",
                                        " via NET/", " via P2P/", " via SHM"};
    g_autofree char *opening = g_strndup(text + strspn(text, " \t\n"), sizeof "<scenario");
    if (g_regex_match_simple("^(#!|<(\\?xml|!--|!doctype|scenario|topology|workload))", opening,
                             G_REGEX_CASELESS | G_REGEX_RAW, 0))
        return FALSE;
    for (gsize i = 0; i < G_N_ELEMENTS(SIGNS); i++)
        if (strstr(text, SIGNS[i]))
            return TRUE;
    return ry_training_log_recognises(text) || ry_megatron_is_listing(text) ||
           ry_rank_lines_are_logged(text);
}

/* Leaves out colours, which are ESC [ numbers letter, and makes no-break spaces plain. */
static void append_plain(GString *out, const char *text)
{
    while (*text) {
        gsize length = strcspn(text, "\x1b\xc2");
        g_string_append_len(out, text, (gssize)length);
        text += length;
        if (strncmp(text, "\x1b[", 2) == 0) {
            text += 2 + strspn(text + 2, "0123456789;");
            text += g_ascii_isalpha(*text);
        } else if (strncmp(text, "\xc2\xa0", 2) == 0) {
            g_string_append_c(out, ' ');
            text += 2;
        } else if (*text) {
            g_string_append_c(out, *text++);
        }
    }
}

gboolean ry_log_text_add(RyLogText *logs, const char *name, const char *text, gboolean is_cut,
                         GError **error)
{
    gsize length = strlen(text);
    if (logs->text->len + length > RY_MAX_LOG_BYTES)
        return ry_refuse(error, "%s: the logs are past the limit of %d MiB in all; give fewer",
                         name, RY_MAX_LOG_BYTES >> 20);
    const RyLogFile *last = logs->files->len ? ry_log_text_at(logs, logs->files->len - 1) : NULL;
    gboolean is_open = length == 0 || text[length - 1] != '\n';
    RyLogFile file = {g_strdup(name),
                      last ? last->first_line + last->lines : 1,
                      ry_input_line_at(text, text + length) - !is_open,
                      logs->text->len,
                      is_cut,
                      is_open};
    g_array_append_val(logs->files, file);
    append_plain(logs->text, text);
    g_string_append(logs->text, is_open ? "\n" : "");
    return TRUE;
}

RyLogText *ry_log_text_read(const char *path, GError **error)
{
    g_autoptr(RyLogText) logs = ry_log_text_new();
    gboolean is_cut = FALSE;
    const char *bundled = ry_bundle_stand_in(path);
    g_autofree char *text = bundled ? g_strdup(bundled) : ry_input_read_log(path, &is_cut, error);
    return text && ry_log_text_add(logs, path, text, is_cut, error) ? g_steal_pointer(&logs) : NULL;
}

char *ry_log_text_of(const RyLogText *logs, guint index)
{
    gsize start = ry_log_text_at(logs, index)->start;
    gsize end =
        index + 1 < logs->files->len ? ry_log_text_at(logs, index + 1)->start : logs->text->len;
    return g_strndup(logs->text->str + start, end - start);
}

static const RyLogFile *file_of(const RyLogText *logs, guint line)
{
    guint low = 0;
    for (guint high = logs->files->len; high - low > 1;) {
        guint middle = (low + high) / 2;
        *(ry_log_text_at(logs, middle)->first_line <= line ? &low : &high) = middle;
    }
    return ry_log_text_at(logs, low);
}

char *ry_log_text_place(const RyLogText *logs, guint line)
{
    const RyLogFile *file = file_of(logs, line);
    return g_strdup_printf("%s:%u", file->name, line + 1 - file->first_line);
}

gboolean ry_log_text_is_open(const RyLogText *logs, guint line)
{
    const RyLogFile *file = file_of(logs, line);
    return file->is_open && file->lines > 1 && line + 1 == file->first_line + file->lines;
}
