/* The shape of a cluster: nodes, NVLink domains, and a fabric of tiers or of explicit cables.
 *
 * GPUs and ports are numbered through the cluster, node by node. A port is a NIC, or the NICs of
 * one GPU together where a node has more NICs than GPUs. A level says how far traffic goes: 0 is
 * NVLink, 1 the leaves, 2 the tier above them, and so on. */
#pragma once

#include "base/bounds.h"
#include "hardware/faults.h"
#include "hardware/gpu.h"

#define RY_MAX_LEVELS (RY_MAX_TIERS + 1)
/* Of links to host memory, which are no part of the fabric. */
#define RY_HOST_LEVEL RY_MAX_LEVELS
#define RY_MAX_UPLINKS 1e8 /* of one rail */

/* Nodes fall into groups of a tier, and a group has switches of its own for each rail that it
 * keeps apart. */
typedef struct {
    guint nodes; /* in a group; 0 for a top tier that grows */
    guint rails;
    double oversubscription, load;
    double latency_s;
    double distance_m;       /* of fibre, between two of the groups under it */
    guint uplinks;           /* cables of one rail, in each plane; 0 at the top */
    double uplink_bandwidth; /* of those cables together, in all planes */
} RyTier;

typedef struct RyCabling RyCabling;

/* NVLink domains of unequal size, as racks.h reads them. */
typedef struct {
    guint nodes, domain_count; /* in the listed racks */
    guint *domains;            /* for each of those nodes */
    guint *first_nodes;        /* for each of those domains */
} RyRacks;

/* Shares of their nominal rates that links deliver. */
typedef struct {
    double nvlink_at_site, nvlink_in_nccl; /* both apply */
    double fabric, host;                   /* what is payload */
    double contended;                      /* of that, while connections contend for a link */
} RyLinkEfficiency;

typedef struct {
    const RyScenario *settings; /* borrowed; it holds the names, and says where each was given */
    const char *name;
    RyGpu gpu;
    guint gpus_per_node, nics_per_node, ports_per_node;
    double nic_bandwidth, port_bandwidth, nvlink_bandwidth, host_bandwidth; /* in one direction */
    RyNvlinkWiring nvlink_wiring;
    guint domain_gpus; /* of a full domain; ask ry_topology_domain which one a GPU is in */
    RyRacks *racks;    /* NULL unless a short rack cuts a domain short */
    guint node_count;  /* 0 if the cluster grows with its jobs */
    guint rack_nodes;  /* those that nvlink.racks lists, which a size given later must hold */
    RyWiring wiring;
    RyRouting routing;
    guint planes; /* separate fabrics, each of which has an equal part of every NIC's rate */
    guint radix;  /* ports of a switch, each of which is split into a cable for each plane */
    guint tier_count;
    RyTier tiers[RY_MAX_TIERS]; /* all zero if there is cabling */
    const char *level_names[RY_MAX_LEVELS];
    guint island_nodes;    /* 0 if the whole is one island, or there is cabling */
    guint *node_islands;   /* the island of each node if there is cabling, and otherwise NULL */
    guint island_count;    /* of those */
    gboolean has_distance; /* some tier or cable has a length */
    RyCabling *cabling;
    GPtrArray *hosts;         /* names; empty if nodes go by number */
    GHashTable *host_numbers; /* name to number + 1 */
    RyLinkEfficiency efficiency;
    RyFaults faults;

    /* How the traffic of every job on the cluster is sent and simulated. */
    const char *profile; /* the name of the software profile */
    gboolean pxn;
    guint queue_pairs;
    double window_bytes;        /* of one connection; INFINITY for no limit */
    gboolean has_nccl_channels; /* otherwise two NICs have one connection between them */
    RyFidelity fidelity;
    gboolean folds;
    guint64 seed;
} RyTopology;

RyTopology *ry_topology_new(const RyScenario *settings, GError **error);
void ry_topology_free(RyTopology *topology);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RyTopology, ry_topology_free)

/* The NVLink domain of a GPU. Domains are runs of GPUs, numbered in order. */
guint ry_topology_domain(const RyTopology *topology, guint gpu);

guint ry_topology_domain_first_gpu(const RyTopology *topology, guint domain);

/* Counts the domains that the first `nodes` nodes lie in. */
guint ry_topology_domain_count(const RyTopology *topology, guint nodes);

guint ry_topology_island(const RyTopology *topology, guint node);

/* Counts the islands that the first `nodes` nodes lie in. */
guint ry_topology_island_count(const RyTopology *topology, guint nodes);

char *ry_topology_host(const RyTopology *topology, guint node);

/* Where the nodes have no names, the number that ends `name` is the node's. */
gboolean ry_topology_find_host(const RyTopology *topology, const char *name, guint *node,
                               GError **error);

static inline gboolean ry_topology_nvlink_spans_node(const RyTopology *topology)
{
    return topology->domain_gpus >= topology->gpus_per_node;
}

static inline guint ry_topology_nics_per_port(const RyTopology *topology)
{
    return topology->nics_per_node / topology->ports_per_node;
}

/* The port beside a GPU. */
static inline guint ry_topology_port(const RyTopology *topology, guint gpu)
{
    if (topology->ports_per_node == topology->gpus_per_node)
        return gpu;
    return (guint)((guint64)gpu * topology->ports_per_node / topology->gpus_per_node);
}

static inline guint ry_tier_group(const RyTier *tier, guint node)
{
    return tier->nodes ? node / tier->nodes : 0;
}
