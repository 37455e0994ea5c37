/* Settings that a launch script's flags cannot say, each in a comment of its own:
 *
 *     # railyard: placement.policy=aligned
 */
#pragma once

#include "formats/importer.h"

/* Whether a remark may give the element's settings, as it may a model's where no flags do. The
 * cluster is no part of a script. */
gboolean ry_remark_can_hold(RyElementKind kind);

/* The line for a setting's value, without its end. */
char *ry_remark_new(const RyScenario *settings, RySetting setting);
char *ry_remark_of_text(RySetting setting, const char *value);

/* Puts the text's remarks in the import's scenario. Returns what the user gave laid over them, for
 * the importer to take as given. */
RyScenario *ry_remarks_read(RyImport *import, GError **error);
