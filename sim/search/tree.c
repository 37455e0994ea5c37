#include "search/tree.h"

#include <math.h>

#include "run/bound.h"
#include "run/recast_experts.h"
#include "search/coarse_bound.h"
#include "search/rank_bound.h"
#include "search/values.h"
#include "workload/pipeline.h"
#include "workload/sharding/sharding.h"

/* Sequences that leave nothing of latencies, launches and ragged tiles, so that no smaller
 * micro-batch takes less time for each token. */
enum { ENDLESS_MICRO_BATCH = 1 << 14 };

/* What the branches under one parent are made with. */
typedef struct {
    const RySpace *space;
    RyGrids *grids;
    const RyFilter *filter;
    const RyBranch *parent;
    GError **refusal;
    GArray *branches;
    /* Whether some schedule always weaves, splits its backward passes, or is no plain loop. */
    gboolean may_pair, may_split, may_turn;

    /* These are the same for all of them, from the levels that settle them. Each may be NULL. */
    RyWork *work;
    const RyMessageCosts *messages;
    RyBlockCosts *blocks;
    RyRankBound *ranks;

    const RyMessageCosts *sharded_for; /* the last sharded grid, and its zero and bound */
    guint sharded_zero;
    double sharded_s;
} Siblings;

/* Where to put the rule that a branch breaks. */
static GError **refusal_of(const Siblings *siblings)
{
    return siblings->refusal && !*siblings->refusal ? siblings->refusal : NULL;
}

static gboolean launches(const Siblings *siblings, const RyPlan *plan, RyLevel level)
{
    return siblings->filter->any_plan ||
           !ry_space_rules_out(siblings->space, plan, ry_level_chosen(level));
}

static void add(const Siblings *siblings, RyBranch branch, double bound_s)
{
    branch.bound_s = fmax(siblings->parent->bound_s, bound_s);
    g_array_append_val(siblings->branches, branch);
}

static void note_open_schedules(Siblings *siblings)
{
    const RySpace *space = siblings->space;
    const RyFramework *framework = &space->job->framework;
    gboolean has_all = siblings->filter->any_plan || framework->id == RY_ANY_FRAMEWORK;
    for (guint choice = 0; choice < RY_SCHEDULE_COUNT; choice++) {
        const RySchedule *schedule = ry_schedule_at(choice);
        if (choice != space->start.of[RY_KNOB_SCHEDULE] &&
            !(space->is_open[RY_KNOB_SCHEDULE] && (has_all || framework->schedules >> choice & 1)))
            continue;
        siblings->may_pair |= schedule->always_pairs;
        siblings->may_split |= schedule->backward != RY_BACKWARD_WHOLE;
        siblings->may_turn |= schedule->shape != RY_SHAPE_LOOP || schedule->lacks_barrier;
    }
}

static RyPassModes modes_of(const Siblings *siblings, const RyWork *whole)
{
    return (RyPassModes){TRUE, siblings->may_split,
                         (siblings->may_pair || whole->plan.moe_overlap) && ry_work_weaves(whole)};
}

/* The point's grid, with choices that break no rule in place of the batch and the schedule. */
static gboolean plain_plan(const Siblings *siblings, const RyPoint *point, RyPlan *plan)
{
    *plan = ry_space_plan(siblings->space, point);
    plan->schedule = &RY_1F1B;
    plan->chunks = 1;
    plan->layout = NULL;
    plan->microbatch_group = 0;
    gboolean overlaps = plan->moe_overlap;
    plan->moe_overlap = FALSE;
    plan->global_batch = (guint64)plan->micro_batch * (plan->gpus / plan->tp / plan->cp / plan->pp);
    gboolean is_legal = ry_plan_derive(plan, refusal_of(siblings));
    plan->moe_overlap = overlaps;
    return is_legal;
}

/* As plain_plan, with no pipeline and no sharding. */
static gboolean uncut_plan(const Siblings *siblings, RyPoint point, RyPlan *plan)
{
    point.of[RY_KNOB_PP] = 1;
    point.of[RY_KNOB_ZERO] = point.of[RY_KNOB_SHARD_SIZE] = 0;
    return plain_plan(siblings, &point, plan);
}

/* Whatever the pipeline, its ranks between them take a replica's microbatches through the whole
 * model. This is one rank's even share of that time. */
static double share_s(const Siblings *siblings, const RyWork *whole, const RyMessageCosts *costs)
{
    const RyPlan *plan = &whole->plan;
    double microbatches =
        (double)siblings->space->job->plan.global_batch / plan->micro_batch / plan->dp;
    RyLevel above = siblings->parent->level;
    return ry_space_least_state(siblings->space)->host_s +
           ry_coarse_share_s(whole, costs, modes_of(siblings, whole),
                             (RyRankShare){microbatches,
                                           !siblings->may_pair && above >= RY_LEVEL_EXPERTS,
                                           !siblings->may_turn && above >= RY_LEVEL_EXPERTS});
}

/* A knob of a layer that is still to be chosen takes a value that nothing beats: experts that need
 * no traffic, an endless microbatch, and no recomputation. */
static void branch_on_layers(Siblings *siblings, RyBranch branch)
{
    const RyJob *job = siblings->space->job;
    RyPoint ideal = branch.point;
    RyPlatform platform = job->platform;
    if (branch.level < RY_LEVEL_EXPERTS) {
        ideal.of[RY_KNOB_EP] = ideal.of[RY_KNOB_ETP] = 1;
        ideal.of[RY_KNOB_DISPATCHER] = RY_DISPATCH_HYBRIDEP;
    }
    if (branch.level < RY_LEVEL_MICRO_BATCH) {
        ideal.of[RY_KNOB_MICRO_BATCH] = MAX(ideal.of[RY_KNOB_MICRO_BATCH], ENDLESS_MICRO_BATCH);
        platform.stack.is_batch_first = FALSE;
    }
    if (job->model.layers == 0) {
        add(siblings, branch, 0);
        return;
    }
    RyPlan plan;
    if (!uncut_plan(siblings, ideal, &plan) || !launches(siblings, &plan, branch.level))
        return;
    plan.moe_overlap &= !siblings->may_pair; /* such a schedule needs less of the host */
    g_autoptr(RyWork) whole = ry_work_new(&job->model, &platform, &plan, refusal_of(siblings));
    if (!whole)
        return;
    gboolean may_align =
        ry_values_may_align(siblings->space, &ideal) ||
        (branch.level < RY_LEVEL_EXPERTS && siblings->space->is_open[RY_KNOB_POLICY]);
    add(siblings, branch,
        share_s(siblings, whole, ry_grids_layer_costs(siblings->grids, &plan, may_align)));
}

static gboolean is_within(const Siblings *siblings, const RyMemory *memory)
{
    const RyFilter *filter = siblings->filter;
    return filter->any_size || (ry_job_fits(siblings->space->job, memory) &&
                                (filter->most_peak == 0 || memory->peak <= filter->most_peak));
}

static void begin_grids(Siblings *siblings)
{
    const RyJob *job = siblings->space->job;
    const RyPoint *point = &siblings->parent->point;
    RyPlan plan;
    if (job->model.layers == 0 || siblings->filter->any_size ||
        !uncut_plan(siblings, *point, &plan))
        return;
    plan.moe_overlap &= !siblings->may_pair;
    siblings->work = ry_work_new(&job->model, &job->platform, &plan, NULL);
    siblings->ranks = ry_rank_bound_new(
        siblings->space, siblings->work,
        ry_grids_layer_costs(siblings->grids, &plan, ry_values_may_align(siblings->space, point)),
        (RyOpenChoices){modes_of(siblings, siblings->work), siblings->may_turn,
                        siblings->filter->most_peak});
}

static void branch_on_grid(Siblings *siblings, RyBranch branch)
{
    const RyJob *job = siblings->space->job;
    const RyWork *whole = siblings->work;
    RyPlan plan;
    if (!plain_plan(siblings, &branch.point, &plan))
        return;
    guint64 sequences = plan.global_batch;
    plan.global_batch = job->plan.global_batch;
    if (plan.global_batch % sequences != 0) {
        if (refusal_of(siblings))
            ry_plan_derive(&plan, siblings->refusal);
        return;
    }
    if (!launches(siblings, &plan, branch.level))
        return;
    plan.microbatches = (guint)MIN(plan.global_batch / sequences, G_MAXUINT);
    double bound_s = whole ? ry_rank_bound_s(siblings->ranks, &plan) : 0;
    if (isinf(bound_s))
        return;
    const RySharding *sharding = ry_sharding_of(&job->model, &plan, &job->platform.stack);
    if (!whole || !sharding->traffic) {
        add(siblings, branch, bound_s);
        return;
    }
    RyWork sharded = *whole;
    sharded.sharding = sharding;
    /* Weights that are gathered for each pass travel quantized in every format. */
    if (job->model.has_quantized_weights)
        sharded.matrix_gather_bytes = job->model.format->bytes;
    const RyMessageCosts *costs =
        ry_grids_pipeline_costs(siblings->grids, &plan, refusal_of(siblings));
    if (!costs)
        return;
    if (costs != siblings->sharded_for || plan.zero != siblings->sharded_zero)
        siblings->sharded_s = share_s(siblings, &sharded, costs);
    siblings->sharded_for = costs;
    siblings->sharded_zero = plan.zero;
    add(siblings, branch, fmax(bound_s, siblings->sharded_s));
}

/* The point's work, with the siblings' blocks. NULL if it is illegal or cannot be placed. */
static RyWork *work_of(Siblings *siblings, const RyPoint *point)
{
    const RyJob *job = siblings->space->job;
    RyPlan plan = ry_space_plan(siblings->space, point);
    if (!ry_plan_derive(&plan, refusal_of(siblings)))
        return NULL;
    if (!siblings->messages)
        siblings->messages = ry_grids_pipeline_costs(siblings->grids, &plan, refusal_of(siblings));
    if (siblings->messages && !siblings->work)
        siblings->work = ry_work_new(&job->model, &job->platform, &plan, refusal_of(siblings));
    return siblings->work ? ry_work_new_from(siblings->work, &plan, refusal_of(siblings)) : NULL;
}

/* FALSE if one of the first `ranks` cannot fit. Otherwise it notes whether one must be tight. */
static gboolean may_fit(const Siblings *siblings, const RyWork *work, guint ranks, RyBranch *branch)
{
    branch->is_tight = FALSE;
    for (guint rank = 0; rank < ranks && !siblings->filter->any_size; rank++) {
        RyMemory memory = ry_with_recast_experts(work, rank, ry_coarse_memory(work, rank));
        if (!is_within(siblings, &memory))
            return FALSE;
        branch->is_tight |= ry_job_is_tight(siblings->space->job, &memory);
    }
    return TRUE;
}

/* The most layers that the knob can count and still differ from another plan of the space. */
static guint most_layers(const RyWork *work, RyKnob knob)
{
    guint most = 0;
    for (const RyRankWork *rank = work->ranks; rank < work->ranks + work->plan.pp; rank++) {
        guint sum = 0;
        for (guint c = 0; c < work->chunk_count; c++) {
            sum += rank->chunks[c].layers;
            most = MAX(most, knob == RY_KNOB_OFFLOAD_LAYERS ? sum : rank->chunks[c].layers);
        }
    }
    return most - (most > 0);
}

/* Raises the knob to the fewest layers with which the first rank may fit. FALSE if none will do. */
static gboolean count_layers(Siblings *siblings, RyBranch *branch, RyKnob knob, guint most)
{
    guint *layers = &branch->point.of[knob];
    guint low = 1;
    for (guint high = most + 1; low < high;) {
        /* Most branches need the fewest or fail with the most, so those are tried first. */
        *layers = high > most ? most : low == 1 ? 1 : (low + high) / 2;
        g_autoptr(RyWork) work = work_of(siblings, &branch->point);
        if (may_fit(siblings, work, 1, branch))
            high = *layers;
        else
            low = *layers + 1;
    }
    *layers = low;
    return low <= most;
}

static void add_coarse(Siblings *siblings, RyBranch branch, const RyWork *work)
{
    if (!siblings->blocks)
        siblings->blocks = ry_block_costs_new(siblings->messages, &siblings->work->router);
    add(siblings, branch, ry_coarse_step_s(work, siblings->blocks));
}

static void branch_on_schedule(Siblings *siblings, RyBranch branch)
{
    RyPlan plan = ry_space_plan(siblings->space, &branch.point);
    if (!ry_plan_derive(&plan, refusal_of(siblings)) || !launches(siblings, &plan, branch.level))
        return;
    g_autoptr(RyWork) work = work_of(siblings, &branch.point);
    RyKnob counting = ry_values_counting_layers(siblings->space, &branch.point);
    if (work && counting < RY_KNOBS) {
        gboolean may_do = count_layers(siblings, &branch, counting, most_layers(work, counting));
        ry_work_free(work);
        work = may_do ? work_of(siblings, &branch.point) : NULL;
    }
    if (!work || !may_fit(siblings, work, 1, &branch))
        return;
    branch.is_tight &= counting == RY_KNOBS;
    add_coarse(siblings, branch, work);
}

/* The other ranks are weighed only now, as most branches never get this far. */
static void branch_on_overlap(Siblings *siblings, RyBranch branch)
{
    g_autoptr(RyWork) work = work_of(siblings, &branch.point);
    if (!work || !launches(siblings, &work->plan, branch.level))
        return;
    if (ry_values_counting_layers(siblings->space, &branch.point) < RY_KNOBS ||
        may_fit(siblings, work, work->plan.pp, &branch))
        add_coarse(siblings, branch, work);
}

/* FALSE if the step does not fit. */
static gboolean weigh(const Siblings *siblings, const RyWork *work, const RyStep *step,
                      RyBranch *branch)
{
    g_autofree RyMemory *stages = ry_memory_of_stages(step);
    for (guint stage = 0; stage < step->stages->len; stage++) {
        RyMemory memory = ry_with_recast_experts(work, stage, stages[stage]);
        if (!is_within(siblings, &memory))
            return FALSE;
        branch->is_tight |= ry_job_is_tight(siblings->space->job, &memory);
    }
    return TRUE;
}

/* Where a knob counts layers, this makes a plan with the fewest that fit and, if that one is tight,
 * another with the fewest that is not. A step that is past a size limit is kept, so that simulating
 * it says which. */
static void branch_on_plan(Siblings *siblings, RyBranch branch)
{
    RyKnob counting = ry_values_counting_layers(siblings->space, &branch.point);
    gboolean has_tight = FALSE;
    for (;; branch.point.of[counting]++) {
        g_autoptr(RyWork) work = work_of(siblings, &branch.point);
        if (!work || !launches(siblings, &work->plan, branch.level))
            return;
        if (may_fit(siblings, work, work->plan.pp, &branch) && !(has_tight && branch.is_tight)) {
            g_autoptr(RyStep) step =
                siblings->filter->any_size ? NULL : ry_pipeline_step(work, NULL);
            if ((!step || weigh(siblings, work, step, &branch)) &&
                !(has_tight && branch.is_tight)) {
                add(siblings, branch, step ? ry_bound_s(step, siblings->messages) : 0);
                if (!branch.is_tight)
                    return;
                has_tight = TRUE;
            }
        }
        if (counting == RY_KNOBS || branch.point.of[counting] >= most_layers(work, counting))
            return;
    }
}

static const struct {
    RyKnob chosen;
    void (*branch)(Siblings *siblings, RyBranch branch);
} LEVELS[] = {
    [RY_LEVEL_ATTENTION] = {RY_KNOB_EP, branch_on_layers},
    [RY_LEVEL_EXPERTS] = {RY_KNOB_MICRO_BATCH, branch_on_layers},
    [RY_LEVEL_MICRO_BATCH] = {RY_KNOB_RECOMPUTE, branch_on_layers},
    [RY_LEVEL_SAVINGS] = {RY_KNOB_PP, branch_on_layers},
    [RY_LEVEL_GRID] = {RY_KNOB_SCHEDULE, branch_on_grid},
    [RY_LEVEL_SCHEDULE] = {RY_KNOB_DP_OVERLAP, branch_on_schedule},
    [RY_LEVEL_OVERLAP] = {RY_KNOBS, branch_on_overlap},
    [RY_LEVEL_PLAN] = {RY_KNOBS, branch_on_plan},
};

RyKnob ry_level_chosen(RyLevel level)
{
    return LEVELS[level].chosen;
}

RyBranch ry_tree_branch_above(const RyTree *tree, const RyPoint *point, RyLevel level)
{
    RyBranch branch = {tree->space->start, .level = level};
    for (RyKnob knob = 0; knob < LEVELS[level].chosen; knob++)
        branch.point.of[knob] = point->of[knob];
    return branch;
}

GArray *ry_tree_branches(const RyTree *tree, const RyBranch *from, const RyFilter *filter,
                         GError **refusal)
{
    RyLevel level = from->level + 1;
    g_autoptr(GArray) points = g_array_new(FALSE, FALSE, sizeof(RyPoint));
    ry_values_expand(tree->space, from->point, LEVELS[from->level].chosen, LEVELS[level].chosen,
                     points);
    Siblings siblings = {tree->space, tree->grids,
                         filter,      from,
                         refusal,     .branches = g_array_new(FALSE, FALSE, sizeof(RyBranch))};
    note_open_schedules(&siblings);
    if (level == RY_LEVEL_GRID)
        begin_grids(&siblings);
    for (guint i = 0; i < points->len; i++) {
        const RyPoint *point = &g_array_index(points, RyPoint, i);
        if (!filter->is_lean || ry_values_are_lean(tree->space, point, LEVELS[from->level].chosen,
                                                   LEVELS[level].chosen))
            LEVELS[level].branch(&siblings, (RyBranch){*point, .level = level});
    }
    g_clear_pointer(&siblings.ranks, ry_rank_bound_free);
    g_clear_pointer(&siblings.blocks, ry_block_costs_free);
    g_clear_pointer(&siblings.work, ry_work_free);
    return siblings.branches;
}
