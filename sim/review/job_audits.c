#include "review/job_audits.h"

#include "base/error.h"
#include "base/names.h"
#include "review/measured_step.h"
#include "run/job_names.h"

gboolean ry_job_audits_match(const RySetup *setup, const char *const *names, guint logs,
                             guint *jobs, GError **error)
{
    guint named = names ? g_strv_length((GStrv)names) : 0;
    if (named > 0 && named != logs)
        return ry_refuse(error,
                         "--job says whose a log is, so give it once for each log, in their "
                         "order; there are %u of it and %u log%s",
                         named, logs, ry_plural(logs));
    if (logs > setup->job_count)
        return ry_refuse(error,
                         "there are %u logs for %u job%s; give at most one for each, joining a "
                         "job's files with cat",
                         logs, setup->job_count, ry_plural(setup->job_count));
    for (guint i = 0; i < logs; i++) {
        jobs[i] = i;
        if (named > 0 && !ry_setup_find_job(setup, names[i], &jobs[i], error))
            return FALSE;
        for (guint earlier = 0; named > 0 && earlier < i; earlier++)
            if (jobs[earlier] == jobs[i])
                return ry_refuse(error, "--job names '%s' twice; join its logs with cat", names[i]);
    }
    return TRUE;
}

/* A clean verdict must not seem to cover a job that has no log. */
static void note_unaudited(const RySetup *setup, const GPtrArray *audits)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new_null_terminated(0, NULL, TRUE);
    for (guint j = 0; j < setup->job_count; j++)
        g_ptr_array_add(names, (char *)setup->jobs[j].name);
    for (guint i = 0; i < audits->len; i++)
        g_ptr_array_remove(names, (char *)setup->jobs[((RyAudit *)audits->pdata[i])->job].name);
    if (names->len == 0)
        return;
    g_autofree char *list = ry_names_join((const char *const *)names->pdata, "and");
    ry_findings_add(((RyAudit *)audits->pdata[0])->findings, "jobs-unaudited", RY_NOTE_FINDING,
                    "No log was given for job%s %s. Give a log for each job, in their order, or "
                    "say whose each is with --job.",
                    ry_plural(names->len), list);
}

GPtrArray *ry_job_audits_new(const RySetup *setup, const RyRun *run, const GPtrArray *logs,
                             const guint *jobs, GError **error)
{
    g_autoptr(GPtrArray) audits = g_ptr_array_new_with_free_func((GDestroyNotify)ry_audit_free);
    for (guint i = 0; i < logs->len; i++) {
        const RyJob *job = &setup->jobs[jobs[i]];
        RyAudit *audit =
            ry_audit_new(logs->pdata[i], setup->topology, job->has_plan ? &job->plan : NULL, error);
        if (!audit && setup->job_count > 1)
            g_prefix_error(error, "job '%s' (--job names another): ", job->name);
        if (!audit)
            return NULL;
        audit->job = jobs[i];
        ry_measured_step_report(audit->log, run, audit->job, audit->findings);
        g_ptr_array_add(audits, audit);
    }
    if (audits->len > 0 && setup->job_count > 1)
        note_unaudited(setup, audits);
    return g_steal_pointer(&audits);
}
