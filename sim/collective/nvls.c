/* NVLS all-reduce: NVSwitch sums and multicasts inside each domain, and a double binary tree joins
 * the domains. Inside one domain it also gathers and scatters; between domains those would need
 * the fabric's switches to reduce. */
#include "collective/nvls.h"

/* NCCL's NCCL_MAX_NVLS_ARITY. */
#define MOST_SHARDED_MEMBERS 32

/* The whole message crosses each member's link one way. NCCL's tuning model gives it (n - 1) / n of
 * the rate of an all-reduce. */
static RyCost cost_sharded(const RyNccl *nccl, const RyCommunicator *group)
{
    double all_reduce =
        ry_nvls_volume(group) * ry_nvlink_s_per_byte(group) / nccl->site.nvls_efficiency;
    return (RyCost){
        .link_s_per_byte = ry_nvlink_s_per_byte(group),
        .floor_s_per_byte = all_reduce * group->size / (group->size - 1),
        .local_hops = 2,
        .fixed_s = nccl->site.nvls_latency_s,
        .latencies = &RY_TREE_LATENCIES,
        .simple_only = TRUE,
        .drag = ry_collective_drag(nccl, group),
    };
}

static gboolean cost_nvls(const RyNccl *nccl, const RyCommunicator *group, RyOperation operation,
                          RyCost *cost)
{
    if (nccl->site.nvls_efficiency == 0 || group->narrowest == 1)
        return FALSE;
    if (ry_operation_is_sharded(operation) && group->domain_count == 1 &&
        group->size <= MOST_SHARDED_MEMBERS) {
        *cost = cost_sharded(nccl, group);
        return TRUE;
    }
    if (operation != RY_ALL_REDUCE)
        return FALSE;
    double local = ry_nvls_volume(group) * ry_nvlink_s_per_byte(group);
    double network = ry_double_tree_volume(group) * ry_network_s_per_byte(group);
    /* Two domains just swap their halves, with no tree to keep full. */
    double tree_efficiency = group->domain_count > 2 ? nccl->site.tree_efficiency : 1;
    double slowest = MAX(local / nccl->site.nvls_efficiency, network / tree_efficiency);
    *cost = (RyCost){
        .link_s_per_byte = MAX(local, network),
        .floor_s_per_byte = nccl->is_nccl ? slowest : 0,
        .local_hops = 2,
        .network_hops = ry_double_tree_hops(group),
        .fixed_s = nccl->site.nvls_latency_s,
        .latencies = &RY_TREE_LATENCIES,
        .simple_only = TRUE,
        .drag = ry_collective_drag(nccl, group),
    };
    return TRUE;
}

void ry_nvls_lay_domains(RyFootprint *footprint, double connections)
{
    const RyCommunicator *group = footprint->communicator;
    g_autofree guint8 *is_head = g_new0(guint8, group->size);
    for (guint d = 0; d < group->domain_count; d++) {
        const RyDomain *domain = &group->domains[d];
        guint heads = group->domain_count > 1 ? group->channels : domain->size;
        for (guint channel = 0; channel < heads; channel++)
            is_head[domain->first +
                    (group->domain_count > 1 ? ry_domain_head(group, domain, channel) : channel)] =
                TRUE;
        for (guint place = 0; domain->size > 1 && place < domain->size; place++) {
            double each_way =
                connections + (is_head[domain->first + place] ? connections / heads : 0);
            ry_footprint_nvswitch(footprint, ry_domain_member(group, domain, place), each_way,
                                  each_way, 2 * connections * (domain->size - 1) / domain->size);
        }
    }
}

/* A gather sends a member's own part up and has the whole come down, and a scatter the reverse. */
static void lay_sharded(RyFootprint *footprint, RyOperation operation)
{
    guint size = footprint->communicator->size;
    double whole = RY_LOCAL_CHANNELS;
    double part = whole / size;
    gboolean gathers = operation == RY_ALL_GATHER;
    if (!ry_footprint_begin(footprint, 1 / whole, 1, size))
        return;
    for (guint member = 0; member < size; member++)
        ry_footprint_nvswitch(footprint, member, gathers ? part : whole, gathers ? whole : part,
                              whole - part);
}

static void lay_nvls(RyFootprint *footprint, RyOperation operation)
{
    if (operation != RY_ALL_REDUCE) {
        lay_sharded(footprint, operation);
        return;
    }
    const RyCommunicator *group = footprint->communicator;
    gboolean alone = group->domain_count == 1;
    double connections = alone ? RY_LOCAL_CHANNELS : 2.0 * group->channels;
    if (!ry_footprint_begin(footprint, 1 / connections,
                            alone ? 1 : ry_pipeline_steps(ry_double_tree_hops(group)),
                            ry_double_tree_edges(group, FALSE) + group->size))
        return;
    if (!alone)
        ry_double_tree_lay(footprint, FALSE);
    ry_nvls_lay_domains(footprint, connections);
}

const RyAlgorithm RY_NVLS = {"nvls", cost_nvls, lay_nvls};
