/* What sweep and merge share. */
#pragma once

#include "cli.h"

/* Picks the best row, and prints the sweep in the format asked for. */
gboolean ry_cli_print_sweep(RyCli *cli, JsonObject *document, GError **error);
