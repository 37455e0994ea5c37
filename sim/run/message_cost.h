/* The least time that a message can take in a placed plan's groups of one kind: what NCCL would
 * choose, on sound links, beside only the groups that must send with it. */
#pragma once

#include "run/contention.h"
#include "step/action.h"

typedef struct {
    double seconds;
    double link_s;    /* of those, on its busiest link */
    double port_s;    /* on the rank's own port to the network, outwards */
    double dragged_s; /* of compute that it displaces, if compute runs beside it */
} RyMessageCost;

typedef struct RyMessageCosts RyMessageCosts;

/* Both are borrowed. */
RyMessageCosts *ry_message_costs_new(RyNetwork *network, const RyNccl *nccl);
void ry_message_costs_free(RyMessageCosts *costs);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RyMessageCosts, ry_message_costs_free)

/* Takes in the groups of the one pipeline that a bound follows: that of the `slow` GPU, or else the
 * one whose layers' groups span most NVLink domains. `slow` and `contention` may be NULL. FALSE if
 * the plan cannot be placed. */
gboolean ry_message_costs_add_pipeline(RyMessageCosts *costs, const RyPlan *plan,
                                       const RyRankFault *slow, RyContention *contention,
                                       GError **error);

/* Takes in every group of the kinds before `end`. After several plans, costs hold for each. */
gboolean ry_message_costs_add_all(RyMessageCosts *costs, const RyPlan *plan, RySlot end);

/* A bound follows one rank of each stage. Stages whose followed ranks are as fast, and in groups of
 * the same shapes, are of one class. Class 0 is that of stage RY_NONE: its costs are the least of
 * all. */
guint ry_message_costs_class_count(const RyMessageCosts *costs);
guint ry_message_costs_class_of(const RyMessageCosts *costs, guint stage);

/* How many times as long a class's kernels of that part take, for a slow GPU or loaded experts. */
double ry_message_costs_scale(const RyMessageCosts *costs, const RyRouter *router,
                              guint stage_class, RyPart part);

/* Nothing, for a kind of group that was not taken in. RY_SLOT_HOST always is. */
RyMessageCost ry_message_cost(const RyMessageCosts *costs, const RyRouter *router,
                              guint stage_class, RySlot slot, RyMessage message);
