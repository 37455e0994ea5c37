#include "capacity/duration.h"

#include <gsl/gsl_cdf.h>
#include <gsl/gsl_randist.h>
#include <gsl/gsl_sf_gamma.h>
#include <gsl/gsl_sort_double.h>
#include <gsl/gsl_statistics_double.h>
#include <math.h>

#include "base/numbers.h"
#include "base/random.h"

#define MOST_COUNT 1e9    /* GSL's discrete draws are 32-bit */
#define MOST_TERMS 16     /* of a sum that is drawn term by term */
#define MOST_FOLLOWED 256 /* failures that are followed through the pool of spares */
#define NEARLY_UNIFORM 1e-3
#define MOST_MTBFS 100 /* a longer stretch never passes unbroken, and its draws may overflow */

typedef struct {
    const RyCampaign *campaign;
    gsl_rng *random;
    gsl_ran_discrete_t *in_repair; /* draws the nodes in repair at the start; NULL if no spares */
    double mean_wait_s;
} Sampler;

static double draw_poisson(const Sampler *sampler, double mean)
{
    return mean < MOST_COUNT ? gsl_ran_poisson(sampler->random, mean)
                             : round(mean + gsl_ran_gaussian(sampler->random, sqrt(mean)));
}

static double draw_binomial(const Sampler *sampler, double chance, double tries)
{
    return tries < MOST_COUNT ? gsl_ran_binomial(sampler->random, chance, (guint)tries)
                              : fmin(draw_poisson(sampler, chance * tries), tries);
}

/* The time until the failure, summed over `count` attempts at `length_s` that all broke. */
static double draw_waste_s(const Sampler *sampler, double count, double length_s)
{
    double mtbf_s = sampler->campaign->mtbf_s;
    double x = length_s / mtbf_s;
    if (count <= MOST_TERMS) {
        double sum_s = 0;
        for (guint i = 0; i < (guint)count; i++)
            sum_s -= mtbf_s * log1p(gsl_rng_uniform(sampler->random) * expm1(-x));
        return sum_s;
    }
    /* A gamma with the moments of the sum of truncated exponentials, in units of the MTBF. Their
     * formulas cancel to noise for a short stretch. */
    double mean = x < NEARLY_UNIFORM ? x / 2 : 1 - x / expm1(x);
    double variance = x < NEARLY_UNIFORM ? x * x / 12 : 1 - pow(x / 2 / sinh(x / 2), 2);
    return mtbf_s * gsl_ran_gamma(sampler->random, count * mean * mean / variance, variance / mean);
}

static double draw_stretches_s(const Sampler *sampler, RyStretch stretch, double *failures)
{
    double mtbf_s = sampler->campaign->mtbf_s;
    double retry_s = stretch.recovery_s + stretch.length_s;
    double broken = draw_binomial(sampler, -expm1(-stretch.length_s / mtbf_s), stretch.count);
    if (broken == 0)
        return stretch.count * stretch.length_s;
    /* Retries that break are negative binomial, which is a Poisson with a gamma for its mean. */
    double again =
        draw_poisson(sampler, gsl_ran_gamma(sampler->random, broken, expm1(retry_s / mtbf_s)));
    *failures += broken + again;
    double waste_s = draw_waste_s(sampler, broken, stretch.length_s);
    waste_s += draw_waste_s(sampler, again, retry_s);
    return stretch.count * stretch.length_s + broken * stretch.recovery_s + waste_s;
}

static double draw_waiting_s(const Sampler *sampler, double failures)
{
    const RyCampaign *campaign = sampler->campaign;
    if (!sampler->in_repair || failures == 0)
        return 0;
    guint followed = (guint)fmin(failures, MOST_FOLLOWED);
    guint in_repair = (guint)gsl_ran_discrete(sampler->random, sampler->in_repair);
    double waited_s = 0;
    for (guint i = 0; i < followed; i++) {
        if (in_repair < campaign->spares)
            in_repair++;
        else
            waited_s +=
                gsl_ran_exponential(sampler->random, campaign->repair_s / (in_repair + 1.0));
        double gap_s = gsl_ran_exponential(sampler->random, campaign->mtbf_s);
        in_repair = gsl_ran_binomial(sampler->random, exp(-gap_s / campaign->repair_s), in_repair);
    }
    /* Over more failures, luck grows as the root of their number. */
    double luck_s = (waited_s - followed * sampler->mean_wait_s) * sqrt(failures / followed);
    return fmax(failures * sampler->mean_wait_s + luck_s, 0);
}

/* The nodes under repair in a cluster long in use: a Poisson, cut off at the number of spares. */
static gsl_ran_discrete_t *steady_repairs(const RyCampaign *campaign)
{
    gsize count = (gsize)campaign->spares + 1;
    g_autofree double *weights = g_new(double, count);
    for (guint k = 0; k < count; k++)
        weights[k] = k * log(campaign->repair_s / campaign->mtbf_s) - gsl_sf_lnfact(k);
    double most = gsl_stats_max(weights, 1, count);
    for (guint k = 0; k < count; k++)
        weights[k] = exp(weights[k] - most);
    return gsl_ran_discrete_preproc(count, weights);
}

/* The real step over the predicted one, at a quantile. Its median is 1, and on each side it is
 * log-normal, as wide as puts that side's bound at its quantile. */
static double step_share(RyBand error, double quantile)
{
    double reach =
        gsl_cdf_ugaussian_Pinv(quantile) / gsl_cdf_ugaussian_Pinv((1 + RY_CONFIDENCE) / 2);
    return pow(reach > 0 ? error.high : error.low, fabs(reach));
}

static double draw_trial_s(const Sampler *sampler)
{
    RyStretch longest = ry_campaign_stretch(sampler->campaign, RY_STRETCH_FULL);
    if (longest.length_s > MOST_MTBFS * sampler->campaign->mtbf_s)
        return INFINITY;
    double time_s = 0;
    double failures = 0;
    for (RyStretchKind kind = 0; kind < RY_STRETCHES; kind++)
        time_s +=
            draw_stretches_s(sampler, ry_campaign_stretch(sampler->campaign, kind), &failures);
    return time_s + draw_waiting_s(sampler, failures);
}

/* Sorted. The steps are at even quantiles rather than random, which leaves no noise from them. */
static double *draw_trials_s(const RyCampaign *campaign, RyBand error, guint64 seed)
{
    g_autoptr(gsl_rng) random = ry_random_new(ry_random_seed(seed, RY_STREAM_FAILURES, 0));
    RyCampaign real = *campaign;
    Sampler sampler = {&real, random, campaign->spares == RY_NONE ? NULL : steady_repairs(campaign),
                       ry_campaign_wait_s(campaign)};
    double *times_s = g_new0(double, RY_DURATION_TRIALS);
    for (guint trial = 0; trial < RY_DURATION_TRIALS; trial++) {
        real.step_s = campaign->step_s * step_share(error, (trial + 0.5) / RY_DURATION_TRIALS);
        times_s[trial] = draw_trial_s(&sampler);
    }
    g_clear_pointer(&sampler.in_repair, gsl_ran_discrete_free);
    gsl_sort(times_s, 1, RY_DURATION_TRIALS);
    return times_s;
}

static double quantile_s(const double *times_s, double share)
{
    return gsl_stats_quantile_from_sorted_data(times_s, 1, RY_DURATION_TRIALS, share);
}

RyDuration ry_duration_draw(const RyCampaign *campaign, RyBand error, guint64 seed)
{
    g_autofree double *times_s = draw_trials_s(campaign, RY_EXACT_STEP, seed);
    g_autofree double *overall_s = draw_trials_s(campaign, error, seed);
    double p90_s = quantile_s(times_s, 0.9);
    /* Doubt about the model must never make a deadline easier to meet. */
    return (RyDuration){quantile_s(times_s, 0.5), p90_s,
                        gsl_stats_mean(times_s, 1, RY_DURATION_TRIALS),
                        fmax(quantile_s(overall_s, 0.9), p90_s)};
}
