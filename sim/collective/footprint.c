#include "collective/footprint.h"

#include "base/error.h"
#include "base/numbers.h"
#include "base/random.h"
#include "collective/window.h"
#include "hardware/route.h"
#include "hardware/scale_up.h"

enum { MOST_STRANDS = 1 << 23 };

void ry_footprint_init(RyFootprint *footprint, RySystem *system, RyCommunicator *communicator,
                       gboolean flows)
{
    guint links = communicator->network->links->len;
    *footprint = (RyFootprint){.system = system,
                               .communicator = communicator,
                               .flows = flows,
                               .load = ry_load_new(links),
                               .path = ry_load_new(links),
                               .tree = ry_load_new(links)};
}

void ry_footprint_clear(RyFootprint *footprint)
{
    ry_load_free(&footprint->load);
    ry_load_free(&footprint->path);
    ry_load_free(&footprint->tree);
    g_clear_error(&footprint->error);
}

gboolean ry_footprint_begin(RyFootprint *footprint, double share, guint steps, double edges)
{
    const RySystem *system = footprint->system;
    const RyNetwork *network = footprint->communicator->network;
    footprint->pattern = (RyPattern){.first_strand = system->strands->len, .share = share};
    footprint->steps = steps;
    footprint->crossings = 0;
    footprint->least_s_per_byte = 0;
    if (network->topology->has_distance)
        footprint->window_bytes = ry_window_of_channels(footprint->communicator, 1);
    footprint->connections += edges * network->pieces * network->planes;
    if (footprint->flows && system->strands->len + edges > MOST_STRANDS)
        return ry_refuse(&footprint->error,
                         "flows fidelity is past the limit of %d connections; "
                         "use fewer GPUs or collectives.fidelity=fluid",
                         MOST_STRANDS);
    if (footprint->connections > RY_MAX_CONNECTIONS ||
        system->uses->len + system->uses_shared > RY_MAX_LINK_USES)
        return ry_refuse(&footprint->error,
                         "routing is past the limit of %d connections taken one by one; "
                         "use smaller groups, or spray on a fabric of tiers with no dead NIC or "
                         "leaf and no fault of one plane",
                         RY_MAX_CONNECTIONS);
    return TRUE;
}

/* Sums taken in different orders differ in their last bits, which would keep alike links from
 * folding. Forty bits are far more than any input has. */
static inline double rounded(double weight)
{
    const guint64 last_kept = 1U << 12; /* of the mantissa's 52 bits */
    guint64 bits = 0;
    memcpy(&bits, &weight, sizeof bits);
    bits = (bits + last_kept / 2) & ~(last_kept - 1);
    memcpy(&weight, &bits, sizeof bits);
    return weight;
}

/* Turns the load so far into a strand. */
static void close_strand(RyFootprint *footprint, double share, guint steps)
{
    RySystem *system = footprint->system;
    RyLoad *load = &footprint->load;
    ry_route_flush(footprint->communicator->network, load);
    RyStrand strand = {.share = share / steps,
                       .steps = steps,
                       .first_use = system->uses->len,
                       .use_count = load->touched_count,
                       .first_need = system->needs->len,
                       .least_s_per_byte = rounded(footprint->least_s_per_byte)};
    footprint->pattern.window_s_per_byte =
        MAX(footprint->pattern.window_s_per_byte, share * footprint->least_s_per_byte);
    footprint->least_s_per_byte = 0;
    g_array_set_size(system->uses, strand.first_use + strand.use_count);
    for (guint32 i = 0; i < strand.use_count; i++)
        *ry_system_use(system, strand.first_use + i) =
            (RyUse){load->touched[i], rounded(load->weights[load->touched[i]])};
    g_array_append_val(system->strands, strand);
    ry_load_reset(load);
}

static void end_edge(RyFootprint *footprint, double volume)
{
    if (footprint->flows)
        close_strand(footprint, footprint->pattern.share * volume, footprint->steps);
}

void ry_footprint_count(RyFootprint *footprint, RyReach reach, double weight)
{
    footprint->pattern.sent[reach.level] += weight * footprint->pattern.share;
    if (reach.level > 0) {
        footprint->pattern.latency_s += weight * reach.latency_s;
        footprint->pattern.distance_m += weight * (double)reach.distance_m;
        footprint->crossings += weight;
    }
}

/* A path with no fibre is left alone: windows are sized to cover the switches of a hall. */
void ry_footprint_limit(RyFootprint *footprint, RyReach reach, double weight)
{
    double distance_m = (double)reach.distance_m;
    if (distance_m == 0 || weight <= 0)
        return;
    double round_trip_s = 2 * (distance_m * RY_FIBRE_S_PER_M + reach.latency_s);
    footprint->pattern.longest_m = MAX(footprint->pattern.longest_m, distance_m);
    footprint->least_s_per_byte =
        MAX(footprint->least_s_per_byte, weight * round_trip_s / footprint->window_bytes);
}

static void spread_over_mesh(const RyCommunicator *group, RyEdge edge, double weight, RyLoad *load)
{
    for (guint place = 0; place < edge.among->size; place++) {
        guint other = ry_domain_member(group, edge.among, place);
        if (other != edge.from)
            group->network->scale_up->route(group->network, group->members[edge.from].gpu,
                                            group->members[other].gpu,
                                            weight / (edge.among->size - 1), load);
    }
}

static RyReach route(RyFootprint *footprint, RyEdge edge, double weight, RyLoad *load)
{
    const RyCommunicator *communicator = footprint->communicator;
    if (edge.among && communicator->network->scale_up->is_mesh) {
        spread_over_mesh(communicator, edge, weight, load);
        return (RyReach){0};
    }
    RyConnection connection = {
        .from = communicator->members[edge.from],
        .to = communicator->members[edge.to],
        .weight = weight,
        .may_relay = edge.may_relay,
        .identity = communicator->identity +
                    ((guint64)edge.channel << 48 | (guint64)edge.from << 24 | edge.to),
    };
    RyReach reach = ry_route(communicator->network, &connection, load);
    if (reach.level != RY_NONE)
        return reach;
    if (!footprint->error)
        ry_route_refuse(communicator->network, connection.from, connection.to, &footprint->error);
    return (RyReach){0};
}

void ry_footprint_edge(RyFootprint *footprint, RyEdge edge)
{
    double connections = edge.connections > 0 ? edge.connections : 1;
    double volume = edge.volume > 0 ? edge.volume : 1;
    double weight = footprint->flows ? connections : connections * volume;
    RyReach reach = route(footprint, edge, weight, &footprint->load);
    ry_footprint_count(footprint, reach, connections * volume);
    ry_footprint_limit(footprint, reach, weight);
    end_edge(footprint, volume);
}

void ry_footprint_need(RyFootprint *footprint, guint edge, guint lag)
{
    RySystem *system = footprint->system;
    if (!footprint->flows)
        return;
    RyNeed need = {edge, lag};
    g_array_append_val(system->needs, need);
    ry_system_strand(system, system->strands->len - 1)->need_count++;
}

void ry_footprint_nvswitch(RyFootprint *footprint, guint member, double up, double down,
                           double reported)
{
    guint gpu = footprint->communicator->members[member].gpu;
    ry_load_add(&footprint->load, ry_network_nvlink(gpu, RY_UP), up);
    ry_load_add(&footprint->load, ry_network_nvlink(gpu, RY_DOWN), down);
    ry_footprint_count(footprint, (RyReach){0}, reported);
    end_edge(footprint, 1);
}

void ry_footprint_host(RyFootprint *footprint, guint member, guint direction)
{
    const RyCommunicator *group = footprint->communicator;
    ry_load_add(&footprint->load,
                ry_network_host_link(group->network, group->members[member].gpu, direction), 1);
    end_edge(footprint, 1);
}

/* Paths that share a link carry the same sum on it, so the tree takes the most that any does. */
static void merge_path(RyFootprint *footprint)
{
    RyLoad *path = &footprint->path;
    ry_route_flush(footprint->communicator->network, path);
    for (guint32 i = 0; i < path->touched_count; i++) {
        guint32 link = path->touched[i];
        ry_load_add(&footprint->tree, link, path->weights[link] - footprint->tree.weights[link]);
    }
    ry_load_reset(path);
}

void ry_footprint_switch_tree(RyFootprint *footprint, const guint *members, guint count,
                              guint channel)
{
    RyNetwork *network = footprint->communicator->network;
    RyLoad *tree = &footprint->tree;
    RyReach top = {0};
    /* One identity, so that hashed paths meet in the same switches. */
    RyConnection connection = {.weight = 1,
                               .identity = footprint->communicator->identity + channel};
    for (guint i = 2; i < 2 * count; i++) {
        connection.from = footprint->communicator->members[members[i % 2 ? 0 : i / 2]];
        connection.to = footprint->communicator->members[members[i % 2 ? i / 2 : 0]];
        RyReach reach = ry_route(network, &connection, &footprint->path);
        merge_path(footprint);
        if (reach.level == RY_NONE && !footprint->error)
            ry_route_refuse(network, connection.from, connection.to, &footprint->error);
        else if (reach.level != RY_NONE && reach.level >= top.level)
            top = reach;
        if (reach.level != RY_NONE)
            ry_footprint_limit(footprint, reach, 1);
    }
    for (guint32 i = 0; i < tree->touched_count; i++)
        ry_load_add(&footprint->load, tree->touched[i], tree->weights[tree->touched[i]]);
    ry_load_reset(tree);
    ry_footprint_count(footprint, top, count);
    end_edge(footprint, 1);
}

gboolean ry_footprint_end(RyFootprint *footprint, RyPattern *pattern, GError **error)
{
    if (footprint->error) {
        g_propagate_error(error, g_steal_pointer(&footprint->error));
        return FALSE;
    }
    if (!footprint->flows && footprint->load.touched_count > 0)
        close_strand(footprint, footprint->pattern.share, 1);
    *pattern = footprint->pattern;
    pattern->strand_count = footprint->system->strands->len - pattern->first_strand;
    if (footprint->crossings > 0) {
        pattern->latency_s = rounded(pattern->latency_s / footprint->crossings);
        pattern->distance_m = rounded(pattern->distance_m / footprint->crossings);
    }
    return TRUE;
}
