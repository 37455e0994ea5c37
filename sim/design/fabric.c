#include "design/fabric.h"

#include <string.h>

#define ROUNDING 1e-9

RyInventory ry_fabric_inventory(const RyFabric *fabric, const RyRequirements *requirements)
{
    RyTopology topology = *requirements->setup->topology;
    topology.cabling = NULL;
    topology.wiring = fabric->wiring;
    topology.planes = fabric->planes;
    topology.port_bandwidth *= fabric->nic_bandwidth / topology.nic_bandwidth;
    topology.nic_bandwidth = fabric->nic_bandwidth;
    topology.tier_count = fabric->tier_count;
    memcpy(topology.tiers, fabric->tiers, sizeof topology.tiers);
    topology.node_count = fabric->tiers[fabric->tier_count - 1].nodes;
    return ry_topology_inventory(&topology, topology.node_count);
}

static void set_of_tier(RyCases *cases, const char *tier, const char *attribute, RyText value)
{
    g_autofree char *path = g_strconcat(tier, ".", attribute, NULL);
    ry_cases_set(cases, path, value.text);
}

void ry_fabric_add_case(const RyFabric *fabric, const RyRequirements *requirements, RyCases *cases)
{
    ry_cases_add(cases, "the design");
    if (requirements->is_rate_open) {
        g_autofree char *rate = g_strdup_printf("%.0fGbps", fabric->nic_bandwidth / RY_GBPS);
        ry_cases_set(cases, "node.nic-bandwidth", rate);
        ry_cases_set(cases, "prices.port-rate",
                     ry_units_exact(RY_UNIT_RATE, requirements->prices.port_rate).text);
    }
    ry_cases_set(cases, "fabric.wiring", ry_choice_word(RY_FABRIC_WIRING, fabric->wiring).text);
    ry_cases_set(cases, "fabric.planes", ry_units_exact(RY_UNIT_COUNT, fabric->planes).text);
    g_autoptr(GString) names = g_string_new(NULL);
    for (guint t = 0; t < fabric->tier_count; t++)
        g_string_append_printf(names, "%s%s", t ? "," : "", requirements->tiers[t].name);
    if (requirements->tier_count == 0)
        ry_cases_set(cases, "fabric.tiers", names->str);
    for (guint t = 0; t < fabric->tier_count; t++) {
        const char *name = requirements->tiers[t].name;
        set_of_tier(cases, name, "nodes", ry_units_exact(RY_UNIT_COUNT, fabric->tiers[t].nodes));
        if (t + 1 < fabric->tier_count)
            set_of_tier(cases, name, "oversubscription",
                        ry_units_exact(RY_UNIT_RATIO, fabric->tiers[t].oversubscription));
    }
}

/* What leaves a group of the tier, as a share of what its nodes can send. */
static double share_leaving(const RyFabric *fabric, guint tier)
{
    double share = 1 - fabric->tiers[tier].load;
    for (guint t = 0; t <= tier; t++)
        share /= fabric->tiers[t].oversubscription;
    return share;
}

/* A tier that joins the rails pools their uplinks, so it is not as narrow as one that does not. */
static gboolean is_as_narrow(const RyFabric *fabric, const RyTier *cut, double share)
{
    for (guint t = 0; t + 1 < fabric->tier_count; t++)
        if (cut->nodes % fabric->tiers[t].nodes == 0 && fabric->tiers[t].rails >= cut->rails &&
            share_leaving(fabric, t) <= share * (1 + ROUNDING))
            return TRUE;
    return FALSE;
}

gboolean ry_fabric_dominates(const RyFabric *one, const RyFabric *other)
{
    if (one->wiring != other->wiring || one->nic_bandwidth != other->nic_bandwidth ||
        one->tier_count > other->tier_count)
        return FALSE;
    for (guint t = 0; t + 1 < one->tier_count; t++)
        if ((one->tiers[t].oversubscription > 1 || one->tiers[t].load > 0) &&
            !is_as_narrow(other, &one->tiers[t], share_leaving(one, t)))
            return FALSE;
    return TRUE;
}
