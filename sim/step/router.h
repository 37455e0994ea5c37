/* How tokens choose experts, which decides how much goes where. */
#pragma once

#include <glib.h>

typedef struct {
    guint experts, top_k, groups, group_top_k;
    guint ep, etp;
    double first_load, other_load; /* of the first expert and of each other, over the even share */
} RyRouter;

/* The mean load of `count` experts from `first` on. */
static inline double ry_router_load(const RyRouter *router, guint first, guint count)
{
    return router->other_load +
           (first == 0 ? (router->first_load - router->other_load) / count : 0);
}

static inline double ry_router_rank_load(const RyRouter *router, guint ep_rank)
{
    guint held = router->experts / router->ep;
    return ry_router_load(router, ep_rank * held, held);
}

/* Of the ranks that have the first expert; 1 where there are no experts. */
static inline double ry_router_most_load(const RyRouter *router)
{
    return router->experts ? ry_router_rank_load(router, 0) : 1;
}

/* The chance that a token picks any of `count` neighbouring experts, under even routing. */
double ry_router_hit_chance(const RyRouter *router, guint count);
