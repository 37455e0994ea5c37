/* Reads and checks a cluster's settings. */
#include "hardware/topology.h"

#include "base/error.h"
#include "base/hostlist.h"
#include "base/numbers.h"
#include "hardware/cabling.h"
#include "hardware/inventory.h"
#include "hardware/racks.h"
#include "hardware/structure.h"
#include "hardware/uplinks.h"
#include "scenario/tiers.h"

static gboolean read_node(RyTopology *topology, GError **error)
{
    const RyScenario *settings = topology->settings;
    guint gpus = topology->gpus_per_node = ry_count(settings, RY_NODE_GPUS);
    guint nics = topology->nics_per_node = ry_count(settings, RY_NODE_NICS);
    guint domain = topology->domain_gpus = ry_count(settings, RY_NVLINK_DOMAIN);
    if (nics > gpus && nics % gpus != 0)
        return ry_refuse_value(error, ry_value(settings, RY_NODE_NICS),
                               "node.nics=%u is more than node.gpus=%u, so it must be a multiple "
                               "of it, such as %u",
                               nics, gpus, nics / gpus * gpus);
    if (domain % gpus != 0 && gpus % domain != 0)
        return ry_refuse_value(error, ry_value(settings, RY_NVLINK_DOMAIN),
                               "nvlink.domain=%u must divide node.gpus=%u or be a multiple of it, "
                               "such as %u",
                               domain, gpus, (guint)ry_round_up(domain, gpus));
    topology->ports_per_node = MIN(nics, gpus);
    topology->port_bandwidth = topology->nic_bandwidth * nics / topology->ports_per_node;
    return TRUE;
}

static gboolean read_scale_up(RyTopology *topology, GError **error)
{
    const RyScenario *settings = topology->settings;
    topology->nvlink_wiring = ry_count(settings, RY_NVLINK_WIRING);
    if (topology->nvlink_wiring == RY_MESH && topology->domain_gpus > RY_MAX_MESH_GPUS)
        return ry_refuse_setting(error, settings, RY_NVLINK_WIRING,
                                 "a mesh of %u GPUs is past the limit of %d; lower nvlink.domain, "
                                 "or use nvlink.wiring=switch",
                                 topology->domain_gpus, RY_MAX_MESH_GPUS);
    if (topology->nvlink_wiring == RY_PCIE && topology->domain_gpus > topology->gpus_per_node)
        return ry_refuse_setting(
            error, settings, RY_NVLINK_WIRING,
            "PCIe ends at the node, so nvlink.wiring=pcie cannot join %u GPUs; "
            "use nvlink.domain=%u",
            topology->domain_gpus, topology->gpus_per_node);
    const char *racks = ry_text(settings, RY_NVLINK_RACKS);
    return !racks || ry_racks_read(topology, racks, error) ||
           ry_blame_setting(error, settings, RY_NVLINK_RACKS);
}

static gboolean read_hosts(RyTopology *topology, GError **error)
{
    const RyScenario *settings = topology->settings;
    const RyValue *list = ry_value(settings, RY_FABRIC_HOSTS);
    if (list->text && !ry_hostlist_expand(list->text, topology->hosts, error))
        return ry_blame(error, settings, ry_scenario_element(settings, RY_ELEMENT_FABRIC, 0),
                        RY_FABRIC_HOSTS);
    for (guint i = 0; i < topology->hosts->len; i++)
        if (!g_hash_table_insert(topology->host_numbers, topology->hosts->pdata[i],
                                 GUINT_TO_POINTER(i + 1)))
            return ry_refuse_value(error, list, "fabric.hosts names '%s' twice; keep one",
                                   (char *)topology->hosts->pdata[i]);
    return TRUE;
}

static gboolean check_top_tier(const RyScenario *settings, const RyElement *top, GError **error)
{
    for (RySetting s = RY_TIER_NAME; s < ry_setting_first(RY_ELEMENT_TIER + 1); s++) {
        const RyValue *value = ry_element_value(top, s);
        gboolean says_none =
            s == RY_TIER_OVERSUBSCRIPTION ? value->number == 1 : value->number == 0;
        if (!ry_tiers_is_of_uplinks(s) || value->source == RY_UNSET || says_none)
            continue;
        const char *name = ry_element_value(top, RY_TIER_NAME)->text;
        ry_refuse(error,
                  "%s is the top tier and has no uplinks; set this on the tier below it, or "
                  "add a tier above, as in NAME.above=%s",
                  name, name);
        return ry_blame(error, settings, top, s);
    }
    return TRUE;
}

static gboolean check_tier_size(const RyTopology *topology, guint index, const RyElement *element,
                                GError **error)
{
    guint nodes = topology->tiers[index].nodes;
    guint below = index > 0 ? topology->tiers[index - 1].nodes : 1;
    if (index + 1 < topology->tier_count &&
        !ry_require(topology->settings, element, RY_TIER_NODES, error))
        return FALSE;
    /* The top tier's last child may be partly filled; no other group may be cut in two. */
    if (index + 1 == topology->tier_count || nodes % below == 0)
        return TRUE;
    ry_refuse(error, "%u nodes are not a whole number of %s groups of %u; use %u", nodes,
              topology->level_names[index], below, (guint)ry_round_up(nodes, below));
    return ry_blame(error, topology->settings, element, RY_TIER_NODES);
}

static gboolean read_distance(RyTopology *topology, guint index, const RyElement *element,
                              GError **error)
{
    RyTier *tier = &topology->tiers[index];
    tier->distance_m = ry_element_number(element, RY_TIER_DISTANCE);
    topology->has_distance |= tier->distance_m > 0;
    guint below = index > 0 ? tier[-1].nodes : 1;
    if (tier->distance_m == 0 || tier->nodes == 0 || tier->nodes > below)
        return TRUE;
    ry_refuse(error,
              "a distance lies between two %s under this tier, and it has only one; raise %s.nodes "
              "to %u or more, or give the distance to the tier above",
              index > 0 ? "groups" : "nodes", topology->level_names[index + 1], 2 * below);
    return ry_blame(error, topology->settings, element, RY_TIER_DISTANCE);
}

static gboolean read_tiers(RyTopology *topology, GError **error)
{
    const RyScenario *settings = topology->settings;
    topology->tier_count = ry_scenario_count(settings, RY_ELEMENT_TIER);
    double node_bandwidth = topology->ports_per_node * topology->port_bandwidth;
    for (guint t = 0; t < topology->tier_count; t++) {
        const RyElement *element = ry_scenario_element(settings, RY_ELEMENT_TIER, t);
        RyTier *tier = &topology->tiers[t];
        topology->level_names[t + 1] = ry_element_value(element, RY_TIER_NAME)->text;
        tier->rails = ry_tier_rails(topology->wiring, t, topology->ports_per_node);
        tier->nodes = (guint)ry_element_number(element, RY_TIER_NODES);
        tier->latency_s = ry_element_number(element, RY_TIER_LATENCY);
        if (!check_tier_size(topology, t, element, error) ||
            !read_distance(topology, t, element, error))
            return FALSE;
        if (t + 1 == topology->tier_count) {
            topology->node_count = tier->nodes;
            return check_top_tier(settings, element, error);
        }
        tier->oversubscription = ry_element_number(element, RY_TIER_OVERSUBSCRIPTION);
        if (tier->oversubscription > 1 && topology->island_nodes == 0)
            topology->island_nodes = tier->nodes;
        tier->load = ry_element_number(element, RY_TIER_LOAD);
        node_bandwidth /= tier->oversubscription;
        tier->uplink_bandwidth = node_bandwidth * tier->nodes / tier->rails;
        double cables = tier->uplink_bandwidth / ry_element_number(element, RY_TIER_LINK_BANDWIDTH);
        if (cables > RY_MAX_UPLINKS) {
            ry_refuse(error, "%.3g uplinks are past the limit of %.0f", cables, RY_MAX_UPLINKS);
            return ry_blame(error, settings, element, RY_TIER_LINK_BANDWIDTH);
        }
        tier->uplinks = (guint)MAX(round(cables), 1);
    }
    return TRUE;
}

static gboolean check_cabled_form(const RyTopology *topology, GError **error)
{
    const RyScenario *settings = topology->settings;
    const RyElement *first = ry_scenario_element(settings, RY_ELEMENT_SWITCH, 0);
    first = first ? first : ry_scenario_element(settings, RY_ELEMENT_CABLE, 0);
    RyValue place = {.origin = first->origin};
    if (first->kind == RY_ELEMENT_CABLE)
        return ry_refuse_value(
            error, &place,
            "cables need switches; declare them, as in <switch name=\"leaf[0-7]\"/>");
    if (ry_scenario_count(settings, RY_ELEMENT_TIER) > 0)
        return ry_refuse_value(error, &place,
                               "a fabric has tiers, or switches and cables, not both");
    if (topology->wiring != RY_WIRING_RAIL)
        return ry_refuse_value(error, ry_value(settings, RY_FABRIC_WIRING),
                               "this fabric's cables say how it is wired; remove fabric.wiring");
    if (topology->planes > 1)
        return ry_refuse_setting(error, settings, RY_FABRIC_PLANES,
                                 "fabric.planes copies a fabric of tiers, and this one lists every "
                                 "cable; remove it, or give the fabric as tiers");
    return TRUE;
}

/* A fabric of tiers has each tier's own setting for this. */
static gboolean resize_uplinks(RyTopology *topology, GError **error)
{
    const RyScenario *settings = topology->settings;
    for (guint tier = 0; tier < RY_RESIZABLE_TIERS; tier++) {
        RySetting setting = RY_FABRIC_LEAF_OVERSUBSCRIPTION + tier;
        if (!ry_is_set(settings, setting))
            continue;
        if (!topology->cabling)
            return ry_refuse_setting(error, settings, setting,
                                     "this is for a fabric given cable by cable; with tiers, set "
                                     "%s.oversubscription",
                                     ry_structure_tier_name(tier));
        if (!ry_uplinks_resize(topology, tier, ry_number(settings, setting), error))
            return ry_blame_setting(error, settings, setting);
    }
    return TRUE;
}

static gboolean read_cable(RyTopology *topology, const RyElement *element, GError **error)
{
    RyTrunk cables = {.cables = (guint)ry_element_number(element, RY_CABLE_COUNT),
                      .length_m = ry_element_number(element, RY_CABLE_DISTANCE)};
    cables.bandwidth = cables.cables * ry_element_number(element, RY_CABLE_BANDWIDTH);
    topology->has_distance |= cables.length_m > 0;
    return ry_cabling_add_cables(topology, ry_element_value(element, RY_CABLE_FROM)->text,
                                 ry_element_value(element, RY_CABLE_TO)->text, cables, error) ||
           ry_blame(error, topology->settings, element, RY_CABLE_FROM);
}

static gboolean read_cabling(RyTopology *topology, GError **error)
{
    const RyScenario *settings = topology->settings;
    if (!check_cabled_form(topology, error) || !ry_cabling_begin(topology, error))
        return FALSE;
    const RyElement *element = NULL;
    for (guint i = 0; (element = ry_scenario_element(settings, RY_ELEMENT_SWITCH, i)); i++)
        if (!ry_cabling_add_switches(topology->cabling,
                                     ry_element_value(element, RY_SWITCH_NAME)->text,
                                     ry_element_number(element, RY_SWITCH_LATENCY), error))
            return ry_blame(error, settings, element, RY_SWITCH_NAME);
    for (guint i = 0; (element = ry_scenario_element(settings, RY_ELEMENT_CABLE, i)); i++)
        if (!read_cable(topology, element, error))
            return FALSE;
    topology->node_count = topology->hosts->len;
    if (topology->node_count == 0)
        return ry_refuse(error, "no node is cabled to a switch; add some, as in <cable "
                                "from=\"node[0-31]\" to=\"leaf0\"/>");
    ry_structure_find_tiers(topology);
    if (!resize_uplinks(topology, error))
        return FALSE;
    ry_structure_measure(topology);
    return TRUE;
}

static gboolean read_fabric(RyTopology *topology, GError **error)
{
    const RyScenario *settings = topology->settings;
    if (ry_scenario_count(settings, RY_ELEMENT_SWITCH) > 0 ||
        ry_scenario_count(settings, RY_ELEMENT_CABLE) > 0)
        return read_cabling(topology, error);
    if (!read_tiers(topology, error) || !resize_uplinks(topology, error))
        return FALSE;
    guint hosts = topology->hosts->len;
    if (topology->node_count && hosts > topology->node_count)
        return ry_refuse_value(error, ry_value(settings, RY_FABRIC_HOSTS),
                               "fabric.hosts names %u nodes, but the top tier holds only %u", hosts,
                               topology->node_count);
    topology->node_count = hosts ? hosts : topology->node_count;
    return TRUE;
}

RyTopology *ry_topology_new(const RyScenario *settings, GError **error)
{
    g_autoptr(RyTopology) topology = g_new(RyTopology, 1);
    gboolean is_nccl = ry_flag(settings, RY_SOFTWARE_NCCL);
    RyGpu gpu = ry_gpu_read(settings);
    *topology = (RyTopology){
        .settings = settings,
        .name = ry_text(settings, RY_TOPOLOGY_NAME),
        .gpu = gpu,
        .nic_bandwidth = ry_number(settings, RY_NODE_NIC_BANDWIDTH),
        .nvlink_bandwidth = ry_number(settings, RY_NVLINK_BANDWIDTH),
        .host_bandwidth = ry_number(settings, RY_NODE_HOST_BANDWIDTH),
        .wiring = ry_count(settings, RY_FABRIC_WIRING),
        .routing = ry_count(settings, RY_FABRIC_ROUTING),
        .planes = ry_count(settings, RY_FABRIC_PLANES),
        .radix = ry_count(settings, RY_FABRIC_RADIX),
        .level_names = {"nvlink"},
        .hosts = g_ptr_array_new_with_free_func(g_free),
        .host_numbers = g_hash_table_new(g_str_hash, g_str_equal),
        .efficiency = {.nvlink_at_site = ry_number(settings, RY_SOFTWARE_NVLINK_SPEED),
                       .nvlink_in_nccl = is_nccl ? gpu.nvlink_efficiency : 1,
                       .fabric = ry_number(settings, RY_SOFTWARE_NIC_EFFICIENCY),
                       .host = ry_number(settings, RY_SOFTWARE_HOST_LINK_EFFICIENCY),
                       .contended = ry_number(settings, RY_FABRIC_EFFICIENCY)},
        .faults = ry_faults_read(settings),
        .profile = ry_text(settings, RY_SOFTWARE_PROFILE),
        .pxn = ry_flag(settings, RY_COLLECTIVES_PXN),
        .queue_pairs = ry_count(settings, RY_COLLECTIVES_QUEUE_PAIRS),
        .window_bytes = ry_limit(settings, RY_COLLECTIVES_WINDOW),
        .has_nccl_channels = is_nccl,
        .fidelity = ry_count(settings, RY_COLLECTIVES_FIDELITY),
        .folds = ry_flag(settings, RY_ENGINE_FOLD),
        .seed = (guint64)ry_number(settings, RY_ENGINE_SEED),
    };
    if (!read_node(topology, error) || !read_hosts(topology, error) ||
        !read_fabric(topology, error) || !read_scale_up(topology, error))
        return NULL;
    if ((guint64)topology->node_count * topology->gpus_per_node > RY_MAX_GPUS) {
        ry_refuse(error, "a cluster of %u nodes of %u GPUs is past the limit of %d GPUs",
                  topology->node_count, topology->gpus_per_node, RY_MAX_GPUS);
        return NULL;
    }
    return g_steal_pointer(&topology);
}

void ry_topology_free(RyTopology *topology)
{
    g_clear_pointer(&topology->cabling, ry_cabling_free);
    g_clear_pointer(&topology->racks, ry_racks_free);
    g_free(topology->node_islands);
    g_hash_table_unref(topology->host_numbers);
    g_ptr_array_unref(topology->hosts);
    ry_faults_clear(&topology->faults);
    g_free(topology);
}
