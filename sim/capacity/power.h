/* What jobs draw at the site's meter, and the cap on their GPUs that keeps that within a budget.
 *
 * A GPU is taken to draw its limit, and is never faster for a lower one. So at a given size the
 * best cap is the highest that the budget allows, and only sizes need to be searched. */
#pragma once

#include "capacity/settings.h"

/* The lowest cap, as a share of the GPU's own limit. Below that its idle draw would matter, and
 * that is not modelled. */
#define RY_LEAST_CAP 0.5
#define RY_CAP_STEP_W 5.0

/* Power is linear in the GPUs' limit. */
typedef struct {
    double gpus, rest_w, pue; /* the rest is hosts, switches and transceivers */
} RyPowerDraw;

static inline double ry_draw_w(RyPowerDraw draw, double gpu_w)
{
    return (draw.gpus * gpu_w + draw.rest_w) * draw.pue;
}

/* The part of the fabric that so many GPUs' nodes answer for. */
double ry_fabric_share(const RyTopology *topology, const RyInventory *parts, guint gpus);

RyPowerDraw ry_draw_of(const RyTopology *topology, const RyInventory *parts,
                       const RyDatacenter *datacenter, guint gpus);

typedef struct {
    double budget_w;  /* 0 for none */
    const RyJob *job; /* borrowed: the first, on the uncapped cluster */
    RyDatacenter datacenter;
    const char *uncappable; /* why no cap may be chosen, as a clause; NULL if one may */
} RyPowerBudget;

/* `setup` needs no plan, and has an operations element. Refuses a GPU whose power is not known. */
gboolean ry_power_budget_init(RyPowerBudget *budget, double budget_w, const RySetup *setup,
                              GError **error);

/* Of a job of that size, packed onto the first nodes. */
RyPowerDraw ry_power_draw_at(const RyPowerBudget *budget, guint gpus);

/* Of all the jobs of a placed setup. */
RyPowerDraw ry_power_draw_of(const RyPowerBudget *budget, const RySetup *setup);

/* The lowest limit that may be chosen: the GPU's own if there is no choice. */
double ry_power_least_cap_w(const RyPowerBudget *budget);

/* The highest cap that keeps to the budget; 0 if none is needed, or none would do. */
double ry_power_cap_w(const RyPowerBudget *budget, RyPowerDraw draw);

/* Whether it keeps to the budget, under a cap if need be. */
gboolean ry_power_allows(const RyPowerBudget *budget, RyPowerDraw draw);

/* The clock of GEMMs under a cap, over that with none, which is a cap of 0. */
double ry_power_clock(const RyPowerBudget *budget, double cap_w);
