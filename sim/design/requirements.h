/* What a fabric is designed for, and what its user has already decided of it. */
#pragma once

#include "capacity/settings.h"
#include "run/setup.h"
#include "scenario/path.h"

/* What the user fixed of one tier. Whatever is open is 0. */
typedef struct {
    const char *name;
    guint nodes;
    double oversubscription;
    double link_bandwidth; /* 0 for the NIC's */
    double distance_m, load;
} RyFixedTier;

typedef struct {
    char *prefix; /* of its settings' paths, as "job[a]." */
    gboolean is_order_open, is_policy_open;
} RyOpenJob;

typedef struct {
    RyScenario *scenario; /* as given */
    /* The same with every open tier non-blocking. Plans and placements are first chosen on it. */
    RyScenario *reference;
    RySetup *setup; /* of the reference; its jobs have no work */
    RyOpenJob *jobs;
    RyPrices prices;
    RyDatacenter datacenter;

    gboolean is_plan_open, is_wiring_open, is_planes_open, is_rate_open;
    gboolean keeps_islands; /* since placement.islands names them */
    guint tier_count;       /* 0 if it is open */
    guint least_tiers;
    RyFixedTier tiers[RY_MAX_TIERS];
} RyRequirements;

/* Removes the assignments (RyAssignment) that set something of the fabric to "auto", and returns
 * them. */
GArray *ry_requirements_take_auto(GArray *assignments);

/* A setting is fixed if the user gave it, and not a bundled file, and it is not among `reopened`
 * (RyAssignment; may be NULL). */
RyRequirements *ry_requirements_new(const RyScenario *scenario, const GArray *reopened,
                                    GError **error);
void ry_requirements_free(RyRequirements *requirements);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RyRequirements, ry_requirements_free)
