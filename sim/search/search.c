#include "search/search.h"

#include "base/error.h"
#include "search/customary.h"
#include "search/probe.h"

static gboolean refuse_illegal(GError *obstacle, GError **error)
{
    if (obstacle)
        g_propagate_prefixed_error(error, obstacle, "no plan is legal with the settings given: ");
    else
        ry_refuse(error,
                  "no plan is legal with the settings given; reopen one with the value auto");
    return FALSE;
}

/* Widens the search until a plan is legal, whatever its memory. */
static gboolean find_legal(RySearch *search, RyFilter *filter, GError **error)
{
    for (;;) {
        GError *obstacle = NULL;
        if (ry_probe(search, (RyFilter){filter->any_plan, .any_size = TRUE}, NULL, &obstacle) !=
            RY_PROBE_NONE)
            return TRUE;
        if (filter->any_plan)
            return refuse_illegal(obstacle, error);
        g_clear_error(&obstacle);
        filter->any_plan = search->space->waives_given;
        search->space->waives_given = TRUE;
    }
}

void ry_search_challenge(RySearch *search, const RyPoint *values, RyFound *found)
{
    const RyTried *winner = ry_found_winner(found);
    if (!winner || ry_search_must_stop(search))
        return;
    RyCustomary customary = {search, found->standings.query.filter.any_plan, winner->point};
    const RyTried *rival = ry_customary_as_in(&customary, values);
    if (!rival || rival->step_s >= winner->step_s)
        return;
    double least_s = winner->step_s * (1 - found->gap);
    ry_standings_update(&found->standings, search->tried);
    found->gap = MAX(1 - least_s / ry_found_winner(found)->step_s, 0);
}

gboolean ry_search_find(RySearch *search, RyQuery query, RyFound *found, GError **error)
{
    RyPoint point;
    query.polishes = TRUE;
    if (!find_legal(search, &query.filter, error))
        return FALSE;
    RyProbe probe = ry_probe(search, query.filter, &point, NULL);
    if (probe == RY_PROBE_NONE && !search->space->offloads) {
        search->space->offloads = TRUE;
        probe = ry_probe(search, query.filter, &point, NULL);
    }
    search->fallback = probe == RY_PROBE_FOUND ? &point : NULL;
    *found = probe == RY_PROBE_FOUND
                 ? ry_search_best(search, query, NULL)
                 : (RyFound){ry_standings_new(query), .was_stopped = probe == RY_PROBE_STOPPED};
    search->fallback = NULL;
    ry_search_challenge(search, &search->space->start, found);
    if (!ry_progress_check(&search->workers.progress, error))
        return FALSE;
    if (ry_found_winner(found) || !search->refusal)
        return TRUE;
    g_propagate_error(error, g_steal_pointer(&search->refusal));
    return FALSE;
}
