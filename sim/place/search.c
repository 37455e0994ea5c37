#include "place/search.h"

#include <math.h>

#include "base/error.h"
#include "base/numbers.h"
#include "compare/change.h"
#include "place/moves.h"
#include "place/packing.h"

enum {
    LARGEST_BATCH = 16,
    MOST_PACKINGS_SIMULATED = 48,
    MOST_PACKINGS_UNREFINED = 8,
    MOST_POLISHING_MOVES = 3000,
    POLISHING_NODE_MOVES = 250000, /* a move costs as much as the job has nodes */
    NEIGHBOURS = 200,              /* drawn for each placement that is refined */
    PATIENCE = 200,                /* simulations without a gain */
    MOST_REFINEMENTS = 64,
};

/* What a simulation costs, as measured on the benchmark's cases: once, for each rank, for each
 * event and for each claim on a link. */
#define SETUP_S 1e-3
#define RANK_S 5e-6
#define EVENT_S 1.5e-7
#define CLAIM_S 1.5e-8
/* The share of the effort that is spent without a gain before giving up. */
#define PATIENT_SHARE 0.35
/* A step, or an estimate, that is shorter by less than this is no gain. */
#define SAME_STEP 1e-4
#define SAME_ESTIMATE 5e-3

/* What an operator would rather have less of, the gravest first. */
enum { FAULTY_NODES, GROUPS_ACROSS_ISLANDS, ISLANDS, RISKS };

typedef struct {
    guint layout;
    guint family; /* a layout with one of its nestings, either spread or not */
    RyPacking packing;
    guint *nodes;
    guint64 shape;
    double estimate_s;
    guint turn; /* when its family would have it simulated */
    double step_s, cost_s;
    guint risks[RISKS];
    GError *error;
    gboolean is_refined;
} Candidate;

typedef struct {
    const RyPlaceProblem *problem;
    GArray *pool;
    RyEffort effort;
    const RyWorkers *workers;
    RyWorkers quiet;      /* the same, but reporting no progress */
    GPtrArray *simulated; /* Candidate */
    GHashTable *shapes;   /* of those */
    const Candidate *best;
    double spent_s, dearest_s;
    double gained_at_s; /* what had been spent, and simulated, at the last gain */
    guint gained_at;
} Search;

/* Work on each of some candidates, on all the threads. */
typedef struct {
    const Search *search;
    Candidate **candidates;
} Batch;

static void free_candidate(gpointer data)
{
    Candidate *candidate = data;
    if (!candidate)
        return;
    g_free(candidate->nodes);
    g_clear_error(&candidate->error);
    g_free(candidate);
}

static const RyNodeLayout *layout_of(const Search *search, const Candidate *candidate)
{
    return search->problem->layouts->pdata[candidate->layout];
}

static Candidate *copy_candidate(const Search *search, const Candidate *candidate)
{
    Candidate *copy = g_new(Candidate, 1);
    *copy = (Candidate){
        candidate->layout, candidate->family, .estimate_s = candidate->estimate_s,
        .nodes = g_memdup2(candidate->nodes, layout_of(search, candidate)->nodes * sizeof(guint))};
    return copy;
}

static double estimate_s(const Search *search, const Candidate *candidate, const guint *nodes)
{
    return ry_estimate_s(search->problem->traffic->pdata[candidate->layout],
                         search->problem->locality, nodes);
}

static void assess(const Search *search, Candidate *candidate)
{
    candidate->estimate_s = estimate_s(search, candidate, candidate->nodes);
    candidate->shape = ry_hash(ry_locality_shape(search->problem->locality, candidate->nodes,
                                                 layout_of(search, candidate)->nodes),
                               candidate->layout);
}

static gboolean for_each(const Search *search, gpointer *candidates, guint count, RyTask task)
{
    return ry_parallel_for(&search->quiet, count, task, &(Batch){search, (Candidate **)candidates});
}

static RyPlaced placed_of(const Search *search, const Candidate *candidate)
{
    const RyNodeLayout *layout = layout_of(search, candidate);
    GArray *nodes = g_array_new(FALSE, FALSE, sizeof(guint));
    return (RyPlaced){g_array_append_vals(nodes, candidate->nodes, layout->nodes), layout->order,
                      layout->policy, candidate->step_s};
}

/* Data parallelism is expected to cross islands. */
static void count_risks(const Search *search, Candidate *candidate, const RyJobResult *result)
{
    for (guint i = 0; i < layout_of(search, candidate)->nodes; i++)
        candidate->risks[FAULTY_NODES] +=
            search->problem->locality->health[candidate->nodes[i]] < 1;
    for (RySlot kind = 0; kind < RY_GROUP_KINDS; kind++)
        if (ry_slot_dimension(kind) < RY_TIME_DP)
            candidate->risks[GROUPS_ACROSS_ISLANDS] += result->spread[kind].across_islands;
    candidate->risks[ISLANDS] =
        ry_placement_island_count(result->job->placement, result->job->topology);
}

static void simulate_one(guint index, gpointer data)
{
    const Search *search = ((Batch *)data)->search;
    Candidate *candidate = ((Batch *)data)->candidates[index];
    ry_locality_tidy(search->problem->locality, candidate->nodes,
                     layout_of(search, candidate)->nodes);
    g_auto(RyPlaced) placed = placed_of(search, candidate);
    g_autoptr(RyRun) run = ry_place_run(
        search->problem, &placed,
        &(RyRunOptions){RY_DETAIL_TIME, .progress = search->quiet.progress}, &candidate->error);
    candidate->step_s = run ? run->jobs[search->problem->request.job].step_s : INFINITY;
    candidate->cost_s = SETUP_S + RANK_S * search->problem->job->plan.gpus;
    if (!run)
        return;
    candidate->cost_s += EVENT_S * (double)run->events + CLAIM_S * (double)run->claims;
    count_risks(search, candidate, &run->jobs[search->problem->request.job]);
}

static void record(Search *search, Candidate *candidate)
{
    g_ptr_array_add(search->simulated, candidate);
    search->spent_s += candidate->cost_s;
    search->dearest_s = fmax(search->dearest_s, candidate->cost_s);
    if (!search->best || candidate->step_s < (1 - SAME_STEP) * search->best->step_s) {
        search->gained_at = search->simulated->len;
        search->gained_at_s = search->spent_s;
    }
    if (!search->best || candidate->step_s < search->best->step_s)
        search->best = candidate;
    ry_progress_report(&search->workers->progress,
                       fmin(search->spent_s / search->effort.seconds, 1));
}

/* How many simulations may run next. Until one succeeds, failures do not count. */
static guint allowance(const Search *search)
{
    guint done = search->simulated->len;
    if (done < search->effort.least || (search->best->error && done < MOST_PACKINGS_SIMULATED))
        return search->effort.least;
    double end_s =
        fmin(search->effort.seconds, search->gained_at_s + PATIENT_SHARE * search->effort.seconds);
    if (done >= search->gained_at + PATIENCE || search->spent_s >= end_s)
        return 0;
    return (guint)fmin(LARGEST_BATCH,
                       fmin((search->effort.seconds - search->spent_s) / search->dearest_s,
                            1 + (end_s - search->spent_s) / search->dearest_s));
}

/* Takes the candidates that it simulates out of `queue`: up to `most`, of shapes that are new. */
static gboolean simulate(Search *search, GPtrArray *queue, guint most, gboolean stops_at_gain)
{
    guint before = search->gained_at;
    for (guint next = 0; next < queue->len && !(stops_at_gain && search->gained_at != before);) {
        gpointer batch[LARGEST_BATCH];
        guint count = 0;
        for (guint room = MIN(allowance(search), most); count < room && next < queue->len; next++)
            if (g_hash_table_add(search->shapes,
                                 GSIZE_TO_POINTER(((Candidate *)queue->pdata[next])->shape)))
                batch[count++] = g_steal_pointer(&queue->pdata[next]);
        if (count == 0)
            break;
        for_each(search, batch, count, simulate_one);
        for (guint i = 0; i < count; i++)
            record(search, batch[i]);
        if (!ry_progress_check(&search->quiet.progress, NULL))
            return FALSE;
        most -= count;
    }
    return TRUE;
}

static int by_turn(const void *a, const void *b)
{
    const Candidate *one = *(Candidate *const *)a;
    const Candidate *other = *(Candidate *const *)b;
    return one->turn != other->turn ? ry_compare(one->turn, other->turn)
                                    : ry_compare_reals(one->estimate_s, other->estimate_s);
}

/* The estimate cannot tell how much of each dimension is hidden, so families take turns. One that
 * is estimated as its family's last was waits until the end. */
static void take_turns(GPtrArray *queue, guint families)
{
    g_autofree guint *turns = g_new0(guint, families);
    g_autofree double *last_s = g_new0(double, families);
    for (guint i = 0; i < queue->len; i++)
        ((Candidate *)queue->pdata[i])->turn = 0;
    g_ptr_array_sort(queue, by_turn);
    for (guint i = 0; i < queue->len; i++) {
        Candidate *candidate = queue->pdata[i];
        gboolean is_new = candidate->estimate_s >= (1 + SAME_ESTIMATE) * last_s[candidate->family];
        candidate->turn = is_new ? turns[candidate->family]++ : G_MAXUINT;
        if (is_new)
            last_s[candidate->family] = candidate->estimate_s;
    }
    g_ptr_array_sort(queue, by_turn);
}

static void pack_one(guint index, gpointer data)
{
    const Search *search = ((Batch *)data)->search;
    Candidate *candidate = ((Batch *)data)->candidates[index];
    candidate->nodes =
        ry_packing_apply(&candidate->packing, search->problem->locality, search->pool);
    assess(search, candidate);
}

/* Returns the number of families. */
static guint list_packings(const Search *search, GPtrArray *queue)
{
    guint family = 0;
    for (guint l = 0; l < search->problem->layouts->len; l++) {
        const RyNodeLayout *layout = search->problem->layouts->pdata[l];
        for (guint n = 0; layout->nodes <= search->pool->len && n < layout->nestings->len;
             n++, family += 2) {
            g_autoptr(GArray) packings =
                ry_packings_new(search->problem->locality,
                                &g_array_index(layout->nestings, RyNesting, n), search->pool);
            for (guint p = 0; p < packings->len; p++) {
                Candidate candidate = {l, family, .packing = g_array_index(packings, RyPacking, p)};
                candidate.family += candidate.packing.spread_level != RY_NONE;
                g_ptr_array_add(queue, g_memdup2(&candidate, sizeof candidate));
            }
        }
    }
    return family;
}

static gsl_rng *random_new(guint identity)
{
    return ry_random_new(ry_random_seed(0, RY_STREAM_PLACEMENT, identity));
}

/* Descends on the estimate. A small gain is not worth the symmetry that it breaks. */
static void polish_one(guint index, gpointer data)
{
    const Search *search = ((Batch *)data)->search;
    Candidate *candidate = ((Batch *)data)->candidates[index];
    const RyNodeLayout *layout = layout_of(search, candidate);
    gsize bytes = layout->nodes * sizeof(guint);
    g_autoptr(gsl_rng) random = random_new(index);
    g_autofree guint *moved = g_malloc(bytes);
    guint moves = MIN(MOST_POLISHING_MOVES, POLISHING_NODE_MOVES / layout->nodes);
    for (guint m = 0; m < moves; m++) {
        memcpy(moved, candidate->nodes, bytes);
        for (guint twice = 0; twice <= m % 2; twice++)
            ry_move_at_random(moved, layout, search->pool, random);
        double moved_s = estimate_s(search, candidate, moved);
        if (moved_s < (1 - SAME_ESTIMATE) * candidate->estimate_s) {
            candidate->estimate_s = moved_s;
            memcpy(candidate->nodes, moved, bytes);
        }
    }
    assess(search, candidate);
}

static gboolean try_packings(Search *search)
{
    g_autoptr(GPtrArray) queue = g_ptr_array_new_with_free_func(free_candidate);
    guint families = list_packings(search, queue);
    if (!for_each(search, queue->pdata, queue->len, pack_one))
        return FALSE;
    take_turns(queue, families);
    guint packed = queue->len;
    for (guint i = 0; search->effort.refines && i < MIN(packed, LARGEST_BATCH / 2); i++)
        g_ptr_array_add(queue, copy_candidate(search, queue->pdata[i]));
    if (!for_each(search, queue->pdata + packed, queue->len - packed, polish_one))
        return FALSE;
    take_turns(queue, families);
    return simulate(search, queue,
                    search->effort.refines ? MOST_PACKINGS_SIMULATED : MOST_PACKINGS_UNREFINED,
                    FALSE);
}

static void assess_one(guint index, gpointer data)
{
    assess(((Batch *)data)->search, ((Batch *)data)->candidates[index]);
}

/* Best first, so that it crosses a plateau of placements that are as fast as each other. */
static gboolean refine(Search *search)
{
    g_autoptr(gsl_rng) random = random_new(RY_NONE);
    for (guint round = 0; round < MOST_REFINEMENTS && allowance(search) > 0; round++) {
        Candidate *from = NULL;
        for (guint i = 0; i < search->simulated->len; i++) {
            Candidate *candidate = search->simulated->pdata[i];
            if (!candidate->is_refined && (!from || candidate->step_s < from->step_s))
                from = candidate;
        }
        if (!from)
            break;
        from->is_refined = TRUE;
        g_autoptr(GPtrArray) queue = g_ptr_array_new_with_free_func(free_candidate);
        for (guint i = 0; i < NEIGHBOURS; i++) {
            Candidate *moved = copy_candidate(search, from);
            ry_move_at_random(moved->nodes, layout_of(search, from), search->pool, random);
            g_ptr_array_add(queue, moved);
        }
        if (!for_each(search, queue->pdata, queue->len, assess_one))
            return FALSE;
        g_ptr_array_sort(queue, by_turn);
        if (!simulate(search, queue, 2 * LARGEST_BATCH, TRUE))
            return FALSE;
    }
    return TRUE;
}

/* Of those that are as fast as the best, the one with the least of the gravest risk. */
static const Candidate *safest(const Search *search)
{
    const Candidate *chosen = search->best;
    for (guint i = 0; i < search->simulated->len; i++) {
        const Candidate *other = search->simulated->pdata[i];
        guint risk = 0;
        while (risk + 1 < RISKS && other->risks[risk] == chosen->risks[risk])
            risk++;
        if (other->step_s <= (1 + RY_NEGLIGIBLE) * search->best->step_s &&
            other->risks[risk] < chosen->risks[risk])
            chosen = other;
    }
    return chosen;
}

gboolean ry_place_search(RyPlaced *best, RyPlaced *fastest, const RyPlaceProblem *problem,
                         const GArray *pool, RyEffort effort, const RyWorkers *workers,
                         RyEffortSpent *spent, GError **error)
{
    g_autoptr(GArray) sorted = g_array_copy((GArray *)pool);
    g_autoptr(GPtrArray) simulated = g_ptr_array_new_with_free_func(free_candidate);
    g_autoptr(GHashTable) shapes = g_hash_table_new(NULL, NULL);
    ry_pool_sort(sorted, problem->locality);
    Search search = {problem,   sorted,          effort, workers, ry_workers_quiet(workers),
                     simulated, .shapes = shapes};
    if (try_packings(&search) && effort.refines)
        refine(&search);
    spent->simulated += simulated->len;
    spent->seconds += search.spent_s;
    if (!ry_progress_check(&workers->progress, error))
        return FALSE;
    g_assert(search.best);
    if (search.best->error) {
        g_propagate_prefixed_error(error, g_error_copy(search.best->error),
                                   "no placement that was tried can run; ");
        return FALSE;
    }
    *best = placed_of(&search, safest(&search));
    if (fastest)
        *fastest = placed_of(&search, search.best);
    return TRUE;
}
