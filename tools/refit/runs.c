/* What kernels and collectives leave unexplained, from the tables of measured steps; and the error
 * on each family when it is left out of the fit, which gives the profiles their expected range. */
#include <math.h>
#include <stdio.h>

#include "refit.h"
#include "scenario/bundle.h"
#include "series/errors.h"
#include "series/ranking.h"

/* Of a family's runs, so many are fitted to, evenly spaced; all are scored. */
enum { MOST_FITTED = 96 };

/* The energy of a FLOP is fitted anew each time, so a stored clock stays until it moves this far.
 */
#define LEAST_CLOCK_CHANGE 0.002

#define HOPPER "h100-sxm h200-sxm h800-sxm"
#define BLACKWELL "b200-sxm gb200 gb300 b300-sxm"
#define EVERY_GPU "a100-80gb-sxm a100-40gb-sxm " HOPPER " " BLACKWELL

#define CORE "megatron-core "
#define OLD "megatron-2022 "
#define DEEPSPEED "megatron-deepspeed "
#define FSDP "pytorch-fsdp "
#define TITAN "torchtitan "
#define NANOTRON "nanotron "
#define EVERY_STACK CORE OLD DEEPSPEED FSDP TITAN NANOTRON

/* Least, most, prior and spread; the settings say what each constant means. A bound is what the
 * mechanism allows: no speed is above that of the benchmarked kernel or the memory, and no kernel
 * moves fewer bytes than it must. Stacks share a constant wherever they share the code behind it.
 */
static const RyConstant CONSTANTS[] = {
    /* Power. The first is in joules for each FLOP: see sustained_clock. */
    {RY_GPU_SUSTAINED_CLOCK, NULL, {0.2e-12, 1.5e-12, 0.8e-12, 0.4}},
    {RY_GPU_ATTENTION_POWER, EVERY_GPU, {0.4, 1.1, 0.8, 0.3}},
    {RY_GPU_FP8_POWER, HOPPER, {0.5, 1.25, 0.9, 0.15}},
    {RY_GPU_FP8_POWER, BLACKWELL, {0.5, 1.25, 0.9, 0.15}},
    {RY_SOFTWARE_GPU_SPREAD, EVERY_STACK, {0.002, 0.03, 0.01, 0.5}},

    /* Kernels. FlashAttention-4's backward pass runs at 85% of its forward's rate (attention.csv).
     * A cast that a norm's kernel does need not read again. A score takes a few dozen
     * instructions, of which an SM issues about 180 in a nanosecond. */
    {RY_SOFTWARE_MEMORY_EFFICIENCY, EVERY_STACK, {0.3, 0.95, 0.85, 0.2}},
    {RY_SOFTWARE_SM_BANDWIDTH, EVERY_STACK, {20e9, 400e9, 60e9, 0.5}},
    {RY_SOFTWARE_CACHE_SHARE, EVERY_STACK, {0.05, 1, 0.5, 0.7}},
    {RY_SOFTWARE_COLLECTIVE_SMS, EVERY_STACK, {4, 32, 20, 0.3}},
    {RY_SOFTWARE_ATTENTION_BACKWARD_SPEED, EVERY_STACK, {0.6, 1, 0.85, 0.05}},
    {RY_SOFTWARE_PERMUTE_PASSES, EVERY_STACK, {1, 5, 1.5, 0.6}},
    {RY_SOFTWARE_CAST_PASSES, CORE, {0.5, 6, 1.2, 0.5}},
    {RY_SOFTWARE_CAST_PASSES, TITAN, {0.5, 6, 2, 0.5}},
    {RY_SOFTWARE_SCORE_TIME, EVERY_STACK, {0.05e-9, 1.5e-9, 0.25e-9, 0.7}},
    {RY_SOFTWARE_EAGER_PASSES, TITAN FSDP, {1, 6, 2.5, 0.5}},
    {RY_SOFTWARE_EAGER_PASSES, NANOTRON, {1, 6, 1.5, 0.4}},
    {RY_SOFTWARE_ATTENTION_SPEED, FSDP, {0.3, 1, 0.6, 0.4}},
    {RY_SOFTWARE_ATTENTION_SPEED, TITAN, {0.5, 1, 0.9, 0.2}},

    /* The host. Transformer Engine's and nanotron's operators run more Python than PyTorch's own,
     * and Transformer Engine's do so backward too. The others' backward-launch is measured. */
    {RY_SOFTWARE_LAUNCH_TIME, CORE, {5e-6, 300e-6, 70e-6, 0.7}},
    {RY_SOFTWARE_LAUNCH_TIME, OLD DEEPSPEED FSDP TITAN, {5e-6, 300e-6, 70e-6, 0.7}},
    {RY_SOFTWARE_LAUNCH_TIME, NANOTRON, {5e-6, 300e-6, 115e-6, 0.7}},
    {RY_SOFTWARE_BACKWARD_LAUNCH, CORE, {0.3, 1.5, 0.5, 0.4}},
    {RY_SOFTWARE_HOST_SPREAD, EVERY_STACK, {0.005, 0.3, 0.05, 0.7}},
    {RY_SOFTWARE_LAUNCH_GAP, EVERY_STACK, {0.5e-6, 15e-6, 3e-6, 0.7}},
    {RY_SOFTWARE_COLLECTIVE_LAUNCH, CORE, {0.2, 6, 1.5, 0.7}},
    /* Without its handoff, a bare collective takes 35 us, as PyTorch measured. */
    {RY_SOFTWARE_COLLECTIVE_LAUNCH, OLD DEEPSPEED FSDP NANOTRON, {0.2, 6, 0.5, 0.7}},
    /* These two priors were measured beside an H100, as docs/h100.md says. */
    {RY_SOFTWARE_COLLECTIVE_LAUNCH, TITAN, {0.2, 10, 4, 0.5}},
    {RY_SOFTWARE_SHARDING_TIME, EVERY_STACK, {50e-6, 3e-3, 800e-6, 0.5}},
    {RY_SOFTWARE_EXPERT_LAUNCH, EVERY_STACK, {0.05, 1, 0.3, 0.7}},
    {RY_SOFTWARE_OVERLAP_LAUNCH, CORE, {1, 3, 1.3, 0.4}},
    {RY_SOFTWARE_ROUTING_TIME, EVERY_STACK, {50e-6, 3e-3, 400e-6, 1}},
    {RY_SOFTWARE_PASS_TIME, EVERY_STACK, {50e-6, 5e-3, 500e-6, 1}},
    {RY_SOFTWARE_SEND_TIME, DEEPSPEED NANOTRON, {50e-6, 20e-3, 1e-3, 1}},
    {RY_SOFTWARE_STEP_TIME, CORE FSDP TITAN NANOTRON, {1e-3, 0.1, 0.01, 0.7}},
    {RY_SOFTWARE_STEP_TIME, OLD DEEPSPEED, {0.5e-3, 0.1, 5e-3, 1}},
    {RY_SOFTWARE_STEP_JITTER, EVERY_STACK, {0.02, 5, 0.5, 0.7}},
    {RY_SOFTWARE_GRAPH_STEP_TIME, EVERY_STACK, {0.5e-3, 0.1, 5e-3, 1}},
};

/* A GPU holds its benchmark speed only as far as its power allows, so one law serves all GPUs (see
 * ry_kernel_clock). `energy` is what a FLOP would take at that speed, in joules. */
static double sustained_clock(double energy, const RyGpu *gpu)
{
    double budget = gpu->power_w / gpu->power_share / (gpu->bf16 * gpu->gemm.efficiency);
    return 1 / cbrt(1 + pow(energy / budget, 3));
}

static double derive(const RyConstant *constant, double value, const RyGpu *gpu)
{
    return constant->setting == RY_GPU_SUSTAINED_CLOCK ? sustained_clock(value, gpu) : value;
}

static gboolean store_clocks(RyRefit *refit, double energy, GError **error)
{
    printf("  a FLOP at the benchmarks' speed takes %.3f pJ\n", energy * 1e12);
    g_auto(GStrv) gpus = ry_bundle_names(RY_BUNDLE_GPUS);
    for (char **name = gpus; *name; name++) {
        g_autoptr(GPtrArray) resolved = ry_refit_resolve_gpu(refit, *name, error);
        if (!resolved)
            return FALSE;
        RyGpu gpu = ry_gpu_read(resolved->pdata[0]);
        double clock = sustained_clock(energy, &gpu);
        gboolean stays = fabs(clock - gpu.sustained_clock) < LEAST_CLOCK_CHANGE;
        ry_refit_put(refit, *name, RY_GPU_SUSTAINED_CLOCK, stays ? gpu.sustained_clock : clock, "");
    }
    return TRUE;
}

/* The runs of one family, or of all if that is NULL, predicted from some values. */
typedef struct {
    const RyFitProblem *problem;
    const char *family;
    const double *values;
    double *seconds;
} Prediction;

static gboolean predict_run(guint index, gpointer data, GError **error)
{
    const Prediction *prediction = data;
    const RyFitProblem *problem = prediction->problem;
    const char *family = ry_evidence_at(problem->data, index)->family;
    if (!prediction->family || g_str_equal(family, prediction->family))
        prediction->seconds[index] =
            problem->predict(index, prediction->values, problem->data, error);
    return *error == NULL;
}

/* Predicts each of `all` from constants that were fitted again without its family. */
static double *predict_unseen(const RyFitProblem *all, const RyEvidence *fitted, const RyFit *fit,
                              const RyErrors *errors, GError **error)
{
    const RyFitProblem *sample = &fit->problem;
    g_autofree double *unseen = g_new0(double, all->count);
    g_autofree double *weights = g_new0(double, sample->count);
    for (guint f = 0; f < errors->families->len; f++) {
        const char *family = g_array_index(errors->families, RyFamilyError, f).family;
        for (guint m = 0; m < sample->count; m++)
            weights[m] =
                g_str_equal(ry_evidence_at(fitted, m)->family, family) ? 0 : sample->weights[m];
        g_autoptr(RyFit) without = ry_fit_again(fit, weights, error);
        if (!without ||
            !ry_parallel_try(fit->workers, all->count, predict_run,
                             &(Prediction){all, family, without->values, unseen}, error))
            return NULL;
    }
    return g_steal_pointer(&unseen);
}

static void print_errors(const RyCases *cases, const RyErrors *fitted, const double *predicted,
                         const double *unseen)
{
    g_auto(RyErrors) left_out = ry_errors_of_cases(cases, RY_STEP_TIME, unseen);
    printf("\n| Family | Runs | Mean error | Bias | Worst | Left out: mean | Left out: bias "
           "|\n|---|--:|--:|--:|--:|--:|--:|\n");
    for (guint f = 0; f < fitted->families->len; f++) {
        const RyFamilyError *in = &g_array_index(fitted->families, RyFamilyError, f);
        const RyFamilyError *out = &g_array_index(left_out.families, RyFamilyError, f);
        printf("| %s | %u | %.1f%% | %+.1f%% | %+.1f%% | %.1f%% | %+.1f%% |\n", in->family,
               in->count, 100 * in->mean, 100 * in->bias, 100 * in->worst, 100 * out->mean,
               100 * out->bias);
    }
    printf("| Mean of families | %u | %.1f%% | %+.1f%% | | %.1f%% | %+.1f%% |\n\n", fitted->count,
           100 * fitted->mean, 100 * fitted->bias, 100 * left_out.mean, 100 * left_out.bias);
    RyRanking in = ry_ranking_of(cases, predicted);
    printf("Plans in the right order: %s of %s pairs, and %s when left out\n",
           RY_COUNT_TEXT(in.right), RY_COUNT_TEXT(in.pairs),
           RY_COUNT_TEXT(ry_ranking_of(cases, unseen).right));
}

/* Keeps every timed run in `all`, and a few of each family in `sample` too. */
static gboolean read_runs(RyCases *cases, RyEvidence *all, RyEvidence *sample, GError **error)
{
    for (guint i = cases->cases->len; i-- > 0;)
        if (ry_cases_at(cases, i)->step_s <= 0)
            g_array_remove_index(cases->cases, i);
    g_autoptr(RyScenario) base = ry_scenario_new();
    if (!ry_evidence_add_steps(all, cases, base, NULL, error))
        return FALSE;
    for (guint m = 0; m < all->measurements->len; m++) {
        const RyMeasurement *run = ry_evidence_at(all, m);
        guint before = 0;
        guint count = 0;
        for (guint other = 0; other < all->measurements->len; other++) {
            gboolean is_alike = g_str_equal(ry_evidence_at(all, other)->family, run->family);
            count += (guint)is_alike;
            before += (guint)(is_alike && other < m);
        }
        if (before * MOST_FITTED / count == (before + 1) * MOST_FITTED / count)
            continue;
        RyMeasurement copy = {ry_scenario_copy(run->scenario), .measured_s = run->measured_s};
        if (!ry_evidence_add(sample, copy, run->family, run->origin, error))
            return FALSE;
    }
    return TRUE;
}

gboolean ry_refit_runs(RyRefit *refit, GError **error)
{
    g_autoptr(RyCases) cases = ry_refit_cases(error);
    g_autoptr(RyEvidence) all = ry_evidence_new();
    g_autoptr(RyEvidence) sample = ry_evidence_new();
    if (!cases || !read_runs(cases, all, sample, error))
        return FALSE;
    all->derive = sample->derive = derive;
    ry_refit_update(refit, all);
    RyFitProblem sampled = ry_evidence_problem(sample, CONSTANTS, G_N_ELEMENTS(CONSTANTS),
                                               RY_REFIT_INDEPENDENT, RY_REFIT_NOISE);
    G_GNUC_UNUSED g_autoptr(RySites) sites = ry_sites_add(&sampled, sample);
    g_autoptr(RyFit) fit = ry_refit_fit(refit, sample, &sampled, error);
    if (!fit || !store_clocks(refit, fit->values[0], error))
        return FALSE;
    RyFitProblem problem = ry_evidence_problem(all, CONSTANTS, G_N_ELEMENTS(CONSTANTS),
                                               RY_REFIT_INDEPENDENT, fit->problem.noise);
    g_autofree double *predicted = g_new0(double, problem.count);
    if (!ry_parallel_try(fit->workers, problem.count, predict_run,
                         &(Prediction){&problem, NULL, fit->values, predicted}, error))
        return FALSE;
    g_auto(RyErrors) fitted = ry_errors_of_cases(cases, RY_STEP_TIME, predicted);
    g_autofree double *unseen = predict_unseen(&problem, sample, fit, &fitted, error);
    if (!unseen)
        return FALSE;
    print_errors(cases, &fitted, predicted, unseen);
    return ry_refit_confidence(refit, &problem, fit->values, unseen, error);
}
