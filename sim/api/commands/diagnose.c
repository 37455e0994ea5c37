#include "api/logs.h"
#include "api/outputs.h"
#include "api/settings.h"
#include "base/error.h"
#include "diagnose/inputs.h"
#include "diagnose/log_causes.h"
#include "diagnose/report/diagnosis_json.h"
#include "diagnose/report/diagnosis_page.h"
#include "diagnose/report/diagnosis_text.h"

static void note_skipped(RyDiagnosis *diagnosis, const GPtrArray *skipped)
{
    if (skipped->len == 1)
        ry_diagnosis_note(diagnosis, "%s does not read as a log or a trace, and is skipped.",
                          (const char *)skipped->pdata[0]);
    else if (skipped->len > 1)
        ry_diagnosis_note(diagnosis,
                          "%s and %u more do not read as logs or traces, and are skipped.",
                          (const char *)skipped->pdata[0], skipped->len - 1);
}

/* Folders hold inputs that the command line does not name. A skipped file may be a damaged one, so
 * only an earlier page may be replaced. */
static gboolean check_outputs(RyCall *call, const RyInputs *inputs, GError **error)
{
    for (guint i = 0; i < inputs->traces->len; i++)
        g_ptr_array_add(call->inputs, g_strdup(inputs->traces->pdata[i]));
    for (guint i = 0; i < inputs->logs->files->len; i++)
        g_ptr_array_add(call->inputs, g_strdup(ry_log_text_at(inputs->logs, i)->name));
    for (guint i = 0; i < inputs->skipped->len; i++)
        if (!g_str_has_suffix(inputs->skipped->pdata[i], ".html"))
            g_ptr_array_add(call->inputs, g_strdup(inputs->skipped->pdata[i]));
    return ry_outputs_check_cases(call, NULL, error);
}

/* Traces that do not state their job's size may be of only its first ranks. */
static gboolean check_one_job(const RyTraceStudy *traces, const RyJobLog *log, GError **error)
{
    const RyTrace *first = ry_match_trace(traces->job.match, 0);
    guint traced = traces->job.recording->gpus;
    guint logged = log->training->gpus;
    return logged == 0 || logged == traced || (logged > traced && first->world_size == 0) ||
           ry_refuse(
               error,
               "%s is of a job of %u GPUs, and %s is of a job of %u; give the files of one run",
               log->name, logged, first->path, traced);
}

static void report(RyCall *call, const RyDiagnosis *diagnosis)
{
    if (call->format == RY_FORMAT_TEXT) {
        ry_diagnosis_text(diagnosis, call->terminal, call->reply->out);
    } else if (call->format == RY_FORMAT_CSV) {
        ry_diagnosis_csv(diagnosis, call->reply->out);
        for (guint i = 0; i < diagnosis->notes->len; i++)
            ry_call_note(call, "%s", (const char *)diagnosis->notes->pdata[i]);
    } else {
        g_autoptr(JsonObject) document = ry_diagnosis_json(diagnosis);
        ry_call_print(call, document);
    }
}

static gboolean run_command(RyCall *call, GError **error)
{
    /* The inputs decide whether traces are read, a step is run and causes are sized. */
    ry_passes_expect(call->passes, 0.5);
    g_autoptr(RyInputs) inputs = ry_inputs_sort(call->operands, error);
    g_autoptr(RyScenario) scenario =
        inputs && check_outputs(call, inputs, error)
            ? ry_logs_scenario(call, inputs->scenario, inputs->logs, error)
            : NULL;
    if (!scenario)
        return FALSE;
    g_autoptr(RyTraceStudy) traces = NULL;
    if (inputs->traces->len > 0) {
        traces = ry_trace_study_new(inputs->traces, &call->workers, error);
        if (!traces || !ry_trace_study_complete(traces, scenario, error))
            return FALSE;
    }
    g_autoptr(RyJobLog) log = NULL;
    if (inputs->logs->files->len > 0) {
        log = ry_job_log_new(g_steal_pointer(&inputs->logs), ry_settings_gpus(scenario), error);
        if (!log || (traces && !check_one_job(traces, log, error)) ||
            !ry_logs_complete(call, log, scenario, error))
            return FALSE;
    }
    g_autoptr(RyDiagnosis) diagnosis = ry_diagnosis_new(scenario, &call->workers, error);
    if (!diagnosis || (traces && !ry_diagnosis_add_traces(diagnosis, traces, error)) ||
        (log && !ry_diagnosis_add_log(diagnosis, log, error)))
        return FALSE;
    note_skipped(diagnosis, inputs->skipped);
    if (!ry_diagnosis_conclude(diagnosis, error))
        return FALSE;
    report(call, diagnosis);
    if (!ry_call_option(call, "--html"))
        return TRUE;
    RyPage page = ry_call_blank_page(call);
    return ry_diagnosis_page(diagnosis, &page, error);
}

const RyCommand RY_COMMAND_DIAGNOSE = {
    .name = "diagnose",
    .operands = "[SCENARIO] FILE|FOLDER...",
    .summary = "Explain why a real run is slow, from its logs and profiler traces",
    .examples = "  railyard diagnose scenarios/example-run.log --workload llama3-8b --tp 2\n",
    .least = 1,
    .most = G_MAXUINT,
    .takes = RY_TAKES_SETTINGS | RY_TAKES_FORMAT | RY_TAKES_HTML,
    .rows = "causes",
    .run = run_command,
};
