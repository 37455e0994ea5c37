/* What compiling needs of a job, and what it learns of the job's traffic. */
#pragma once

#include "collective/tuner.h"
#include "compile/lower.h"
#include "placement/placement.h"

/* One kind of message in one kind of group, over the whole job. */
typedef struct {
    RySlot kind;
    RyMessage message;
    double count;               /* in a step, summed over the groups */
    double members;             /* of the groups that send it */
    double sent[RY_MAX_LEVELS]; /* bytes of all GPUs in a step, by the highest level reached */
    const char *algorithm;      /* in the first group; NULL for a barrier */
    RyProtocol protocol;
} RyTally;

/* How far the job's groups of one kind spread over the cluster. */
typedef struct {
    guint largest; /* in ranks */
    guint groups, across_domains, across_islands;
    guint first_across_domains[2]; /* two ranks of such a group that NVLink does not join */
    double windowed_m; /* the longest fibre over which windows hold one back; 0 if none do */
} RySpread;

typedef struct {
    const RyPlacement *placement;
    const RyLowered *lowered;
    const RyNccl *nccl;
    guint first_rank; /* among all the scenario's jobs: what faults call its rank 0 */

    /* Filled in by ry_compile. */
    GArray *tallies; /* RyTally; the caller frees it */
    RySpread spread[RY_GROUP_KINDS];
} RyJobInput;
