#include "refit.h"

enum { ROUNDS = 2 };

#define NOISE 0.04

RyFit *ry_refit_fit(RyRefit *refit, RyEvidence *evidence, const RyConstant *constants, guint count,
                    double independent, GError **error)
{
    for (guint m = 0; m < evidence->measurements->len; m++) {
        const RyMeasurement *measurement = ry_evidence_at(evidence, m);
        const RyScenario *settings = measurement->setup->jobs->settings;
        const char *gpu = ry_text(settings, RY_NODE_GPU);
        const char *profile = ry_text(settings, RY_SOFTWARE_PROFILE);
        ry_refit_apply(refit, measurement->scenario, gpu, profile);
        ry_refit_apply(refit, measurement->setup->settings->pdata[0], gpu, profile);
    }
    g_autofree double *start = g_new0(double, count);
    for (guint c = 0; c < count; c++)
        start[c] =
            constants[c].owners ? ry_refit_value(refit, &constants[c]) : constants[c].unknown.prior;
    RyProblem problem = ry_evidence_problem(evidence, constants, count, independent, NOISE);
    g_autoptr(RyFit) fit = ry_fit_new(&problem, start, &refit->workers, error);
    if (!fit || !ry_fit_improve(fit, ROUNDS, error))
        return NULL;
    for (guint c = 0; c < count; c++)
        if (constants[c].owners)
            ry_refit_store(refit, &constants[c], fit->values[c]);
    return g_steal_pointer(&fit);
}
