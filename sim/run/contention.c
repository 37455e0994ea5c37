#include "run/contention.h"

#include <string.h>

struct RyContention {
    RyNetwork *network;
    GHashTable *known; /* from the bytes of a Key to a double */
    GMutex lock;       /* also for the network, which routes with scratch of its own */
};

/* Compared as bytes, so it has no padding. */
typedef struct {
    const RyAlgorithm *algorithm;
    RyStride axes[RY_GRID_AXES], slot;
    guint operation, ep;
} Key;

RyContention *ry_contention_new(RyNetwork *network)
{
    const RyTopology *topology = network->topology;
    const RyFaults *faults = &topology->faults;
    if (topology->cabling || topology->racks || topology->routing != RY_ROUTING_SPRAY ||
        topology->fidelity != RY_FIDELITY_FLUID || faults->jitter > 0 ||
        faults->slow_gpus->len + faults->slow_nics->len + faults->fabric->len > 0)
        return NULL;
    gboolean shares = topology->ports_per_node < topology->gpus_per_node;
    for (guint t = 0; t < topology->tier_count; t++)
        shares |= topology->tiers[t].oversubscription > 1 || topology->tiers[t].load > 0;
    if (!shares)
        return NULL;
    RyContention *contention = g_new0(RyContention, 1);
    contention->network = network;
    contention->known =
        g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, g_free);
    g_mutex_init(&contention->lock);
    return contention;
}

void ry_contention_free(RyContention *contention)
{
    g_hash_table_unref(contention->known);
    g_mutex_clear(&contention->lock);
    g_free(contention);
}

/* Whether blocks of so many ranks tile each of the cluster's own blocks, or are tiled by it. */
static gboolean nests(const RyTopology *topology, guint ranks)
{
    enum { NODE, NVLINK_DOMAIN, PORT, FIRST_TIER };
    guint64 blocks[FIRST_TIER + RY_MAX_TIERS] = {[NODE] = topology->gpus_per_node,
                                                 [NVLINK_DOMAIN] = topology->domain_gpus,
                                                 [PORT] = topology->gpus_per_node /
                                                          topology->ports_per_node};
    for (guint t = 0; t < topology->tier_count; t++)
        blocks[FIRST_TIER + t] = (guint64)topology->tiers[t].nodes * topology->gpus_per_node;
    for (gsize i = 0; i < G_N_ELEMENTS(blocks); i++)
        if (blocks[i] > 0 && blocks[i] % ranks != 0 && ranks % blocks[i] != 0)
            return FALSE;
    return TRUE;
}

gboolean ry_contention_is_even(const RyContention *contention, const RyPlan *plan,
                               const RyPlacement *placement)
{
    const RyTopology *topology = contention->network->topology;
    gboolean is_even = topology->gpus_per_node % topology->ports_per_node == 0;
    for (RyAxis axis = 0; axis < RY_AXES; axis++)
        is_even &= nests(topology, plan->stride[axis] * plan->extent[axis]);
    for (RySlot kind = 0; kind < RY_SLOT_HOST; kind++)
        is_even &= nests(topology, plan->groups.slots[kind].size * plan->groups.slots[kind].stride);
    return is_even && ry_placement_is_in_order(placement, topology);
}

/* Adds the seconds that a byte of one group's message takes of each link. */
static void add_group(RyFootprint *footprint, const RyChoice *choice, double *busy_s)
{
    const RySystem *system = footprint->system;
    RyPattern pattern;
    choice->algorithm->lay(footprint, choice->laid_as);
    if (!ry_footprint_end(footprint, &pattern, NULL) || pattern.strand_count == 0)
        return;
    const RyStrand *strand = ry_system_strand(system, pattern.first_strand);
    for (guint32 i = 0; i < strand->use_count; i++) {
        RyUse use = *ry_system_use(system, strand->first_use + i);
        busy_s[use.link] += strand->share * use.weight /
                            ry_network_link(footprint->communicator->network, use.link)->capacity;
    }
}

static double lay_first_stage(RyNetwork *network, const RyGroups *groups, const RyRouter *router,
                              RySlot kind, const RyChoice *choice)
{
    guint size = groups->slots[kind].size;
    g_autoptr(RySystem) system = ry_system_new(RY_SLOTS);
    g_auto(RyCommunicator) group;
    ry_communicator_init(&group, network, size);
    group.router = router;
    g_auto(RyFootprint) footprint;
    ry_footprint_init(&footprint, system, &group, FALSE);
    g_autofree guint *members = g_new(guint, size);
    g_autofree double *busy_s = g_new0(double, network->links->len);
    for (guint number = 0; number < ry_groups_stage_size(groups) / size; number++) {
        ry_groups_members(groups, kind, number, members);
        for (guint i = 0; i < size; i++) {
            guint rank = ry_groups_rank(groups, members[i]);
            group.members[i] = (RyEndpoint){rank, ry_topology_port(network->topology, rank)};
        }
        ry_communicator_arrange(&group, size, 0);
        add_group(&footprint, choice, busy_s);
    }
    double most_s = 0;
    for (guint link = 0; link < network->links->len; link++)
        most_s = MAX(most_s, busy_s[link]);
    return most_s;
}

double ry_contention_s_per_byte(RyContention *contention, const RyGroups *groups,
                                const RyRouter *router, RySlot kind, const RyChoice *choice)
{
    gboolean is_skewed = router && router->first_load != router->other_load;
    if (kind >= RY_SLOT_HOST || !choice->algorithm || is_skewed)
        return 0;
    Key key = {choice->algorithm, .slot = groups->slots[kind], choice->laid_as,
               router ? router->ep : 0};
    memcpy(key.axes, groups->axes, sizeof key.axes);
    g_autoptr(GBytes) bytes = g_bytes_new(&key, sizeof key);
    g_mutex_lock(&contention->lock);
    double *known = g_hash_table_lookup(contention->known, bytes);
    if (!known) {
        known = g_new(double, 1);
        *known = lay_first_stage(contention->network, groups, router, kind, choice);
        g_hash_table_insert(contention->known, g_steal_pointer(&bytes), known);
    }
    g_mutex_unlock(&contention->lock);
    return *known;
}
