/* The fastest plans that fit. */
#pragma once

#include "import/cases.h"
#include "study/run.h"

/* The plan settings of the fastest plan that fits, as one case to lay over `scenario`; settings
 * that the user gave stay as they are. The result has no case if nothing fits. */
RyCases *ry_search_fastest(const RyScenario *scenario, const RyWorkers *workers, GError **error);
