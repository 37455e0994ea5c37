/* Each rank's coordinates, and the groups that it communicates in. */
#pragma once

#include "plan/account.h"
#include "plan/plan.h"

typedef struct {
    guint tp, cp, pp, dp, ep, etp, edp;
} RyCoordinates;

/* The groups of a rank. Two pipeline neighbours make a group, which is the NEXT of the one and the
 * PREVIOUS of the other; every other slot is a kind of group of its own. */
typedef enum {
    RY_SLOT_TP,
    RY_SLOT_CP,
    RY_SLOT_EP,
    RY_SLOT_ETP,
    RY_SLOT_EXPERTS,     /* etp * ep: one copy of all the experts */
    RY_SLOT_DP,          /* the ranks of dp * cp that share one sharded copy */
    RY_SLOT_DP_REPLICAS, /* the same shard in each copy */
    RY_SLOT_EDP,         /* those two again, for the experts' weights */
    RY_SLOT_EDP_REPLICAS,
    RY_SLOT_ENDS,   /* first and last stage, which share tied embeddings */
    RY_SLOT_MIRROR, /* the two ranks that hold the same stages in a two-way pipeline */
    RY_SLOT_WORLD,
    RY_SLOT_NEXT,
    RY_SLOT_PREVIOUS,
    RY_SLOTS,
} RySlot;

#define RY_GROUP_KINDS ((guint)RY_SLOT_PREVIOUS)

static inline RySlot ry_slot_kind(RySlot slot)
{
    return slot == RY_SLOT_PREVIOUS ? RY_SLOT_NEXT : slot;
}

extern const char *const RY_SLOT_NAMES[RY_SLOTS];

/* Where time goes while a transfer of the group is in flight, and while a member is late. */
RyAccount ry_slot_dimension(RySlot slot);
RyAccount ry_slot_lateness(RySlot slot);

RyCoordinates ry_plan_coordinates(const RyPlan *plan, guint rank);

guint ry_group_size(const RyPlan *plan, RySlot slot);

/* Groups of a kind are numbered below gpus, though not every number need be used. */
typedef struct {
    guint group, position;
} RyMembership;

RyMembership ry_group_membership(const RyPlan *plan, RySlot slot, const RyCoordinates *at);

/* How many consecutive ranks hold one whole tensor group, and one whole copy of the experts. */
guint ry_plan_tensor_span(const RyPlan *plan);
guint ry_plan_expert_span(const RyPlan *plan);

typedef enum {
    RY_ALL_REDUCE,
    RY_ALL_GATHER,
    RY_REDUCE_SCATTER,
    RY_BROADCAST,
    RY_REDUCE,
    RY_ALL_TO_ALL,
    RY_GATHER,
    RY_SCATTER,
    RY_SHIFT, /* each member sends to the next: nccl-tests' sendrecv */
    RY_SEND,  /* the first of two members to the second */
    RY_SEND_BACK,
    RY_DISPATCH,      /* an all-to-all in which each member receives as its experts are loaded */
    RY_COMBINE,       /* the way back */
    RY_DEEP_DISPATCH, /* as DeepEP does it; the size is one copy of a member's tokens */
    RY_DEEP_COMBINE,
    RY_BARRIER,
    RY_OPERATIONS,
} RyOperation;

/* Sizes follow nccl-tests: the whole buffer, before scattering or after gathering. */
typedef struct {
    RyOperation operation;
    double bytes;
} RyMessage;

const char *ry_operation_name(RyOperation operation);

/* How tokens choose experts, which decides how much goes where. */
typedef struct {
    guint experts, top_k, groups, group_top_k;
    guint ep, etp;
    double first_load, other_load; /* of the first expert and of each other, over the even share */
} RyRouter;

/* The mean load of `count` experts from `first` on. */
static inline double ry_router_load(const RyRouter *router, guint first, guint count)
{
    return router->other_load +
           (first == 0 ? (router->first_load - router->other_load) / count : 0);
}

static inline double ry_router_rank_load(const RyRouter *router, guint ep_rank)
{
    guint held = router->experts / router->ep;
    return ry_router_load(router, ep_rank * held, held);
}
