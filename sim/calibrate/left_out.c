#include "calibrate/left_out.h"

#include <math.h>

#include "calibrate/screening.h"
#include "run/confidence.h"
#include "run/settings.h"

enum {
    MOST_FOLDS = 12,
    LEAST_WITNESSES = 3, /* other runs that it takes to cast doubt on a step */
};

double *ry_left_out_predict(const RyFit *fit, GError **error)
{
    const RyFitProblem *problem = &fit->problem;
    g_autofree guint *folds = g_new0(guint, problem->count); /* from 1 */
    guint distinct = 0;
    for (guint m = 0; m < problem->count; m++) {
        const RyMeasurement *step = ry_evidence_at(problem->data, m);
        if (ry_measurement_is_of_model(step))
            folds[m] = step->original < m ? folds[step->original] : 1 + distinct++ % MOST_FOLDS;
    }
    g_autofree double *unseen = g_new0(double, problem->count);
    g_autofree double *weights = g_new0(double, problem->count);
    for (guint fold = 1; fold <= MIN(distinct, MOST_FOLDS); fold++) {
        for (guint m = 0; m < problem->count; m++)
            weights[m] = folds[m] == fold ? 0 : problem->weights[m];
        g_autoptr(RyFit) without = ry_fit_again(fit, weights, error);
        if (!without)
            return NULL;
        for (guint m = 0; m < problem->count; m++)
            if (folds[m] == fold)
                unseen[m] = without->predicted[m];
    }
    return g_steal_pointer(&unseen);
}

static guint count_runs(const RyEvidence *evidence)
{
    guint count = 0;
    for (guint m = 0; m < evidence->measurements->len; m++) {
        const RyMeasurement *step = ry_evidence_at(evidence, m);
        count += (guint)(ry_measurement_is_of_model(step) && step->original == m);
    }
    return count;
}

static gboolean are_outliers_few(const RyFit *fit, const RyTrust *trust, const double *unseen)
{
    double majority = 0;
    for (guint m = 0; m < fit->problem.count; m++)
        if (unseen[m] > 0)
            majority += ry_trust_is_outlier(trust, fit, m) ? -1 : 1;
    return majority > 0;
}

static RyMiss miss_of(const RyRun *run, double error, double weight)
{
    RyMiss miss = {ry_confidence_exposure(run->setup, run->jobs), error, weight};
    miss.exposure.to[RY_DOUBT_UNVALIDATED] = 0;
    /* Waits for NVLink say nothing of the network, which is where sites differ. */
    if (!ry_setup_spans_domains(run->setup))
        miss.exposure.to[RY_DOUBT_TRAFFIC] = 0;
    return miss;
}

gboolean ry_left_out_review(const RyFit *fit, const RyTrust *trust, const double *unseen,
                            GArray *suspects, RyScenario *profile, GError **error)
{
    const RyEvidence *evidence = fit->problem.data;
    gboolean has_witnesses = count_runs(evidence) > LEAST_WITNESSES;
    gboolean may_be_mistyped = are_outliers_few(fit, trust, unseen);
    g_autoptr(GArray) misses = g_array_new(FALSE, FALSE, sizeof(RyMiss));
    for (guint m = 0; m < fit->problem.count; m++) {
        double measured_s = evidence->measured_s[m];
        gboolean is_outlier = ry_trust_is_outlier(trust, fit, m);
        if (is_outlier)
            ry_suspect_row(suspects, m, RY_ROW_OUTLIER, fit->predicted[m] / measured_s - 1);
        if (unseen[m] == 0)
            continue;
        g_autoptr(RyRun) run = ry_evidence_run(evidence, m, fit->values, error);
        if (!run || (fit->workers && !ry_progress_check(&fit->workers->progress, error)))
            return FALSE;
        double missed = log(measured_s / unseen[m]);
        /* An outlier shows that a step can fall outside the range. By how much is believed only
         * where too few other steps speak against it, and it validates nothing. */
        if (is_outlier && may_be_mistyped)
            missed = CLAMP(missed, -RY_OUTLIER, RY_OUTLIER);
        if (!is_outlier && has_witnesses && fabs(missed) > RY_OUTLIER)
            ry_suspect_row(suspects, m, RY_ROW_UNCONFIRMED, unseen[m] / measured_s - 1);
        if (!is_outlier)
            ry_confidence_cover(profile, run->setup);
        RyMiss miss = miss_of(run, missed, evidence->weights[m]);
        g_array_append_val(misses, miss);
    }
    RyValidation stack = ry_validation_read(profile);
    if (stack.has_range && misses->len > 0) {
        RyRange site =
            ry_range_at_site(&stack.range, &g_array_index(misses, RyMiss, 0), misses->len);
        ry_range_store(&site, profile);
    }
    return TRUE;
}
