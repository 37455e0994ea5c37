/* Every combination of some settings' values, as --vary gives them. The last varies fastest. */
#pragma once

#include "scenario/cases.h"

typedef struct {
    guint index, count;
} RyShard;

#define RY_WHOLE ((RyShard){0, 1})

/* A case for each path, whose settings are all its values. `varied` (may be NULL) is
 * NULL-terminated "PATH=A,B,...", in which "\," is a comma. */
RyCases *ry_grid_axes(const char *const *varied, GError **error);

/* With no axes there is one empty case. A shard has every count-th case from its index on. A value
 * that `base` takes in no combination, as under a misspelt path, is refused; a combination that is
 * illegal is not. `total`, which may be NULL, gets the number of cases in all shards. `last`
 * (RyAssignment; may be NULL) is what will be laid over every case. */
RyCases *ry_grid_cases(const RyScenario *base, const GArray *last, const RyCases *axes,
                       RyShard shard, guint *total, GError **error);
