/* An algorithm says two things about a group: roughly what an operation would cost, from the
 * group's shape alone, as NCCL's tuner does; and exactly which connections carry it. */
#pragma once

#include "collective/footprint.h"
#include "collective/nccl.h"
#include "hardware/scale_up.h"
#include "step/message.h"

typedef enum { RY_LL, RY_LL128, RY_SIMPLE, RY_PROTOCOLS } RyProtocol;

/* Microseconds for each protocol, from NCCL's tuning model. */
typedef struct {
    double base[RY_PROTOCOLS], local_hop[RY_PROTOCOLS], network_hop[RY_PROTOCOLS];
} RyLatencies;

extern const RyLatencies RY_RING_LATENCIES, RY_LONE_RING_LATENCIES, RY_TREE_LATENCIES;

typedef struct {
    double link_s_per_byte; /* on the busiest link, with nothing else running */
    double port_s_per_byte; /* out of each member's port, if all domains are alike; 0 if unknown */
    double funnel_s_per_byte; /* through the ports of the smallest domain; 0 if unknown */
    double floor_s_per_byte;  /* the GPUs go no faster, whatever the links allow; 0 for no limit */
    double ramp_bytes, ramp_s_per_byte; /* a message's first bytes take so much over that floor */
    double local_hops, network_hops;    /* on the longest chain */
    double extra_rounds;                /* of a protocol's hop, that cross no more switches */
    double fixed_s;
    double overlap; /* the share of its time on the wire that hides the hops' latency */
    const RyLatencies *latencies; /* NULL where there is no protocol, and so no latency */
    gboolean simple_only;
    double drag;
} RyCost;

typedef struct {
    const char *name;
    /* FALSE if the algorithm cannot do this operation on this group. */
    gboolean (*cost)(const RyNccl *nccl, const RyCommunicator *group, RyOperation operation,
                     RyCost *cost);
    void (*lay)(RyFootprint *footprint, RyOperation operation);
} RyAlgorithm;

extern const RyAlgorithm RY_RING, RY_TREE, RY_NVLS, RY_SHARP, RY_PAT, RY_DIRECT, RY_DEEPEP,
    RY_HYBRIDEP, RY_HOST_COPY, RY_EMPTY_RING;

/* NCCL gives a collective on NVLink about as many channels as one over a node's NICs has. The
 * number decides how the two share a link. */
#define RY_LOCAL_CHANNELS 8

/* The chunks that a chain or a tree is cut into at flows fidelity: enough that filling `hops` of
 * pipeline, which the latency has already paid for, adds at most 3%. */
static inline guint ry_pipeline_steps(guint hops)
{
    return 32 * MAX(hops, 4);
}

/* Whether it is one of NCCL's collectives proper, and not made of sends or copies. */
static inline gboolean ry_operation_is_collective(RyOperation operation)
{
    return operation <= RY_REDUCE;
}

/* Whether each member has, or ends with, only its own part of the message. */
static inline gboolean ry_operation_is_sharded(RyOperation operation)
{
    return operation == RY_ALL_GATHER || operation == RY_REDUCE_SCATTER;
}

/* Seconds for each byte that leaves a domain through all its channels, or a GPU over NVLink. */
static inline double ry_network_s_per_byte(const RyCommunicator *group)
{
    return group->domain_count > 1 ? 1 / (group->channels * group->network->port_rate) : 0;
}

static inline double ry_nvlink_s_per_byte(const RyCommunicator *group)
{
    return group->widest > 1 ? 1 / ry_scale_up_rate(group->network, group->widest) : 0;
}

/* A channel takes an SM, and between domains NCCL opens up to four for each NIC that a group has
 * (graph/connect.cc). So a group with one GPU in each node takes far less from compute. */
static inline double ry_collective_drag(const RyNccl *nccl, const RyCommunicator *group)
{
    enum { SMS_OF_A_NIC = 4 };
    double nics = group->channels * ry_topology_nics_per_port(group->network->topology);
    return group->domain_count > 1 ? MIN(nccl->collective_drag, SMS_OF_A_NIC * nics * nccl->sm_drag)
                                   : nccl->collective_drag;
}
