/* The legal values nearest to one that a user gave, for messages. */
#pragma once

#include "base/units.h"

/* "992 or 1024": the multiples of `unit` on either side of `value`. */
RyText ry_nearest_multiples(guint64 value, guint64 unit);

/* "4 or 8": the divisors of `whole` on either side of `value`. */
RyText ry_nearest_divisors(guint64 value, guint64 whole);
