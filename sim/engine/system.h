/* The engine's input: ranks that run programs, the groups they belong to, and the links that the
 * groups' transfers cross. Everything is a flat array, and refers to the rest by index.
 *
 * A rank, group or link stands for `count` alike ones: 1 until the system is folded. */
#pragma once

#include "engine/program.h"

/* For what there are millions of: no padding after an odd number of 32-bit members. */
#define RY_UNPADDED __attribute__((packed, aligned(4)))

typedef struct RY_UNPADDED {
    double capacity;        /* bytes/s */
    float contended_above;  /* with more connections than this, ... */
    float contended_factor; /* ... only this share of the capacity is delivered */
    guint32 count;
    guint32 origin; /* its index, or the first it stands for, before folding */
    guint32 kind;   /* links of different kinds are never folded together */
} RyLink;

/* A flow at rate r takes r * weight of the link: the weight counts its connections there. */
typedef struct RY_UNPADDED {
    guint32 link;
    double weight;
} RyUse;

/* Step s of a strand starts when step s - lag of each strand it needs has ended. */
typedef struct {
    guint32 strand; /* counted from the transfer's first */
    guint32 lag;
} RyNeed;

/* A part of a transfer that moves at one rate, over a footprint that names no link twice. A fluid
 * collective is one strand of one step; at flows fidelity each connection is a strand. */
typedef struct RY_UNPADDED {
    double share; /* of the transfer's bytes, that each connection carries in each step */
    guint32 steps;
    guint32 first_use, use_count;
    guint32 first_need, need_count;
} RyStrand;

/* Something that a group can be asked to do: wait out the latency, then move every strand. */
typedef struct {
    double bytes;
    double latency_s;
    double rate_cap; /* bytes/s of one connection, or INFINITY */
    double drag;     /* the share of each member's compute speed that it takes while it runs */
    guint32 first_strand, strand_count; /* counted from the group's first */
} RyTransfer;

typedef struct {
    guint32 first_transfer, transfer_count; /* groups may share these */
    guint32 first_strand, strand_count;
    guint32 count;
    guint32 origin;
} RyGroup;

typedef struct {
    double scale[RY_SCALE_COUNT];
    guint64 jitter_seed;
    guint32 program;
    guint32 first_slot; /* into `slots`, which hold groups or RY_NONE */
    guint32 count;
    guint32 origin;
} RyRank;

/* Ranks that step together. A job's programs are consecutive. */
typedef struct {
    guint32 first_program, program_count;
    gboolean has_barrier; /* all its ranks end a step at the same moment */
} RyEngineJob;

typedef struct {
    GArray *jobs;        /* RyEngineJob */
    GPtrArray *programs; /* RyProgram, borrowed */
    GArray *ranks;       /* RyRank */
    GArray *slots;       /* guint32 */
    GArray *groups;      /* RyGroup */
    GArray *transfers;   /* RyTransfer */
    GArray *strands;     /* RyStrand */
    GArray *needs;       /* RyNeed */
    GArray *uses;        /* RyUse */
    GArray *links;       /* RyLink */
    guint32 slot_count;  /* for each rank */
    double jitter;       /* standard deviation of a compute time, over its mean */
    guint8 drag_tag;     /* for compute time added by transfers */
    guint8 issue_tag;    /* for waiting until the host has issued work */
} RySystem;

RySystem *ry_system_new(guint32 slot_count);
void ry_system_free(RySystem *system);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RySystem, ry_system_free)

static inline RyRank *ry_system_rank(const RySystem *system, guint32 rank)
{
    return &g_array_index(system->ranks, RyRank, rank);
}

static inline RyGroup *ry_system_group(const RySystem *system, guint32 group)
{
    return &g_array_index(system->groups, RyGroup, group);
}

static inline RyLink *ry_system_link(const RySystem *system, guint32 link)
{
    return &g_array_index(system->links, RyLink, link);
}

static inline RyStrand *ry_system_strand(const RySystem *system, guint32 strand)
{
    return &g_array_index(system->strands, RyStrand, strand);
}

static inline RyUse *ry_system_use(const RySystem *system, guint32 use)
{
    return &g_array_index(system->uses, RyUse, use);
}

static inline RyTransfer *ry_system_transfer(const RySystem *system, const RyGroup *group,
                                             guint32 transfer)
{
    return &g_array_index(system->transfers, RyTransfer, group->first_transfer + transfer);
}

static inline guint32 *ry_system_slot(const RySystem *system, const RyRank *rank, guint32 slot)
{
    return &g_array_index(system->slots, guint32, rank->first_slot + slot);
}

static inline const RyProgram *ry_system_program(const RySystem *system, const RyRank *rank)
{
    return system->programs->pdata[rank->program];
}
