/* How many layers each stage of the pipeline has. */
#pragma once

#include "workload/model.h"

/* The embedding and the loss, each of which may take a layer's place. */
enum { RY_LAYOUT_ENDS = 2 };

/* One count for each stage: plan.layout if there is one, and otherwise balanced or as even as can
 * be. The last stage also has the prediction layers, which are not counted here but take the place
 * of others in an even cut. */
guint *ry_layout_new(const RyModel *model, const RyPlan *plan, GError **error);

/* The same for a plan that a search may not have finished. NULL if it has no pipeline, no schedule
 * yet, or no such layout. */
static inline guint *ry_layout_of_pipeline(const RyModel *model, const RyPlan *plan)
{
    return plan->pp > 1 && plan->schedule ? ry_layout_new(model, plan, NULL) : NULL;
}

/* Of the balanced stage that starts at layer `first`. The layer that crosses a stage's share is the
 * last on it. */
guint ry_layout_balanced_layers(const RyModel *model, guint stages, guint stage, guint first);

/* Where that cut would put the output layer, which is simulated on the last stage regardless. */
guint ry_layout_balanced_output_stage(const RyModel *model, guint stages);

/* Whether the layers divide among the stages, alone or with a slot each for the embedding and the
 * loss. */
gboolean ry_layout_is_even(const RyModel *model, const RyPlan *plan);

/* Appends a guint for each stage of "3,4*14,2" or of Megatron's "Et|(tt|)*30mL". */
gboolean ry_layout_parse(const char *text, GArray *counts, GError **error);
