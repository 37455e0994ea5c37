#include "diagnose/log_causes.h"

static void note_steps(RyDiagnosis *diagnosis)
{
    const RyJobLog *log = diagnosis->log;
    const RyTrainingLog *training = log->training;
    g_autofree char *garbled = ry_log_text_place(log->text, training->first_garbled);
    if (training->garbled > 0)
        ry_diagnosis_note(
            diagnosis, "%u line%s of steps could not be read, the first at %s; expected '%s'.",
            training->garbled, ry_plural(training->garbled), garbled, training->expected);
    else if (training->producer && training->reports->len == 0)
        ry_diagnosis_note(diagnosis, "The logs time no step; expected lines such as '%s'.",
                          training->expected);
    if (training->reports->len > 0 && !diagnosis->steady)
        ry_diagnosis_note(diagnosis,
                          "The log gives tokens a second but not the tokens in a step; keep its "
                          "first lines or its time stamps, or give the workload and the plan.");
    if (diagnosis->steady && diagnosis->steady->is_cold)
        ry_diagnosis_note(diagnosis,
                          "The logs time only the start of the run, which is always "
                          "slow, so its step is not judged; let the job run for longer.");
    if (2 * training->conflicts > training->reports->len)
        ry_diagnosis_note(diagnosis,
                          "The logs time the same steps differently, as those of two runs "
                          "would, and the later are used; give the logs of one run.");
    if (training->other)
        ry_diagnosis_note(diagnosis, "The steps are from %s's lines, and those of %s are not used.",
                          training->producer, training->other);
}

/* The rest of an audit's findings become causes. */
static void note_audit(RyDiagnosis *diagnosis, const RyAudit *audit)
{
    static const char *const CODES[] = {"rank-differs",    "tp-unknown",  "channels-unattributed",
                                        "domains-unknown", "log-garbled", NULL};
    for (guint i = 0; i < audit->findings->len; i++) {
        const RyFinding *finding = &g_array_index(audit->findings, RyFinding, i);
        if (g_strv_contains(CODES, finding->code))
            ry_diagnosis_note(diagnosis, "%s", finding->message);
    }
}

static void note_open_channels(RyDiagnosis *diagnosis)
{
    const RyJobLog *log = diagnosis->log;
    for (guint i = 0; i < log->nccl->channels->len; i++) {
        const RyNcclChannel *channel = &g_array_index(log->nccl->channels, RyNcclChannel, i);
        if (!ry_nccl_uses_network(channel->via) || !ry_log_text_is_open(log->text, channel->line))
            continue;
        g_autofree char *place = ry_log_text_place(log->text, channel->line);
        ry_diagnosis_note(
            diagnosis,
            "%s has no line end, so it may be cut short, and is not judged for GPUDirect.", place);
    }
}

void ry_log_notes_add(RyDiagnosis *diagnosis, const RyAudit *audit)
{
    const RySetup *setup = ry_diagnosis_setup(diagnosis);
    if (setup->job_count > 1)
        ry_diagnosis_note(diagnosis,
                          "The scenario has %u jobs, and the logs are taken to be of the first, "
                          "'%s'; to diagnose another, put it first.",
                          setup->job_count, setup->jobs->name);
    const RyLogText *text = diagnosis->log->text;
    for (guint i = 0; i < text->files->len; i++)
        if (ry_log_text_at(text, i)->is_cut)
            ry_diagnosis_note(diagnosis, "%s is cut off, and is read as far as it goes.",
                              ry_log_text_at(text, i)->name);
    note_open_channels(diagnosis);
    g_autofree char *other =
        diagnosis->run ? ry_log_differs_from_job(diagnosis->log, diagnosis->run->jobs->job) : NULL;
    if (other)
        ry_diagnosis_note(diagnosis, "The prediction is not of the job that ran: %s.", other);
    note_steps(diagnosis);
    note_audit(diagnosis, audit);
}
