#include "review/report/verdict.h"

#include "run/finding.h"

static guint collect(const GArray *findings, RySeverity severity, GPtrArray *codes)
{
    guint count = 0;
    for (guint i = 0; i < findings->len; i++) {
        const RyFinding *finding = &g_array_index(findings, RyFinding, i);
        if (finding->severity != severity)
            continue;
        count++;
        if (!g_ptr_array_find_with_equal_func(codes, finding->code, g_str_equal, NULL))
            g_ptr_array_add(codes, (char *)finding->code);
    }
    return count;
}

/* Appends "2 errors (this, that)", if there are any, and returns their number. */
static guint append_count(const RyRun *run, const GPtrArray *audits, RySeverity severity,
                          GString *text)
{
    g_autoptr(GPtrArray) codes = g_ptr_array_new();
    guint count = 0;
    for (guint i = 0; i < audits->len; i++)
        count += collect(((const RyAudit *)audits->pdata[i])->findings, severity, codes);
    for (guint j = 0; run && j < run->setup->job_count; j++)
        count += collect(run->jobs[j].findings, severity, codes);
    g_ptr_array_add(codes, NULL);
    g_autofree char *list = g_strjoinv(", ", (char **)codes->pdata);
    if (count > 0)
        g_string_append_printf(text, "%s%u %s%s (%s)", text->len ? " and " : "", count,
                               ry_severity_name(severity), ry_plural(count), list);
    return count;
}

static gboolean launches(const RyRun *run)
{
    for (guint j = 0; run && j < run->setup->job_count; j++)
        if (run->jobs[j].refusals->len > 0)
            return FALSE;
    return TRUE;
}

/* What the verdict is about. A recording has run already, and has no plan to launch. */
typedef enum { PLAN, LIVE_JOB, RECORDING, SUBJECTS } Subject;

static Subject subject_of(const RyRun *run, const GPtrArray *audits)
{
    if (audits->len > 0)
        return LIVE_JOB;
    for (guint j = 0; run && j < run->setup->job_count; j++)
        if (!run->jobs[j].job->model.recording)
            return PLAN;
    return RECORDING;
}

typedef enum { SOUND, IMPROVABLE, UNLAUNCHABLE, BROKEN } Grade;

static const struct {
    const char *status, *texts[SUBJECTS];
} GRADES[] = {
    [SOUND] = {"pass",
               {"Ready to launch", "Nothing is wrong in what the log shows",
                "Nothing is wrong in the replayed step"}},
    [IMPROVABLE] = {"warn",
                    {"It will run, but could run better", "The job needs a look",
                     "The replayed step needs a look"}},
    [UNLAUNCHABLE] = {"warn",
                      {"It cannot launch as it is", "The job needs a look",
                       "The replayed step needs a look"}},
    [BROKEN] = {"fail",
                {"Do not launch", "The job needs fixing", "The replayed step needs fixing"}},
};

RyVerdict ry_verdict_of(const RyRun *run, const GPtrArray *audits)
{
    g_autoptr(GString) counts = g_string_new(NULL);
    guint errors = append_count(run, audits, RY_ERROR_FINDING, counts);
    guint warnings = append_count(run, audits, RY_WARNING_FINDING, counts);
    Grade grade = errors ? BROKEN : !launches(run) ? UNLAUNCHABLE : warnings ? IMPROVABLE : SOUND;
    return (RyVerdict){errors, warnings, GRADES[grade].status,
                       g_strdup_printf("%s: %s.", GRADES[grade].texts[subject_of(run, audits)],
                                       grade == SOUND ? "no errors or warnings" : counts->str)};
}
