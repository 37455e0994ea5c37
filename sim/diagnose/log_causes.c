/* Adds what the logs show to a diagnosis, and reconciles it with what any traces showed. */
#include "diagnose/log_causes.h"

#include "review/suspects.h"

/* Steps of one run differ by less than this share. */
#define MOST_UNLIKE 0.1

/* NULL if none of the first `count` has the code. */
static RyCause *find_cause(const GArray *causes, guint count, const char *code)
{
    for (guint i = 0; i < count; i++)
        if (g_str_equal(g_array_index(causes, RyCause, i).code, code))
            return &g_array_index(causes, RyCause, i);
    return NULL;
}

/* The first `traced` causes are from traces. Where a log's timers show one of them again, the
 * traces' account is the fuller, and stays. */
static void drop_repeats(RyDiagnosis *diagnosis, guint traced)
{
    for (guint i = diagnosis->causes->len; i-- > traced;) {
        const RyCause *same = find_cause(diagnosis->causes, traced,
                                         g_array_index(diagnosis->causes, RyCause, i).code);
        if (same && same->seconds >= RY_LEAST_CAUSE * diagnosis->measured_s)
            g_array_remove_index(diagnosis->causes, i);
    }
}

/* Traces seldom name their hosts, so their causes may have only the scenario's. */
static void name_hosts(RyDiagnosis *diagnosis)
{
    for (guint i = 0; i < diagnosis->causes->len; i++) {
        RyCause *cause = &g_array_index(diagnosis->causes, RyCause, i);
        g_auto(RySuspects) suspects = ry_suspects_new();
        gboolean knows_all = cause->ranks->len > 0;
        for (guint r = 0; knows_all && r < cause->ranks->len; r++) {
            const char *host =
                ry_job_log_host(diagnosis->log, g_array_index(cause->ranks, guint, r));
            knows_all = host != NULL;
            ry_suspects_add(&suspects, RY_NONE, host);
        }
        if (!knows_all)
            continue;
        g_free(cause->hosts);
        cause->hosts = ry_suspects_hosts(&suspects);
    }
}

/* Where traces show a slow network and the log says why, the log's faults share the seconds that
 * were measured. */
static gboolean add_transports(RyDiagnosis *diagnosis, const RyAudit *audit, GError **error)
{
    GArray *causes = diagnosis->causes;
    guint before = causes->len;
    RyCause *slow = find_cause(causes, before, "slow-network");
    double measured_s = slow ? slow->seconds : 0;
    if (slow)
        slow->seconds = 0;
    if (!ry_transport_causes_add(diagnosis, audit, error))
        return FALSE;
    double priced_s = 0;
    for (guint i = before; i < causes->len; i++)
        priced_s += g_array_index(causes, RyCause, i).seconds;
    for (guint i = before; measured_s > 0 && i < causes->len; i++) {
        RyCause *cause = &g_array_index(causes, RyCause, i);
        cause->seconds =
            measured_s * (priced_s > 0 ? cause->seconds / priced_s : 1.0 / (causes->len - before));
    }
    if (measured_s > 0 && causes->len == before)
        find_cause(causes, before, "slow-network")->seconds = measured_s;
    return TRUE;
}

/* The profiler slows the host, so what the traced step takes beyond the log's is first put down to
 * that. */
static void discount_profiling(RyDiagnosis *diagnosis)
{
    double traced_s = diagnosis->traces->job.step.seconds;
    double extra_s = traced_s - diagnosis->measured_s;
    double least_s = RY_LEAST_CAUSE * diagnosis->measured_s;
    if (extra_s < least_s)
        return;
    RyCause *host = find_cause(diagnosis->causes, diagnosis->causes->len, "host-bound");
    double profiling_s = host ? CLAMP(host->seconds, 0, extra_s) : 0;
    if (host && profiling_s >= least_s) {
        host->seconds -= profiling_s;
        ry_diagnosis_note(diagnosis,
                          "The traced step is %s longer than the log's, so %s of the time that its "
                          "GPUs wait for their hosts is put down to the profiler.",
                          RY_TIME_TEXT(extra_s), RY_TIME_TEXT(profiling_s));
    }
    if (extra_s - profiling_s > MOST_UNLIKE * diagnosis->measured_s)
        ry_diagnosis_note(diagnosis,
                          "Even without waits for the host, the traced step is %s longer than the "
                          "log's. Causes from the traces are priced in that step, and the log's "
                          "may not have them.",
                          RY_TIME_TEXT(extra_s - profiling_s));
}

gboolean ry_diagnosis_add_log(RyDiagnosis *diagnosis, const RyJobLog *log, GError **error)
{
    const RySetup *setup = ry_diagnosis_setup(diagnosis);
    const RyPlan *plan = setup->jobs->has_plan ? &setup->jobs->plan : NULL;
    g_autoptr(RyAudit) audit = ry_audit_new(log, setup->topology, plan, error);
    if (!audit)
        return FALSE;
    diagnosis->log = log;
    diagnosis->steady = ry_measured_step_new(log, diagnosis->run ? setup->jobs : NULL);
    if (diagnosis->steady) {
        diagnosis->measured_s = diagnosis->steady->step_s;
        diagnosis->measured_steps = diagnosis->steady->steps;
    }
    if (diagnosis->steady && !diagnosis->steady->is_cold && diagnosis->traces)
        discount_profiling(diagnosis);
    ry_log_notes_add(diagnosis, audit);
    name_hosts(diagnosis);
    guint traced = diagnosis->causes->len;
    if (!ry_timer_causes_add(diagnosis, error))
        return FALSE;
    drop_repeats(diagnosis, traced);
    return add_transports(diagnosis, audit, error);
}
