/* The gains from improving each resource (RyWhatIf), as JSON and as text. */
#pragma once

#include "render/json.h"
#include "render/text.h"
#include "review/what_if.h"

/* Adds `what_if`: the first job's gains to the run's document, and to each of its `jobs` their
 * own. */
void ry_what_if_json(JsonObject *document, const RySetup *setup, const GPtrArray *trials);

/* For CSV: an object whose `what_if` has those of every job. */
JsonObject *ry_what_if_rows(const RySetup *setup, const GPtrArray *trials);

void ry_what_if_text(const RyRun *run, const GPtrArray *trials, const RyTerminal *terminal,
                     GString *out);
