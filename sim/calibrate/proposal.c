#include "calibrate/proposal.h"

#include <math.h>

enum { MOST_CANDIDATES = 12, MOST_VARIED_STEPS = 6 };

/* Each is tried doubled and halved. */
static const struct {
    const char *path;
    gsize offset;
} DEGREES[] = {
    {"plan.tp", G_STRUCT_OFFSET(RyPlan, tp)},
    {"plan.gpus", G_STRUCT_OFFSET(RyPlan, gpus)},
    {"plan.micro-batch", G_STRUCT_OFFSET(RyPlan, micro_batch)},
    {"plan.pp", G_STRUCT_OFFSET(RyPlan, pp)},
    {"plan.ep", G_STRUCT_OFFSET(RyPlan, ep)},
};
enum { VARIATIONS = 2 * G_N_ELEMENTS(DEGREES) };

typedef struct {
    const RyFit *fit;
    RyEvidence *runs;  /* the candidates, each with its prediction for a measurement */
    GArray *proposals; /* RyProposal, one for each of those */
} Candidates;

void ry_proposal_clear(RyProposal *proposal)
{
    g_clear_pointer(&proposal->changes, g_strfreev);
}

/* The batch stays as it was, or follows the GPUs. NULL where there is nothing to halve. */
static GStrv changes_for(const RyPlan *plan, guint variation)
{
    gsize offset = DEGREES[variation / 2].offset;
    double factor = variation % 2 ? 0.5 : 2;
    double degree = factor * G_STRUCT_MEMBER(guint, plan, offset);
    double batch = (double)plan->global_batch;
    if (offset == G_STRUCT_OFFSET(RyPlan, gpus))
        batch *= factor;
    if (degree != floor(degree) || batch != floor(batch))
        return NULL;
    GStrv changes = g_new0(char *, 3);
    changes[0] = g_strdup_printf("%s=%.0f", DEGREES[variation / 2].path, degree);
    changes[1] = g_strdup_printf("training.global-batch=%.0f", batch);
    return changes;
}

static RyScenario *vary(const RyMeasurement *step, char *const *changes)
{
    g_autoptr(RyScenario) scenario = ry_scenario_copy(step->scenario);
    for (char *const *change = changes; *change; change++) {
        g_auto(GStrv) parts = g_strsplit(*change, "=", 2);
        if (!ry_path_set(scenario, parts[0], parts[1], step->origin, NULL))
            return NULL;
    }
    return g_steal_pointer(&scenario);
}

/* Runs are told apart by their predictions, which are equal for equal settings. */
static gboolean is_known(const Candidates *candidates, double step_s)
{
    for (guint m = 0; m < candidates->fit->problem.count; m++)
        if (candidates->fit->predicted[m] == step_s)
            return TRUE;
    for (guint c = 0; c < candidates->proposals->len; c++)
        if (g_array_index(candidates->proposals, RyProposal, c).step_s == step_s)
            return TRUE;
    return FALSE;
}

/* The measured job did run, so what its framework is said to refuse in it is no obstacle. */
static gboolean can_run(const RyJobResult *result, const RyJob *measured)
{
    return result->fits && result->refusals->len <= ry_job_refusal_count(measured, &measured->plan);
}

static void try_variation(Candidates *candidates, guint measurement, guint variation)
{
    const RyMeasurement *step = ry_evidence_at(candidates->fit->problem.data, measurement);
    g_auto(GStrv) changes = changes_for(&step->setup->jobs->plan, variation);
    RyMeasurement varied = {.scenario = changes ? vary(step, changes) : NULL};
    if (!varied.scenario)
        return;
    RyEvidence *runs = candidates->runs;
    guint last = runs->measurements->len;
    g_autoptr(RyRun) run = ry_evidence_add(runs, varied, step->family, step->origin, NULL)
                               ? ry_evidence_run(runs, last, candidates->fit->values, NULL)
                               : NULL;
    if (!run || !can_run(run->jobs, step->setup->jobs) || is_known(candidates, run->jobs->step_s)) {
        g_array_remove_index(runs->measurements, last);
        return;
    }
    ry_evidence_at(runs, last)->measured_s = run->jobs->step_s;
    RyProposal proposal = {measurement, g_steal_pointer(&changes), .step_s = run->jobs->step_s};
    g_array_append_val(candidates->proposals, proposal);
}

/* The steps take turns, each from another variation, so that a few candidates have every kind. */
static gboolean gather(Candidates *candidates, const GArray *steps, GError **error)
{
    guint varied = MIN(steps->len, MOST_VARIED_STEPS);
    const RyWorkers *workers = candidates->fit->workers;
    for (guint i = 0; i < varied * VARIATIONS && candidates->proposals->len < MOST_CANDIDATES;
         i++) {
        guint turn = i % varied;
        if (workers && !ry_progress_check(&workers->progress, error))
            return FALSE;
        try_variation(candidates, g_array_index(steps, guint, turn * steps->len / varied),
                      (i / varied + turn * VARIATIONS / varied) % VARIATIONS);
    }
    return TRUE;
}

/* A measurement of c takes cov(t, c)^2 / (var(c) + noise^2) from the variance of any t. */
static RyProposal *choose(const Candidates *candidates, const RyFit *tried, const GArray *steps)
{
    const RyFit *fit = candidates->fit;
    g_autofree double *constants = ry_fit_covariance(fit);
    guint targets = steps->len + tried->problem.count;
    RyProposal *best = NULL;
    for (guint c = 0; c < tried->problem.count; c++) {
        const double *own = ry_fit_elasticities(tried, c);
        double variance =
            ry_fit_covariance_of(fit, constants, own, own) + pow(tried->problem.noise, 2);
        double now = 0;
        double removed = 0;
        for (guint t = 0; t < targets; t++) {
            const double *target = t < steps->len
                                       ? ry_fit_elasticities(fit, g_array_index(steps, guint, t))
                                       : ry_fit_elasticities(tried, t - steps->len);
            now += ry_fit_covariance_of(fit, constants, target, target);
            removed += pow(ry_fit_covariance_of(fit, constants, target, own), 2) / variance;
        }
        RyProposal *proposal = &g_array_index(candidates->proposals, RyProposal, c);
        proposal->doubt_now = sqrt(now / targets);
        proposal->doubt_then = sqrt((now - removed) / targets);
        if (!best || proposal->doubt_then < best->doubt_then)
            best = proposal;
    }
    return best;
}

gboolean ry_proposal_make(RyProposal *proposal, const RyFit *fit, double noise, GError **error)
{
    const RyEvidence *evidence = fit->problem.data;
    g_autoptr(GArray) steps = g_array_new(FALSE, FALSE, sizeof(guint));
    for (guint m = 0; m < fit->problem.count; m++) {
        const RyMeasurement *each = ry_evidence_at(evidence, m);
        if (ry_measurement_is_of_model(each) && each->setup->job_count == 1)
            g_array_append_val(steps, m);
    }
    g_autoptr(RyEvidence) runs = ry_evidence_new();
    runs->constants = evidence->constants;
    runs->constant_count = evidence->constant_count;
    g_autoptr(GArray) proposals = g_array_new(FALSE, FALSE, sizeof(RyProposal));
    g_array_set_clear_func(proposals, (GDestroyNotify)ry_proposal_clear);
    Candidates candidates = {fit, runs, proposals};
    if (!gather(&candidates, steps, error))
        return FALSE;
    if (proposals->len == 0)
        return TRUE;
    RyFitProblem problem =
        ry_evidence_problem(runs, runs->constants, runs->constant_count, 1, noise);
    g_autoptr(RyFit) tried = ry_fit_new(&problem, fit->values, fit->workers, error);
    if (!tried || !ry_fit_take_differences(tried, error))
        return FALSE;
    RyProposal *best = choose(&candidates, tried, steps);
    *proposal = *best;
    best->changes = NULL;
    return TRUE;
}
