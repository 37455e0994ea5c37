/* Writes a scenario, or one part of it, as XML that reads back the same. */
#pragma once

#include "scenario/scenario.h"

/* `root` is the scenario, topology, workload, GPU or software element. Only values from `least` or
 * a stronger source are written, and outside the model no default that follows other settings.
 * `comment` may be NULL. */
void ry_emit_xml(const RyScenario *scenario, RyElementKind root, RySource least,
                 const char *comment, GString *out);
