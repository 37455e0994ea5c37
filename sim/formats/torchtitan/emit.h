/* A job as the script that launches it in torchtitan. */
#pragma once

#include "framework/framework.h"

/* `settings` are resolved, and are those that made `simulated`, whose plan is derived. What
 * torchtitan cannot run or be told is said in comments, and `comments` are whole lines to go with
 * them. */
gboolean ry_titan_emit(const RyScenario *settings, const RyPlannedJob *simulated,
                       const char *comments, GString *out, GError **error);
