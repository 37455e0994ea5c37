/* Fits a profile to a site's own nccl-tests logs and measured steps. Every constant is held near
 * its value in the profile that the measurements name, so scarce data moves only what it clearly
 * speaks of. */
#pragma once

#include "calibrate/proposal.h"
#include "calibrate/screening.h"
#include "calibrate/settings.h"
#include "formats/nccl/tests.h"
#include "series/errors.h"

/* A test's largest message, against what the topology should deliver. */
typedef struct {
    char *origin;
    RyOperation operation;
    guint ranks;
    char *assumed; /* the nodes that it was taken to run on */
    double bytes, measured_busbw, expected_busbw;
    guint measurement;
} RyFabricCheck;

typedef struct {
    RySetting setting;
    double before, after;
    gboolean is_determined, is_at_bound;
} RyAdjustment;

typedef struct {
    RyEvidence *evidence;
    const char *scenario_name; /* borrowed; that the tables' rows are laid over, or NULL */
    const char *output_name;   /* borrowed; that the profile is written to, or NULL */
    GArray *checks;            /* RyFabricCheck */
    /* Once fitted: */
    const char *base_name;
    RyScenario *profile; /* complete, so that it stays the same when bundled profiles change */
    RyErrors before, after;
    RyErrors left_out;   /* of each step of a model, by a fit to the other measurements */
    double scatter;      /* of the steps about the fit, if that made them count for less; or 0 */
    GArray *adjustments; /* RyAdjustment */
    GArray *suspects;    /* RySuspectRow */
    RyGivenSettings given;
    RyProposal proposal;
} RyCalibration;

RyCalibration *ry_calibration_new(void);
void ry_calibration_free(RyCalibration *calibration);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RyCalibration, ry_calibration_free)

/* `scenario` is the cluster that the test ran on; the log supplies the GPU and node size where it
 * is silent. */
gboolean ry_calibration_add_test(RyCalibration *calibration, const char *name,
                                 const RyNcclTable *table, const RyScenario *scenario,
                                 GError **error);

/* Steps are added to `evidence` directly. */
gboolean ry_calibration_fit(RyCalibration *calibration, const RyWorkers *workers, GError **error);
