#include "diagnose/report/words.h"

/* Causes are sought in the median step, which hides even long stalls if most steps have none. This
 * is what they add to the mean, or 0 if that is little. */
static double stalls_s(const RyDiagnosis *diagnosis)
{
    const double notable_share = 0.1;
    double added_s = diagnosis->steady ? diagnosis->steady->spike_s
                     : diagnosis->traces
                         ? diagnosis->traces->job.step.mean_s - diagnosis->measured_s
                         : 0;
    return added_s > notable_share * diagnosis->measured_s ? added_s : 0;
}

static RyRunHealth health_of_step(const RyDiagnosis *diagnosis)
{
    if (!ry_diagnosis_compares(diagnosis))
        return RY_RUN_UNKNOWN;
    RyStepVerdict step = ry_measured_step_verdict(diagnosis->run, diagnosis->measured_s);
    return step == RY_SLOWER ? RY_RUN_SLOW : step == RY_FASTER ? RY_RUN_FAST : RY_RUN_HEALTHY;
}

RyRunHealth ry_diagnosis_health(const RyDiagnosis *diagnosis)
{
    RyRunHealth of_step = health_of_step(diagnosis);
    if (of_step != RY_RUN_SLOW && diagnosis->causes->len > 0)
        return RY_RUN_FAULTY;
    gboolean seems_sound = of_step == RY_RUN_HEALTHY || of_step == RY_RUN_UNKNOWN;
    return seems_sound && stalls_s(diagnosis) > 0 ? RY_RUN_STALLING : of_step;
}

const char *ry_diagnosis_status(const RyDiagnosis *diagnosis)
{
    static const char *const NAMES[] = {
        [RY_RUN_SLOW] = "slow",       [RY_RUN_FAULTY] = "faulty", [RY_RUN_STALLING] = "stalling",
        [RY_RUN_HEALTHY] = "healthy", [RY_RUN_FAST] = "fast",     [RY_RUN_UNKNOWN] = "unknown"};
    return NAMES[ry_diagnosis_health(diagnosis)];
}

static char *step_text(const RyDiagnosis *diagnosis)
{
    if (ry_diagnosis_compares(diagnosis))
        return ry_measured_step_text(diagnosis->run, diagnosis->measured_s);
    if (diagnosis->measured_s <= 0)
        return g_strdup("The files time no step.");
    return g_strdup_printf(diagnosis->run ? "A step of the warm-up takes %s."
                                          : "A step takes %s. To learn what it should take, give a "
                                            "scenario, or --workload and a plan.",
                           RY_TIME_TEXT(diagnosis->measured_s));
}

static char *faultless_text(const RyDiagnosis *diagnosis)
{
    if (stalls_s(diagnosis) > 0)
        return g_strdup_printf(
            "The median step shows no fault, but slower steps add %s to the mean.",
            RY_TIME_TEXT(stalls_s(diagnosis)));
    return g_strdup("The files show no fault.");
}

char *ry_diagnosis_conclusion(const RyDiagnosis *diagnosis)
{
    g_autofree char *step = step_text(diagnosis);
    g_autofree char *faultless = faultless_text(diagnosis);
    if (diagnosis->causes->len == 0)
        return g_strjoin(
            " ", step, ry_diagnosis_health(diagnosis) == RY_RUN_FAST ? RY_FASTER_ADVICE : faultless,
            NULL);
    const RyCause *first = &g_array_index(diagnosis->causes, RyCause, 0);
    if (g_str_equal(first->code, "unexplained"))
        return g_strdup_printf("%s The files leave %s of it unexplained.", step,
                               RY_TIME_TEXT(first->seconds));
    if (first->seconds <= 0)
        return g_strdup_printf("%s The files show a fault: %s.", step, first->code);
    return g_strdup_printf("%s The largest cause is %s, which costs %s.", step, first->code,
                           RY_TIME_TEXT(first->seconds));
}

char *ry_ranks_text(const GArray *ranks)
{
    GString *text = g_string_new(NULL);
    const guint *rank = (const guint *)(gpointer)ranks->data;
    for (guint first = 0, last = 0; first < ranks->len; first = ++last) {
        while (last + 1 < ranks->len && rank[last + 1] == rank[last] + 1)
            last++;
        g_string_append_printf(text, "%s%u", first ? "," : "", rank[first]);
        if (last > first)
            g_string_append_printf(text, "-%u", rank[last]);
    }
    return g_string_free(text, FALSE);
}
