/* A sweep's document, written a row at a time. docs/sweep.md describes its keys. */
#pragma once

#include <stdio.h>

#include "run/report/page.h"
#include "sweep/sweep.h"

gboolean ry_sweep_print_json(const RySweep *sweep, FILE *stream, GError **error);
gboolean ry_sweep_print_csv(const RySweep *sweep, FILE *stream, GError **error);

gboolean ry_sweep_page(const RySweep *sweep, const RyPage *blank, GError **error);
