/* Each GPU's kernel curves, from gemm.csv and attention.csv. */
#include <math.h>
#include <stdio.h>

#include "hardware/kernel.h"
#include "refit.h"
#include "scenario/bundle.h"

enum { MOST_CONSTANTS = 6, ROUNDS = 12 };

#define NOISE 0.05
#define WIDE 2 /* a spread that leaves a constant to the data */

typedef struct Curve Curve;

typedef struct {
    const Curve *curve;
    const RySheet *sheet;
    GPtrArray *rows;
    /* Each prediction changes these, so this runs on one thread. */
    RyScenario *settings; /* resolved */
    RyGpu gpu;
} Kernels;

/* Constants with no setting belong to the benchmark and not to training, and are dropped after the
 * fit. */
struct Curve {
    const char *name, *table;
    const char *heading, *prefix; /* its rows have a cell that starts so */
    double (*time_s)(const Kernels *kernels, const RySheetRow *row, const double *values);
    RyConstant constants[MOST_CONSTANTS];
};

static double number(const Kernels *kernels, const RySheetRow *row, const char *heading)
{
    return ry_refit_number(kernels->sheet, row, heading);
}

static double gemm_s(const Kernels *kernels, const RySheetRow *row, RyPrecision precision)
{
    return ry_kernel_gemm(&kernels->gpu,
                          (RyGemm){number(kernels, row, "m"), number(kernels, row, "n"),
                                   number(kernels, row, "k"), number(kernels, row, "batch"),
                                   precision, 2});
}

static double bf16_s(const Kernels *kernels, const RySheetRow *row,
                     G_GNUC_UNUSED const double *values)
{
    return gemm_s(kernels, row, RY_BF16);
}

/* The benchmark also quantises its input, with some kernels and some bytes for each element. */
static double fp8_s(const Kernels *kernels, const RySheetRow *row, const double *values)
{
    double bytes = values[1] * number(kernels, row, "m") * number(kernels, row, "k");
    return values[0] + bytes / kernels->gpu.memory_bandwidth + gemm_s(kernels, row, RY_FP8);
}

static double attention_s(const Kernels *kernels, const RySheetRow *row, gboolean is_ampere)
{
    double seq = number(kernels, row, "seq");
    return ry_kernel_attention(
        &kernels->gpu, (RyAttention){number(kernels, row, "batch") * number(kernels, row, "heads"),
                                     seq, seq / (1 + number(kernels, row, "causal")), seq,
                                     2 * number(kernels, row, "head_dim"), is_ampere});
}

/* The benchmark also stores keys and values in a cache. */
static double best_attention_s(const Kernels *kernels, const RySheetRow *row, const double *values)
{
    return values[0] + attention_s(kernels, row, FALSE);
}

static double ampere_attention_s(const Kernels *kernels, const RySheetRow *row,
                                 G_GNUC_UNUSED const double *values)
{
    return attention_s(kernels, row, TRUE) * (1 + RY_ATTENTION_BACKWARD_FLOPS);
}

static const Curve CURVES[] = {
    {"bf16 GEMM",
     "gemm.csv",
     "dtype",
     "bf16",
     bf16_s,
     {{RY_GPU_KERNEL_LATENCY, NULL, {1e-6, 10e-6, 4e-6, WIDE}},
      {RY_GPU_GEMM_EFFICIENCY, NULL, {0.3, 1, 0.75, WIDE}},
      {RY_GPU_GEMM_RAMP, NULL, {8, 1000, 100, WIDE}},
      {RY_GPU_GEMM_SMALL_TILE, NULL, {0.01, 1, 0.1, WIDE}},
      {RY_GPU_GEMM_WAVE, NULL, {0.05, 1, 0.5, WIDE}}}},
    {"FP8 GEMM",
     "gemm.csv",
     "dtype",
     "fp8",
     fp8_s,
     {{RY_SETTING_NONE, NULL, {1e-6, 30e-6, 10e-6, WIDE}},
      {RY_SETTING_NONE, NULL, {3, 20, 6, WIDE}},
      {RY_GPU_FP8_EFFICIENCY, NULL, {0.3, 1, 0.75, WIDE}},
      {RY_GPU_FP8_RAMP, NULL, {8, 2000, 300, WIDE}}}},
    {"attention",
     "attention.csv",
     "kernel",
     "sglang-",
     best_attention_s,
     {{RY_SETTING_NONE, NULL, {0.1e-6, 30e-6, 5e-6, WIDE}},
      {RY_GPU_ATTENTION_EFFICIENCY, NULL, {0.2, 0.9, 0.65, WIDE}},
      {RY_GPU_ATTENTION_RAMP, NULL, {32, 2000, 500, WIDE}},
      {RY_GPU_ATTENTION_TAIL, NULL, {0.01, 1, 0.5, WIDE}}}},
    {"FlashAttention-2",
     "attention.csv",
     "kernel",
     "fa2",
     ampere_attention_s,
     {{RY_GPU_AMPERE_ATTENTION_EFFICIENCY, NULL, {0.1, 0.9, 0.5, WIDE}},
      {RY_GPU_AMPERE_ATTENTION_RAMP, NULL, {32, 2000, 300, WIDE}}}},
};

static guint constant_count(const Curve *curve)
{
    guint count = 0;
    while (count < MOST_CONSTANTS && curve->constants[count].unknown.prior > 0)
        count++;
    return count;
}

static double predict(guint index, const double *values, gpointer data,
                      G_GNUC_UNUSED GError **error)
{
    Kernels *kernels = data;
    for (guint c = 0; c < constant_count(kernels->curve); c++)
        if (kernels->curve->constants[c].setting != RY_SETTING_NONE)
            ry_scenario_set_number(kernels->settings, kernels->curve->constants[c].setting,
                                   values[c]);
    kernels->gpu = ry_gpu_read(kernels->settings);
    return kernels->curve->time_s(kernels, kernels->rows->pdata[index], values);
}

static gboolean fit_rows(RyRefit *refit, Kernels *kernels, const char *gpu, GError **error)
{
    const Curve *curve = kernels->curve;
    guint count = kernels->rows->len;
    g_autofree double *measured = g_new0(double, count);
    g_autofree double *weights = g_new0(double, count);
    for (guint i = 0; i < count; i++) {
        measured[i] = number(kernels, kernels->rows->pdata[i], "time_us") * 1e-6;
        weights[i] = 1;
    }
    RyUnknown unknowns[MOST_CONSTANTS];
    double start[MOST_CONSTANTS];
    for (guint c = 0; c < MOST_CONSTANTS; c++) {
        unknowns[c] = curve->constants[c].unknown;
        start[c] = unknowns[c].prior;
    }
    RyFitProblem problem = {
        constant_count(curve), count, unknowns, measured, weights, NOISE, predict, NULL, kernels};
    g_autoptr(RyFit) fit = ry_fit_new(&problem, start, NULL, error);
    if (!fit || !ry_fit_improve(fit, ROUNDS, error))
        return FALSE;
    double sum = 0;
    for (guint i = 0; i < count; i++)
        sum += fabs(fit->predicted[i] / measured[i] - 1);
    printf("%s, %s: mean error %.1f%% on %u kernels\n", gpu, curve->name, 100 * sum / count, count);
    for (guint c = 0; c < problem.unknown_count; c++)
        if (curve->constants[c].setting != RY_SETTING_NONE)
            ry_refit_store(refit, &(RyConstant){curve->constants[c].setting, gpu, unknowns[c]},
                           fit->values[c]);
    return TRUE;
}

static gboolean fit_curve(RyRefit *refit, const Curve *curve, const RySheet *sheet, const char *gpu,
                          GError **error)
{
    g_autoptr(GPtrArray) rows = g_ptr_array_new();
    for (guint i = 0; i < sheet->rows->len; i++) {
        const RySheetRow *row = ry_sheet_row(sheet, i);
        if (g_str_equal(ry_sheet_cell(sheet, row, "gpu"), gpu) &&
            g_str_has_prefix(ry_sheet_cell(sheet, row, curve->heading), curve->prefix))
            g_ptr_array_add(rows, (RySheetRow *)row);
    }
    if (rows->len == 0)
        return TRUE;
    g_autoptr(GPtrArray) resolved = ry_refit_resolve_gpu(refit, gpu, error);
    return resolved &&
           fit_rows(refit, &(Kernels){curve, sheet, rows, .settings = resolved->pdata[0]}, gpu,
                    error);
}

gboolean ry_refit_kernels(RyRefit *refit, GError **error)
{
    g_auto(GStrv) gpus = ry_bundle_names(RY_BUNDLE_GPUS);
    for (const Curve *curve = CURVES; curve < CURVES + G_N_ELEMENTS(CURVES); curve++) {
        g_autoptr(RySheet) sheet = ry_refit_sheet(curve->table, error);
        for (char **gpu = gpus; *gpu; gpu++)
            if (!sheet || !fit_curve(refit, curve, sheet, *gpu, error))
                return FALSE;
    }
    return TRUE;
}
