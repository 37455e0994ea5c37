#include "review/measured_step.h"

#include <math.h>

#include "formats/logs/job.h"
#include "run/confidence.h"

/* Either way, for a prediction that has no range of its own, as that of timed stages has none. */
#define BARE_MARGIN 0.03

const char RY_FASTER_ADVICE[] =
    "Nothing real speeds a step up, so the prediction is of a slower job than the one that ran: "
    "check the GPU, precision, batch, sequence length, recomputation and software.profile. If all "
    "are right, 'railyard calibrate' fits the model to this run.";

static RyBand expected_of(const RyRun *run, guint job)
{
    const RyJobResult *result = &run->jobs[job];
    if (ry_confidence_is_known(result->job))
        return ry_confidence_expected(run->setup, result);
    return (RyBand){result->step_s * (1 - BARE_MARGIN), result->step_s * (1 + BARE_MARGIN)};
}

static RyStepVerdict verdict_in(RyBand expected_s, double measured_s)
{
    return measured_s > expected_s.high  ? RY_SLOWER
           : measured_s < expected_s.low ? RY_FASTER
                                         : RY_AS_EXPECTED;
}

static char *text_of(const RyRun *run, guint job, double measured_s)
{
    double predicted_s = run->jobs[job].step_s;
    RyBand expected_s = expected_of(run, job);
    RyStepVerdict verdict = verdict_in(expected_s, measured_s);
    g_autofree char *gap =
        g_strdup_printf("%.0f%% %s than", 100 * fabs(measured_s / predicted_s - 1),
                        verdict == RY_SLOWER ? "longer" : "less");
    return g_strdup_printf(
        "A step takes %s, %s the %s predicted (expected %s to %s).", RY_TIME_TEXT(measured_s),
        verdict == RY_AS_EXPECTED ? "in line with" : gap, RY_TIME_TEXT(predicted_s),
        RY_TIME_TEXT(expected_s.low), RY_TIME_TEXT(expected_s.high));
}

RyBand ry_expected_step_s(const RyRun *run)
{
    return expected_of(run, 0);
}

RyStepVerdict ry_measured_step_verdict(const RyRun *run, double measured_s)
{
    return verdict_in(expected_of(run, 0), measured_s);
}

char *ry_measured_step_text(const RyRun *run, double measured_s)
{
    return text_of(run, 0, measured_s);
}

RySteady *ry_measured_step_new(const RyJobLog *log, const RyJob *job)
{
    return ry_steady_new(log->training, job ? ry_job_tokens_per_step(job) / job->plan.gpus : 0);
}

char *ry_log_differs_from_job(const RyJobLog *log, const RyJob *job)
{
    char *size =
        ry_logged_difference(log->training, job->plan.gpus, job->global_batch, job->model.seq);
    return size || job->model.layers == 0 ? size
                                          : ry_logged_split_difference(log->training, &job->plan);
}

void ry_measured_step_report(const RyJobLog *log, const RyRun *run, guint job, GArray *findings)
{
    g_autoptr(RySteady) steady = ry_measured_step_new(log, run ? run->jobs[job].job : NULL);
    if (!steady)
        return;
    if (!run || steady->is_cold) {
        ry_findings_add(findings, "step-unchecked", RY_NOTE_FINDING, "A step takes %s, but %s.",
                        RY_TIME_TEXT(steady->step_s),
                        run ? "the log has only warm-up" : "without a workload none is predicted");
        return;
    }
    g_autofree char *other = ry_log_differs_from_job(log, run->jobs[job].job);
    g_autofree char *text = text_of(run, job, steady->step_s);
    RyStepVerdict verdict = verdict_in(expected_of(run, job), steady->step_s);
    if (other)
        ry_findings_add(findings, "job-differs", RY_WARNING_FINDING,
                        "The log's steps cannot be held against the plan's: %s.", other);
    else if (verdict == RY_SLOWER)
        ry_findings_add(findings, "step-slow", RY_WARNING_FINDING,
                        "%s 'railyard diagnose' looks for the cause.", text);
    else if (verdict == RY_FASTER)
        ry_findings_add(findings, "step-fast", RY_NOTE_FINDING, "%s %s", text, RY_FASTER_ADVICE);
    else
        ry_findings_add(findings, "step-as-expected", RY_NOTE_FINDING, "%s", text);
}
