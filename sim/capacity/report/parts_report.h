/* A fabric's parts list, for programs and for people. */
#pragma once

#include "capacity/parts_list.h"
#include "render/json.h"
#include "render/text.h"

/* Adds `parts`, with the count, unit price and price of each kind of item. */
void ry_parts_json(JsonObject *parent, const RyPartsList *list);

/* A table of the items that there are any of. */
void ry_parts_text(const RyPartsList *list, guint indent, GString *out);
