/* What the text reports share: the terminal's abilities, wrapping, bars and aligned tables. */
#pragma once

#include <glib.h>

typedef struct {
    guint width;
    gboolean unicode, colour;
} RyTerminal;

typedef enum {
    RY_PLAIN,
    RY_BOLD,
    RY_FAINT,
    RY_RED,
    RY_YELLOW,
    RY_GREEN,
    RY_BLUE,
    RY_CYAN,
    RY_MAGENTA
} RyInk;

void ry_text_ink(GString *out, const RyTerminal *terminal, RyInk ink, const char *text);

/* After a blank line. `remark` may be NULL. */
void ry_text_heading(GString *out, const RyTerminal *terminal, const char *title,
                     const char *remark);

/* Ends the line, of which `column` characters are already written; later lines start at `indent`.
 */
void ry_text_wrap(GString *out, const RyTerminal *terminal, guint column, guint indent,
                  const char *text);

/* Under a heading: indented, and its later lines more so. */
void ry_text_paragraph(GString *out, const RyTerminal *terminal, const char *format, ...)
    G_GNUC_PRINTF(3, 4);

/* A word as a shell must be given it: in quotes, unless it needs none. */
char *ry_shell_word(const char *word);

/* "--set PATH=VALUE", quoted for a shell where it must be. */
char *ry_text_set_option(const char *path, const char *value);

/* An indented line of those for each RyAssignment, unwrapped so that it can be pasted. */
void ry_text_settings(GString *out, const GArray *settings);

/* A bar of `share` of `cells`, with no padding after it. */
void ry_text_bar(GString *out, const RyTerminal *terminal, RyInk ink, double share, guint cells);

/* Cells are added row by row. Each letter of `alignment`, l or r, is a column. */
typedef struct {
    char *alignment;
    GPtrArray *cells;
} RyTable;

RyTable ry_table_new(const char *alignment);
void ry_table_clear(RyTable *table);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RyTable, ry_table_clear)

/* Tabs in the format separate cells. */
void ry_table_add(RyTable *table, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* One cell, whatever it holds. */
void ry_table_add_cell(RyTable *table, const char *text);
void ry_table_append(const RyTable *table, guint indent, GString *out);
