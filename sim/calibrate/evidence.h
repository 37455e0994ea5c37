/* Measured steps and collectives, and the fit of a scenario's constants to them. */
#pragma once

#include "calibrate/constant.h"
#include "run/run.h"
#include "scenario/cases.h"

typedef struct {
    RyScenario *scenario;
    RySetup *setup; /* of that scenario as it was given */
    gboolean is_collective;
    gboolean is_of_kernels; /* only the time in a step for which the mean GPU runs any */
    gboolean is_typed;      /* its time was given in a table, and not read from a recording */
    RyOperation operation;
    double bytes;
    double measured_s;
    char *family, *origin;
    GStrv words; /* the assignments that made a table's row, as in "plan.tp=2"; or NULL */
    const char *scenario_name; /* borrowed; its own, where it is not the calibration's */
    /* As screening finds them. */
    guint original;         /* the first measurement of the same run, which may be this one */
    gboolean is_impossible; /* so it is not fitted */
    double share;           /* of a run that it counts as, beside its repeats; set with a problem */
} RyMeasurement;

/* A possible step of a model, which is all that a profile's range and traits speak of. */
static inline gboolean ry_measurement_is_of_model(const RyMeasurement *measurement)
{
    return !measurement->is_collective && !measurement->is_of_kernels &&
           !measurement->is_impossible && measurement->setup->jobs->model.layers > 0;
}

/* What a simulation of its run gives for a measurement that is no collective. */
static inline double ry_measurement_predicted_s(const RyMeasurement *measurement,
                                                const RyJobResult *result)
{
    return measurement->is_of_kernels ? ry_result_busy_s(result, result->time_s) : result->step_s;
}

typedef struct {
    GArray *measurements; /* RyMeasurement */
    const RyConstant *constants;
    guint constant_count;
    /* May be NULL. Turns a constant's unknown into its setting, where a law stands between them. */
    double (*derive)(const RyConstant *constant, double value, const RyGpu *gpu);
    RyUnknown *unknowns;
    double *measured_s, *weights;
} RyEvidence;

RyEvidence *ry_evidence_new(void);
void ry_evidence_free(RyEvidence *evidence);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RyEvidence, ry_evidence_free)

static inline RyMeasurement *ry_evidence_at(const RyEvidence *evidence, guint index)
{
    return &g_array_index(evidence->measurements, RyMeasurement, index);
}

static inline RyMeasurement *ry_evidence_last(const RyEvidence *evidence)
{
    return ry_evidence_at(evidence, evidence->measurements->len - 1);
}

/* Takes the measurement's scenario and words, copies its texts, and checks that it can be set up.
 */
gboolean ry_evidence_add(RyEvidence *evidence, RyMeasurement measurement, const char *family,
                         const char *origin, GError **error);

/* Two arrays of RyAssignment, of which `last` may be NULL, as a measurement's words. */
GStrv ry_evidence_words(const GArray *first, const GArray *last);

/* Adds the cases that have a measured step. */
gboolean ry_evidence_add_steps(RyEvidence *evidence, const RyCases *cases, const RyScenario *base,
                               const GArray *last, GError **error);

/* A family weighs as much as `independent` measurements at most: its members share their faults.
 * So do the repeats of a run, which weigh less than two runs. The result borrows `evidence` and
 * `constants`. */
RyFitProblem ry_evidence_problem(RyEvidence *evidence, const RyConstant *constants, guint count,
                                 double independent, double noise);

/* Simulates a measured step, with the constants of the last problem at these values, if
 * there has been a problem. */
RyRun *ry_evidence_run(const RyEvidence *evidence, guint index, const double *values,
                       GError **error);
