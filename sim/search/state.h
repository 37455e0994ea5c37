/* A search under way: its space, its limits, and the plans that it has simulated. */
#pragma once

#include "search/standings.h"

typedef struct {
    RySpace *space;
    RyTree tree;
    RyWorkers workers;
    gint64 deadline_us;      /* on the monotonic clock; 0 for none */
    GPtrArray *tried;        /* RyTried, in order */
    guint64 bounded;         /* branches that were given a bound */
    const RyPoint *fallback; /* a plan that fits, for a search that must stop with none; or NULL */
    GError *refusal;         /* of the first plan that could not be simulated */
} RySearch;

/* `workers` may be NULL, for this thread alone. */
RySearch *ry_search_new(const RyScenario *scenario, const RyWorkers *workers, GError **error);
void ry_search_free(RySearch *search);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RySearch, ry_search_free)

/* Whether its time is up, or its user has asked for the best so far. */
gboolean ry_search_must_stop(const RySearch *search);

/* Keeps no record of it. Any thread may call this. */
RyRun *ry_search_simulate(const RySearch *search, const RyPoint *point, GCancellable *cancellable,
                          GError **error);

/* NULL if the point has not been simulated. */
RyTried *ry_search_recall(const RySearch *search, const RyPoint *point);

/* Takes `run`. */
RyTried *ry_search_record(RySearch *search, const RyPoint *point, RyRun *run);

/* Simulates a legal point that fits, unless it has a run. NULL if it is past a size limit. */
RyTried *ry_search_try(RySearch *search, const RyPoint *point);
