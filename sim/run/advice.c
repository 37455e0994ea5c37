#include "run/advice.h"

#include <math.h>

#include "base/bounds.h"
#include "base/numbers.h"
#include "run/bound.h"
#include "run/recast_experts.h"
#include "run/simulation.h"
#include "workload/layers/layer.h"
#include "workload/pipeline.h"
#include "workload/recompute.h"

enum { MOST_OFFERED = 3, MOST_MOVES = 12 };

/* Simulating the options costs a few more runs. A run past either size is not made several times as
 * long for its advice: its options are ranked by their bounds alone. */
enum { MOST_SIMULATED_RANKS = 1 << 12, MOST_SIMULATED_EVENTS = 1 << 22 };

/* On the way to a plan that fits, a move must save this share of the memory, and counts as costing
 * at least that share of the step. */
#define LEAST_SAVING 0.01
#define LEAST_COST 0.02

typedef enum {
    SELECTIVE,
    FULL,
    RECOMPUTE_MLP,
    RECOMPUTE_UP_PROJECTION,
    RECOMPUTE_MORE_LAYERS,
    SHARD_MORE,
    SHARD_ALL,
    SHARD_WIDER,
    SPLIT_SEQUENCE,
    SMALLER_MICROBATCH,
    PLAIN_SCHEDULE,
    MORE_TP,
    MORE_PP,
    MORE_CP,
    MORE_EP,
    MOVES,
} Move;

typedef struct {
    RyPlan plan;
    RyStep *step;
    double needed;   /* all that its fullest GPU needs, with any recast experts, ... */
    double reserved; /* ... and the allocator's part */
    double step_s;   /* its bound, until it is simulated */
    gboolean is_simulated;
} Option;

typedef struct {
    const RyJob *job;
    RyNetwork *network;
    gboolean simulates;
} Adviser;

static gboolean raise_to(guint *value, guint wanted, guint most)
{
    gboolean rises = *value < wanted && wanted <= most;
    *value = wanted;
    return rises;
}

static gboolean recompute_more(RyPlan *plan, RyRecompute wanted)
{
    gboolean is_more = wanted == RY_RECOMPUTE_FULL ? plan->recompute != wanted
                                                   : plan->recompute == RY_RECOMPUTE_NONE;
    plan->recompute = wanted;
    return is_more;
}

static gboolean recompute_module(RyPlan *plan, const RyJob *job, RyModule module)
{
    const RyStack *stack = &job->platform.stack;
    guint present = ry_layers_modules(&job->model, stack);
    gboolean can = plan->recompute != RY_RECOMPUTE_FULL && plan->recompute != RY_RECOMPUTE_PER_OP;
    plan->recompute_modules = (ry_recompute_modules(plan, stack) & present) | 1U << module;
    plan->recompute = RY_RECOMPUTE_MODULES;
    return can && present >> module & 1;
}

static gboolean use_plain_schedule(RyPlan *plan)
{
    /* A group size that the user gave cannot be unset, and 1f1b would refuse it. */
    gboolean can = plan->schedule != &RY_1F1B && plan->microbatch_group == 0;
    plan->schedule = &RY_1F1B;
    plan->chunks = 1;
    return can;
}

/* FALSE if the move means nothing for this plan. It may still be illegal. */
static gboolean apply(Move move, RyPlan *plan, const RyJob *job)
{
    guint most_zero = (guint)ry_setting_spec(RY_PLAN_ZERO)->most;
    switch (move) {
    case SELECTIVE:
        return recompute_more(plan, RY_RECOMPUTE_SELECTIVE);
    case FULL:
        return recompute_more(plan, RY_RECOMPUTE_FULL);
    case RECOMPUTE_MLP:
        return recompute_module(plan, job, RY_MODULE_MLP);
    case RECOMPUTE_UP_PROJECTION:
        return recompute_module(plan, job, RY_MODULE_MLA_UP_PROJ);
    case RECOMPUTE_MORE_LAYERS:
        return plan->recompute == RY_RECOMPUTE_FULL &&
               raise_to(&plan->recompute_layers, 2 * plan->recompute_layers, RY_MAX_LAYERS);
    case SHARD_MORE:
        return raise_to(&plan->zero, plan->zero + 1, most_zero);
    case SHARD_ALL:
        return plan->zero + 1 < most_zero && raise_to(&plan->zero, most_zero, most_zero);
    case SHARD_WIDER:
        return raise_to(&plan->shard_size, 2 * plan->shard_size, plan->dp * plan->cp);
    case SPLIT_SEQUENCE:
        if (plan->sequence_parallel || plan->tp == 1)
            return FALSE;
        plan->wants_sequence_parallel = TRUE;
        return TRUE;
    case SMALLER_MICROBATCH:
        plan->micro_batch /= 2;
        return plan->micro_batch > 0;
    case PLAIN_SCHEDULE:
        return use_plain_schedule(plan);
    case MORE_TP:
        return raise_to(&plan->tp, 2 * plan->tp, job->topology->domain_gpus);
    case MORE_PP:
        return raise_to(&plan->pp, 2 * plan->pp, MIN(plan->gpus, RY_MAX_LAYERS));
    case MORE_CP:
        return raise_to(&plan->cp, 2 * plan->cp, plan->gpus);
    default:
        return raise_to(&plan->ep, 2 * plan->ep, plan->gpus);
    }
}

/* Gives the option its bound. FALSE if the plan cannot be placed. */
static gboolean bound(const Adviser *adviser, Option *option)
{
    g_autoptr(RyMessageCosts) costs = ry_message_costs_new(adviser->network, &adviser->job->nccl);
    if (!ry_message_costs_add_pipeline(costs, &option->plan, NULL, NULL, NULL))
        return FALSE;
    option->step_s = ry_bound_s(option->step, costs);
    return TRUE;
}

static gboolean try_move(const Adviser *adviser, const RyPlan *from, Move move, Option *option)
{
    RyPlan *plan = &option->plan;
    *plan = *from;
    if (!apply(move, plan, adviser->job))
        return FALSE;
    /* A larger tp or pp leaves fewer ranks to shard over. */
    if (plan->shard_size > 0)
        plan->shard_size = (guint)ry_gcd(plan->shard_size, plan->gpus / plan->tp / plan->pp);
    g_autoptr(RyWork) work = ry_job_cut(adviser->job, plan, NULL);
    if (work && !ry_job_refuses_more(adviser->job, from, plan))
        option->step = ry_pipeline_step(work, NULL);
    if (!option->step)
        return FALSE;
    RyMemory memory = ry_step_with_recast_experts(work, option->step);
    option->needed = ry_memory_needed(&memory);
    option->reserved = memory.reserved;
    return TRUE;
}

/* A batch that was assumed, or set by a number of microbatches, would move with the plan. */
static gboolean must_name_batch(const RyPlan *was, const RyPlan *plan)
{
    gboolean has_moved = plan->microbatches != was->microbatches;
    return was->has_given_batch ? was->has_implied_batch && has_moved
                                : has_moved || plan->pp != was->pp;
}

static void describe(GString *text, const RyJob *job, const Option *option)
{
    const RyPlan *was = &job->plan;
    const RyPlan *plan = &option->plan;
    const struct {
        const char *name;
        guint was, is;
    } counts[] = {
        {"tp", was->tp, plan->tp},
        {"pp", was->pp, plan->pp},
        {"cp", was->cp, plan->cp},
        {"ep", was->ep, plan->ep},
        {"chunks", was->chunks, plan->chunks},
        {"micro-batch", was->micro_batch, plan->micro_batch},
        {"recompute-layers", was->recompute_layers, plan->recompute_layers},
        {"zero", was->zero, plan->zero},
        {"shard-size", was->shard_size, plan->shard_size},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(counts); i++)
        if (counts[i].was != counts[i].is)
            g_string_append_printf(text, "plan.%s=%u ", counts[i].name, counts[i].is);
    if (plan->schedule != was->schedule)
        g_string_append_printf(text, "plan.schedule=%s ", plan->schedule->name);
    if (plan->recompute != was->recompute)
        g_string_append_printf(text, "plan.recompute=%s ",
                               ry_choice_word(RY_PLAN_RECOMPUTE, plan->recompute).text);
    if (plan->recompute == RY_RECOMPUTE_MODULES &&
        (was->recompute != plan->recompute || plan->recompute_modules != was->recompute_modules)) {
        g_autofree char *modules =
            ry_choices_text(ry_setting_spec(RY_PLAN_RECOMPUTE_MODULES), plan->recompute_modules);
        g_string_append_printf(text, "plan.recompute-modules=%s ", modules);
    }
    if (plan->wants_sequence_parallel != was->wants_sequence_parallel)
        g_string_append(text, "plan.sequence-parallel=true ");
    if (must_name_batch(was, plan))
        g_string_append_printf(text, "training.global-batch=%" G_GUINT64_FORMAT " ",
                               plan->global_batch);
    g_string_append_printf(text, "(%.1f GiB)", option->reserved / RY_GIB);
}

static void clear_option(gpointer option)
{
    g_clear_pointer(&((Option *)option)->step, ry_step_free);
}

static int by_time(const void *a, const void *b)
{
    double first = ((const Option *)a)->step_s;
    double second = ((const Option *)b)->step_s;
    return ry_compare_reals(first, second);
}

/* The legal moves from a plan that save memory, and give its framework no more to refuse. */
static GArray *options_from(const Adviser *adviser, const Option *from)
{
    GArray *options = g_array_new(FALSE, FALSE, sizeof(Option));
    g_array_set_clear_func(options, clear_option);
    for (Move move = 0; move < MOVES; move++) {
        Option option = {0};
        if (try_move(adviser, &from->plan, move, &option) && option.needed < from->needed)
            g_array_append_val(options, option);
        else
            clear_option(&option);
    }
    return options;
}

/* Keeps only those that fit, if any do, and bounds what is left. FALSE if none fits. */
static gboolean narrow(const Adviser *adviser, GArray *options)
{
    double budget = adviser->job->budget_bytes;
    gboolean any_fits = FALSE;
    for (guint i = 0; i < options->len; i++)
        any_fits |= g_array_index(options, Option, i).needed <= budget;
    for (guint i = options->len; i-- > 0;) {
        Option *option = &g_array_index(options, Option, i);
        if ((any_fits && option->needed > budget) || !bound(adviser, option))
            g_array_remove_index(options, i);
    }
    return any_fits && options->len > 0;
}

/* Goes on to the option that saves the most memory for its time. FALSE if none saves much. */
static gboolean step_down(const GArray *options, Option *from)
{
    Option best = *from;
    double best_value = 0;
    for (guint i = 0; i < options->len; i++) {
        const Option *option = &g_array_index(options, Option, i);
        double value =
            (from->needed - option->needed) / fmax(option->step_s / from->step_s - 1, LEAST_COST);
        if (value > best_value && option->needed < (1 - LEAST_SAVING) * from->needed) {
            best = *option;
            best_value = value;
        }
    }
    *from = (Option){best.plan, .needed = best.needed, .reserved = best.reserved,
                     .step_s = best.step_s};
    return best_value > 0;
}

/* The option's step time; or its bound, if it needs nodes that the run did not use or is past a
 * limit. */
static double simulate_s(const Adviser *adviser, const Option *option)
{
    const RyTopology *topology = adviser->job->topology;
    g_auto(RyOccupancy) occupancy = ry_occupancy_new();
    g_autoptr(RyPlacement) placement = ry_placement_new(topology, &option->plan, &occupancy, NULL);
    if (ry_occupancy_nodes(&occupancy, topology) > adviser->network->nodes)
        return option->step_s;
    g_autoptr(RyLowered) lowered = ry_lower(option->step);
    RyJobInput input = ry_job_input(adviser->job, lowered);
    input.placement = placement;
    double step_s = option->step_s;
    ry_simulate_alone(adviser->network, input, &step_s, NULL);
    return step_s;
}

/* Puts the cheapest first. An option keeps its place once its simulated step is within the bounds
 * of all the rest, so most are never simulated. */
static void rank(const Adviser *adviser, GArray *options)
{
    g_array_sort(options, by_time);
    for (guint place = 0; adviser->simulates && place < MOST_OFFERED && place + 1 < options->len;) {
        Option *option = &g_array_index(options, Option, place);
        if (option->is_simulated) {
            place++;
            continue;
        }
        option->step_s = fmax(option->step_s, simulate_s(adviser, option));
        option->is_simulated = TRUE;
        g_array_sort(options, by_time);
    }
}

static char *offer(const Adviser *adviser, GArray *fitting)
{
    rank(adviser, fitting);
    GString *text = g_string_new(NULL);
    g_string_printf(text, "It would fit, on the same batch of %s, with %s",
                    RY_COUNT_TEXT(adviser->job->plan.global_batch),
                    fitting->len > 1 ? "any of these, cheapest first: " : "");
    for (guint i = 0; i < MIN(fitting->len, MOST_OFFERED); i++) {
        g_string_append(text, i > 0 ? "; " : "");
        describe(text, adviser->job, &g_array_index(fitting, Option, i));
    }
    return g_string_free(g_string_append_c(text, '.'), FALSE);
}

char *ry_advice_to_fit(const RyRun *run, const RyJobResult *result)
{
    Adviser adviser = {result->job, run->network,
                       run->ranks <= MOST_SIMULATED_RANKS && run->events <= MOST_SIMULATED_EVENTS};
    RyMemory memory = ry_result_with_recast_experts(result);
    Option current = {result->job->plan, result->step, ry_memory_needed(&memory), memory.reserved,
                      .step_s = result->step_s};
    bound(&adviser, &current);
    for (guint moves = 0; moves < MOST_MOVES; moves++) {
        g_autoptr(GArray) options = options_from(&adviser, &current);
        if (narrow(&adviser, options))
            return offer(&adviser, options);
        if (!step_down(options, &current))
            break;
    }
    return g_strdup_printf(
        "No change of plan that was tried fits on %u GPU%s (the best needs %.1f GiB); "
        "use more GPUs, or GPUs with more memory, unless 'railyard search' finds a plan.",
        result->job->plan.gpus, ry_plural(result->job->plan.gpus), current.reserved / RY_GIB);
}
