#include "search/result.h"

#include <math.h>

#include "base/numbers.h"
#include "search/customary.h"
#include "search/values.h"

enum { OUTSIDE_EFFORT = 50 }; /* spent on plans that cannot launch; see RyQuery */

static int by_time(gconstpointer a, gconstpointer b)
{
    const RyTried *first = *(const RyTried *const *)a;
    const RyTried *second = *(const RyTried *const *)b;
    double lead = first->step_s != second->step_s ? first->step_s - second->step_s
                                                  : first->peak_bytes - second->peak_bytes;
    return ry_compare_reals(lead, 0);
}

static void search_budgets(RySearchResult *result, double winner_bytes)
{
    guint budgets = result->request.budgets;
    RyQuery exact = {result->found.standings.query.filter, .count = 1};
    for (guint i = budgets; i > 0; i--) {
        if (ry_search_must_stop(result->search))
            break;
        exact.filter.most_peak = winner_bytes * i / (budgets + 1);
        g_auto(RyFound) found = ry_search_best(result->search, exact, NULL);
        result->found.was_stopped |= found.was_stopped;
    }
}

static void list_frontier(RySearchResult *result)
{
    g_autoptr(GPtrArray) sorted = g_ptr_array_new();
    g_ptr_array_extend(sorted, result->search->tried, NULL, NULL);
    g_ptr_array_sort(sorted, by_time);
    double least = INFINITY;
    for (guint i = 0; i < sorted->len; i++) {
        RyTried *tried = sorted->pdata[i];
        if (tried->peak_bytes < least &&
            (result->found.standings.query.filter.any_plan || !tried->is_ruled_out)) {
            g_ptr_array_add(result->frontier, tried);
            least = tried->peak_bytes;
        }
    }
}

/* Searching every plan again would double the time, so this keeps the winner's layers, and
 * tries only the most promising pipelines. */
static void look_outside(RySearchResult *result, const RyTried *winner, gboolean launches)
{
    RySearch *search = result->search;
    if (result->found.standings.query.filter.any_plan || !launches ||
        search->space->job->framework.id == RY_ANY_FRAMEWORK)
        return;
    RyBranch root = ry_tree_branch_above(&search->tree, &winner->point, RY_LEVEL_SAVINGS);
    RyKnob counting = ry_values_counting_layers(search->space, &root.point);
    if (counting < RY_KNOBS)
        root.point.of[counting] = 1;
    RyQuery query = {{.any_plan = TRUE},
                     RY_USUAL_GAP,
                     1,
                     .to_beat_s = winner->step_s * (1 - RY_OUTSIDE_GAIN),
                     .most_effort = OUTSIDE_EFFORT};
    g_auto(RyFound) found = ry_search_best(search, query, &root);
    const RyTried *best = ry_found_winner(&found);
    result->looked_outside = !found.was_stopped;
    result->outside = best && best->is_ruled_out ? ry_search_try(search, &best->point) : NULL;
}

/* Each of these takes time, and none is begun once that is up. */
static void add_comparisons(RySearchResult *result)
{
    RySearch *search = result->search;
    RyStandings *standings = &result->found.standings;
    RyTried winner = *ry_found_winner(&result->found);
    RyCustomary customary = {search, standings->query.filter.any_plan, winner.point};
    if (!ry_search_must_stop(search))
        result->rule_of_thumb = ry_customary_rule_of_thumb(&customary);
    ry_customary_try_leaner(&customary);
    search_budgets(result, winner.peak_bytes);
    const RyTried *again = ry_search_try(search, &winner.point);
    look_outside(result, &winner, again && again->run->jobs->refusals->len == 0);
    /* Any of those may have come upon a better plan, within the gap. One that only wins a tie must
     * not widen it past what was asked. */
    double least_s = winner.step_s * (1 - result->found.gap);
    g_auto(RyStandings) later = ry_standings_new(standings->query);
    ry_standings_update(&later, search->tried);
    double gap = MAX(1 - least_s / ((const RyTried *)later.best->pdata[0])->step_s, 0);
    if (gap <= MAX(result->found.gap, standings->query.gap) + RY_LEAST_GAP)
        ry_standings_update(standings, search->tried);
    const RyTried *best = ry_found_winner(&result->found);
    result->found.gap = best->step_s != winner.step_s ? gap : result->found.gap;
    result->batch = ry_nearby_batch_try(search, standings->query, best->step_s);
    result->found.was_stopped |= ry_search_must_stop(search);
}

RySearchResult *ry_search_result_new(const RyScenario *scenario, RySearchRequest request,
                                     const RyWorkers *workers, GError **error)
{
    gint64 started_us = g_get_monotonic_time();
    RySearch *search = ry_search_new(scenario, workers, error);
    if (!search)
        return NULL;
    if (request.time_limit_s > 0)
        search->deadline_us = started_us + (gint64)(request.time_limit_s * G_USEC_PER_SEC);
    g_autoptr(RySearchResult) result = g_new(RySearchResult, 1);
    *result = (RySearchResult){search, request, .frontier = g_ptr_array_new()};
    if (!ry_space_insist(search->space, request.reopened, error) ||
        !ry_search_find(search, request.query, &result->found, error))
        return NULL;
    g_autoptr(RySpace) own = request.before ? ry_space_new(request.before, NULL) : NULL;
    if (own)
        ry_search_challenge(search, &own->start, &result->found);
    if (ry_found_winner(&result->found))
        add_comparisons(result);
    const RyStandings *standings = &result->found.standings;
    for (guint i = 0; i < standings->best->len; i++)
        ry_search_try(search, &((const RyTried *)standings->best->pdata[i])->point);
    if (standings->safer)
        ry_search_try(search, &standings->safer->point);
    list_frontier(result);
    return ry_progress_check(&search->workers.progress, error) ? g_steal_pointer(&result) : NULL;
}

void ry_search_result_free(RySearchResult *result)
{
    g_ptr_array_unref(result->frontier);
    ry_found_clear(&result->found);
    ry_search_free(result->search);
    g_free(result);
}
