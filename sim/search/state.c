#include "search/state.h"

#include <string.h>

#include "formats/loader.h"
#include "run/recast_experts.h"
#include "search/values.h"

static void free_tried(gpointer tried)
{
    g_clear_pointer(&((RyTried *)tried)->run, ry_run_free);
    g_free(tried);
}

RySearch *ry_search_new(const RyScenario *scenario, const RyWorkers *workers, GError **error)
{
    g_autoptr(RySpace) space = ry_space_new(scenario, error);
    RyGrids *grids = space ? ry_grids_new(space, error) : NULL;
    if (!grids)
        return NULL;
    RySearch *search = g_new0(RySearch, 1);
    search->space = g_steal_pointer(&space);
    search->tree = (RyTree){search->space, grids};
    search->workers = workers ? *workers : (RyWorkers){.threads = 1};
    search->tried = g_ptr_array_new_with_free_func(free_tried);
    return search;
}

void ry_search_free(RySearch *search)
{
    g_clear_error(&search->refusal);
    g_ptr_array_unref(search->tried);
    ry_grids_free(search->tree.grids);
    ry_space_free(search->space);
    g_free(search);
}

gboolean ry_search_must_stop(const RySearch *search)
{
    return ry_progress_is_over(&search->workers.progress, search->deadline_us);
}

RyRun *ry_search_simulate(const RySearch *search, const RyPoint *point, GCancellable *cancellable,
                          GError **error)
{
    g_autoptr(RyCases) cases = ry_cases_new();
    ry_space_add_case(search->space, point, cases);
    g_autoptr(RyScenario) scenario =
        ry_loader_derive_case(search->space->scenario, ry_cases_at(cases, 0), NULL, error);
    RyRunOptions options = {.detail = RY_DETAIL_RESULTS, .progress.cancellable = cancellable};
    return scenario ? ry_run_new(scenario, &options, error) : NULL;
}

RyTried *ry_search_recall(const RySearch *search, const RyPoint *point)
{
    for (guint i = 0; i < search->tried->len; i++)
        if (memcmp(&((RyTried *)search->tried->pdata[i])->point, point, sizeof *point) == 0)
            return search->tried->pdata[i];
    return NULL;
}

RyTried *ry_search_record(RySearch *search, const RyPoint *point, RyRun *run)
{
    const RyJobResult *result = run->jobs;
    RyMemory memory = ry_result_with_recast_experts(result);
    RyTried *tried = g_new(RyTried, 1);
    *tried = (RyTried){*point,
                       result->step_s,
                       ry_result_peak_bytes(result),
                       ry_values_complexity(search->space, point, RY_KNOBS),
                       ry_job_is_tight(result->job, &memory),
                       ry_space_rules_out(search->space, &result->job->plan, RY_KNOBS),
                       run};
    g_ptr_array_add(search->tried, tried);
    return tried;
}

RyTried *ry_search_try(RySearch *search, const RyPoint *point)
{
    RyTried *tried = ry_search_recall(search, point);
    if (tried && tried->run)
        return tried;
    RyRun *run = ry_search_simulate(search, point, search->workers.progress.cancellable, NULL);
    if (run && tried)
        tried->run = run;
    return !run ? NULL : tried ? tried : ry_search_record(search, point, run);
}
