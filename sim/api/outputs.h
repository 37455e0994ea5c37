/* The files that a command writes. Each is claimed before any work, and refused if it is an input
 * or another output under any name, or cannot be written. All are written, each atomically, once
 * the work has succeeded.
 */
#pragma once

#include "api/call.h"
#include "run/report/page.h"

/* Claims the files that the request's options name. */
gboolean ry_outputs_claim_options(RyCall *call, GError **error);

/* Claims more `paths` (ending with NULL), which the command derives from `option`. */
gboolean ry_outputs_claim(RyCall *call, const char *option, const char *const *paths,
                          GError **error);

/* These add to the call's inputs, and check the outputs against all of those: the files that the
 * command line's assignments and the cases (which may be NULL) name, and those behind a scenario
 * from formats/loader.h. */
gboolean ry_outputs_check_cases(RyCall *call, const RyCases *cases, GError **error);
gboolean ry_outputs_check_scenario(RyCall *call, const RyScenario *scenario, GError **error);

/* Where to put what a claimed file is to hold. With no `path` it is the reply's output. */
GString *ry_outputs_content(RyCall *call, const char *path);

/* Writes those that have content. */
gboolean ry_outputs_write(const RyCall *call, GError **error);

/* The page of --html, which must have been given. */
RyPage ry_call_blank_page(RyCall *call);

/* Makes the page, if --html was given. `run`, which may be NULL, adds a timeline and the fabric,
 * and should have RY_DETAIL_TRACE. */
void ry_call_page(RyCall *call, JsonObject *document, const RyRun *run);
