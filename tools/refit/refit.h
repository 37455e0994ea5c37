/* Refits the bundled GPUs and profiles, in the source tree, to the published measurements in
 * scenarios/measured. Kernels and collectives are pinned to their own benchmarks first, and only
 * what is left is fitted to whole runs. */
#pragma once

#include "calibrate/evidence.h"
#include "formats/table/sheet.h"

/* The bundled files as they will be written. Each stage sees the values of those before it. */
typedef struct {
    GHashTable *files;                     /* path to RyScenario */
    gboolean is_refitted[RY_SETTING_NONE]; /* in some file */
    RyWorkers workers;
} RyRefit;

/* The file of a GPU or a profile, read when first needed. */
RyScenario *ry_refit_file(RyRefit *refit, RyElementKind kind, const char *name);

/* Gives a scenario the constants of its GPU and profile that have been refitted so far. */
void ry_refit_apply(RyRefit *refit, RyScenario *scenario, const char *gpu, const char *profile);

/* A cluster of that GPU as it now is, resolved. */
GPtrArray *ry_refit_resolve_gpu(RyRefit *refit, const char *gpu, GError **error);

/* Stores a value with three digits in the file of a GPU or a profile, and prints it. */
void ry_refit_put(RyRefit *refit, const char *owner, RySetting setting, double value,
                  const char *remark);

/* These read and store a constant in the files of its owners. */
double ry_refit_value(RyRefit *refit, const RyConstant *constant);
void ry_refit_store(RyRefit *refit, const RyConstant *constant, double value);

/* Removes the traits and sizes of the runs that a profile was validated on. */
void ry_refit_clear_validated(RyScenario *profile);

gboolean ry_refit_write(const RyRefit *refit, GError **error);

#define RY_REFIT_TABLES "scenarios/measured"

/* A table in that folder. */
RySheet *ry_refit_sheet(const char *name, GError **error);
double ry_refit_number(const RySheet *sheet, const RySheetRow *row, const char *heading);

/* The training runs in those tables. */
RyCases *ry_refit_cases(GError **error);

/* The runs of a family share their faults, so together they weigh as much as so many. */
#define RY_REFIT_INDEPENDENT 12

/* Applies the refitted constants to every measurement. */
void ry_refit_update(RyRefit *refit, RyEvidence *evidence);

/* Gives the evidence's problem an unknown factor for each family, after its own unknowns. The
 * problem then borrows the result. */
typedef struct RySites RySites;
RySites *ry_sites_add(RyFitProblem *problem, const RyEvidence *evidence);
void ry_sites_free(RySites *sites);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RySites, ry_sites_free)

/* The relative error of one measurement. */
#define RY_REFIT_NOISE 0.04

/* Fits the evidence's constants from their present values, prints and stores them. One without
 * owners starts from its prior, and is the caller's to store. */
RyFit *ry_refit_fit(RyRefit *refit, RyEvidence *evidence, const RyFitProblem *problem,
                    GError **error);

/* Stores each profile's expected range and validated traits. `runs` is the problem of an
 * RyEvidence, `values` are its fitted constants, and `unseen` is each run's time when its family is
 * left out. */
gboolean ry_refit_confidence(RyRefit *refit, const RyFitProblem *runs, const double *values,
                             const double *unseen, GError **error);

/* The stages, in order. */
gboolean ry_refit_kernels(RyRefit *refit, GError **error);
gboolean ry_refit_collectives(RyRefit *refit, GError **error);
gboolean ry_refit_memory(RyRefit *refit, GError **error);
gboolean ry_refit_runs(RyRefit *refit, GError **error);
