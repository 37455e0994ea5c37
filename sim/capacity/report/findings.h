/* What a reader should know before relying on an option. */
#pragma once

#include "capacity/capacity.h"

/* RyFinding: those of the option's search and of its run, and of its power, ports and prices. It
 * has a run. */
GArray *ry_option_findings_new(const RyCapacity *capacity, const RyOption *option);

/* ", which is late" or the like; "" without a deadline. */
const char *ry_timeliness_text(const RyCapacity *capacity, const RyOption *option);

/* What another batch would gain, in a sentence. The study must have an `other_batch`. */
char *ry_other_batch_text(const RyCapacity *capacity);

/* A sentence, if the study compares kinds of GPU at one price; otherwise NULL. */
char *ry_one_price_text(const RyCapacity *capacity);
