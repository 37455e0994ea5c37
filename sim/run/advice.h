/* The cheapest changes to a plan that would make it fit in memory, on the same GPUs and batch. */
#pragma once

#include "run/result.h"

/* A sentence or two. Each change that it offers has had its step written, and its memory and time
 * taken from that. The run must still have its network and the job's step. */
char *ry_advice_to_fit(const RyRun *run, const RyJobResult *result);
