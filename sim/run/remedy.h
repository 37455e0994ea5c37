/* A finding's remedy, tried on the run that it is for. */
#pragma once

#include "run/edit.h"
#include "run/result.h"

/* A job's step with the edit, or 0 if the run is too long to repeat for advice. */
double ry_remedy_step_s(const RyRun *run, guint job, const RyEdit *edit);

/* As "cuts the step by 20%, from 5 s to 4 s". */
char *ry_remedy_gain_text(const RyJobResult *result, double mended_s);
