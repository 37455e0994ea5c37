#include "formats/table/case_table.h"

#include <string.h>

#include "base/error.h"
#include "formats/table/column.h"
#include "formats/table/decimals.h"
#include "formats/table/sheet.h"

#define TOTALS "(grand |sub)?totals?|sum"

typedef struct {
    RyCases *cases;
    const RySheet *sheet;
    GArray *columns; /* RyColumn */
    RyDecimals decimals;
    gboolean has_noted_absence, has_noted_point; /* each is noted only where it is first seen */
} Reader;

static void clear_column(gpointer column)
{
    g_free(((RyColumn *)column)->name);
}

static RyColumn *column_at(const Reader *reader, guint index)
{
    return &g_array_index(reader->columns, RyColumn, index);
}

static gboolean read_heading(Reader *reader, guint index, GError **error)
{
    const char *heading = reader->sheet->header.cells[index];
    RyColumn *column = column_at(reader, index);
    if (!ry_column_read(column, heading, error))
        return FALSE;
    for (guint i = 0; *heading && i < index; i++)
        if (g_ascii_strcasecmp(column->name, column_at(reader, i)->name) == 0)
            return ry_refuse(error, "the column '%s' is there twice, as '%s' and '%s'; keep one",
                             column->name, reader->sheet->header.cells[i], heading);
    if (!g_str_equal(column->name, heading))
        g_string_append_printf(reader->cases->notes, "%s:%u: note: the column '%s' is read as %s\n",
                               reader->sheet->name, reader->sheet->header.line, heading,
                               column->name);
    for (guint i = 0; column->kind >= RY_COLUMN_QUANTITY && i < reader->sheet->rows->len; i++)
        ry_decimals_observe(&reader->decimals, ry_sheet_row(reader->sheet, i)->cells[index]);
    return TRUE;
}

static gboolean read_measurement(RyColumnKind kind, const char *text, RyCase *one, GError **error)
{
    double *value = kind == RY_COLUMN_STEP_TIME     ? &one->step_s
                    : kind == RY_COLUMN_PEAK_MEMORY ? &one->peak_gib
                                                    : &one->reserved_gib;
    if (!(kind == RY_COLUMN_STEP_TIME && ry_units_parse(RY_UNIT_TIME, text, value, NULL)) &&
        !ry_units_parse(RY_UNIT_NUMBER, text, value, error))
        return FALSE;
    return (*value >= 1e-9 && *value <= 1e9) ||
           ry_refuse(error,
                     "'%s' is out of range; give a value above zero, or leave the cell empty",
                     text);
}

/* Such as "n/a", "-", "OOM", or a spreadsheet's "#DIV/0!". */
static gboolean means_absent(const char *cell)
{
    return *cell == '#' ||
           (!g_ascii_isdigit(*cell) && !g_regex_match_simple("\\p{Nd}", cell, 0, 0));
}

static gboolean read_number(Reader *reader, const RyColumn *column, const char *cell, RyCase *one,
                            GError **error)
{
    gboolean is_measured = column->kind >= RY_COLUMN_STEP_TIME;
    if (is_measured && means_absent(cell)) {
        if (!reader->has_noted_absence)
            g_string_append_printf(reader->cases->notes,
                                   "%s: note: %s is '%.40s'; this and any other measurement "
                                   "that is not a number is taken as absent\n",
                                   one->origin, column->name, cell);
        reader->has_noted_absence = TRUE;
        return TRUE;
    }
    gboolean is_assumed = FALSE;
    g_autofree char *text = ry_decimals_read(&reader->decimals, cell,
                                             column->kind == RY_COLUMN_COUNT, &is_assumed, error);
    if (is_assumed && !reader->has_noted_point)
        g_string_append_printf(reader->cases->notes,
                               "%s: note: the point in '%.40s' is taken to mark decimals, "
                               "and not to group thousands\n",
                               one->origin, cell);
    reader->has_noted_point |= is_assumed;
    if (text && !is_measured)
        ry_cases_set(reader->cases, column->name, text);
    return text && (!is_measured || read_measurement(column->kind, text, one, error));
}

/* The words are those of any setting that is a flag. */
static gboolean read_fit(const char *cell, RyCase *one, GError **error)
{
    RyValue value = {0};
    if (*cell == '#' || g_str_equal(cell, "-") || g_ascii_strcasecmp(cell, "n/a") == 0)
        return TRUE;
    if (!ry_value_parse(RY_ENGINE_FOLD, cell, &value, error))
        return FALSE;
    one->fit = value.number != 0 ? RY_FITTED : RY_RAN_OUT_OF_MEMORY;
    return TRUE;
}

/* A file is looked for beside the table first. */
static char *beside(const RySheet *sheet, const char *name)
{
    g_autofree char *folder = g_path_get_dirname(sheet->name);
    g_autofree char *path = g_build_filename(folder, name, NULL);
    gboolean is_there = !g_path_is_absolute(name) && strchr(name, '.') &&
                        !g_str_equal(folder, ".") && g_file_test(path, G_FILE_TEST_IS_REGULAR);
    return is_there ? g_steal_pointer(&path) : g_strdup(name);
}

/* A spreadsheet's row of totals, by its first word. A run may well be labelled "average", so such
 * a row is a summary only if it sets nothing. */
static gboolean is_summary(const Reader *reader, const RySheetRow *row)
{
    const char *first = "";
    gboolean has_settings = FALSE;
    for (guint i = 0; row->cells[i]; i++) {
        RyColumnKind kind = column_at(reader, i)->kind;
        has_settings |= *first && *row->cells[i] && kind != RY_COLUMN_LABEL &&
                        kind != RY_COLUMN_FIT && kind < RY_COLUMN_STEP_TIME;
        first = *first ? first : row->cells[i];
    }
    return g_regex_match_simple(has_settings ? "^(" TOTALS "):?$"
                                             : "^(" TOTALS "|average|mean|median):?$",
                                first, G_REGEX_CASELESS | G_REGEX_RAW, 0);
}

static gboolean read_row(Reader *reader, const RySheetRow *row, GError **error)
{
    g_autofree char *origin = g_strdup_printf("%s:%u", reader->sheet->name, row->line);
    if (row != ry_sheet_row(reader->sheet, 0) && is_summary(reader, row)) {
        g_string_append_printf(reader->cases->notes,
                               "%s: note: this row sums up the others, so it is left out; if it is "
                               "a run, give it another label\n",
                               origin);
        return TRUE;
    }
    RyCase *one = ry_cases_add(reader->cases, origin);
    for (guint i = 0; row->cells[i]; i++) {
        const RyColumn *column = column_at(reader, i);
        const char *cell = row->cells[i];
        if (!*cell)
            continue;
        if (column->kind == RY_COLUMN_LABEL) {
            g_autofree char *unnamed = g_strdup_printf("column %u", i + 1);
            ry_cases_label(reader->cases, *column->name ? column->name : unnamed, cell);
        } else if (column->kind < RY_COLUMN_FIT) {
            g_autofree char *file =
                column->kind == RY_COLUMN_FILE_NAME ? beside(reader->sheet, cell) : NULL;
            ry_cases_set(reader->cases, column->name, file ? file : cell);
        } else if (column->kind == RY_COLUMN_FIT ? !read_fit(cell, one, error)
                                                 : !read_number(reader, column, cell, one, error)) {
            g_prefix_error(error, "%s: %s: ", origin, column->name);
            return FALSE;
        }
    }
    return TRUE;
}

gboolean ry_case_table_read(RyCases *cases, const char *name, const char *text, GError **error)
{
    g_autoptr(RySheet) sheet =
        ry_sheet_parse(name, text, ry_column_score, "label,plan.gpus,plan.tp", error);
    if (!sheet)
        return FALSE;
    g_autoptr(GArray) columns = g_array_new(FALSE, TRUE, sizeof(RyColumn));
    g_array_set_clear_func(columns, clear_column);
    g_array_set_size(columns, g_strv_length(sheet->header.cells));
    Reader reader = {
        .cases = cases, .sheet = sheet, .columns = columns, .decimals.separator = sheet->separator};
    for (guint i = 0; i < columns->len; i++) {
        if (!read_heading(&reader, i, error)) {
            g_prefix_error(error, "%s:%u: ", name, sheet->header.line);
            return FALSE;
        }
    }
    for (guint i = 0; i < sheet->rows->len; i++)
        if (!read_row(&reader, ry_sheet_row(sheet, i), error))
            return FALSE;
    return TRUE;
}
