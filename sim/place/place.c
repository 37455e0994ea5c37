#include "place/place.h"

#include <math.h>

#include "place/packing.h"

static const RyEffort FREE_EFFORT = {.seconds = 3, .least = 2, .refines = TRUE};
static const RyEffort UNFRAGMENTED_EFFORT = {.seconds = 0.6, .least = 2};

/* The share of the progress bar that the search of the free nodes takes. */
#define SEARCH_SHARE 0.8

/* The work is two pairs of tasks, and those of a pair run at once. */
enum { MAIN_TASK, SIDE_TASK, TASKS };

typedef struct {
    RyPlacing *placing;
    const RyWorkers *workers;
    RyWorkers quiet; /* the same, but reporting no progress */
    RyRunOptions in_full;
    RyEffortSpent spent[TASKS];
} Work;

static void report_search(double done, gpointer progress)
{
    ry_progress_report(progress, SEARCH_SHARE * done);
}

/* The job's own policy and order, on the nodes as they were listed. The aligned policy takes as
 * many as it needs. */
static void run_baseline(const Work *work)
{
    RyPlacing *placing = work->placing;
    const RyPlaceProblem *problem = placing->problem;
    RyPlaced *first = &placing->first_free;
    *first = (RyPlaced){g_array_copy(problem->free), problem->job->plan.order_text,
                        problem->job->placement->request.policy, INFINITY};
    if (first->policy != RY_POLICY_ALIGNED)
        g_array_set_size(first->nodes, problem->needed);
    placing->baseline = ry_place_run(problem, first, &work->in_full, &placing->baseline_error);
    if (placing->baseline)
        first->step_s = ry_placing_result(placing, placing->baseline)->step_s;
}

/* The baseline folds badly and can take as long as the search, so the two run side by side. */
static gboolean search_or_run_baseline(guint task, gpointer data, GError **error)
{
    Work *work = data;
    const RyPlaceProblem *problem = work->placing->problem;
    if (task == SIDE_TASK) {
        run_baseline(work);
        return TRUE;
    }
    RyWorkers watched = work->quiet;
    watched.progress.report = report_search;
    watched.progress.data = (gpointer)&work->workers->progress;
    return ry_place_search(&work->placing->chosen, &work->placing->fastest, problem, problem->free,
                           FREE_EFFORT, &watched, &work->spent[task], error);
}

/* The first free nodes stay unless another placement is faster. A tie is enough where they have
 * faults, another policy or an order that cannot launch. */
static void keep_the_better(RyPlacing *placing)
{
    const RyPlaced *first = &placing->first_free;
    RyPlaced *chosen = &placing->chosen;
    gboolean launches = FALSE;
    for (guint i = 0; i < placing->problem->layouts->len; i++)
        launches |= g_str_equal(((const RyNodeLayout *)placing->problem->layouts->pdata[i])->order,
                                first->order);
    gboolean is_plain = launches && first->policy == chosen->policy;
    for (guint i = 0; i < first->nodes->len; i++)
        is_plain &= placing->problem->locality->health[g_array_index(first->nodes, guint, i)] == 1;
    if (!is_plain && chosen->step_s > first->step_s) {
        ry_placed_clear(chosen);
        *chosen = ry_placed_copy(&placing->fastest);
    }
    if (chosen->step_s < first->step_s || (chosen->step_s == first->step_s && !is_plain))
        return;
    placing->is_unlaunchable = !launches;
    ry_placed_clear(chosen);
    *chosen = ry_placed_copy(first);
}

static gboolean find_mends(Work *work, RyEffortSpent *spent, GError **error)
{
    RyPlacing *placing = work->placing;
    const RyPlaceProblem *problem = placing->problem;
    RyPlaced *unfragmented = &placing->unfragmented;
    if (problem->busy->len > 0) {
        g_autoptr(GArray) all = g_array_copy(problem->free);
        ry_pool_sort(all, problem->locality);
        g_array_append_vals(all, problem->busy->data, problem->busy->len);
        ry_place_search(unfragmented, NULL, problem, all, UNFRAGMENTED_EFFORT, &work->quiet, spent,
                        NULL);
    }
    if (!unfragmented->nodes || unfragmented->step_s >= placing->chosen.step_s) {
        ry_placed_clear(unfragmented);
        *unfragmented = ry_placed_copy(&placing->chosen);
    }
    placing->mends =
        ry_mends_new(problem, placing->chosen.step_s, unfragmented, &work->quiet, spent, error);
    return placing->mends != NULL;
}

static gboolean run_chosen_or_find_mends(guint task, gpointer data, GError **error)
{
    Work *work = data;
    RyPlacing *placing = work->placing;
    if (task == SIDE_TASK)
        return find_mends(work, &work->spent[task], error);
    placing->run = placing->chosen.nodes == placing->first_free.nodes
                       ? placing->baseline
                       : ry_place_run(placing->problem, &placing->chosen, &work->in_full, error);
    return placing->run != NULL;
}

RyPlacing *ry_placing_new(const RyScenario *scenario, const RyPlaceOptions *options,
                          const RyWorkers *workers, GError **error)
{
    g_autoptr(RyPlacing) placing = g_new0(RyPlacing, 1);
    ry_progress_report(&workers->progress, 0);
    placing->problem =
        ry_place_problem_new(scenario, options->free_list, &workers->progress, error);
    if (!placing->problem)
        return NULL;
    RyProgress quiet = {.cancellable = workers->progress.cancellable};
    Work work = {
        placing,
        workers,
        {workers->threads, quiet},
        .in_full = {RY_DETAIL_RESULTS, quiet, .maps_links = options->maps_links,
                    .least_nodes = options->maps_links ? placing->problem->locality->nodes : 0}};
    if (!ry_parallel_try(&work.quiet, TASKS, search_or_run_baseline, &work, error))
        return NULL;
    keep_the_better(placing);
    ry_progress_report(&workers->progress, SEARCH_SHARE);
    if (!ry_parallel_try(&work.quiet, options->wants_mends ? TASKS : 1, run_chosen_or_find_mends,
                         &work, error))
        return NULL;
    const RyJob *job = ry_placing_result(placing, placing->run)->job;
    g_auto(RyJobNodes) nodes = ry_placement_nodes(job->placement, job->topology);
    placing->nodes = g_array_ref(nodes.numbers);
    placing->simulated = 1 + work.spent[MAIN_TASK].simulated + work.spent[SIDE_TASK].simulated;
    ry_progress_report(&workers->progress, 1);
    return g_steal_pointer(&placing);
}

void ry_placing_free(RyPlacing *placing)
{
    if (placing->run != placing->baseline)
        g_clear_pointer(&placing->run, ry_run_free);
    g_clear_pointer(&placing->baseline, ry_run_free);
    g_clear_error(&placing->baseline_error);
    g_clear_pointer(&placing->nodes, g_array_unref);
    g_clear_pointer(&placing->mends, g_array_unref);
    ry_placed_clear(&placing->chosen);
    ry_placed_clear(&placing->first_free);
    ry_placed_clear(&placing->unfragmented);
    ry_placed_clear(&placing->fastest);
    g_clear_pointer(&placing->problem, ry_place_problem_free);
    g_free(placing);
}
