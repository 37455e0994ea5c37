/* The answer of a capacity study, in sentences. */
#pragma once

#include "capacity/capacity.h"

/* At least one sentence; the answer comes first, unless the study was stopped. */
GStrv ry_capacity_conclusion(const RyCapacity *capacity);

/* Those of all the jobs together; 0 if that is not known, since no option ran. */
double ry_capacity_tokens(const RyCapacity *capacity);

/* What tells a case from the others, apart from its size, as in "topology=dgx-h100"; may be "". */
char *ry_alternative_name(const RyAlternative *alternative);
