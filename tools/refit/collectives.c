/* NCCL's efficiencies and latencies, from the scored rows of the tables of collectives. */
#include <stdio.h>

#include "bench/bench.h"
#include "formats/nccl/tests.h"
#include "refit.h"
#include "series/errors.h"

#define LARGE_BYTES (32 << 20)
#define INDEPENDENT 20 /* the most rows that one family counts as */

#define BLACKWELL "b200-sxm gb200 gb300"

/* Priors are NCCL's own planning figures, where it has them. A ring's buffer has eight slots, so
 * at most seven slices can move while one waits. */
static const RyConstant CONSTANTS[] = {
    {RY_GPU_NVLINK_EFFICIENCY, "a100-80gb-sxm", {0.5, 1, 0.8, 0.2}},
    {RY_GPU_NVLINK_EFFICIENCY, "h100-sxm", {0.5, 1, 0.82, 0.2}},
    {RY_GPU_NVLINK_EFFICIENCY, BLACKWELL, {0.5, 1, 0.8, 0.2}},
    {RY_GPU_NVLS_EFFICIENCY, "h100-sxm", {0.5, 1, 0.85, 0.2}},
    {RY_GPU_NVLS_EFFICIENCY, "b200-sxm", {0.5, 1, 0.74, 0.2}},
    {RY_GPU_NVLS_EFFICIENCY, "gb200", {0.5, 1, 0.74, 0.2}},
    {RY_GPU_NVLS_EFFICIENCY, "gb300", {0.5, 1, 0.74, 0.2}},
    {RY_GPU_COLLECTIVE_LATENCY, "a100-80gb-sxm", {0.5, 3, 1, 0.5}},
    {RY_GPU_COLLECTIVE_LATENCY, "h100-sxm", {0.5, 3, 1, 0.5}},
    {RY_GPU_COLLECTIVE_LATENCY, BLACKWELL, {0.5, 3, 1, 0.5}},
    {RY_SOFTWARE_NIC_EFFICIENCY, "megatron-core", {0.8, 0.99, 0.96, 0.1}},
    {RY_SOFTWARE_RING_EFFICIENCY, "megatron-core", {0.6, 1, 0.9, 0.2}},
    {RY_SOFTWARE_TREE_EFFICIENCY, "megatron-core", {0.6, 0.99, 0.8, 0.3}},
    {RY_SOFTWARE_EXCHANGE_EFFICIENCY, "megatron-core", {0.6, 1, 0.95, 0.2}},
    {RY_SOFTWARE_NETWORK_LATENCY, "megatron-core", {0.5, 4, 1, 0.5}},
    {RY_SOFTWARE_CHUNK_LATENCY, "megatron-core", {0.1e-6, 50e-6, 4e-6, 1}},
    {RY_SOFTWARE_RING_OVERLAP, "megatron-core", {0.01, 0.875, 0.5, 1}},
    {RY_SOFTWARE_RING_TAIL, "megatron-core", {0.001, 1, 0.2, 1.5}},
    {RY_SOFTWARE_NVLS_LATENCY, "megatron-core", {5e-6, 100e-6, 25e-6, 0.7}},
};

static gboolean add_row(RyEvidence *evidence, const RySheet *sheet, const RySheetRow *row,
                        GError **error)
{
    g_autofree char *origin = g_strdup_printf("%s:%u", sheet->name, row->line);
    g_autoptr(RyScenario) scenario = ry_scenario_new();
    for (guint column = 0; row->cells[column]; column++)
        if (strchr(sheet->header.cells[column], '.') &&
            !ry_path_set(scenario, sheet->header.cells[column], row->cells[column], origin, error))
            return FALSE;
    RyMeasurement measurement = {.is_collective = TRUE,
                                 .bytes = ry_refit_number(sheet, row, "bytes"),
                                 .measured_s = ry_refit_number(sheet, row, "time_us") * 1e-6};
    if (!ry_nccl_tests_find_operation(ry_sheet_cell(sheet, row, "op"), &measurement.operation,
                                      error))
        return FALSE;
    /* Bandwidth and latency are each to be right, however many rows either has. */
    g_autofree char *family =
        g_strconcat(ry_sheet_cell(sheet, row, "family"),
                    measurement.bytes >= LARGE_BYTES ? ", large" : ", small", NULL);
    measurement.scenario = g_steal_pointer(&scenario);
    return ry_evidence_add(evidence, measurement, family, origin, error);
}

static void print_errors(const RyEvidence *evidence, const RyFit *fit, gboolean large)
{
    guint count = evidence->measurements->len;
    g_autofree const char **families = g_new0(const char *, count);
    g_autofree double *measured = g_new0(double, count);
    for (guint m = 0; m < count; m++) {
        const RyMeasurement *measurement = ry_evidence_at(evidence, m);
        families[m] = measurement->family;
        measured[m] = (measurement->bytes >= LARGE_BYTES) == large ? measurement->measured_s : 0;
    }
    g_auto(RyErrors) errors = ry_errors_new(count, families, fit->predicted, measured);
    printf("Collectives %s 32 MiB: mean error %.1f%% over %u families, %u rows\n",
           large ? "from" : "under", 100 * errors.mean, errors.families->len, errors.count);
}

static gboolean add_table(RyEvidence *evidence, const char *name, GError **error)
{
    g_autoptr(RySheet) sheet = ry_refit_sheet(name, error);
    if (!sheet)
        return FALSE;
    for (guint i = 0; i < sheet->rows->len; i++)
        if (g_str_equal(ry_sheet_cell(sheet, ry_sheet_row(sheet, i), "scored"), "true") &&
            !add_row(evidence, sheet, ry_sheet_row(sheet, i), error))
            return FALSE;
    return TRUE;
}

gboolean ry_refit_collectives(RyRefit *refit, GError **error)
{
    g_autoptr(RyEvidence) evidence = ry_evidence_new();
    if (!add_table(evidence, "collectives.csv", error) ||
        !add_table(evidence, "collectives-more.csv", error))
        return FALSE;
    RyFitProblem problem = ry_evidence_problem(evidence, CONSTANTS, G_N_ELEMENTS(CONSTANTS),
                                               INDEPENDENT, RY_REFIT_NOISE);
    g_autoptr(RyFit) fit = ry_refit_fit(refit, evidence, &problem, error);
    if (!fit)
        return FALSE;
    print_errors(evidence, fit, TRUE);
    print_errors(evidence, fit, FALSE);
    return TRUE;
}
