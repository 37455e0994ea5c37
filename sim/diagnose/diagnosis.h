/* Why a real run is slow. A diagnosis is made in three moves: ry_diagnosis_new predicts the step,
 * each kind of evidence adds its measurements and causes, and ry_diagnosis_conclude ranks those and
 * accounts for the rest. With several jobs, the run is of the first. */
#pragma once

#include "base/parallel.h"
#include "diagnose/cause.h"
#include "diagnose/traces/study.h"
#include "review/audit.h"
#include "review/measured_step.h"

typedef struct {
    const RyScenario *scenario; /* borrowed */
    RyWorkers workers;
    RyRun *run;        /* the prediction; NULL without a workload and a plan */
    RySetup *bare;     /* the cluster and any plan, where there is no run */
    double measured_s; /* the median steady step; 0 if the files give none */
    guint measured_steps;
    const RyJobLog *log;        /* borrowed; NULL if there are no logs */
    RySteady *steady;           /* NULL unless the logs time steps */
    const RyTraceStudy *traces; /* borrowed; NULL if there are none */
    GArray *causes;             /* RyCause; largest first, once concluded */
    GArray *possibilities;      /* RyPossibility */
    GPtrArray *notes;           /* sentences, each newly allocated */
} RyDiagnosis;

RyDiagnosis *ry_diagnosis_new(const RyScenario *scenario, const RyWorkers *workers, GError **error);
void ry_diagnosis_free(RyDiagnosis *diagnosis);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RyDiagnosis, ry_diagnosis_free)

static inline const RySetup *ry_diagnosis_setup(const RyDiagnosis *diagnosis)
{
    return diagnosis->run ? diagnosis->run->setup : diagnosis->bare;
}

void ry_diagnosis_note(RyDiagnosis *diagnosis, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Takes the measured step from the traces, and adds the causes that they show. The scenario must
 * have been completed by them. */
gboolean ry_diagnosis_add_traces(RyDiagnosis *diagnosis, RyTraceStudy *study, GError **error);

/* Whether there is a prediction, and a measured step past its warm-up to hold against it. */
gboolean ry_diagnosis_compares(const RyDiagnosis *diagnosis);

/* Measured less predicted, less the causes so far. The diagnosis must compare. */
double ry_diagnosis_gap_s(const RyDiagnosis *diagnosis);

/* Drops small causes, adds `unexplained` with its possibilities, and ranks them. */
gboolean ry_diagnosis_conclude(RyDiagnosis *diagnosis, GError **error);
