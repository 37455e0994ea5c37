/* The scenarios and axes that a call names, each checked against its outputs. */
#pragma once

#include "api/call.h"

/* The scenario in a file or a bundled one (NULL for none), with the assignments laid over it. */
RyScenario *ry_call_scenario(RyCall *call, const char *name, GError **error);

/* The same without the assignments and without notes, for checking cases. Run them on its
 * ry_loader_template. `cases`, which may be NULL, also supply what another tool's file lacks. */
RyScenario *ry_call_base(RyCall *call, const char *name, const RyCases *cases, GError **error);

/* The same for the cases of a grid. */
RyScenario *ry_call_grid_base(RyCall *call, const char *name, const RyCases *axes, GError **error);

/* What --vary gives, as from ry_grid_axes. The assignments are laid over every case and would undo
 * it, so those of the same paths are dropped, with a note. */
RyCases *ry_call_axes(RyCall *call, GError **error);
