/* The fastest plans that fit, by branch and bound. Branches are taken lowest bound first, deeper
 * ones a little sooner, and a plan is simulated only if its bound leaves it a chance. Unless it is
 * stopped early, nothing depends on the clock or on the number of threads. */
#pragma once

#include "search/state.h"

typedef struct {
    RyStandings standings;
    double gap; /* no plan that was asked for takes less than 1 - gap of the winner's step */
    gboolean was_stopped;
} RyFound;

static inline void ry_found_clear(RyFound *found)
{
    ry_standings_clear(&found->standings);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RyFound, ry_found_clear)

/* NULL if nothing fits. */
static inline RyTried *ry_found_winner(const RyFound *found)
{
    return found->standings.best->len > 0 ? found->standings.best->pdata[0] : NULL;
}

/* Among the plans under `root`, or all if that is NULL, and those tried before. When it must stop,
 * it dives for a plan if it has none and the query has no time to beat. */
RyFound ry_search_best(RySearch *search, RyQuery query, const RyBranch *root);
