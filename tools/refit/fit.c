/* What the stages share: reading the tables of measurements, and fitting constants to them. */
#include <stdio.h>

#include "base/input.h"
#include "formats/table/case_table.h"
#include "refit.h"

enum { ROUNDS = 2 };

/* The fall in chi-square that is worth moving the stored constants for: one standard error. */
#define LEAST_GAIN 1.0

void ry_refit_update(RyRefit *refit, RyEvidence *evidence)
{
    for (guint m = 0; m < evidence->measurements->len; m++) {
        const RyMeasurement *measurement = ry_evidence_at(evidence, m);
        RyTopology *topology = measurement->setup->topology;
        RyScenario *resolved = measurement->setup->settings->pdata[0];
        const char *gpu = topology->gpu.kind;
        ry_refit_apply(refit, measurement->scenario, gpu, topology->profile);
        /* Derived constants must see what earlier stages made of the GPU. */
        ry_refit_apply(refit, resolved, gpu, topology->profile);
        topology->gpu = ry_gpu_read(resolved);
    }
}

/* Some constants trade against each other, and a solver would wander among equally good values on
 * every run. So the stored ones stay unless the data can tell the difference. Takes `improved`. */
static RyFit *prefer_stored(RyFit *improved, const RyEvidence *evidence, double *start,
                            GError **error)
{
    g_autoptr(RyFit) moved = improved;
    /* Unknowns that are not stored, such as sites' factors, keep their fitted values. */
    for (guint c = 0; c < moved->problem.unknown_count; c++)
        if (c >= evidence->constant_count || !evidence->constants[c].owners)
            start[c] = moved->values[c];
    g_autoptr(RyFit) stored = ry_fit_new(&moved->problem, start, moved->workers, error);
    if (!stored)
        return NULL;
    gboolean stays = ry_fit_objective(stored) - ry_fit_objective(moved) < LEAST_GAIN;
    printf("Chi-square %.2f, against %.2f as stored: the constants %s\n", ry_fit_objective(moved),
           ry_fit_objective(stored), stays ? "stay" : "move");
    if (!stays)
        return g_steal_pointer(&moved);
    stored->elasticities = g_steal_pointer(&moved->elasticities);
    return g_steal_pointer(&stored);
}

RyFit *ry_refit_fit(RyRefit *refit, RyEvidence *evidence, const RyFitProblem *problem,
                    GError **error)
{
    const RyConstant *constants = evidence->constants;
    guint count = evidence->constant_count;
    ry_refit_update(refit, evidence);
    g_autofree double *start = g_new0(double, problem->unknown_count);
    for (guint c = 0; c < problem->unknown_count; c++)
        start[c] = c < count && constants[c].owners ? ry_refit_value(refit, &constants[c])
                                                    : problem->unknowns[c].prior;
    g_autoptr(RyFit) fit = ry_fit_new(problem, start, &refit->workers, error);
    if (!fit || !ry_fit_improve(fit, ROUNDS, error))
        return NULL;
    fit = prefer_stored(g_steal_pointer(&fit), evidence, start, error);
    if (!fit)
        return NULL;
    for (guint c = 0; c < count; c++)
        if (constants[c].owners)
            ry_refit_store(refit, &constants[c], fit->values[c]);
    return g_steal_pointer(&fit);
}

static gboolean is_heading(const char *cell)
{
    return g_str_equal(cell, "source");
}

RySheet *ry_refit_sheet(const char *name, GError **error)
{
    g_autofree char *path = g_build_filename(RY_REFIT_TABLES, name, NULL);
    g_autofree char *text = ry_input_read(path, error);
    return text ? ry_sheet_parse(path, text, is_heading, "source", error) : NULL;
}

RyCases *ry_refit_cases(GError **error)
{
    static const char *const TABLES[] = {"runs.csv", "recent.csv", "sweeps.csv"};
    g_autoptr(RyCases) cases = ry_cases_new();
    for (gsize t = 0; t < G_N_ELEMENTS(TABLES); t++) {
        g_autofree char *path = g_build_filename(RY_REFIT_TABLES, TABLES[t], NULL);
        g_autofree char *text = ry_input_read(path, error);
        if (!text || !ry_case_table_read(cases, path, text, error))
            return NULL;
    }
    return g_steal_pointer(&cases);
}

double ry_refit_number(const RySheet *sheet, const RySheetRow *row, const char *heading)
{
    return g_ascii_strtod(ry_sheet_cell(sheet, row, heading), NULL);
}
