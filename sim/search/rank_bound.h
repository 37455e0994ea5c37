/* A bound for a grid whose schedule and layout are still open, from what one pipeline rank is sure
 * to have: its even share of the layers, taking the least of them, with a microbatch under way for
 * each stage. Bytes that do not fit must be recomputed or offloaded, and that takes time. */
#pragma once

#include "search/block_costs.h"
#include "search/space.h"

typedef struct RyRankBound RyRankBound;

/* What the knobs that are still open may come to. */
typedef struct {
    RyPassModes modes;
    gboolean may_turn; /* chunks may go back up the ranks, and not only round them */
    double most_peak;  /* bytes; 0 for whatever fits */
} RyOpenChoices;

/* `whole` is the model on a pipeline of one stage. It and the rest are borrowed. */
RyRankBound *ry_rank_bound_new(const RySpace *space, const RyWork *whole,
                               const RyMessageCosts *costs, RyOpenChoices choices);
void ry_rank_bound_free(RyRankBound *bound);

/* For a derived plan with the same layers as `whole`. INFINITY if it cannot fit. */
double ry_rank_bound_s(const RyRankBound *bound, const RyPlan *plan);
