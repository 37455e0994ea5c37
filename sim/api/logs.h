/* What the commands that take training logs share. */
#pragma once

#include "api/call.h"
#include "calibrate/evidence.h"
#include "review/job_log.h"

/* The text of a regular file, or NULL. A pipe can be read only once, so it is not looked into. */
RyLogText *ry_logs_peek(const char *path);

/* The scenario `name`, or with none the one that the logs list, if they do and no workload is
 * given; with the call's assignments. */
RyScenario *ry_logs_scenario(RyCall *call, const char *name, const RyLogText *logs, GError **error);

/* Lays the size and the batch of the job that ran over the scenario's, with a note. The command
 * line's stay. */
gboolean ry_logs_complete(RyCall *call, const RyJobLog *log, RyScenario *scenario, GError **error);

/* As ry_logs_peek, but NULL unless the file times steps. */
RyLogText *ry_logs_peek_at_steps(const char *path);

/* Adds the steady step of such a text, which it takes, as a row of a table laid over the scenario
 * `name`. */
gboolean ry_logs_add_step(RyCall *call, RyEvidence *evidence, const char *path, RyLogText *text,
                          const char *name, GError **error);
