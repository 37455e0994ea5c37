/* Planes: copies of a fabric of tiers, each with an equal part of every NIC's rate. Traffic picks
 * its plane at the NIC, and cannot change it on the way. */
#pragma once

#include "hardware/network.h"

/* Sprayed planes carry equal loads until a fault names one, so they are simulated as 1. */
guint ry_planes_count_apart(const RyTopology *topology);

/* Takes "leaf0.3/plane1" apart. "plane1" leaves an empty name, and a name without a plane gives
 * RY_NONE, which means all. */
char *ry_planes_split_name(const RyTopology *topology, const char *name, guint *plane);

/* Fills in the share of a connection that each plane takes. Spray adapts, and gives a plane as much
 * as is left of the weakest link on its path; hashing knows only whether a plane works. FALSE if
 * none does. */
gboolean ry_planes_share(const RyNetwork *network, guint from_port, guint to_port, double *shares);
