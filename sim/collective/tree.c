/* Tree all-reduce: a chain inside each domain and a double binary tree between them, so latency
 * grows with the logarithm of the domains. */

#include "collective/algorithm.h"
#include "collective/double_tree.h"

/* NCCL 2.30, src/graph/tuning.cc. A tree reaches at most 92% of its links. Up to 64 MiB, where it
 * is chosen and so where tree-efficiency is fitted, its pipeline is seldom full, and it has about
 * 70% of the rate that it settles at (treeCorrectionFactor). */
#define BEST_EFFICIENCY 0.92
#define RAMP_SHARE 0.7
#define RAMP_BYTES (64 << 20)

/* NCCL gives a NIC two channels if it is fast and there are few (ncclTopoDupChannels). */
#define DOUBLED_RATE 25e9
enum { MOST_DOUBLED = 4 };

/* Past the ramp, for a tree whose NICs need `network` seconds a byte. Each channel is one SM, which
 * bounds it however fast its NIC is (perChMaxTreeBws). */
static double settled_s_per_byte(const RyNccl *nccl, const RyCommunicator *group, double network)
{
    double efficiency = nccl->site.tree_efficiency;
    if (group->domain_count <= 2) /* there is no depth to fill */
        return network / efficiency;
    double settled = network / MIN(efficiency / RAMP_SHARE, BEST_EFFICIENCY);
    if (nccl->tree_channel_bandwidth > 0) {
        double nic_rate = 1 / (ry_network_s_per_byte(group) * group->channels);
        gboolean is_doubled = nic_rate >= DOUBLED_RATE && group->channels <= MOST_DOUBLED;
        double rate = (is_doubled ? 2 : 1) * group->channels * nccl->tree_channel_bandwidth;
        settled = MAX(settled, ry_double_tree_volume(group) / rate);
    }
    return MIN(settled, network / efficiency);
}

static gboolean cost_tree(const RyNccl *nccl, const RyCommunicator *group, RyOperation operation,
                          RyCost *cost)
{
    if (operation != RY_ALL_REDUCE)
        return FALSE;
    /* A GPU inside a chain passes on all of the data in both directions. */
    double chain_volume = 2.0 * (group->widest - 1) / group->widest;
    double chain = chain_volume * ry_nvlink_s_per_byte(group);
    double network = ry_double_tree_volume(group) * ry_network_s_per_byte(group);
    double s_per_byte = MAX(network, chain);
    /* The chain is bound by its SMs from the start, so only the network's part gains. */
    double efficiency = nccl->site.tree_efficiency;
    double settled = MAX(settled_s_per_byte(nccl, group, network), chain / efficiency);
    *cost = (RyCost){
        .link_s_per_byte = s_per_byte,
        .floor_s_per_byte = efficiency < 1 ? settled : 0,
        .ramp_bytes = RAMP_BYTES,
        .ramp_s_per_byte = s_per_byte / efficiency - settled,
        .local_hops = 2 * (group->widest - 1),
        .network_hops = ry_double_tree_hops(group),
        .latencies = &RY_TREE_LATENCIES,
        .drag = ry_collective_drag(nccl, group),
    };
    return TRUE;
}

static void lay_tree(RyFootprint *footprint, G_GNUC_UNUSED RyOperation operation)
{
    const RyCommunicator *group = footprint->communicator;
    guint steps = ry_pipeline_steps(2 * (group->widest - 1) + ry_double_tree_hops(group));
    if (ry_footprint_begin(footprint, 0.5 / ry_double_tree_channels(group), steps,
                           ry_double_tree_edges(group, TRUE)))
        ry_double_tree_lay(footprint, TRUE);
}

const RyAlgorithm RY_TREE = {"tree", cost_tree, lay_tree};
