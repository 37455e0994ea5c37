/* The profile that a calibration writes, and the constants that it may move. */
#pragma once

#include "calibrate/evidence.h"

/* What became of the software settings that measurements gave for themselves. */
typedef struct {
    GPtrArray *kept;     /* as in "software.dropout=true": all gave it, and the profile has it */
    GPtrArray *left_out; /* paths: the profile has its stack's own value */
} RyGivenSettings;

/* The profile that `base` names, whole, with its history and building on no other. It also has the
 * software settings that all measurements of that kind agree on, except those that each job
 * chooses, such as the release. Appends to the arrays in `given`. */
RyScenario *ry_profile_new(const RyEvidence *evidence, const RyMeasurement *base,
                           const char *source, const RyGivenSettings *given, GError **error);

/* The constants (RyConstant) that a site may move, with their values in `profile` as priors. */
GArray *ry_site_constants_read(const RyScenario *profile, const RyEvidence *evidence);

/* Whether such a constant describes the cluster, whatever stack runs on it. */
gboolean ry_constant_is_of_site(RySetting setting);
