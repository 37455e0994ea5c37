/* The communication library: chooses an algorithm and a protocol for each message, by NCCL's rule
 * that the least latency + size / bandwidth wins, and turns the choice into a transfer. */
#pragma once

#include "collective/algorithm.h"

typedef struct {
    const RyAlgorithm *algorithm; /* NULL for a delay, or a barrier with no fibre to cross */
    RyProtocol protocol;
    RyOperation laid_as; /* operations with the same connections share a pattern */
    RyCost cost;
    double protocol_latency_s;
    double groups_on_port; /* that share a port, if a node's other GPUs are in groups like this */
} RyChoice;

RyChoice ry_tuner_choose(const RyNccl *nccl, const RyCommunicator *group, RyMessage message);

/* Fills in all of the transfer but the position of its strands. */
RyTransfer ry_tuner_transfer(const RyNccl *nccl, const RyChoice *choice, const RyPattern *pattern,
                             double bytes);

/* Whether windows hold the message below the rate that it would have inside a hall. The choice
 * itself ignores distance, as NCCL's does. */
gboolean ry_tuner_is_windowed(const RyChoice *choice, const RyPattern *pattern);

const char *ry_protocol_name(RyProtocol protocol);
