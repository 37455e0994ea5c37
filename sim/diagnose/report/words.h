/* What the text and the JSON of a diagnosis both say. */
#pragma once

#include "diagnose/diagnosis.h"

typedef enum {
    RY_RUN_SLOW,     /* slower than its expected range */
    RY_RUN_FAULTY,   /* not known to be slow, but there is a cause */
    RY_RUN_STALLING, /* its median step shows nothing, but slower ones add much to the mean */
    RY_RUN_HEALTHY,  /* within the range */
    RY_RUN_FAST,     /* faster than the range */
    RY_RUN_UNKNOWN,  /* there is nothing to judge by */
} RyRunHealth;

RyRunHealth ry_diagnosis_health(const RyDiagnosis *diagnosis);

/* The same as a word, such as "slow". */
const char *ry_diagnosis_status(const RyDiagnosis *diagnosis);

/* Measured against expected, and the first cause, in a sentence or two. */
char *ry_diagnosis_conclusion(const RyDiagnosis *diagnosis);

/* Rising guints, as in "0-7,12". */
char *ry_ranks_text(const GArray *ranks);
