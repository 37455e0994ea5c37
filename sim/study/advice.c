#include "study/advice.h"

#include <math.h>

#include "base/numbers.h"
#include "study/estimate.h"
#include "workload/memory.h"

enum { MOST_OFFERED = 3, MOST_MOVES = 12 };

typedef enum {
    SELECTIVE,
    FULL,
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
    double peak, estimate_s;
} Option;

/* FALSE if the move means nothing for this plan. It may still be illegal. */
static gboolean apply(Move move, RyPlan *plan)
{
    switch (move) {
    case SELECTIVE:
    case FULL: {
        RyRecompute wanted = move == FULL ? RY_RECOMPUTE_FULL : RY_RECOMPUTE_SELECTIVE;
        gboolean is_more = plan->recompute < wanted;
        plan->recompute = wanted;
        return is_more;
    }
    case SHARD_MORE:
        return ++plan->zero <= 3;
    case SHARD_ALL:
        return plan->zero < 2 && (plan->zero = 3);
    case SHARD_WIDER:
        return (plan->shard_size *= 2) > 0;
    case SPLIT_SEQUENCE:
        return !plan->sequence_parallel && (plan->sequence_parallel = plan->tp > 1);
    case SMALLER_MICROBATCH:
        return (plan->micro_batch /= 2) > 0;
    case PLAIN_SCHEDULE:
        plan->chunks = 1;
        plan->microbatch_group = 0;
        return plan->schedule != &RY_1F1B && (plan->schedule = &RY_1F1B);
    case MORE_TP:
        plan->etp *= ry_is_given(plan->settings, RY_PLAN_ETP) ? 1 : 2;
        plan->sequence_parallel |= !ry_is_given(plan->settings, RY_PLAN_SEQUENCE_PARALLEL);
        return (plan->tp *= 2) <= ry_count(plan->settings, RY_NVLINK_DOMAIN);
    default:
        return (*(move == MORE_PP   ? &plan->pp
                  : move == MORE_CP ? &plan->cp
                                    : &plan->ep) *= 2) <= plan->gpus;
    }
}

static gboolean try_move(const RyJob *job, const RyTopology *topology, const RyPlan *from,
                         Move move, Option *option)
{
    option->plan = *from;
    if (!apply(move, &option->plan) || !ry_plan_derive(&option->plan, NULL))
        return FALSE;
    g_autoptr(RyWork) work = ry_work_new(&job->model, &option->plan, NULL);
    if (!work)
        return FALSE;
    option->peak = ry_memory_peak(work);
    option->estimate_s = ry_estimate_step_s(work, topology);
    return TRUE;
}

static void describe(GString *text, const RyPlan *was, const Option *option)
{
    static const char *const RECOMPUTE[] = {"none", "selective", "full"};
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
        {"zero", was->zero, plan->zero},
        {"shard-size", was->shard_size, plan->shard_size},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(counts); i++)
        if (counts[i].was != counts[i].is)
            g_string_append_printf(text, "plan.%s=%u ", counts[i].name, counts[i].is);
    if (plan->schedule != was->schedule)
        g_string_append_printf(text, "plan.schedule=%s ", plan->schedule->name);
    if (plan->recompute != was->recompute)
        g_string_append_printf(text, "plan.recompute=%s ", RECOMPUTE[plan->recompute]);
    if (plan->sequence_parallel != was->sequence_parallel &&
        ry_is_given(plan->settings, RY_PLAN_SEQUENCE_PARALLEL))
        g_string_append(text, "plan.sequence-parallel=true ");
    g_string_append_printf(text, "(%.1f GiB)", option->peak / RY_GIB);
}

static int by_estimate(const void *a, const void *b)
{
    double first = ((const Option *)a)->estimate_s;
    double second = ((const Option *)b)->estimate_s;
    return (first > second) - (first < second);
}

/* Adds every move from `*from` that fits, and goes on to the one that saves the most memory for its
 * time. FALSE if none saves any. */
static gboolean step_down(const RyJob *job, const RyTopology *topology, Option *from,
                          GArray *fitting)
{
    double budget = ry_memory_budget(job->settings);
    Option best = *from;
    double best_value = 0;
    for (Move move = 0; move < MOVES; move++) {
        Option option;
        if (!try_move(job, topology, &from->plan, move, &option))
            continue;
        if (option.peak <= budget)
            g_array_append_val(fitting, option);
        double value =
            (from->peak - option.peak) / fmax(option.estimate_s / from->estimate_s - 1, 0.02);
        if (value > best_value && option.peak < 0.99 * from->peak) {
            best = option;
            best_value = value;
        }
    }
    *from = best;
    return best_value > 0;
}

char *ry_advice_to_fit(const RyJob *job, const RyTopology *topology)
{
    g_autoptr(GArray) fitting = g_array_new(FALSE, FALSE, sizeof(Option));
    Option current = {job->plan, ry_memory_peak(job->work),
                      ry_estimate_step_s(job->work, topology)};
    for (guint moves = 0; moves < MOST_MOVES && fitting->len == 0; moves++)
        if (!step_down(job, topology, &current, fitting))
            break;
    if (fitting->len == 0)
        return g_strdup_printf(
            "No change of plan that was tried fits on %u GPUs (the best needs %.1f GiB); "
            "use more GPUs, or GPUs with more memory.",
            job->plan.gpus, current.peak / RY_GIB);
    g_array_sort(fitting, by_estimate);
    GString *text =
        g_string_new(fitting->len > 1 ? "It would fit with any of these, cheapest first: "
                                      : "It would fit with ");
    for (guint i = 0; i < MIN(fitting->len, MOST_OFFERED); i++) {
        g_string_append(text, i > 0 ? "; " : "");
        describe(text, &job->plan, &g_array_index(fitting, Option, i));
    }
    return g_string_free(g_string_append_c(text, '.'), FALSE);
}
