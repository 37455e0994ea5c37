/* Whether a space has any plan at all, found by a dive that simulates nothing. Where memory is
 * short or a setting is illegal, bounds rule out little, and a search would walk most of the tree
 * to learn that. So this takes only the choices that need least memory and break fewest rules. */
#pragma once

#include "search/state.h"

typedef enum { RY_PROBE_FOUND, RY_PROBE_NONE, RY_PROBE_STOPPED } RyProbe;

/* `point` receives what it finds. With none, `obstacle` receives the rule that is broken furthest
 * down the tree, if any is. Both may be NULL. */
RyProbe ry_probe(const RySearch *search, RyFilter filter, RyPoint *point, GError **obstacle);
