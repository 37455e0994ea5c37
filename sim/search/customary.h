/* Plans that people would try by habit, which a search for speed alone would not simulate. */
#pragma once

#include "search/state.h"

typedef struct {
    RySearch *search;
    gboolean any_plan; /* even one that its framework does not launch */
    RyPoint winner;
} RyCustomary;

/* NULL if no such plan fits. */
const RyTried *ry_customary_rule_of_thumb(const RyCustomary *c);

/* The plan that has these values for the open knobs, in the first order of ranks that launches. */
const RyTried *ry_customary_as_in(const RyCustomary *c, const RyPoint *values);

/* Adds the winner, with less and less memory, to the plans that the search has tried. */
void ry_customary_try_leaner(const RyCustomary *c);
