/* How far to trust a prediction. A profile carries the range that its errors on unseen runs fell
 * in (see range.h), and the traits of the runs that it was checked against. */
#pragma once

#include "run/result.h"

/* Whether the job's profile has a range that applies to it. */
gboolean ry_confidence_is_known(const RyJob *job);

/* What the job has that no run behind `validation` had, as phrases; NULL-terminated, and empty if
 * there is nothing. */
GStrv ry_confidence_gaps(const RyValidation *validation, const RySetup *setup, const RyJob *job);

RyExposure ry_confidence_exposure(const RySetup *setup, const RyJobResult *result);

/* In seconds, for a job whose range is known. */
RyBand ry_confidence_expected(const RySetup *setup, const RyJobResult *result);

/* Adds a finding if the job has any gaps. */
void ry_confidence_note(GArray *findings, const RySetup *setup, const RyJob *job);

/* Widens the validated traits and sizes of `profile` to take in a measured job. */
void ry_confidence_cover(RyScenario *profile, const RySetup *setup);
