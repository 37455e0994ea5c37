#include "design/design.h"

#include <math.h>

#include "base/error.h"
#include "capacity/bill.h"
#include "capacity/words.h"
#include "design/candidates.h"
#include "design/frontier.h"

/* A first pass to this gap spans all prices, so that later ones have something to beat. */
#define COARSE_GAP 0.1

/* Unless a gap is asked for, awkward fabrics get this many events, which take about ten seconds, or
 * this many times those of the reference. Up to half go to the fastest within the budget. */
#define LEAST_EFFORT 4e7
#define EFFORT_IN_RUNS 60

/* Awkward fabrics of this grain are still quick, so they come first. */
#define COARSE_GRAIN 8

/* No bound is so far off that a pass to this gap would leave a fabric out. */
#define NO_GAP (-G_MAXFLOAT)

/* Runs the passes, the cheap and coarse ones first. `before` and `after` are the shares of the
 * whole work that are done then. */
static void refine(RyFrontier *frontier, const RyDesignRequest *request, double before,
                   double after)
{
    gboolean is_asked = !isnan(request->gap);
    double gap = request->gap == 0 ? (double)NO_GAP : is_asked ? request->gap : RY_DESIGN_GAP / 2;
    double coarse = fmax(COARSE_GAP, gap);
    double effort =
        is_asked ? (double)INFINITY
                 : frontier->effort +
                       fmax(LEAST_EFFORT, EFFORT_IN_RUNS * (double)frontier->mappings->events);
    double half = is_asked ? effort : (frontier->effort + effort) / 2;
    double budget = request->budget;
    /* The gap, whether only the fastest is sought, the least grain and the most effort. */
    RyFrontierPass passes[] = {{coarse, FALSE, RY_NONE, .budget = INFINITY},
                               {gap, FALSE, RY_NONE, .budget = INFINITY},
                               {RY_SAME_TIME, TRUE, COARSE_GRAIN, half, .budget = budget},
                               {RY_SAME_TIME, TRUE, 1, half, .budget = budget},
                               {coarse, FALSE, COARSE_GRAIN, effort, .budget = INFINITY},
                               {gap, FALSE, COARSE_GRAIN, effort, .budget = INFINITY},
                               {coarse, FALSE, 2, effort, .budget = INFINITY},
                               {coarse, FALSE, 1, effort, .budget = INFINITY},
                               {gap, FALSE, 1, effort, .budget = INFINITY},
                               {RY_SAME_TIME, TRUE, 1, effort, .budget = budget}};
    double part = (after - before) / (double)G_N_ELEMENTS(passes);
    for (guint i = 0; i < G_N_ELEMENTS(passes); i++) {
        passes[i].done_before = before + i * part;
        passes[i].done_after = before + (i + 1) * part;
        ry_frontier_refine(frontier, passes[i]);
    }
}

static RyFrontierPoint *point_at(const GArray *points, guint index)
{
    return &g_array_index(points, RyFrontierPoint, index);
}

/* RY_NONE if the budget buys none. */
static guint fastest_within(const GArray *points, double budget)
{
    guint count = 0;
    while (count < points->len && point_at(points, count)->price <= budget)
        count++;
    return count - 1;
}

/* The plan for a non-blocking fabric need not be the plan for a thin one. So it is searched again
 * on the best design, the cheapest, and one half way up the frontier. */
static void replan(RyFrontier *frontier, RyMappings *mappings, double budget)
{
    g_autoptr(GArray) points = ry_frontier_points(frontier);
    const guint chosen[] = {MIN(fastest_within(points, budget), points->len - 1), 0,
                            (points->len - 1) / 2};
    for (gsize i = 0; i < G_N_ELEMENTS(chosen) && points->len > 0; i++) {
        if ((i > 0 && chosen[i] == chosen[0]) || (i > 1 && chosen[i] == 0) ||
            ry_progress_is_over(&frontier->workers.progress, mappings->deadline_us))
            continue;
        g_autoptr(RyCases) cases = ry_cases_new();
        ry_fabric_add_case(
            &g_array_index(frontier->fabrics, RyFabric, point_at(points, chosen[i])->fabric),
            mappings->requirements, cases);
        ry_mappings_add_for(mappings, ry_cases_at(cases, 0), &frontier->workers);
    }
}

/* `cheapest` is the least price of the fabrics that `which` describes. */
static gboolean refuse_budget(double budget, const char *which, double cheapest,
                              const RyPrices *prices, GError **error)
{
    return ry_refuse(error,
                     "a budget of %s buys no fabric: the cheapest that %s costs %s%s; raise "
                     "--budget, or leave it out to see what each price buys",
                     ry_money_text(budget).text, which, ry_money_text(ceil(cheapest)).text,
                     prices->is_illustrative ? " at illustrative prices" : "");
}

typedef struct {
    RyDesigns *designs;
    const RyFrontier *frontier;
    const GArray *points;
} Listing;

/* The jobs also pay for the spare nodes that were bought for them. */
static void add_up_costs(RyDesign *design, const RyMappings *mappings)
{
    const RyRequirements *requirements = mappings->requirements;
    const RySetup *setup = design->run->setup;
    RyBill bill = {0};
    for (guint j = 0; j < setup->job_count; j++) {
        RyBill of_job = ry_bill_job(setup, &setup->jobs[j], &requirements->datacenter,
                                    &requirements->prices, 1);
        ry_bill_add(&bill, &of_job);
        design->tokens_per_s +=
            ry_job_tokens_per_step(&setup->jobs[j]) / design->run->jobs[j].step_s;
    }
    double used_nodes = bill.fabric_share * setup->topology->node_count;
    double share = used_nodes / (used_nodes + mappings->spare_nodes);
    design->cost_per_s = (bill.gpu_cost + bill.fabric_cost) / share + bill.energy_cost;
    design->power_w = bill.power_w;
}

static gboolean run_design(guint index, gpointer data, GError **error)
{
    const Listing *listing = data;
    const RyRequirements *requirements = listing->designs->requirements;
    const RyFrontierPoint *point = point_at(listing->points, index);
    RyDesign *design = ry_designs_at(listing->designs, index);
    design->settings = ry_cases_new();
    design->run = ry_frontier_take_run(listing->frontier, point, design->settings, error);
    if (!design->run)
        return FALSE;
    const RySetup *setup = design->run->setup;
    design->inventory = ry_setup_inventory(setup);
    design->parts = ry_parts_of(setup, &requirements->prices);
    design->slowdown = point->time / point_at(listing->points, listing->points->len - 1)->time;
    add_up_costs(design, listing->frontier->mappings);
    return TRUE;
}

/* Keeps the steps that are worth their line, and the fastest within the budget. */
static void thin_out(GArray *points, double budget)
{
    guint best = fastest_within(points, budget);
    guint kept = 1;
    for (guint i = 1; i < points->len; i++)
        if (i == best ||
            point_at(points, i)->time <= point_at(points, kept - 1)->time * (1 - RY_DESIGN_GAP))
            *point_at(points, kept++) = *point_at(points, i);
    g_array_set_size(points, kept);
}

static gboolean list_designs(RyDesigns *designs, RyFrontier *frontier, GError **error)
{
    double budget = designs->request.budget;
    g_autoptr(GArray) points = ry_frontier_points(frontier);
    if (!ry_progress_check(&frontier->workers.progress, error))
        return FALSE;
    if (points->len == 0) {
        g_propagate_prefixed_error(error, g_steal_pointer(&frontier->refusal),
                                   "no fabric that can be built runs the job; on the cheapest, ");
        return FALSE;
    }
    if (point_at(points, 0)->price > budget)
        return refuse_budget(budget, "has room for the job as it is placed",
                             point_at(points, 0)->price, &designs->requirements->prices, error);
    thin_out(points, budget);
    designs->best = fastest_within(points, budget);
    designs->simulated = frontier->simulated;
    designs->gap = ry_frontier_gap(frontier);
    designs->was_stopped = frontier->was_stopped;
    g_array_set_size(designs->designs, points->len);
    RyWorkers workers = ry_workers_quiet(&frontier->workers);
    if (!ry_parallel_try(&workers, points->len, run_design, &(Listing){designs, frontier, points},
                         error))
        return FALSE;
    for (guint i = 1; i < points->len; i++)
        if (ry_design_cost_of_work(ry_designs_at(designs, i)) <
            ry_design_cost_of_work(ry_designs_at(designs, designs->cheapest_per_token)))
            designs->cheapest_per_token = i;
    return TRUE;
}

static void clear_design(gpointer data)
{
    RyDesign *design = data;
    g_clear_pointer(&design->settings, ry_cases_free);
    g_clear_pointer(&design->run, ry_run_free);
}

RyDesigns *ry_designs_new(const RyScenario *scenario, RyDesignRequest request,
                          const RyWorkers *workers, GError **error)
{
    gint64 deadline_us =
        request.time_limit_s > 0
            ? g_get_monotonic_time() + (gint64)(request.time_limit_s * G_USEC_PER_SEC)
            : 0;
    RyRequirements *requirements = ry_requirements_new(scenario, request.reopened, error);
    if (!requirements)
        return NULL;
    g_autoptr(RyDesigns) designs = g_new(RyDesigns, 1);
    *designs =
        (RyDesigns){requirements, request, .designs = g_array_new(FALSE, TRUE, sizeof(RyDesign))};
    g_array_set_clear_func(designs->designs, clear_design);
    g_autoptr(RyMappings) mappings = ry_mappings_new(requirements, workers, deadline_us, error);
    g_autoptr(GArray) fabrics = mappings ? ry_candidates_new(requirements, mappings->nodes,
                                                             mappings->units, request.budget, error)
                                         : NULL;
    if (!fabrics)
        return NULL;
    double cheapest = g_array_index(fabrics, RyFabric, 0).price;
    if (cheapest > request.budget) {
        refuse_budget(request.budget, "can be built", cheapest, &requirements->prices, error);
        return NULL;
    }
    designs->candidates = fabrics->len;
    if (request.gap != 0)
        ry_candidates_drop_dominated(fabrics);
    g_auto(RyFrontier) frontier = ry_frontier_new(mappings, fabrics, workers);
    double first_round = requirements->is_plan_open ? 0.5 : 1;
    refine(&frontier, &request, 0, first_round);
    if (requirements->is_plan_open) {
        replan(&frontier, mappings, request.budget);
        refine(&frontier, &request, first_round, 1);
    }
    return list_designs(designs, &frontier, error) ? g_steal_pointer(&designs) : NULL;
}

void ry_designs_free(RyDesigns *designs)
{
    g_array_unref(designs->designs);
    ry_requirements_free(designs->requirements);
    g_free(designs);
}
