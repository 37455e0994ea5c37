/* Uneven layouts worth trying: those that leave the last stage room for the output layer, the loss
 * and any prediction layers, which the default layout counts as at most a layer each. Where
 * layers are not alike, another evens out the stages' FLOPs. */
#pragma once

#include "workload/model.h"

typedef struct RyLayouts RyLayouts;

/* `model` is borrowed. */
RyLayouts *ry_layouts_new(const RyModel *model, gboolean balances_stages);
void ry_layouts_free(RyLayouts *layouts);

/* The fewest layers that a pipeline rank has in any of these or the default layout, where its
 * chunks go round the ranks in a loop. */
guint ry_layouts_fewest(const RyLayouts *layouts, guint pp, guint rank);

/* The same for the last rank but one, of at least two. */
guint ry_layouts_fewest_late(const RyLayouts *layouts, guint pp);

/* For the plan's pp, chunks and schedule: a few, as plan.layout takes them, that differ from each
 * other and from the default. The list ends with NULL, and lasts. Any thread may call this. */
const char *const *ry_layouts_for(RyLayouts *layouts, const RyPlan *plan);
