/* The optimizer's update of a rank's weights: its kernels, its traffic and its working memory. */
#pragma once

#include "workload/work.h"

/* For a rank whose resident bytes are counted. */
RyOptimizerWork ry_update_of(const RyWork *work, const RyRankWork *rank);

/* Whether software.weight-remainders spares it an fp32 copy of the gradients. */
gboolean ry_can_spare_widening(const RyWork *work);

/* What software.flat-gradients is for. */
gboolean ry_can_flatten_gradients(const RyWork *work);
