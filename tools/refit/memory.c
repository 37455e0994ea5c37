/* What the allocator holds beyond a step's tensors, from the runs that give their reserved memory.
 */
#include <stdio.h>

#include "base/units.h"
#include "formats/loader.h"
#include "refit.h"
#include "series/errors.h"
#include "workload/pipeline.h"

enum { MOST_CONSTANTS = 2 };

/* The runs of one profile, and the constants that they speak for. */
typedef struct {
    const char *profile;
    guint count;
    RyConstant constants[MOST_CONSTANTS];
} Allocator;

/* torchtitan turns on PyTorch's expandable segments, and stands for every stack but nanotron, whose
 * runs had the default allocator. By PyTorch's source its eager loss holds 12 bytes for each logit,
 * or 16 when the vocabulary is split. */
static const Allocator ALLOCATORS[] = {
    {"torchtitan",
     2,
     {{RY_SOFTWARE_FRAGMENTATION, "megatron-core", {0.005, 0.5, 0.03, 0.5}},
      {RY_SOFTWARE_EAGER_LOSS_BYTES, "torchtitan", {12, 16, 14, 0.15}}}},
    {"nanotron", 1, {{RY_SOFTWARE_FRAGMENTATION, "nanotron", {0.005, 1, 0.2, 1}}}},
};

static double predict(guint index, const double *values, gpointer data, GError **error)
{
    const RyEvidence *evidence = data;
    g_autoptr(RyScenario) scenario = ry_scenario_copy(ry_evidence_at(evidence, index)->scenario);
    for (guint c = 0; c < evidence->constant_count; c++)
        ry_scenario_set_number(scenario, evidence->constants[c].setting, values[c]);
    g_autoptr(RySetup) setup = ry_setup_new(scenario, RY_NEED_WORKLOAD | RY_NEED_PLAN, error);
    g_autoptr(RyStep) step = setup ? ry_pipeline_step(setup->jobs->work, error) : NULL;
    return step ? ry_memory_of_step(step).reserved : 0;
}

/* The evidence's measured seconds are here bytes. */
static gboolean add_runs(RyEvidence *evidence, const RyCases *cases, const char *profile,
                         GError **error)
{
    g_autoptr(RyScenario) base = ry_scenario_new();
    for (guint i = 0; i < cases->cases->len; i++) {
        const RyCase *one = ry_cases_at(cases, i);
        if (one->reserved_gib <= 0)
            continue;
        RyMeasurement run = {ry_loader_derive_case(base, one, NULL, error),
                             .measured_s = one->reserved_gib * RY_GIB};
        if (!run.scenario || !ry_evidence_add(evidence, run, profile, one->origin, error))
            return FALSE;
        if (!g_str_equal(ry_evidence_last(evidence)->setup->topology->profile, profile))
            g_array_set_size(evidence->measurements, evidence->measurements->len - 1);
    }
    return TRUE;
}

static gboolean fit_allocator(RyRefit *refit, const RyCases *cases, const Allocator *allocator,
                              GError **error)
{
    g_autoptr(RyEvidence) evidence = ry_evidence_new();
    if (!add_runs(evidence, cases, allocator->profile, error))
        return FALSE;
    RyFitProblem problem = ry_evidence_problem(evidence, allocator->constants, allocator->count,
                                               RY_REFIT_INDEPENDENT, RY_REFIT_NOISE);
    problem.predict = predict;
    problem.depends = NULL;
    g_autoptr(RyFit) fit = ry_refit_fit(refit, evidence, &problem, error);
    if (!fit)
        return FALSE;
    g_autofree const char **families = g_new0(const char *, problem.count);
    g_auto(RyErrors) errors =
        ry_errors_new(problem.count, families, fit->predicted, problem.measured);
    printf("%s, reserved memory: mean error %.1f%% on %u runs\n", allocator->profile,
           100 * errors.mean, problem.count);
    return TRUE;
}

gboolean ry_refit_memory(RyRefit *refit, GError **error)
{
    g_autoptr(RyCases) cases = ry_refit_cases(error);
    for (gsize i = 0; i < G_N_ELEMENTS(ALLOCATORS); i++)
        if (!cases || !fit_allocator(refit, cases, &ALLOCATORS[i], error))
            return FALSE;
    return TRUE;
}
