#include "api/call_inputs.h"
#include "api/commands/run.h"
#include "api/outputs.h"
#include "base/error.h"
#include "search/report/explanation.h"
#include "search/report/notes.h"
#include "search/report/result_json.h"
#include "search/report/result_text.h"

enum { USUAL_PLANS = 3, MOST_PLANS = 100, MOST_BUDGETS = 100 };

/* What is emitted goes to a file, so the warnings go to its user. */
static gboolean emit(RyCall *call, const RySearchResult *result, GError **error)
{
    const RyTried *winner = ry_found_winner(&result->found);
    if (!winner) {
        g_autofree char *explanation = ry_explanation_new(result);
        return ry_refuse(error, "there is nothing to emit. %s", explanation);
    }
    g_autoptr(GArray) notes = ry_search_notes_new(result);
    for (guint i = 0; i < notes->len; i++)
        if (g_array_index(notes, RyFinding, i).severity == RY_WARNING_FINDING)
            ry_call_note(call, "%s", g_array_index(notes, RyFinding, i).message);
    return ry_call_emit(call, winner->run->setup, error);
}

static gboolean print(RyCall *call, const RySearchResult *result)
{
    g_autoptr(JsonObject) document = ry_search_result_json(result);
    if (call->format == RY_FORMAT_TEXT)
        ry_search_result_text(result, call->terminal, call->reply->out);
    else
        ry_call_print(call, document);
    ry_call_page(call, document, NULL);
    return TRUE;
}

static gboolean read_request(const RyCall *call, RySearchRequest *request, GError **error)
{
    *request = (RySearchRequest){.query = {{.any_plan = ry_call_option(call, "--any-plan") != NULL},
                                           .count = ry_call_number(call, "--top", USUAL_PLANS),
                                           .wants_safer = TRUE},
                                 .budgets = ry_call_number(call, "--frontier", 0)};
    request->query.gap = request->budgets ? 0 : RY_USUAL_GAP;
    return ry_call_gap(call, &request->query.gap, error) &&
           ry_call_time_limit(call, &request->time_limit_s, error);
}

static gboolean run_command(RyCall *call, GError **error)
{
    RySearchRequest request;
    if (!read_request(call, &request, error))
        return FALSE;
    if (request.budgets && call->format == RY_FORMAT_CSV && !ry_call_option(call, "--html"))
        return ry_refuse(error, "CSV has no place for --frontier; use --format json");
    request.reopened = ry_space_take_auto(call->assignments);
    g_autoptr(RyScenario) scenario = ry_call_scenario(call, call->operands[0], error);
    if (!scenario)
        return FALSE;
    g_autoptr(RyScenario) before = request.reopened ? ry_scenario_copy(scenario) : NULL;
    request.before = before;
    ry_space_reopen(scenario, request.reopened);
    g_autoptr(RySearchResult) result =
        ry_search_result_new(scenario, request, &call->workers, error);
    return result &&
           (ry_call_option(call, "--emit") ? emit(call, result, error) : print(call, result));
}

static const RyOptionSpec OPTIONS[] = {
    {"--top", RY_OPTION_COUNT, "N", "How many plans to show [3]", .least = 1, .most = MOST_PLANS},
    {"--frontier", RY_OPTION_COUNT, "N",
     "Also find the fastest plan within each of N smaller memory budgets", .most = MOST_BUDGETS},
    {"--any-plan", RY_OPTION_FLAG, .help = "Also search plans that the framework cannot launch"},
    {"--gap", RY_OPTION_TEXT, "SHARE",
     .help =
         "Stop once no plan could save more than this share of the step; 0% is exhaustive [5%]"},
    RY_TIME_LIMIT_OPTION,
    {"--emit", RY_OPTION_CHOICE, RY_EMIT_FORMS,
     "Print only the winner, as a scenario, its flags or a launch script",
     .excludes = "--top --frontier --format --html", .reason = "prints only the winner"},
    {0},
};

const RyCommand RY_COMMAND_SEARCH = {
    .name = "search",
    .operands = "[SCENARIO]",
    .summary = "Find the fastest plans that fit and launch; plan settings that are given stay "
               "fixed, unless 'auto'",
    .examples =
        "  railyard search --workload llama3-8b --gpus 16 --set training.global-batch=32\n"
        "  railyard search --workload llama2-7b --gpus 64 --tp 2 --schedule 1f1b --emit megatron\n",
    .most = 1,
    .takes = RY_TAKES_SETTINGS | RY_TAKES_FORMAT | RY_TAKES_HTML,
    .rows = "runs",
    .options = OPTIONS,
    .stops_early = TRUE,
    .run = run_command,
};
