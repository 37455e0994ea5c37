#include "search/standings.h"

#include <math.h>

#include "base/numbers.h"
#include "search/values.h"

/* Plans within this share of the fastest are a tie, if the gap allows. The model cannot order them.
 */
#define TIE 0.01
/* The share of a step that each unit of complexity must gain to win a tie. */
#define PRICE_OF_COMPLEXITY 0.002
/* A safer plan is looked for until it would be so much slower than the winner. */
#define MOST_FOR_SAFETY 1.25

RyStandings ry_standings_new(RyQuery query)
{
    return (RyStandings){query, .best = g_ptr_array_new()};
}

void ry_standings_clear(RyStandings *standings)
{
    g_clear_pointer(&standings->best, g_ptr_array_unref);
}

double ry_standings_score(double step_s, guint complexity)
{
    return step_s * (1 + PRICE_OF_COMPLEXITY * complexity);
}

gboolean ry_points_share_a_family(const RyPoint *a, const RyPoint *b)
{
    static const RyKnob FAMILY[] = {RY_KNOB_TP, RY_KNOB_CP, RY_KNOB_EP, RY_KNOB_PP,
                                    RY_KNOB_SCHEDULE};
    for (gsize i = 0; i < G_N_ELEMENTS(FAMILY); i++)
        if (a->of[FAMILY[i]] != b->of[FAMILY[i]])
            return FALSE;
    return TRUE;
}

/* NULL if it has none among the best. */
static const RyTried *best_of_family(const RyStandings *standings, const RyPoint *point)
{
    for (guint i = 0; i < standings->best->len; i++)
        if (ry_points_share_a_family(point, &((const RyTried *)standings->best->pdata[i])->point))
            return standings->best->pdata[i];
    return NULL;
}

static int by_step(gconstpointer a, gconstpointer b)
{
    double lead = (*(const RyTried *const *)a)->step_s - (*(const RyTried *const *)b)->step_s;
    return ry_compare_reals(lead, 0);
}

static double score_of(const RyTried *plan)
{
    return ry_standings_score(plan->step_s,
                              plan->complexity + (plan->is_tight ? RY_RISKY_COMPLEXITY : 0));
}

/* Of those that tie with the first of the plans, which are in order. */
static guint simplest(const GPtrArray *plans, double gap)
{
    RyTried *const *plan = (RyTried *const *)plans->pdata;
    double most_s = plan[0]->step_s / (1 - CLAMP(gap, RY_LEAST_GAP, TIE));
    guint winner = 0;
    for (guint i = 1; i < plans->len && plan[i]->step_s <= most_s; i++)
        if (score_of(plan[i]) < score_of(plan[winner]))
            winner = i;
    return winner;
}

void ry_standings_update(RyStandings *standings, const GPtrArray *tried)
{
    const RyQuery *query = &standings->query;
    g_autoptr(GPtrArray) plans = g_ptr_array_new();
    for (guint i = 0; i < tried->len; i++) {
        RyTried *plan = tried->pdata[i];
        if ((query->filter.any_plan || !plan->is_ruled_out) &&
            (query->filter.most_peak == 0 || plan->peak_bytes <= query->filter.most_peak) &&
            (query->to_beat_s == 0 || plan->step_s < query->to_beat_s))
            g_ptr_array_add(plans, plan);
    }
    if (plans->len == 0)
        return;
    g_ptr_array_sort(plans, by_step); /* which is stable */
    g_ptr_array_set_size(standings->best, 0);
    standings->fastest = plans->pdata[0];
    standings->safer = NULL;
    for (guint i = simplest(plans, query->gap); i < plans->len; i++) {
        RyTried *plan = plans->pdata[i];
        if (standings->best->len < query->count && !best_of_family(standings, &plan->point))
            g_ptr_array_add(standings->best, plan);
    }
    const RyTried *winner = standings->best->pdata[0];
    for (guint i = plans->len; winner->is_tight && i-- > 0;)
        if (!((const RyTried *)plans->pdata[i])->is_tight)
            standings->safer = plans->pdata[i];
}

gboolean ry_standings_wants(const RyStandings *standings, const RyBranch *branch)
{
    const RyQuery *query = &standings->query;
    const GPtrArray *best = standings->best;
    if (best->len == 0)
        return query->to_beat_s == 0 || branch->bound_s < query->to_beat_s;
    const RyTried *rival =
        branch->level >= RY_LEVEL_SCHEDULE ? best_of_family(standings, &branch->point) : NULL;
    if (!rival && best->len == query->count)
        rival = best->pdata[best->len - 1];
    double rival_s = rival ? rival->step_s : (double)INFINITY;
    const RyTried *winner = best->pdata[0];
    g_assert(winner);
    if (query->wants_safer && winner->is_tight && !branch->is_tight)
        rival_s = fmax(rival_s, fmin(standings->safer ? standings->safer->step_s : (double)INFINITY,
                                     MOST_FOR_SAFETY * winner->step_s));
    /* The branches that are left multiply with each percent, so the others get twice the gap. */
    double gap = fmax(query->gap, RY_LEAST_GAP);
    return branch->bound_s < fmax(winner->step_s, rival_s * (1 - gap)) * (1 - gap);
}

gboolean ry_standings_may_lose_to(const RyStandings *standings, const RyBranch *branch)
{
    return standings->fastest && branch->bound_s < standings->fastest->step_s * (1 - TIE);
}
