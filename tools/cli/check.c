#include "commands.h"
#include "report/review/check_json.h"
#include "report/review/check_text.h"
#include "report/review/members.h"

static gboolean run_command(RyCli *cli, GError **error)
{
    if (!ry_cli_parse(cli, NULL, 0, 1, error))
        return FALSE;
    g_autoptr(RyScenario) scenario = ry_cli_scenario(cli, cli->words[0], error);
    RyRunOptions options = {cli->html ? RY_DETAIL_TRACE : RY_DETAIL_RESULTS, cli->workers.progress};
    g_autoptr(RyRun) run = scenario ? ry_run_new(scenario, &options, error) : NULL;
    if (!run)
        return FALSE;
    g_autoptr(JsonObject) document = ry_check_json(run);
    if (cli->format == RY_FORMAT_TEXT)
        ry_check_text(document, run, &cli->terminal, cli->out);
    else
        ry_cli_print(cli, document, run->setup->job_count > 1 ? "jobs" : NULL);
    cli->status =
        ry_member_number(document, "review.errors") > 0 ? RY_EXIT_FOUND_ERROR : RY_EXIT_DONE;
    return ry_cli_write_html(cli, document, run, error);
}

const RyCommand RY_COMMAND_CHECK = {
    "check",
    "[SCENARIO]",
    "Review a plan before launch; exit status 1 on an error",
    "  railyard check --workload llama3-70b --gpus 256 --tp 8 --pp 4\n",
    RY_TAKES_SETTINGS | RY_TAKES_FORMAT | RY_TAKES_HTML,
    run_command};
