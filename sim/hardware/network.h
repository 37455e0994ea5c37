/* The directed links of a cluster of some size, and the routes between its GPUs.
 *
 * The scale-up links come first. The rest are in pairs, towards the switches and back: one for each
 * plane of each port, then the fabric's, and last, once a step needs them, one from each GPU to
 * host memory. A link's `kind` is its level, and its capacity is payload: what is left after
 * headers, other tenants and faults. */
#pragma once

#include "engine/system.h"
#include "hardware/load.h"
#include "hardware/topology.h"

enum { RY_UP, RY_DOWN };

/* Where a rank runs, and the port that it uses. */
typedef struct {
    guint32 gpu, port;
} RyEndpoint;

typedef struct {
    guint level; /* the highest level that the route reaches, or RY_NONE if there is no route */
    float distance_m; /* of fibre, one way */
    double latency_s; /* of its switches */
} RyReach;

#define RY_FIBRE_S_PER_M 5e-9
#define RY_PLANE_WORD "plane"

typedef struct RyNetwork RyNetwork;

/* What differs between the wirings of an NVLink domain. */
typedef struct {
    gboolean is_mesh;
    /* Loads the way between two GPUs of one domain. */
    void (*route)(const RyNetwork *network, guint from_gpu, guint to_gpu, double weight,
                  RyLoad *load);
    /* Loads the way between a GPU and a port of its node, short of the port's own link. */
    void (*route_to_port)(const RyNetwork *network, guint gpu, guint port, guint direction,
                          double weight, RyLoad *load);
    char *(*name_link)(const RyNetwork *network, guint link);
} RyScaleUp;

/* What differs between a fabric of tiers and one of explicit cables. */
typedef struct {
    gboolean (*build)(RyNetwork *network, GError **error);
    void (*free)(RyNetwork *network);
    RyReach (*reach)(RyNetwork *network, guint from_port, guint to_port);
    /* Loads the links between the two ports' switches. Only ECMP and flowlet read `hash`. */
    void (*route)(RyNetwork *network, guint from_port, guint to_port, guint plane, double weight,
                  guint64 hash, RyLoad *load);
    /* Adds whatever `route` has held back. */
    void (*flush)(RyNetwork *network, RyLoad *load);
    /* Each multiplies capacities by `health`, which is 0 for dead. `to` may be NULL. */
    gboolean (*degrade_cables)(RyNetwork *network, const char *from, const char *to, guint cables,
                               guint plane, double health, GError **error);
    gboolean (*degrade_switch)(RyNetwork *network, const char *name, guint plane, double health,
                               GError **error);
    char *(*name_link)(const RyNetwork *network, guint link);
    char *(*name_switch_of)(const RyNetwork *network, guint port);
} RyFabricKind;

struct RyNetwork {
    const RyTopology *topology;
    guint nodes;
    RyLinks *links;
    /* From the first link of a degraded pair, or a degraded NIC, to the share of its rate left. */
    GHashTable *health, *nic_health;
    guint first_port_link, first_fabric_link, first_host_link;
    double nvlink_rate, port_rate, host_rate; /* bytes/s of payload, on a link with no fault */
    gboolean has_rails;                       /* a node's ports go to different switches */
    gboolean joins_rails;                     /* ... which reach each other */
    gboolean has_dead_links;
    guint planes; /* that have links of their own: 1 where all are alike, and so are pooled */
    guint pieces; /* parts of each connection that are hashed separately */
    guint64 seed;
    const RyScaleUp *scale_up;
    guint links_per_gpu; /* of the scale-up fabric */
    const RyFabricKind *kind;
    gpointer fabric;
};

/* Also applies the link and switch faults. A cluster of fixed size ignores `nodes`. */
RyNetwork *ry_network_new(const RyTopology *topology, guint nodes, GError **error);
void ry_network_free(RyNetwork *network);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RyNetwork, ry_network_free)

static inline const RyLink *ry_network_link(const RyNetwork *network, guint link)
{
    return ry_links_at(network->links, link);
}

/* Between a GPU and the switch of its domain; a mesh has no such link. */
static inline guint ry_network_nvlink(guint gpu, guint direction)
{
    return 2 * gpu + direction;
}

static inline guint ry_network_plane_link(const RyNetwork *network, guint port, guint plane,
                                          guint direction)
{
    return network->first_port_link + 2 * (port * network->planes + plane) + direction;
}

/* The same in the first plane, which is all there is where the planes are pooled. */
static inline guint ry_network_port_link(const RyNetwork *network, guint port, guint direction)
{
    return ry_network_plane_link(network, port, 0, direction);
}

/* Does nothing if they are there already. */
void ry_network_add_host_links(RyNetwork *network);

/* Up is towards the host. */
static inline guint ry_network_host_link(const RyNetwork *network, guint gpu, guint direction)
{
    return network->first_host_link + 2 * gpu + direction;
}

static inline gboolean ry_network_port_works(const RyNetwork *network, guint port)
{
    gboolean works = !network->has_dead_links;
    for (guint plane = 0; !works && plane < network->planes; plane++) {
        guint link = ry_network_plane_link(network, port, plane, RY_UP);
        works = ry_network_link(network, link)->capacity > 0;
    }
    return works;
}

static inline guint ry_network_domain(const RyNetwork *network, guint gpu)
{
    const RyTopology *topology = network->topology;
    return topology->racks ? ry_topology_domain(topology, gpu) : gpu / topology->domain_gpus;
}

/* Refuses `more` links if they would pass the limit, and suggests `remedy`. */
gboolean ry_network_check_room(const RyNetwork *network, guint64 more, const char *remedy,
                               GError **error);

/* Appends pairs of fabric links, each of which pools `cables` of the NICs' rate. */
void ry_network_add_pairs(RyNetwork *network, guint count, guint level, double bandwidth,
                          double cables);
/* The same for scale-up or host links, which deliver their payload `rate` however contended. */
void ry_network_add_local_pairs(RyNetwork *network, guint count, guint level, double rate);

/* Multiplies the capacity of the pair that `link` is one of. */
void ry_network_degrade_pair(RyNetwork *network, guint link, double health);

/* NICs are numbered through the cluster. A port keeps the mean of its NICs' health. */
void ry_network_degrade_nic(RyNetwork *network, guint nic, double health);
/* The same in one plane. */
void ry_network_degrade_nic_in(RyNetwork *network, guint nic, guint plane, double health);

/* The share of a sound link's rate that this one has. */
double ry_network_health(const RyNetwork *network, guint link);

/* A name such as "node3:1 -> leaf0.1". */
char *ry_network_name_link(const RyNetwork *network, guint link);

/* Parts of such names. This one is "node3 GPU 1". */
char *ry_network_name_gpu(const RyNetwork *network, guint gpu);
/* "/plane1", or nothing where the planes are pooled. */
char *ry_network_name_plane(const RyNetwork *network, guint plane);
/* The ends of a link of a pair, in the order that it runs. */
char *ry_network_name_ends(guint link, const char *lower, const char *upper);
