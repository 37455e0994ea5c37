#include "formats/table/sheet.h"

#include <csv.h>
#include <string.h>

#include "base/bounds.h"
#include "base/error.h"
#include "base/input.h"

enum { MOST_TITLE_LINES = 100 };

typedef struct {
    GArray *rows; /* those that are not empty */
    GPtrArray *cells;
    guint line, first_line;
    gboolean is_too_wide;
} Splitter;

static void clear_row(gpointer row)
{
    g_strfreev(((RySheetRow *)row)->cells);
}

static void end_cell(void *text, size_t length, void *data)
{
    Splitter *splitter = data;
    if (splitter->cells->len == RY_MAX_TABLE_COLUMNS) {
        splitter->is_too_wide |= length > 0;
        return;
    }
    g_autofree char *raw = g_strndup(text ? text : "", length);
    /* A spreadsheet's own marks for "this is text": '=1 and ="007". */
    const char *start = raw + (*raw == '\'' && raw[1] && strchr("=+-@", raw[1]));
    if (g_str_has_prefix(raw, "=\"") && length > 2 && raw[length - 1] == '"') {
        raw[length - 1] = '\0';
        start = raw + 2;
    }
    g_ptr_array_add(splitter->cells, ry_input_trim(start));
}

static void end_row(G_GNUC_UNUSED int terminator, void *data)
{
    Splitter *splitter = data;
    GPtrArray *cells = splitter->cells;
    while (cells->len > 0 && !*(char *)cells->pdata[cells->len - 1])
        g_ptr_array_set_size(cells, (int)cells->len - 1);
    if (cells->len > 0) {
        g_ptr_array_add(cells, NULL);
        RySheetRow row = {splitter->first_line, (GStrv)g_ptr_array_steal(cells, NULL)};
        g_array_append_val(splitter->rows, row);
    }
    splitter->first_line = splitter->line + 1;
}

static int is_space(unsigned char c)
{
    return c == ' ';
}

/* With `only_top`, reads only the lines that may hold the header, and refuses nothing. */
static GArray *split(const char *name, const char *text, char separator, gboolean only_top,
                     GError **error)
{
    g_autoptr(GArray) rows = g_array_new(FALSE, FALSE, sizeof(RySheetRow));
    g_array_set_clear_func(rows, clear_row);
    g_autoptr(GPtrArray) cells = g_ptr_array_new_with_free_func(g_free);
    Splitter splitter = {rows, cells, 0, 1, FALSE};
    struct csv_parser parser;
    csv_init(&parser, CSV_REPALL_NL);
    csv_set_delim(&parser, (unsigned char)separator);
    csv_set_space_func(&parser, is_space);
    csv_set_blk_size(&parser, strnlen(text, 1 << 20) + 1);
    guint most_lines = only_top ? MOST_TITLE_LINES : G_MAXUINT;
    const char *at = text;
    while (*at && splitter.line < most_lines && rows->len <= RY_MAX_RUNS && !splitter.is_too_wide) {
        gsize length = strcspn(at, "\n");
        splitter.line++;
        csv_parse(&parser, at, length, end_cell, end_row, &splitter);
        csv_parse(&parser, "\n", 1, end_cell, end_row, &splitter);
        at += length + (at[length] == '\n');
    }
    csv_free(&parser);
    if (only_top)
        return g_steal_pointer(&rows);
    if (*at || splitter.is_too_wide)
        ry_refuse(error, "%s:%u: the table is past the limit of %d rows or %d columns", name,
                  splitter.line, RY_MAX_RUNS, RY_MAX_TABLE_COLUMNS);
    else if (splitter.first_line <= splitter.line)
        ry_refuse(error, "%s:%u: a quote is opened here and never closed", name,
                  splitter.first_line);
    else
        return g_steal_pointer(&rows);
    return NULL;
}

/* The row with the highest score, or the first of several; `count` is that score. */
static guint find_header(const GArray *rows, RyHeadingScore score, guint *count)
{
    guint best = 0;
    *count = 0;
    for (guint i = 0; i < rows->len && g_array_index(rows, RySheetRow, i).line <= MOST_TITLE_LINES;
         i++) {
        guint headings = 0;
        for (char **cell = g_array_index(rows, RySheetRow, i).cells; *cell; cell++)
            headings += (guint)score(*cell);
        if (headings > *count) {
            *count = headings;
            best = i;
        }
    }
    return best;
}

/* The separator that finds the best header; 0 if none finds any. */
static char find_separator(const char *text, RyHeadingScore score)
{
    char best = 0;
    guint most = 0;
    for (const char *separator = ",;\t|"; *separator; separator++) {
        g_autoptr(GArray) rows = split("", text, *separator, TRUE, NULL);
        guint count = 0;
        find_header(rows, score, &count);
        if (count > most) {
            most = count;
            best = *separator;
        }
    }
    return best;
}

/* Moves a row into the sheet, with a cell for each column. */
static gboolean take_row(RySheet *sheet, RySheetRow *row, GError **error)
{
    guint columns = g_strv_length(sheet->header.cells);
    guint cells = g_strv_length(row->cells);
    /* A header that is repeated on each page, a comment, or the end of Markdown's fence. */
    if (g_strv_equal((const char *const *)row->cells, (const char *const *)sheet->header.cells) ||
        (cells == 1 && (*row->cells[0] == '#' || g_str_equal(row->cells[0], "```"))))
        return TRUE;
    if (cells > columns)
        return ry_refuse(
            error,
            "%s:%u: the row has %u cells, but the header has %u; quote a value that holds "
            "the separator, and write decimals with a point",
            sheet->name, row->line, cells, columns);
    RySheetRow whole = {row->line, g_renew(char *, g_steal_pointer(&row->cells), columns + 1)};
    for (guint column = cells; column <= columns; column++)
        whole.cells[column] = column < columns ? g_strdup("") : NULL;
    g_array_append_val(sheet->rows, whole);
    return TRUE;
}

RySheet *ry_sheet_parse(const char *name, const char *text, RyHeadingScore score,
                        const char *example, GError **error)
{
    char separator = find_separator(text, score);
    if (!separator) {
        ry_refuse(error,
                  "%s:1: there is no header; expected a row that names the columns, such as %s",
                  name, example);
        return NULL;
    }
    g_autoptr(GArray) rows = split(name, text, separator, FALSE, error);
    if (!rows)
        return NULL;
    guint count = 0;
    guint first = find_header(rows, score, &count);
    /* Short rows are filled out, so a small file could otherwise take gigabytes. */
    guint columns = g_strv_length(g_array_index(rows, RySheetRow, first).cells);
    if ((guint64)columns * rows->len > RY_MAX_TABLE_CELLS) {
        ry_refuse(error, "%s:1: %u rows of %u columns are past the limit of %d cells", name,
                  rows->len, columns, RY_MAX_TABLE_CELLS);
        return NULL;
    }
    g_autoptr(RySheet) sheet = g_new0(RySheet, 1);
    sheet->name = g_strdup(name);
    sheet->header = g_array_index(rows, RySheetRow, first);
    g_array_index(rows, RySheetRow, first).cells = NULL;
    sheet->separator = separator;
    sheet->rows = g_array_new(FALSE, FALSE, sizeof(RySheetRow));
    g_array_set_clear_func(sheet->rows, clear_row);
    for (guint i = first + 1; i < rows->len; i++)
        if (!take_row(sheet, &g_array_index(rows, RySheetRow, i), error))
            return NULL;
    if (sheet->rows->len > 0)
        return g_steal_pointer(&sheet);
    ry_refuse(error, "%s:%u: there are no rows under this header", name, sheet->header.line);
    return NULL;
}

void ry_sheet_free(RySheet *sheet)
{
    g_free(sheet->name);
    clear_row(&sheet->header);
    g_array_unref(sheet->rows);
    g_free(sheet);
}

const char *ry_sheet_cell(const RySheet *sheet, const RySheetRow *row, const char *heading)
{
    for (guint column = 0; sheet->header.cells[column]; column++)
        if (g_ascii_strcasecmp(sheet->header.cells[column], heading) == 0)
            return row->cells[column];
    return "";
}
