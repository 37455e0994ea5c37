/* What a model demands of a plan. */
#pragma once

#include "workload/model.h"

/* Refuses with the rule that is broken and the nearest legal values. */
gboolean ry_rules_check(const RyModel *model, const RyPlan *plan, GError **error);
