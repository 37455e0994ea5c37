/* A placing's reports. docs/place-reference.md describes every key. */
#pragma once

#include "place/place.h"
#include "render/json.h"
#include "render/text.h"
#include "run/report/page.h"

JsonObject *ry_placing_json(const RyPlacing *placing);
void ry_placing_text(const RyPlacing *placing, const RyTerminal *terminal, GString *out);

/* A line for the chosen nodes, and one for the first free. */
void ry_placing_csv(const RyPlacing *placing, GString *out);

/* `document` is its JSON, and its runs have their links' loads. */
void ry_placing_page(const RyPlacing *placing, JsonObject *document, const RyPage *blank);
