/* Applies a topology's link and switch faults to its network. */
#pragma once

#include "hardware/network.h"

/* Refuses a fault that names something the network lacks. */
gboolean ry_damage_apply(RyNetwork *network, GError **error);
