#include "recording/line_up.h"

#include <gsl/gsl_statistics_long.h>

enum { SAMPLES = 64, MOST_SHIFT = 128, OUTLIERS = 10 /* one in so many */ };

/* Between shifts whose ends agree equally well, the one that loses fewer calls and needs the clocks
 * less far apart is taken. These are their prices, as a spread. */
#define LOST_CALL_NS 20e3
#define CLOCK_SHARE 1e-3

typedef struct {
    const RyCallSequence *first, *second;
} Pair;

/* Each member of an all-to-all has a size of its own. */
static gboolean agree(Pair pair, guint place, gint shift)
{
    RyMessage one = ry_sequence_call(pair.first, place)->message;
    RyMessage other = ry_sequence_call(pair.second, (guint)((gint)place + shift))->message;
    return one.operation == RY_DELAY || other.operation == RY_DELAY ||
           (one.operation == other.operation &&
            (one.bytes == other.bytes || one.operation >= RY_ALL_TO_ALL));
}

/* Returns how many calls the two then share, or 0 if any of about `most` among them disagree. */
static guint try_shift(Pair pair, gint shift, guint most, RyLineUp *result)
{
    gint begin = MAX(0, -shift);
    gint end = MIN((gint)pair.first->calls->len, (gint)pair.second->calls->len - shift);
    guint shared = (guint)MAX(end - begin, 0);
    guint count = MIN(shared, most);
    g_autofree long *leads = g_new(long, count);
    for (guint i = 0; i < count; i++) {
        guint place = (guint)begin + (guint)((guint64)i * shared / count);
        if (!agree(pair, place, shift))
            return 0;
        leads[i] = ry_sequence_event(pair.second, (guint)((gint)place + shift))->end_ns -
                   ry_sequence_event(pair.first, place)->end_ns;
    }
    if (count == 0)
        return 0;
    *result = (RyLineUp){shift, gsl_stats_long_select(leads, 1, count, count / 2), 0};
    for (guint i = 0; i < count; i++)
        leads[i] = ABS(leads[i] - result->ahead_ns);
    result->spread_ns = gsl_stats_long_select(leads, 1, count, count - 1 - count / OUTLIERS);
    return shared;
}

static gboolean shift_by_ends(Pair pair, gint *best)
{
    guint fewer = MIN(pair.first->calls->len, pair.second->calls->len);
    gint surplus = (gint)pair.second->calls->len - (gint)pair.first->calls->len;
    double least = G_MAXDOUBLE;
    for (gint shift = MIN(surplus, 0) - MOST_SHIFT; shift <= MAX(surplus, 0) + MOST_SHIFT;
         shift++) {
        RyLineUp tried;
        guint shared = try_shift(pair, shift, SAMPLES, &tried);
        if (shared == 0 || 2 * shared <= fewer)
            continue;
        double cost = (double)tried.spread_ns + LOST_CALL_NS * (fewer - shared) +
                      CLOCK_SHARE * (double)ABS(tried.ahead_ns);
        *best = cost < least ? shift : *best;
        least = MIN(least, cost);
    }
    return least < G_MAXDOUBLE;
}

/* The number of the step that launched the call, or RY_NONE. */
static guint step_at(const RyCallSequence *sequence, guint place)
{
    return ry_trace_step_number(sequence->trace, ry_sequence_event(sequence, place));
}

gboolean ry_line_up(const RyCallSequence *first, const RyCallSequence *second, RyLineUp *result)
{
    Pair pair = {first, second};
    gint shift = 0;
    gboolean is_whole = first->calls->len == second->calls->len && first->calls->len > 0 &&
                        step_at(first, 0) != RY_NONE && step_at(first, 0) == step_at(second, 0);
    return (is_whole && try_shift(pair, 0, G_MAXUINT, result) > 0) ||
           (shift_by_ends(pair, &shift) && try_shift(pair, shift, G_MAXUINT, result) > 0);
}
