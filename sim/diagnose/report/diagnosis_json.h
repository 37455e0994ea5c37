/* A diagnosis as JSON. docs/diagnose-reference.md describes every key. */
#pragma once

#include "diagnose/diagnosis.h"
#include "render/json.h"

JsonObject *ry_diagnosis_json(const RyDiagnosis *diagnosis);

/* A line for each cause, under a header that is there even if they are not. */
void ry_diagnosis_csv(const RyDiagnosis *diagnosis, GString *out);
