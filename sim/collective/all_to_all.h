/* The footprint of an all-to-all in time linear in its members.
 *
 * Under spray, the half of a route next to one end depends only on the other end's rail and on the
 * tier where the two meet. So each member counts its peers by rail and tier, from prefix sums over
 * the members in the order of their GPUs, and loads each half-route once. */
#pragma once

#include "collective/footprint.h"

/* Whether routes on this network are as that needs. If not, each connection must be routed. */
gboolean ry_all_to_all_is_regular(const RyNetwork *network);

/* Member i sends sends[i] * receives[j] to member j. */
void ry_all_to_all_lay(RyFootprint *footprint, const double *sends, const double *receives);
