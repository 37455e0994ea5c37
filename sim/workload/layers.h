/* The blocks that a transformer is made of. */
#pragma once

#include "workload/block.h"

RyBlock *ry_layers_embedding(const RyModel *model, const RyPlan *plan);
RyBlock *ry_layers_transformer(const RyModel *model, const RyPlan *plan, RyLayerKind kind);

/* What a multi-token-prediction layer does before its transformer layer. */
RyBlock *ry_layers_prediction_input(const RyModel *model, const RyPlan *plan);

/* The last norm, the output layer and the loss. */
RyBlock *ry_layers_head(const RyModel *model, const RyPlan *plan, gboolean borrows_weights);

/* This GPU's part of the embedding table, in elements. */
double ry_layers_table_elements(const RyModel *model, const RyPlan *plan);
