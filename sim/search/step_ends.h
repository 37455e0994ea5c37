/* What a step must spend before and after a rank's passes: the optimizer, the pipeline's filling
 * and draining, and the weights and gradients that travel once a step. It rests on two things: a
 * chunk's first forward pass cannot end before its weights have come, and its gradients cannot
 * leave before its last backward pass. */
#pragma once

#include "search/block_costs.h"

typedef struct {
    double own_start_s, own_end_s; /* of the rank, whatever the others do */
    double gathers_s; /* between its start and its first pass, which wait for nothing else */
    double idle_s;    /* at both ends together, with its waits for the ranks before it */
    double port_s;    /* of its gathers and reductions, on its port to the network */
} RyRankEnds;

/* For one chunk, as it reaches a rank. */
typedef struct {
    double first_s; /* the earliest start of its first forward pass */
    double last_s;  /* from the end of its last backward pass to the end of the step */
} RyChunkEnds;

/* Call for each rank in turn. `ends` has an entry for each chunk, is zero before the first rank,
 * and is carried on to the next. */
RyRankEnds ry_rank_ends(const RyWork *work, RyBlockCosts *costs, guint rank,
                        const RyChunkCost *chunks, RyChunkEnds *ends);
