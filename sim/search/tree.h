/* The space as a tree. A branch has its first knobs chosen, and a time that no plan under it can
 * beat. Branches that are illegal, or in which nothing can fit, are never made. */
#pragma once

#include "search/grids.h"

/* What a branch has had chosen or worked out, beyond the level before. */
typedef enum {
    RY_LEVEL_ROOT,
    RY_LEVEL_ATTENTION,
    RY_LEVEL_EXPERTS,
    RY_LEVEL_MICRO_BATCH,
    RY_LEVEL_SAVINGS,
    RY_LEVEL_GRID,
    RY_LEVEL_SCHEDULE,
    RY_LEVEL_OVERLAP,
    RY_LEVEL_PLAN,
} RyLevel;

typedef struct {
    RyPoint point;
    RyLevel level;
    double bound_s;
    gboolean is_tight; /* every plan under it is; see ry_job_is_tight */
} RyBranch;

/* Which plans are wanted. */
typedef struct {
    gboolean any_plan; /* and not only those that launch */
    gboolean any_size; /* and not only those that fit */
    double most_peak;  /* bytes; 0 for whatever fits */
    gboolean is_lean;  /* only those of ry_values_are_lean */
} RyFilter;

typedef struct {
    const RySpace *space;
    RyGrids *grids;
} RyTree;

/* How many knobs a branch of this level has chosen. */
RyKnob ry_level_chosen(RyLevel level);

/* The branch of that level above a point, with no bound. */
RyBranch ry_tree_branch_above(const RyTree *tree, const RyPoint *point, RyLevel level);

/* The branches (RyBranch) under `from`. `refusal`, if not NULL, is given the rule that the first
 * illegal one breaks. Any thread may call this. */
GArray *ry_tree_branches(const RyTree *tree, const RyBranch *from, const RyFilter *filter,
                         GError **refusal);
