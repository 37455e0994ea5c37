#include "api/logs.h"

#include "api/call_inputs.h"
#include "api/outputs.h"
#include "base/error.h"
#include "formats/logs/job.h"
#include "formats/megatron/launch.h"
#include "review/measured_step.h"
#include "review/transports.h"
#include "scenario/bundle.h"

RyLogText *ry_logs_peek(const char *path)
{
    gboolean can_reread = g_file_test(path, G_FILE_TEST_IS_REGULAR) || ry_bundle_stand_in(path);
    return can_reread ? ry_log_text_read(path, NULL) : NULL;
}

RyLogText *ry_logs_peek_at_steps(const char *path)
{
    g_autoptr(RyLogText) logs = ry_logs_peek(path);
    g_autoptr(RyTrainingLog) log = logs ? ry_training_log_parse(logs->text->str) : NULL;
    return log && log->reports->len > 0 ? g_steal_pointer(&logs) : NULL;
}

static gboolean names_workload(const RyCall *call)
{
    for (guint i = 0; i < call->assignments->len; i++)
        if (ry_path_same(ry_call_assignments(call)[i].path, "workload"))
            return TRUE;
    return FALSE;
}

/* Arguments that cannot be modelled still leave the log's own evidence, so they get only a note. */
static RyScenario *listed_scenario(RyCall *call, const RyLogText *logs)
{
    g_autoptr(GError) problem = NULL;
    g_autoptr(RyScenario) scenario = ry_logged_scenario(
        logs, ry_call_assignments(call), call->assignments->len, call->reply->notes, &problem);
    g_autoptr(RySetup) setup =
        scenario ? ry_setup_new(scenario, RY_NEED_WORKLOAD | RY_NEED_PLAN, &problem) : NULL;
    if (problem)
        ry_call_note(call, "the log's arguments give no scenario: %s", problem->message);
    return setup ? g_steal_pointer(&scenario) : NULL;
}

RyScenario *ry_logs_scenario(RyCall *call, const char *name, const RyLogText *logs, GError **error)
{
    g_autoptr(RyScenario) listed =
        name || names_workload(call) ? NULL : listed_scenario(call, logs);
    if (!listed)
        return ry_call_scenario(call, name, error);
    return ry_outputs_check_scenario(call, listed, error) ? g_steal_pointer(&listed) : NULL;
}

static void note_settings(const RyCall *call, const RyCase *one)
{
    g_autoptr(GString) words = g_string_new(NULL);
    ry_case_append_settings(words, one->settings);
    if (words->len > 0)
        ry_call_note(call, "%s: the job ran with%s", one->origin, words->str);
}

gboolean ry_logs_complete(RyCall *call, const RyJobLog *log, RyScenario *scenario, GError **error)
{
    g_autoptr(RyCases) cases = ry_cases_new();
    const RyCase *one =
        ry_logged_case(cases, log->name, log->training, scenario, call->assignments);
    note_settings(call, one);
    return ry_path_set_all(scenario, (const RyAssignment *)(gpointer)one->settings->data,
                           one->settings->len, error) &&
           ry_job_log_size_plan(log, scenario, error);
}

/* A profile fitted to a fault, or to another job's steps, would be wrong for every run. */
static gboolean measure(const RyJobLog *log, RyMeasurement *measurement, GError **error)
{
    const RySetup *setup = measurement->setup;
    g_autofree char *other = ry_log_differs_from_job(log, setup->jobs);
    g_autoptr(RySteady) steady = ry_measured_step_new(log, setup->jobs);
    if (other)
        return ry_refuse(error, "%s: %s; give the job that ran", log->name, other);
    if (!steady || steady->is_cold)
        return ry_refuse(error, "%s: the log times no step after its warm-up; give a longer one",
                         log->name);
    measurement->measured_s = steady->step_s;
    return TRUE;
}

static void note_faults(const RyCall *call, const RyJobLog *log)
{
    RyTransports transports = ry_transports_of(log, FALSE);
    for (RySlowTransport kind = 0; kind < RY_SLOW_TRANSPORTS; kind++)
        if (transports.uses[kind].line > 0)
            ry_call_note(call, "%s: %s; mend that rather than calibrate to it", log->name,
                         RY_TRANSPORT_SPECS[kind].what);
    ry_transports_clear(&transports);
}

gboolean ry_logs_add_step(RyCall *call, RyEvidence *evidence, const char *path, RyLogText *text,
                          const char *name, GError **error)
{
    g_autoptr(RyJobLog) log = ry_job_log_new(text, 0, error);
    g_autoptr(RyScenario) scenario = log ? ry_logs_scenario(call, name, text, error) : NULL;
    if (!scenario)
        return FALSE;
    if (!ry_scenario_has_workload(scenario))
        return ry_refuse(error,
                         "%s: the log does not describe its job; give a scenario as the last file, "
                         "or --workload and the plan",
                         path);
    g_autoptr(RyCases) cases = ry_cases_new();
    const RyCase *one = ry_logged_case(cases, path, log->training, scenario, call->assignments);
    if (!ry_logs_complete(call, log, scenario, error))
        return FALSE;
    RyMeasurement step = {.scenario = g_steal_pointer(&scenario),
                          .words = ry_evidence_words(one->settings, call->assignments),
                          .scenario_name =
                              !name && ry_megatron_is_listing(text->text->str) ? path : name};
    if (!ry_evidence_add(evidence, step, "steps", path, error))
        return FALSE;
    RyMeasurement *added = ry_evidence_at(evidence, evidence->measurements->len - 1);
    if (!measure(log, added, error))
        return FALSE;
    ry_call_note(call, "%s: a steady step takes %s", path, RY_TIME_TEXT(added->measured_s));
    note_faults(call, log);
    return TRUE;
}
