/* What the groups of one kind in one stage take from each other, on links that they share.
 *
 * Groups that drift apart may take turns on a link, so this bounds a message's time only where they
 * cannot: on a sound, sprayed fabric of tiers, where every group sits as every other does. */
#pragma once

#include "collective/tuner.h"
#include "placement/placement.h"

typedef struct RyContention RyContention;

/* NULL where groups never share a link, or may drift apart. `network` is borrowed. */
RyContention *ry_contention_new(RyNetwork *network);
void ry_contention_free(RyContention *contention);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RyContention, ry_contention_free)

/* Whether every group of the plan sits as every other of its kind does. */
gboolean ry_contention_is_even(const RyContention *contention, const RyPlan *plan,
                               const RyPlacement *placement);

/* The seconds that each wire byte of a message takes on the busiest link, when all the stage's
 * groups of that kind send it at once. Any thread may call this. */
double ry_contention_s_per_byte(RyContention *contention, const RyGroups *groups,
                                const RyRouter *router, RySlot kind, const RyChoice *choice);
