/* How a job is split over its GPUs. A plan is a plain value: to try another, copy it, change the
 * choices and derive the rest again. */
#pragma once

#include "scenario/scenario.h"
#include "step/groups.h"

typedef enum { RY_AXIS_TP, RY_AXIS_CP, RY_AXIS_EP, RY_AXIS_PP, RY_AXIS_DP, RY_AXES } RyAxis;

typedef struct RySchedule RySchedule;

typedef struct {
    const RyScenario *settings; /* borrowed, to say where a refused choice was made */

    guint gpus, tp, cp, pp, ep, etp, chunks, micro_batch;
    guint64 global_batch;
    gboolean has_given_batch;   /* otherwise it was assumed from the degrees */
    gboolean has_implied_batch; /* it was given as a number of microbatches */
    const RySchedule *schedule;
    const char *layout;       /* borrowed; NULL for the stack's own cut */
    gboolean balances_stages; /* that is by multiplications, and not as even as can be */
    gboolean is_front_heavy;  /* or else the stages with one layer more are the first */
    guint microbatch_group;   /* 0 for pp */
    guint zero;
    guint shard_size; /* 0 for all of dp * cp */
    RyRecompute recompute;
    guint recompute_layers;  /* of each chunk, with full; 0 for all */
    guint recompute_modules; /* a bit for each RyModule, with modules */
    guint offload_layers;
    gboolean offloads_optimizer;
    RyDispatcher dispatcher;
    RyCpExchange cp_exchange;
    double bucket_elements, bucket_bytes; /* at most one is not 0; neither for the default */
    gboolean etp_follows_tp, wants_sequence_parallel;
    gboolean dp_overlap, tp_overlap, moe_overlap, parameter_server;
    RyAxis order[RY_AXES];  /* fastest first */
    gboolean is_aligned;    /* a search chose aligned placement, which overrides placement.policy */
    const char *order_text; /* borrowed; as the user wrote it */

    /* Derived. */
    gboolean sequence_parallel;
    guint dp, edp, microbatches;
    guint dense_shards, expert_shards; /* ranks that reduce with each other first */
    guint extent[RY_AXES];             /* ep is the part of dp that an expert group spans */
    guint stride[RY_AXES];
    RyGroups groups;
} RyPlan;

/* DeepEP and HybridEP move tokens with kernels of their own. */
static inline gboolean ry_plan_dispatches_without_nccl(const RyPlan *plan)
{
    return plan->dispatcher == RY_DISPATCH_DEEPEP || plan->dispatcher == RY_DISPATCH_HYBRIDEP;
}

/* Reads the choices, and derives nothing. */
gboolean ry_plan_read(RyPlan *plan, const RyScenario *settings, GError **error);

/* As placement.order writes it. */
char *ry_plan_order_text(const RyAxis *order);

/* Refuses an illegal plan with the rule that it breaks and the nearest legal values. */
gboolean ry_plan_derive(RyPlan *plan, GError **error);

/* Only what rank coordinates and groups need, so the batch and the schedule may be unsound. */
gboolean ry_plan_derive_grid(RyPlan *plan, GError **error);

/* A plan for one collective: `gpus` ranks cut into tensor groups of `tp`. */
RyPlan ry_plan_flat(const RyScenario *settings, guint gpus, guint tp);
