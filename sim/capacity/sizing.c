#include "capacity/sizing.h"

#include <math.h>

#include "base/error.h"
#include "capacity/size_limits.h"
#include "capacity/sizes.h"

#define FIRST_GUESS_MFU 0.5
#define NEIGHBOURHOOD 2.0 /* as a ratio of sizes */
#define MOST_RESULTS 10   /* a size where nothing fits costs no simulation, and is not counted */
#define MOST_TRIES 64
#define MOST_AT_LIMIT 6   /* further results, in the search for the fastest within a power budget */
#define LEAST_CLOCKED 0.5 /* of a step: the least that is taken to slow with the clock */

typedef struct {
    const RyScenario *scenario;
    RyPlanner *planner;
    const GArray *sizes;
    double least; /* no smaller size can do */
    RySizing sizing;
    guint results;
} SizeSearch;

static gboolean is_better(const RyOption *option, const RyOption *than, const RyGoal *goal)
{
    if (!option->run || !than->run)
        return !than->run && !option->is_bad;
    if (ry_option_handicap(option) != ry_option_handicap(than))
        return ry_option_handicap(option) < ry_option_handicap(than);
    if (goal->deadline_s > 0 && option->meets_deadline && than->meets_deadline)
        return option->gpus < than->gpus;
    return option->duration.p90_overall_s < than->duration.p90_overall_s;
}

static const RyOption *try_size(SizeSearch *search, guint gpus)
{
    RySizing *sizing = &search->sizing;
    RyOption *option =
        ry_option_new(search->scenario, (RyOptionRequest){.gpus = gpus}, search->planner);
    guint at = 0;
    while (at < sizing->tried->len && ((RyOption *)sizing->tried->pdata[at])->gpus < gpus)
        at++;
    g_ptr_array_insert(sizing->tried, (int)at, option);
    search->results += option->chosen != NULL;
    if (!sizing->answer || is_better(option, sizing->answer, &search->planner->goal))
        sizing->answer = option;
    return option;
}

static guint largest(const GArray *sizes)
{
    return g_array_index(sizes, guint, sizes->len - 1);
}

/* Whether `size` has more factors of two than `than`, which is 0 for no size. */
static gboolean is_rounder(guint size, guint than)
{
    return !than || g_bit_nth_lsf(size, -1) > g_bit_nth_lsf(than, -1);
}

/* Of the sizes above `above`, the one near `wanted` with most factors of two; 0 if there is none.
 */
static guint round_size(const SizeSearch *search, double wanted, guint above)
{
    double most = largest(search->sizes);
    double last_start = fmin(most / NEIGHBOURHOOD + 1, most);
    double from = fmax(fmin(wanted, last_start), search->least);
    guint best = 0;
    for (guint i = 0; i < search->sizes->len; i++) {
        guint size = g_array_index(search->sizes, guint, i);
        if (size < from || size <= above)
            continue;
        if (best && size >= NEIGHBOURHOOD * fmax(from, above + 1))
            break;
        if (is_rounder(size, best))
            best = size;
    }
    return best;
}

/* Tries ever larger round sizes, from near `wanted`, until one is in time. Returns whether it
 * stopped instead because more GPUs no longer help. */
static gboolean grow(SizeSearch *search, double wanted)
{
    for (guint size = round_size(search, wanted, 0); size;
         size = round_size(search, wanted, size)) {
        const RyOption *option = try_size(search, size);
        const RyOption *answer = search->sizing.answer;
        /* A size that alone cannot launch says nothing of those above it. */
        gboolean is_slower = option->chosen && option != answer &&
                             ry_option_handicap(option) <= ry_option_handicap(answer);
        if ((option->meets_deadline && ry_option_handicap(option) == 0) || is_slower ||
            ry_planner_must_stop(search->planner))
            return is_slower;
        /* Go by short steps, since the fastest size may lie below what the deadline wants. */
        double late =
            option->run ? option->duration.p90_overall_s / search->planner->goal.deadline_s : 1;
        wanted = size * fmin(late, NEIGHBOURHOOD);
    }
    return FALSE;
}

static double cap_at(const SizeSearch *search, guint size)
{
    const RyPowerBudget *budget = &search->planner->power;
    return budget->budget_w > 0 ? ry_power_cap_w(budget, ry_power_draw_at(budget, size)) : 0;
}

/* The option's time under another cap, over its own, at the least. */
static double least_slowing(const RyPowerBudget *budget, const RyOption *option, double cap_w)
{
    if (cap_w == option->cap_w)
        return 1;
    double ratio = ry_power_clock(budget, option->cap_w) / ry_power_clock(budget, cap_w);
    return ratio < 1 ? ratio : 1 + LEAST_CLOCKED * (ratio - 1);
}

/* Whether an untried size could finish within the time, going by the sizes tried near and above it.
 */
static gboolean is_promising(const SizeSearch *search, guint size, double within_s)
{
    double cap_w = cap_at(search, size);
    double gpu_seconds = INFINITY;
    for (guint i = 0; i < search->sizing.tried->len; i++) {
        const RyOption *option = search->sizing.tried->pdata[i];
        if (option->gpus == size)
            return FALSE;
        if (option->run && option->gpus * NEIGHBOURHOOD > size)
            gpu_seconds =
                fmin(gpu_seconds, option->gpus * option->duration.p90_overall_s *
                                      least_slowing(&search->planner->power, option, cap_w));
    }
    /* With no result at all, only an odd size that happens to fit can help. */
    return size >= search->least &&
           (search->results == 0 || gpu_seconds <= RY_OPTIMISM * size * within_s);
}

static gboolean is_in_time(const SizeSearch *search)
{
    const RyOption *answer = search->sizing.answer;
    return search->planner->goal.deadline_s > 0 && answer->meets_deadline &&
           answer->is_within_power;
}

/* Of the sizes that might beat the answer, the largest with most factors of two; 0 if none. */
static guint next_at_limit(const SizeSearch *search)
{
    const RyOption *answer = search->sizing.answer;
    double within_s = answer->run ? answer->duration.p90_overall_s : (double)INFINITY;
    guint best = 0;
    for (guint i = search->sizes->len; i-- > 0;) {
        guint size = g_array_index(search->sizes, guint, i);
        if (is_rounder(size, best) && (!answer->run || size * NEIGHBOURHOOD >= answer->gpus) &&
            is_promising(search, size, within_s))
            best = size;
    }
    return best;
}

/* More GPUs under a cap may beat fewer without, so both are tried. */
static void speed_up(SizeSearch *search)
{
    guint most_results = search->results + MOST_AT_LIMIT;
    while (!is_in_time(search) && !search->sizing.answer->is_bad &&
           search->results < most_results && search->sizing.tried->len < MOST_TRIES &&
           !ry_planner_must_stop(search->planner)) {
        guint size = next_at_limit(search);
        if (size == 0)
            return;
        try_size(search, size);
    }
}

/* From a round size near the largest, down for as long as that is faster. */
static void descend(SizeSearch *search)
{
    guint size = round_size(search, INFINITY, 0);
    while (try_size(search, size) == search->sizing.answer && search->sizing.answer->run &&
           !ry_planner_must_stop(search->planner)) {
        guint smaller = round_size(search, size / NEIGHBOURHOOD, 0);
        if (smaller == 0 || smaller >= size)
            return;
        size = smaller;
    }
}

/* Tries, from the bottom up, the sizes that might be in time and smaller than the answer. */
static void refine(SizeSearch *search)
{
    const RySizing *sizing = &search->sizing;
    for (guint i = 0; i < search->sizes->len; i++) {
        guint size = g_array_index(search->sizes, guint, i);
        if ((is_in_time(search) && size >= sizing->answer->gpus) ||
            search->results >= MOST_RESULTS || sizing->tried->len >= MOST_TRIES ||
            ry_planner_must_stop(search->planner))
            return;
        if (is_promising(search, size, search->planner->goal.deadline_s))
            try_size(search, size);
    }
}

/* Takes out the sizes that no cap brings within the budget, and returns the least of them, or 0. */
static guint keep_within_power(GArray *sizes, const RyPowerBudget *budget)
{
    guint least_over = 0;
    for (guint i = sizes->len; budget->budget_w > 0 && i-- > 0;) {
        guint size = g_array_index(sizes, guint, i);
        if (!ry_power_allows(budget, ry_power_draw_at(budget, size))) {
            g_array_remove_index(sizes, i);
            least_over = size;
        }
    }
    return least_over;
}

static RySizing refuse_all(char *why, gboolean is_bad)
{
    GError *error = NULL;
    ry_refuse(&error, "%s", why);
    g_free(why);
    return ry_sizing_of(ry_option_new_failed(error, is_bad));
}

RySizing ry_sizing_find(const RyScenario *scenario, const RySetup *setup, RyPlanner *planner)
{
    const RyGoal *goal = &planner->goal;
    const RyModel *model = &setup->jobs->model;
    const RyGpu *gpu = &setup->topology->gpu;
    g_autoptr(GArray) sizes = ry_sizes_propose(&planner->constraints, setup);
    if (sizes->len == 0)
        return refuse_all(g_strdup("no whole number of nodes in this cluster suits the plan and "
                                   "the batch; leave more of the plan open, or give --gpus"),
                          TRUE);
    RySizeLimits limits = {&planner->power, ry_sizes_room(&planner->constraints, setup->topology),
                           .to_hold = ry_sizes_to_hold(model, gpu),
                           .at_peak =
                               goal->deadline_s > 0
                                   ? ry_sizes_at_peak(model, gpu, goal->tokens, goal->deadline_s)
                                   : 0};
    limits.least_over_power = keep_within_power(sizes, &planner->power);
    limits.largest = sizes->len ? largest(sizes) : 0;
    gboolean is_hopeless = limits.at_peak > limits.largest;
    if (sizes->len == 0 || limits.to_hold > limits.largest)
        return refuse_all(ry_size_limits_explain_no_room(&limits), FALSE);
    if (is_hopeless && !limits.least_over_power)
        return refuse_all(ry_size_limits_explain_late(&limits), FALSE);

    SizeSearch search = {scenario, planner, sizes,
                         .least = fmax(is_hopeless ? 0 : limits.at_peak, limits.to_hold)};
    search.sizing.tried = g_ptr_array_new_with_free_func((GDestroyNotify)ry_option_free);
    gboolean seeks_fastest = goal->deadline_s == 0 || is_hopeless;
    gboolean has_peaked = FALSE;
    if (seeks_fastest)
        descend(&search);
    else
        has_peaked = grow(&search, fmax(limits.at_peak / FIRST_GUESS_MFU, limits.to_hold));
    g_assert(search.sizing.answer);
    if (seeks_fastest || limits.least_over_power)
        speed_up(&search);
    if (!seeks_fastest && !search.sizing.answer->is_bad)
        refine(&search);
    /* Under a cap a larger size may be slower for the cap's sake alone. */
    const RyOption *last = search.sizing.tried->pdata[search.sizing.tried->len - 1];
    limits.has_peaked = has_peaked && last->cap_w == 0;
    if (search.sizing.answer->run && !search.sizing.answer->meets_deadline &&
        !ry_planner_must_stop(planner))
        search.sizing.shortfall = ry_size_limits_explain_late(&limits);
    return search.sizing;
}

RySizing ry_sizing_of(RyOption *option)
{
    RySizing sizing = {g_ptr_array_new_with_free_func((GDestroyNotify)ry_option_free), option,
                       NULL};
    g_ptr_array_add(sizing.tried, option);
    return sizing;
}

void ry_sizing_clear(RySizing *sizing)
{
    g_ptr_array_unref(sizing->tried);
    g_free(sizing->shortfall);
}
