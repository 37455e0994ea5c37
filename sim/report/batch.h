/* A table of runs, beside its measurements. `document` is the cases' series. */
#pragma once

#include "report/series_json.h"
#include "report/text.h"
#include "study/errors.h"

/* Adds `errors`, if any case has a measurement. */
void ry_batch_add_errors(JsonObject *document, const RyCases *cases);

void ry_batch_text(JsonObject *document, const RyCases *cases, const RyTerminal *terminal,
                   GString *out);
