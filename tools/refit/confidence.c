/* The profiles' expected ranges and validated traits, from the errors on left-out runs.
 *
 * One family cannot tell its site's quirks from its stack's errors. So the stacks that have several
 * share one range, fitted to all their runs. Any other starts from that range, and its own runs may
 * only widen it. */
#include "run/confidence.h"

#include <math.h>
#include <stdio.h>

#include "refit.h"
#include "run/settings.h"

#define STEP 0.01 /* of the search for a range, which is stored in whole percent */
/* A left-out family's traits were still modelled with its runs in sight, so its errors understate
 * those on a trait that no one has measured. */
#define LEAST_UNVALIDATED 0.05
#define TAIL ((1 - RY_CONFIDENCE) / 2)

typedef struct {
    const RyEvidence *evidence;
    guint count;
    const double *values;
    RyMiss *misses; /* each family's weights add up to 1 */
} Runs;

static const char *profile_of(const Runs *runs, guint run)
{
    return ry_evidence_at(runs->evidence, run)->setup->topology->profile;
}

static gboolean share_profile(const Runs *runs, guint one, guint other)
{
    return g_str_equal(profile_of(runs, one), profile_of(runs, other));
}

static gboolean share_family(const Runs *runs, guint one, guint other)
{
    return g_str_equal(ry_evidence_at(runs->evidence, one)->family,
                       ry_evidence_at(runs->evidence, other)->family);
}

typedef gboolean (*Likeness)(const Runs *runs, guint one, guint other);

static gboolean is_first(const Runs *runs, guint run, Likeness are_alike)
{
    guint first = 0;
    while (!are_alike(runs, first, run))
        first++;
    return first == run;
}

/* Whether the other run would still vouch for the profile with the one's family left out. */
static gboolean vouches(const Runs *runs, guint one, guint other)
{
    return share_profile(runs, one, other) && !share_family(runs, one, other);
}

static guint count_alike(const Runs *runs, guint run, Likeness are_alike)
{
    guint count = 0;
    for (guint other = 0; other < runs->count; other++)
        count += are_alike(runs, run, other) ? 1 : 0;
    return count;
}

static void cover_alike(RyScenario *profile, const Runs *runs, guint run, Likeness are_alike)
{
    for (guint other = 0; other < runs->count; other++)
        if (are_alike(runs, run, other))
            ry_confidence_cover(profile, ry_evidence_at(runs->evidence, other)->setup);
}

static gboolean expose(guint index, gpointer data, GError **error)
{
    const Runs *runs = data;
    g_autoptr(RyRun) run = ry_evidence_run(runs->evidence, index, runs->values, error);
    if (run)
        runs->misses[index].exposure = ry_confidence_exposure(run->setup, run->jobs);
    return run != NULL;
}

/* A left-out run is unvalidated where its stack's other families do not cover it. A stack's only
 * family is taken as validated, since its errors go into that stack's plain range. */
static void leave_out_family(const Runs *runs, guint first)
{
    g_autoptr(RyScenario) others = ry_scenario_new();
    cover_alike(others, runs, first, vouches);
    RyValidation validation = ry_validation_read(others);
    double weight = 1.0 / count_alike(runs, first, share_family);
    for (guint m = first; m < runs->count; m++) {
        if (!share_family(runs, first, m))
            continue;
        const RySetup *setup = ry_evidence_at(runs->evidence, m)->setup;
        g_auto(GStrv) gaps = ry_confidence_gaps(&validation, setup, setup->jobs);
        runs->misses[m].exposure.to[RY_DOUBT_UNVALIDATED] = *validation.traits && *gaps;
        runs->misses[m].weight = weight;
    }
}

/* The interval score: the width, plus what falls outside over TAIL. It is least for a range that
 * leaves TAIL on each side, however far out that is. */
static double score(const RyRange *range, const GArray *misses)
{
    double sum = 0;
    for (guint m = 0; m < misses->len; m++) {
        const RyMiss *miss = &g_array_index(misses, RyMiss, m);
        RyBand bounds = ry_range_bounds(range, &miss->exposure);
        double outside =
            fmax(log(bounds.low) - miss->error, 0) + fmax(miss->error - log(bounds.high), 0);
        sum += miss->weight * (log(bounds.high / bounds.low) + outside / TAIL);
    }
    return sum;
}

/* Each digit of `move`, in base 3, takes one of the range's members down, nowhere or up. */
static RyRange neighbour_of(RyRange range, guint move)
{
    double *members[2 + RY_DOUBTS] = {&range.plain.low, &range.plain.high};
    for (RyDoubt doubt = 0; doubt < RY_DOUBTS; doubt++)
        members[2 + doubt] = &range.widening[doubt];
    for (gsize i = 0; i < G_N_ELEMENTS(members); i++, move /= 3)
        *members[i] = STEP * fmax(round(*members[i] / STEP) + move % 3 - 1, 0);
    return range;
}

static gboolean is_sound(const RyRange *range)
{
    return range->plain.low < 1 && range->plain.high > 1 &&
           range->widening[RY_DOUBT_UNVALIDATED] >= LEAST_UNVALIDATED;
}

/* Goes to the best neighbour until none is better. Members move together, since a doubt may only
 * pay for its width if both plain bounds narrow. */
static RyRange fit_shared(const GArray *misses)
{
    guint moves = (guint)pow(3, 2 + RY_DOUBTS);
    RyRange best = {.plain = {1 - STEP, 1 + STEP},
                    .widening[RY_DOUBT_UNVALIDATED] = LEAST_UNVALIDATED};
    double least = score(&best, misses);
    for (double before = INFINITY; least < before;) {
        RyRange from = best;
        before = least;
        for (guint move = 0; move < moves; move++) {
            RyRange range = neighbour_of(from, move);
            double its = is_sound(&range) ? score(&range, misses) : (double)INFINITY;
            if (its < least) {
                least = its;
                best = range;
            }
        }
    }
    return best;
}

/* Shares of the misses' weight, and the mean width of their ranges. */
typedef struct {
    double weight, below, above, width;
} Coverage;

static Coverage coverage_of(const RyRange *range, const GArray *misses)
{
    Coverage sum = {0};
    for (guint m = 0; m < misses->len; m++) {
        const RyMiss *miss = &g_array_index(misses, RyMiss, m);
        RyBand bounds = ry_range_bounds(range, &miss->exposure);
        sum.weight += miss->weight;
        sum.below += exp(miss->error) < bounds.low ? miss->weight : 0;
        sum.above += exp(miss->error) > bounds.high ? miss->weight : 0;
        sum.width += miss->weight * (bounds.high - bounds.low);
    }
    return (Coverage){sum.weight, sum.below / sum.weight, sum.above / sum.weight,
                      sum.width / sum.weight};
}

/* Moves the plain bound that more misses are beyond, until enough are inside. */
static void widen_to_hold(RyRange *range, const GArray *misses)
{
    for (Coverage now = coverage_of(range, misses); now.below + now.above > 2 * TAIL;
         now = coverage_of(range, misses)) {
        if (now.below > now.above)
            range->plain.low = fmax(range->plain.low - STEP, 0);
        else
            range->plain.high += STEP;
    }
}

static void print_range(const char *name, const RyRange *range, const GArray *misses)
{
    Coverage coverage = coverage_of(range, misses);
    printf("| %s | %.0f | %.0f%% to %.0f%% ", name, coverage.weight, 100 * range->plain.low,
           100 * range->plain.high);
    for (RyDoubt doubt = 0; doubt < RY_DOUBTS; doubt++)
        printf("| %.0f%% ", 100 * range->widening[doubt]);
    printf("| %.0f%% | %.0f%% |\n", 100 * (1 - coverage.below - coverage.above),
           100 * coverage.width);
}

static void store_profile(RyRefit *refit, const Runs *runs, guint first, RyRange range)
{
    g_autoptr(GArray) own = g_array_new(FALSE, FALSE, sizeof(RyMiss));
    for (guint m = first; m < runs->count; m++)
        if (share_profile(runs, first, m))
            g_array_append_val(own, runs->misses[m]);
    if (count_alike(runs, first, vouches) == 0)
        widen_to_hold(&range, own);
    RyScenario *profile = ry_refit_file(refit, RY_ELEMENT_SOFTWARE, profile_of(runs, first));
    ry_range_store(&range, profile);
    ry_refit_clear_validated(profile);
    cover_alike(profile, runs, first, share_profile);
    print_range(profile_of(runs, first), &range, own);
}

gboolean ry_refit_confidence(RyRefit *refit, const RyFitProblem *runs, const double *values,
                             const double *unseen, GError **error)
{
    g_autofree RyMiss *misses = g_new0(RyMiss, runs->count);
    Runs all = {runs->data, runs->count, values, misses};
    if (!ry_parallel_try(&refit->workers, all.count, expose, &all, error))
        return FALSE;
    g_autoptr(GArray) shared = g_array_new(FALSE, FALSE, sizeof(RyMiss));
    for (guint m = 0; m < all.count; m++) {
        if (is_first(&all, m, share_family))
            leave_out_family(&all, m);
        misses[m].error = log(runs->measured[m] / unseen[m]);
        if (count_alike(&all, m, vouches) > 0)
            g_array_append_val(shared, misses[m]);
    }
    RyRange range = fit_shared(shared);
    printf("\n| Profile | Families | Plain range | Host | Traffic | Experts | Unvalidated "
           "| Left out: inside | Mean width |\n|---|--:|--:|--:|--:|--:|--:|--:|--:|\n");
    for (guint m = 0; m < all.count; m++)
        if (is_first(&all, m, share_profile))
            store_profile(refit, &all, m, range);
    print_range("All with several families", &range, shared);
    return TRUE;
}
