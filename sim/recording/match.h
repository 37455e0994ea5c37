/* The traces of one job, with each collective found on every rank that took part. Its shortest
 * kernel is then its transfer, and the rest of the others' time was spent waiting. */
#pragma once

#include "recording/trace.h"

/* A group's collectives in one step, or those of them that only one rank's trace has. */
typedef struct {
    const RyProcessGroup *group;
    guint traces; /* how many have each of its collectives */
    /* Its members are not known, or their calls did not line up, so the calls are only delays. */
    gboolean is_unknown;
} RyMatchedGroup;

typedef struct {
    RyMessage message; /* its size is the largest of any rank, ... */
    double evenness;   /* ... and the mean is this share of that */
    guint32 group;
    guint32 trace, event; /* where the first of its ranks has it */
    gint64 shortest_ns;
} RyMatchedCall;

typedef struct {
    guint32 *matches; /* for each of the trace's calls, its RyMatchedCall's index */
    guint clock;      /* traces that share this number have had their clocks joined, ... */
    gint64 ahead_ns;  /* ... and this one's is so far ahead */
} RyMatchedTrace;

typedef struct {
    GPtrArray *traces; /* RyTrace, by rank */
    guint gpus;
    RyMatchedTrace *matched; /* for each of those */
    GArray *groups;          /* RyMatchedGroup */
    GArray *calls;           /* RyMatchedCall, each group's in order */
    GHashTable
        *unmatched; /* a set: the numbers of the steps in which some group's calls do not line up */
} RyMatch;

/* Takes a reference to `traces`. Unless it `joins` them, each trace stands alone. */
RyMatch *ry_match_new(GPtrArray *traces, gboolean joins);
void ry_match_free(RyMatch *match);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RyMatch, ry_match_free)

static inline const RyTrace *ry_match_trace(const RyMatch *match, guint trace)
{
    return match->traces->pdata[trace];
}

static inline const RyMatchedCall *ry_match_call(const RyMatch *match, guint call)
{
    return &g_array_index(match->calls, RyMatchedCall, call);
}

/* Whether every group's calls line up in the step, or with RY_NONE in the whole trace. */
static inline gboolean ry_match_is_whole(const RyMatch *match, guint step)
{
    return step == RY_NONE ? g_hash_table_size(match->unmatched) == 0
                           : !g_hash_table_contains(match->unmatched, GUINT_TO_POINTER(step));
}

/* Whether the members of some group are a guess, as the traces do not name them. */
gboolean ry_match_assumes_groups(const RyMatch *match);

/* The time of a trace's NCCL kernels beyond their transfers. */
double ry_match_waiting_s(const RyMatch *match, guint index);
