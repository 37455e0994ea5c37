/* What Megatron's CUDA graphs ask of a model. The same answers size its memory, judge its plan and
 * go into its flags. */
#pragma once

#include "workload/work.h"

/* Whether a layer's graph can go on from the router to the dispatcher's preparation. */
gboolean ry_graphs_preprocess(const RyModel *model, const RyPlan *plan);

/* Megatron's own graphs for each layer stop short of the experts only in its hybrid model, after
 * that preparation. In a pipeline they return a view that it refuses, or in a hybrid cannot share
 * the rotary embedding among microbatches. Otherwise they must be Transformer Engine's. */
gboolean ry_graphs_are_transformer_engines(const RyModel *model, const RyPlan *plan);

/* A graph of the step holds the experts only with HybridEP, whose buffers have a fixed size. */
gboolean ry_graphs_hold_experts(const RyModel *model, const RyPlan *plan, const RyStack *stack);

/* Rows of a rank's experts in such a graph, over an even share of the tokens. A step that overflows
 * either is run again, and is never captured. */
typedef struct {
    double capacity; /* of the buffers that the kernels work in */
    double stash;    /* that fused experts keep for their backward pass; 0 for other experts */
} RyExpertBuffers;

RyExpertBuffers ry_graphs_expert_buffers(const RyWork *work);

/* Rows that the fullest rank keeps for a backward pass, over the even share, in a graph or not. */
double ry_expert_room(const RyWork *work);
