/* All that `search` reports: the best plans, those to set beside them, and time against memory. */
#pragma once

#include "search/nearby_batch.h"

/* A plan that cannot launch is named if it saves this share of the step. */
#define RY_OUTSIDE_GAIN 0.02

typedef struct {
    RyQuery query;
    guint budgets;            /* smaller than the winner's peak, to search within as well */
    double time_limit_s;      /* 0 for none */
    guint reopened;           /* a bit for each knob that was given as auto */
    const RyScenario *before; /* those were unset; read only while the result is made, or NULL */
} RySearchRequest;

/* Each plan that is named here has its run, and each but the winner may be NULL. */
typedef struct {
    RySearch *search;
    RySearchRequest request;
    RyFound found;
    const RyTried *rule_of_thumb;
    gboolean looked_outside; /* of what its framework launches, near the winner; ... */
    const RyTried *outside;  /* ... and this is the faster plan that it found */
    RyNearbyBatch batch;
    GPtrArray *frontier; /* RyTried that no other beats on both counts, fastest first; no runs */
} RySearchResult;

/* Refuses if the settings that were given leave no legal plan. */
RySearchResult *ry_search_result_new(const RyScenario *scenario, RySearchRequest request,
                                     const RyWorkers *workers, GError **error);
void ry_search_result_free(RySearchResult *result);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RySearchResult, ry_search_result_free)

/* RyTried, the winner first; none if nothing fits. */
static inline const GPtrArray *ry_search_result_best(const RySearchResult *result)
{
    return result->found.standings.best;
}
