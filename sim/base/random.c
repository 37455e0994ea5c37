#include "base/random.h"

gsl_rng *ry_random_new(guint64 seed)
{
    gsl_rng *random = gsl_rng_alloc(gsl_rng_taus2);
    gsl_rng_set(random, (guint32)(seed ^ (seed >> 32)));
    return random;
}
