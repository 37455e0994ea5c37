#include "capacity/planner.h"

#include <math.h>

#include "base/numbers.h"
#include "capacity/words.h"
#include "search/report/notes.h"

/* A search that has a time to beat is only for advice, so it may give up. */
enum { ADVICE_EFFORT = 100 };

static void free_choice(gpointer data)
{
    RyChosenPlans *choice = data;
    g_clear_pointer(&choice->winner, ry_cases_free);
    g_clear_pointer(&choice->safer, ry_cases_free);
    g_array_unref(choice->findings);
    g_free(choice);
}

RyPlanner ry_planner_new(RyGoal goal, const RyWorkers *workers, guint cases)
{
    return (RyPlanner){goal, *workers,
                       g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_choice),
                       .cases = cases};
}

void ry_planner_clear(RyPlanner *planner)
{
    g_hash_table_unref(planner->choices);
    g_free(planner->key);
}

gboolean ry_planner_must_stop(const RyPlanner *planner)
{
    const RyProgress *progress = &planner->workers.progress;
    return !ry_progress_check(progress, NULL) || ry_progress_is_over(progress, 0);
}

typedef struct {
    RyPlanner *planner;
    RyOptionRequest request;
} Watch;

/* How many searches a case without a size needs is not known, so each counts for half of what is
 * left. */
static void report(double done, gpointer data)
{
    RyPlanner *planner = ((const Watch *)data)->planner;
    double of_case =
        planner->constraints.gpus ? done : 1 - ldexp(1 - done / 2, -(int)planner->searches);
    planner->reported = fmax(planner->reported, (planner->begun - 1 + of_case) / planner->cases);
    ry_progress_report(&planner->workers.progress, planner->reported);
}

static void describe(const char *state, gpointer data)
{
    const Watch *watch = data;
    const RyPlanner *planner = watch->planner;
    RyOptionRequest request = watch->request;
    g_autoptr(GString) text = g_string_new(NULL);
    if (request.global_batch)
        g_string_printf(text, "a batch of %s on ", RY_COUNT_TEXT(request.global_batch));
    else if (planner->cases > 1)
        g_string_printf(text, "option %u of %u, ", planner->begun, planner->cases);
    g_string_append_printf(text, "%s", ry_gpus_text(request.gpus).text);
    if (request.cap_w > 0)
        g_string_append_printf(text, " at %s", RY_POWER_TEXT(request.cap_w));
    g_string_append_printf(text, ", %s", state);
    planner->workers.progress.describe(text->str, planner->workers.progress.data);
}

static RyWorkers watched(Watch *watch)
{
    RyWorkers workers = watch->planner->workers;
    workers.progress.report = workers.progress.report ? report : NULL;
    workers.progress.describe = workers.progress.describe ? describe : NULL;
    workers.progress.data = watch;
    return workers;
}

/* Also gives the plan its run again, which the search's notes read. */
static RyCases *settings_of(RySearch *search, const RyTried *tried)
{
    if (!tried || !ry_search_try(search, &tried->point))
        return NULL;
    RyCases *cases = ry_cases_new();
    ry_space_add_case(search->space, &tried->point, cases);
    return cases;
}

static RyChosenPlans *search_for(const RyScenario *scenario, Watch *watch, GError **error)
{
    RyWorkers workers = watched(watch);
    g_autoptr(RySearch) search = ry_search_new(scenario, &workers, error);
    if (!search)
        return NULL;
    RyQuery query = {{.any_plan = watch->planner->goal.any_plan},
                     RY_USUAL_GAP,
                     .count = 1,
                     .to_beat_s = watch->request.to_beat_s};
    query.wants_safer = query.to_beat_s == 0;
    query.most_effort = query.to_beat_s > 0 ? ADVICE_EFFORT : 0;
    g_auto(RyFound) found = {0};
    if (query.to_beat_s > 0)
        found = ry_search_best(search, query, NULL);
    else if (!ry_search_find(search, query, &found, error))
        return NULL;
    RyChosenPlans choice = {.winner = settings_of(search, ry_found_winner(&found)),
                            .safer = settings_of(search, found.standings.safer)};
    choice.findings =
        ry_progress_check(&workers.progress, NULL)
            ? ry_search_notes_new(&(RySearchResult){search, {.query = query}, .found = found})
            : ry_findings_new();
    return g_memdup2(&choice, sizeof choice);
}

const RyChosenPlans *ry_planner_choose(RyPlanner *planner, const RyScenario *scenario,
                                       RyOptionRequest request, GError **error)
{
    g_autofree char *key =
        g_strdup_printf("%u %" G_GUINT64_FORMAT " %a %a %s", request.gpus, request.global_batch,
                        request.to_beat_s, request.cap_w, planner->key);
    RyChosenPlans *choice = g_hash_table_lookup(planner->choices, key);
    if (choice)
        return choice;
    choice = search_for(scenario, &(Watch){planner, request}, error);
    if (!choice)
        return NULL;
    planner->searches += choice->winner != NULL;
    g_hash_table_insert(planner->choices, g_steal_pointer(&key), choice);
    return choice;
}
