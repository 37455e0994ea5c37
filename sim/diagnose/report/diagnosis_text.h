/* A diagnosis as a report that leads with its conclusion. */
#pragma once

#include "diagnose/diagnosis.h"
#include "render/text.h"

void ry_diagnosis_text(const RyDiagnosis *diagnosis, const RyTerminal *terminal, GString *out);
