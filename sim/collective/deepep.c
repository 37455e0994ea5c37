/* The dispatch and combine of DeepEP and of HybridEP, which differ in their SMs and their speed. A
 * token crosses the fabric once for each other domain that holds any of its experts, to the member
 * in the sender's own place there, and then NVLink once for each GPU. */
#include "base/numbers.h"
#include "collective/algorithm.h"
#include "collective/window.h"

/* A link that its kernels could fill sets no limit of theirs. */
static double limit_s_per_byte(double copies, double rate, double efficiency)
{
    return efficiency < 1 ? copies / (rate * efficiency) : 0;
}

/* Nothing else can do these operations, so there is no link_s_per_byte to compare. The copies are
 * those that reach a member under even routing, less any that are dropped. */
static RyCost cost_exchange(const RyNccl *nccl, const RyCommunicator *group,
                            double nvlink_efficiency, double drag)
{
    const RyRouter *router = group->router;
    guint held = router->experts / router->ep;
    guint domain_ranks = (guint)ry_ceil_div(group->widest, router->etp);
    double local =
        ry_router_hit_chance(router, held) * group->size * (group->widest - 1) / group->widest;
    double remote = ry_router_hit_chance(router, domain_ranks * held) * (group->domain_count - 1);
    guint few = group->narrowest;
    double funnelled = ry_router_hit_chance(router, (guint)ry_ceil_div(few, router->etp) * held) *
                       (group->size - few) / few;
    double slowest = MAX(
        limit_s_per_byte(local, ry_scale_up_rate(group->network, group->widest), nvlink_efficiency),
        limit_s_per_byte(remote, group->network->port_rate, nccl->site.send_efficiency));
    return (RyCost){.port_s_per_byte = remote / group->network->port_rate,
                    .funnel_s_per_byte = funnelled / group->network->port_rate,
                    .floor_s_per_byte = slowest * MIN(ry_router_most_load(router), 1),
                    .local_hops = group->widest > 1,
                    .network_hops = group->domain_count > 1,
                    .latencies = &RY_RING_LATENCIES,
                    .simple_only = TRUE,
                    .drag = drag};
}

static gboolean cost_deepep(const RyNccl *nccl, const RyCommunicator *group, RyOperation operation,
                            RyCost *cost)
{
    if (operation != RY_DEEP_DISPATCH && operation != RY_DEEP_COMBINE)
        return FALSE;
    *cost = cost_exchange(nccl, group, nccl->site.deepep_efficiency, nccl->deepep_drag);
    return TRUE;
}

static gboolean cost_hybridep(const RyNccl *nccl, const RyCommunicator *group,
                              RyOperation operation, RyCost *cost)
{
    if (operation != RY_HYBRID_DISPATCH && operation != RY_HYBRID_COMBINE)
        return FALSE;
    *cost =
        cost_exchange(nccl, group, nccl->site.exchange_efficiency,
                      group->domain_count > 1 ? nccl->hybridep_network_drag : nccl->hybridep_drag);
    return TRUE;
}

/* The share of a member's tokens that go to `ranks` expert ranks, from `first` on. */
static double share_for(const RyRouter *router, guint first, guint ranks)
{
    guint held = router->experts / router->ep;
    return MIN(ry_router_hit_chance(router, ranks * held) *
                   ry_router_load(router, first * held, ranks * held),
               1);
}

static void add_copy(RyFootprint *footprint, RyOperation operation, RyEdge edge)
{
    if (edge.from == edge.to || edge.volume <= 0)
        return;
    if (operation == RY_DEEP_COMBINE || operation == RY_HYBRID_COMBINE)
        edge = (RyEdge){edge.to, edge.from, .volume = edge.volume};
    /* Strands of their own move at one rate whatever their volume, so the fullest ends last. */
    if (footprint->flows)
        footprint->pattern.cap_share = MAX(footprint->pattern.cap_share, edge.volume);
    ry_footprint_edge(footprint, edge);
}

/* Everything that goes into one domain. Members are in the order of their experts. */
static void lay_domain(RyFootprint *footprint, RyOperation operation, const RyDomain *target)
{
    const RyCommunicator *group = footprint->communicator;
    const RyRouter *router = group->router;
    g_assert(target->size > 0);
    guint ranks = 0;
    for (guint place = 0; place < target->size; place++)
        ranks += place == 0 || ry_domain_member(group, target, place) / router->etp !=
                                   ry_domain_member(group, target, place - 1) / router->etp;
    double arriving = share_for(router, ry_domain_member(group, target, 0) / router->etp, ranks);

    g_autofree guint *senders = g_new0(guint, target->size);
    for (const RyDomain *source = group->domains; source < group->domains + group->domain_count;
         source++) {
        for (guint place = 0; place < source->size; place++) {
            senders[place % target->size]++;
            add_copy(footprint, operation,
                     (RyEdge){ry_domain_member(group, source, place),
                              ry_domain_member(group, target, place), .volume = arriving});
        }
    }
    for (guint place = 0; place < target->size; place++) {
        guint member = ry_domain_member(group, target, place);
        double share = share_for(router, member / router->etp, 1);
        for (guint proxy = 0; proxy < target->size; proxy++)
            add_copy(footprint, operation,
                     (RyEdge){ry_domain_member(group, target, proxy), member,
                              .volume = share * senders[proxy]});
    }
}

static void lay_exchange(RyFootprint *footprint, RyOperation operation)
{
    const RyCommunicator *group = footprint->communicator;
    if (!ry_footprint_begin(footprint, 1, 1,
                            (double)group->size * (group->domain_count + group->widest)))
        return;
    footprint->window_bytes = ry_window_of_connection(group);
    for (guint d = 0; d < group->domain_count; d++)
        lay_domain(footprint, operation, &group->domains[d]);
}

const RyAlgorithm RY_DEEPEP = {"deepep", cost_deepep, lay_exchange};
const RyAlgorithm RY_HYBRIDEP = {"hybridep", cost_hybridep, lay_exchange};
