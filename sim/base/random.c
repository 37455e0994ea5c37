#include "base/random.h"

static void set_seed(const gsl_rng *random, guint64 seed)
{
    gsl_rng_set(random, (guint32)(seed ^ (seed >> 32)));
}

gsl_rng *ry_random_new(guint64 seed)
{
    gsl_rng *random = gsl_rng_alloc(gsl_rng_taus2);
    set_seed(random, seed);
    return random;
}

RyRandomState ry_random_state(guint64 seed)
{
    RyRandomState state = {0};
    gsl_rng random = ry_random_over(&state);
    g_assert(gsl_rng_size(&random) <= sizeof state);
    set_seed(&random, seed);
    return state;
}
