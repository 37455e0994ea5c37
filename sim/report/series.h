/* Many runs as one JSON document. Each entry of its runs[] is a run with its `settings` and
 * `labels`, or has `error` in place of the results. A run is turned into JSON as soon as it ends,
 * and freed. */
#pragma once

#include "base/parallel.h"
#include "report/json.h"
#include "report/search/journal.h"
#include "scenario/cases.h"
#include "study/run.h"

typedef struct {
    const RyScenario *base;
    const RyCases *cases;
    const GArray *last; /* RyAssignment, laid over every case; may be NULL */
} RySeries;

void ry_series_add_settings(JsonObject *entry, const RyCase *one);

/* `run` is NULL if there is an `error`. */
JsonObject *ry_series_entry(const RyCase *one, const RyRun *run, const GError *error);

/* A case that cannot run does not stop the others. */
JsonObject *ry_series_run(const RySeries *series, const RyWorkers *workers);

/* The same, with the entries that the journal has taken from it, and the rest added to it. */
JsonObject *ry_series_resume(const RySeries *series, RyJournal *journal, const RyWorkers *workers);

/* For each entry, the number at a path such as "memory.peak_gib", or 0. */
double *ry_series_column(JsonObject *document, const char *path);
