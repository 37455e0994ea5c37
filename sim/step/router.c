#include "step/router.h"

#include <gsl/gsl_randist.h>

#include "base/numbers.h"

/* A token picks group_top_k of the groups, and then top_k of their experts. */
double ry_router_hit_chance(const RyRouter *router, guint count)
{
    guint group_size = router->experts / router->groups;
    guint spanned = (guint)ry_ceil_div(count, group_size);
    guint eligible = router->group_top_k * group_size;
    double missed = 0;
    for (guint picked = 0; picked <= MIN(spanned, router->group_top_k); picked++) {
        double chance = gsl_ran_hypergeometric_pdf(picked, spanned, router->groups - spanned,
                                                   router->group_top_k);
        double others = eligible - (double)picked * count / spanned;
        for (guint k = 0; k < router->top_k; k++)
            chance *= MAX(others - k, 0) / (eligible - k);
        missed += chance;
    }
    return 1 - missed;
}
