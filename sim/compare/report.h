/* A comparison's reports: the conclusion, the runs side by side, and what explains the difference.
 */
#pragma once

#include "compare/comparison.h"
#include "render/json.h"
#include "render/text.h"
#include "run/report/page.h"

JsonObject *ry_comparison_json(const RyComparison *comparison);
void ry_comparison_text(const RyComparison *comparison, const RyTerminal *terminal, GString *out);

/* `document` is its JSON. */
void ry_comparison_page(const RyComparison *comparison, JsonObject *document, const RyPage *blank);
