/* The job that logs are of, as far as they say. */
#pragma once

#include "formats/logs/text.h"
#include "formats/logs/training.h"
#include "plan/plan.h"
#include "scenario/cases.h"

/* The scenario of the first file that lists Megatron's arguments, with the assignments laid over
 * it. NULL, with no error, if there is no such file. */
RyScenario *ry_logged_scenario(const RyLogText *logs, const RyAssignment *assignments, guint count,
                               GString *notes, GError **error);

/* Adds a case of the job's size and batch, where the log gives them otherwise than `scenario` does,
 * and none of the user's `assignments` (RyAssignment) settles them. */
RyCase *ry_logged_case(RyCases *cases, const char *name, const RyTrainingLog *log,
                       const RyScenario *scenario, const GArray *assignments);

/* How a launch that timed steps in the log is split otherwise than the plan, as a phrase;
 * NULL if none is. A resumed job's log lists several, and its steps are of them all. */
char *ry_logged_split_difference(const RyTrainingLog *log, const RyPlan *plan);

/* How the log's job differs from one of these figures, as a phrase; NULL if it does not. A figure
 * of 0 is not compared. */
char *ry_logged_difference(const RyTrainingLog *log, double gpus, double global_batch, double seq);
