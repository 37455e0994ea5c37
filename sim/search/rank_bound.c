#include "search/rank_bound.h"

#include <math.h>

#include "plan/groups.h"
#include "search/coarse_bound.h"
#include "workload/model_state.h"
#include "workload/sharding/sharding.h"

typedef enum { SECONDS, ALONE, KERNELS, LATENCY, SAVED, LEAST_SAVED, STATE, MEASURES } Measure;

/* Alike blocks. */
typedef struct {
    guint count;
    RyWeights weights;
    double of[MEASURES]; /* for one, and one microbatch; STATE is filled in for each plan */
} Kind;

struct RyRankBound {
    const RySpace *space;
    const RyWork *whole;
    RyOpenChoices choices;
    guint kind_count;
    Kind *kinds; /* of layer, and then all the other blocks as one */
    double recompute_s_per_byte, offload_s_per_byte; /* the least, where layers are counted */
};

static Kind measure(const RyRankBound *bound, RyBlockCosts *costs, const RyWork *work,
                    const RyBlock *block)
{
    RyPassModes modes = bound->choices.modes;
    RyChunkCost passes = ry_block_costs_of_block(costs, work, block, modes);
    RyPassCost cost = ry_coarse_microbatch_cost(&passes, modes);
    double saved = ry_block_saved_bytes(block);
    return (Kind){1,
                  block->weights,
                  {modes.woven ? fmax(cost.woven_s, cost.kernels_s) : cost.alone_s, cost.alone_s,
                   cost.kernels_s, ry_coarse_latency_s(&passes, modes), saved, saved}};
}

static void measure_all(const RyRankBound *bound, const RyWork *work,
                        const RyMessageCosts *messages, Kind *kinds)
{
    g_autoptr(RyBlockCosts) costs = ry_block_costs_new(messages, &work->router);
    const RyChunkWork *chunk = work->ranks->chunks;
    Kind *rest = &kinds[bound->kind_count];
    for (guint i = 0, layer = 0; i < chunk->block_count; i++) {
        const RyBlock *block = chunk->blocks[i];
        if (block->is_layer && layer < work->model->layers) {
            Kind *kind = &kinds[work->model->layer_list[layer++].kind];
            if (kind->count++ == 0)
                *kind = measure(bound, costs, work, block);
            continue;
        }
        Kind one = measure(bound, costs, work, block);
        ry_weights_add(&rest->weights, &one.weights);
        for (Measure m = 0; m < MEASURES; m++)
            rest->of[m] += m == LEAST_SAVED && block->is_layer ? 0 : one.of[m];
    }
}

static RyWork *work_with(const RyWork *whole, RyRecompute recompute)
{
    RyPlan plan = whole->plan;
    plan.recompute = recompute;
    plan.recompute_layers = 0;
    return ry_work_new(whole->model, whole->platform, &plan, NULL);
}

/* Any layer may be recomputed, or not. */
static void measure_both_ways(RyRankBound *bound, const RyMessageCosts *costs)
{
    g_autoptr(RyWork) none = work_with(bound->whole, RY_RECOMPUTE_NONE);
    g_autoptr(RyWork) full = work_with(bound->whole, RY_RECOMPUTE_FULL);
    g_autofree Kind *repeated = g_new0(Kind, bound->kind_count + 1);
    measure_all(bound, none, costs, bound->kinds);
    measure_all(bound, full, costs, repeated);
    bound->recompute_s_per_byte = INFINITY;
    for (guint k = 0; k < bound->kind_count; k++) {
        double *of = bound->kinds[k].of;
        of[LEAST_SAVED] = repeated[k].of[SAVED];
        if (of[SAVED] > of[LEAST_SAVED])
            bound->recompute_s_per_byte =
                fmin(bound->recompute_s_per_byte,
                     (repeated[k].of[SECONDS] - of[SECONDS]) / (of[SAVED] - of[LEAST_SAVED]));
    }
}

RyRankBound *ry_rank_bound_new(const RySpace *space, const RyWork *whole,
                               const RyMessageCosts *costs, RyOpenChoices choices)
{
    const RyPlan *plan = &whole->plan;
    RyRankBound *bound = g_new(RyRankBound, 1);
    *bound = (RyRankBound){space, whole, choices, whole->model->layer_kinds,
                           .kinds = g_new0(Kind, whole->model->layer_kinds + 1)};
    gboolean recomputes_some = plan->recompute == RY_RECOMPUTE_FULL && plan->recompute_layers > 0;
    if (recomputes_some)
        measure_both_ways(bound, costs);
    else
        measure_all(bound, whole, costs, bound->kinds);
    if (plan->offload_layers == 0)
        return bound;
    for (guint k = 0; k < bound->kind_count; k++)
        bound->kinds[k].of[LEAST_SAVED] = 0;
    /* With both at hand, a byte may be saved either way, so neither is sure to be paid for. */
    bound->recompute_s_per_byte = 0;
    if (recomputes_some)
        return bound;
    enum { SOME_BYTES = 1 << 30 };
    RyMessage copy = {RY_TO_HOST, SOME_BYTES};
    /* Woven passes use the two directions at once. */
    bound->offload_s_per_byte =
        (choices.modes.woven ? 1 : 2) *
        ry_message_cost(costs, &whole->router, 0, RY_SLOT_HOST, copy).link_s / SOME_BYTES;
    return bound;
}

void ry_rank_bound_free(RyRankBound *bound)
{
    g_free(bound->kinds);
    g_free(bound);
}

/* The sum of a measure over the `layers` that have least of it. A rank with every layer has the
 * rest too. */
static double least_sum(const RyRankBound *bound, guint layers, gboolean has_all, Measure measure)
{
    double sum = has_all ? bound->kinds[bound->kind_count].of[measure] : 0;
    for (double taken = -1; layers > 0;) {
        double least = INFINITY;
        guint count = 0;
        for (const Kind *kind = bound->kinds; kind < bound->kinds + bound->kind_count; kind++) {
            if (kind->count == 0 || kind->of[measure] <= taken || kind->of[measure] > least)
                continue;
            count = kind->count + (kind->of[measure] == least ? count : 0);
            least = kind->of[measure];
        }
        sum += MIN(count, layers) * least;
        layers -= MIN(count, layers);
        taken = least;
    }
    return sum;
}

/* Bytes that the activations of one microbatch may take. Negative if the state alone is too much.
 */
static double room_bytes(const RyRankBound *bound, const RyPlan *plan, guint layers)
{
    const RyStack *stack = &bound->whole->platform->stack;
    RyWork cut = {bound->whole->model, bound->whole->platform, *plan,
                  .sharding = ry_sharding_of(bound->whole->model, plan, stack)};
    double whole_state = 0;
    for (Kind *kind = bound->kinds; kind <= bound->kinds + bound->kind_count; kind++) {
        double bytes[RY_MEMORY_USES] = {0};
        ry_model_state_count(&cut, &kind->weights, bytes);
        kind->of[STATE] =
            bytes[RY_MEMORY_WEIGHTS] + bytes[RY_MEMORY_GRADIENTS] + bytes[RY_MEMORY_OPTIMIZER];
        whole_state +=
            kind->of[STATE] * (kind < bound->kinds + bound->kind_count ? kind->count : 1);
    }
    double free_bytes = bound->space->job->budget_bytes - stack->runtime.context_bytes;
    double most_peak = bound->choices.most_peak > 0 ? bound->choices.most_peak : free_bytes;
    if (whole_state / plan->pp > fmin(free_bytes, most_peak))
        return -1;
    double state = least_sum(bound, layers, plan->pp == 1, STATE);
    return fmin((free_bytes - state) / (1 + stack->runtime.fragmentation), most_peak - state) /
           MIN(plan->microbatches, plan->pp);
}

/* The slowest GPU runs its own rank's kernels. */
static double slow_s(const RyRankBound *bound, const RyPlan *plan)
{
    const GArray *faults = bound->space->job->topology->faults.slow_gpus;
    double most_s = 0;
    for (guint i = 0; i < faults->len; i++) {
        const RyRankFault *fault = &g_array_index(faults, RyRankFault, i);
        if (fault->rank >= plan->gpus)
            continue;
        guint layers = ry_layouts_fewest(bound->space->layouts, plan->pp,
                                         ry_plan_coordinates(plan, fault->rank).pp);
        most_s = fmax(most_s, fault->factor * least_sum(bound, layers, plan->pp == 1, KERNELS));
    }
    return most_s;
}

/* Every layout that is searched gives all but two of the ranks before the last but one a layer in
 * their first chunk. That rank waits for those at each end of the step. */
static double late_rank_s(const RyRankBound *bound, const RyPlan *plan)
{
    enum { AFTER_OR_EMPTY = 4 };
    guint layers = ry_layouts_fewest_late(bound->space->layouts, plan->pp);
    guint before = plan->pp - MIN(plan->pp, AFTER_OR_EMPTY);
    return plan->microbatches * least_sum(bound, layers, FALSE, SECONDS) +
           (bound->choices.modes.split ? 0 : least_sum(bound, before, FALSE, ALONE));
}

double ry_rank_bound_s(const RyRankBound *bound, const RyPlan *plan)
{
    gboolean has_all = plan->pp == 1;
    gboolean is_loop = has_all || !bound->choices.may_turn;
    guint layers = ry_layouts_fewest(bound->space->layouts, plan->pp, 0);
    /* In a V the middle rank holds as much, and the default layout may leave it a layer short. */
    layers -= !is_loop && layers > 0;
    if (bound->space->job->plan.layout && !has_all)
        layers = 0;
    double room = room_bytes(bound, plan, layers);
    if (room < least_sum(bound, layers, has_all, LEAST_SAVED))
        return INFINITY;
    double excess = fmax(least_sum(bound, layers, has_all, SAVED) - room, 0);
    double turn_s = excess * bound->offload_s_per_byte;
    if (is_loop && layers > 0)
        turn_s = fmax(fmax(turn_s, slow_s(bound, plan)),
                      least_sum(bound, layers, has_all, SECONDS) +
                          (excess > 0 ? excess * bound->recompute_s_per_byte : 0));
    else if (!is_loop)
        turn_s /= 2; /* a chunk of a two-way pipeline takes half of the microbatches */
    /* One microbatch goes down the whole model and back. */
    double latency_s = least_sum(bound, bound->whole->model->layers, TRUE, LATENCY);
    double late_s = layers > 0 && !has_all ? late_rank_s(bound, plan) : 0;
    return bound->whole->step_s +
           fmax(plan->microbatches * turn_s, bound->choices.may_turn ? 0 : fmax(latency_s, late_s));
}
