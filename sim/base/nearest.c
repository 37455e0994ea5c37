#include "base/nearest.h"

static RyText either(guint64 below, guint64 above)
{
    RyText text;
    if (below && above)
        g_snprintf(text.text, sizeof text.text, "%" G_GUINT64_FORMAT " or %" G_GUINT64_FORMAT,
                   below, above);
    else
        g_snprintf(text.text, sizeof text.text, "%" G_GUINT64_FORMAT, below ? below : above);
    return text;
}

RyText ry_nearest_multiples(guint64 value, guint64 unit)
{
    return either(value / unit * unit, (value / unit + 1) * unit);
}

RyText ry_nearest_divisors(guint64 value, guint64 whole)
{
    guint64 below = 0;
    guint64 above = 0;
    for (guint64 small = 1; small * small <= whole; small++) {
        guint64 pair[] = {small, whole / small};
        for (gsize i = 0; whole % small == 0 && i < G_N_ELEMENTS(pair); i++) {
            if (pair[i] < value)
                below = MAX(below, pair[i]);
            else if (pair[i] > value && (above == 0 || pair[i] < above))
                above = pair[i];
        }
    }
    return either(below, above);
}
