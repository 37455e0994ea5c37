/* A cause that traces show, with the change to their step that would undo it. Retiming the step
 * with that change prices the cause. */
#pragma once

#include "diagnose/cause.h"
#include "diagnose/traces/study.h"

typedef struct {
    const char *code, *test;
    char *message;
    GArray *ranks;                       /* guint, rising */
    double (*factors)[RY_RECORDED_POST]; /* as in RyRetiming; 1 at first */
    double *transfer_factors;            /* likewise, for each transfer */
} RyRemedy;

typedef struct {
    const RyTraceStudy *study;
    const RyRecording *recording;
    const RyJobResult *predicted; /* NULL if there is no prediction */
    GPtrArray *remedies;          /* RyRemedy */
} RyRemedies;

RyRemedies ry_remedies_new(const RyTraceStudy *study, const RyJobResult *predicted);
void ry_remedies_clear(RyRemedies *remedies);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RyRemedies, ry_remedies_clear)

/* One that is given no message is dropped. */
RyRemedy *ry_remedies_add(RyRemedies *remedies, const char *code, const char *test);

/* A rank's time of one kind, with every remedy so far. */
double ry_remedies_seconds(const RyRemedies *remedies, guint rank, RyRecordedKind kind);

/* The predicted seconds of the rank's stage, by RyAccount. There must be a prediction. */
const double *ry_remedies_predicted_s(const RyRemedies *remedies, guint rank);

/* Each adds the remedies of one subject. */
void ry_remedies_of_kernels(RyRemedies *remedies);
void ry_remedies_of_host(RyRemedies *remedies);
void ry_remedies_of_network(RyRemedies *remedies);

/* Adds an RyCause for each remedy that has a message, with the seconds that it saves. */
void ry_remedies_price(const RyRemedies *remedies, GArray *causes);
