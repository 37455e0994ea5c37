/* A table of cases. Its columns are settings, measurements and labels (column.h), and an empty cell
 * sets nothing. */
#pragma once

#include "scenario/cases.h"

/* Adds a case for each row but those of totals, and the table's notes. */
gboolean ry_case_table_read(RyCases *cases, const char *name, const char *text, GError **error);
