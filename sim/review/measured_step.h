/* A measured step against the range that its prediction expects. */
#pragma once

#include "formats/logs/steady.h"
#include "review/job_log.h"
#include "run/run.h"

typedef enum { RY_AS_EXPECTED, RY_SLOWER, RY_FASTER } RyStepVerdict;

/* The range that the first job's step is expected in, in seconds. */
RyBand ry_expected_step_s(const RyRun *run);

RyStepVerdict ry_measured_step_verdict(const RyRun *run, double measured_s);

/* The measured step against the first job's prediction, as a sentence. */
char *ry_measured_step_text(const RyRun *run, double measured_s);

/* What to make of a step that is faster than expected. */
extern const char RY_FASTER_ADVICE[];

/* The log's steady step, or NULL. `job` may be NULL; it gives a step's tokens to a log of rates. */
RySteady *ry_measured_step_new(const RyJobLog *log, const RyJob *job);

/* How the size or batch in the log differs from that of `job`, as a clause; NULL if it does not. */
char *ry_log_differs_from_job(const RyJobLog *log, const RyJob *job);

/* Adds a finding on the log's step, if it has one, against that of the run's `job`.
 * `run` may be NULL. */
void ry_measured_step_report(const RyJobLog *log, const RyRun *run, guint job, GArray *findings);
