#include "render/text.h"

#include <math.h>
#include <string.h>

#include "scenario/path.h"

void ry_text_ink(GString *out, const RyTerminal *terminal, RyInk ink, const char *text)
{
    static const int CODES[] = {0, 1, 2, 31, 33, 32, 34, 36, 35};
    if (terminal->colour && ink != RY_PLAIN)
        g_string_append_printf(out, "\033[%dm%s\033[0m", CODES[ink], text);
    else
        g_string_append(out, text);
}

void ry_text_heading(GString *out, const RyTerminal *terminal, const char *title,
                     const char *remark)
{
    g_string_append_c(out, '\n');
    ry_text_ink(out, terminal, RY_BOLD, title);
    if (remark)
        ry_text_ink(g_string_append(out, "  "), terminal, RY_FAINT, remark);
    g_string_append_c(out, '\n');
}

void ry_text_wrap(GString *out, const RyTerminal *terminal, guint column, guint indent,
                  const char *text)
{
    for (gboolean first = TRUE; *text; first = FALSE) {
        gsize bytes = strcspn(text, " \n");
        guint length = (guint)g_utf8_strlen(text, (gssize)bytes);
        if (!first && column + 1 + length > terminal->width) {
            g_string_append_printf(out, "\n%*s", (int)indent, "");
            column = indent;
        } else if (!first) {
            g_string_append_c(out, ' ');
            column++;
        }
        g_string_append_len(out, text, (gssize)bytes);
        column += length;
        text += bytes + strspn(text + bytes, " \n");
    }
    g_string_append_c(out, '\n');
}

char *ry_shell_word(const char *word)
{
    static const char PLAIN[] = G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "%+,-./:=_";
    return !*word || word[strspn(word, PLAIN)] ? g_shell_quote(word) : g_strdup(word);
}

char *ry_text_set_option(const char *path, const char *value)
{
    g_autofree char *word = g_strconcat(path, "=", value, NULL);
    g_autofree char *quoted = ry_shell_word(word);
    return g_strconcat("--set ", quoted, NULL);
}

void ry_text_settings(GString *out, const GArray *settings)
{
    for (guint i = 0; i < settings->len; i++) {
        const RyAssignment *setting = &g_array_index(settings, RyAssignment, i);
        g_autofree char *option = ry_text_set_option(setting->path, setting->value);
        g_string_append_printf(out, "%s %s", i ? "" : " ", option);
    }
    g_string_append_c(out, '\n');
}

void ry_text_bar(GString *out, const RyTerminal *terminal, RyInk ink, double share, guint cells)
{
    static const char *const EIGHTHS[] = {"", "▏", "▎", "▍", "▌", "▋", "▊", "▉"};
    guint eighths = (guint)round(CLAMP(share, 0, 1) * cells * 8);
    g_autoptr(GString) bar = g_string_new(NULL);
    for (guint i = 0; i < eighths / 8; i++)
        g_string_append(bar, terminal->unicode ? "█" : "#");
    g_string_append(bar, terminal->unicode ? EIGHTHS[eighths % 8] : eighths % 8 >= 4 ? "#" : "");
    ry_text_ink(out, terminal, ink, bar->str);
}

RyTable ry_table_new(const char *alignment)
{
    return (RyTable){g_strdup(alignment), g_ptr_array_new_with_free_func(g_free)};
}

void ry_table_clear(RyTable *table)
{
    g_free(table->alignment);
    g_ptr_array_unref(table->cells);
}

void ry_table_add_cell(RyTable *table, const char *text)
{
    char *cell = g_utf8_make_valid(text, -1);
    for (char *at = cell; *at; at++)
        *at = g_ascii_iscntrl(*at) ? ' ' : *at;
    g_ptr_array_add(table->cells, cell);
}

void ry_table_add(RyTable *table, const char *format, ...)
{
    /* Split on a mark that users' text cannot hold, where it might hold a tab. */
    g_autofree char *marked = g_strdelimit(g_strdup(format), "\t", '\x1f');
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *row = g_strdup_vprintf(marked, arguments);
    va_end(arguments);
    g_auto(GStrv) cells = g_strsplit(*row ? row : " ", "\x1f", -1);
    for (char **cell = cells; *cell; cell++)
        ry_table_add_cell(table, *cell);
}

void ry_table_append(const RyTable *table, guint indent, GString *out)
{
    guint columns = (guint)strlen(table->alignment);
    g_autofree glong *widths = g_new0(glong, columns);
    for (guint i = 0; i < table->cells->len; i++)
        widths[i % columns] = MAX(widths[i % columns], g_utf8_strlen(table->cells->pdata[i], -1));
    for (guint i = 0; i < table->cells->len; i++) {
        guint column = i % columns;
        int padding = (int)(widths[column] - g_utf8_strlen(table->cells->pdata[i], -1));
        gboolean left = table->alignment[column] == 'l';
        g_string_append_printf(out, "%*s%s%*s", (column ? 2 : (int)indent) + (left ? 0 : padding),
                               "", (char *)table->cells->pdata[i], left ? padding : 0, "");
        if (column + 1 < columns)
            continue;
        while (out->len > 0 && out->str[out->len - 1] == ' ')
            g_string_truncate(out, out->len - 1);
        g_string_append_c(out, '\n');
    }
}

void ry_text_paragraph(GString *out, const RyTerminal *terminal, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    ry_text_wrap(g_string_append(out, "  "), terminal, 2, 4, text);
}
