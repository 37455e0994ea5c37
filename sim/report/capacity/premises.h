/* What a capacity study assumes, in sentences. */
#pragma once

#include "study/capacity/capacity.h"

/* The figures are those of the leading option. Empty if no option ran. */
GStrv ry_capacity_premises(const RyCapacity *capacity);
