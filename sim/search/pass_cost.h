/* The least time of each pass through one block, and what it keeps busy meanwhile. */
#pragma once

#include "run/least_time.h"
#include "workload/work.h"

typedef struct {
    double alone_s;    /* from its start to its end */
    double woven_s;    /* the part of that in which a pass woven with it cannot run, ... */
    double exposed_s;  /* ... and what a microbatch's weaving still leaves idle; only forward */
    double exchange_s; /* on the experts' lane, which woven passes share */
    double kernels_s;
    double work_s;  /* kernels, with what all its transfers displace */
    double host_s;  /* of its launches */
    double port_s;  /* on its own port to the network */
    double shard_s; /* on the data-parallel links, where the sharding sends in every microbatch */
    double unhidden_s; /* that those transfers take, where nothing overlaps them */
    double send_s;     /* of its send, if the next rank waits for that and its own does not */
    double offload_s;  /* on one direction of the link to the host */
} RyPassCost;

void ry_pass_cost_add(RyPassCost *sum, const RyPassCost *cost);

typedef struct {
    RyLeastTime least;
    RyPassCost cost;
    guint yields; /* to a pass woven with it */
} RyBlockCost;

RyBlockCost ry_block_cost(RyLeastTimes *times, const RyWork *work, const RyBlock *block,
                          RyPassKind kind);

/* The time that a forward and a backward pass take for each such block, deep in a long weave. Their
 * turns must pair off, so they must yield equally often. */
double ry_block_woven_s(RyLeastTimes *times, const RyWork *work, const RyBlock *block);
