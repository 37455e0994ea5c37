#include <math.h>

#include "api/call_inputs.h"
#include "api/commands/run.h"
#include "api/outputs.h"
#include "base/error.h"
#include "design/report/design_json.h"
#include "design/report/design_text.h"
#include "search/space.h"

static gboolean read_request(const RyCall *call, RyDesignRequest *request, GError **error)
{
    const char *budget = ry_call_option(call, "--budget");
    *request = (RyDesignRequest){.budget = INFINITY, .gap = NAN};
    if (budget && !ry_units_parse(RY_UNIT_COUNT, budget, &request->budget, NULL) &&
        !ry_units_parse(RY_UNIT_NUMBER, budget, &request->budget, NULL))
        return ry_refuse(error,
                         "--budget takes a price in the currency of the prices, with no sign, such "
                         "as 2.5M, not '%s'",
                         budget);
    return ry_call_gap(call, &request->gap, error) &&
           ry_call_time_limit(call, &request->time_limit_s, error);
}

static gboolean report(RyCall *call, const RyDesigns *designs, GError **error)
{
    guint shown = ry_call_number(call, "--show", designs->best + 1) - 1;
    if (shown >= designs->designs->len)
        return ry_refuse(error, "--show %u: the frontier has designs 1 to %u", shown + 1,
                         designs->designs->len);
    if (ry_call_option(call, "--emit"))
        return ry_call_emit(call, ry_designs_at(designs, shown)->run->setup, error);
    g_autoptr(JsonObject) document = ry_designs_json(designs);
    if (call->format == RY_FORMAT_TEXT)
        ry_designs_text(designs, shown, call->terminal, call->reply->out);
    else
        ry_call_print(call, document);
    ry_call_page(call, document, NULL);
    return TRUE;
}

static gboolean run_command(RyCall *call, GError **error)
{
    RyDesignRequest request;
    if (!read_request(call, &request, error))
        return FALSE;
    guint knobs = ry_space_take_auto(call->assignments);
    g_autoptr(GArray) reopened = ry_requirements_take_auto(call->assignments);
    request.reopened = reopened;
    g_autoptr(RyScenario) scenario = ry_call_scenario(call, call->operands[0], error);
    if (!scenario)
        return FALSE;
    ry_space_reopen(scenario, knobs);
    g_autoptr(RyDesigns) designs = ry_designs_new(scenario, request, &call->workers, error);
    return designs && report(call, designs, error);
}

static const RyOptionSpec OPTIONS[] = {
    {"--budget", RY_OPTION_TEXT, "PRICE", .help = "The most that the fabric may cost, as in 2.5M"},
    {"--show", RY_OPTION_COUNT, "N", "Describe or emit this design of the frontier [the best]",
     .least = 1, .most = RY_MAX_RUNS, .excludes = "--format",
     .reason = "picks one design for the text"},
    {"--emit", RY_OPTION_CHOICE, "xml", "Print only that design, as a scenario",
     .excludes = "--format --html", .reason = "prints only one design"},
    {"--gap", RY_OPTION_TEXT, "SHARE",
     .help = "Pass over fabrics that could save less than this share; 0% is exhaustive [0.25%, "
             "within a set effort]"},
    RY_TIME_LIMIT_OPTION,
    {0},
};

const RyCommand RY_COMMAND_DESIGN = {
    .name = "design",
    .operands = "[SCENARIO]",
    .summary = "Find the fabrics worth building for a job; fabric settings that are given stay "
               "fixed, unless 'auto'",
    .examples =
        "  railyard design --workload mixtral-8x7b --gpus 256 --tp 2 --pp 4 --ep 8 --budget 400k\n"
        "  railyard design --workload llama3-8b --gpus 128 --tp 2 --set fabric.radix=32 --emit "
        "xml\n",
    .most = 1,
    .takes = RY_TAKES_SETTINGS | RY_TAKES_FORMAT | RY_TAKES_HTML | RY_TAKES_OPERATIONS,
    .rows = "designs",
    .options = OPTIONS,
    .stops_early = TRUE,
    .run = run_command,
};
