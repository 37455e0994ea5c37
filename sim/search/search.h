/* A whole search: makes sure that some plan is legal and fits, and then explores the tree. */
#pragma once

#include "search/explorer.h"

#define RY_USUAL_GAP 0.05

/* As ry_search_best, from the root. If no plan that launches is legal, it waives the rules that the
 * given settings break, and then all. If nothing fits, it tries offload. If no plan is legal at
 * all, it refuses with the rule that the most promising ones break. */
gboolean ry_search_find(RySearch *search, RyQuery query, RyFound *found, GError **error);

/* Tries the plan that has these values for the open knobs, and lets it win if it is faster. Within
 * the gap, a winner could otherwise be slower than the plan that the user began with. */
void ry_search_challenge(RySearch *search, const RyPoint *values, RyFound *found);
