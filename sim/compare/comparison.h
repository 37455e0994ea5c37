/* Runs scenarios side by side, and explains how they differ: in their settings, and in where their
 * time goes. Jobs are compared with those of the same name. */
#pragma once

#include "compare/change.h"
#include "compare/settings.h"
#include "scenario/cases.h"

enum { RY_MOST_RUNS_DRAWN = 8 };

typedef struct {
    const RyCase *one; /* with the label "scenario" */
    const RyScenario *scenario;
    RyRun *run; /* NULL if there is an `error` */
    GError *error;
} RyCompared;

/* One job, through all the runs. */
typedef struct {
    const char *name;
    const RyJobResult **results; /* for each run; NULL if it failed or has no such job */
    guint baseline;              /* the first run that has it */
    guint best;          /* of the highest throughput; one that fits beats one that does not */
    gboolean has_tokens; /* in every run; timed stages may have none */
} RyComparedJob;

typedef struct {
    RyCompared *runs;
    guint count;
    RyComparedJob *jobs; /* the first is in every run that ran */
    guint job_count;
    GPtrArray *settings; /* RySettingDifference */
    char *conclusion;
} RyComparison;

/* `scenarios` has an RyScenario for each case. Refuses if none can run. With `maps_links`, the
 * first RY_MOST_RUNS_DRAWN keep their links' loads. */
RyComparison *ry_comparison_new(const RyCases *cases, const GPtrArray *scenarios,
                                gboolean maps_links, const RyWorkers *workers, GError **error);
void ry_comparison_free(RyComparison *comparison);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RyComparison, ry_comparison_free)

/* Each run, or NULL. The caller frees only the list. */
const RyRun **ry_comparison_runs(const RyComparison *comparison);

/* The job's throughput in run `to` over that in run `from`. */
double ry_compared_ratio(const RyComparedJob *job, guint from, guint to);

/* "A", "B"... and numbers past the alphabet. */
char *ry_comparison_letter(guint run);
