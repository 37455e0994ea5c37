#include "design/frontier.h"

#include <math.h>

#include "base/numbers.h"
#include "formats/loader.h"

/* Simulations are chosen so many at a time, whatever the threads. */
enum { BATCH = 8 };

typedef struct {
    double time; /* 0 until it is simulated, and infinite if it was refused */
    RyRun *run;  /* kept if it has all its results */
} Outcome;

typedef struct {
    RyMappedFabric trial;
    Outcome *slot; /* NULL for a probe */
    Outcome outcome;
    guint64 events;
    GError *error;
} Task;

typedef struct {
    const RyFrontier *frontier;
    Task tasks[BATCH];
    guint count;
    double effort; /* the frontier's, with what these are expected to add */
} Batch;

static void clear_outcome(gpointer outcome)
{
    g_clear_pointer(&((Outcome *)outcome)->run, ry_run_free);
}

RyFrontier ry_frontier_new(const RyMappings *mappings, const GArray *fabrics,
                           const RyWorkers *workers)
{
    GArray *outcomes = g_array_new(FALSE, TRUE, sizeof(Outcome));
    g_array_set_clear_func(outcomes, clear_outcome);
    return (RyFrontier){mappings, fabrics, *workers, ry_curves_new(mappings->requirements),
                        .outcomes = outcomes};
}

void ry_frontier_clear(RyFrontier *frontier)
{
    ry_curves_free(frontier->curves);
    g_array_unref(frontier->outcomes);
    g_clear_error(&frontier->refusal);
}

static RyScenario *scenario_of(const RyMappings *mappings, const RyMappedFabric *trial,
                               RyCases *cases, GError **error)
{
    ry_fabric_add_case(&trial->fabric, mappings->requirements, cases);
    ry_cases_set_all(cases, ry_cases_at(mappings->cases, trial->mapping)->settings);
    return ry_loader_derive_case(mappings->requirements->scenario,
                                 ry_cases_at(cases, cases->cases->len - 1), NULL, error);
}

static void simulate(guint index, gpointer data)
{
    Batch *batch = data;
    Task *task = &batch->tasks[index];
    const RyMappings *mappings = batch->frontier->mappings;
    g_autoptr(RyCases) cases = ry_cases_new();
    g_autoptr(RyScenario) scenario = scenario_of(mappings, &task->trial, cases, &task->error);
    RyRunOptions options = {.detail = task->slot && mappings->has_quick_results ? RY_DETAIL_RESULTS
                                                                                : RY_DETAIL_TIME,
                            .progress.cancellable = batch->frontier->workers.progress.cancellable};
    g_autoptr(RyRun) run = scenario ? ry_run_new(scenario, &options, &task->error) : NULL;
    task->events = run ? run->events : 0;
    task->outcome.time = run ? ry_mappings_time(mappings, run) : (double)INFINITY;
    task->outcome.run = options.detail == RY_DETAIL_RESULTS ? g_steal_pointer(&run) : NULL;
}

static Outcome *outcome_at(const RyFrontier *frontier, guint fabric, guint mapping)
{
    return &g_array_index(frontier->outcomes, Outcome, mapping * frontier->fabrics->len + fabric);
}

static const RyFabric *fabric_at(const RyFrontier *frontier, guint fabric)
{
    return &g_array_index(frontier->fabrics, RyFabric, fabric);
}

static guint mapping_count(const RyFrontier *frontier)
{
    return frontier->outcomes->len / frontier->fabrics->len;
}

GArray *ry_frontier_points(const RyFrontier *frontier)
{
    GArray *points = g_array_new(FALSE, FALSE, sizeof(RyFrontierPoint));
    RyFrontierPoint last = {.price = -1, .time = INFINITY};
    for (guint s = 0; s < frontier->fabrics->len; s++) {
        for (guint m = 0; m < mapping_count(frontier); m++) {
            RyFrontierPoint point = {s, m, fabric_at(frontier, s)->price,
                                     outcome_at(frontier, s, m)->time};
            if (point.time == 0 || point.time >= last.time * (1 - RY_SAME_TIME))
                continue;
            g_array_set_size(points, points->len - (point.price <= last.price));
            g_array_append_val(points, point);
            last = point;
        }
    }
    return points;
}

/* The least time that so much money buys so far. */
static double time_for(const GArray *points, double price)
{
    double time = INFINITY;
    for (guint i = 0; i < points->len && g_array_index(points, RyFrontierPoint, i).price <= price;
         i++)
        time = g_array_index(points, RyFrontierPoint, i).time;
    return time;
}

/* RY_NONE for a fabric that is not awkward. */
static guint grain_of(const RyFrontier *frontier, const RyFabric *fabric)
{
    const GArray *units = frontier->mappings->units;
    guint leaf = fabric->tiers->nodes;
    guint grain = RY_NONE;
    for (guint i = 0; leaf < frontier->mappings->nodes && i < units->len; i++) {
        guint unit = g_array_index(units, guint, i);
        if (leaf % unit != 0 && unit % leaf != 0)
            grain = MIN(grain, (guint)ry_gcd(leaf, unit));
    }
    return grain;
}

/* What waits for another of the batch is offered again in the next. */
static void offer(Batch *batch, RyFrontierPass pass, guint fabric, guint mapping, double to_beat)
{
    const RyFrontier *frontier = batch->frontier;
    RyMappedFabric trial = {*fabric_at(frontier, fabric), mapping};
    Task task = {.trial = trial, .slot = outcome_at(frontier, fabric, mapping)};
    guint grain = grain_of(frontier, &trial.fabric);
    if (task.slot->time != 0 || grain < pass.least_grain ||
        (grain != RY_NONE && batch->effort >= pass.most_effort) ||
        ry_curves_bound(frontier->curves, &trial) >= to_beat)
        return;
    if (ry_curves_find_probe(frontier->curves, &trial, to_beat, &task.trial))
        task.slot = NULL;
    for (guint i = 0; i < batch->count; i++)
        if (ry_curves_are_shared(frontier->curves, &batch->tasks[i].trial, &task.trial))
            return;
    batch->tasks[batch->count++] = task;
    if (grain_of(frontier, &task.trial.fabric) != RY_NONE)
        batch->effort += frontier->last_effort > 0 ? frontier->last_effort : pass.most_effort;
}

/* Returns the first fabric that needs work. The fastest within a budget is likeliest to be among
 * the dearest, so those then come first. */
static guint fill(Batch *batch, RyFrontierPass pass, guint first, guint end)
{
    const RyFrontier *frontier = batch->frontier;
    g_autoptr(GArray) points = ry_frontier_points(frontier);
    for (guint turn = first; turn < end && batch->count < BATCH; turn++) {
        guint fabric = pass.only_fastest ? end - 1 - turn : turn;
        double to_beat =
            time_for(points, pass.only_fastest ? pass.budget : fabric_at(frontier, fabric)->price) *
            (1 - pass.gap);
        for (guint m = 0; m < mapping_count(frontier) && batch->count < BATCH; m++)
            offer(batch, pass, fabric, m, to_beat);
        first = batch->count ? first : turn + 1;
    }
    return first;
}

static void record(RyFrontier *frontier, Task *task)
{
    ry_curves_add(frontier->curves, &task->trial, task->outcome.time);
    frontier->simulated++;
    if (task->events && grain_of(frontier, &task->trial.fabric) != RY_NONE) {
        frontier->last_effort = (double)task->events;
        frontier->effort += frontier->last_effort;
    }
    if (task->slot)
        *task->slot = task->outcome;
    if (task->slot && !frontier->refusal)
        frontier->refusal = g_steal_pointer(&task->error);
    g_clear_error(&task->error);
}

/* It goes on until it has an answer to give. */
static gboolean must_stop(const RyFrontier *frontier, double budget)
{
    const RyProgress *progress = &frontier->workers.progress;
    g_autoptr(GArray) points = ry_frontier_points(frontier);
    return !ry_progress_check(progress, NULL) ||
           (ry_progress_is_over(progress, frontier->mappings->deadline_us) &&
            isfinite(time_for(points, budget)));
}

static void report(const RyFrontier *frontier, RyFrontierPass pass, double done)
{
    const RyProgress *progress = &frontier->workers.progress;
    g_autofree char *state = g_strdup_printf("%u fabrics simulated", frontier->simulated);
    if (progress->describe)
        progress->describe(state, progress->data);
    ry_progress_report(progress, pass.done_before + done * (pass.done_after - pass.done_before));
}

void ry_frontier_refine(RyFrontier *frontier, RyFrontierPass pass)
{
    g_array_set_size(frontier->outcomes,
                     frontier->mappings->cases->cases->len * frontier->fabrics->len);
    frontier->last_effort = 0;
    guint end = 0;
    while (end < frontier->fabrics->len && fabric_at(frontier, end)->price <= pass.budget)
        end++;
    RyWorkers workers = ry_workers_quiet(&frontier->workers);
    for (guint first = 0; first < end;) {
        Batch batch = {.frontier = frontier, .effort = frontier->effort};
        first = fill(&batch, pass, first, end);
        if (batch.count > 0 && must_stop(frontier, pass.budget)) {
            frontier->was_stopped = TRUE;
            return;
        }
        ry_parallel_for(&workers, batch.count, simulate, &batch);
        for (guint i = 0; i < batch.count; i++)
            record(frontier, &batch.tasks[i]);
        report(frontier, pass, (double)first / end);
    }
}

double ry_frontier_gap(const RyFrontier *frontier)
{
    g_autoptr(GArray) points = ry_frontier_points(frontier);
    double gap = 0;
    for (guint f = 0; f < frontier->fabrics->len; f++) {
        for (guint m = 0; m < mapping_count(frontier); m++) {
            RyMappedFabric trial = {*fabric_at(frontier, f), m};
            if (outcome_at(frontier, f, m)->time == 0)
                gap = fmax(gap, 1 - ry_curves_bound(frontier->curves, &trial) /
                                        time_for(points, trial.fabric.price));
        }
    }
    return gap;
}

RyRun *ry_frontier_take_run(const RyFrontier *frontier, const RyFrontierPoint *point,
                            RyCases *cases, GError **error)
{
    RyMappedFabric trial = {*fabric_at(frontier, point->fabric), point->mapping};
    Outcome *outcome = outcome_at(frontier, point->fabric, point->mapping);
    g_autoptr(RyScenario) scenario = scenario_of(frontier->mappings, &trial, cases, error);
    return !scenario ? NULL
           : outcome->run
               ? g_steal_pointer(&outcome->run)
               : ry_run_new(scenario, &(RyRunOptions){.detail = RY_DETAIL_RESULTS}, error);
}
