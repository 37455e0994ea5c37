/* Folding: a smaller system that behaves exactly as the given one does.
 *
 * Ranks, groups and links that colour refinement cannot tell apart do the same thing at the same
 * time, because the max-min allocation is unique. So one of each class is kept. A class of groups
 * weighs on a class of links with the total that all its groups put on any one of those links. */
#pragma once

#include "engine/system.h"

/* The result borrows the same programs. `rank_classes`, if not NULL, receives the folded rank that
 * stands for each of the given ones. */
RySystem *ry_fold(const RySystem *system, guint32 **rank_classes);
