#include "run/range.h"

#include <gsl/gsl_sort.h>
#include <gsl/gsl_statistics.h>
#include <math.h>

#define STACK_WORTH 3  /* the stack's range weighs as much as so many of the site's misses */
#define EXPOSED 0.5    /* a miss is evidence on a doubt that adds this share of the plain width */
#define NARROWEST 0.01 /* in logarithms */
#define PERCENT 100

RyBand ry_range_bounds(const RyRange *range, const RyExposure *exposure)
{
    double added = 0;
    for (RyDoubt doubt = 0; doubt < RY_DOUBTS; doubt++)
        added = hypot(added, range->widening[doubt] * exposure->to[doubt]);
    if (added == 0)
        return range->plain;
    return (RyBand){exp(-hypot(log(range->plain.low), added)),
                    exp(hypot(log(range->plain.high), added))};
}

/* In logarithms. A range from nothing is taken to be as wide below as above. */
static double half_width(RyBand bounds)
{
    return fmax(bounds.low > 0 ? log(bounds.high / bounds.low) / 2 : log(bounds.high), NARROWEST);
}

/* The factor on the stack's range that would hold RY_CONFIDENCE of further misses. A further miss
 * is below the kth of n with a chance of k / (n + 1), so a few must be held with some room. */
static double needed_scale(const RyRange *stack, const RyMiss *misses, guint count)
{
    g_autofree double *scales = g_new0(double, count);
    g_autofree double *weights = g_new0(double, count);
    for (guint m = 0; m < count; m++) {
        scales[m] = fabs(misses[m].error) / half_width(ry_range_bounds(stack, &misses[m].exposure));
        weights[m] = misses[m].weight;
    }
    gsl_sort2(scales, 1, weights, 1, count);
    /* The heaviest miss counts as one of the n. */
    double total = gsl_stats_mean(weights, 1, count) * count;
    double wanted = RY_CONFIDENCE * (total + gsl_stats_max(weights, 1, count));
    double scale = 0;
    for (guint m = 0; m < count && wanted > 0; m++) {
        scale += (scales[m] - scale) * fmin(wanted / weights[m], 1);
        wanted -= weights[m];
    }
    return scale;
}

/* Widths are pooled by their squares, as variances are. */
static double shrunk(double scale, double evidence)
{
    return sqrt((STACK_WORTH + evidence * scale * scale) / (STACK_WORTH + evidence));
}

RyRange ry_range_at_site(const RyRange *stack, const RyMiss *misses, guint count)
{
    if (count == 0)
        return *stack;
    double plain = half_width(stack->plain);
    double scale = needed_scale(stack, misses, count);
    double evidence = 0;
    for (guint m = 0; m < count; m++)
        evidence += misses[m].weight;
    /* The fit has taken out the bias, so the site's range is even. */
    double half = plain * shrunk(scale, evidence);
    RyRange site = {.plain = {exp(-half), exp(half)}};
    for (RyDoubt doubt = 0; doubt < RY_DOUBTS; doubt++) {
        double exposed = 0;
        for (guint m = 0; m < count; m++)
            if (stack->widening[doubt] * misses[m].exposure.to[doubt] >= EXPOSED * plain)
                exposed += misses[m].weight;
        site.widening[doubt] = stack->widening[doubt] * shrunk(scale, exposed);
    }
    return site;
}

static void store_percent(RyScenario *profile, RySetting setting, double percent)
{
    const RySettingSpec *spec = ry_setting_spec(setting);
    ry_scenario_set_number(profile, setting, CLAMP(percent / PERCENT, spec->least, spec->most));
}

void ry_range_store(const RyRange *range, RyScenario *profile)
{
    const double slack = 1e-9; /* so that a whole percent stays as it is */
    store_percent(profile, RY_SOFTWARE_RANGE_LOW, floor(PERCENT * range->plain.low + slack));
    store_percent(profile, RY_SOFTWARE_RANGE_HIGH, ceil(PERCENT * range->plain.high - slack));
    for (RyDoubt doubt = 0; doubt < RY_DOUBTS; doubt++)
        store_percent(profile, RY_SOFTWARE_RANGE_HOST + doubt,
                      round(PERCENT * range->widening[doubt]));
}
