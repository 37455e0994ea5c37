/* The cross-entropy loss, whose kernels differ sixfold in the bytes that they move. */
#pragma once

#include "workload/block.h"

/* For so many tokens, which have so many logits in all on this rank. */
void ry_loss_write(RyBlock *block, double tokens, double logits);
