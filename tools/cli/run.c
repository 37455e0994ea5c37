#include "base/error.h"
#include "base/output.h"
#include "commands.h"
#include "report/run_json.h"
#include "report/run_text.h"
#include "report/trace.h"
#include "scenario/emit.h"
#include "study/trials.h"

static gboolean emit(RyCli *cli, const RyScenario *scenario, const char *form, GError **error)
{
    static const char *const FORMS[] = {"xml", NULL};
    guint choice = 0;
    if (!ry_cli_choice("--emit", form, FORMS, &choice, error))
        return FALSE;
    g_autoptr(RySetup) setup = ry_setup_new(scenario, RY_NEED_WORKLOAD | RY_NEED_PLAN, error);
    if (!setup)
        return FALSE;
    g_autoptr(RyScenario) whole = ry_resolve_join(setup->settings);
    ry_emit_xml(whole, RY_ELEMENT_SCENARIO, RY_FROM_DEFAULT, NULL, cli->out);
    return TRUE;
}

static gboolean write_trace(const RyRun *run, const char *path, GError **error)
{
    g_autoptr(GString) trace = g_string_new(NULL);
    return ry_trace_write(run, trace, error) && ry_output_write(path, trace, error);
}

static gboolean run_command(RyCli *cli, GError **error)
{
    g_autofree char *trace = NULL;
    g_autofree char *form = NULL;
    g_autofree char *trials_text = NULL;
    const GOptionEntry entries[] = {
        {"trace", 0, 0, G_OPTION_ARG_FILENAME, &trace, "Write a trace for Perfetto", "FILE"},
        {"emit", 0, 0, G_OPTION_ARG_FILENAME, &form,
         "Print the resolved scenario instead of running it", "xml"},
        {"trials", 0, 0, G_OPTION_ARG_FILENAME, &trials_text,
         "Run this many seeds, and give the spread", "N"},
        {0},
    };
    guint trials = 0;
    if (!ry_cli_parse(cli, entries, 0, 1, error) ||
        !ry_cli_count("--trials", trials_text, 2, RY_MAX_RUNS, &trials, error))
        return FALSE;
    g_autoptr(RyScenario) scenario = ry_cli_scenario(cli, cli->words[0], error);
    if (!scenario)
        return FALSE;
    if (form && (trace || trials))
        return ry_refuse(error, "--emit prints the scenario instead of running it, so it cannot go "
                                "with --trace or --trials");
    if (form)
        return emit(cli, scenario, form, error);

    RyRunOptions options = {cli->format == RY_FORMAT_TEXT ? RY_DETAIL_TIMELINE : RY_DETAIL_RESULTS,
                            cli->workers.progress};
    options.detail = trace ? RY_DETAIL_TRACE : options.detail;
    g_autoptr(RyRun) run = ry_run_new(scenario, &options, error);
    if (!run || (trials && !ry_trials_run(run, scenario, trials, &cli->workers, error)) ||
        (trace && !write_trace(run, trace, error)))
        return FALSE;
    if (cli->format == RY_FORMAT_TEXT) {
        ry_run_text(run, &cli->terminal, cli->out);
    } else {
        g_autoptr(JsonObject) document = ry_run_json(run);
        ry_cli_print(cli, document, run->setup->job_count > 1 ? "jobs" : NULL);
    }
    return TRUE;
}

const RyCommand RY_COMMAND_RUN = {
    "run",
    "[SCENARIO]",
    "Simulate one training step, and show where its time goes",
    "  railyard run --workload llama3-70b --gpus 1024 --tp 8 --pp 4\n"
    "  railyard run --workload mixtral-8x7b --gpus 64 --pp 4 --ep 8 --set moe.skew=1.5\n"
    "  railyard run scenarios/moe-cross-tier.xml --format json --trace step.json\n",
    RY_TAKES_SETTINGS | RY_TAKES_FORMAT,
    run_command};
