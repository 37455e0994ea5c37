/* What a run reads from a job's settings, beyond its model and its plan. */
#pragma once

#include "run/job.h"

/* Fills in a job that has only its settings and topology. Its plan is read but not derived. */
gboolean ry_job_read(RyJob *job, GError **error);

RyValidation ry_validation_read(const RyScenario *settings);

/* Whether the user gave it, in a file or on the command line. */
gboolean ry_job_gave(const RyJob *job, RySetting setting);

/* Whether the user gave a setting a value other than its default. */
gboolean ry_job_chose(const RyJob *job, RySetting setting);

/* Whether that element's value was typed for this run, as with --set, and is no file's. */
gboolean ry_job_typed(const RyJob *job, guint element, RySetting setting);

/* Whether software.profile is outweighed by the settings of another, given one by one. */
gboolean ry_job_hides_profile(const RyJob *job);

/* Whether software.compile decides if anything is fused. */
gboolean ry_job_fuses_by_compiling(const RyJob *job);
