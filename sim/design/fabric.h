/* One fabric of regular tiers: enough to count its parts and to write its settings. */
#pragma once

#include "design/requirements.h"
#include "scenario/cases.h"

typedef struct {
    RyWiring wiring;
    guint planes;
    double nic_bandwidth;
    guint tier_count;
    RyTier tiers[RY_MAX_TIERS]; /* the top one holds all the nodes */
    double price;
} RyFabric;

RyInventory ry_fabric_inventory(const RyFabric *fabric, const RyRequirements *requirements);

/* Adds a case whose settings, laid over the scenario as given, make this fabric. */
void ry_fabric_add_case(const RyFabric *fabric, const RyRequirements *requirements, RyCases *cases);

/* Whether any traffic would be at least as fast on `one` as on `other`: it has no more tiers, and
 * wherever it narrows, `other` is as narrow around the same nodes or parts of them. */
gboolean ry_fabric_dominates(const RyFabric *one, const RyFabric *other);
