/* Joins passes of work, which each report from 0 to 1, into progress that never falls.
 *
 * How many passes there will be need not be known, since each takes a share of what is left. A
 * pass has ended when it reports 1, or when the next reports less than it did. */
#pragma once

#include "base/parallel.h"

typedef struct {
    RyProgress whole;
    double share;   /* of what is left, for each pass */
    double before;  /* of the whole, when this pass began */
    double of_pass; /* as last reported */
} RyPasses;

/* What the passes report to, for as long as `passes` lasts. At first a pass takes all that is left.
 */
RyProgress ry_passes_join(RyPasses *passes, RyProgress whole);

/* From now on, each pass takes this share of what is left. */
void ry_passes_expect(RyPasses *passes, double share);
