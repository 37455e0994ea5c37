#include "api/commands/run.h"
#include "api/call_inputs.h"
#include "api/chakra.h"
#include "api/outputs.h"
#include "api/settings.h"
#include "base/error.h"
#include "review/report/what_if_report.h"
#include "run/report/megatron.h"
#include "run/report/run_json.h"
#include "run/report/run_text.h"
#include "run/report/torchtitan.h"
#include "run/report/trace.h"
#include "run/trials.h"
#include "scenario/emit.h"

/* Of the progress, for a run that other work follows. */
#define FIRST_RUN_SHARE 0.2

static gboolean emit_xml(const RySetup *setup, GString *out, GError **error G_GNUC_UNUSED)
{
    g_autoptr(RyScenario) whole = ry_resolve_join(setup->settings);
    ry_emit_xml(whole, RY_ELEMENT_SCENARIO, RY_FROM_DEFAULT, NULL, out);
    return TRUE;
}

gboolean ry_call_emit(RyCall *call, const RySetup *setup, GError **error)
{
#define WRITER(word, write) write,
    static gboolean (*const WRITERS[])(const RySetup *, GString *,
                                       GError **) = {RY_EMITTERS(WRITER)};
    guint form = ry_call_number(call, "--emit", 0);
    if (setup->jobs->model.recording && WRITERS[form] != emit_xml)
        return ry_refuse(error, "a recording has no plan to launch; use --emit xml");
    return WRITERS[form](setup, call->reply->out, error);
}

RyRun *ry_call_first_run(RyCall *call, const RyScenario *scenario, const RyRunOptions *options,
                         GError **error)
{
    guint trials = ry_call_number(call, "--trials", 0);
    int later = (trials > 0) + (ry_call_option(call, "--what-if") != NULL) +
                (ry_call_option(call, "--chakra") != NULL);
    ry_passes_expect(call->passes, later == 0 ? 1 : MIN(FIRST_RUN_SHARE, 1.0 / MAX(trials, 1)));
    RyRunOptions judging = *options;
    judging.judges_script = TRUE;
    RyRun *run = ry_run_new(scenario, &judging, error);
    ry_passes_expect(call->passes, 1.0 / MAX(later, 1));
    return run;
}

GPtrArray *ry_call_what_if(const RyCall *call, const RyRun *run)
{
    return ry_call_option(call, "--what-if") ? ry_what_if_run(run, &call->workers) : NULL;
}

void ry_call_print_run(RyCall *call, JsonObject *document, const RyRun *run, const GPtrArray *gains)
{
    gboolean has_jobs = run && run->setup->job_count > 1;
    g_autoptr(JsonObject) rows =
        run && gains && call->format == RY_FORMAT_CSV ? ry_what_if_rows(run->setup, gains) : NULL;
    ry_call_print_rows(call, rows ? rows : document, gains ? "what_if" : has_jobs ? "jobs" : NULL);
}

static gboolean emit(RyCall *call, const RyScenario *scenario, GError **error)
{
    g_autoptr(RySetup) setup = ry_setup_new(scenario, RY_NEED_WORKLOAD | RY_NEED_PLAN, error);
    return setup && ry_call_emit(call, setup, error);
}

static void report(RyCall *call, const RyRun *run)
{
    g_autoptr(GPtrArray) gains = ry_call_what_if(call, run);
    g_autoptr(JsonObject) document =
        ry_call_option(call, "--html") || call->format != RY_FORMAT_TEXT ? ry_run_json(run) : NULL;
    if (document && gains)
        ry_what_if_json(document, run->setup, gains);
    if (call->format != RY_FORMAT_TEXT) {
        ry_call_print_run(call, document, run, gains);
    } else {
        ry_run_text(run, call->terminal, call->reply->out);
        if (gains)
            ry_what_if_text(run, gains, call->terminal, call->reply->out);
    }
    ry_call_page(call, document, run);
}

/* The trials are of the whole run, and CSV may have a line for each gain or job instead. */
static gboolean check_trials_show(const RyCall *call, const RyScenario *scenario, GError **error)
{
    gboolean has_other_lines = ry_call_option(call, "--what-if") || ry_settings_jobs(scenario) > 1;
    return call->format != RY_FORMAT_CSV || !has_other_lines || ry_call_option(call, "--html") ||
           ry_refuse(
               error,
               "CSV has no place for --trials beside --what-if or several jobs; use --format json");
}

static gboolean run_command(RyCall *call, GError **error)
{
    g_autoptr(RyScenario) scenario = ry_call_scenario(call, call->operands[0], error);
    guint trials = ry_call_number(call, "--trials", 0);
    if (!scenario || (trials && !check_trials_show(call, scenario, error)))
        return FALSE;
    if (ry_call_option(call, "--emit"))
        return emit(call, scenario, error);

    const char *chakra = ry_call_option(call, "--chakra");
    if (chakra && !ry_call_claim_chakra(call, scenario, error))
        return FALSE;
    const char *trace = ry_call_option(call, "--trace");
    RyRunOptions options = {.detail = call->format == RY_FORMAT_TEXT ? RY_DETAIL_TIMELINE
                                                                     : RY_DETAIL_RESULTS,
                            .progress = call->workers.progress,
                            .is_traced = trace != NULL};
    options.detail = trace || ry_call_option(call, "--html") ? RY_DETAIL_TRACE : options.detail;
    g_autoptr(RyRun) run = ry_call_first_run(call, scenario, &options, error);
    if (!run || (trials && !ry_trials_run(run, scenario, trials, &call->workers, error)) ||
        (trace && !ry_trace_write(run, ry_outputs_content(call, trace), error)))
        return FALSE;
    report(call, run);
    return !chakra || ry_call_write_chakra(call, run->jobs, error);
}

static const RyOptionSpec OPTIONS[] = {
    RY_WHAT_IF_OPTION,
    {"--trace", RY_OPTION_REPORT, "FILE", .help = "Write a trace for Perfetto"},
    {"--chakra", RY_OPTION_TEXT, "PREFIX",
     .help = "Write the step as Chakra traces, for ASTRA-sim"},
    {"--emit", RY_OPTION_CHOICE, RY_EMIT_FORMS, "Print the resolved scenario instead of running it",
     .excludes = "--trace --chakra --trials --what-if --html --format",
     .reason = "prints the scenario instead of running it"},
    {"--trials", RY_OPTION_COUNT, "N", "Run this many seeds, and give the spread", .least = 2,
     .most = RY_MAX_RUNS},
    {0},
};

const RyCommand RY_COMMAND_RUN = {
    .name = "run",
    .operands = "[SCENARIO]",
    .summary = "Simulate one training step, and show where its time goes",
    .examples =
        "  railyard run --workload llama3-70b --gpus 1024 --tp 8 --pp 4\n"
        "  railyard run --workload mixtral-8x7b --gpus 64 --pp 4 --ep 8 --set moe.skew=1.5\n"
        "  railyard run --workload llama3-8b --gpus 16 --tp 2 --pp 2 --what-if\n"
        "  railyard run scenarios/moe-cross-tier.xml --format json --trace step.json\n",
    .most = 1,
    .takes = RY_TAKES_SETTINGS | RY_TAKES_FORMAT | RY_TAKES_HTML,
    .options = OPTIONS,
    .run = run_command,
};
