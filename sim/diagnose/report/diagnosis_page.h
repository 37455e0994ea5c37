/* A diagnosis as an HTML page, with the measured step above the predicted one. */
#pragma once

#include "diagnose/diagnosis.h"
#include "run/report/page.h"

/* Simulates the prediction again, for its timeline. */
gboolean ry_diagnosis_page(const RyDiagnosis *diagnosis, const RyPage *blank, GError **error);
