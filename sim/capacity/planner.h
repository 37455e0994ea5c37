/* Searches for the plans of a study, remembers them, and tells how far the study has come. */
#pragma once

#include "base/parallel.h"
#include "capacity/goal.h"
#include "capacity/power.h"

/* What a search found. Each plan is one case, with the settings that the search chose. */
typedef struct {
    RyCases *winner;  /* NULL if nothing fits */
    RyCases *safer;   /* beside a winner that is tight in memory; may be NULL */
    GArray *findings; /* RyFinding: what `search` would say of the winner */
} RyChosenPlans;

typedef struct {
    RyGoal goal;
    RyWorkers workers;
    GHashTable *choices; /* a key to RyChosenPlans */
    guint cases, begun;
    double reported; /* the share that is done, which never goes back */

    /* Of the case in hand. */
    RySizeConstraints constraints;
    RyPowerBudget power;
    char *key; /* the same for scenarios that have the same best plan at every size */
    guint searches;
} RyPlanner;

RyPlanner ry_planner_new(RyGoal goal, const RyWorkers *workers, guint cases);
void ry_planner_clear(RyPlanner *planner);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RyPlanner, ry_planner_clear)

/* Whether the study is to end with what it has. */
gboolean ry_planner_must_stop(const RyPlanner *planner);

/* How a scenario differs from the case in hand, and what is wanted of it. */
typedef struct {
    guint gpus;
    guint64 global_batch; /* 0 for the case's own */
    double to_beat_s;     /* no longer step is of use; 0 for no such limit */
    double cap_w;         /* on the GPUs' power; 0 for the case's own limit */
} RyOptionRequest;

/* The planner owns the result. NULL if the input is at fault. */
const RyChosenPlans *ry_planner_choose(RyPlanner *planner, const RyScenario *scenario,
                                       RyOptionRequest request, GError **error);
